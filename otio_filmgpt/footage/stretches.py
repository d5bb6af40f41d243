"""From step-by-step judgements to the stretches of a take that may be used."""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.arrays import runs

MIN_STRETCH_S = 1.0


def usable_stretches(usable: NDArray[np.floating], rate_hz: int) -> list[tuple[int, int]]:
    """Runs of steps worth keeping, given each step's log-odds. A short take may be kept whole."""
    shortest = min(MIN_STRETCH_S * rate_hz, len(usable))
    return [(start, end) for start, end in runs(usable >= 0) if end - start >= shortest]
