"""What the decoder is asked for, and what it gives back."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.footage.take import Take


@dataclass(frozen=True)
class Shot:
    take: Take
    start_frame: int  # at the take's rate, from its first frame
    frames: int  # at the timeline's rate
    terms: dict[str, float] = field(default_factory=dict)  # their sum is the shot's score
    notes: dict[str, object] = field(default_factory=dict)  # all else that the clip's metadata should say

    @property
    def score(self) -> float:
        return sum(self.terms.values())

    def end_frame(self, timeline_rate: Fraction) -> int:
        """The first of the take's frames that the shot does not reach."""
        return self.start_frame + math.ceil(self.frames * self.take.info.rate / timeline_rate)


@dataclass(frozen=True)
class Style:
    pace_s: float
    choice: str | None = None  # greedy or sample; the profile's if None
    beam: int | None = None
    temperature: float = 1.0  # of a draw: below 1, the best score wins more often than its odds
    cuts_sound: bool = True  # the word rule holds only where sound is cut with the picture
    avoids_jump_cuts: bool = True
    variety: float = 1.0  # how much it costs to return to a take or a set-up
    # Nats for another angle on the same place. Where most places have only one, the edit must keep leaving,
    # and FilmGPT takes that for a montage's habit. None where the job knows that all footage is one place.
    cohesion: float | None = 2.0


@dataclass(frozen=True)
class Request:
    """Limits on the next shot. Lengths are timeline frames."""

    shortest: int
    longest: int
    remaining: int | None = None  # the shot must end here, or leave room for another of `shortest`
    only: NDArray[np.bool_] | None = None  # [steps] that the shot may start on
    evidence: Mapping[str, NDArray[np.floating]] = field(default_factory=dict)  # the job's own terms, by step
    thrifty: bool = False  # footage is short: start where free footage starts, and leave no scraps
    # Nats for ending a shot from this step at each of these lengths. Minus infinity forbids one.
    cut_merit: Callable[[int, NDArray[np.int64]], NDArray[np.float64]] | None = None
    # [steps, sound width] from the shot's start: what plays under it, in place of the take's own sound.
    sound: NDArray[np.float32] | None = None
    # Where a clock says which frame is due: the frame to start on within each of these steps.
    start_frames: Mapping[int, int] = field(default_factory=dict)

    @classmethod
    def exactly(cls, frames: int) -> "Request":
        return cls(frames, frames)
