"""When editors would cut a conversation: FilmGPT's chance of a cut at each step, over all possible edits."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.model.scorer import Scorer, cut_chances
from otio_filmgpt.model.sequence import ShotTokens
from otio_filmgpt.model.vocabulary import CUT

_OLDEST_STEPS = 32  # the chance that a shot ends changes little with its age from here on


def chances_of_cuts(scorer: Scorer, vectors: NDArray[np.float32], stride: int = 4) -> NDArray[np.float64]:
    """[steps]: the chance of a cut after each step of `Talk.vectors`.

    The network scores a shot from every `stride`th step. The forward algorithm then sums over where the last
    cut fell, so no one edit's early choices decide the later ones.
    """
    vocabulary, context = scorer.sequencer.vocabulary, scorer.start(None)
    steps = np.full((_OLDEST_STEPS, 1), vocabulary.unknown[-1])
    padded = np.pad(vectors, ((0, _OLDEST_STEPS), (0, 0)), "edge")
    shot = ShotTokens(vocabulary.unknown[: vocabulary.opening_length], steps, padded[:_OLDEST_STEPS])
    # The first step's vector is row 1 of a segment's sound, after the silence that BEGIN hears.
    row, firsts = scorer.sequencer.segment(context.cursor, shot), range(0, len(vectors), stride)
    rows = [replace(row, sound=np.vstack([row.sound[:1], padded[at : at + _OLDEST_STEPS]])) for at in firsts]
    ages = np.arange(_OLDEST_STEPS)
    hazards = np.full((len(padded), _OLDEST_STEPS), np.nan)  # [the step that ends, the shot's age]
    for first, log_probs in zip(firsts, scorer.log_probs(context, rows), strict=True):
        own = log_probs[-_OLDEST_STEPS:, CUT]
        hazards[first + ages, ages] = cut_chances(own, scorer.sequencer.profile.training.cut_weight)
    chances, on_screen = np.zeros(len(vectors)), (ages == 0).astype(float)
    for step, scored in enumerate(hazards[: len(vectors)]):
        known = np.isfinite(scored)
        ending = on_screen * np.interp(ages, ages[known], scored[known])
        chances[step], lasting = ending.sum(), on_screen - ending
        on_screen = np.concatenate([chances[step : step + 1], lasting[:-1]])
        on_screen[-1] += lasting[-1]
    return chances
