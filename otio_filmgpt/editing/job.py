"""The job description. Each option is defined once, here or in a job's own class, for every interface."""

import difflib
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, Self

import opentimelineio as otio
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from otio_filmgpt.editing.values import AbsolutePath, Rate
from otio_filmgpt.errors import FilmGPTError
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.model import Model
from otio_filmgpt.reporter import Reporter
from otio_filmgpt.timeline.build import commonest_rate
from otio_filmgpt.timeline.sources import read_sources
from otio_filmgpt.timeline.write import check_output, write_timeline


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


class Job(Options):
    """A job that makes a timeline."""

    output: AbsolutePath | None = option(
        None, "Where to write the timeline. The suffix picks the format.", "OUT"
    )
    model: AbsolutePath | None = option(None, "A model folder to use instead of the bundled one.", "DIR")
    seed: int = option(0, "The same seed gives the same edit; another gives another.", "N", ge=0)
    rate: Rate | None = option(
        None, "The frame rate of the new timeline, and of any EDL that is read.", "FPS"
    )

    def run(self, reporter: Reporter | None = None) -> Result:
        """Make the timeline, and write it if there is an `output`."""
        reporter = reporter or Reporter()
        if self.output:
            values = (value for name, value in self if name != "output")
            inputs = [item for value in values for item in (value if isinstance(value, list) else [value])]
            check_output(self.output, [item for item in inputs if isinstance(item, type(self.output))])
        timeline = self.edit(Model(self.model), reporter)
        if self.output:
            write_timeline(timeline, self.output, reporter)
        return Result(timeline, reporter.warnings)

    def edit(self, model: Model, reporter: Reporter) -> otio.schema.Timeline:
        raise NotImplementedError

    @property
    def timeline_name(self) -> str:
        """Resolve refuses a timeline with no name."""
        return self.output.stem if self.output else f"FilmGPT {type(self).__name__}"


class FootageJob(Job):
    """A job that cuts from a pool of footage."""

    arguments = ("sources",)
    sources: list[AbsolutePath] = option(
        ..., "Files, folders, or OTIO collections or timelines.", "SOURCE", min_length=1
    )

    def collection(self, model: Model, reporter: Reporter) -> Collection:
        return Collection.load(read_sources(self.sources, self.rate, reporter), model, reporter)

    def timeline_rate(self, collection: Collection) -> Fraction:
        return self.rate or commonest_rate(take.info for take in collection.takes)
