"""Laying an edit out: the holes to fill, and the moments that go in each."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.footage.collection import Stretch
from otio_filmgpt.jobs.assemble.chronology import WHOLE_DAY, Day, Window
from otio_filmgpt.jobs.assemble.layout import Hole
from otio_filmgpt.jobs.assemble.moments import Moment, settle, share_out
from otio_filmgpt.jobs.assemble.must import Pick
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.slot import Slot, Term
from otio_filmgpt.search.state import State
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.from_otio import Segment

_SPLIT_FRAME = -20.0  # nats


def holes_in(kept: Existing, frames: int, rate: Fraction, day: Day | None) -> list[Hole]:
    """Wherever the first `frames` show no picture."""
    holes, at_frame, shots = [], 0, [shot for shot, _ in kept.shots]
    for number, following in enumerate([*kept.shots, None]):
        until = math.floor(following[0].record_s * rate) if following else frames
        if until > at_frame:
            window = window_between(kept, shots[:number], shots[number:], day)
            holes.append(
                Hole(at_frame, until - at_frame, following=following and following[1], window=window)
            )
        if following:
            at_frame = math.ceil(following[0].end_s * rate)
    return holes


def window_between(
    existing: Existing, before: Sequence[Segment], after: Sequence[Segment], day: Day | None
) -> Window:
    """The capture times between the nearest shots on each side that are of the footage."""
    if day is None:
        return WHOLE_DAY
    last, first = (next(filter(None, map(existing.stretch, side)), None) for side in (before[::-1], after))
    return (
        float(day.time_s(last[0], last[2])) if last else -math.inf,
        float(day.time_s(first[0], first[1])) if first else math.inf,
    )


def whole_frames(state: State, _: Slot) -> Term:
    """A take that is slower than the timeline has lengths that end within one of its frames.

    Resolve plays such a frame out, which would push a hole's last shot over the kept one after it.
    """

    def nats(anchor: int, frames: NDArray[np.int64]) -> NDArray[np.float64]:
        ratio = state.collection.takes[state.collection.take_of[anchor]].info.rate / state.rate
        own_frames = -(-frames * ratio.numerator // ratio.denominator)
        return _SPLIT_FRAME * (own_frames * ratio.denominator // ratio.numerator > frames)

    return Term("moment", length=nats)


def with_moments(
    state: State,
    section: Section,
    holes: list[Hole],
    picks: Sequence[Pick],
    shown: Sequence[Stretch],
    day: Day | None,
) -> tuple[State, list[Hole]]:
    """Every pick gets its place, or the job ends with the reason why they cannot fit."""
    if holes[0].frames is None:
        state, moments = settle(state, section, picks, shown, section.longest)
        return state, [replace(holes[0], moments=tuple(moments))]
    rooms = [hole.frames or 0 for hole in holes]
    # Shots whose length is the job's to choose get shorter until all fit, at first with room for others.
    longest = min(section.longest, max(rooms), sum(rooms) // (len(picks) + 1))
    while True:
        longest = max(longest, min(section.shortest, max(rooms)))
        settled, moments = settle(state, section, picks, shown, longest)
        if (places := share_out(moments, rooms, _liking(moments, holes, day))) is not None:
            placed = list(zip(moments, places, strict=True))
            own = (tuple(moment for moment, place in placed if place == n) for n in range(len(holes)))
            return settled, [replace(hole, moments=each) for hole, each in zip(holes, own, strict=True)]
        if longest <= section.shortest:
            raise FilmGPTError(_why_not(moments, rooms, state))
        longest //= 2


def _liking(moments: Sequence[Moment], holes: Sequence[Hole], day: Day | None) -> NDArray[np.float64]:
    """[moments, holes]: in the day's order, the gap at its time, and else evenly through the gaps."""
    edges = np.cumsum([0, *(hole.frames or 0 for hole in holes)])
    due, spans = (
        edges[-1] * (np.arange(len(moments)) + 0.5) / max(len(moments), 1),
        np.c_[edges[:-1], edges[1:]],
    )
    if day:
        due = np.array([day.time_s(moment.take_number, moment.start_frame) for moment in moments])
        spans = np.array([hole.window for hole in holes])
    return np.minimum(due[:, None] - spans[:, 0], spans[:, 1] - due[:, None])


def _why_not(moments: Sequence[Moment], rooms: Sequence[int], state: State) -> str:
    def listed(frames: int) -> str:
        return f"{float(frames / state.rate):.2f} s"

    takes = state.collection.takes
    needs = ", ".join(f"{listed(m.frames)} of {takes[m.take_number].info.path.name}" for m in moments)
    room = (
        f"the gaps are {', '.join(map(listed, rooms))}"
        if rooms[1:]
        else f"there is room for {listed(rooms[0])}"
    )
    return f"the moments that must be there cannot fit: they need {needs}, and {room}"
