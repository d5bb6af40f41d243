"""What a picture tokenizer and a sound encoder must do, whichever profile they serve."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import Contour

UNKNOWN = -1
"""The code of a feature that its source cannot supply."""


@dataclass(frozen=True)
class PictureTokens:
    """One row for each step of a take. A step is described by its first frame."""

    codes: NDArray[np.int16]  # [steps, features], in the order of the profile's `features`
    look: NDArray[np.float16]  # [steps, look width]; only `PictureTokenizer.compare` reads it
    usable: NDArray[np.float32]  # [steps] log-odds that an editor would keep the step; 0 if not judged
    action: NDArray[np.float32]  # [steps] movement that is not the camera's, from 0 to 1

    def __getitem__(self, steps: slice | NDArray[np.integer]) -> "PictureTokens":
        return PictureTokens(self.codes[steps], self.look[steps], self.usable[steps], self.action[steps])


class PictureTokenizer(Protocol):
    key: str  # changes whenever the output could, since it keys the cache
    samples_per_step: int
    short_side_px: int

    def read(self, frames: Iterable[NDArray[np.uint8]]) -> Iterator[bytes]:
        """The costly half: each step's reading, which depends only on its frames and the step before.

        Frames are upright RGB [height, width, 3] with square pixels, `samples_per_step` to a step.
        The last step may have fewer. Only a few are held at a time, and several threads may call this.
        """
        ...

    def tokens(self, readings: bytes, among: bytes = b"") -> PictureTokens:
        """The cheap half: tokens for the joined readings of a run of steps, each judged among the rest.

        For part of a take, `among` is readings from all over it, which show what is usual there.
        """
        ...

    def encode(self, frames: Iterable[NDArray[np.uint8]]) -> PictureTokens:
        return self.tokens(b"".join(self.read(frames)))

    def compare(
        self, looks: NDArray[np.floating], look: NDArray[np.floating]
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which of `looks` [n, look width] share a place, and which a set-up, with `look`.

        Both are [n], or [k, n] for k looks.
        """
        ...

    def place_doubt(self, looks: NDArray[np.floating], look: NDArray[np.floating]) -> NDArray[np.floating]:
        """[n]: minus the log-chance that each of `looks` shares the place. `compare` takes more risk."""
        ...


class SoundEncoder(Protocol):
    key: str

    def encode(self, blocks: Iterable[NDArray[np.float32]], contour: Contour) -> NDArray[np.float32]:
        """Turn blocks of 16 kHz mono sound into [vectors, width] at the profile's `sound.rate_hz`.

        `blocks` decodes only when read, and `contour` is the same sound, already measured.
        A vector of zeros stands for no sound. Several threads may call this at once.
        """
        ...
