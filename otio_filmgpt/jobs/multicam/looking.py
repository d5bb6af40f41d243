"""Sound first, pictures only where needed: which steps of a long event to decode, round by round."""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.jobs.multicam.event import SURE, Event
from otio_filmgpt.jobs.multicam.soundscape import smoothed
from otio_filmgpt.jobs.multicam.switching import Switch

_CONTEXT_S = 0.5  # decoded on either side, since the usable head judges a step among its neighbours


def to_plan(event: Event, watched: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """[steps] to decode before choosing: where movement must be followed, or a glance may show a fault.

    `watched` is [cameras, frames]. What stays unread is then taken to be usable.
    """
    collection = event.rig.collection
    return _with_context(event, event.steps_shown(watched) | collection.unread & (collection.usable < SURE))


def to_check(event: Event, switches: list[Switch]) -> NDArray[np.bool_]:
    """[steps] to decode before these shots can be trusted."""
    return _with_context(event, event.steps_shown(on_screen(event, switches)))


def on_screen(event: Event, switches: list[Switch]) -> NDArray[np.bool_]:
    """[cameras, frames]"""
    shown = np.zeros(event.rolling.shape, bool)
    for each in switches:
        shown[each.camera, each.first : each.end] = True
    return shown


def _with_context(event: Event, steps: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return smoothed(steps, round(_CONTEXT_S * event.rig.collection.rate_hz)) > 0
