"""What an editor can ask of a first cut."""

from typing import Self

from pydantic import model_validator

from otio_filmgpt.core.options import option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.split_edits import split_edits_option
from otio_filmgpt.core.values import AbsolutePath, Seconds
from otio_filmgpt.footage.capture import Captured, ClockOption, capture_times, clock_option
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.options import FootageOptions, slow_motion_option, thorough_option
from otio_filmgpt.jobs import Job
from otio_filmgpt.jobs.assemble.must import (
    MarkColour,
    Must,
    MustOption,
    located,
)
from otio_filmgpt.search.options import PaceOptions
from otio_filmgpt.timeline.levels import LevelOptions
from otio_filmgpt.timeline.sources import read_sources

DEFAULT_SHOTS = 20
MAX_SHOTS = 10_000
_CONFLICTS = {
    ("shots", "duration"): "give shots or duration, not both",
    ("music", "shots"): "the song sets the length, so shots cannot. Give a pace, or a shorter duration",
    ("keep", "shots"): "the gaps set the length, so shots cannot. Give a pace, or a longer duration",
    (
        "keep",
        "after",
    ): "give keep or after, not both. With a longer duration, keep also continues the timeline",
    ("music", "takes"): "takes would stop the picture before the song ends",
    ("keep", "takes"): "takes would leave gaps empty",
    ("chronological", "takes"): "takes would stop the edit before the day ends. Give shots or duration",
}


class AssembleOptions(LevelOptions, PaceOptions, FootageOptions, Job):
    shots: int | None = option(None, "Stop after this many shots.", "N", ge=1, le=MAX_SHOTS)
    duration: Seconds | None = option(None, "Make the edit exactly this long, as 90 or 1:30.", "SECONDS")
    takes: int | None = option(None, "Stop once this many different files are in the edit.", "N", ge=1)
    after: AbsolutePath | None = option(
        None, "Continue a copy of this timeline. Stops count only what is added.", "TIMELINE"
    )
    keep: AbsolutePath | None = option(
        None, "Fill the gaps in a copy of this timeline, or shorten it to a shorter duration.", "TIMELINE"
    )
    music: AbsolutePath | None = option(
        None, "Cut to this song: on its beats, to its length, with camera sound disabled.", "FILE"
    )
    camera_sound: bool = option(
        False, "With music, let the camera be heard too, and dip the song under speech."
    )
    must: list[MustOption] = option(
        [], "Guarantee a file, a moment of it (@1:05) or a range (@62-70.5, or timecodes).", "FILE[@RANGE]"
    )
    must_colour: MarkColour = option(
        "any", "Which of Resolve's flags and clip markers guarantee a moment.", "COLOUR"
    )
    chronological: bool = option(
        False, "Never leave the order of capture, even to open a scene wide or to avoid a jump cut."
    )
    event_gap: Seconds = option(900, "A break in the shooting this long ends an event.", "SECONDS")
    clock: list[ClockOption] = clock_option()
    split_edits: bool = split_edits_option()
    slow_motion: bool = slow_motion_option()
    thorough: bool = thorough_option()

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        for names, reason in _CONFLICTS.items():
            if all(getattr(self, name) for name in names):
                raise ValueError(reason)
        return self

    def captured(self, collection: Collection, reporter: Reporter) -> Captured:
        return capture_times(collection, self.clock, reporter, expects_dates=self.chronological)

    def musts(self, collection: Collection, reporter: Reporter) -> list[Must]:
        return located(self.must, collection, lambda: read_sources(self.sources, self.rate, reporter))
