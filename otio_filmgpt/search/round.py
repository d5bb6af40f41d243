"""What both profiles' scores need in one round of Algorithm 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.edit import Why
from otio_filmgpt.model.scorer import ShotScores
from otio_filmgpt.model.sequence import ShotTokens
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.search.room import Room
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Nats, Slot
from otio_filmgpt.search.state import State


@dataclass(frozen=True)
class Candidate:
    """An anchor with every legal length scored."""

    anchor: int
    frames: NDArray[np.int64]  # [lengths] in frames of the timeline
    steps: NDArray[np.int64]  # [lengths]
    scores: ShotScores


@dataclass(frozen=True)
class Round:
    state: State
    slot: Slot
    room: Room
    anchors: NDArray[np.int64]  # those of the room that are still to be tried
    sound: NDArray[np.float32] | None  # [steps, sound width] that plays in place of the takes' own
    width: int  # of the beam over openings
    temperature: float

    @cached_property
    def strings(self) -> NDArray[np.int64]:
        """[anchors, depth]: each anchor's opening and first steps."""
        collection = self.state.collection
        depth = min(collection.model.profile.decoding.anchor_steps, self.room.steps[self.anchors].min())
        steps = collection.step_tokens[self.anchors[:, None] + np.arange(depth)]
        return np.concatenate([self.state.openings(self.anchors), steps.reshape(len(steps), -1)], axis=1)

    def chance(self, count: int) -> Nats:
        """Gumbel noise: the best of several noisy scores is a draw in proportion to their odds."""
        rng = np.random.default_rng([self.state.seed, len(self.state.shots), 1])
        return self.temperature * rng.gumbel(size=count) if self.temperature else np.zeros(count)

    def score_lengths(self, rows: list[int]) -> dict[int, Candidate]:
        """Step 2's one pass, for those of these rows of `anchors` that have a legal length."""
        collection, model = self.state.collection, self.state.collection.model
        legal, shots = {}, []
        for row in rows:
            anchor = int(self.anchors[row])
            if len(frames := self.room.lengths(anchor)):
                legal[row] = (anchor, frames, steps := self.room.steps_shown(anchor, frames))
                number, span = collection.take_of[anchor], anchor + np.arange(steps[-1])
                shown = ContextShot(
                    collection.takes[number], span - collection.first_step[number], self.sound
                )
                opening = self.strings[row, : model.sequencer.vocabulary.opening_length]
                shots.append(ShotTokens(opening, collection.step_tokens[span], shown.heard(model)))
        scores = model.scorer.score_shots(self.state.context, shots)
        return {
            row: Candidate(*parts, score) for (row, parts), score in zip(legal.items(), scores, strict=True)
        }

    def shot(self, candidate: Candidate, length: int, own_terms: dict[str, float]) -> Shot:
        """The candidate at the `length`th of its lengths, with the slot's terms added to the score's own."""
        collection, anchor, terms = self.state.collection, candidate.anchor, dict(own_terms)
        end, frames = anchor + candidate.steps[length], candidate.frames[length : length + 1]
        for term in self.slot.terms:
            nats = 0 if term.shown is None else term.shown[anchor:end].mean()
            nats += 0 if term.start is None else term.start[anchor]
            nats += term.length(anchor, frames)[0] if term.length else 0
            terms[term.name] = terms.get(term.name, 0) + float(nats)
        opening = collection.model.sequencer.vocabulary.describe(self.state.openings(np.array([anchor]))[0])
        scored = int(collection.frame[anchor]), int(collection.end_frame[end - 1])
        take, start = collection.takes[collection.take_of[anchor]], int(self.room.start_frame[anchor])
        why = Why(terms, opening=opening or None, scored_frames=scored)
        return Shot(take, start, int(frames[0]), self.state.rate, self.slot.at_frame, why)
