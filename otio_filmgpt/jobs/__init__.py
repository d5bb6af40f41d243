"""The commands, one to a module. The module `name` holds the class `Name`, whose fields are its options."""

import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.options import option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import AbsolutePath, Rate
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.options import ModelOptions
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.verifying import until_verified
from otio_filmgpt.timeline.write import check_not_input, check_output, write_timeline


@dataclass(frozen=True)
class Result:
    timeline: otio.schema.Timeline
    warnings: list[str]


@dataclass(frozen=True)
class Cut:
    """What a job hands back to be checked and written."""

    timeline: otio.schema.Timeline
    shots: Sequence[Shot] = ()  # those that it chose, whose frames must decode
    footage: Collection | None = None  # what it could have cut from, for the report
    beside: Mapping[Path, otio.schema.Timeline] = field(default_factory=dict)  # more timelines to write
    side_files: Mapping[Path, Callable[[Path], None]] = field(default_factory=dict)  # each with its writer


class Job(ModelOptions):
    """A job that makes a timeline."""

    output: AbsolutePath | None = option(
        None, "Where to write the timeline. The suffix picks the format.", "OUT"
    )
    seed: int = option(0, "The same seed gives the same edit; another gives another.", "N", ge=0)
    rate: Rate | None = option(
        None, "The frame rate of the new timeline, and of any EDL that is read.", "FPS"
    )
    report: AbsolutePath | None = option(
        None, "Also write a page that shows the cut, and why each shot was chosen.", "FILE.html"
    )
    preview: AbsolutePath | None = option(None, "Also render the cut as a small movie.", "FILE.mp4")

    def run(self, reporter: Reporter | None = None) -> Result:
        """Make the timeline, and write it if there is an `output`."""
        reporter = reporter or Reporter()
        if self.output:
            check_output(self.output, self.inputs)
        for path in filter(None, (self.report, self.preview)):
            check_not_input(path, self.inputs)
        if self.report or self.preview:
            from otio_filmgpt.report import page, preview  # their libraries slow every start

            if self.report:
                page.check_report(self.report)
            if self.preview:
                preview.check_preview(self.preview)
        model, verifies = self.open_model(), getattr(self, "verify", False)
        cut = until_verified(
            lambda: self.cut(model, reporter), lambda cut: cut.shots if verifies else (), reporter
        )
        for path, timeline in ({**cut.beside, self.output: cut.timeline} if self.output else {}).items():
            write_timeline(timeline, path, reporter)
        for path, write in cut.side_files.items():
            write(path)
        if self.report:
            page.write_report(cut.timeline, cut.footage, model, self.report, reporter)
        if self.preview:
            preview.write_preview(cut.timeline, self.preview, reporter)
        return Result(cut.timeline, reporter.warnings)

    def cut(self, model: Model, reporter: Reporter) -> Cut:
        """It writes nothing, since it runs again if a frame that it chose turns out to be damaged."""
        raise NotImplementedError

    @property
    def inputs(self) -> list[Path]:
        """Every path that the options name for reading, but for the model's."""
        return list(_paths(self.model_dump(exclude={"output", "report", "preview", "model"})))

    @property
    def timeline_name(self) -> str:
        """Resolve refuses a timeline with no name."""
        return self.output.stem if self.output else f"FilmGPT {type(self).__name__}"


def command_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def command(name: str) -> type[ModelOptions]:
    return getattr(import_module(f"{__name__}.{name}"), name.capitalize())


@cache
def catalogue() -> dict[str, type[Job]]:
    """The commands that make a timeline, by the name that job files and menus use."""
    return {name: job for name in command_names() if issubclass(job := command(name), Job)}


def _paths(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths(item)
