"""A run of shots for the search to cut: its length, its footage, and the rules that it is cut by."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.search.propose import propose
from otio_filmgpt.search.search import Rank
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Constraint, Judge, Slot, Term
from otio_filmgpt.search.state import State

_RUNNERS_UP = 3


@dataclass(frozen=True)
class Section:
    """Lengths are frames of the timeline. With neither `frames` nor `shots`, a constraint must end it."""

    shortest: int  # of a shot
    longest: int
    frames: int | None = None
    shots: int | None = None
    at_frame: int | None = None  # by default, where the last shot ended
    footage: NDArray[np.bool_] | bool = True  # [steps]
    constraints: tuple[Constraint, ...] = ()  # the last is the first to yield
    terms: tuple[Judge, ...] = ()
    fixed: Shot | None = None  # its only shot, which the search scores but cannot change
    sound: Callable[[Slot], NDArray[np.float32]] | None = None  # [steps, sound width] under the next shot
    pace_at: Callable[[int], float] | None = None  # seconds, where it changes along the timeline
    ends_before: Callable[[State, Slot, Shot], object] = lambda *_: False  # rather than go on with that shot
    openings: int | None = None  # to weigh for each shot; by default the profile's beam
    temperature: float = 0.0  # of the draw among them; at 0 the best always wins

    def ruled(self, *constraints: Constraint, terms: Sequence[Judge] = (), **changes: Any) -> "Section":
        """A copy with more rules. These constraints hold out longer than those that it has."""
        return replace(
            self, constraints=(*constraints, *self.constraints), terms=(*self.terms, *terms), **changes
        )

    def typical(self, state: State) -> int:
        """The length of a usual shot."""
        return min(max(round(state.pace_s * state.rate), self.shortest), self.longest)

    def candidates(self, state: State) -> list[Shot]:
        """The shots that could open it, the best first."""
        shots = self._best_legal(state, state)[2]
        return [_with_runners_up(shot, shots) for shot in shots]

    def choices(self, state: State, since: State) -> list[tuple[Rank, Callable[[], State]]]:
        paced, slot, shots = self._best_legal(state, since)

        def add(shot: Shot) -> State:
            return paced.after(_with_runners_up(shot, shots), self.sound(slot) if self.sound else None)

        def rank(shot: Shot) -> Rank:
            """By the mean, so that an edit gains nothing by having more shots or fewer."""
            faults = state.weights.fault * (state.faults + len(shot.why.faults))
            return (state.score + shot.score - faults) / (len(state.shots) + 1)

        return [
            (rank(shot), partial(add, shot))
            for shot in takewhile(lambda shot: not self.ends_before(state, slot, shot), shots)
        ]

    def _best_legal(self, state: State, since: State) -> tuple[State, Slot, list[Shot]]:
        """The strictest slot that any shot fits, with those shots and the state that they were scored in."""
        slot = self._slot(state, since)
        if slot.remaining == 0 or len(slot.made) == (1 if self.fixed else self.shots):
            return state, slot, []
        state = state.paced(self.pace_at(slot.at_frame)) if self.pace_at else state
        slot = slot.judged(*(term if isinstance(term, Term) else term(state, slot) for term in self.terms))
        for legal in _narrowed(state, slot, self.constraints):
            sound = self.sound(legal) if self.sound else None
            if shots := propose(state, legal, sound, self.openings, 0 if self.fixed else self.temperature):
                return state, legal, [shot.noting(must=True) for shot in shots] if self.fixed else shots
        return state, slot, [replace(self.fixed, at_frame=slot.at_frame)] if self.fixed else []

    def _slot(self, state: State, since: State) -> Slot:
        first = self.at_frame
        if first is None:
            first = since.shots[-1].until_frame if since.shots else 0
        made = state.shots[len(since.shots) :]
        slot = Slot(
            made[-1].until_frame if made else first,
            self.shortest,
            self.longest,
            state.free & self.footage,
            made,
        )
        if self.fixed:
            collection, (number, start, _) = state.collection, state.stretch(self.fixed)
            anchor = int(collection.touching(number, start, start + 1).stop - 1)
            slot = replace(
                slot, shortest=self.fixed.frames, longest=self.fixed.frames, start_frames={anchor: start}
            )
            return replace(
                slot, footage=collection.take_of == number, starts=np.arange(len(collection)) == anchor
            )
        if self.frames is None:
            return slot
        # A section that is shorter than the shortest shot still gets its one shot.
        remaining = first + self.frames - slot.at_frame
        return replace(slot, remaining=remaining, shortest=min(self.shortest, remaining))


def _narrowed(state: State, slot: Slot, constraints: Sequence[Constraint]) -> Iterator[Slot]:
    """Every way to meet the constraints, the strictest first."""
    if not constraints:
        yield slot
    else:
        for legal in constraints[0](state, slot):
            yield from _narrowed(state, legal, constraints[1:])


def _with_runners_up(shot: Shot, ranked: Sequence[Shot]) -> Shot:
    others = [
        {
            "path": str(other.first_file[0]),
            "start_s": float(other.first_file[1] / other.take.info.rate),
            "duration_s": float(other.frames / other.rate),
            "score": round(other.score, 2),
        }
        for other in one_a_take([shot, *ranked])[1 : 1 + _RUNNERS_UP]
    ]
    return shot.noting(runners_up=others)


def one_a_take(shots: Sequence[Shot]) -> list[Shot]:
    """The first shot of each take."""
    firsts = {shot.take: shot for shot in reversed(shots)}
    return [firsts[take] for take in dict.fromkeys(shot.take for shot in shots)]
