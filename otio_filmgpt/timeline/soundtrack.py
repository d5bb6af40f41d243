"""What is heard under a shot that is laid over a timeline."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ, measure, words
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.slot import Slot
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.played import mixed_sound


class Soundtrack:
    """The mix of a timeline's sound. Frames are the timeline's."""

    def __init__(self, existing: Existing, rate: Fraction, model: Model, reporter: Reporter) -> None:
        mix = mixed_sound(existing.timeline, existing.folder, reporter)
        blocks = np.split(mix, range(SAMPLE_RATE_HZ, len(mix), SAMPLE_RATE_HZ))
        contour = measure(blocks)
        self._vectors, self._in_word = model.sound.encode(blocks, contour), np.append(words(contour), False)
        self._model, self._rate = model, rate

    def under(self, slot: Slot) -> NDArray[np.float32]:
        """[steps, sound width] from the slot's start."""
        per_frame = self._model.profile.picture.rate_hz / self._rate
        steps = round(slot.at_frame * per_frame) + np.arange(math.ceil(slot.longest * per_frame) + 1)
        return self._model.sequencer.sound_by_step(self._vectors, steps)

    def in_word(self, frames: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Whether a cut before each of these frames falls inside a word."""
        ticks = (frames * float(TICK_HZ / self._rate)).astype(int)
        return self._in_word[ticks.clip(0, len(self._in_word) - 1)]
