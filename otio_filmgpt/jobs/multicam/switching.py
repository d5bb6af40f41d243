"""The paper's section 5.3: the search, allowed only the frames that are due on the event's clock."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.arrays import runs
from otio_filmgpt.core.edit import Why
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.jobs.multicam.event import Event
from otio_filmgpt.jobs.multicam.lookahead import Lookahead
from otio_filmgpt.search.options import usual_section
from otio_filmgpt.search.search import search
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Slot, Term
from otio_filmgpt.search.state import State

_MOST_REGRET = 5.0  # nats that FilmGPT may give up for the sake of one shot's rhythm and grammar
_WINDOW_S = 180
_RESTED_S = 25.0


@dataclass(frozen=True)
class Directions:
    """What the search is held to. Lengths are frames."""

    allowed: NDArray[np.bool_]  # [cameras, frames]
    terms: Mapping[str, NDArray[np.float32]]  # each [cameras, frames]
    moments: NDArray[np.float32]  # [frames]
    paces_s: NDArray[np.float64]  # [frames]
    rested: NDArray[np.float64]  # [frames]: the merit of a camera that has long been off screen
    sound: NDArray[np.float32]  # [steps, sound width]
    shortest: int
    longest: int


@dataclass(frozen=True)
class Switch:
    camera: int
    first: int
    end: int
    why: Why


def switch(event: Event, directions: Directions, seed: int, reporter: Reporter) -> list[Switch]:
    """The search's work for each shot grows with the footage on offer, so it sees a window at a time."""
    merit = sum(directions.terms.values(), np.zeros(directions.allowed.shape, np.float32))
    first, reach = 0, math.ceil(_WINDOW_S * event.rate)
    state = State.start(
        event.aligned(0, reach + directions.longest), event.rate, float(directions.paces_s[0]), seed
    )
    # Sound is not cut, a cut between cameras never jumps, and the event's evidence has weighed the pictures.
    section = replace(
        usual_section(state),
        constraints=(),
        terms=(),
        openings=len(merit),
        pace_at=lambda frame: float(directions.paces_s.take(frame, mode="clip")),
        sound=partial(_sound_under, directions, state.collection.rate_hz / float(event.rate)),
    )
    with reporter.progress("Choosing cameras", int(directions.allowed.any(axis=0).sum())) as advance:
        for start, end in runs(directions.allowed.sum(axis=0) > 0):
            part, at = np.s_[..., start:end], start
            limits = directions.shortest, directions.longest
            ahead = Lookahead(merit[part], directions.allowed[part], directions.moments[part], *limits)
            while at < end:
                if at > first + reach:
                    first, state = at, _moved(state, event, at, reach + directions.longest)
                due = partial(_on_the_clock, directions, ahead, start, min(end, first + reach + 1), first)
                state = search(state, [section.ruled(due, at_frame=at)])
                advance(state.shots[-1].until_frame - at)
                at = state.shots[-1].until_frame
    switches: list[Switch] = []
    for shot in state.shots:
        camera, (at, end) = _camera(state, shot), (shot.at_frame, shot.until_frame)
        if switches and (switches[-1].camera, switches[-1].end) == (camera, at):
            switches[-1] = replace(switches[-1], end=end)
        else:
            shown = {
                name: round(float(t[camera, at:end].sum()), 3) + 0.0 for name, t in directions.terms.items()
            }
            switches.append(
                Switch(camera, at, end, Why(shot.why.terms, opening=shot.why.opening or {}, evidence=shown))
            )
    return switches


def _on_the_clock(
    directions: Directions, ahead: Lookahead, start: int, stop: int, first: int, state: State, slot: Slot
) -> Iterator[Slot]:
    """A shot starts on the frame that is due, and gives up little against the best that can still be done.

    `ahead` counts from `start` and the collection from `first`. No shot starts at `stop` or later.
    """
    collection, at = state.collection, slot.at_frame
    if at >= stop:
        return
    totals = np.stack([ahead.totals(at - start, camera) for camera in range(len(collection.takes))])
    if at > start:
        totals[_camera(state, state.shots[-1])] += ahead.staying(directions.moments[at])
    totals -= totals.max()
    totals[totals < -_MOST_REGRET] = -np.inf
    best, lengths = totals.max(axis=1), np.flatnonzero(np.isfinite(totals).any(axis=0))
    anchors = [
        int(collection.touching(int(c), at - first, at - first + 1).start)
        for c in np.flatnonzero(np.isfinite(best))
    ]
    rested = np.ones(len(best))
    for shot in state.shots[-math.ceil(_RESTED_S * state.rate / directions.shortest) - 1 :]:
        rested[_camera(state, shot)] = min((at - shot.until_frame) / float(state.rate) / _RESTED_S, 1)
    # The clock alone keeps a frame from coming twice, and a shot may start in the step that one ended in.
    yield replace(
        slot,
        shortest=int(lengths[0]),
        longest=int(lengths[-1]),
        footage=np.ones(len(collection), bool),
        starts=np.isin(np.arange(len(collection)), anchors),
        start_frames=dict.fromkeys(anchors, at - first),
    ).judged(
        Term("moment", length=lambda step, frames: totals[c := collection.take_of[step], frames] - best[c]),
        Term("event", shown=np.nan_to_num(best, neginf=0)[collection.take_of]),
        Term("rested", shown=directions.rested[at] * (rested - 1)[collection.take_of]),
    )


def _sound_under(directions: Directions, steps_a_frame: float, slot: Slot) -> NDArray[np.float32]:
    first, last = (
        math.ceil(frame * steps_a_frame - 1e-9) for frame in (slot.at_frame, slot.at_frame + slot.longest)
    )
    return directions.sound[first : last + 2]


def _camera(state: State, shot: Shot) -> int:
    """Each window has takes of its own, but a camera's always bear the same path."""
    return [take.info.path for take in state.collection.takes].index(shot.take.info.path)


def _moved(state: State, event: Event, first: int, frames: int) -> State:
    """On a later window, whose steps must know how they stand to the latest shots."""
    fresh = State.start(event.aligned(first, first + frames), state.rate, state.pace_s, state.seed)
    return replace(fresh.following(state.recent), context=state.context, shots=state.shots)
