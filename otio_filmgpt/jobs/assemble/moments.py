"""Shots that are settled before the rest is cut, and the gaps that they go in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.jobs.assemble.must import Wish
from otio_filmgpt.search.section import Decoder
from otio_filmgpt.search.shot import Request, Shot

_RUN_ON_S = 1.2  # kept free after a moment, so that it can reach a beat or close a hole
_AROUND_S = 0.5  # shown on each side of a marked frame
_MOST_TRIES = 20_000

Played = tuple[int, int, int]  # a take's number, and its frames from a start to an exclusive end


@dataclass(frozen=True)
class Moment:
    """Lengths are timeline frames. It lasts `frames` unless a beat or the edit's end asks for another."""

    take_number: int
    start_frame: int
    frames: int
    fewest: int
    most: int


def settle(
    decoder: Decoder, request: Request, wishes: Sequence[Wish], shown: Sequence[Played], longest: int
) -> list[Moment]:
    """A moment for each wish that `shown` does not meet, in the wishes' order, with its footage set aside.

    Those whose length the job chooses last at most `longest`.
    """
    taken, moments = list(shown), {}
    ranges = _joined(decoder, [wish for wish in wishes if wish.exact and not _is_met(wish, taken)])
    loose = sorted((wish for wish in wishes if not wish.exact), key=lambda wish: wish.span is None)
    for wish in (*ranges, *loose):
        if _is_met(wish, taken):
            continue
        moment = (
            _exact(decoder, wish, taken) if wish.exact else _chosen(decoder, request, wish, taken, longest)
        )
        taken.append(_played(decoder, moment, moment.frames))
        decoder.history = decoder.history.spending(*taken[-1])
        first = min(place for place, each in enumerate(wishes) if _is_met(each, taken[-1:]))
        moments[first, moment.start_frame] = moment
    return [_with_run_on(decoder, moments[key]) for key in sorted(moments)]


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


def _is_met(wish: Wish, played: Sequence[Played]) -> bool:
    return any(
        number == wish.take_number and (wish.span is None or start <= wish.span[0] < wish.span[1] <= end)
        for number, start, end in played
    )


def _played(decoder: Decoder, moment: Moment, frames: int) -> Played:
    shot = Shot(decoder.collection.takes[moment.take_number], moment.start_frame, frames)
    return moment.take_number, shot.start_frame, shot.end_frame(decoder.rate)


def _joined(decoder: Decoder, wishes: list[Wish]) -> list[Wish]:
    """Ranges that overlap, or all but touch, become one shot, since no frame may come twice."""
    joined: list[Wish] = []
    for number, (start, end) in sorted((wish.take_number, wish.span) for wish in wishes if wish.span):
        step = decoder.collection.takes[number].info.rate / decoder.collection.rate_hz
        if (
            joined
            and joined[-1].take_number == number
            and (last := joined[-1].span)
            and start < last[1] + step
        ):
            start, end = last[0], max(end, last[1])
            joined.pop()
        joined.append(Wish(number, (start, end), True))
    return joined


def _exact(decoder: Decoder, wish: Wish, taken: Sequence[Played]) -> Moment:
    assert wish.span is not None
    info, (start, end) = decoder.collection.takes[wish.take_number].info, wish.span
    if any(number == wish.take_number and low < end and start < high for number, low, high in taken):
        raise FilmGPTError(
            f"must: the timeline shows only part of frames {start} to {end - 1} of {info.path.name}, and no "
            "frame may come twice. Lengthen that shot, or take it out"
        )
    per_frame = info.rate / decoder.rate
    frames = min(math.ceil((end - start) / per_frame), math.floor(info.frames / per_frame))
    if not frames:
        raise FilmGPTError(f"must: {info.path.name} is shorter than one frame of the timeline")
    # At the end of a file, rounding up to whole timeline frames has to reach back instead.
    return Moment(wish.take_number, min(start, info.frames - math.ceil(frames * per_frame)), *[frames] * 3)


def _chosen(decoder: Decoder, request: Request, wish: Wish, taken: Sequence[Played], longest: int) -> Moment:
    """The decoder's best shot from the take or around the frame. Unusable picture does not stop it."""
    collection, number = decoder.collection, wish.take_number
    take, steps = collection.takes[number], collection.steps_of(number)
    per_frame = float(take.info.rate / decoder.rate)
    shortest = min(request.shortest, longest)
    request, only = Request(shortest, min(request.longest, longest)), collection.take_of == number
    if wish.span:
        frame = wish.span[0]
        around = min(_AROUND_S * float(take.info.rate), request.longest * per_frame / 4)
        until = min(frame + 1 + around, take.info.frames - per_frame)
        lead = min(decoder.style.pace_s * float(take.info.rate), request.longest * per_frame) / 2
        only &= (collection.frame <= max(frame - around, 0)) & (
            collection.end_frame > frame - max(lead, around)
        )

        def reaches(anchor: int, frames: NDArray[np.int64]) -> NDArray[np.float64]:
            return np.where(
                collection.frame[anchor] + frames * per_frame >= max(until, frame + 1), 0, -np.inf
            )

        request = replace(request, cut_merit=reaches)
    else:
        frame = int(collection.frame[steps][(take.picture.usable + 1e3 * collection.marked[steps]).argmax()])
    for shot in decoder.candidates(replace(request, only=only))[:1]:
        fewest = math.ceil((until - shot.start_frame) / per_frame) if wish.span else 0
        return Moment(
            number, shot.start_frame, shot.frames, min(max(shortest, fewest), shot.frames), shot.frames
        )
    bounds = next(
        (span for span in collection.marks[take] if span[0] <= frame < span[1]), (0, take.info.frames)
    )
    low = max([bounds[0], *(end for other, _, end in taken if other == number and end <= frame)])
    high = min([bounds[1], *(start for other, start, _ in taken if other == number and start > frame)])
    frames = min(
        round(decoder.style.pace_s * decoder.rate), request.longest, math.floor((high - low) / per_frame)
    )
    length = max(1, math.floor(frames * per_frame))
    start = min(max(frame - length // 2, low), high - length)
    return _exact(decoder, Wish(number, (start, start + length), True), taken)


def _with_run_on(decoder: Decoder, moment: Moment) -> Moment:
    collection, info = decoder.collection, decoder.collection.takes[moment.take_number].info
    number, start, end = _played(decoder, moment, moment.frames)
    after = collection.touching(number, start, end).stop
    free = decoder.history.free[after : collection.steps_of(number).stop][
        : math.ceil(_RUN_ON_S * collection.rate_hz)
    ]
    if steps := int(np.append(free, False).argmin()):
        end = int(collection.end_frame[after + steps - 1])
        decoder.history = decoder.history.spending(number, start, end)
    return replace(moment, most=max(moment.frames, math.floor((end - start) * decoder.rate / info.rate)))
