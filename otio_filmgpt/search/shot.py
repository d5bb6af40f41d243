"""A shot as the search sees it, in whole frames, and the step from shots to an `Edit`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from otio_filmgpt.core.edit import BROKEN_PHRASE, CLIPPED_WORD, JUMP_CUT, Clip, Edit, Marker, Why
from otio_filmgpt.core.recording import Recording
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.conform import as_written, keeps_sound
from otio_filmgpt.footage.take import Take
from otio_filmgpt.media.frames import chapters

RELAXED = "no other shot was legal, so the rule was relaxed: a {fault} at {where}"
_FAULTS = {
    JUMP_CUT: f"{RELAXED}. A shorter edit or more set-ups would avoid it",
    CLIPPED_WORD: f"{RELAXED}. Move that cut, or allow the shot another length",
    BROKEN_PHRASE: "the sound of {where} is disabled, since no pause falls where it would fit. "
    "Enable it to hear it, or give a longer max-shot",
}


@dataclass(frozen=True)
class Shot:
    take: Take
    start_frame: int  # at the take's rate, from its first frame
    frames: int  # at the timeline's rate
    rate: Fraction  # the timeline's
    at_frame: int = 0  # on the timeline
    why: Why = field(default_factory=Why)
    markers: tuple[Marker, ...] = ()

    @property
    def score(self) -> float:
        return sum(self.why.terms.values())

    @property
    def end_frame(self) -> int:
        """The first of the take's frames that the shot does not reach."""
        return self.start_frame + math.ceil(self.frames * self.take.info.rate / self.rate)

    @property
    def until_frame(self) -> int:
        """The timeline's frame on which the next shot would start."""
        return self.at_frame + self.frames

    @property
    def first_file(self) -> tuple[Path, int]:
        """The file that it starts in, and its first frame within that."""
        head, file = next(
            each for each in chapters(self.take.info)[::-1] if each[0] <= max(self.start_frame, 0)
        )
        return file.path, self.start_frame - head

    def noting(self, **reasons: Any) -> "Shot":
        return replace(self, why=replace(self.why, **reasons))

    def range_of(self, start_frame: int, end_frame: int) -> Range:
        """Frames of its take, in the time of its clip."""
        return Range.of(start_frame, end_frame, as_written(self.take).rate)

    def clip(self, collection: Collection) -> Clip:
        info = as_written(self.take)
        recording = Recording(info, collection.details[self.take], keeps_sound(self.take))
        start_s, speed = self.start_frame / info.rate, self.take.info.rate / info.rate
        source = Range(start_s, start_s + self.frames / self.rate * speed)
        return Clip(
            recording,
            source,
            self.at_frame / self.rate,
            speed=speed,
            enabled=not self.why.rejected,
            markers=self.markers,
            why=self.why,
        )


def picture_edit(shots: Sequence[Shot], collection: Collection) -> Edit:
    """One or more shots on one picture track, without sound."""
    rate = shots[0].rate
    drop_frame = any(shot.take.info.drop_frame and shot.take.info.rate == rate for shot in shots)
    return Edit(rate, tuple(shot.clip(collection) for shot in shots), drop_frame=drop_frame)


def report_faults(shots: Iterable[Shot], reporter: Reporter) -> None:
    """Say which of a finished edit's shots needed a rule relaxed."""
    numbered = list(enumerate(shots, 1))
    for fault, said in _FAULTS.items():
        if numbers := [str(number) for number, shot in numbered if fault in shot.why.faults]:
            reporter.warn(
                said.format(fault=fault, where=f"shot{'s' * (len(numbers) > 1)} {', '.join(numbers)}")
            )
