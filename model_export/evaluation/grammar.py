"""How well FilmGPT predicts the next shot's size and length, beside simple models fitted to the same data."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import logsumexp, ndtr

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.model.scorer import Context, Scorer, cut_chances
from otio_filmgpt.model.sequence import RHYTHM_SHOTS, ShotTokens
from otio_filmgpt_export.corpus.reel import Reel
from otio_filmgpt_export.evaluation.figure import Figure, mean_of
from otio_filmgpt_export.evaluation.ordering import contexts

_TRIGRAM_PRIOR = 20.0  # pseudo-counts that each order gives to the one below it


def _beside(model_bits: list[float], baseline_bits: list[float], baseline: str) -> dict[str, Figure]:
    gain = np.subtract(baseline_bits, model_bits)
    return {
        "filmgpt_bits": mean_of(model_bits),
        f"{baseline}_bits": mean_of(baseline_bits),
        "gain_bits": mean_of(gain),
    }


def next_size(scorer: Scorer, reels: Sequence[Reel], training: Sequence[Reel]) -> dict[str, Figure]:
    """Bits for each shot's size, given only the shots before it, against an interpolated trigram.

    The trigram counts `training`. Without any, it learns from each shot of `reels` after predicting it.
    """
    vocabulary = scorer.sequencer.vocabulary
    slot, column = vocabulary.opening_names.index("size"), list(vocabulary.layout.features).index("size")
    classes = int(vocabulary.unknown[slot] - vocabulary.first[slot])
    counts: defaultdict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
    for reel in training:
        sizes = reel.codes[reel.starts[:-1], column].tolist()
        for index, order in product(range(len(sizes)), range(3)):
            if order <= index and sizes[index] != UNKNOWN:
                counts[tuple(sizes[index - order : index])][sizes[index]] += 1
    model_bits, trigram_bits = [], []
    for reel in reels:
        sizes = reel.codes[reel.starts[:-1], column].tolist()
        for index, (context, shot) in enumerate(contexts(scorer, reel)):
            if sizes[index] == UNKNOWN:
                continue
            chance = 1 / classes
            for order in range(min(index, 2) + 1):
                seen = counts[tuple(sizes[index - order : index])]
                chance = (seen[sizes[index]] + _TRIGRAM_PRIOR * chance) / (seen.total() + _TRIGRAM_PRIOR)
                seen[sizes[index]] += not training
            trigram_bits.append(-math.log2(chance))
            model_bits.append(-_marginal(scorer, context, shot, slot)[sizes[index]] / math.log(2))
    return _beside(model_bits, trigram_bits, "trigram")


def _marginal(scorer: Scorer, context: Context, shot: ShotTokens, slot: int) -> np.ndarray:
    """Log-probabilities of one slot, summed over the relations before it: they would give it away."""
    vocabulary = scorer.sequencer.vocabulary
    values = [range(vocabulary.first[s], vocabulary.unknown[s]) for s in range(slot + 1)]
    heads = list(product(*values[:-1]))
    shots = [
        ShotTokens(np.array([*head, *shot.opening[slot:]]), shot.steps[:1], shot.sound[:1]) for head in heads
    ]
    rows = [scorer.sequencer.segment(context.cursor, s)[: slot + 1] for s in shots]
    joint = [
        log_probs[range(slot), head].sum() + log_probs[slot, values[-1]]
        for head, log_probs in zip(heads, scorer.log_probs(context, rows), strict=True)
    ]
    return logsumexp(joint, axis=0) - logsumexp(joint)


def shot_length(scorer: Scorer, reels: Sequence[Reel]) -> dict[str, Figure]:
    """Bits for each shot's length in steps, against a log-normal fitted to the 20 shots before it."""
    cut_weight = scorer.sequencer.profile.training.cut_weight
    model_bits, normal_bits = [], []
    for reel in reels:
        lengths = np.diff(reel.starts)
        for index, (context, shot) in enumerate(contexts(scorer, reel)):
            if index < RHYTHM_SHOTS:
                continue
            chances = cut_chances(scorer.score_shots(context, [shot])[0].cuts, cut_weight)
            model_bits.append(-float(np.log2(1 - chances[:-1]).sum() + np.log2(chances[-1])))
            logs = np.log(lengths[index - RHYTHM_SHOTS : index])
            edges = np.log([lengths[index] - 0.5 if lengths[index] > 1 else 1e-9, lengths[index] + 0.5])
            low, high = ndtr((edges - logs.mean()) / max(logs.std(ddof=1), 0.1))
            normal_bits.append(-math.log2(max(high - low, 1e-6)))
    return _beside(model_bits, normal_bits, "log_normal")
