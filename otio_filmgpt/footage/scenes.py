"""The footage as scenes, in the order that a cut should visit them.

An event is what was shot without a long break, or one folder of undated takes. It is one scene, or several
where it moves from place to place.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.footage.capture import Captured, name_pattern
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.conform import recorded

Numbers = NDArray[np.int64]
_SURE_DOUBT = 1.0  # in nats, that two takes share a place


@dataclass(frozen=True)
class Scenes:
    """Arrays have a row for each take. Events and scenes count from 0, in order."""

    captured: Captured
    event_of: Numbers
    scene_of: Numbers
    setup_of: Numbers
    start_s: NDArray[np.float64]  # on a clock that runs through the scenes: capture time, where that is known
    frame_s: NDArray[np.float64]  # on that clock, which is not slowed with the take

    def time_s(self, take_number: Numbers | int, frame: Numbers | int) -> NDArray[np.float64]:
        return self.start_s[take_number] + frame * self.frame_s[take_number]


def find_scenes(collection: Collection, captured: Captured, event_gap_s: float) -> Scenes:
    event_of, start_s = captured.events(event_gap_s), captured.start_s.copy()
    scene_of, setup_of, count = np.zeros_like(event_of), np.zeros_like(event_of), 0
    in_order = np.argsort(captured.start_s, kind="stable")
    for event in range(event_of.max() + 1):
        own = in_order[event_of[in_order] == event]
        setups, places = _setups_and_places(collection, own)
        setup_of[own] = own[setups]
        if captured.dated[own].any():
            places = _moves(places, captured.start_s[own], captured.length_s[own])
        else:  # names say little against the pictures, so each place's takes are brought together
            together = own[np.argsort(places, kind="stable")]
            lengths_s = captured.length_s[together]
            start_s[together] = start_s[own[0]] + lengths_s.cumsum() - lengths_s
        scene_of[own] = count + np.unique(places, return_inverse=True)[1]
        count = scene_of[own].max() + 1
    frame_s = np.array([float(1 / recorded(take).info.rate) for take in collection.takes])
    return Scenes(captured, event_of, scene_of, setup_of, start_s, frame_s)


def _setups_and_places(collection: Collection, takes: Numbers) -> tuple[Numbers, Numbers]:
    """For each of these takes, the position among them of the first with its set-up, and with its place."""
    tokenizer, looks = collection.model.picture, collection.middle_looks[takes]
    names = np.array([name_pattern(collection.takes[number].info.path) for number in takes])
    setups, places = np.arange(len(takes)), np.arange(len(takes))
    for at, number in enumerate(takes):
        place, setup = tokenizer.compare(looks, looks[at])
        setup |= collection.retakes_of(number)[takes]
        # A weak likeness will do between takes that one camera shot one after the other.
        is_next = (np.abs(np.arange(len(takes)) - at) == 1) & (names == names[at])
        place &= is_next | (tokenizer.place_doubt(looks, looks[at]) < _SURE_DOUBT)
        for labels, alike in ((setups, setup), (places, place | setup)):
            joined = np.isin(labels, [labels[at], *labels[alike]])
            labels[joined] = labels[joined].min()
    for at in range(1, len(takes) - 1):  # a lone take amid one place's is a cutaway within that scene
        if (
            places[at - 1] == places[at + 1]
            and names[at] == names[at - 1]
            and (places == places[at]).sum() == 1
        ):
            places[at] = places[at - 1]
    return setups, places


def _moves(places: Numbers, start_s: NDArray[np.float64], length_s: NDArray[np.float64]) -> Numbers:
    """Dated takes keep their order, so a scene ends only where the crew has left its places for good."""
    last, counts = {place: at for at, place in enumerate(places)}, np.bincount(places)

    def starts() -> Iterator[bool]:
        until, rolls_until_s = -1, -math.inf
        for at, place in enumerate(places):
            yield 0 <= until < at and counts[place] > 1 and start_s[at] >= rolls_until_s
            until = max(until, last[place]) if counts[place] > 1 else until
            rolls_until_s = max(rolls_until_s, start_s[at] + length_s[at])

    return np.cumsum(list(starts()))
