"""The terms that belong to the footage alone, whatever the edit so far. They are in nats, by step."""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.footage.collection import Collection

ACTION_WEIGHT = 4.0
_USABLE_WEIGHT = 8.0
_END_S = 1.0


def usable_term(log_odds: NDArray[np.floating]) -> NDArray[np.floating]:
    return -_USABLE_WEIGHT * np.logaddexp(0, -log_odds)


def footage_terms(collection: Collection) -> dict[str, NDArray[np.floating]]:
    # Action is judged against the take's own liveliest moment: an empty room loses to the same room with
    # someone in it, while a still landscape loses nothing to a busy street.
    # Movement at a take's ends is mostly someone leaving the camera or reaching for it, and counts as none.
    at, firsts, take_of = np.arange(len(collection)), collection.first_step, collection.take_of
    inside = np.minimum(at - firsts[take_of], firsts[take_of + 1] - 1 - at) >= _END_S * collection.rate_hz
    action = collection.action * inside
    peak = np.maximum.reduceat(action * (collection.usable >= 0), firsts[:-1])[take_of]
    lull = np.sqrt((action + 0.03) / (peak + 0.03)).clip(max=1) - 1
    return {"usable": usable_term(collection.usable), "action": ACTION_WEIGHT * lull}
