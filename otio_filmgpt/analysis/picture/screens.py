"""Finding slides and screens, which the networks would otherwise reject as frozen pictures or as slates."""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_codes import CONTENTS, by_step
from otio_filmgpt.core.arrays import runs

GRAPHICS = CONTENTS.index("graphics")
SCREEN_LOG_ODDS = 4.0

_SHORTEST_STEPS = 12  # a slate is gone sooner, or is held by a hand that moves
_FLICKER_STEPS = 2
_LEAST_EDGE = 12.0  # in levels. Black and lost focus have less, and so have bars along their length
_BAR_HUES = 85.0  # test patterns spread their colours further than this
_STEADY = 0.001  # short sides of the frame for each sample
_INSET_AREA = 0.02  # the most that moves where a speaker is inset. A slate in a hand moves more
_LONGEST_SLATE_STEPS, _SLATE_WITHIN_STEPS = 80, 8  # and how near to an end of its take it comes


def end_slates(is_card: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """[steps] of a card at the head or the tail of a take, which is no slide however still it stands."""
    slate = np.zeros(len(is_card), bool)
    for start, end in runs(is_card):
        at_an_end = min(start, len(is_card) - end) <= _SLATE_WITHIN_STEPS
        slate[start:end] = at_an_end and end - start <= _LONGEST_SLATE_STEPS
    return slate


def screens(measures: NDArray[np.void], readings: NDArray[np.void]) -> NDArray[np.bool_]:
    """[steps] that show sharp graphics, which stay put for most of the time that they are there."""
    m, content = measures, readings["content"]
    lead = content[:, GRAPHICS] - np.delete(content, GRAPHICS, 1).max(1)
    # A photograph on a slide sways the network, but no lens leaves so much of a picture at one level.
    plain = by_step(np.minimum(m["middle"] - m["shadows"], m["lights"] - m["middle"])).max(1) < 1
    sharp = by_step(np.minimum(m["peak_x_0"], m["peak_y_0"])).min(1) > _LEAST_EDGE
    bars = (by_step(m["hues"]).max(1) > _BAR_HUES) & (readings["card"] > 0)
    alike = ((lead > -0.5) | plain & (by_step(m["peak_x_0"]).min(1) > 3 * _LEAST_EDGE)) & sharp & ~bars
    for start, end in runs(~alike):
        alike[start:end] = start > 0 and end < len(alike) and end - start <= _FLICKER_STEPS
    steady = by_step(np.hypot(m["right"], m["down"])).max(1) < _STEADY
    steady &= plain | (by_step(m["moving_area"]).mean(1) < _INSET_AREA)
    for start, end in runs(alike):
        alike[start:end] = end - start >= min(_SHORTEST_STEPS, len(alike)) and steady[start:end].mean() > 0.5
    return alike
