"""Where a collection's sound can be cut without breaking into what is said."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ, bridged
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.footage.take import Take

Steps = NDArray[np.integer] | int

_LONGEST_PHRASE_S, _BREATHS_S = 8, (0.2, 0.12)


class Pauses:
    def __init__(self, takes: Sequence[Take], take_of: NDArray, start_s: NDArray, least_s: float) -> None:
        """`take_of` and `start_s` say where each step is. A break shorter than `least_s` is no pause."""
        self._take_of, self._start_s = take_of, start_s
        ticks = (math.ceil((take.info.duration_s + Fraction(1, 10)) * TICK_HZ) for take in takes)
        self._first_tick = np.cumsum([0, *ticks])
        pause = np.ones(self._first_tick[-1] + 1, bool)
        for first, take in zip(self._first_tick[:-1] + 1, takes, strict=True):
            if len(spoken := _phrases(take.in_word, least_s) if least_s else take.in_word):
                pause[first : first + len(spoken)] = ~spoken
                # A word that the end of the file cuts off is still a word.
                pause[first + len(spoken) :][: TICK_HZ // 10] = not spoken[-1]
        self._before = np.cumsum(pause, dtype=np.int32)  # how many ticks before each one are in pauses

    def breaks_in(self, steps: Steps, after_s: NDArray | float) -> NDArray[np.bool_]:
        """Whether a cut this long after the start of each step would break into speech."""
        tick = self._tick(steps, after_s)
        return self._before[tick + 1] == self._before[tick]

    def between_s(self, steps: Steps, from_s: NDArray | float, to_s: NDArray | float) -> NDArray:
        """How much of the time between these offsets from each step is in pauses."""
        return (self._before[self._tick(steps, to_s) + 1] - self._before[self._tick(steps, from_s)]) / TICK_HZ

    def _tick(self, steps: Steps, after_s: NDArray | float) -> NDArray[np.int64]:
        first, end = (self._first_tick[self._take_of[steps] + each] for each in (0, 1))
        return np.clip(first + ((self._start_s[steps] + after_s) * TICK_HZ).astype(np.int64), first, end - 1)


def _phrases(in_word: NDArray[np.bool_], pause_s: float) -> NDArray[np.bool_]:
    """[ticks]. A brisk speaker ends sentences with only a breath, so a long run parts at its longest ones."""
    spoken = bridged(in_word, pause_s)
    for breath_s in _BREATHS_S:
        for start, end in runs(spoken):
            if end - start > _LONGEST_PHRASE_S * TICK_HZ:
                spoken[start:end] &= bridged(in_word[start:end], breath_s)
    return spoken
