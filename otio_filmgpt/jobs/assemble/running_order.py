"""Running orders: which scene each step belongs to, and a clock that the cut may never turn back.

The first keeps every rule. Each later one gives up a little more, for footage that cannot fill the edit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.scenes import Numbers, Scenes
from otio_filmgpt.search.state import SAME_SETUP_S

_INTERCUT_SPEED = 1.4  # set-ups do not take turns evenly, so not all of their footage can be counted on


@dataclass(frozen=True)
class RunningOrder:
    """Arrays have a row for each step of the collection."""

    event_of: Numbers
    scene_of: Numbers
    setup_of: Numbers  # two shots in a row must not share one
    clock_s: NDArray[np.float64]
    speed: NDArray[np.float64]  # seconds of the clock that a second of the edit takes
    intercuts: bool = False  # the clock binds each set-up only to its own shots
    holds: bool = True  # shots may last far longer than the pace asks
    allows_jumps: bool = False
    thrifty: bool = False


def running_orders(
    collection: Collection, scenes: Scenes, free: NDArray[np.bool_], may_intercut: bool, pace_matters: bool
) -> Iterator[RunningOrder]:
    take_of = collection.take_of
    strict = RunningOrder(
        scenes.event_of[take_of],
        scenes.scene_of[take_of],
        _setups(collection, scenes),
        scenes.time_s(take_of, collection.frame),
        scenes.frame_s[take_of] / collection.frame_s,
    )
    groups = dict.fromkeys([1, 2, int(strict.scene_of.max()) + 1]) if may_intercut else ()
    for holds in (False, True) if pace_matters else (True,):
        yield replace(strict, holds=holds)
        yield from (replace(_intercut(strict, n, free / collection.rate_hz), holds=holds) for n in groups)
    jumping = replace(strict, setup_of=np.arange(len(collection)), allows_jumps=True)
    yield jumping
    yield replace(jumping, thrifty=True)
    if may_intercut:  # last of all, any free footage may follow any other
        one, clock_s = 0 * take_of, np.arange(len(collection)) / collection.rate_hz
        yield replace(jumping, event_of=one, scene_of=one, clock_s=clock_s, intercuts=True, thrifty=True)


def _setups(collection: Collection, scenes: Scenes) -> Numbers:
    """A long take that moves on to another place is a new set-up from then on."""
    setup_of, stride = scenes.setup_of[collection.take_of], 2 * SAME_SETUP_S * collection.rate_hz
    for number in np.flatnonzero(np.diff(collection.first_step) > stride):
        first, looks = collection.first_step[number], collection.takes[number].picture.look.astype(np.float32)
        for at in range(stride, len(looks), stride):
            if not collection.model.picture.compare(looks[[at]], looks[at - stride])[0][0]:
                setup_of[first + at : first + len(looks)] = len(collection.takes) + first + at
    return setup_of


def _intercut(order: RunningOrder, together: int, free_s: NDArray[np.float64]) -> RunningOrder:
    """So many scenes at a time are cut as one, and their set-ups run side by side, each in its own order."""
    scene_of, clock_s, start_s = order.scene_of // together, np.zeros(len(free_s)), 0.0
    in_order = np.lexsort((order.clock_s, order.setup_of, scene_of))
    for scene in np.split(in_order, np.flatnonzero(np.diff(scene_of[in_order])) + 1):
        length_s = free_s[scene].sum()
        for own in np.split(scene, np.flatnonzero(np.diff(order.setup_of[scene])) + 1):
            gone_s = free_s[own].cumsum() - free_s[own]
            clock_s[own] = start_s + length_s * gone_s / (free_s[own].sum() or 1)
        start_s += length_s + 1
    event_of = order.event_of if together == 1 else scene_of
    return replace(
        order,
        event_of=event_of,
        scene_of=scene_of,
        clock_s=clock_s,
        speed=np.full(len(free_s), _INTERCUT_SPEED),
        intercuts=True,
    )
