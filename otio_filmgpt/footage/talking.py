"""Telling the user when footage that is being cut by its picture is mostly talk."""

import numpy as np

from otio_filmgpt.analysis.speech.voice import TICK_HZ, bridged
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection

_PAUSE_S = 3.0  # an interview's pauses are part of the talk
_LEAST_VOICE_S = 10.0


def warn_of_talk(collection: Collection, reporter: Reporter) -> None:
    """It goes by the voice detector, so it needs no transcript."""
    voices = [take.in_word for take in collection.takes]
    voice_s = sum(map(np.count_nonzero, voices)) / TICK_HZ
    talk_s = sum(np.count_nonzero(bridged(each, _PAUSE_S)) for each in voices if each.any()) / TICK_HZ
    if voice_s >= _LEAST_VOICE_S and 2 * talk_s >= sum(take.info.duration_s for take in collection.takes):
        reporter.warn("this footage is mostly talk. To cut it by what is said, use `filmgpt roughcut`")
