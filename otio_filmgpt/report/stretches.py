"""Why each unused stretch of a take is not in the cut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from otio_filmgpt.core.arrays import runs
from otio_filmgpt.core.time import Frames
from otio_filmgpt.footage.stretches import usable_stretches
from otio_filmgpt.footage.take import Take
from otio_filmgpt.media.frames import sample_numbers


@dataclass(frozen=True)
class Unused:
    start_frame: int
    end_frame: int  # exclusive
    rejected: bool  # as against merely not chosen
    why: str


def unused_stretches(
    take: Take, used: Sequence[Frames], marks: Sequence[Frames] | None, rate_hz: int
) -> list[Unused]:
    """The take's unused stretches, in order. `marks` is None if the job was not offered this take."""
    starts = sample_numbers(take.info, rate_hz)
    step_of = np.searchsorted(starts, np.arange(take.info.frames), "right") - 1
    log_odds = take.picture.usable[step_of]
    left, stretches = ~_mask(used, take.info.frames), []
    long_enough = _mask(usable_stretches(take.picture.usable, rate_hz), len(starts))[step_of]
    # Each unused frame gets the first of these reasons that is true of it.
    reasons = (
        (left & (marks is None), False, "not used by the timeline"),
        (_mask(take.damaged, take.info.frames), True, "left out: the file is damaged here"),
        (~_mask(marks or [], take.info.frames), False, "outside the marks, or not what the query asks for"),
        (take.unread[step_of], False, "only glanced at, as other parts looked better. See --thorough"),
        (log_odds < 0, True, "rejected as unusable picture"),
        (~long_enough, True, "rejected: too short a piece between unusable picture"),
        (left, False, "usable, but not chosen"),
    )
    for holds, rejected, why in reasons:
        stretches += [Unused(start, end, rejected, why) for start, end in runs(left & holds)]
        left = left & ~holds
    return sorted(stretches, key=lambda stretch: stretch.start_frame)


def _mask(spans: Sequence[Frames], length: int) -> np.ndarray:
    mask = np.zeros(length, bool)
    for start, end in spans:
        mask[start:end] = True
    return mask
