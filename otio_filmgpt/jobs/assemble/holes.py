"""Laying an edit out: the holes to fill, and the moments that go in each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.footage.collection import Stretch
from otio_filmgpt.footage.scenes import Scenes
from otio_filmgpt.jobs.assemble.moments import Moment, settle, share_out
from otio_filmgpt.jobs.assemble.must import Pick
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Slot, Term
from otio_filmgpt.search.state import State
from otio_filmgpt.timeline.existing import Existing

SPLIT_FRAME, _SPLIT_FRAME_NATS = "split_frame", -20.0


@dataclass(frozen=True)
class Hole:
    """A run of the timeline to fill. It has either a length in `frames` or a number of `shots`."""

    at_frame: int = 0
    frames: int | None = None
    shots: int = 0
    moments: tuple[Moment, ...] = ()
    following: ContextShot | None = None  # the kept shot that comes after it
    window_s: tuple[float, float] = (-math.inf, math.inf)  # between its neighbours, on the scenes' clock

    @property
    def ends_edit(self) -> bool:
        return self.following is None

    def lacks(self, shots: Sequence[Shot]) -> int:
        return self.shots - len(shots) if self.frames is None else self.frames - sum(s.frames for s in shots)


def holes_in(kept: Existing, frames: int, rate: Fraction, scenes: Scenes) -> list[Hole]:
    """Wherever the first `frames` show no picture."""
    holes, at_frame = [], 0
    for number, following in enumerate([*kept.shots, None]):
        until = math.floor(following[0].record_s * rate) if following else frames
        if until > at_frame:
            window_s = window_before(kept, number, scenes)
            holes.append(
                Hole(at_frame, until - at_frame, following=following and following[1], window_s=window_s)
            )
        if following:
            at_frame = math.ceil(following[0].end_s * rate)
    return holes


def window_before(existing: Existing, number: int, scenes: Scenes) -> tuple[float, float]:
    """The time between the nearest shots of the footage on each side of the cut before this one."""
    shots = [segment for segment, _ in existing.shots]
    last, first = (
        next(filter(None, map(existing.stretch, side)), None)
        for side in (shots[:number][::-1], shots[number:])
    )
    return (
        float(scenes.time_s(last.take_number, last.end_frame)) if last else -math.inf,
        float(scenes.time_s(first.take_number, first.start_frame)) if first else math.inf,
    )


def whole_frames(state: State, _: Slot) -> Term:
    """A take that is slower than the timeline has lengths that end within one of its frames.

    Resolve plays such a frame out, which would push a hole's last shot over the kept one after it.
    """

    def nats(anchor: int, frames: NDArray[np.int64]) -> NDArray[np.float64]:
        ratio = state.collection.takes[state.collection.take_of[anchor]].info.rate / state.rate
        own_frames = -(-frames * ratio.numerator // ratio.denominator)
        return _SPLIT_FRAME_NATS * (own_frames * ratio.denominator // ratio.numerator > frames)

    return Term(SPLIT_FRAME, length=nats)


def with_moments(
    state: State,
    section: Section,
    holes: list[Hole],
    picks: Sequence[Pick],
    shown: Sequence[Stretch],
    scenes: Scenes | None,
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
        if (places := share_out(moments, rooms, _liking(moments, holes, scenes))) is not None:
            placed = list(zip(moments, places, strict=True))
            own = (tuple(moment for moment, place in placed if place == n) for n in range(len(holes)))
            return settled, [replace(hole, moments=each) for hole, each in zip(holes, own, strict=True)]
        if longest <= section.shortest:
            raise FilmGPTError(_why_not(moments, rooms, state))
        longest //= 2


def _liking(moments: Sequence[Moment], holes: Sequence[Hole], scenes: Scenes | None) -> NDArray[np.float64]:
    """[moments, holes]: in the day's order, the gap at its time, and else evenly through the gaps."""
    edges = np.cumsum([0, *(hole.frames or 0 for hole in holes)])
    due, spans = (
        edges[-1] * (np.arange(len(moments)) + 0.5) / max(len(moments), 1),
        np.c_[edges[:-1], edges[1:]],
    )
    if scenes:
        due = np.array([scenes.time_s(moment.take_number, moment.start_frame) for moment in moments])
        spans = np.array([hole.window_s for hole in holes])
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
