"""What is seen before, and heard under, a shot that is laid over a timeline."""

import math
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ, measure, words
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.state import Seen
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.from_otio import Viewed
from otio_filmgpt.timeline.played import mixed_sound


def seen_between(
    shots: Iterable[tuple[Viewed, Seen]], start_s: Fraction, end_s: Fraction, rate_hz: int
) -> list[Seen]:
    """The parts of a timeline's shots that lie between these times."""
    parts = []
    for shot, seen in shots:
        if max(shot.record_s, start_s) < min(shot.end_s, end_s):
            first = max(0, math.floor((start_s - shot.record_s) * rate_hz))
            parts.append(
                replace(seen, steps=seen.steps[first : math.ceil((end_s - shot.record_s) * rate_hz)])
            )
    return [part for part in parts if len(part.steps)]


class Soundtrack:
    """The mix of a timeline's sound. Frames are the timeline's."""

    def __init__(self, existing: Existing, rate: Fraction, model: Model, reporter: Reporter) -> None:
        mix = mixed_sound(existing.timeline, existing.folder, reporter)
        blocks = np.split(mix, range(SAMPLE_RATE_HZ, len(mix), SAMPLE_RATE_HZ))
        contour = measure(blocks)
        self._vectors, self._in_word = model.sound.encode(blocks, contour), np.append(words(contour), False)
        self._model, self._rate = model, rate

    def under(self, frame: int, frames: int) -> NDArray[np.float32]:
        """[steps, sound width] for a shot that starts at this frame."""
        per_frame = self._model.profile.picture.rate_hz / self._rate
        steps = round(frame * per_frame) + np.arange(math.ceil(frames * per_frame) + 1)
        return self._model.sequencer.sound_by_step(self._vectors, steps)

    def in_word(self, frames: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Whether a cut before each of these frames falls inside a word."""
        return self._in_word[
            (frames * float(TICK_HZ / self._rate)).astype(int).clip(0, len(self._in_word) - 1)
        ]
