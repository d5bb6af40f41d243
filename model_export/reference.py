"""Algorithm 1 as the paper prints it: eager torch, no cache, one pass for each question asked.

It exists to be compared with `otio_filmgpt.search`, and adds only what any decoder must: the paper's
optional rule that no frame comes twice, and a depth at which the beam stops if anchors still share tokens.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from otio_filmgpt.footage.take import Take
from otio_filmgpt.model.sequence import Sequencer, ShotTokens, stack
from otio_filmgpt.model.vocabulary import CUT
from otio_filmgpt_export.network import FilmGPT

Position = tuple[int, int]  # a take and a step in it


@torch.no_grad()
def log_probs(network: FilmGPT, shots: Sequence[ShotTokens], pace_s: float | None) -> NDArray[np.float32]:
    """Next-token log-probabilities [tokens, vocabulary] over a whole edit."""
    sequencer = Sequencer(network.profile)
    batch = stack([sequencer.sequence(sequencer.start(pace_s), shots)])
    return (
        network(**{name: torch.from_numpy(array) for name, array in batch.items()})[0].log_softmax(-1).numpy()
    )


@dataclass
class LiteralDecoder:
    """For layouts with no opening tokens, like the paper's."""

    network: FilmGPT
    takes: Sequence[Take]
    pace_s: float
    shortest_steps: int
    longest_steps: int

    def __post_init__(self) -> None:
        self.sequencer = Sequencer(self.network.profile)
        self.videos = [self.sequencer.vocabulary.steps(take.picture.codes) for take in self.takes]
        self.used: set[Position] = set()
        self.edit: list[ShotTokens] = []

    def generate(self, shots: int) -> list[tuple[int, int, int]]:
        """The take, first step and length in steps of each shot."""
        chosen: list[tuple[int, int, int]] = []
        while len(chosen) < shots:
            anchors = self.constrained_beam_search()
            if not anchors:
                break
            cuts = [(*self.find_cut(anchor), anchor) for anchor in anchors]
            steps, _, (take, first) = min(cuts, key=lambda cut: cut[1])
            self.edit.append(self.extract((take, first), steps))
            self.used |= {(take, first + step) for step in range(steps)}
            chosen.append((take, first, steps))
        return chosen

    def constrained_beam_search(self) -> list[Position]:
        spec = self.network.profile.decoding
        positions = [(take, step) for take, video in enumerate(self.videos) for step in range(len(video))]
        positions = [position for position in positions if self.room(position) >= self.shortest_steps]
        if not positions:
            return []
        steps = min(spec.anchor_steps, *map(self.room, positions))
        strings = {
            position: tuple(self.extract(position, steps).steps.ravel().tolist()) for position in positions
        }

        def matches(prefix: tuple[int, ...]) -> list[Position]:
            return [position for position in positions if strings[position][: len(prefix)] == prefix]

        beam: list[tuple[tuple[int, ...], float]] = [((), 0.0)]
        for depth in range(len(strings[positions[0]])):
            if depth and all(len(matches(prefix)) == 1 for prefix, _ in beam):
                break
            extended = []
            for prefix, total in beam:
                chances = self.next_token_log_probs(matches(prefix)[0], steps, depth)
                valid = sorted({strings[position][depth] for position in matches(prefix)})
                top = sorted(valid, key=lambda token: -chances[token])[: spec.beam]
                extended += [((*prefix, token), total + float(chances[token])) for token in top]
            beam = sorted(extended, key=lambda candidate: -candidate[1])[: spec.beam]
        return [matches(prefix)[0] for prefix, _ in beam]

    def next_token_log_probs(self, position: Position, steps: int, depth: int) -> NDArray[np.float32]:
        """After `depth` tokens from `position`. Until it has an anchor, a shot has no sound of its own."""
        cursor = self.sequencer.start(self.pace_s)
        for earlier in self.edit:
            cursor = self.sequencer.advance(cursor, earlier)
        shot = self.extract(position, steps)
        shot = ShotTokens(shot.opening, shot.steps, cursor.sound[-1:].repeat(steps, axis=0))
        return log_probs(self.network, [*self.edit, shot], self.pace_s)[cursor.tokens + depth]

    def find_cut(self, position: Position) -> tuple[int, float]:
        """The length with the lowest loss for each token, its cut included, and that loss."""
        losses = {}
        for steps in range(self.shortest_steps, min(self.longest_steps, self.room(position)) + 1):
            shot = self.extract(position, steps)
            tokens = [*shot.steps.ravel(), CUT]
            chances = log_probs(self.network, [*self.edit, shot], self.pace_s)[-len(tokens) :]
            losses[steps] = -float(np.mean(chances[range(len(tokens)), tokens]))
        return min(losses.items(), key=lambda item: item[1])

    def room(self, position: Position) -> int:
        (take, first), steps = position, 0
        while first + steps < len(self.videos[take]) and (take, first + steps) not in self.used:
            steps += 1
        return steps

    def extract(self, position: Position, steps: int) -> ShotTokens:
        take, span = position[0], position[1] + np.arange(steps)
        sound = self.sequencer.sound_by_step(self.takes[take].sound, span)
        return ShotTokens(np.zeros(0, np.int64), self.videos[take][span], sound)
