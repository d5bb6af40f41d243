"""One round of Algorithm 1: find openings, score every length of each, and rank the shots."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.model.scorer import cut_chances
from otio_filmgpt.search.follow import against_shares, best_of_each
from otio_filmgpt.search.lengths import best_cut, drawn_frames, drawn_quantile
from otio_filmgpt.search.openings import best_openings
from otio_filmgpt.search.room import Room
from otio_filmgpt.search.round import Round
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Slot
from otio_filmgpt.search.state import State

_LOG_LENGTH_SD = 0.7  # of features' shots; only a guess for the beam, before FilmGPT has seen the candidate


def propose(
    state: State, slot: Slot, sound: NDArray[np.float32] | None, width: int | None, temperature: float
) -> list[Shot]:
    """Legal shots for the slot, the best first."""
    spec, room, shots = state.collection.model.profile.decoding, Room(state, slot), list[Shot]()
    anchors, score = room.anchors, _by_terms if spec.score == "terms" else _by_likelihood
    while len(anchors) and not shots:  # an anchor may turn out to have no legal length
        shots, tried = score(Round(state, slot, room, anchors, sound, width or spec.beam, temperature))
        anchors = np.delete(anchors, tried)
    for term in slot.terms:
        if term.whole and shots:
            judged = zip(shots, term.whole(shots).tolist(), strict=True)
            shots = [shot.noting(terms={**shot.why.terms, term.name: nats}) for shot, nats in judged]
    shots = [
        shot.noting(faults=tuple(f for f, is_made in slot.faults.items() if is_made(shot))) for shot in shots
    ]
    return sorted(shots, key=lambda shot: -shot.score)


def _by_likelihood(round_: Round) -> tuple[list[Shot], list[int]]:
    """As printed: the best likelihood for each token, the cut included. Also gives the rows that it tried."""
    model, anchors = round_.state.collection.model, round_.anchors
    by_step = (nats for term in round_.slot.terms for nats in (term.shown, term.start) if nats is not None)
    prior = sum((nats[anchors] for nats in by_step), np.zeros(len(anchors)))
    rows = list(best_openings(model.scorer, round_.state.context, round_.strings, round_.width, prior))
    shots, vocabulary = [], model.sequencer.vocabulary
    for candidate, chance in zip(round_.score_lengths(rows).values(), round_.chance(len(rows)), strict=False):
        tokens = vocabulary.opening_length + candidate.steps * vocabulary.step_length
        totals = np.cumsum(candidate.scores.tokens, dtype=np.float64)[tokens - 1]
        per_token = (totals + candidate.scores.cuts[candidate.steps - 1]) / (tokens + 1)
        merit = per_token + round_.slot.length_nats(candidate.anchor, candidate.frames)
        best = len(merit) - 1 - int(merit[::-1].argmax())  # of equals, the one that fills its last step
        drawn = {"chance": float(chance)} if round_.temperature else {}
        shots.append(round_.shot(candidate, best, {"likelihood": float(per_token[best]), **drawn}))
    return shots, rows


def _by_terms(round_: Round) -> tuple[list[Shot], list[int]]:
    """Likelihood alone prefers a dead picture, so the compact profile judges a shot by named terms.

    Every candidate is held to the same draw of a length. A long draw then finds a take that can hold it,
    instead of favouring whichever candidate drew short.
    """
    state, model, quantile = (
        round_.state,
        round_.state.collection.model,
        drawn_quantile(round_.state, bool(round_.temperature)),
    )
    prior, vocabulary = _prior(round_, quantile), model.sequencer.vocabulary
    strings = round_.strings[:, : vocabulary.opening_length or None]  # the first step repeats the opening
    rows = best_of_each(strings, prior)
    chance, worth = round_.chance(len(rows)), against_shares(strings[rows], vocabulary, state.weights)
    best = best_openings(
        model.scorer, state.context, strings[rows], round_.width, prior[rows] + chance, worth
    )
    found = {int(rows[row]): (follow, float(chance[row])) for row, follow in best.items()}
    candidates, shots = round_.score_lengths(list(found)), []
    chances = [
        cut_chances(each.scores.cuts, model.profile.training.cut_weight) for each in candidates.values()
    ]
    draws = drawn_frames(round_, chances, quantile)
    for (row, candidate), own, drawn in zip(candidates.items(), chances, draws, strict=True):
        fit = -state.weights.length * np.abs(np.log(candidate.frames / drawn)) * (not round_.slot.timed)
        length = best_cut(round_, candidate, fit)
        terms = {"follow": found[row][0], "cut": float(fit[length]), "chance": found[row][1]}
        cut_chance = round(float(own[candidate.steps[length] - 1]), 4)
        shots.append(round_.shot(candidate, length, terms).noting(cut_chance=cut_chance))
    return shots, list(found)


def _prior(round_: Round, quantile: float) -> NDArray[np.float64]:
    """[anchors]: what the slot's terms would give a shot of about the drawn length."""
    state, slot, anchors = round_.state, round_.slot, round_.anchors
    guess_s = (state.context.cursor.pace_s or 3.0) * math.exp(_LOG_LENGTH_SD * NormalDist().inv_cdf(quantile))
    guess = np.clip(guess_s * float(state.rate), slot.shortest, min(slot.longest, slot.remaining or math.inf))
    ahead = np.minimum(round_.room.steps[anchors], math.ceil(guess / state.rate * state.collection.rate_hz))
    shown = sum((term.shown for term in slot.terms if term.shown is not None), np.zeros(len(slot.footage)))
    totals = np.cumsum(np.append([0], shown))
    prior = (totals[anchors + ahead] - totals[anchors]) / ahead
    prior += sum(term.start[anchors] for term in slot.terms if term.start is not None)
    return prior + state.weights.length * np.log(np.minimum(round_.room.frames[anchors] / guess, 1))
