"""Sound as Whisper takes it: the logarithm of its power on the Slaney mel scale, a hundred times a second."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from otio_filmgpt.media.sound import SAMPLE_RATE_HZ

WINDOW_S = 30
_FRAME, _HOP = 400, 160
_TAPER = np.hanning(_FRAME + 1)[:-1].astype(np.float32)


def log_mel(samples: NDArray[np.float32], bands: int) -> NDArray[np.float32]:
    """[bands, 3000] of at most 30 s, with silence after it."""
    padded = np.pad(np.pad(samples, (0, WINDOW_S * SAMPLE_RATE_HZ - len(samples))), _FRAME // 2, "reflect")
    power = np.abs(np.fft.rfft(sliding_window_view(padded, _FRAME)[::_HOP][:-1] * _TAPER)) ** 2
    bels = np.log10(np.maximum(_filters(bands) @ power.T, 1e-10))
    return (np.maximum(bels, bels.max() - 8) + 4) / 4


@cache
def _filters(bands: int) -> NDArray[np.float32]:
    """[bands, bins]: triangles of equal area. The scale is linear to 15 mels at 1 kHz, then logarithmic."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(8) / step, bands + 2)
    edges_hz = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    bins_hz = np.fft.rfftfreq(_FRAME, 1 / SAMPLE_RATE_HZ)
    corners = sliding_window_view(edges_hz, 3)
    return np.array([np.interp(bins_hz, hz, [0, 2 / (hz[2] - hz[0]), 0]) for hz in corners], np.float32)
