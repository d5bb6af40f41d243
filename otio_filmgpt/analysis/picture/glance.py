"""A glance is one step judged alone, which costs little more to decode than the keyframe before it."""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_measures import SAMPLES_PER_STEP

HELD_STEPS = 6
# The least that a live picture changes. One quiet pair of samples is no sign of a frozen one.
_LIVE = {"mean_change": 0.5, "peak_change": 12.0, "changed_area": 0.3}


def held(measures: NDArray[np.void]) -> NDArray[np.void]:
    """Make a short shot of each of [steps, samples a step], by repeating the measures of its last sample.

    Only the last sample is used, since the first one's movement depends on the step before.
    """
    samples = measures[:, -1].repeat(HELD_STEPS * SAMPLES_PER_STEP)
    for name, least in _LIVE.items():
        samples[name] = np.maximum(samples[name], least)
    return samples
