"""Laying an edit out: the passages to cut, and the moments that go in each."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.jobs.assemble.chronology import WHOLE_DAY, Day, Window
from otio_filmgpt.jobs.assemble.layout import Passage
from otio_filmgpt.jobs.assemble.moments import Moment, Played, settle, share_out
from otio_filmgpt.jobs.assemble.must import Wish
from otio_filmgpt.search.section import Decoder
from otio_filmgpt.search.shot import Request
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.from_otio import Viewed

_SPLIT_FRAME = -20.0  # nats


def gaps_of(kept: Existing, frames: int, rate: Fraction, day: Day | None) -> list[Passage]:
    """Wherever the first `frames` show no picture."""
    passages, at_frame, shots = [], 0, [shot for shot, _ in kept.shots]
    for number, following in enumerate([*kept.shots, None]):
        until = math.floor(following[0].record_s * rate) if following else frames
        if until > at_frame:
            window = window_between(kept, shots[:number], shots[number:], day)
            passages.append(
                Passage(at_frame, until - at_frame, following=following and following[1], window=window)
            )
        if following:
            at_frame = math.ceil(following[0].end_s * rate)
    return passages


def window_between(
    existing: Existing, before: Sequence[Viewed], after: Sequence[Viewed], day: Day | None
) -> Window:
    """The capture times between the nearest shots on each side that are of the footage."""
    if day is None:
        return WHOLE_DAY
    last, first = (next(filter(None, map(existing.played, side)), None) for side in (before[::-1], after))
    return (
        float(day.time_s(last[0], last[2])) if last else -math.inf,
        float(day.time_s(first[0], first[1])) if first else math.inf,
    )


def in_whole_frames(request: Request, decoder: Decoder) -> Request:
    """A take that is slower than the timeline has lengths that end within one of its frames.

    Resolve plays such a frame out, which would push a gap's last shot over the kept one after it.
    """
    collection = decoder.collection
    if all(take.info.rate >= decoder.rate for take in collection.takes):
        return request

    def merit(anchor: int, frames: NDArray[np.int64]) -> NDArray[np.float64]:
        ratio = collection.takes[collection.take_of[anchor]].info.rate / decoder.rate
        own_frames = -(-frames * ratio.numerator // ratio.denominator)
        return _SPLIT_FRAME * (own_frames * ratio.denominator // ratio.numerator > frames)

    return replace(request, cut_merit=merit)


def with_moments(
    passages: list[Passage],
    wishes: Sequence[Wish],
    shown: Sequence[Played],
    decoder: Decoder,
    request: Request,
    day: Day | None,
) -> list[Passage]:
    """Every wish gets its place, or the job ends with the reason why they cannot fit."""
    if passages[0].frames is None:
        moments = settle(decoder, request, wishes, shown, request.longest)
        return [replace(passages[0], moments=tuple(moments))]
    rooms, start = [passage.frames or 0 for passage in passages], decoder.history
    # Shots whose length is the job's to choose get shorter until all fit, at first with room for others.
    longest = min(request.longest, max(rooms), sum(rooms) // (len(wishes) + 1))
    while True:
        decoder.history, longest = start, max(longest, min(request.shortest, max(rooms)))
        moments = settle(decoder, request, wishes, shown, longest)
        if (places := share_out(moments, rooms, _liking(moments, passages, day))) is not None:
            placed = list(zip(moments, places, strict=True))
            return [
                replace(passage, moments=tuple(moment for moment, place in placed if place == number))
                for number, passage in enumerate(passages)
            ]
        if longest <= request.shortest:
            raise FilmGPTError(_why_not(moments, rooms, decoder))
        longest //= 2


def _liking(moments: Sequence[Moment], passages: Sequence[Passage], day: Day | None) -> NDArray[np.float64]:
    """[moments, passages]: in the day's order, the gap at its time, and else evenly through the gaps."""
    edges = np.cumsum([0, *(passage.frames or 0 for passage in passages)])
    due, spans = (
        edges[-1] * (np.arange(len(moments)) + 0.5) / max(len(moments), 1),
        np.c_[edges[:-1], edges[1:]],
    )
    if day:
        due = np.array([day.time_s(moment.take_number, moment.start_frame) for moment in moments])
        spans = np.array([passage.window for passage in passages])
    return np.minimum(due[:, None] - spans[:, 0], spans[:, 1] - due[:, None])


def _why_not(moments: Sequence[Moment], rooms: Sequence[int], decoder: Decoder) -> str:
    def listed(frames: int) -> str:
        return f"{float(frames / decoder.rate):.2f} s"

    takes = decoder.collection.takes
    needs = ", ".join(f"{listed(m.frames)} of {takes[m.take_number].info.path.name}" for m in moments)
    room = (
        f"the gaps are {', '.join(map(listed, rooms))}"
        if rooms[1:]
        else f"there is room for {listed(rooms[0])}"
    )
    return f"the moments that must be there cannot fit: they need {needs}, and {room}"
