"""Step 1 of Algorithm 1: beam search over the token strings that the footage really holds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.model.scorer import Context, Scorer
from otio_filmgpt.model.sequence import ShotTokens

# From a depth, rows of the strings and the network's log-probabilities of their tokens there: their worth.
Worth = Callable[[int, NDArray[np.int64], NDArray[np.float64]], NDArray[np.float64]]


@dataclass(frozen=True)
class _Beam:
    rows: NDArray[np.int64]  # the anchors that match so far, the best prior first
    score: float


def best_openings(
    scorer: Scorer,
    context: Context,
    strings: NDArray[np.int64],
    width: int,
    prior: NDArray[np.floating],
    worth: Worth | None = None,
) -> dict[int, float]:
    """The rows and scores of the best `width` anchors, from the tokens [anchors, depth] that they open with.

    A beam's anchor is its one with the best `prior`, which also counts towards keeping the beam. Tokens
    score their log-probability, until every beam has one anchor. With `worth` they score that, to the end.
    """
    beams = [_Beam(np.argsort(-prior, kind="stable"), 0.0)]
    answers: dict[int, NDArray[np.float32]] = {}  # by row: [tokens, vocabulary]
    for depth in range(strings.shape[1]):
        if depth and not worth and all(len(beam.rows) == 1 for beam in beams):
            break
        # A search that goes to the end reads whole strings, since a beam mostly keeps its anchor.
        length = strings.shape[1] if worth else depth + 1
        asked = [row for beam in beams if len(answers.get(row := int(beam.rows[0]), ())) <= depth]
        shots = (as_shot(scorer, context, strings[row]) for row in asked)
        inputs = [scorer.sequencer.segment(context.cursor, shot)[:length] for shot in shots]
        answers = (answers if worth else {}) | dict(
            zip(asked, scorer.log_probs(context, inputs), strict=True)
        )
        options = []
        for beam in beams:
            tokens, first = np.unique(strings[beam.rows, depth], return_index=True)
            best, log_probs = beam.rows[first], answers[beam.rows[0]][depth, tokens].astype(np.float64)
            totals = beam.score + (worth(depth, best, log_probs) if worth else log_probs)
            keys = totals + prior[best]
            options += [
                (keys[i], beam, tokens[i], totals[i]) for i in np.argsort(-keys, kind="stable")[:width]
            ]
        options.sort(key=lambda option: -option[0])
        beams = [
            _Beam(beam.rows[strings[beam.rows, depth] == token], total)
            for _, beam, token, total in options[:width]
        ]
    return {int(beam.rows[0]): float(beam.score) for beam in beams}


def as_shot(scorer: Scorer, context: Context, string: NDArray[np.int64]) -> ShotTokens:
    vocabulary = scorer.sequencer.vocabulary
    steps = string[vocabulary.opening_length :].reshape(-1, vocabulary.step_length)
    # A beam stands for many anchors with as many sounds, so it hears the edit's last sound go on.
    return ShotTokens(
        string[: vocabulary.opening_length], steps, context.cursor.sound[-1:].repeat(len(steps), axis=0)
    )
