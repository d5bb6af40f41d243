"""Who speaks, from who moves, where the microphones cannot tell."""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.arrays import runs
from otio_filmgpt.search.lookahead import Lookahead

_CLEAR_LEAD = 0.15  # of a camera's own range of movement, by which a speaker must lead all others
_CHANGE_COSTS = (0.5, 1.5)  # in steps of a full lead, for a change of speaker in a pause and within speech
_SHORTEST_TURN_STEPS = 3
_OPPOSED, _PAUSE_SHARE = 0.5, 0.75  # a correlation, and a share of the movement during speech
_LEAST_RANGE = 0.5  # of the largest
_EDGE_STEPS, _MOST_SLIP_STEPS = 2, 2000


def movers(action: NDArray[np.floating], speech: NDArray[np.bool_]) -> NDArray[np.int64]:
    """[steps]: the speaker's row of `action` [cameras, steps], or one past the last where in doubt."""
    if not len(action):
        return np.zeros(len(speech), np.int64)
    still, busy = np.percentile(action, [5, 97], axis=1, keepdims=True)
    # Someone who never speaks has only noise for a range, which must not be made as large as a speaker's.
    span = np.maximum(busy - still, _LEAST_RANGE * (busy - still).max()) + 1e-3
    moving = np.vstack([((action - still) / span).clip(0, 1), np.zeros(len(speech))])
    if not (_keeps_time(moving, speech) or _takes_turns(moving, speech)):
        # The only close camera of a lecture is on whoever gives it.
        return np.full(len(speech), len(action) * (len(action) > 1))
    second, first = np.sort(moving, axis=0)[-2:]
    lead = moving - np.where(moving == first, second, first)
    lead[-1] = _CLEAR_LEAD
    in_speech = speech & np.roll(speech, 1)
    changes, allowed = -np.array(_CHANGE_COSTS)[in_speech.astype(int)], np.ones(lead.shape, bool)
    shortest = min(_SHORTEST_TURN_STEPS, len(speech))
    cameras, edges = Lookahead(lead * speech.astype(float), allowed, changes, shortest, len(speech)).best()
    return np.repeat(cameras, np.diff(edges))


def _keeps_time(moving: NDArray[np.floating], speech: NDArray[np.bool_]) -> bool:
    """Whether movement goes with the phrases better as recorded than it does when slid against them.

    People who fidget also take turns to lead, but they do not start and stop when the speech does.
    """
    ahead = sum(np.roll(moving, -step, axis=1) for step in range(_EDGE_STEPS))
    rise = ahead - np.roll(ahead, _EDGE_STEPS, axis=1)
    starts, ends = np.array(runs(speech), int).reshape(-1, 2).T
    slips = np.arange(min(len(speech), _MOST_SLIP_STEPS))[:, None] - 1
    starting, stopping = np.max(rise, axis=0), -np.min(rise, axis=0)
    agreement = (starting.take(starts + slips, mode="wrap") + stopping.take(ends + slips, mode="wrap")).sum(
        axis=1
    )
    return bool(agreement[:3].max() > agreement[3:].max(initial=0))  # the first three are within a step


def _takes_turns(moving: NDArray[np.floating], speech: NDArray[np.bool_]) -> bool:
    """For talk with hardly a pause: the busiest person stops when another starts, and all stop in pauses."""
    busiest = int(moving.sum(axis=1).argmax())
    own, others = moving[busiest], np.delete(moving, busiest, axis=0).max(axis=0)
    if speech.all() or not speech.any() or not own[speech].std() * others[speech].std():
        return False
    most, opposed = np.maximum(own, others), np.corrcoef(own[speech], others[speech])[0, 1]
    return bool(opposed < -_OPPOSED and most[~speech].mean() < _PAUSE_SHARE * most[speech].mean())
