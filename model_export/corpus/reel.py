"""A reel: consecutive shots of one edited film, as codes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.model.relations import BAND_SHOTS, MEMORY_SHOTS, relation_codes
from otio_filmgpt.model.sequence import Sequencer, ShotTokens


@dataclass(frozen=True)
class Reel:
    film: str  # splits keep a film's reels together
    codes: NDArray[np.int16]  # [steps, columns]
    starts: NDArray[np.int64]  # [shots + 1]: each shot's first step, then the end
    sound: NDArray[np.floating]  # [vectors, sound width] at the profile's rate; no rows for no sound
    related: NDArray[np.int8]  # [shots, BAND_SHOTS, 2]: same place and set-up as the shot 1, 2, ... before
    scenes: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))  # shots that open one
    # [shots, 2]: a number for each place and set-up, where a table names them
    views: NDArray[np.int64] = field(default_factory=lambda: np.zeros((0, 2), np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def relations(self, order: Sequence[int]) -> NDArray[np.int16]:
        """Relation codes [shots, 2] for these shots shown in this order, with nothing before them."""
        shots = np.asarray(order)
        back = np.arange(len(shots))[:, None] - np.arange(1, MEMORY_SHOTS + 1)  # [shots, memory]
        other = shots[np.maximum(back, 0)]
        lag = np.abs(shots[:, None] - other)
        same = self.related[np.maximum(shots[:, None], other), np.clip(lag, 1, BAND_SHOTS) - 1]
        same = same * ((back >= 0) & (lag <= BAND_SHOTS))[..., None]
        return relation_codes(same[..., 0], same[..., 1])

    def shots(self, sequencer: Sequencer, order: Sequence[int]) -> list[ShotTokens]:
        """Tokens for these shots in this order. Each keeps its own sound."""
        vocabulary = sequencer.vocabulary
        openings = vocabulary.opening(self.codes[self.starts[list(order)]], self.relations(order))
        spans = [np.arange(self.starts[shot], self.starts[shot + 1]) for shot in order]
        steps = np.concatenate(spans)
        edges = np.cumsum([len(span) for span in spans])[:-1]
        tokens = np.split(vocabulary.steps(self.codes[steps]), edges)
        sounds = np.split(sequencer.sound_by_step(self.sound, steps), edges)
        return [ShotTokens(*parts) for parts in zip(openings, tokens, sounds, strict=True)]
