"""The paper's sound: Whisper's or Audio Flamingo 3's encoder, averaged over each second."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import Contour
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.runtime import Device
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ
from otio_filmgpt.model.encoders.converted import open_converted
from otio_filmgpt.model.profile import SoundSpec

_SILENT_PEAK = 1e-4


class WhisperSound:
    """The two encoders have one shape: 30 s of samples in, 50 or 25 states a second out."""

    def __init__(self, spec: SoundSpec, folder: Path, device: Device) -> None:
        self._graph, key = open_converted(spec.encoder, spec.weights, folder, device)
        self.key, self._spec = f"{key}-{spec.rate_hz}", spec
        (self._window_samples,) = self._graph.get_inputs()[0].shape
        states, width = self._graph.get_outputs()[0].shape
        self._samples_per_state = self._window_samples // states
        if width != spec.width:
            raise FilmGPTError(
                f"{spec.weights} is {width} wide, so the profile's sound.width must be {width}"
            )
        if spec.rate_hz > (most_hz := SAMPLE_RATE_HZ // self._samples_per_state):
            raise FilmGPTError(f"{spec.weights} allows a sound.rate_hz of {most_hz} at most")

    def encode(self, blocks: Iterable[NDArray[np.float32]], contour: Contour) -> NDArray[np.float32]:
        none = np.zeros((0, self._spec.width), np.float32)
        vectors = np.concatenate([none, *map(self._vectors, self._windows(blocks))])
        return vectors if vectors.any() else none

    def _windows(self, blocks: Iterable[NDArray[np.float32]]) -> Iterator[NDArray[np.float32]]:
        held = np.zeros(0, np.float32)
        for block in blocks:
            held = np.concatenate([held, block])
            while len(held) > self._window_samples:
                window, held = np.split(held, [self._window_samples])
                yield window
        if len(held):
            yield held

    def _vectors(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """Means of the states that lie over real sound, not over the padding after it."""
        starts = np.arange(0, len(samples), SAMPLE_RATE_HZ / self._spec.rate_hz) // self._samples_per_state
        if np.abs(samples).max() < _SILENT_PEAK:
            return np.zeros((len(starts), self._spec.width), np.float32)
        padded = np.pad(samples, (0, self._window_samples - len(samples)))
        (states,) = self._graph.run(None, {"samples": padded, "length": np.array([len(samples)], np.int64)})
        heard = states[: -(-len(samples) // self._samples_per_state)]
        return np.stack([part.mean(axis=0) for part in np.split(heard, starts[1:].astype(int))])
