"""What a select keeps beyond its usable picture: the rest of what is being said, and handles."""

import math

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.core.time import Frames, merged, within, without
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.stretches import usable_stretches
from otio_filmgpt.footage.take import Take

_WORD_REACH_S = 1.0  # how much good picture an edge gives up to reach a pause
_BREATH_S = 1.2  # a longer pause ends what is being said
_SUSTAINED_S = 3.0  # less is an aside, such as a word to the crew
_MARGIN_S = 0.15
_LONGEST_REFRAME_S = 6.0


def with_whole_speech(take: Take, usable: list[Frames], stills: list[Frames]) -> list[Frames]:
    """Sustained speech is kept through bad picture, unless it is mostly talk with nothing to see.

    A still that is talked over may be a photograph in the talk as well as a camera that froze, so it is kept.
    """
    talk, usable = speeches(take), list(usable)
    for still in stills:
        said = within(talk, [still])
        if frames_in(said) >= _SUSTAINED_S * take.info.rate:
            # The selects on either side may have been shortened to end in a pause. Handles close that gap.
            whole = with_handles([still], round(_WORD_REACH_S * take.info.rate))
            usable += whole if 3 * frames_in(said) >= frames_in([still]) else said
    usable = merged(usable)
    spans = list(usable)
    for start, end in talk:
        pictured = within(usable, [(start, end)])
        mostly_pictured = 2 * frames_in(pictured) >= end - start
        # A file that starts or ends in mid-speech has cut it short already, and its junk there is the camera
        # being picked up or put down.
        spans += [
            (low, high)
            for low, high in without([(start, end)], pictured)
            if pictured and low > 0 and high < take.info.frames
            if mostly_pictured
            or (start < low and high < end and high - low <= _LONGEST_REFRAME_S * take.info.rate)
        ]
    return merged(spans)


def with_handles(spans: list[Frames], frames: int) -> list[Frames]:
    """Selects whose handles meet become one, so that no frame comes twice."""
    return merged([(start - frames, end + frames) for start, end in spans])


def frames_in(spans: list[Frames]) -> int:
    return sum(end - start for start, end in spans)


def speeches(take: Take) -> list[Frames]:
    reach, margin = round(_BREATH_S * TICK_HZ / 2), round(_MARGIN_S * TICK_HZ)
    per_tick, found = take.info.rate / TICK_HZ, []
    for low, high in with_handles(runs(take.in_word), reach):
        start, end = low + reach, high - reach
        if end - start >= _SUSTAINED_S * TICK_HZ and np.mean(take.in_word[start:end]) >= 0.4:
            found.append((math.floor((start - margin) * per_tick), math.ceil((end + margin) * per_tick)))
    return within(found, [(0, take.info.frames)])


def usable_picture(collection: Collection, number: int) -> list[Frames]:
    take = collection.takes[number]
    stretches = usable_stretches(take.picture.usable, collection.rate_hz)
    return [_between_words(take, *_frames_of(collection, number, steps)) for steps in stretches]


def frames_where(collection: Collection, number: int, steps: NDArray[np.bool_]) -> list[Frames]:
    return [_frames_of(collection, number, run) for run in runs(steps)]


def _frames_of(collection: Collection, number: int, steps: tuple[int, int]) -> Frames:
    first = collection.first_step[number]
    return int(collection.frame[first + steps[0]]), int(collection.end_frame[first + steps[1] - 1])


def _between_words(take: Take, start: int, end: int) -> Frames:
    if not len(take.in_word):
        return start, end
    reach = np.arange(min(round(_WORD_REACH_S * take.info.rate), (end - start) // 3) + 1)

    def first_pause(frames: np.ndarray) -> int:
        ticks = np.minimum(frames * float(TICK_HZ / take.info.rate), len(take.in_word) - 1).astype(int)
        return int(frames[take.in_word[ticks].argmin()])

    first = first_pause(start + reach) if start else 0
    return first, first_pause(end - reach) if end < take.info.frames else end
