"""What a crew's devices write: timecode as sound, and recorders' files."""

import numpy as np

from otio_filmgpt.core.rates import timecode_frames
from otio_filmgpt.timeline.clock import timecode
from tests.support.multicam_events import RATE_HZ


def ltc(start, seconds, rate=25, late_s=0.0, level=0.3):
    """[samples] of SMPTE 12M timecode, whose frame `start` began `late_s` before the first sample."""
    first, bits = timecode_frames(start, rate), []
    for number in range(first, first + int((seconds + late_s) * rate) + 2):
        label, word = timecode(number, rate, ";" in start).replace(";", ":"), np.zeros(80, int)
        for at, (tens, units) in zip((48, 32, 16, 0), label.split(":"), strict=True):
            word[at : at + 4] = int(units) >> np.arange(4) & 1
            word[at + 8 : at + 11] = int(tens) >> np.arange(3) & 1
        word[10], word[64:] = ";" in start, [0, 0, *[1] * 12, 0, 1]
        bits += word.tolist()
    halves = np.column_stack([np.ones(len(bits), int), bits]).ravel().cumsum() % 2 * 2 - 1
    fine_s = late_s + np.arange(round(seconds * RATE_HZ) * 4) / (4 * RATE_HZ)
    return (level * halves[(fine_s * float(rate) * 160).astype(int)].reshape(-1, 4).mean(axis=1)).astype("f4")
