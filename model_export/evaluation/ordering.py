"""The paper's three-shot ordering test (section 4.2)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from otio_filmgpt.model.relations import MEMORY_SHOTS
from otio_filmgpt.model.scorer import Context, Scorer
from otio_filmgpt.model.sequence import ShotTokens
from otio_filmgpt_export.corpus.reel import Reel
from otio_filmgpt_export.evaluation.figure import Figure, mean_of

ORDERS = list(permutations(range(3)))  # the true one is first
_TIE_NATS = 1e-3


def contexts(scorer: Scorer, reel: Reel) -> Iterator[tuple[Context, ShotTokens]]:
    """Each shot with the film before it. No pace is given: that would be knowledge of the future."""
    context = scorer.start(None)
    for shot in reel.shots(scorer.sequencer, range(len(reel))):
        yield context, shot
        context = scorer.extend(context, [shot])


def hits(scores: np.ndarray) -> tuple[float, float]:
    """The chances that the first score is the best, and among the best three, with ties broken at random."""
    better = int((scores > scores[0] + _TIE_NATS).sum())
    tied = int((np.abs(scores - scores[0]) <= _TIE_NATS).sum())
    return float(np.clip((1 - better) / tied, 0, 1)), float(np.clip((3 - better) / tied, 0, 1))


def fewest_moves(reels: Sequence[Reel]) -> dict[str, Figure]:
    """A baseline: the order that changes place least often, counting from the shot before the three."""
    results = []
    for reel in reels:
        for first in range(len(reel) - 2):
            orders = ([*range(max(0, first - 1), first), *(first + i for i in order)] for order in ORDERS)
            results.append(hits(np.array([(reel.relations(order)[:, 0] == 0).sum() for order in orders])))
    return accuracies(results)


def accuracies(results: Sequence[tuple[float, float]]) -> dict[str, Figure]:
    return {"acc@1": mean_of([r[0] for r in results]), "acc@3": mean_of([r[1] for r in results])}


def ordering(
    scorer: Scorer, reels: Sequence[Reel], *, context: bool = True, sound: bool = True
) -> dict[str, Figure]:
    """Every consecutive triple. Sound moves with its shot, and relations are worked out for each order."""
    results = []
    for reel in reels if sound else [replace(reel, sound=reel.sound[:0]) for reel in reels]:
        for first, (before, _) in zip(range(len(reel) - 2), contexts(scorer, reel), strict=False):
            earlier = range(max(0, first - MEMORY_SHOTS) if context else first, first)
            orders = [
                reel.shots(scorer.sequencer, [*earlier, *(first + i for i in order)])[-3:] for order in ORDERS
            ]
            results.append(hits(scorer.score_sequences(before if context else scorer.start(None), orders)))
    return accuracies(results)
