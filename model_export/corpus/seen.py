"""Shots that were read from pictures, joined into a reel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.model import Model
from otio_filmgpt.tokens.interface import UNKNOWN
from otio_filmgpt.tokens.relations import compare_shot
from otio_filmgpt_export.corpus.reel import BAND_SHOTS, Reel


@dataclass(frozen=True)
class SeenShot:
    codes: NDArray[np.int16]  # [steps, columns]
    look: NDArray[np.floating] | None  # [steps, look width]; None if its media is offline
    sound: NDArray[np.float32]  # [steps, sound width]: the vector that covers each step


def reel_of(film: str, shots: Sequence[SeenShot], model: Model, scenes: Sequence[int] = ()) -> Reel:
    profile = model.profile
    sound = np.concatenate([shot.sound for shot in shots])[
        :: profile.picture.rate_hz // profile.sound.rate_hz
    ]
    return Reel(
        film,
        np.concatenate([shot.codes for shot in shots]).astype(np.int16),
        np.cumsum([0, *(len(shot.codes) for shot in shots)]),
        sound if sound.any() else sound[:0],
        _related(shots, model),
        np.array(scenes, np.int64),
    )


def _related(shots: Sequence[SeenShot], model: Model) -> NDArray[np.int8]:
    """As in decoding, a shot's first step is compared with the middle and the end of each earlier shot."""
    related = np.zeros((len(shots), BAND_SHOTS, 2), np.int8)
    if not model.profile.layout.relations:
        return related
    for number, shot in enumerate(shots):
        for lag, earlier in enumerate(reversed(shots[max(0, number - BAND_SHOTS) : number])):
            if shot.look is None or earlier.look is None:
                related[number, lag] = UNKNOWN
            else:
                related[number, lag] = np.ravel(compare_shot(model.picture, shot.look[:1], earlier.look))
    return related
