"""The day's order: which footage is due next, and how much of the edit each event may have."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.capture import EPOCH, Captured
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.conform import recorded
from otio_filmgpt.jobs.assemble.moments import Moment
from otio_filmgpt.model.relations import compare_shot
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Slot, Term
from otio_filmgpt.search.state import State

Window = tuple[float, float]  # capture times, end exclusive
WHOLE_DAY = (-math.inf, math.inf)
_YIELD = 0.6  # of free footage, what an edit can count on using
_NEW_SETUP_S = 60  # a take gives another shot without a jump cut about this often
_CAUTION = 1.3  # shots that come out short need more set-ups


@dataclass(frozen=True)
class Chapter:
    """Freely chosen shots, and the moment that follows them."""

    weight: float  # its claim on the edit's length
    moment: Moment | None = None
    window: Window = WHOLE_DAY
    required: bool = False  # without a shot here, an event would be missing


class Supply(NamedTuple):
    """What free footage can give, in seconds of the edit."""

    easy_s: float  # with no jump cut
    most_s: float


class Day:
    def __init__(
        self, collection: Collection, captured: Captured, events_apart_s: float, typical_s: float
    ) -> None:
        self._typical_s = typical_s  # of a shot
        self.collection, self._captured = collection, captured
        self.event_of = captured.events(events_apart_s)  # [takes]
        self._frame_s = np.array([float(1 / recorded(take).info.rate) for take in collection.takes])
        self._time_s = self.time_s(collection.take_of, collection.frame)  # [steps]
        self._end_s = self.time_s(collection.take_of, collection.end_frame)
        self._order = np.argsort(self._time_s, kind="stable")
        # Takes that follow each other with one framing are one set-up.
        self._setup_of = np.arange(len(collection.takes))
        for before, number in pairwise(np.argsort(captured.start_s, kind="stable")):
            first, last = (
                collection.look[collection.steps_of(number)][:1],
                collection.look[collection.steps_of(before)],
            )
            if compare_shot(collection.model.picture, first, last)[1][0]:
                self._setup_of[number] = self._setup_of[before]

    def time_s(self, take_number: NDArray[np.int64] | int, frame: NDArray[np.int64] | int) -> NDArray:
        return self._captured.start_s[take_number] + frame * self._frame_s[take_number]

    def check_order(self, shots: Sequence[Shot], window: Window, reporter: Reporter) -> None:
        for shot in shots:
            if (
                not window[0]
                <= self.time_s(self.collection.takes.index(shot.take), shot.start_frame)
                < window[1]
            ):
                reporter.warn(
                    "some shots are out of order with the timeline's own: too little footage, or too "
                    "little room for a moment, falls at their time of day"
                )

    def check_events(self, shots: Sequence[Shot], other_takes: Sequence[int], reporter: Reporter) -> None:
        """Name each event that neither the shots nor the timeline around them show."""
        takes, start_s = self.collection.takes, self._captured.start_s
        shown = set(self.event_of[[*other_takes, *(takes.index(shot.take) for shot in shots)]])
        for first in np.argsort(start_s, kind="stable"):
            if self.event_of[first] not in shown:
                shown.add(self.event_of[first])
                when = f" at {EPOCH + timedelta(seconds=start_s[first]):%H:%M}" * bool(
                    self._captured.dated[first]
                )
                reporter.warn(
                    f"the event that begins with {takes[first].info.path.name}{when} has no shot: "
                    "it has no usable footage, or the edit has no room for it"
                )

    def chapters(
        self, offered: NDArray[np.bool_], window: Window, moments: Sequence[Moment], room: int
    ) -> list[Chapter]:
        """Events weigh the same, and their moments divide them. There is `room` for so many shots."""
        due = sorted(
            ((float(self.time_s(m.take_number, m.start_frame)), m) for m in moments), key=lambda d: d[0]
        )
        chapters: list[Chapter] = []
        bare = []  # the chapters that are all that their event has
        for event in range(self.event_of.max() + 1):
            own = self.event_of[self.collection.take_of] == event
            times_s = [time_s for time_s, moment in due if self.event_of[moment.take_number] == event]
            ends = [moment for _, moment in due if self.event_of[moment.take_number] == event]
            edges_s = np.clip([self._time_s[own].min(), *times_s, self._end_s[own].max()], *window)
            windows = list(pairwise(edges_s))
            footage_s = np.array([self._ahead(offered, each)[1].sum() for each in windows])
            if not ends and footage_s.sum():
                bare.append(len(chapters))
            chapters += map(Chapter, footage_s / (footage_s.sum() or 1), [*ends, None], windows)
        # Without room for them all, the events that are shown still span the day.
        shown = np.linspace(0, len(bare) - 1, min(room, len(bare))).round()
        for place, number in enumerate(bare):
            chapters[number] = replace(
                chapters[number], weight=float(place in shown), required=place in shown
            )
        return chapters

    def supply(self, offered: NDArray[np.bool_], window: Window, shortest_s: float) -> Supply:
        steps, gives_s = self._ahead(offered, window)
        most_s = max(_YIELD * gives_s.sum(), shortest_s) if len(steps) else 0.0
        return Supply(float(self._easy_s(steps, gives_s).sum()), float(most_s))

    def due(
        self,
        state: State,
        slot: Slot,
        offered: NDArray[np.bool_],
        window: Window,
        wanted_s: float,
        vital_s: float,
    ) -> list[Slot]:
        """Where the next of the shots that spread over the window may start, the nearest first.

        Its chapter has `wanted_s` yet to add, of which later ones could not make up `vital_s`. What is passed
        over is lost, so each slot leaves less ahead for the shots to come than the one before.
        """
        steps, gives_s = self._ahead(offered, window)
        if not len(steps):
            return []

        def skipped(each_s: NDArray[np.float64]) -> NDArray[np.float64]:
            before_s = np.full(len(offered), math.inf)
            before_s[steps] = each_s.cumsum() - each_s
            return before_s

        easy_s, shots = self._easy_s(steps, gives_s * ~state.jumps[steps]), max(1, wanted_s / self._typical_s)
        easy_spare_s = max(0.0, easy_s.sum() - _CAUTION * wanted_s)
        stride_s = 0 if slot.thrifty else easy_spare_s / (shots + 1)
        astray = np.abs(skipped(easy_s) - stride_s) / max(stride_s, self._typical_s) - 0.5
        slot = slot.judged(Term("due", shown=-state.weights.due * astray.clip(0, 6)))
        spare_s = max(0.0, gives_s.sum() - vital_s / _YIELD)
        reaches_s = dict.fromkeys(min(spare_s + more_s, gives_s.sum()) for more_s in (0, 1, 4, 16, math.inf))
        masks = [skipped(gives_s) <= reach_s for reach_s in reaches_s]
        masks.insert(0, masks[0] & ~state.jumps & (skipped(easy_s) <= easy_spare_s + self._typical_s))
        return [slot.starting(mask) for mask in masks]

    def _easy_s(self, steps: NDArray[np.int64], gives_s: NDArray[np.float64]) -> NDArray[np.float64]:
        """What each step adds without a jump cut: however long a set-up runs, it gives about one shot."""
        setups = self._setup_of[self.collection.take_of[steps]]
        total_s = np.bincount(setups, gives_s)[setups].clip(1e-9)
        return gives_s * np.minimum(_YIELD, self._typical_s * (1 / total_s + 1 / _NEW_SETUP_S))

    def _ahead(
        self, offered: NDArray[np.bool_], window: Window
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The offered steps in the window, in order, and the seconds of picture that each adds.

        Cameras that roll together add that time only once, since the edit never goes back.
        """
        steps = self._order[slice(*np.searchsorted(self._time_s[self._order], window))]
        steps = steps[offered[steps]]
        share = np.diff(self._time_s[steps], append=math.inf) / (self._end_s - self._time_s)[steps]
        return steps, share.clip(max=1) / self.collection.rate_hz


def shares_s(total_s: float, chapters: Sequence[Chapter], supplies: Sequence[Supply]) -> NDArray[np.float64]:
    """By weight: as far as each chapter's footage goes without jump cuts, then as far as it goes at all."""
    weights = np.array([chapter.weight for chapter in chapters]).clip(1e-6)
    given_s = np.zeros(len(chapters))
    for limits_s in np.array(supplies).T:
        room_s = (limits_s - given_s).clip(0)
        levels = np.sort(np.append([0], room_s / weights))  # at each, one more chapter is full
        totals_s = np.minimum(levels[:, None] * weights, room_s).sum(axis=1)
        given_s += np.minimum(np.interp(total_s - given_s.sum(), totals_s, levels) * weights, room_s)
    return given_s
