"""What can be told from lone frames, which are far cheaper to decode than a run of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.tokens.picture_measures import SAMPLES_PER_STEP

HELD_STEPS = 8
# A calm, live shot's measures from one sample to the next: neither thrown about nor frozen.
_CALM = {
    "right": 0.0,
    "down": 0.0,
    "growth": 0.0,
    "roll_rad": 0.0,
    "match": 0.97,
    "moving_area": 0.02,
    "mean_change": 1.0,
    "peak_change": 20.0,
    "changed_area": 0.4,
}


@dataclass(frozen=True)
class Glances:
    look: NDArray[np.float16]  # [frames, look width], as in `PictureTokens`
    usable: NDArray[np.float32]  # [frames] log-odds. They cannot see a thrown camera that left no blur
    change: NDArray[np.float32]  # [frames]: the share of the picture that differs from its neighbours


def held(measures: NDArray[np.void]) -> NDArray[np.void]:
    """Each frame as a short calm shot, so that the usable head judges its exposure and focus alone."""
    calm = measures.repeat(HELD_STEPS * SAMPLES_PER_STEP)
    for name, value in _CALM.items():
        calm[name] = value
    return calm


def change(measures: NDArray[np.void]) -> NDArray[np.float32]:
    since = measures["moving_area"]
    return (since + np.append(since[1:], since[-1])) / 2
