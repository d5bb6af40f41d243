"""The terms that most jobs share. All are in nats, and 0 is the best that most can be."""

from functools import lru_cache

import numpy as np

from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.search.slot import Nats, Slot, Term
from otio_filmgpt.search.state import State

_END_S = 1.0


def usable_nats(collection: Collection, steps: slice = slice(None)) -> Nats:
    return -collection.model.description.weights.usable * np.logaddexp(0, -collection.usable[steps])


@lru_cache(maxsize=1)
def action_nats(collection: Collection) -> Nats:
    """Action is judged against the take's own liveliest moment.

    An empty room then loses to the same room with someone in it, while a still landscape loses nothing to a
    busy street. Movement at a take's ends is mostly someone leaving the camera or reaching for it.
    """
    at, firsts, take_of = np.arange(len(collection)), collection.first_step, collection.take_of
    inside = np.minimum(at - firsts[take_of], firsts[take_of + 1] - 1 - at) >= _END_S * collection.rate_hz
    action = collection.action * inside
    peak = np.maximum.reduceat(action * (collection.usable >= 0), firsts[:-1])[take_of]
    lull = np.sqrt((action + 0.03) / (peak + 0.03)).clip(max=1) - 1
    return collection.model.description.weights.action * lull


def footage_terms(collection: Collection) -> tuple[Term, ...]:
    """Those that belong to the footage alone, whatever the edit so far."""
    return Term("usable", shown=usable_nats(collection)), Term("action", shown=action_nats(collection))


def scene(state: State, _: Slot) -> Term:
    """A gain for another angle on the last shot's place, times the chance that it is the same place.

    Where most places have only one angle, the edit must keep leaving, and FilmGPT takes that for a habit.
    """
    return Term("scene", shown=np.nan_to_num(state.weights.scene * np.exp(-state.place_doubt)))


def variety(state: State, _: Slot, share: float = 1.0) -> Term:
    """The cost of returning to a take or a set-up."""
    cost = state.weights.take_repeat * state.take_uses + state.weights.setup_repeat * state.setup_uses
    return Term("variety", start=-share * cost)
