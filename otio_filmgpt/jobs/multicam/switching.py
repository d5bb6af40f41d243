"""The paper's section 5.3: the search, allowed only the frames that are due on the event's clock."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.arrays import runs
from otio_filmgpt.core.edit import Why
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.take import Take
from otio_filmgpt.jobs.multicam.event import Event
from otio_filmgpt.search.conversation import Conversation
from otio_filmgpt.search.lookahead import Lookahead
from otio_filmgpt.search.options import usual_section
from otio_filmgpt.search.search import search
from otio_filmgpt.search.slot import Nats, Slot, Term
from otio_filmgpt.search.state import State
from otio_filmgpt.search.switching import Shown, Switching

_WINDOW_S = 180
_RESTED_S, _RESTED_MERIT = 25.0, 4.0  # without which two cameras would share a whole song


@dataclass(frozen=True)
class Directions:
    """What the search is held to. Lengths are frames."""

    allowed: NDArray[np.bool_]  # [cameras, frames]
    terms: Mapping[str, NDArray[np.float32]]  # each [cameras, frames]
    moments: NDArray[np.float32]  # [frames]
    conversation: Conversation | None
    in_talk: NDArray[np.bool_]  # [frames] where the conversation's terms decide
    doubtful: NDArray[np.bool_]  # [frames] of speech whose speaker is not known
    pace_s: float  # elsewhere
    sound: NDArray[np.float32]  # [steps, sound width]
    shortest: int
    longest: int

    def casting(
        self, shots: Sequence[Shown], at: int, frames: NDArray[np.int64]
    ) -> Mapping[str, Nats] | None:
        if self.conversation and self.in_talk[at]:
            return self.conversation.casting(shots, at, frames)
        return None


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
    state = State.start(event.aligned(0, reach + directions.longest), event.rate, directions.pace_s, seed)
    camera_of = partial(_camera, [take.info.path for take in state.collection.takes])
    # Sound is not cut, a cut between cameras never jumps, and the event's evidence has weighed the pictures.
    section = replace(
        usual_section(state, temperature=float(not directions.in_talk.any())),
        constraints=(),
        terms=(),
        openings=len(merit),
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
                due = partial(_on_the_clock, directions, camera_of, first, first + reach)
                rule = Switching(ahead, start, camera_of, directions.casting)
                state = search(state, [section.ruled(due, rule, at_frame=at)])
                advance(state.shots[-1].until_frame - at)
                at = state.shots[-1].until_frame
    switches: list[Switch] = []
    for shot in state.shots:
        camera, (at, end) = camera_of(shot.take), (shot.at_frame, shot.until_frame)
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
    directions: Directions, camera_of: Callable[[Take], int], first: int, last: int, state: State, slot: Slot
) -> Iterator[Slot]:
    """A shot starts on the frame that is due, up to `last`. The collection counts from `first`."""
    collection, at = state.collection, slot.at_frame
    if at > last or at == len(directions.in_talk):
        return
    anchors = [
        int(collection.touching(c, at - first, at - first + 1).start) for c in range(len(collection.takes))
    ]
    # The clock alone keeps a frame from coming twice, and a shot may start in the step that one ended in.
    slot = replace(
        slot,
        footage=np.ones(len(collection), bool),
        starts=np.isin(np.arange(len(collection)), anchors),
        start_frames=dict.fromkeys(anchors, at - first),
    )
    rested = np.ones(len(anchors))
    for shot in state.shots[-math.ceil(_RESTED_S * state.rate / directions.shortest) - 1 :]:
        rested[camera_of(shot.take)] = min((at - shot.until_frame) / float(state.rate) / _RESTED_S, 1)
    term = Term("rested", shown=_RESTED_MERIT * (rested - 1)[collection.take_of])
    yield slot if directions.in_talk[at] else slot.judged(term)


def _sound_under(directions: Directions, steps_a_frame: float, slot: Slot) -> NDArray[np.float32]:
    first, last = (
        math.ceil(frame * steps_a_frame - 1e-9) for frame in (slot.at_frame, slot.at_frame + slot.longest)
    )
    return directions.sound[first : last + 2]


def _camera(paths: list[Path], take: Take) -> int:
    """Each window has takes of its own, but a camera's always bear the same path."""
    return paths.index(take.info.path)


def _moved(state: State, event: Event, first: int, frames: int) -> State:
    """On a later window, whose steps must know how they stand to the latest shots."""
    fresh = State.start(event.aligned(first, first + frames), state.rate, state.pace_s, state.seed)
    return replace(fresh.following(state.recent), context=state.context, shots=state.shots)
