"""Takes that play their frames at another rate than they were recorded at."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.footage.take import Take
from otio_filmgpt.media.frames import sample_numbers

_AUDIBLE_CHANGE = Fraction(5, 100)  # 25 fps played at 24 still has sound that an editor would use


@dataclass(frozen=True, eq=False)
class Conformed(Take):
    """Its frame numbers are the file's. Its rate, steps and seconds are those that a viewer sees."""

    original: Take
    by_host: bool  # the editor's own clip plays at this rate, so a timeline needs no speed change


def recorded(take: Take) -> Take:
    return take.original if isinstance(take, Conformed) else take


def as_written(take: Take) -> MediaInfo:
    """The file as a timeline describes it: at the new rate only if Resolve itself overrides the clip's."""
    return take.original.info if isinstance(take, Conformed) and not take.by_host else take.info


def keeps_sound(take: Take) -> bool:
    return abs(take.info.rate / recorded(take).info.rate - 1) <= _AUDIBLE_CHANGE


def conformed(take: Take, rate: Fraction, steps_hz: int, *, by_host: bool) -> Conformed:
    """The tokens are stretched over the new steps, so nothing is decoded again."""
    timecode = take.info.timecode
    if timecode and round(rate) % 30:
        timecode = timecode.replace(";", ":")  # there is no drop-frame count at this rate
    info, speed = replace(take.info, rate=rate, timecode=timecode, separate=()), rate / take.info.rate
    steps = np.searchsorted(sample_numbers(take.info, steps_hz), sample_numbers(info, steps_hz), "right") - 1
    picture, usable = take.picture, take.picture.usable
    if speed < 1 - _AUDIBLE_CHANGE:  # the edge of junk is known only to a step of the original
        padded = np.pad(usable, 1, "edge")
        usable = np.minimum.reduce([padded[:-2], usable, padded[2:]])
    tokens = replace(picture, usable=usable)[steps]
    audible = abs(speed - 1) <= _AUDIBLE_CHANGE
    sound, in_word = (
        rows[(np.arange(int(len(rows) / speed) * audible) * float(speed)).astype(int)]
        for rows in (take.sound, take.in_word)
    )
    decoded = None if take.decoded is None else take.decoded[steps]
    return Conformed(info, tokens, sound, in_word, take, by_host, decoded=decoded)
