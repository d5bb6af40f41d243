"""Grading the good steps of a take by how near they lie to junk."""

import numpy as np
from numpy.typing import NDArray

_BESIDE_JUNK, _RECOVERY_PER_STEP = 1.0, 0.5  # in log-odds


def doubted_near_junk(log_odds: NDArray[np.float32]) -> NDArray[np.float32]:
    """Real faults set in gradually, so about two seconds either side score lower. No step changes sign."""
    good, steps = log_odds >= 0, np.arange(len(log_odds))
    since = steps - np.maximum.accumulate(np.where(good, -np.inf, steps))
    until = np.minimum.accumulate(np.where(good, np.inf, steps)[::-1])[::-1] - steps
    most = _BESIDE_JUNK + _RECOVERY_PER_STEP * np.minimum(since, until)
    return np.minimum(log_odds, most).astype(np.float32)
