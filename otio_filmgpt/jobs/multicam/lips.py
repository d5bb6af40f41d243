"""Who speaks, from who moves, where the microphones cannot tell."""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.arrays import runs
from otio_filmgpt.search.lookahead import Lookahead

_CLEAR_LEAD = 0.15  # of a camera's own range of movement, by which a speaker must lead all others
_CHANGE_COSTS = (0.5, 1.5)  # in steps of a full lead, for a change of speaker in a pause and within speech
_SHORTEST_TURN_STEPS = 3
_TRIALS = 60


def movers(action: NDArray[np.floating], speech: NDArray[np.bool_]) -> NDArray[np.int64]:
    """[steps]: the speaker's row of `action` [cameras, steps], or one past the last where in doubt."""
    still, busy = np.percentile(action, [20, 97], axis=1, keepdims=True) if len(action) else (0, 0)
    moving = np.sqrt(((action - still) / (busy - still + 0.002)).clip(0, 1))
    moving = np.vstack([moving, np.zeros(len(speech))])
    if not len(action) or not _keeps_time(moving, speech):
        return np.full(len(speech), len(action))
    second, first = np.sort(moving, axis=0)[-2:]
    lead = moving - np.where(moving == first, second, first)
    lead[-1] = _CLEAR_LEAD
    in_speech = speech & np.roll(speech, 1)
    changes, allowed = -np.array(_CHANGE_COSTS)[in_speech.astype(int)], np.ones(lead.shape, bool)
    shortest = min(_SHORTEST_TURN_STEPS, len(speech))
    cameras, edges = Lookahead(lead * speech, allowed, changes, shortest, len(speech)).best()
    return np.repeat(cameras, np.diff(edges))


def _keeps_time(moving: NDArray[np.floating], speech: NDArray[np.bool_]) -> bool:
    """Whether movement goes with the phrases better as recorded than it does when slid against them.

    People who fidget also take turns to lead, but they do not start and stop when the speech does.
    """
    edges = np.array(runs(speech), int).reshape(-1, 2)

    def agreement(slip: int) -> float:
        slid = np.roll(moving, slip, axis=1)
        by_phrase = np.diff(np.pad(slid.cumsum(axis=1), ((0, 0), (1, 0)))[:, edges])[..., 0]
        return float(2 * by_phrase.max(axis=0).sum() - slid.sum())

    slips = np.unique(np.linspace(4, len(speech) - 4, _TRIALS).astype(int))
    return agreement(0) > max(map(agreement, slips))
