"""Riding the fader through talk, so that a quiet speaker plays as loud as the others."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.loudness import READING_HZ

_MOST_DB = 15.0  # either way. Beyond that, the room would swell with the voice
_FAINTEST_LU = 28  # below the usual level, a voice is someone in the background
_MOST_OVER_LU = 12  # that any moment may be raised above the usual level
_NEAR = 2 * READING_HZ
_BURST_LU = (
    20  # above a pause nearby. Such a sound is a laugh, or words that the detector missed, and no music
)
_GATE_LU = 10  # as in BS.1770
_SHORTEST, _LONGEST = READING_HZ // 2, 60 * READING_HZ  # readings under one gain
_MOVE_NATS = 2.5  # what a move of the fader must gain. A lower cost would flatten a speaker's own stress
_LEAST_MOVE_DB = 0.7


def ride(power: NDArray[np.float64], voiced: NDArray[np.bool_]) -> tuple[float, list[tuple[int, float]]]:
    """The talk's usual loudness, and the readings at which the gain that keeps it there has a corner.

    `power` [readings] is the mix's momentary loudness. Away from speech the gain is 0, so music keeps its own
    rise and fall.
    """
    usual = _gated(power[voiced])
    pause = -_most(-power, _NEAR)
    bursts = power > np.maximum(usual / 10 ** (_GATE_LU / 10), pause * 10 ** (_BURST_LU / 10))
    counts = voiced & (power > usual / 10 ** (_FAINTEST_LU / 10)) | bursts
    at = np.flatnonzero(counts & (power > _most(power, READING_HZ // 3) / 10 ** (_GATE_LU / 10)))
    held: list[tuple[int, int, float]] = []  # the first and last reading of each stretch, and its gain
    for turn in np.split(at, np.flatnonzero(np.diff(at) > 2 * _NEAR) + 1):
        for start, end in _steady(power[turn]):
            first, last = int(turn[start]), int(turn[end - 1])
            ceiling = power[first : last + 1].max() / 10 ** (_MOST_OVER_LU / 10)
            gain = usual / max(_gated(power[turn[start:end]]), ceiling)
            gain_db = float(np.clip(10 * np.log10(gain), -_MOST_DB, _MOST_DB))
            if start and abs(gain_db - held[-1][2]) < _LEAST_MOVE_DB:
                first, _, gain_db = held.pop()
            held.append((first, last, gain_db))
    return 10 * float(np.log10(usual)), list(_corners(held, len(power)))


def _gated(power: NDArray[np.float64]) -> float:
    return float(power[power >= power.mean() / 10 ** (_GATE_LU / 10)].mean())


def _most(values: NDArray, reach: int) -> NDArray:
    return np.asarray(sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1).max(axis=1))


def _steady(power: NDArray[np.float64]) -> Iterator[tuple[int, int]]:
    """The likeliest division into stretches, if each has a mean power of its own."""
    totals, costs, starts = np.r_[0, np.cumsum(power)], np.zeros(len(power) + 1), [0]
    for end in range(1, len(costs)):
        first = np.arange(max(0, end - _LONGEST), max(1, end - _SHORTEST + 1))
        means = (totals[end] - totals[first]) / (end - first)
        through = costs[first] + (end - first) * np.log(means) + _MOVE_NATS
        costs[end] = through.min() if end >= min(_SHORTEST, len(power)) else np.inf
        starts.append(int(first[through.argmin()]))
    edges = [len(power)]
    while edges[-1]:
        edges.append(starts[edges[-1]])
    return pairwise(edges[::-1])


def _corners(held: list[tuple[int, int, float]], count: int) -> Iterator[tuple[int, float]]:
    """Through a pause the gain is the lower of its neighbours', so that the room is not raised by itself."""
    gains_db = np.zeros(count)
    for (_, last, before_db), (first, _, after_db) in pairwise(held):
        gains_db[last:first] = min(before_db, after_db) * (first - last <= 2 * _NEAR)
    for first, last, gain_db in held:
        gains_db[first : last + 1] = gain_db
    for at in np.flatnonzero(np.diff(gains_db)).tolist():
        yield from ((at, float(gains_db[at])), (at + 1, float(gains_db[at + 1])))
