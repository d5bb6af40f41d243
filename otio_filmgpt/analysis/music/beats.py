"""Finding the beats of music. The tempo may drift or jump, and sound without a pulse has none."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ, Contour, local_percentile
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ

_PERIODS = np.arange(30, 111)  # ticks between beats: 200 down to 55 a minute
_USUAL_PERIOD = 52
# Listeners tap near 115 a minute. This settles whether a pulse is the beat, its half or its double.
_PREFERENCE = np.exp(-0.5 * (np.log2(_PERIODS / _USUAL_PERIOD) / 1.1) ** 2)
# A drift costs by its size, and any jump the same.
_CHANGE_COST = np.minimum(900 * np.log(_PERIODS[:, None] / _PERIODS) ** 2, 12).astype(np.float32)
_WINDOW = 8 * TICK_HZ
_MULTIPLES = 4  # speech can repeat a gap once or twice, but not for a bar
_PULSE_WEIGHT = 4.0
_BASS_WEIGHT = 1.0
_BASS_RATE_HZ = 1000
_SLOWER = SAMPLE_RATE_HZ // _BASS_RATE_HZ
_STRONGEST = 6.0  # one crash must not pull the path off the pulse
_CLEAR_PULSE = 0.2
_FEWEST_BEATS = 12
_MOST_MISSED = 4  # beats that a player may leave out while the pulse goes on
_STEADY_BEATS = 0.15  # how far from an even grid an interlude's beats may stray
_RANGE_DB = 40
_SILENCE_DB = -70
_LEAST_RISE_DB = 1.0
_EARLY_S = 0.01  # a level starts to rise as soon as the contour's window reaches the sound


def bass_level(blocks: Iterable[NDArray[np.float32]]) -> NDArray[np.float64]:
    """[ticks]: the amplitude of the kick drum and the bass, which lie below a contour's lowest band."""
    slow, pending = [np.zeros(0, np.float32)], np.zeros(0, np.float32)
    for block in blocks:
        whole, pending = np.split(pending := np.append(pending, block), [len(pending) // _SLOWER * _SLOWER])
        slow.append(whole.reshape(-1, _SLOWER).mean(axis=1))
    hop = _BASS_RATE_HZ // TICK_HZ
    frames = sliding_window_view(np.pad(np.concatenate(slow), 2 * hop), 4 * hop)[::hop]
    spectrum = np.abs(np.fft.rfft(frames * np.hanning(4 * hop)))
    return np.linalg.norm(spectrum[:, 2:5], axis=1)  # 50 to 100 Hz


def beat_times_s(contour: Contour, bass: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
    """[beats], ascending, in seconds from the start of the sound.

    Where a guitar plays as hard between the beats as on them, only its `bass_level` tells which is which.
    """
    if len(contour.band_db) < _FEWEST_BEATS * _PERIODS[0]:
        return np.zeros(0)
    rise_db = _rise_db(contour)
    # Against its surroundings, so that a quiet verse is followed as firmly as a loud chorus.
    onset = rise_db / np.maximum(np.sqrt(_mean(rise_db**2, 4 * TICK_HZ)), _LEAST_RISE_DB / 4)
    pulse = _pulse(onset)
    accent = np.minimum(onset, _STRONGEST)
    if bass is not None:
        kick = np.maximum(np.gradient(np.pad(bass, (0, len(onset)), "edge")[1 : len(onset) + 1]), 0)
        accent += _BASS_WEIGHT * np.minimum(kick / np.sqrt(_mean(kick**2, 4 * TICK_HZ) + 1e-8), _STRONGEST)
    ticks, columns = _best_path(accent, pulse)
    struck = _peak(rise_db, 2)[ticks]
    heard = _audible_beats(struck, pulse[ticks // TICK_HZ, columns])
    return ticks[_with_interludes(heard, ticks, struck)] / TICK_HZ + _EARLY_S


def _mean(values: NDArray[np.floating], ticks: int) -> NDArray[np.float64]:
    total = np.cumsum(np.pad(values, (ticks // 2 + 1, (ticks - 1) // 2), "reflect"), dtype=np.float64)
    return np.maximum(total[ticks:] - total[:-ticks], 0) / ticks


def _peak(values: NDArray[np.floating], reach: int) -> NDArray[np.floating]:
    return sliding_window_view(np.pad(values, reach), 2 * reach + 1).max(axis=1)


def _rise_db(contour: Contour) -> NDArray[np.float64]:
    """[ticks]: how sharply the sound gets louder, beyond its usual flutter."""
    floor_db = np.maximum(local_percentile(contour.level_db, 98, 2) - _RANGE_DB, _SILENCE_DB)[:, None]
    padded = np.pad(contour.band_db, ((1, 1), (0, 0)), "edge")
    rises = np.maximum(padded[2:], floor_db) - np.maximum(padded[:-2], floor_db)
    # Drums that mark the beat are low, and those that play between beats are high.
    rise_db = np.maximum(rises, 0) @ np.array([0.5, 0.3, 0.2])
    return np.maximum(rise_db - _mean(rise_db, TICK_HZ // 2), 0)


def _pulse(onset: NDArray[np.float64]) -> NDArray[np.float32]:
    """[seconds, periods]: how well the onsets around each second repeat at each period, up to 1."""
    smooth = np.convolve(onset, np.hanning(7), "same")
    padded = np.pad(smooth - _mean(smooth, 2 * TICK_HZ), (_WINDOW // 2 - TICK_HZ // 2, _WINDOW))
    # A period is seldom whole ticks, so each is tried a little short and a little long too.
    exact = _PERIODS[:, None] + np.array([-1 / 3, 0, 1 / 3])
    lags = np.rint(exact[..., None] * np.arange(1, _MULTIPLES + 1)).astype(int)
    rows = []
    for window in sliding_window_view(padded, _WINDOW)[: len(onset) : TICK_HZ]:
        correlation = np.fft.irfft(np.abs(np.fft.rfft(window, 2 * _WINDOW)) ** 2)
        likeness = correlation[lags] / (correlation[0] + 1e-6) / (1 - lags / _WINDOW)
        rows.append(likeness.mean(axis=2).max(axis=1))
    return np.array(rows, np.float32)


def _best_path(
    onset: NDArray[np.float64], pulse: NDArray[np.float32]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The tick of each beat, and the column of `_PERIODS` that led to it, by dynamic programming.

    Rewards are for the time that a beat spans, or the fastest tempo would win by having the most beats.
    """
    columns, block, longest = np.arange(len(_PERIODS)), int(_PERIODS[0]), int(_PERIODS[-1])
    weight = _PREFERENCE * _PERIODS / _USUAL_PERIOD
    came_from = np.zeros((len(onset), len(_PERIODS)), np.uint8)
    onward = np.zeros((longest, len(_PERIODS)))  # the best total at each recent tick, by the next period
    for start in range(0, len(onset), block):  # no beat in a block can follow another in it
        ticks = np.arange(start, min(start + block, len(onset)))
        total = onward[(ticks - start + longest)[:, None] - _PERIODS, columns]
        total += weight * (onset[ticks, None] + _PULSE_WEIGHT * pulse[ticks // TICK_HZ])
        options = (total - total.max()).astype(np.float32)[:, None, :] - _CHANGE_COST
        came_from[ticks] = best = options.argmax(axis=2)
        reached = np.take_along_axis(total, best, 1) - _CHANGE_COST[columns, best]
        onward = np.concatenate([onward[len(ticks) :], reached])
    row, column = divmod(int(onward.argmax()), len(_PERIODS))
    tick, path = len(onset) - longest + row, []
    while tick >= 0:
        column = int(came_from[tick, column])
        path.append((tick, column))
        tick -= int(_PERIODS[column])
    ticks, chosen = np.array(path[::-1]).T
    return ticks, chosen


def _audible_beats(struck_db: NDArray[np.floating], pulse: NDArray[np.float32]) -> NDArray[np.bool_]:
    """[beats]: the path runs through everything, so keep only the stretches where a pulse is played."""
    heard = np.zeros(len(pulse), bool)
    # The strength of the beats nearby is the measure. A swell just before the drums is not a beat.
    played = np.flatnonzero(struck_db > np.maximum(0.3 * _peak(struck_db, 3), _LEAST_RISE_DB))
    played = played[_peak(pulse, 2)[played] > _CLEAR_PULSE]
    for stretch in np.split(played, np.flatnonzero(np.diff(played) > _MOST_MISSED + 1) + 1):
        if len(stretch) >= _FEWEST_BEATS and np.median(pulse[stretch]) > _CLEAR_PULSE:
            heard[stretch[0] : stretch[-1] + 1] = True
    return heard


def _with_interludes(
    heard: NDArray[np.bool_], ticks: NDArray[np.int64], struck_db: NDArray[np.floating]
) -> NDArray[np.bool_]:
    """Also keep the beats of a solo or a fill, if the band plays on and comes back in time."""
    joined = heard.copy()
    for last, first in pairwise(np.flatnonzero(heard)):
        if first > last + 1 and np.median(struck_db[last + 1 : first]) > _LEAST_RISE_DB / 2:
            around = ticks[last - _FEWEST_BEATS + 1 : first + _FEWEST_BEATS]
            even, period = np.linspace(around[0], around[-1], len(around), retstep=True)
            joined[last:first] |= np.percentile(np.abs(around - even), 80) < _STEADY_BEATS * period
    return joined
