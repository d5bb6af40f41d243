"""Shots that are settled before the rest is cut, and the gaps that they go in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.footage.collection import Stretch
from otio_filmgpt.jobs.assemble.must import Pick
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Term
from otio_filmgpt.search.state import State

_RUN_ON_S = 1.2  # kept free after a moment, so that it can reach a beat or close a hole
_AROUND_S = 0.5  # shown on each side of a marked frame
_MOST_TRIES = 20_000


@dataclass(frozen=True)
class Moment:
    """Lengths are timeline frames. It lasts `frames` unless a beat or the edit's end asks for another."""

    take_number: int
    start_frame: int
    frames: int
    fewest: int
    most: int
    typed: bool = False  # as against flagged or marked in the host, which gives no order

    def stretch(self, state: State) -> Stretch:
        return state.stretch(
            Shot(state.collection.takes[self.take_number], self.start_frame, self.frames, state.rate)
        )


def settle(
    state: State, section: Section, picks: Sequence[Pick], shown: Sequence[Stretch], longest: int
) -> tuple[State, list[Moment]]:
    """A moment for each pick that `shown` does not meet, in the picks' order, with its footage set aside.

    Those whose length the job chooses last at most `longest`.
    """
    taken, moments = list(shown), {}
    ranges = _joined(state, [pick for pick in picks if pick.exact and not _is_met(pick, taken)])
    loose = sorted((pick for pick in picks if not pick.exact), key=lambda pick: pick.span is None)
    for pick in (*ranges, *loose):
        if _is_met(pick, taken):
            continue
        moment = _exact(state, pick, taken) if pick.exact else _chosen(state, section, pick, taken, longest)
        taken.append(moment.stretch(state))
        state = state.spending(taken[-1:])
        first = min(place for place, each in enumerate(picks) if _is_met(each, taken[-1:]))
        moments[first, moment.start_frame] = replace(moment, typed=picks[first].typed)
    settled = []
    for key in sorted(moments):
        state, moment = _with_run_on(state, moments[key])
        settled.append(moment)
    return state, settled


def share_out(
    moments: Sequence[Moment], rooms: Sequence[int], liking: NDArray[np.floating]
) -> list[int] | None:
    """A gap for each moment, by `liking` [moments, gaps] as far as all then fit. None if they cannot."""
    order = sorted(range(len(moments)), key=lambda number: -moments[number].frames)
    waiting: list[tuple[tuple[int, ...], tuple[int, ...]]] = [((), tuple(rooms))]
    seen: set[tuple[int, ...]] = set()
    while waiting and len(seen) < _MOST_TRIES:
        chosen, left = waiting.pop()
        if len(chosen) == len(order):
            return [chosen[order.index(number)] for number in range(len(order))]
        if (state := tuple(sorted(left))) in seen:
            continue
        seen.add(state)
        number = order[len(chosen)]
        for gap in np.argsort(liking[number], kind="stable").tolist():  # the best liked is tried first
            if (room := left[gap] - moments[number].frames) >= 0:
                waiting.append(((*chosen, gap), (*left[:gap], room, *left[gap + 1 :])))
    return None


def _is_met(pick: Pick, played: Sequence[Stretch]) -> bool:
    return any(
        number == pick.take_number and (pick.span is None or start <= pick.span[0] < pick.span[1] <= end)
        for number, start, end in played
    )


def _joined(state: State, picks: list[Pick]) -> list[Pick]:
    """Ranges that overlap, or all but touch, become one shot, since no frame may come twice."""
    joined: list[Pick] = []
    for number, (start, end) in sorted((pick.take_number, pick.span) for pick in picks if pick.span):
        step = state.collection.takes[number].info.rate / state.collection.rate_hz
        if (
            joined
            and joined[-1].take_number == number
            and (last := joined[-1].span)
            and start < last[1] + step
        ):
            start, end = last[0], max(end, last[1])
            joined.pop()
        joined.append(Pick(number, (start, end), True))
    return joined


def _exact(state: State, pick: Pick, taken: Sequence[Stretch]) -> Moment:
    assert pick.span is not None
    info, (start, end) = state.collection.takes[pick.take_number].info, pick.span
    if any(number == pick.take_number and low < end and start < high for number, low, high in taken):
        raise FilmGPTError(
            f"must: the timeline shows only part of frames {start} to {end - 1} of {info.path.name}, and no "
            "frame may come twice. Lengthen that shot, or take it out"
        )
    per_frame = info.rate / state.rate
    frames = min(math.ceil((end - start) / per_frame), math.floor(info.frames / per_frame))
    if not frames:
        raise FilmGPTError(f"must: {info.path.name} is shorter than one frame of the timeline")
    # At the end of a file, rounding up to whole timeline frames has to reach back instead.
    return Moment(
        pick.take_number, min(start, info.frames - math.ceil(frames * per_frame)), frames, frames, frames
    )


def _chosen(state: State, section: Section, pick: Pick, taken: Sequence[Stretch], longest: int) -> Moment:
    """The search's best shot from the take or around the frame. Unusable picture does not stop it."""
    collection, number = state.collection, pick.take_number
    take, steps = collection.takes[number], collection.steps_of(number)
    per_frame = float(take.info.rate / state.rate)
    shortest, longest = min(section.shortest, longest), min(section.longest, longest)
    only, terms = collection.take_of == number, []
    if pick.span:
        frame = pick.span[0]
        around = min(_AROUND_S * float(take.info.rate), longest * per_frame / 4)
        until = min(frame + 1 + around, take.info.frames - per_frame)
        lead = min(state.pace_s * float(take.info.rate), longest * per_frame) / 2
        only &= (collection.frame <= max(frame - around, 0)) & (
            collection.end_frame > frame - max(lead, around)
        )

        def reaches(anchor: int, frames: NDArray[np.int64]) -> NDArray[np.float64]:
            return np.where(
                collection.frame[anchor] + frames * per_frame >= max(until, frame + 1), 0, -np.inf
            )

        terms = [Term("moment", length=reaches)]
    else:
        frame = int(collection.frame[steps][(take.picture.usable + 1e3 * collection.marked[steps]).argmax()])
    section = section.ruled(
        lambda _, slot: [slot.starting(only)], terms=terms, shortest=shortest, longest=longest
    )
    for shot in section.candidates(state)[:1]:
        fewest = math.ceil((until - shot.start_frame) / per_frame) if pick.span else 0
        return Moment(
            number, shot.start_frame, shot.frames, min(max(shortest, fewest), shot.frames), shot.frames
        )
    bounds = next(
        (span for span in collection.marks[take] if span[0] <= frame < span[1]), (0, take.info.frames)
    )
    low = max([bounds[0], *(end for other, _, end in taken if other == number and end <= frame)])
    high = min([bounds[1], *(start for other, start, _ in taken if other == number and start > frame)])
    frames = min(round(state.pace_s * state.rate), longest, math.floor((high - low) / per_frame))
    length = max(1, math.floor(frames * per_frame))
    start = min(max(frame - length // 2, low), high - length)
    return _exact(state, Pick(number, (start, start + length), True), taken)


def _with_run_on(state: State, moment: Moment) -> tuple[State, Moment]:
    collection, info = state.collection, state.collection.takes[moment.take_number].info
    number, start, end = moment.stretch(state)
    after = collection.touching(number, start, end).stop
    free = state.free[after : collection.steps_of(number).stop][: math.ceil(_RUN_ON_S * collection.rate_hz)]
    if steps := int(np.append(free, False).argmin()):
        end = int(collection.end_frame[after + steps - 1])
        state = state.spending([Stretch(number, start, end)])
    return state, replace(moment, most=max(moment.frames, math.floor((end - start) * state.rate / info.rate)))
