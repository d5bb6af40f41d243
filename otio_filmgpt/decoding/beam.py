"""Step 1 of Algorithm 1: beam search over the token strings that the footage really holds."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.scoring.scorer import Context, Scorer
from otio_filmgpt.tokens.sequence import ShotTokens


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
    prior: NDArray[np.floating] | None = None,
    temperature: float | None = None,
    rng: np.random.Generator | None = None,
) -> list[Found]:
    """The best `width` anchors, given the tokens [anchors, depth] that each begins with.

    The search ends when every beam has one anchor, or at the strings' end, where a beam's anchor is the
    one with the best `prior`. That prior also counts towards keeping a beam. With `rng`, the beams are a
    sample without replacement from the model instead of its likeliest strings.

    With a `temperature`, each token's chance is its share among those on offer. Footage offers few of all
    possible shots, and without this the commonest kind would always win. Only the place is judged against
    all its values, so that being forced to leave a scene has a cost.
    """
    prior = np.zeros(len(strings)) if prior is None else prior
    sequencer, vocabulary = scorer.sequencer, scorer.sequencer.vocabulary
    places = np.arange(vocabulary.first[0], vocabulary.unknown[0] + 1) if vocabulary.layout.relations else ()
    beams = [_Beam(np.argsort(-prior, kind="stable"), 0.0, 0.0)]
    for depth in range(strings.shape[1]):
        if depth and all(len(beam.rows) == 1 for beam in beams):
            break
        offers = [np.unique(strings[beam.rows, depth], return_index=True) for beam in beams]
        # The only token on offer has the whole share, whatever the network thinks of it.
        asks = [temperature is None or not depth or len(tokens) > 1 for tokens, _ in offers]
        shots = [_as_shot(scorer, context, strings[beam.rows[0]]) for beam in compress(beams, asks)]
        answers = scorer.log_probs(
            context, [sequencer.segment(context.cursor, s)[: depth + 1] for s in shots]
        )
        options = []
        for beam, (tokens, best), asked in zip(beams, offers, asks, strict=True):
            log_probs = next(answers)[-1].astype(np.float64) if asked else np.zeros(vocabulary.size)
            if temperature is not None:
                log_probs /= temperature
                log_probs -= np.logaddexp.reduce(log_probs[places if len(places) and not depth else tokens])
            totals = beam.log_prob + log_probs[tokens]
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
