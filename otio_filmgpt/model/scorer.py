"""FilmGPT's log-probabilities for candidates that share one key-value cache."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.runtime import Device
from otio_filmgpt.model.graphs import Batch, Past, open_graph
from otio_filmgpt.model.sequence import Cursor, Inputs, Sequencer, ShotTokens, stack
from otio_filmgpt.model.vocabulary import CUT


@dataclass(frozen=True)
class Context:
    """An edit so far. It never changes, so rewinding is going back to an earlier one."""

    cursor: Cursor
    past: Past  # the keys and values of the tokens within the window


@dataclass(frozen=True)
class ShotScores:
    tokens: NDArray[np.float32]  # the log-probability of each opening token, then of each step token
    cuts: NDArray[np.float32]  # [steps]: that of CUT after each step


class Scorer:
    def __init__(self, graph: Path, sequencer: Sequencer, device: Device = "cpu") -> None:
        self.sequencer, self._folder = sequencer, graph.parent
        self.graph = open_graph(graph, sequencer, device)

    def start(self, pace_s: float | None) -> Context:
        return Context(self.sequencer.start(pace_s), self.graph.empty)

    def extend(self, context: Context, shots: Iterable[ShotTokens]) -> Context:
        cursor, past = context.cursor, context.past
        for shot in shots:
            for _, past in self._chunks(past, self.sequencer.segment(cursor, shot)):  # noqa: B007, B020
                pass
            cursor = self.sequencer.advance(cursor, shot)
        return Context(cursor, past)

    def log_probs(self, context: Context, rows: Sequence[Inputs]) -> Iterator[NDArray[np.float32]]:
        """Next-token log-probabilities [tokens, vocabulary] for each row, as if only it came next."""
        longest = max((len(row.tokens) for row in rows), default=1)
        if longest > self.graph.run_tokens:
            for row in rows:
                yield np.concatenate([part for part, _ in self._chunks(context.past, row)])
            return
        together = min(self.graph.run_tokens // longest, self.graph.run_rows)
        for first in range(0, len(rows), together):
            group = list(rows[first : first + together])
            log_probs = self._checked(self.graph.log_probs(self._batch(group), context.past))
            yield from (padded[: len(row.tokens)] for padded, row in zip(log_probs, group, strict=True))

    def score_shots(self, context: Context, shots: Sequence[ShotTokens]) -> list[ShotScores]:
        """Score every length of each shot, in one pass."""
        rows = [self.sequencer.segment(context.cursor, shot) for shot in shots]
        return [
            ShotScores(
                _chosen(log_probs[:-1], row.tokens[1:]),
                log_probs[shot.opening.size :: shot.steps.shape[1], CUT][1:],
            )
            for shot, row, log_probs in zip(shots, rows, self.log_probs(context, rows), strict=True)
        ]

    def score_sequences(
        self, context: Context, sequences: Sequence[Sequence[ShotTokens]]
    ) -> NDArray[np.float64]:
        """The log-probability of each sequence of shots, with the cut that ends it."""
        rows = [self.sequencer.sequence(context.cursor, shots) for shots in sequences]
        marked = self.sequencer.profile.layout.mark_cuts
        return np.array(
            [
                _chosen(log_probs[:-1], row.tokens[1:]).sum(dtype=np.float64) + marked * log_probs[-1, CUT]
                for row, log_probs in zip(rows, self.log_probs(context, rows), strict=True)
            ]
        )

    def _chunks(self, past: Past, row: Inputs) -> Iterator[tuple[NDArray[np.float32], Past]]:
        """Run one row a part at a time. Yields each part's log-probabilities and the cache after it."""
        for first in range(0, len(row.tokens), self.graph.run_tokens):
            log_probs, past = self.graph.extend(
                self._batch([row[first : first + self.graph.run_tokens]]), past
            )
            yield self._checked(log_probs[0]), past

    def _checked(self, log_probs: NDArray[np.float32]) -> NDArray[np.float32]:
        if not np.isfinite(log_probs).all():
            raise FilmGPTError(f"the model in {self._folder} gives scores that are not numbers")
        return log_probs

    def _batch(self, rows: Sequence[Inputs]) -> Batch:
        """Stack the rows without the sound that no token hears, which changes no score."""
        window, heard = self.sequencer.profile.sound.window, []
        for row in rows:
            first, end = max(0, row.sound_at[0] + 1 - window), row.sound_at[-1] + 1
            if end - first < len(row.sound):
                row = replace(row, sound_at=row.sound_at - first, sound=row.sound[first:end])
            heard.append(row)
        return stack(heard)


def _chosen(log_probs: NDArray[np.float32], tokens: NDArray[np.int64]) -> NDArray[np.float32]:
    return log_probs[np.arange(len(tokens)), tokens]


def cut_chances(cut_log_probs: NDArray[np.floating], cut_weight: int) -> NDArray[np.float64]:
    """The true chance of a cut after each step. Training multiplied a cut's odds by its weight."""
    inflated = np.exp(cut_log_probs.astype(np.float64)).clip(1e-9, 1 - 1e-9)
    return inflated / (inflated + cut_weight * (1 - inflated))
