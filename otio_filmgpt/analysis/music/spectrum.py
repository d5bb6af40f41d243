"""What is playing, note by note."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from otio_filmgpt.media.sound import SAMPLE_RATE_HZ

FRAME_HZ = 25
_WINDOW = 2560  # 0.16 s tells semitones apart from about 100 Hz up, and still fits in a fast half-beat
_HOP = SAMPLE_RATE_HZ // FRAME_HZ
_NOTES_HZ = 55 * 2 ** (np.arange(84) / 12)


def note_powers(blocks: Iterable[NDArray[np.float32]]) -> NDArray[np.float32]:
    """[frames, 84]: the power of each semitone in seven octaves from 55 Hz."""
    bins_hz = np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE_HZ)[:, None]
    reach_hz = np.maximum(_NOTES_HZ * (2 ** (1 / 12) - 1), bins_hz[1])
    filters = (1 - np.abs(bins_hz - _NOTES_HZ) / reach_hz).clip(0).astype(np.float32)
    taper = (np.hanning(_WINDOW) * 4 / _WINDOW).astype(np.float32)
    rows, pending = [np.zeros((0, len(_NOTES_HZ)), np.float32)], np.zeros(_WINDOW // 2, np.float32)
    for block in blocks:
        if len(pending := np.append(pending, block)) >= _WINDOW:
            frames = sliding_window_view(pending, _WINDOW)[::_HOP]
            rows.append((np.abs(np.fft.rfft(frames * taper)) ** 2 @ filters).astype(np.float32))
            pending = pending[len(frames) * _HOP :]
    return np.concatenate(rows)


def means_between(
    values: NDArray[np.floating], starts: NDArray[np.floating], ends: NDArray[np.floating]
) -> NDArray[np.float64]:
    """[spans, columns]: the mean of each span of rows. Each is made to hold at least one row."""
    totals = np.pad(values.cumsum(axis=0, dtype=np.float64), ((1, 0), (0, 0)))
    first = np.rint(starts).astype(int).clip(0, len(values) - 1)
    last = np.rint(ends).astype(int).clip(first + 1, len(values))
    return (totals[last] - totals[first]) / (last - first)[:, None]


def bands_db(notes: NDArray[np.floating]) -> NDArray[np.floating]:
    """[frames, 7]: each octave's level, down to 50 dB below the song's loud passages."""
    powers = notes.reshape(len(notes), -1, 12).sum(axis=2)
    return 10 * np.log10(powers + 1e-5 * np.percentile(powers.sum(axis=1), 90) + 1e-12)
