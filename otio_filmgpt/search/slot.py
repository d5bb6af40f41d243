"""The place of the next shot. Constraints say what may go there, and terms say what would be good."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.footage.pauses import Pauses
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.state import State

Nats = NDArray[np.floating]


@dataclass(frozen=True)
class Term:
    """A named part of a shot's score. Give whichever of the four ways of counting suits it."""

    name: str
    shown: Nats | None = None  # [steps], averaged over those that the shot shows
    start: Nats | None = None  # [steps], for the one that it starts on
    # For ending a shot from this step at each of these lengths. Minus infinity forbids a length.
    length: Callable[[int, NDArray[np.int64]], Nats] | None = None
    whole: Callable[[Sequence[Shot]], Nats] | None = None  # for each finished candidate, where that is costly


@dataclass(frozen=True)
class Slot:
    """Lengths are frames of the timeline."""

    at_frame: int
    shortest: int
    longest: int
    footage: NDArray[np.bool_]  # [steps] that the shot may show
    made: tuple[Shot, ...] = ()  # the section's shots so far
    remaining: int | None = None  # the shot must end here, or leave room for another of `shortest`
    starts: NDArray[np.bool_] | bool = True  # [steps] that it may start on
    start_frames: Mapping[int, int] = field(default_factory=dict)  # by step, where it starts late in one
    pauses: Pauses | None = None  # in which both of its ends must lie
    timed: bool = False  # its terms say how long the shot lasts, so no length is drawn
    thrifty: bool = False  # footage is short, so start where free footage starts and leave no scraps
    terms: tuple[Term, ...] = ()
    faults: Mapping[str, Callable[[Shot], object]] = field(default_factory=dict)  # of rules that yielded

    def starting(self, steps: NDArray[np.bool_]) -> "Slot":
        return replace(self, starts=self.starts & steps)

    def judged(self, *terms: Term) -> "Slot":
        return replace(self, terms=(*self.terms, *terms))

    def allowing(self, fault: str, is_made: Callable[[Shot], object]) -> "Slot":
        """For a rule that yields. The fault is noted on each shot that really makes it."""
        return replace(self, faults={**self.faults, fault: is_made})

    def length_nats(self, anchor: int, frames: NDArray[np.int64]) -> Nats:
        return sum((term.length(anchor, frames) for term in self.terms if term.length), np.zeros(len(frames)))


# It gives the slot narrowed to what is legal. A rule that may yield gives several, the strictest first, and
# one that gives none ends the section.
Constraint = Callable[[State, Slot], Iterable[Slot]]
Judge = Term | Callable[[State, Slot], Term]  # a term, or a function for one that depends on the edit so far
