"""A mean with its sample size and interval."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Figure = dict[str, Any]  # mean, interval and n


def mean_of(values: Sequence[float] | NDArray, block: int = 20) -> Figure:
    """The 95% interval resamples runs of `block` values, because neighbouring shots are not independent."""
    array = np.asarray(values, float)
    if not len(array):
        return {"n": 0}
    runs = np.array_split(array, max(len(array) // block, min(len(array), 10)))
    sums, counts = np.array([run.sum() for run in runs]), np.array([len(run) for run in runs])
    draws = np.random.default_rng(0).integers(len(runs), size=(2000, len(runs)))
    interval = np.percentile(sums[draws].sum(axis=1) / counts[draws].sum(axis=1), [2.5, 97.5])
    return {"mean": round(float(array.mean()), 4), "interval": interval.round(4).tolist(), "n": len(array)}
