"""A shot as FilmGPT is told of it: one that was cut, or one of an existing timeline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.take import Take
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.relations import MEMORY_SHOTS, compare_shot, relation_codes
from otio_filmgpt.model.sequence import ShotTokens


@dataclass(frozen=True)
class ContextShot:
    take: Take | None  # None where there is no picture to read, though its length still counts
    steps: NDArray[np.int64]  # the take's step that shows at each step of the timeline
    sound: NDArray[np.float32] | None = None  # [steps, sound width] that plays instead of the take's own

    @classmethod
    def of(cls, collection: Collection, take_number: int, start_frame: int, end_frame: int) -> "ContextShot":
        steps = collection.touching(take_number, start_frame, end_frame)
        own = np.arange(steps.start, steps.stop) - collection.first_step[take_number]
        return cls(collection.takes[take_number], own)

    @property
    def looks(self) -> NDArray[np.float32] | None:
        return self.take.picture.look[self.steps].astype(np.float32) if self.take else None

    def tokens(self, model: Model, earlier: Sequence["ContextShot"] = ()) -> ShotTokens:
        """Its tokens when it follows `earlier`, the latest last."""
        vocabulary, own = model.sequencer.vocabulary, self.looks
        same = np.full((2, 1, min(len(earlier), MEMORY_SHOTS)), UNKNOWN, np.int8)
        for column, other in enumerate(reversed(earlier[-MEMORY_SHOTS:])):
            if own is not None and (theirs := other.looks) is not None:
                same[:, :, column] = compare_shot(model.picture, own[:1], theirs)
        columns = len(vocabulary.layout.features) * vocabulary.layout.repeats
        codes = (
            self.take.picture.codes[self.steps] if self.take else np.full((len(self.steps), columns), UNKNOWN)
        )
        opening = vocabulary.opening(codes[:1], relation_codes(*same))[0]
        return ShotTokens(opening, vocabulary.steps(codes), self.heard(model))

    def heard(self, model: Model) -> NDArray[np.float32]:
        """[steps, sound width]. Sound that was laid under the shot falls silent where it ends."""
        if self.sound is None:
            return model.sequencer.sound_by_step(self.take.sound if self.take else np.zeros(0), self.steps)
        under = self.sound[: len(self.steps)]
        return np.pad(under, ((0, len(self.steps) - len(under)), (0, 0)))
