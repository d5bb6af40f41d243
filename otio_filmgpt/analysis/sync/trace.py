"""What is kept of a recording's sound in order to find it among others."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ

BANDS = 24
WAVE_HZ = 2000
_HOP, _FRAME = SAMPLE_RATE_HZ // TICK_HZ, 512
_WINDOW = np.hanning(_FRAME).astype(np.float32)
# 125 Hz to 5 kHz: what a phone, a lapel microphone and a mixing desk all pass.
_EDGES = np.rint(np.geomspace(16, 172, BANDS + 1) - 12).astype(int)


@dataclass(frozen=True)
class Trace:
    spectrum_db: NDArray[np.float16]  # [ticks, BANDS]
    wave: NDArray[np.float16]  # [samples] at WAVE_HZ


class Tracer:
    """Takes the sound a second at a time."""

    def __init__(self) -> None:
        self._spectra, self._waves = [np.zeros((0, BANDS), np.float16)], [np.zeros(0, np.float16)]
        self._pending = np.zeros((_FRAME - _HOP) // 2, np.float32)  # centres each frame on its tick

    def add(self, block: NDArray[np.float32]) -> None:
        self._pending = pending = np.concatenate([self._pending, block])
        if len(pending) >= _FRAME:
            power = np.abs(np.fft.rfft(sliding_window_view(pending, _FRAME)[::_HOP] * _WINDOW)) ** 2
            bands = np.add.reduceat(power, _EDGES, axis=1)[:, :BANDS]
            self._spectra.append((10 * np.log10(bands + 1e-7)).astype(np.float16))
            self._pending = pending[len(power) * _HOP :]
        wave = np.fft.irfft(np.fft.rfft(block, SAMPLE_RATE_HZ), WAVE_HZ)
        self._waves.append(wave[: len(block) * WAVE_HZ // SAMPLE_RATE_HZ].astype(np.float16))

    def trace(self) -> Trace:
        return Trace(np.concatenate(self._spectra), np.concatenate(self._waves))
