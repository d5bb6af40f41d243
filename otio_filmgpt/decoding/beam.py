"""Step 1 of Algorithm 1: beam search over the token strings that the footage really holds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.scoring.scorer import Context, Scorer
from otio_filmgpt.tokens.sequence import ShotTokens

# From all tokens' log-probabilities, those that may come next and the depth, to what each adds to a score.
Weigh = Callable[[NDArray[np.float64], NDArray[np.int64], int], NDArray[np.float64]]


@dataclass(frozen=True)
class Found:
    row: int  # of `strings`
    log_prob: float
    noise: float


@dataclass(frozen=True)
class _Beam:
    rows: NDArray[np.int64]  # the anchors that match so far, the best prior first
    log_prob: float
    perturbed: float


def search(
    scorer: Scorer,
    context: Context,
    strings: NDArray[np.int64],
    width: int,
    *,
    prior: NDArray[np.float64] | None = None,
    weigh: Weigh = lambda log_probs, tokens, _: log_probs[tokens],
    rng: np.random.Generator | None = None,
) -> list[Found]:
    """The best `width` anchors, given the tokens [anchors, depth] that each begins with.

    The search ends when every beam has one anchor, or at the strings' end, where a beam's anchor is the
    one with the best `prior`. That prior also counts towards keeping a beam. With `rng`, the beams are a
    sample without replacement from the model instead of its likeliest strings.
    """
    prior = np.zeros(len(strings)) if prior is None else prior
    beams = [_Beam(np.argsort(-prior, kind="stable"), 0.0, 0.0)]
    for depth in range(strings.shape[1]):
        if depth and all(len(beam.rows) == 1 for beam in beams):
            break
        shots = [_as_shot(scorer, context, strings[beam.rows[0]]) for beam in beams]
        rows = [scorer.sequencer.segment(context.cursor, shot)[: depth + 1] for shot in shots]
        options = []
        for beam, log_probs in zip(beams, scorer.log_probs(context, rows), strict=True):
            tokens, best = np.unique(strings[beam.rows, depth], return_index=True)
            totals = beam.log_prob + weigh(log_probs[-1].astype(np.float64), tokens, depth)
            perturbed = _perturb(totals, beam.perturbed, rng) if rng else totals
            keys = perturbed + prior[beam.rows[best]]
            options += [
                (keys[i], beam, tokens[i], totals[i], perturbed[i])
                for i in np.argsort(-keys, kind="stable")[:width]
            ]
        options.sort(key=lambda option: -option[0])
        beams = [
            _Beam(beam.rows[strings[beam.rows, depth] == token], total, noisy)
            for _, beam, token, total, noisy in options[:width]
        ]
    return [
        Found(int(beam.rows[0]), float(beam.log_prob), float(beam.perturbed - beam.log_prob))
        for beam in beams
    ]


def _as_shot(scorer: Scorer, context: Context, string: NDArray[np.int64]) -> ShotTokens:
    vocabulary = scorer.sequencer.vocabulary
    steps = string[vocabulary.opening_length :].reshape(-1, vocabulary.step_length)
    # A beam stands for many anchors with as many sounds, so it hears the edit's last sound go on.
    return ShotTokens(
        string[: vocabulary.opening_length], steps, context.cursor.sound[-1:].repeat(len(steps), axis=0)
    )


def _perturb(log_probs: NDArray[np.float64], parent: float, rng: np.random.Generator) -> NDArray[np.float64]:
    """Add Gumbel noise, conditioned so that the best child scores what its parent did."""
    noisy = log_probs + rng.gumbel(size=len(log_probs))
    with np.errstate(divide="ignore"):  # the best child's second term is log 0
        return -np.logaddexp(-parent, -noisy + np.log1p(-np.exp(noisy - noisy.max())))
