"""Finding where one recording lies in another, from the changes in their spectra.

A search of the whole length finds the place. Short windows around it then measure the drift between the
two clocks, and show whether the sound is shared throughout or only for a moment.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from otio_filmgpt.tokens.speech import TICK_HZ

Marks = NDArray[np.float32]  # [bands, ticks]

_PIECE = 300 * TICK_HZ  # so short that drift cannot smear its peak
_LEAST_OVERLAP = 2 * TICK_HZ
_PEAK_REACH = TICK_HZ // 5  # nearer than this, two peaks are one
_RIVALS = 20
_WINDOW, _WINDOW_REACH = 8 * TICK_HZ, TICK_HZ // 4
_MOST_WINDOWS = 200
_AGREEING_S = 0.03  # ten metres of air
_MOST_DRIFT = 3e-4  # far beyond any working quartz clock
_SURE = 0.999
_LEAST_AGREEMENT = 0.3


@dataclass(frozen=True)
class Clock:
    """A file's time t is the event's time `start_s + t * stretch`."""

    start_s: float
    stretch: float = 1.0
    method: str = "audio"
    confidence: float = 1.0

    def event_s(self, file_s: NDArray | float) -> NDArray:
        return self.start_s + np.asarray(file_s) * self.stretch

    def file_s(self, event_s: NDArray | float) -> NDArray:
        return (np.asarray(event_s) - self.start_s) / self.stretch


def fingerprint(spectrum_db: NDArray[np.float16]) -> Marks:
    """Where each band rises. Gain and tone cancel out, and echo, which only lengthens a sound, adds little."""
    level_db = spectrum_db.T.astype(np.float32, order="C")
    marks = np.zeros_like(level_db)
    marks[:, 1:-1] = np.clip(level_db[:, 2:] - level_db[:, :-2], -3, 12)
    # What all bands do together is the rhythm, which every bar of a song repeats. What is left is the tune.
    marks -= 0.8 * marks.mean(axis=0)
    if marks.size:
        marks -= marks.mean(axis=1, keepdims=True) * marks.any(axis=0)
    return marks / np.float32(max(float(np.sqrt(np.mean(marks**2))), 0.5)) if marks.size else marks


def locate(marks: Marks, within: Marks) -> Clock | None:
    """The clock of `marks` on that of `within`, or None where there is any doubt."""
    if min(marks.shape[1], within.shape[1]) < _LEAST_OVERLAP:
        return None
    found = [piece for piece in _pieces(marks, within) if piece[2] >= _SURE]
    if not found:
        return None
    times_s, lags_s, sureness = np.array(found).T
    start_s, drift = _line(times_s, lags_s)
    if np.mean(np.abs(lags_s - start_s - drift * times_s) < 0.1) < 1:
        return None  # its parts belong in different places: the recording was paused, or has lost sound
    times_s, lags_s, clear = _windows(marks, within, start_s, drift)
    if not clear.any():
        return None
    start_s, drift = _line(times_s[clear], lags_s[clear])
    agreeing = clear & (np.abs(lags_s - start_s - drift * times_s) < _AGREEING_S)
    if agreeing.mean() < _LEAST_AGREEMENT or agreeing.sum() < 0.75 * clear.sum():
        return None
    return Clock(start_s, 1 + drift, confidence=float(sureness.max() * agreeing.mean()))


def _pieces(marks: Marks, within: Marks) -> list[tuple[float, float, float]]:
    """For each piece of `marks`: the middle of its overlap, its best lag in seconds, and how sure that is."""
    pieces = np.array_split(marks, math.ceil(marks.shape[1] / _PIECE), axis=1)
    size = 1 << (within.shape[1] + pieces[0].shape[1]).bit_length()
    spectra = np.fft.rfft(within, size)
    energy = np.append(0, np.cumsum(np.mean(within**2, axis=0), dtype=np.float64))
    found, first = [], 0
    for piece in pieces:
        length = piece.shape[1]
        lags = np.arange(_LEAST_OVERLAP - length, within.shape[1] - _LEAST_OVERLAP + 1)
        product = sum(
            ours * np.fft.rfft(band, size).conj() for ours, band in zip(spectra, piece, strict=True)
        )
        low, high = np.maximum(lags, 0), np.minimum(lags + length, within.shape[1])
        # Chance agreement grows with the root of how much sound overlaps.
        score = np.fft.irfft(product, size)[lags] / np.sqrt(energy[high] - energy[low] + _LEAST_OVERLAP)
        best = int(score.argmax())
        middle = first + (low[best] + high[best]) / 2 - lags[best]
        found.append((middle / TICK_HZ, (lags[best] - first) / TICK_HZ, _sureness(score)))
        first += length
    return found


def _sureness(score: NDArray[np.floating]) -> float:
    """One less the chance that the best of unrelated peaks would lead the next by as much as it does.

    Among the highest of many chance peaks, the gap below the kth is exponential with a mean that falls as
    1 / k. So the rivals' gaps give the scale for the first, whether the sound is speech or a repeating beat.
    """
    score, peaks = score.copy(), []
    while len(peaks) < _RIVALS + 2 and np.isfinite(score[at := int(score.argmax())]):
        peaks.append(float(score[at]))
        score[max(0, at - _PEAK_REACH) : at + _PEAK_REACH + 1] = -np.inf
    gaps = -np.diff(peaks) * np.arange(1, len(peaks))
    if len(gaps) < 4 or peaks[0] <= 0:
        return 0.0
    # The median is not moved by a chorus that comes twice.
    scale = np.median(gaps[1:]) / math.log(2) + 1e-9
    rivals = (len(gaps) - 1) / 2  # a median of so many is as steady as a mean of half as many
    return float(1 - (1 + gaps[0] / scale / rivals) ** -rivals)


def _windows(
    marks: Marks, within: Marks, start_s: float, drift: float
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.bool_]]:
    """For windows along the overlap: the middle and the best lag in seconds, and whether its peak is clear."""
    first = max(0, math.ceil(-start_s * TICK_HZ))
    end = min(marks.shape[1], math.floor(within.shape[1] - start_s * TICK_HZ))
    count = max(1, (end - first) // _WINDOW)
    edges = np.linspace(first, end, count + 1).astype(int)
    rows = []
    for number in np.unique(np.linspace(0, count - 1, _MOST_WINDOWS).astype(int)):
        low, high = edges[number : number + 2]
        lag = round(start_s * TICK_HZ + drift * (low + high) / 2)
        ticks = np.arange(low + lag - _WINDOW_REACH, high + lag + _WINDOW_REACH)
        ours, theirs = marks[:, low:high], within.take(ticks, axis=1, mode="clip")
        if min(ours.std(axis=1).max(), theirs.std(axis=1).max()) < 0.01:
            continue  # one of them is not recording
        score = np.einsum("blt,bt->l", sliding_window_view(theirs, high - low, axis=1), ours)
        best = int(score[1:-1].argmax()) + 1
        before, peak, after = score[best - 1 : best + 2]
        between = np.clip((after - before) / (2 * (2 * peak - before - after) + 1e-9), -0.5, 0.5)
        away = np.abs(np.arange(len(score)) - best) > 4
        clear = peak > 5 * np.sqrt(np.mean(score[away] ** 2))
        rows.append(((low + high) / 2 / TICK_HZ, (lag + best - _WINDOW_REACH + between) / TICK_HZ, clear))
    times_s, lags_s, clears = np.array(rows).reshape(-1, 3).T
    return times_s, lags_s, clears > 0


def _line(times_s: NDArray[np.float64], lags_s: NDArray[np.float64]) -> tuple[float, float]:
    """The lag at time 0 and the drift, by medians, which a few stray windows cannot move."""
    apart_s, span_s, drift = times_s[:, None] - times_s, np.ptp(times_s), 0.0
    if span_s > 120:  # over less, a talker who leans back moves the lag more than any clock does
        far = apart_s > span_s / 3
        drift = float(np.median((lags_s[:, None] - lags_s)[far] / apart_s[far]))
        drift = min(max(drift, -_MOST_DRIFT), _MOST_DRIFT) * (abs(drift) * span_s > 0.005)
    return float(np.median(lags_s - drift * times_s)), drift
