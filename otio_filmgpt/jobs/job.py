"""The job description. Each option is defined once, here or in a job's own class, for every interface."""

import difflib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import opentimelineio as otio
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, field_validator

from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.runtime import Device, chosen_device
from otio_filmgpt.core.values import AbsolutePath, Rate
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.filters import Filter, filtered
from otio_filmgpt.footage.findings import Findings, keeping
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.footage.source import Source
from otio_filmgpt.media.probe import MediaInfo
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.verifying import until_verified, verify_shots
from otio_filmgpt.timeline.sources import every_source, read_sources
from otio_filmgpt.timeline.to_otio import commonest_rate
from otio_filmgpt.timeline.write import check_not_input, check_output, write_timeline

if TYPE_CHECKING:
    from otio_filmgpt.footage.matching import Matcher

DEFAULT_TEXT_MODEL = "google/siglip-base-patch16-224"
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]


def option(default: Any, description: str, metavar: str | None = None, **limits: Any) -> Any:
    """A field. `...` as the default makes it required, and `metavar` is its placeholder in help."""
    return Field(
        default,
        description=description,
        json_schema_extra={"metavar": metavar} if metavar else None,
        **limits,
    )


class Options(BaseModel):
    """The class's name in lower case names the command, and its docstring is the command's help."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
    arguments: ClassVar[tuple[str, ...]] = ()  # the fields that the command line takes by position

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        """Build from what a user typed, with errors in their words."""
        try:
            return cls.model_validate({str(key).replace("-", "_"): value for key, value in values.items()})
        except ValidationError as error:
            raise FilmGPTError("\n".join(cls._explain(problem) for problem in error.errors())) from error

    @classmethod
    def _explain(cls, problem: Any) -> str:
        name = str(problem["loc"][0]) if problem["loc"] else ""
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            nearest = difflib.get_close_matches(name, cls.model_fields, n=1, cutoff=0)[0]
            message = f"there is no such option. Did you mean {nearest.replace('_', '-')}?"
        return f"{name.replace('_', '-')}: {message}" if name else message


@dataclass(frozen=True)
class Result:
    timeline: otio.schema.Timeline
    warnings: list[str]


class ModelOptions(Options):
    """Which model to use, and what to run it on."""

    model: AbsolutePath | None = option(None, "A model folder to use instead of the bundled one.", "DIR")
    device: Device = option(
        "auto", "What runs large networks and decodes video. auto takes the fastest that works."
    )

    def open_model(self) -> Model:
        if self.device != "auto":  # refuse before any work. Only a large network needs to know what auto is
            chosen_device(self.device)
        return Model(self.model, device=self.device)


class VerifyOptions(Options):
    """For whatever chooses shots."""

    verify: bool = option(
        True, "Decode each frame of the cut once, and cut again without any damaged stretch."
    )

    def verify_shots(self, shots: Iterable[Shot | int], rate: Fraction, reporter: Reporter) -> None:
        """An int is a gap."""
        if self.verify:
            verify_shots((shot for shot in shots if isinstance(shot, Shot)), rate, reporter)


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
            from otio_filmgpt.report import page as report
            from otio_filmgpt.report import preview

            if self.report:
                report.check_report(self.report)
            if self.preview:
                preview.check_preview(self.preview)
        model, found = self.open_model(), Findings()
        timeline = until_verified(lambda: self.edit(model, reporter), reporter, found)
        if self.output:
            write_timeline(timeline, self.output, reporter)
        if self.report:
            with keeping(found):
                report.write_report(timeline, self.on_offer(model, reporter), model, self.report, reporter)
        if self.preview:
            preview.write_preview(timeline, self.preview, reporter)
        return Result(timeline, reporter.warnings)

    def on_offer(self, model: Model, reporter: Reporter) -> Collection | None:
        """What the job could have cut from, for the report to show beside what it did."""
        return None

    def edit(self, model: Model, reporter: Reporter) -> otio.schema.Timeline:
        raise NotImplementedError

    @property
    def inputs(self) -> list[Path]:
        """Every path that the options name for reading, but for the model's."""
        return list(_paths(self.model_dump(exclude={"output", "report", "preview", "model"})))

    @property
    def timeline_name(self) -> str:
        """Resolve refuses a timeline with no name."""
        return self.output.stem if self.output else f"FilmGPT {type(self).__name__}"


def _paths(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths(item)


class FootageOptions(Options):
    """Which footage to look at."""

    sources: list[AbsolutePath] = option(
        ..., "Files, folders, or OTIO collections or timelines.", "SOURCE", min_length=1
    )
    include: list[str] = option(
        [],
        "Use only the files that pass: name:A001*, folder:day2, date:2025-06-01..2025-06-03, "
        "location:51.5,-0.12,500m, or from Resolve location:Harbour, bin:Interviews, keyword:wide.",
        "KIND:VALUE",
    )
    exclude: list[str] = option([], "Leave out the files that pass. Written like include.", "KIND:VALUE")
    text_model: str = option(
        DEFAULT_TEXT_MODEL, "The SigLIP or CLIP model that matches words: a hub name or a folder.", "NAME"
    )

    @field_validator("include", "exclude", mode="before")
    @classmethod
    def _read_filters(cls, value: object) -> list[str]:
        """YAML makes a mapping of `name: A001*`, alone or in a list."""
        typed: list[str] = []
        for item in value if isinstance(value, list | tuple) else [value]:
            for kind, values in item.items() if isinstance(item, dict) else [(None, item)]:
                each = values if isinstance(values, list) else [values]
                typed += (f"{kind}:{one}" if kind else str(one) for one in each)
        return [str(Filter.parse(text)) for text in typed]

    @field_validator("text_model")
    @classmethod
    def _find_text_model(cls, name: str) -> str:
        return found_text_model(name)

    def chosen_sources(self, rate: Fraction | None, reporter: Reporter) -> list[Source]:
        @cache
        def info_of(path: Path) -> MediaInfo | None:
            try:
                return media_info(path)
            except MediaError as error:
                reporter.warn(f"skipped {path}: {error}")
                return None

        return filtered(read_sources(self.sources, rate, reporter), self.include, self.exclude, info_of)

    def matcher(self, collection: Collection, reporter: Reporter) -> "Matcher":
        from otio_filmgpt.footage.matching import Matcher

        return Matcher(collection, self.text_model, reporter)


def found_text_model(name: str) -> str:
    """A folder as its absolute path, and anything else as a hub name."""
    folder = os.path.expanduser(name)  # noqa: PTH111 (Path's raises for an unknown user)
    return str(Path(folder).absolute()) if os.path.isdir(folder) else name  # noqa: PTH112 (and on a long name)


class FootageJob(VerifyOptions, FootageOptions, Job):
    """A job that cuts from a pool of footage."""

    arguments: ClassVar[tuple[str, ...]] = ("sources",)
    query: Words | None = option(None, "Use only the footage that shows this.", "TEXT")

    def all_files(self, reporter: Reporter) -> Iterator[Path]:
        """For relinking a timeline, whose clips a filter or a query must not put offline."""
        yield from (source.path for source in every_source(self.sources, self.rate, reporter))

    def collection(self, model: Model, reporter: Reporter) -> Collection:
        collection = Collection.load(self.chosen_sources(self.rate, reporter), model, reporter)
        if not self.query:
            return collection
        from otio_filmgpt.footage.matching import no_match

        matcher = self.matcher(collection, reporter)
        if not (matches := matcher.search(self.query)):
            raise FilmGPTError(f"the query leaves no footage: {no_match(self.query)}")
        return matcher.narrowed(matches)

    def on_offer(self, model: Model, reporter: Reporter) -> Collection:
        return self.collection(model, reporter)

    def timeline_rate(self, collection: Collection) -> Fraction:
        return self.rate or commonest_rate(take.info for take in collection.takes)
