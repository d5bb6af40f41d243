"""The paper's picture tokenizer: TiTok's tokens for every frame. It judges nothing and compares nothing."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import PictureTokenizer, PictureTokens
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.runtime import Device
from otio_filmgpt.model.encoders.converted import open_converted
from otio_filmgpt.model.profile import Profile


class TiTokTokenizer(PictureTokenizer):
    samples_per_step = 1

    def __init__(self, profile: Profile, folder: Path, device: Device) -> None:
        self._graph, self.key = open_converted("titok", profile.picture.weights, folder, device)
        self.short_side_px = self._graph.get_inputs()[0].shape[0]
        self._tokens, self._codebook_size = self._graph.get_outputs()[0].shape
        layout = profile.layout
        if (layout.repeats, list(layout.features.values())) != (self._tokens, [self._codebook_size]):
            raise FilmGPTError(
                f"{profile.picture.weights} needs a layout with "
                f"`features: {{latent: {self._codebook_size}}}` and `repeats: {self._tokens}`"
            )

    def read(self, frames: Iterable[NDArray[np.uint8]]) -> Iterator[bytes]:
        return (self._codes(frame).astype(np.int16).tobytes() for frame in frames)

    def tokens(self, readings: bytes, among: bytes = b"") -> PictureTokens:
        codes = np.frombuffer(readings, np.int16).reshape(-1, self._tokens)
        zeros = np.zeros(len(codes), np.float32)
        return PictureTokens(codes, np.zeros((len(codes), 0), np.float16), usable=zeros, action=zeros)

    def place_doubt(self, looks: NDArray[np.floating], look: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.zeros((*look.shape[:-1], len(looks)))

    def compare(
        self, looks: NDArray[np.floating], look: NDArray[np.floating]
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        none = np.zeros((*look.shape[:-1], len(looks)), bool)
        return none, none

    def _codes(self, frame: NDArray[np.uint8]) -> NDArray[np.int64]:
        side = self.short_side_px
        top, left = ((length - side) // 2 for length in frame.shape[:2])
        middle = np.ascontiguousarray(frame[top : top + side, left : left + side])
        return self._graph.run(None, {"frame": middle})[0].argmax(axis=1)
