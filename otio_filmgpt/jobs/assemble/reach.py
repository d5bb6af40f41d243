"""How much of the edit a run of footage can still give.

The clock never turns back, so what a shot passes over is lost, and so is the rest of its set-up unless
another comes between. A backward pass finds the most that can be cut from each step on.
"""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.footage.scenes import Numbers
from otio_filmgpt.jobs.assemble.running_order import RunningOrder

NO_SETUP = -1
_NEVER = -1e9


class Reach:
    def __init__(
        self,
        order: RunningOrder,
        steps: Numbers,
        lasts_s: NDArray,
        gives: NDArray,
        next_setup: int = NO_SETUP,
    ) -> None:
        """`steps` are in the clock's order. A shot from each `lasts_s` and `gives` so many frames.

        The last shot must not jump with `next_setup`.
        """
        self._clock_s, setups = order.clock_s[steps], order.setup_of[steps].tolist()
        ends_s = self._clock_s + lasts_s * order.speed[steps]
        nexts = np.maximum(self._positions(ends_s), np.arange(len(steps)) + 1).tolist()
        # From each position on: the most, the set-up that it starts with, and the most with any other.
        ahead, totals = [(0.0, next_setup, _NEVER)] * (len(steps) + 1), gives.astype(float).tolist()
        for at in reversed(range(len(steps))):
            most, setup, other = ahead[nexts[at]]
            totals[at] += other if setup == setups[at] else most
            most, setup, other = ahead[at + 1]
            if totals[at] >= most:
                ahead[at] = totals[at], setups[at], other if setup == setups[at] else most
            else:
                ahead[at] = most, setup, other if setup == setups[at] else max(other, totals[at])
        self.totals, self._ahead = np.array(totals), np.array(ahead)

    def after(self, time_s: NDArray[np.float64] | float, setup: int = NO_SETUP - 1) -> NDArray[np.float64]:
        """The frames that can follow a shot of this set-up which ends at each of these times."""
        ahead = self._ahead[self._positions(time_s)]
        return np.where(ahead[..., 1] == setup, ahead[..., 2], ahead[..., 0]).clip(0)

    def _positions(self, time_s: NDArray[np.float64] | float) -> Numbers:
        return np.asarray(self._clock_s.searchsorted(time_s - 1e-6))
