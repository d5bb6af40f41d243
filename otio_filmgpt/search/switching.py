"""Cutting among angles on one event, whose sound is fixed. Each angle and length is weighed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.footage.take import Take
from otio_filmgpt.search.lookahead import Lookahead
from otio_filmgpt.search.slot import Nats, Slot, Term
from otio_filmgpt.search.state import State

# Nats that the pictures' grammar and the other terms may outweigh. In talk they only settle close calls: a
# shot of a second gives up little, so their liking for the shot before last would have the cut flicker.
_MOST_REGRET, _MOST_REGRET_IN_TALK = 5.0, 1.0
_REMEMBERED_SHOTS = 100


class Shown(NamedTuple):
    """A shot, in frames of the timeline."""

    angle: int
    first: int
    end: int


# From the shots so far, the next one's first frame and its best length on each angle: named nats [angles].
# None says that nothing times this shot, so its length is drawn as it is in other footage.
Casting = Callable[[Sequence[Shown], int, NDArray[np.int64]], Mapping[str, Nats] | None]


@dataclass(frozen=True)
class Switching:
    """A constraint. The job's own constraints say which frame of each angle is due."""

    ahead: Lookahead
    start: int  # the timeline's frame from which `ahead` counts
    angle_of: Callable[[Take], int | None]
    casting: Casting

    def __call__(self, state: State, slot: Slot) -> Iterator[Slot]:
        collection, at = state.collection, slot.at_frame
        if at >= self.start + self.ahead.frames:
            return
        shots = [
            Shown(angle, shot.at_frame, shot.until_frame)
            for shot in state.shots[-_REMEMBERED_SHOTS:]
            if shot.at_frame >= self.start and (angle := self.angle_of(shot.take)) is not None
        ]
        totals = self.ahead.choices(at - self.start, shots[-1].angle if shots else None)
        cast, best = self.casting(shots, at, totals.argmax(axis=1)), totals.max(axis=1)
        named = {"event": np.nan_to_num(best - best.max(), neginf=0), **(cast or {})}
        merit = totals + sum((cast or {}).values(), np.zeros(len(totals)))[:, None]
        by_take = [-1 if (angle := self.angle_of(take)) is None else angle for take in collection.takes]
        angles = np.array(by_take)[collection.take_of]  # [steps]
        slot = slot.judged(*(Term(name, start=nats[angles]) for name, nats in named.items()))
        for regret in (_MOST_REGRET_IN_TALK if cast else _MOST_REGRET, np.inf):
            fair = merit > merit.max() - regret
            lengths = np.flatnonzero(fair.any(axis=0))
            moments = np.where(fair, totals - np.nan_to_num(best, neginf=0)[:, None], -np.inf)
            narrowed = replace(slot, shortest=int(lengths[0]), longest=int(lengths[-1]), timed=bool(cast))
            yield narrowed.starting(fair.any(axis=1)[angles] & (angles >= 0)).judged(
                Term("moment", length=partial(_at_lengths, moments, angles))
            )


def _at_lengths(nats: Nats, angles: NDArray[np.int64], step: int, frames: NDArray[np.int64]) -> Nats:
    return nats[angles[step], frames]
