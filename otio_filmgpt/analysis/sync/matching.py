"""Finding where one recording lies among others.

A search of the whole length, by the changes in their spectra, finds the place. Where that leaves doubt, as
between the bars of a song, the waveforms decide. Short windows then measure the drift between the clocks,
and show whether the sound is shared throughout or only for a moment.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.analysis.sync.trace import BANDS, WAVE_HZ, Trace

_PIECE = 300 * TICK_HZ  # so short that drift cannot smear its peak
_LEAST_OVERLAP = 2 * TICK_HZ
_PEAK_REACH = TICK_HZ // 5  # nearer than this, two peaks are one
_PEAKS = 22
_WINDOW, _WINDOW_REACH = 8 * TICK_HZ, TICK_HZ // 4
_MOST_WINDOWS = 200
_AGREEING_S = 0.03  # ten metres of air
_MOST_DRIFT = 3e-4  # far beyond any working quartz clock
_SURE = 0.999
_COHERENT = 7.0  # standard deviations
_LEAST_AGREEMENT = 0.3
_WAVE_TICK = WAVE_HZ // TICK_HZ
_THROUGHOUT = 0.85  # which leaves room for a rustle on a lapel
_LEAST_SHARED_S = 3  # where one starts as the other ends
_EVENTFUL_DB = 6.0  # between the loud and the quiet moments. A room's tone has less, and talk in it far more


@dataclass(frozen=True)
class SoundAnalysis(Trace):
    level_db: NDArray[np.float32]  # [ticks]
    in_word: NDArray[np.bool_]  # [ticks]
    beats_s: NDArray[np.float64]  # [beats]
    vectors: NDArray[np.float32]  # [vectors, sound width], as the network hears it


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


class Fingerprint:
    def __init__(self, heard: Trace) -> None:
        self._spectrum_db, self.wave = heard.spectrum_db, heard.wave

    def level(self, span_s: NDArray[np.float64]) -> float:
        first, end = np.rint(span_s * WAVE_HZ).clip(0).astype(int)
        return float(np.std(part, dtype=np.float64)) if len(part := self.wave[first:end]) else 0.0

    @property
    def is_eventful(self) -> bool:
        """Whether anything happens in it that another microphone would have heard."""
        bands_db = self._spectrum_db[TICK_HZ // 4 : -TICK_HZ // 4].astype(np.float32)
        if len(bands_db) < _LEAST_OVERLAP:
            return False
        # Each band against its own floor, since hiss or rumble would hide the rest.
        powers = (10 ** ((bands_db - np.median(bands_db, axis=0)) / 10)).mean(axis=1)
        quiet, loud = np.percentile(np.convolve(powers, np.ones(TICK_HZ // 10), "valid"), [10, 98])
        return bool(loud > quiet * 10 ** (_EVENTFUL_DB / 10))

    @cached_property
    def rises(self) -> NDArray[np.float32]:
        """[bands, ticks] of rises in level, which hardly depend on gain, tone or echo."""
        level_db = self._spectrum_db.T.astype(np.float32, order="C")
        rises = np.zeros_like(level_db)
        rises[:, 2:-1] = np.clip(level_db[:, 3:] - level_db[:, :-3], 1, 15) - 1
        # What all bands do together is the rhythm, which every bar of a song repeats. The rest is the tune.
        rises -= 0.85 * rises.mean(axis=0)
        if not (sounding := rises.any(axis=0)).any():
            return rises
        rises -= rises[:, sounding].mean(axis=1, keepdims=True) * sounding
        return rises / np.float32(max(float(rises.std()), 0.3))


class SyncedSound:
    """Recordings whose places are known. A new one is sought in their sum, so it may overlap any of them."""

    def __init__(self, placed: Sequence[tuple[Fingerprint, Clock]]) -> None:
        self._placed = placed
        self._origin = math.floor(min(clock.start_s for _, clock in placed) * TICK_HZ)
        end_s = max(float(clock.event_s(own.rises.shape[1] / TICK_HZ)) for own, clock in placed)
        times_s = np.arange(self._origin, math.ceil(end_s * TICK_HZ)) / TICK_HZ
        total, count = np.zeros((BANDS, len(times_s)), np.float32), np.zeros(len(times_s), np.float32)
        for own, clock in placed:
            ticks = np.rint(clock.file_s(times_s) * TICK_HZ).astype(np.int64)
            inside = slice(*np.searchsorted(ticks, [0, own.rises.shape[1]]))
            total[:, inside] += own.rises.take(ticks[inside], axis=1)
            count[inside] += 1
        self._rises = total / np.sqrt(np.maximum(count, 1))
        self._spectra: NDArray = np.zeros((BANDS, 0))  # of the rises, at the size that was last needed

    def locate(self, new: Fingerprint) -> Clock | None:
        """The clock of `new`, or None if in doubt. A lag is where `new` starts, from our first tick."""
        if min(new.rises.shape[1], self._rises.shape[1]) < _LEAST_OVERLAP or not (found := self._pieces(new)):
            return None
        times_s, lags_s, sureness = np.array(found).T
        start_s, drift = _line(times_s, lags_s)
        if np.abs(lags_s - start_s - drift * times_s).max() > 0.1:
            return None  # its parts belong in different places: the recording was paused, or has lost sound
        return self._checked(new, start_s, drift, float(sureness.max()))

    def confirm(self, new: Fingerprint, start_s: float) -> Clock | None:
        """The clock of `new` if it starts within a few frames of here, where its timecode puts it."""
        return self._checked(new, start_s - self._origin / TICK_HZ, 0.0, 1.0)

    def _checked(self, new: Fingerprint, start_s: float, drift: float, sureness: float) -> Clock | None:
        times_s, lags_s, clear, coherent, own_levels, our_levels = self._windows(new, start_s, drift)
        if not (clear := clear > 0).any():
            return None
        # An echo delays the rises, but the waveforms agree at the moment that the direct sound arrives.
        best = coherent > 0 if 3 * coherent.sum() >= clear.sum() else clear
        start_s, drift = _line(times_s[best], lags_s[best])
        agreeing = clear & (np.abs(lags_s - start_s - drift * times_s) < _AGREEING_S)
        # One jingle or one stock phrase in common proves nothing, unless both heard little else.
        own_level, our_level = (levels[agreeing].max(initial=0) for levels in (own_levels, our_levels))
        hushed = ~clear & (own_levels < own_level) & (our_levels < our_level / 2)
        needed = max(_LEAST_AGREEMENT * len(clear), min(3, 0.6 * (~hushed).sum()))
        if agreeing.sum() < needed or agreeing.sum() < 0.75 * clear.sum():
            return None
        confidence = sureness * float(agreeing.mean())
        return Clock(start_s + self._origin / TICK_HZ, 1 + drift, confidence=confidence)

    def _pieces(self, new: Fingerprint) -> list[tuple[float, float, float]]:
        """For each piece with one sure place: the middle of its overlap, its lag, and how sure that is."""
        pieces = np.array_split(new.rises, math.ceil(new.rises.shape[1] / _PIECE), axis=1)
        ticks = self._rises.shape[1]
        size = 1 << (ticks + pieces[0].shape[1]).bit_length()
        if self._spectra.shape[1] != size // 2 + 1:
            self._spectra = np.fft.rfft(self._rises, size)
        energy = np.append(0, np.cumsum(np.mean(self._rises**2, axis=0), dtype=np.float64))
        found, first = [], 0
        for piece in pieces:
            lags = np.arange(_LEAST_OVERLAP - piece.shape[1], ticks - _LEAST_OVERLAP + 1)
            product = sum(
                own * np.fft.rfft(band, size).conj() for own, band in zip(self._spectra, piece, strict=True)
            )
            low, high = np.maximum(lags, 0), np.minimum(lags + piece.shape[1], ticks)
            # Chance agreement grows with the root of how much sound overlaps.
            score = np.fft.irfft(product, size)[lags] / np.sqrt(energy[high] - energy[low] + _LEAST_OVERLAP)
            lags -= first
            peaks = _peaks(score)
            best, sureness = peaks[0], _sureness(score[peaks])
            if sureness < _SURE:
                spans = [(low[at] - lags[at], high[at] - lags[at], lags[at]) for at in peaks]
                heights = np.array([self._overlap_coherence(new, *span) for span in spans])
                best, (second, top) = peaks[heights.argmax()], np.sort(np.append(heights, [3]))[-2:]
                # A short song has too few bars for `_sureness`. A peak that dwarfs them all is sure anyway.
                sureness = max(_sureness(heights), 1 - (second / top) ** 8) * (top > _COHERENT)
            if sureness >= _SURE:
                found.append(
                    (((low[best] + high[best]) / 2 - lags[best]) / TICK_HZ, lags[best] / TICK_HZ, sureness)
                )
            first += piece.shape[1]
        return found

    def _windows(self, new: Fingerprint, start_s: float, drift: float) -> NDArray[np.float64]:
        """[6, windows] along the overlap.

        The middle and the best lag in seconds, whether that is clear, whether the waveforms show it, and the
        levels of `new` and of our own sound.
        """
        first = max(0, math.ceil(-start_s * TICK_HZ))
        end = min(new.rises.shape[1], math.floor(self._rises.shape[1] - start_s * TICK_HZ))
        rows = []
        if end - first < min(_WINDOW, new.rises.shape[1] / 3, self._rises.shape[1] / 3):
            return np.zeros((6, 0))  # two ends that happen to be alike
        for low, high in _spread(first, end, _MOST_WINDOWS):
            lag = round(start_s * TICK_HZ + drift * (low + high) / 2)
            ticks = np.arange(low + lag - _WINDOW_REACH, high + lag + _WINDOW_REACH)
            ours, theirs = new.rises[:, low:high], self._rises.take(ticks, axis=1, mode="clip")
            if not (ours.any() and theirs.any()):
                continue  # one of them is not recording
            score = np.einsum("blt,bt->l", sliding_window_view(theirs, high - low, axis=1), ours)
            best = int(score[1:-1].argmax()) + 1
            before, peak, after = score[best - 1 : best + 2]
            between = np.clip((after - before) / (2 * (2 * peak - before - after) + 1e-9), -0.5, 0.5)
            due, lag = lag, lag + best - _WINDOW_REACH
            clear = peak > 5 * np.sqrt(np.mean(score[np.abs(np.arange(len(score)) - best) > 4] ** 2))
            height, lag_s = self._coherence(new, low, high, lag)
            if height <= _COHERENT and lag != due:  # in a quiet window the rises point anywhere
                height, lag_s = self._coherence(new, low, high, due)
            coherent = height > _COHERENT
            lag_s = lag_s if coherent else (lag + between) / TICK_HZ
            level = max(
                own.level(clock.file_s(np.add([low, high], self._origin + due) / TICK_HZ))
                for own, clock in self._placed
            )
            levels = new.level(np.array([low, high]) / TICK_HZ), level
            rows.append(((low + high) / 2 / TICK_HZ, lag_s, clear or coherent, coherent, *levels))
        return np.array(rows).reshape(-1, 6).T

    def _overlap_coherence(self, new: Fingerprint, first: int, end: int, lag: int) -> float:
        return float(np.mean([self._coherence(new, *window, lag)[0] for window in _spread(first, end, 3)]))

    def _coherence(self, new: Fingerprint, low: int, high: int, lag: int) -> tuple[float, float]:
        """How many standard deviations the waveforms correlate near this lag, and the lag in seconds."""
        ours, best = new.wave[low * WAVE_HZ // TICK_HZ : high * WAVE_HZ // TICK_HZ], (0.0, 0.0)
        for other, clock in self._placed:
            at = round(float(clock.file_s((self._origin + low + lag) / TICK_HZ)) * WAVE_HZ)
            both = np.arange(max(0, -at), min(len(ours), len(other.wave) - at))
            if len(both) < WAVE_HZ:
                continue
            height, later_s = _correlation(ours[both], other.wave[both + at])
            best = max(best, (height, lag / TICK_HZ + later_s))
        return best


def holds_throughout(recorder: Fingerprint, take: Fingerprint, clock: Clock) -> bool:
    """Whether a short take that was found in a recorder's sound shares all of it, and not just a phrase.

    Among hundreds of pairs, some will hold the same words or the same playback. So the camera must have heard
    nearly every second in which the recorder is loud.
    """
    lag = round(clock.start_s * TICK_HZ)
    first, end = max(0, -lag), min(take.rises.shape[1], recorder.rises.shape[1] - lag)
    if end - first >= 3 * _WINDOW:  # there were windows enough to judge by
        return True
    edges = np.linspace(first, end, max(1, (end - first) // TICK_HZ) + 1).astype(int).tolist()
    rows = []
    for low, high in pairwise(edges):
        own, other = take.rises[:, low:high], recorder.rises[:, low + lag : high + lag]
        alike = np.sum(own * other) / np.sqrt(np.sum(own**2) * np.sum(other**2) + 1e-9)
        waves = take.wave[low * _WAVE_TICK : high * _WAVE_TICK], recorder.wave[(low + lag) * _WAVE_TICK :]
        height = _correlation(waves[0][: len(waves[1])], waves[1][: len(waves[0])])[0]
        rows.append((recorder.level(np.array([low + lag, high + lag]) / TICK_HZ), alike, height))
    levels, alike, heights = np.array(rows).T
    shared = ((heights > _COHERENT) | (alike > _LEAST_AGREEMENT * alike.max()))[levels >= levels.max() / 3]
    only_ends = end - first < min(take.rises.shape[1], recorder.rises.shape[1]) - TICK_HZ / 2
    return bool(shared.mean() >= _THROUGHOUT and shared.sum() >= _LEAST_SHARED_S * only_ends)


def _correlation(own: NDArray[np.float16], other: NDArray[np.float16]) -> tuple[float, float]:
    """Of waves of one length: their best near peak in standard deviations, and its delay in `other`."""
    # Without a taper the windows' own edges would match.
    pair = np.stack([own, other]) * np.sqrt(np.hanning(len(own))).astype("f4")
    one, two = np.fft.rfft(pair, 1 << max(len(own), WAVE_HZ).bit_length())
    cross = one * two.conj()
    # By phase alone, so that no loud note or hum outweighs the rest.
    correlation = np.fft.irfft(cross / (np.abs(cross) + 1e-12))
    near, around = (correlation[np.arange(-n, n)] for n in (int(_AGREEING_S * WAVE_HZ), WAVE_HZ // 2))
    height = np.abs(near).max() / (1.48 * np.median(np.abs(around)) + 1e-4)
    return float(height), float(len(near) // 2 - np.abs(near).argmax()) / WAVE_HZ


def _spread(first: int, end: int, most: int) -> list[tuple[int, int]]:
    """Windows that fill these ticks, or `most` of them at even distances."""
    count = max(1, (end - first) // _WINDOW, min(3, (end - first) // _LEAST_OVERLAP))
    edges = np.linspace(first, end, count + 1).astype(int).tolist()
    return [(edges[n], edges[n + 1]) for n in np.unique(np.linspace(0, count - 1, most).astype(int))]


def _peaks(score: NDArray[np.floating]) -> list[int]:
    """The highest first."""
    score, peaks = score.copy(), list[int]()
    while len(peaks) < _PEAKS and np.isfinite(score[at := int(score.argmax())]):
        peaks.append(at)
        score[max(0, at - _PEAK_REACH) : at + _PEAK_REACH + 1] = -np.inf
    return peaks


def _sureness(heights: NDArray[np.floating]) -> float:
    """One less the chance that the best of unrelated peaks would lead the next by as much as it does.

    Among the highest of many chance peaks, the gap below the kth is exponential with a mean that falls as
    1 / k. So the rivals' gaps give the scale for the first, whether the sound is speech or a repeating beat.
    """
    gaps = -np.diff(np.sort(heights)[::-1]) * np.arange(1, len(heights))
    if len(gaps) < 4:
        return 0.0
    # The median is not moved by a chorus that comes twice.
    scale = np.median(gaps[1:]) / math.log(2) + 1e-9
    rivals = (len(gaps) - 1) / 2  # a median of so many is as steady as a mean of half as many
    return float(1 - (1 + gaps[0] / scale / rivals) ** -rivals)


def _line(times_s: NDArray[np.float64], lags_s: NDArray[np.float64]) -> tuple[float, float]:
    """The lag at time 0 and the drift, by medians, which a few stray windows cannot move."""
    apart_s, span_s, drift = times_s[:, None] - times_s, np.ptp(times_s), 0.0
    if span_s > 120:  # over less, a talker who leans back moves the lag more than any clock does
        far = apart_s > span_s / 3
        drift = float(np.median((lags_s[:, None] - lags_s)[far] / apart_s[far]))
        drift = min(max(drift, -_MOST_DRIFT), _MOST_DRIFT) * (abs(drift) * span_s > 0.005)
    return float(np.median(lags_s - drift * times_s)), drift
