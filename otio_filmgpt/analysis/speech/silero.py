"""The Silero team's voice detector. Its licence lies beside its graph."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from otio_filmgpt.core.runtime import open_session

_HOP, _CONTEXT = 512, 64  # samples


@cache
def _graph() -> Any:
    return open_session(Path(__file__).with_name("silero_vad.onnx"))


class Silero:
    """Hears one sound from its start, a block at a time."""

    def __init__(self) -> None:
        self._pending = np.zeros(_CONTEXT, np.float32)
        self._state = [np.zeros((1, 1, 128), np.float32)] * 2
        self._chances = [np.zeros(0, np.float32)]

    def hear(self, block: NDArray[np.float32]) -> None:
        self._pending = np.concatenate([self._pending, block.clip(-1, 1)], dtype=np.float32)
        if len(self._pending) >= _CONTEXT + _HOP:
            frames = sliding_window_view(self._pending, _CONTEXT + _HOP)[::_HOP].copy()
            inputs = dict(zip(("input", "h", "c"), (frames, *self._state), strict=True))
            chances, *self._state = _graph().run(None, inputs)
            self._chances.append(chances)
            self._pending = self._pending[len(frames) * _HOP :]

    def chances_at(self, samples: NDArray[np.floating]) -> NDArray[np.float32]:
        """The chance of a voice at each of these places in what was heard."""
        if not len(chances := np.concatenate(self._chances)):
            return np.zeros(len(samples), np.float32)
        return np.interp(samples, (np.arange(len(chances)) + 0.5) * _HOP, chances).astype(np.float32)
