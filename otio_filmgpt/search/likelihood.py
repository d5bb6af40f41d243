"""Algorithm 1 as printed: the shot with the best likelihood for each token, its cut included."""

import numpy as np

from otio_filmgpt.search.openings import search
from otio_filmgpt.search.round import Round
from otio_filmgpt.search.shot import Shot


def propose_by_likelihood(round_: Round, width: int, sample: bool) -> tuple[list[Shot], list[int]]:
    """Shots, and the rows of `round_.anchors` that were tried."""
    vocabulary, evidence = round_.scorer.sequencer.vocabulary, round_.rules.request.evidence
    prior = sum((values[round_.anchors] for values in evidence.values()), np.zeros(len(round_.anchors)))
    rows = [
        found.row
        for found in search(round_.scorer, round_.history.context, round_.strings, width, prior=prior)
    ]
    shots = []
    for candidate in round_.score_lengths(rows).values():
        tokens = vocabulary.opening_length + candidate.steps * vocabulary.step_length
        totals = (
            np.cumsum(candidate.scores.tokens, dtype=np.float64)[tokens - 1]
            + candidate.scores.cuts[candidate.steps - 1]
        )
        per_token = totals / (tokens + 1)
        merit = per_token + round_.rules.cut_merit(candidate.anchor, candidate.frames)
        best = len(merit) - 1 - int(merit[::-1].argmax())  # of equals, the one that fills its last step
        terms = {"likelihood": float(per_token[best])}
        terms |= {
            name: float(values[candidate.anchor :][: candidate.steps[best]].mean())
            for name, values in evidence.items()
        }
        if round_.rules.request.cut_merit:
            terms["moment"] = float(merit[best] - per_token[best])
        if sample:  # the best of these is a draw in proportion to likelihood
            terms["chance"] = float(round_.rng.gumbel())
        shots.append(round_.shot(candidate, best, terms))
    return shots, rows
