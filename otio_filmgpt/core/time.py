"""Ranges of time. Seconds are exact fractions, and every end is exclusive."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain
from typing import NamedTuple, TypeVar

Frames = tuple[int, int]  # a range where only whole frames will do, as in a file or on a timeline's ruler
_Time = TypeVar("_Time", int, Fraction)


class Range(NamedTuple):
    start_s: Fraction
    end_s: Fraction

    @classmethod
    def of(cls, start_frame: int, end_frame: int, rate: Fraction) -> "Range":
        return cls(start_frame / rate, end_frame / rate)

    @property
    def duration_s(self) -> Fraction:
        return self.end_s - self.start_s

    def frames(self, rate: Fraction) -> Frames:
        """Every frame that it touches."""
        return math.floor(self.start_s * rate), math.ceil(self.end_s * rate)


def merged(ranges: Iterable[tuple[_Time, _Time]]) -> list[tuple[_Time, _Time]]:
    """In order, with those that touch joined."""
    joined: list[tuple[_Time, _Time]] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        elif start < end:
            joined.append((start, end))
    return joined


def within(
    ranges: Iterable[tuple[_Time, _Time]], bounds: Sequence[tuple[_Time, _Time]]
) -> list[tuple[_Time, _Time]]:
    """The parts of `ranges` that lie inside `bounds`."""
    parts = [(max(start, low), min(end, high)) for start, end in ranges for low, high in bounds]
    return [(start, end) for start, end in parts if start < end]


def without(
    whole: Sequence[tuple[_Time, _Time]], parts: Sequence[tuple[_Time, _Time]]
) -> list[tuple[_Time, _Time]]:
    """What is left of `whole`. Each of `parts` must lie within one of its ranges."""
    edges: list[_Time] = sorted(chain(*whole, *parts))
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]
