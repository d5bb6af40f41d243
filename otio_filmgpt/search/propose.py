"""The compact profile's score. Likelihood alone prefers a dead picture, so a shot is judged by named terms.

All terms are in nats. 0 is the best that most can be, and for `follow` and `scene` it is indifference.
"""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.model.scorer import cut_chances
from otio_filmgpt.search.follow import against_shares, best_of_each
from otio_filmgpt.search.lengths import best_cut, drawn_frames
from otio_filmgpt.search.openings import search
from otio_filmgpt.search.round import Candidate, Round
from otio_filmgpt.search.shot import Shot, Style
from otio_filmgpt.search.terms import ACTION_WEIGHT

_TAKE_REPEAT_COST = 1.5
_SETUP_REPEAT_COST = 0.6
_LENGTH_WEIGHT = 4.0
_MOST_DOUBT = 4.5
_LOG_LENGTH_SD = 0.7  # of features' shots; only a guess for the beam, before FilmGPT has seen the candidate


def propose_by_terms(
    round_: Round, width: int, sample: bool, style: Style, quantile: float
) -> tuple[list[Shot], list[int]]:
    """Shots, and the rows of `round_.anchors` that were tried.

    `quantile` is this round's draw of a length. Every candidate is held to the same one, so a long draw
    finds a take that can hold it instead of favouring whichever candidate drew short.
    """
    history, rules, anchors = round_.history, round_.rules, round_.anchors
    by_step = _step_terms(round_, style.cohesion)
    variety = -style.variety * (
        _TAKE_REPEAT_COST * history.take_uses + _SETUP_REPEAT_COST * history.setup_uses
    )

    guess_s = (history.context.cursor.pace_s or 3.0) * math.exp(
        _LOG_LENGTH_SD * NormalDist().inv_cdf(quantile)
    )
    guess = np.clip(
        guess_s * float(round_.rate),
        rules.request.shortest,
        min(rules.request.longest, rules.request.remaining or math.inf),
    )
    ahead = np.minimum(rules.room_steps[anchors], math.ceil(guess / round_.rate * round_.collection.rate_hz))
    totals = np.cumsum(np.append([0], sum(by_step.values())), dtype=np.float64)
    prior = (totals[anchors + ahead] - totals[anchors]) / ahead + variety[anchors]
    prior += _LENGTH_WEIGHT * np.log(np.minimum(rules.room[anchors] / guess, 1))

    # A shot's first step only repeats its opening.
    vocabulary = round_.scorer.sequencer.vocabulary
    strings = round_.strings[:, : vocabulary.opening_length or None]
    rows = best_of_each(strings, prior)
    chance = style.temperature * round_.rng.gumbel(size=len(rows)) if sample else np.zeros(len(rows))
    beams = search(
        round_.scorer,
        history.context,
        strings[rows],
        width,
        prior=prior[rows] + chance,
        worth=against_shares(strings[rows], vocabulary),
    )
    found = {int(rows[beam.row]): beam for beam in beams}
    shots = []
    candidates = round_.score_lengths(list(found))
    cut_weight = round_.collection.model.profile.training.cut_weight
    every_chance = [cut_chances(candidate.scores.cuts, cut_weight) for candidate in candidates.values()]
    draws = drawn_frames(round_, every_chance, quantile)
    for (row, candidate), chances, drawn in zip(candidates.items(), every_chance, draws, strict=True):
        fit = -_LENGTH_WEIGHT * np.abs(np.log(candidate.frames / drawn))
        moment = rules.cut_merit(candidate.anchor, candidate.frames)
        dull = 0 if rules.request.cut_merit else _dullness(round_, candidate, by_step["action"])
        length = best_cut(round_, candidate, fit + moment - dull)
        steps = slice(candidate.anchor, candidate.anchor + candidate.steps[length])
        terms = {
            "follow": found[row].score,
            "cut": float(fit[length]),
            **({"moment": float(moment[length])} if rules.request.cut_merit else {}),
            **{name: float(values[steps].mean()) for name, values in by_step.items()},
            "variety": float(variety[candidate.anchor]),
            "chance": float(chance[found[row].row]),
        }
        shots.append(
            round_.shot(
                candidate, length, terms, cut_chance=round(float(chances[candidate.steps[length] - 1]), 4)
            )
        )
    return shots, list(found)


def _dullness(round_: Round, candidate: Candidate, action: NDArray[np.floating]) -> NDArray[np.floating]:
    """[lengths]: unless a job says where to cut, a shot would rather end than run on into an empty frame."""
    lull = np.maximum(-action[candidate.anchor :][: candidate.steps[-1]] - ACTION_WEIGHT / 2, 0)
    return lull.cumsum()[candidate.steps - 1] / round_.collection.rate_hz


def _step_terms(round_: Round, cohesion: float | None) -> dict[str, NDArray[np.floating]]:
    terms = dict(round_.history.footage_terms)
    if cohesion is not None:
        terms["scene"] = np.nan_to_num(cohesion - np.minimum(round_.history.place_doubt, _MOST_DOUBT))
    return terms | dict(round_.rules.request.evidence)
