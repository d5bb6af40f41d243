"""From the verdict on each step to where junk begins and ends, and how near each good step lies to it."""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_codes import steady

_BESIDE_JUNK, _RECOVERY_PER_STEP = 1.0, 0.5  # in log-odds
_CHANGE_COST, _OVERRULED = 2.0, 0.25


def settled(log_odds: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each change between good and junk has a price, so a brief, weak verdict yields to its neighbours."""
    costs = np.column_stack([log_odds, np.zeros(len(log_odds))])
    good = steady(costs, np.full(len(costs), _CHANGE_COST)) == 1
    return np.where(good == (log_odds >= 0), log_odds, np.where(good, _OVERRULED, -_OVERRULED)).astype(
        np.float32
    )


def doubted_near_junk(log_odds: NDArray[np.float32]) -> NDArray[np.float32]:
    """Real faults set in gradually, so about two seconds either side score lower. No step changes sign."""
    good, steps = log_odds >= 0, np.arange(len(log_odds))
    since = steps - np.maximum.accumulate(np.where(good, -np.inf, steps))
    until = np.minimum.accumulate(np.where(good, np.inf, steps)[::-1])[::-1] - steps
    most = _BESIDE_JUNK + _RECOVERY_PER_STEP * np.minimum(since, until)
    return np.minimum(log_odds, most).astype(np.float32)
