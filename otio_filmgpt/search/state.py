"""The edit so far, as FilmGPT and the rules each remember it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.take import Take
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.relations import MEMORY_SHOTS, compare_shot, relation_codes
from otio_filmgpt.model.scorer import Context
from otio_filmgpt.model.sequence import ShotTokens
from otio_filmgpt.search.room import offered_steps
from otio_filmgpt.search.terms import footage_terms

SAME_SETUP_S = 60  # within one take and this close, a cut jumps however the picture has moved


@dataclass(frozen=True)
class Seen:
    """A shot as the viewer sees it."""

    take: Take | None  # None where there is no picture to read: its length still counts
    steps: NDArray[np.int64]  # the take's step that shows at each step of the timeline
    sound: NDArray[np.float32] | None = None  # [steps, sound width] that plays instead of the take's own

    @property
    def looks(self) -> NDArray[np.float32] | None:
        return self.take.picture.look[self.steps].astype(np.float32) if self.take else None


def heard(under: NDArray[np.float32] | None, own: NDArray[np.float32]) -> NDArray[np.float32]:
    """A shot's sound by step: what plays `under` it, falling silent if that ends, or else its own."""
    return own if under is None else np.pad(under[: len(own)], ((0, max(0, len(own) - len(under))), (0, 0)))


def seen_tokens(model: Model, shot: Seen, earlier: list[Seen]) -> ShotTokens:
    """Tokens for a shot that follows `earlier`, the latest last."""
    sequencer, vocabulary = model.sequencer, model.sequencer.vocabulary
    same = np.zeros((2, 1, min(len(earlier), MEMORY_SHOTS)), np.int8)
    own = shot.looks
    for column, other in enumerate(reversed(earlier[-MEMORY_SHOTS:])):
        theirs = other.looks
        same[:, :, column] = (
            UNKNOWN if own is None or theirs is None else compare_shot(model.picture, own[:1], theirs)
        )
    columns = len(vocabulary.layout.features) * vocabulary.layout.repeats
    codes = shot.take.picture.codes[shot.steps] if shot.take else np.full((len(shot.steps), columns), UNKNOWN)
    sound = sequencer.sound_by_step(shot.take.sound if shot.take else np.zeros(0), shot.steps)
    sound = heard(shot.sound, sound)
    return ShotTokens(vocabulary.opening(codes[:1], relation_codes(*same))[0], vocabulary.steps(codes), sound)


@dataclass(frozen=True)
class History:
    """It never changes: each method gives a new one, so a job can try a shot and go back."""

    collection: Collection
    footage_terms: dict[str, NDArray[np.floating]]  # worked out once, since no shot changes them
    context: Context
    free: NDArray[np.bool_]  # [steps] that are usable, within the marks and not yet shown
    jumps: NDArray[np.bool_]  # [steps] that would be a jump cut from the last shot
    take_uses: NDArray[np.float32]  # [steps]: shots so far from the same take
    setup_uses: NDArray[np.float32]  # [steps]: shots so far from the same set-up
    recent: tuple[Seen, ...] = ()  # the latest last
    same: tuple[
        NDArray[np.int8], ...
    ] = ()  # [2, steps] place and set-up against each of those, the latest first

    @classmethod
    def start(cls, collection: Collection, pace_s: float | None) -> "History":
        none = np.zeros(len(collection), np.float32)
        context = collection.model.scorer.start(pace_s)
        return cls(
            collection, footage_terms(collection), context, offered_steps(collection), none > 0, none, none
        )

    def restarted(self) -> "History":
        """A new sequence with the same footage spent."""
        context = self.collection.model.scorer.start(self.context.cursor.pace_s)
        return replace(self, context=context, jumps=np.zeros_like(self.jumps), recent=(), same=())

    def spending(self, take_number: int, start_frame: int, end_frame: int) -> "History":
        """With these frames no longer on offer."""
        free = self.free.copy()
        free[self.collection.touching(take_number, start_frame, end_frame)] = False
        return replace(self, free=free)

    def following(self, shot: Seen) -> "History":
        """With one more shot on screen."""
        model = self.collection.model
        same, jumps, own = self._against(shot)
        return replace(
            self,
            context=model.scorer.extend(self.context, [seen_tokens(model, shot, list(self.recent))]),
            jumps=jumps,
            take_uses=self.take_uses + own,
            setup_uses=self.setup_uses + (same[1] == 1),
            recent=(*self.recent, shot)[-MEMORY_SHOTS:],
            same=(same, *self.same)[:MEMORY_SHOTS],
        )

    @cached_property
    def place_doubt(self) -> NDArray[np.floating]:
        """[steps]: the doubt that a step shares the last shot's place, or NaN if it is not said to."""
        looks = self.recent[-1].looks if self.recent else None
        if looks is None:
            return np.full(len(self.collection), np.nan)
        tokenizer, all_looks = self.collection.model.picture, self.collection.look
        doubts = [tokenizer.place_doubt(all_looks, looks[at]) for at in (len(looks) // 2, -1)]
        return np.where(self.same[0][0] == 1, np.min(doubts, axis=0), np.nan)

    def jumps_with(self, shot: Seen) -> NDArray[np.bool_]:
        """[steps] that would make a jump cut with the end of this shot."""
        return self._against(shot)[1]

    def openings(self, anchors: NDArray[np.int64]) -> NDArray[np.int64]:
        """[anchors, opening length]: the opening that a shot would have if it came next."""
        same = np.zeros((2, len(anchors), len(self.same)), np.int8)
        for column, against in enumerate(self.same):
            same[:, :, column] = against[:, anchors]
        return self.collection.model.sequencer.vocabulary.opening(
            self.collection.codes[anchors], relation_codes(*same)
        )

    def _against(self, shot: Seen) -> tuple[NDArray[np.int8], NDArray[np.bool_], NDArray[np.bool_]]:
        """For every step: its relation to the shot, whether a cut to it jumps, and if it is that take's."""
        collection, looks = self.collection, shot.looks
        own = np.zeros(len(collection), bool)
        if shot.take is None or looks is None:
            return np.full((2, len(collection)), UNKNOWN, np.int8), own, own
        place, setup = compare_shot(collection.model.picture, collection.look, looks)
        jumps = setup.copy()
        if (number := collection.number_of(shot.take.info.path)) is not None:
            steps = collection.steps_of(number)
            own[steps] = True
            apart = np.abs(np.arange(steps.stop - steps.start) - shot.steps[-1])
            jumps[steps] |= place[steps] | (apart < SAME_SETUP_S * collection.rate_hz)
        return np.stack([place, setup]).astype(np.int8), jumps, own
