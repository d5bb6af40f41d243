"""What the usable head reads: each sample's measures on even scales, and how they stand within the take."""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.tokens.picture_measures import FOCUS, OCTAVES

FROZEN_CHANGES = (0.6, 3.0)  # in levels: a repeated picture, and one that an encoder still refines
LONGEST_RUN = 64  # samples; longer runs all read alike, so a take's length does not matter


def usable_inputs(measures: NDArray[np.void]) -> NDArray[np.float32]:
    """[inputs, samples]"""
    m = measures
    contrast, lights = np.log(m["contrast"] + 0.5), np.log(m["brightest"] + 4)
    focus = {name: np.log(m[name] + 0.15) for name in FOCUS[:-1]}
    peaks = [np.maximum(focus[f"peak_x_{n}"], focus[f"peak_y_{n}"]) for n in range(OCTAVES)]
    sharpness = [peaks[n] - peaks[-1] for n in range(OCTAVES - 1)]
    exposure = [np.log(m[name] + 4) for name in ("darkest", "middle", "lights", "colour", "hues")]
    exposure += [np.log(260 - m["shadows"]), np.log(260 - m["middle"]), m["clipped"], contrast, lights]

    velocity = np.stack([m["right"], m["down"], m["growth"], m["roll_rad"]])
    jerk = np.diff(velocity, axis=1, prepend=velocity[:, :1])
    travel = [np.hypot(*velocity[:2]), *np.abs(velocity[2:]), np.hypot(*jerk[:2]), np.hypot(*jerk[2:])]
    change = np.log(m["peak_change"] + 0.2)
    columns = [
        *exposure,
        *sharpness,
        peaks[-1] - contrast,
        *(focus[f"detail_{n}"] - peaks[n] for n in range(OCTAVES)),
        *(np.abs(focus[f"peak_x_{n}"] - focus[f"peak_y_{n}"]) for n in (0, 1)),
        m["detailed_area"],
        *(np.log(amount + 0.006) for amount in travel),
        m["match"],
        np.sqrt(m["moving_area"]),
        np.sqrt(m["changed_area"]),
        np.log(m["mean_change"] + 0.05) - contrast,
        change,
        *(np.tanh(3 * np.abs(np.diff(level, prepend=level[0]))) for level in (exposure[1], contrast)),
        *(np.clip(level - np.quantile(level, 0.8), -2, 0.3) for level in (contrast, lights, *sharpness[:2])),
        *(column for limit in FROZEN_CHANGES for column in _still_runs(change, m["peak_change"] < limit)),
    ]
    return np.array(columns, np.float32)


def _still_runs(change: NDArray[np.float32], still: NDArray[np.bool_]) -> list[NDArray[np.floating]]:
    """For each run of unchanging samples, its length and the change on either side of it.

    A frozen picture stops dead and starts with a jump, or never moves at all; a quiet scene dies down.
    """
    count, index = len(still), np.arange(len(still))
    before = np.maximum.accumulate(np.where(still, -1, index))
    after = np.minimum.accumulate(np.where(still, count, index)[::-1])[::-1]
    beside = np.append(change, 5.0)  # at index -1 or `count`: the take's own ends count as a jump
    length = np.log1p(np.clip(after - before - 1, 0, LONGEST_RUN))
    return [length, still * beside[before], still * beside[after]]
