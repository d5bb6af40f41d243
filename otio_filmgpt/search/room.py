"""Hard constraints: where a shot may start, and how long it may be."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.stretches import usable_stretches
from otio_filmgpt.search.shot import Request

_ROUNDING = 1e-6


@dataclass(frozen=True)
class Strictness:
    """The two rules that may yield. Media bounds, marks, lengths and 'no frame twice' never do."""

    no_jump_cut: bool
    no_clipped_word: bool


# Once words may be clipped, shots that need no jump cut are preferred again.
STRICTEST_FIRST = (
    Strictness(True, True),
    Strictness(False, True),
    Strictness(True, False),
    Strictness(False, False),
)


def offered_steps(collection: Collection) -> NDArray[np.bool_]:
    """The usable steps within the marks, less one beside each piece of junk, whose edge is never exact."""
    usable = np.zeros(len(collection), bool)
    for number, take in enumerate(collection.takes):
        first, steps = collection.first_step[number], len(take.picture.usable)
        for start, end in usable_stretches(take.picture.usable, collection.rate_hz):
            usable[first + start + (start > 0) : first + end - (end < steps)] = True
    return usable & collection.marked


class Rules:
    """The legal shots for one request, among the `free` steps."""

    def __init__(
        self,
        collection: Collection,
        rate: Fraction,
        request: Request,
        free: NDArray[np.bool_],
        jumps: NDArray[np.bool_],
        strictness: Strictness,
    ) -> None:
        self.collection, self.request, self.strictness = collection, request, strictness
        self._rate = float(rate)
        joins_next = np.append(free[:-1] & free[1:] & (np.diff(collection.take_of) == 0), False)
        run_ends = np.flatnonzero(~joins_next)
        last = run_ends[np.searchsorted(run_ends, np.arange(len(free)))]
        self.start_frame = collection.frame.copy()
        self.start_frame[list(request.start_frames)] = list(request.start_frames.values())
        self.late_s = (self.start_frame - collection.frame) * collection.frame_s  # into each step
        room_s = (collection.end_frame[last] - self.start_frame) * collection.frame_s
        self.room = np.floor(room_s * self._rate + _ROUNDING).astype(np.int64) * free  # timeline frames
        self.room_steps = last + 1 - np.arange(len(free))
        legal = self.room >= request.shortest
        if request.only is not None:
            legal &= request.only
        if strictness.no_jump_cut:
            legal &= ~jumps
        self.anchors = np.flatnonzero(legal)
        if strictness.no_clipped_word:
            self.anchors = self.anchors[self._can_start_and_end_in_pauses(self.anchors)]
        if request.thrifty:
            self.anchors = self.anchors[np.diff(last[self.anchors], prepend=-1) > 0]

    def lengths(self, anchor: int) -> NDArray[np.int64]:
        """The legal lengths from this anchor, in timeline frames, ascending."""
        request, room = self.request, self.room[anchor]
        frames = np.arange(request.shortest, min(request.longest, room) + 1)
        if request.remaining is not None:
            frames = frames[(frames == request.remaining) | (frames <= request.remaining - request.shortest)]
        if self.strictness.no_clipped_word:
            frames = frames[~self.collection.in_word(anchor, self.late_s[anchor] + frames / self._rate)]
        if len(frames):
            frames = frames[np.isfinite(self.cut_merit(anchor, frames))]
        if request.thrifty and len(frames):
            step_frames = self._rate / self.collection.rate_hz
            no_scrap = (frames == frames[-1]) | (room - frames >= request.shortest + step_frames)
            frames = frames[no_scrap]
        return frames

    def cut_merit(self, anchor: int, frames: NDArray[np.int64]) -> NDArray[np.float64]:
        return self.request.cut_merit(anchor, frames) if self.request.cut_merit else np.zeros(len(frames))

    def steps(self, anchor: int, frames: NDArray[np.int64]) -> NDArray[np.int64]:
        """How many steps a shot of each length shows: the last is the one that holds its last frame."""
        collection = self.collection
        starts_s = (
            collection.frame[anchor : anchor + self.room_steps[anchor]] - self.start_frame[anchor]
        ) * collection.frame_s[anchor]
        return np.searchsorted(starts_s, frames / self._rate - _ROUNDING)

    def _can_start_and_end_in_pauses(self, anchors: NDArray[np.int64]) -> NDArray[np.bool_]:
        """A quick test that keeps hopeless anchors out of the beam. `lengths` has the last word."""
        collection, request, late_s = self.collection, self.request, self.late_s[anchors]
        longest = np.minimum(self.room[anchors], request.longest)
        ends = np.zeros(len(anchors), bool)
        if request.remaining is not None:
            ends = (longest >= request.remaining) & ~collection.in_word(
                anchors, late_s + request.remaining / self._rate
            )
            longest = np.minimum(longest, request.remaining - request.shortest)
        pause_s = collection.pause_s(
            anchors, late_s + request.shortest / self._rate, late_s + longest / self._rate
        )
        return (ends | ((longest >= request.shortest) & (pause_s > 0))) & ~collection.in_word(anchors, late_s)
