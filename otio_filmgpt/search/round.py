"""One round of Algorithm 1: all that a score needs in order to propose the next shot."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.model.scorer import Scorer, ShotScores
from otio_filmgpt.model.sequence import ShotTokens
from otio_filmgpt.search.room import Rules
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.state import History, heard


@dataclass(frozen=True)
class Candidate:
    """An anchor with every legal length scored."""

    anchor: int
    frames: NDArray[np.int64]  # [lengths] in timeline frames
    steps: NDArray[np.int64]  # [lengths]
    scores: ShotScores


@dataclass
class Round:
    history: History
    rules: Rules
    rate: Fraction
    rng: np.random.Generator
    anchors: NDArray[np.int64]  # the steps that a shot may start on

    @property
    def collection(self) -> Collection:
        return self.history.collection

    @property
    def scorer(self) -> Scorer:
        return self.collection.model.scorer

    @cached_property
    def strings(self) -> NDArray[np.int64]:
        """[anchors, depth]: each anchor's opening and first steps."""
        depth = min(
            self.collection.model.profile.decoding.anchor_steps, self.rules.room_steps[self.anchors].min()
        )
        steps = self.collection.step_tokens[self.anchors[:, None] + np.arange(depth)]
        return np.concatenate([self.history.openings(self.anchors), steps.reshape(len(steps), -1)], axis=1)

    def score_lengths(self, rows: list[int]) -> dict[int, Candidate]:
        """Step 2's one pass, for those of these rows of `anchors` that have a legal length."""
        collection, slots = self.collection, self.scorer.sequencer.vocabulary.opening_length
        legal, shots = {}, []
        for row in rows:
            anchor = int(self.anchors[row])
            if len(frames := self.rules.lengths(anchor)):
                legal[row] = (anchor, frames, steps := self.rules.steps(anchor, frames))
                number, span = collection.take_of[anchor], anchor + np.arange(steps[-1])
                sound = self.scorer.sequencer.sound_by_step(
                    collection.takes[number].sound, span - collection.first_step[number]
                )
                sound = heard(self.rules.request.sound, sound)
                shots.append(ShotTokens(self.strings[row, :slots], collection.step_tokens[span], sound))
        scores = self.scorer.score_shots(self.history.context, shots)
        return {
            row: Candidate(*parts, score) for (row, parts), score in zip(legal.items(), scores, strict=True)
        }

    def shot(self, candidate: Candidate, length: int, terms: dict[str, float], **notes: object) -> Shot:
        """The candidate at the `length`th of its lengths."""
        collection, anchor = self.collection, candidate.anchor
        take = collection.takes[collection.take_of[anchor]]
        last = anchor + candidate.steps[length] - 1
        notes["scored_frames"] = [int(collection.frame[anchor]), int(collection.end_frame[last])]
        if opening := self.scorer.sequencer.vocabulary.describe(self.history.openings(np.array([anchor]))[0]):
            notes["opening"] = opening
        return Shot(take, int(self.rules.start_frame[anchor]), int(candidate.frames[length]), terms, notes)
