"""Where a shot can start in a slot's footage, and how long it can be. These limits never yield."""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.footage.pauses import Pauses
from otio_filmgpt.search.slot import Slot
from otio_filmgpt.search.state import State

_ROUNDING = 1e-6


class Room:
    """An anchor is a step that a shot may start on. Arrays have a row for each step of the collection."""

    def __init__(self, state: State, slot: Slot) -> None:
        self._collection, self._slot, self._rate = state.collection, slot, float(state.rate)
        collection, free = state.collection, slot.footage
        joins_next = np.append(free[:-1] & free[1:] & (np.diff(collection.take_of) == 0), False)
        run_ends = np.flatnonzero(~joins_next)
        last = run_ends[np.searchsorted(run_ends, np.arange(len(free)))]
        self.start_frame = collection.frame.copy()
        self.start_frame[list(slot.start_frames)] = list(slot.start_frames.values())
        self.late_s = (self.start_frame - collection.frame) * collection.frame_s  # into the step
        room_s = (collection.end_frame[last] - self.start_frame) * collection.frame_s
        # The free footage from each step on, in frames of the timeline and in steps.
        self.frames = np.floor(room_s * self._rate + _ROUNDING).astype(np.int64) * free
        self.steps = last + 1 - np.arange(len(free))
        self.anchors = np.flatnonzero((self.frames >= slot.shortest) & slot.starts)
        if slot.pauses:
            self.anchors = self.anchors[self._can_start_and_end_in_pauses(self.anchors, slot.pauses)]
        if slot.thrifty:
            self.anchors = self.anchors[np.diff(last[self.anchors], prepend=-1) > 0]

    def lengths(self, anchor: int) -> NDArray[np.int64]:
        """The legal lengths from this anchor, in frames of the timeline, ascending."""
        slot, room = self._slot, self.frames[anchor]
        frames = np.arange(slot.shortest, min(slot.longest, room) + 1)
        if slot.remaining is not None:
            frames = frames[(frames == slot.remaining) | (frames <= slot.remaining - slot.shortest)]
        if slot.pauses:
            frames = frames[~slot.pauses.breaks_in(anchor, self.late_s[anchor] + frames / self._rate)]
        if len(frames):
            frames = frames[np.isfinite(slot.length_nats(anchor, frames))]
        if slot.thrifty and len(frames):
            step_frames = self._rate / self._collection.rate_hz
            frames = frames[(frames == frames[-1]) | (room - frames >= slot.shortest + step_frames)]
        return frames

    def steps_shown(self, anchor: int, frames: NDArray[np.int64]) -> NDArray[np.int64]:
        """How many steps a shot of each length shows: the last is the one that holds its last frame."""
        ahead = self._collection.frame[anchor : anchor + self.steps[anchor]] - self.start_frame[anchor]
        return np.searchsorted(ahead * self._collection.frame_s[anchor], frames / self._rate - _ROUNDING)

    def _can_start_and_end_in_pauses(self, anchors: NDArray[np.int64], pauses: Pauses) -> NDArray[np.bool_]:
        """A quick test that keeps hopeless anchors out of the beam. `lengths` has the last word."""
        slot, late_s = self._slot, self.late_s[anchors]
        longest, ends = np.minimum(self.frames[anchors], slot.longest), np.zeros(len(anchors), bool)
        if slot.remaining is not None:
            ends = (longest >= slot.remaining) & ~pauses.breaks_in(
                anchors, late_s + slot.remaining / self._rate
            )
            longest = np.minimum(longest, slot.remaining - slot.shortest)
        pause_s = pauses.between_s(
            anchors, late_s + slot.shortest / self._rate, late_s + longest / self._rate
        )
        return (ends | ((longest >= slot.shortest) & (pause_s > 0))) & ~pauses.breaks_in(anchors, late_s)
