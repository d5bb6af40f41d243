"""From FilmGPT's chances of a cut to the frame that a shot ends on."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.search.round import Candidate, Round
from otio_filmgpt.search.slot import Nats, Slot, Term
from otio_filmgpt.search.state import State
from otio_filmgpt.search.terms import action_nats

_STRATA = 8
_RHYTHM = (0.55, 0.25, 0.7, 0.15, 0.45, 0.85, 0.3, 0.65)  # without draws, short and long shots take turns
_CUT_REACH_STEPS = 1.5
_LEAST_HAZARD = 0.02


def drawn_quantile(state: State, draws: bool) -> float:
    """Where the next shot's length falls among those that FilmGPT expects, from 0 to 1."""
    group, place = divmod(len(state.shots), _STRATA)
    if not draws:
        return _RHYTHM[place]
    quantile = _quantiles(state.seed, group)[-1 - place]
    # An edit that opens on a flash or on its longest shot looks like a mistake.
    return quantile if state.recent else 0.25 + quantile / 2


@lru_cache(maxsize=16)
def _quantiles(seed: int, group: int) -> list[float]:
    """Each group of eight shots draws once from each eighth, so that a short edit too keeps to its pace."""
    rng = np.random.default_rng(seed)
    spreads = [(rng.permutation(_STRATA) + rng.random(_STRATA)) / _STRATA for _ in range(group + 1)]
    return list(0.06 + 0.88 * spreads[-1])


def pace(state: State, slot: Slot) -> Term:
    """Short takes and lulls end shots early. While most of the latest fell short, so does this at a cost."""
    typical = min(float((state.context.cursor.pace_s or state.pace_s) * state.rate), slot.longest)
    owed = sum(np.sign(round(typical) - shot.frames) for shot in state.shots[-2 * _STRATA :])
    nats = state.weights.length * max(owed, 0)
    return Term("pace", length=lambda _, frames: nats * np.log(np.minimum(frames / typical, 1)))


def drawn_frames(round_: Round, chances: Sequence[NDArray[np.float64]], quantile: float) -> list[float]:
    """For each candidate's chances of a cut, the length at this quantile of its distribution."""
    slot, rate, rate_hz = round_.slot, round_.state.rate, round_.state.collection.rate_hz
    steps = np.arange(math.ceil(slot.longest / rate * rate_hz) + 2)
    hazards = [_cumulative_hazard(each, len(steps)) for each in chances]
    needed = -math.log1p(-quantile)
    if hazards and (pace_s := round_.state.context.cursor.pace_s):
        # Few films are cut fast, and the network alone does not keep to a pace of a second or two.
        # One factor for the whole round corrects that, and leaves it to say which shots run longer.
        at_pace = [np.interp(max(1, pace_s * rate_hz - 0.5), steps, hazard) for hazard in hazards]
        needed *= math.exp(np.log(at_pace).mean()) / math.log(2)
    lengths = []
    for hazard in hazards:
        frames = (float(np.interp(needed, hazard, steps)) + 0.5) * float(rate) / rate_hz
        frames = min(max(frames, slot.shortest), slot.longest)
        if slot.remaining is not None and slot.remaining - frames < 1.25 * slot.shortest:
            frames = min(slot.remaining, slot.longest)  # better one longer shot than a scrap after it
        lengths.append(frames)
    return lengths


def _cumulative_hazard(chances: NDArray[np.float64], length: int) -> NDArray[np.float64]:
    """Minus the log-chance of lasting 0, 1, ... steps. Past the take's end, its last chance holds."""
    each = np.full(length - 1, max(-math.log1p(-chances[-1]), _LEAST_HAZARD))
    each[: len(chances)] = -np.log1p(-chances[: length - 1])
    return np.append([0], each.cumsum())


def best_cut(round_: Round, candidate: Candidate, fit: Nats) -> int:
    """Near the length that suits the rhythm and the slot, prefer a pause's middle and an action's peak."""
    collection, weights, rate = round_.state.collection, round_.state.weights, float(round_.state.rate)
    steps = slice(candidate.anchor, candidate.anchor + candidate.steps[-1])
    # A shot would rather end than run on into an empty frame.
    lull = np.maximum(-action_nats(collection)[steps] - weights.action / 2, 0)
    dullness = lull.cumsum()[candidate.steps - 1] / collection.rate_hz
    merit = fit + round_.slot.length_nats(candidate.anchor, candidate.frames) - dullness
    best = int(merit.argmax())
    if candidate.frames[best] == round_.slot.remaining:
        return best
    away_steps = np.abs(candidate.frames - candidate.frames[best]) * collection.rate_hz / rate
    ends_s = round_.room.late_s[candidate.anchor] + candidate.frames / rate
    pauses = round_.slot.pauses
    pause = pauses.between_s(candidate.anchor, ends_s - 0.15, ends_s + 0.15) / 0.3 if pauses else 0
    peak = np.interp(ends_s * collection.rate_hz - 0.5, np.arange(len(lull)), collection.action[steps])
    nearby = merit + weights.pause * pause + weights.peak * peak
    return int(np.where(away_steps <= _CUT_REACH_STEPS, nearby, -np.inf).argmax())
