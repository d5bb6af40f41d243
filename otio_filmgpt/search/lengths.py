"""From FilmGPT's chances of a cut to the frame that a shot ends on."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.search.round import Candidate, Round

_PACE_PULL = 0.85
_CUT_REACH_STEPS = 1.5
_LEAST_HAZARD = 0.02


def drawn_frames(round_: Round, chances: Sequence[NDArray[np.float64]], quantile: float) -> list[float]:
    """For each candidate's chances of a cut, the length at this quantile of its distribution."""
    request, rate_hz = round_.rules.request, round_.collection.rate_hz
    steps = np.arange(math.ceil(request.longest / round_.rate * rate_hz) + 2)
    hazards = [_cumulative_hazard(each, len(steps)) for each in chances]
    needed = -math.log1p(-quantile)
    if hazards and (pace_s := round_.history.context.cursor.pace_s):
        # Raw footage is busier than film, and the network alone cuts it about a quarter faster than asked.
        # One factor for the whole round corrects most of that, and leaves it to say which shots run longer.
        at_pace = [np.interp(max(1, pace_s * rate_hz - 0.5), steps, hazard) for hazard in hazards]
        needed *= (math.exp(np.log(at_pace).mean()) / math.log(2)) ** _PACE_PULL
    lengths = []
    for hazard in hazards:
        frames = (float(np.interp(needed, hazard, steps)) + 0.5) * float(round_.rate) / rate_hz
        frames = min(max(frames, request.shortest), request.longest)
        if request.remaining is not None and request.remaining - frames < 1.25 * request.shortest:
            frames = min(request.remaining, request.longest)  # better one longer shot than a scrap after it
        lengths.append(frames)
    return lengths


def _cumulative_hazard(chances: NDArray[np.float64], length: int) -> NDArray[np.float64]:
    """Minus the log-chance of lasting 0, 1, ... steps. Past the take's end, its last chance holds."""
    each = np.full(length - 1, max(-math.log1p(-chances[-1]), _LEAST_HAZARD))
    each[: len(chances)] = -np.log1p(-chances[: length - 1])
    return np.append([0], each.cumsum())


def best_cut(round_: Round, candidate: Candidate, merit: NDArray[np.float64]) -> int:
    """Near the length of most `merit`, prefer the middle of a pause and the peak of an action."""
    collection, rate = round_.collection, float(round_.rate)
    best = int(merit.argmax())
    if candidate.frames[best] == round_.rules.request.remaining:
        return best
    away = np.abs(candidate.frames - candidate.frames[best]) * collection.rate_hz / rate  # steps
    ends_s = round_.rules.late_s[candidate.anchor] + candidate.frames / rate
    pause = collection.pause_s(candidate.anchor, ends_s - 0.15, ends_s + 0.15) / 0.3
    action = collection.action[candidate.anchor :][: candidate.steps[-1]]
    peak = np.interp(ends_s * collection.rate_hz - 0.5, np.arange(len(action)), action)
    nearby = merit + 2 * pause * round_.rules.strictness.no_clipped_word + 2 * peak
    return int(np.where(away <= _CUT_REACH_STEPS, nearby, -np.inf).argmax())
