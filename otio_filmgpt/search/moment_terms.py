"""The terms that find a take's best moment, for a cut that may choose among many."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.take import Take
from otio_filmgpt.search.slot import Nats, Term
from otio_filmgpt.search.state import State

_WIDEST = 6  # the long shot, among the sizes from the closest
_TASTE_S = 2
_USUAL_DIP = 1.5  # in the log-odds of being usable, which any movement causes


def breadth(collection: Collection) -> Nats:
    """[steps]: the shot's size, from 0 for the closest."""
    sizes = collection.model.profile.layout.features.get("size")
    names = sizes[:-1] if isinstance(sizes, list) else []  # the last is "no size"
    return collection.named("size", {name: min(number, _WIDEST) for number, name in enumerate(names)})


def wide(state: State) -> Term:
    """For a shot that opens a scene or closes the edit."""
    return Term("wide", shown=state.weights.wide * (breadth(state.collection) / _WIDEST - 1))


def people(state: State) -> Term:
    return Term(
        "people",
        shown=-state.weights.people
        * state.collection.named("content", {"object": 0.5, "place": 1, "graphics": 1}),
    )


def orientation(state: State, shown: Sequence[Take]) -> Term:
    """Upright and level pictures do not mix. The timeline's own shots say which it is, or else most takes."""

    def lean(take: Take) -> int:
        width, height = take.info.display_size_px
        return int(np.sign(width - height))

    collection = state.collection
    usual = 1 if sum(map(lean, shown or collection.takes)) >= 0 else -1
    astray = np.array([{usual: 0, 0: 0.2, -usual: 1}[lean(take)] for take in collection.takes])
    return Term("orientation", shown=-state.weights.orientation * astray[collection.take_of])


def whole_action(state: State) -> Term:
    """A shot should start before a movement does, and end once it is over."""
    collection, firsts = state.collection, state.collection.first_step[:-1]
    action = np.convolve(collection.action, np.ones(3) / 3, "full")[1:-1]
    low, high = (extreme.reduceat(action, firsts)[collection.take_of] for extreme in (np.minimum, np.maximum))
    # A take that is as lively throughout has no better place to cut than any other.
    nats = -state.weights.whole_action * (action - low) / (high - low + 0.1)

    def ending(step: int, frames: NDArray[np.int64]) -> Nats:
        ends = step + frames * collection.rate_hz / float(state.rate) - 0.5
        last = collection.first_step[collection.take_of[step] + 1]
        return np.interp(ends, np.arange(step, last), nats[step:last])

    return Term("whole_action", start=nats, length=ending)


def worst_moment(state: State) -> Term:
    """A second of blur spoils a shot however long it is, so this is not averaged over the shot."""
    collection = state.collection
    best = np.maximum.reduceat(collection.usable, collection.first_step[:-1])[collection.take_of]
    nats = -state.weights.worst_moment * (best - collection.usable - _USUAL_DIP).clip(0)

    def ending(step: int, frames: NDArray[np.int64]) -> Nats:
        steps = np.ceil(frames * collection.rate_hz / float(state.rate)).astype(int)
        worst = np.minimum.accumulate(nats[step : step + steps.max()])
        return worst[(steps - 1).clip(0, len(worst) - 1)] - nats[step]

    return Term("usable", start=nats, length=ending)


def taste(state: State, best: State) -> Term:
    """What makes a seed's edit another one: a liking of its own, and a dislike of what the `best` shows.

    It does not change as the edit grows, so the search still finds a best edit and not a lucky one.
    """
    collection, rng = state.collection, np.random.default_rng([state.seed, 2])
    steps = _TASTE_S * collection.rate_hz
    liking = rng.normal(size=len(collection) // steps + 1).repeat(steps)[: len(collection)]
    liking += rng.normal(size=len(collection.takes))[collection.take_of]
    shown = collection.steps_within(map(best.stretch, best.shots))
    return Term("chance", shown=state.weights.taste * liking - state.weights.another * shown)
