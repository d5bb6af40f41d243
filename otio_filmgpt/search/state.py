"""An edit so far, as FilmGPT and the rules each remember it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.footage.collection import Collection, Stretch
from otio_filmgpt.model.relations import MEMORY_SHOTS, compare_shot, relation_codes
from otio_filmgpt.model.scorer import Context
from otio_filmgpt.model.weights import Weights
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.search.shot import Shot

SAME_SETUP_S = 60  # within one take and this close, a cut jumps however the picture has moved
_CONTEXT_SHOTS = 64  # earlier ones are past the network's reach


@dataclass(frozen=True)
class State:
    """Each method gives a new state. Arrays have a row for each step of the collection."""

    collection: Collection
    rate: Fraction  # the timeline's
    pace_s: float
    seed: int  # with the number of shots so far, it fixes every random draw
    context: Context
    free: NDArray[np.bool_]  # usable, within the marks and not yet shown
    jumps: NDArray[np.bool_]  # would be a jump cut from the last shot
    take_uses: NDArray[np.float32]  # shots so far from the same take
    setup_uses: NDArray[np.float32]  # shots so far from the same set-up
    recent: tuple[ContextShot, ...] = ()  # the latest last
    same: tuple[NDArray[np.int8], ...] = ()  # [place and set-up, steps] for each of those, the latest first
    shots: tuple[Shot, ...] = ()  # that the search has cut
    score: float = 0.0  # their total
    faults: int = 0

    @classmethod
    def start(cls, collection: Collection, rate: Fraction, pace_s: float, seed: int = 0) -> "State":
        none, context = np.zeros(len(collection), np.float32), collection.model.scorer.start(pace_s)
        return cls(collection, rate, pace_s, seed, context, collection.offered, none > 0, none, none)

    @property
    def weights(self) -> Weights:
        return self.collection.model.description.weights

    def stretch(self, shot: Shot) -> Stretch:
        return Stretch(self.collection.takes.index(shot.take), shot.start_frame, shot.end_frame)

    def after(self, shot: Shot, sound: NDArray[np.float32] | None = None) -> "State":
        """With one more shot in the edit. `sound` plays under it in place of its own."""
        stretch = self.stretch(shot)
        shown = replace(ContextShot.of(self.collection, *stretch), sound=sound)
        return replace(
            self.spending([stretch]).following([shown]),
            shots=(*self.shots, shot),
            score=self.score + shot.score,
            faults=self.faults + len(shot.why.faults),
        )

    def spending(self, stretches: Iterable[Stretch]) -> "State":
        """With these frames no longer on offer."""
        return replace(self, free=self.free & ~self.collection.steps_within(stretches))

    def following(self, shots: Sequence[ContextShot]) -> "State":
        """With the viewer having just seen these shots."""
        state, model = self, self.collection.model
        for shot in shots[-_CONTEXT_SHOTS:]:
            same, jumps, own = self.against(shot)
            state = replace(
                state,
                context=model.scorer.extend(state.context, [shot.tokens(model, state.recent)]),
                jumps=jumps,
                take_uses=state.take_uses + own,
                setup_uses=state.setup_uses + (same[1] == 1),
                recent=(*state.recent, shot)[-MEMORY_SHOTS:],
                same=(same, *state.same)[:MEMORY_SHOTS],
            )
        return state

    def restarted(self) -> "State":
        """As if the viewer had seen nothing, but with the same footage spent."""
        context = self.collection.model.scorer.start(self.context.cursor.pace_s)
        return replace(self, context=context, jumps=np.zeros_like(self.jumps), recent=(), same=())

    def paced(self, pace_s: float) -> "State":
        """With FilmGPT told to cut at another pace from here on."""
        return replace(
            self, context=replace(self.context, cursor=replace(self.context.cursor, pace_s=pace_s))
        )

    @cached_property
    def place_doubt(self) -> NDArray[np.floating]:
        """The doubt that each step shares the last shot's place, or NaN if it is not said to."""
        looks = self.recent[-1].looks if self.recent else None
        if looks is None:
            return np.full(len(self.collection), np.nan)
        tokenizer, all_looks = self.collection.model.picture, self.collection.look
        doubts = [tokenizer.place_doubt(all_looks, looks[at]) for at in (len(looks) // 2, -1)]
        return np.where(self.same[0][0] == 1, np.min(doubts, axis=0), np.nan)

    def openings(self, anchors: NDArray[np.int64]) -> NDArray[np.int64]:
        """[anchors, opening length]: the opening that a shot would have if it came next."""
        same = np.zeros((2, len(anchors), len(self.same)), np.int8)
        for column, against in enumerate(self.same):
            same[:, :, column] = against[:, anchors]
        vocabulary = self.collection.model.sequencer.vocabulary
        return vocabulary.opening(self.collection.codes[anchors], relation_codes(*same))

    def jumps_with(self, shot: ContextShot) -> NDArray[np.bool_]:
        """The steps that would make a jump cut with the end of this shot."""
        return self.against(shot)[1]

    def against(self, shot: ContextShot) -> tuple[NDArray[np.int8], NDArray[np.bool_], NDArray[np.bool_]]:
        """Whether each step shares the shot's place and set-up, would jump with it, and is of its take."""
        collection, looks = self.collection, shot.looks
        own = np.zeros(len(collection), bool)
        if shot.take is None or looks is None:
            return np.full((2, len(collection)), UNKNOWN, np.int8), own, own
        place, setup = compare_shot(collection.model.picture, collection.look, looks)
        jumps = setup.copy()
        if file := collection.file_of(shot.take.info.path):
            steps = collection.steps_of(file.take_number)
            # A timeline's shot counts its steps from the head of its own file.
            head = (
                0 if shot.take.info.parts else round(file.first_frame * collection.rate_hz / file.info.rate)
            )
            own[steps] = True
            jumps |= collection.retakes_of(file.take_number)[collection.take_of] & ~own
            apart = np.abs(np.arange(steps.stop - steps.start) - head - shot.steps[-1])
            jumps[steps] |= place[steps] | (apart < SAME_SETUP_S * collection.rate_hz)
        return np.stack([place, setup]).astype(np.int8), jumps, own
