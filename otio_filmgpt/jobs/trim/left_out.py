"""How much `trim` left out, and why."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_codes import CAMERAS, FEATURES
from otio_filmgpt.analysis.picture.screens import GRAPHICS
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Frames, merged, within, without
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.conform import recorded
from otio_filmgpt.footage.take import Take
from otio_filmgpt.jobs.trim.selects import (
    frames_in,
    frames_where,
    speeches,
)

_STILL_ACTION = 0.05
_LEAST_SPEECH_S = 0.5  # less is only the margin around what is said
STILL, _BLANK, _SPOILED = "frozen picture", "black, bars or a card", "shaken, covered or spoiled picture"


class LeftOut:
    """Adds up what is dropped from the footage on offer, and names any sustained speech in it."""

    def __init__(self, collection: Collection, reporter: Reporter) -> None:
        self._collection, self._reporter = collection, reporter
        self._offered_s = self._speech_s = 0.0
        self._reasons_s: defaultdict[str, float] = defaultdict(float)

    def add(self, number: int, kept: list[Frames]) -> None:
        collection, take = self._collection, self._collection.takes[number]
        marks, rate = collection.marks[take], float(take.info.rate)
        dropped = without(marks, kept)
        offered = merged(
            [source.marked_frames(recorded(take).info) for source in collection.offers[number][1]]
        )
        self._offered_s += frames_in(offered) / rate
        self._reasons_s["damaged"] += frames_in(within(offered, take.damaged)) / rate
        if collection.model.profile.decoding.score == "terms":
            reasons = picture_faults(take) | {"scraps beside junk": take.picture.usable >= 0}
        else:
            reasons = {"outside the likeliest shot": np.ones(len(take.picture.usable), bool)}
        for reason, steps in reasons.items():
            self._reasons_s[reason] += (
                frames_in(within(dropped, frames_where(collection, number, steps))) / rate
            )
        if said := [(a, b) for a, b in within(speeches(take), dropped) if b - a >= _LEAST_SPEECH_S * rate]:
            self._speech_s += frames_in(said) / rate
            times = ", ".join(f"{start / rate:.1f} to {end / rate:.1f} s" for start, end in said)
            self._reporter.warn(f"left out speech with no usable picture in {take.info.path}: {times}")

    def summary(self) -> str:
        most_first = sorted(self._reasons_s.items(), key=lambda reason: -reason[1])
        why = "; ".join(f"{seconds:.1f} s {reason}" for reason, seconds in most_first if seconds >= 0.05)
        if not why:
            return f"left out nothing of {self._offered_s:.1f} s"
        speech = f". {self._speech_s:.1f} s of that has speech" if self._speech_s else ""
        return f"left out {sum(self._reasons_s.values()):.1f} s of {self._offered_s:.1f} s: {why}{speech}"


def picture_faults(take: Take) -> dict[str, NDArray[np.bool_]]:
    """The [steps] of bad picture, by what seems to be wrong with them."""
    picture = take.picture
    bad, graphics = picture.usable < 0, picture.codes[:, list(FEATURES).index("content")] == GRAPHICS
    static = picture.codes[:, list(FEATURES).index("camera")] == CAMERAS.index("static")
    still = ~graphics & static & (picture.action < _STILL_ACTION)
    return {_BLANK: bad & graphics, STILL: bad & still, _SPOILED: bad & ~graphics & ~still}
