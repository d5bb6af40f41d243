"""The one search: a beam over whole edits, which grow a shot at a time.

With a width of 1 it takes the best next shot again and again, which is the paper's Algorithm 1. A state never
changes, so the edits in the beam share their past, and going back is keeping an earlier state.
"""

from collections.abc import Callable, Iterable, Sequence
from heapq import nlargest
from operator import itemgetter
from typing import Protocol, TypeVar

S = TypeVar("S")
Rank = float  # of an edit so far; higher is better


class Choosing(Protocol[S]):
    """A run of shots. `Section` cuts them from footage, and the order job draws them from a timeline."""

    def choices(self, state: S, since: S) -> Sequence[tuple[Rank, Callable[[], S]]]:
        """Each way to add a shot to a run that began at `since`, the best first. None when it is over.

        Adding a shot runs the network, so a choice is made only if it stays in the beam.
        """
        ...


def search(
    state: S,
    sections: Iterable[Choosing[S] | Callable[[S], Choosing[S]]],
    width: int = 1,
    lacks: Callable[[S], float] = lambda _: 0,
) -> S:
    """The best edit that goes on from `state` through each section in turn.

    A section may be a function of the state that reaches it, such as one that takes what time is left.
    Of the finished edits, one that `lacks` less beats any other.
    """
    beam: list[tuple[Rank, S]] = [(0.0, state)]
    for plan in sections:
        growing = [(rank, state, state, plan(state) if callable(plan) else plan) for rank, state in beam]
        beam = []
        while growing:
            options = []
            for rank, state, since, section in growing:
                if not (choices := section.choices(state, since)):
                    beam.append((rank, state))
                options += [(*choice, since, section) for choice in choices[:width]]
            best = nlargest(width, options, itemgetter(0))
            growing = [(rank, add(), since, section) for rank, add, since, section in best]
        beam = nlargest(width, beam, itemgetter(0))
    return min((state for _, state in beam), key=lacks)


def fullest(attempts: Iterable[S], lacks: Callable[[S], float]) -> S:
    """The first of several searches that `lacks` nothing, or else the one that lacks least."""
    made = []
    for attempt in attempts:
        if not lacks(attempt):
            return attempt
        made.append(attempt)
    return min(made, key=lacks)
