"""Which stretches of large footage deserve a close look, judged from glances.

It weighs what the search will: a usable picture, action, other angles on a place, and variety. The seed has
no say and a longer edit only adds to the list, so later cuts find it in the cache.
"""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.arrays import runs
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.reader import GLANCE_S
from otio_filmgpt.search.options import PaceOptions
from otio_filmgpt.search.state import SAME_SETUP_S
from otio_filmgpt.search.terms import action_nats, usable_nats

_WINDOW_S = 8.0
_RATIO, _LEAST_S = 4, 120  # seconds looked at for each second of the edit, and for the shortest edit
_MOST_SHARE = 0.4  # of minutes of footage, where more would save no time
_NEARLY_ALL = 1.25
_LARGE_SHARE, _LARGE_S = 0.05, 1800  # of hours of footage: enough for one seed's cut to differ from another's
_FEW_MOST_S = 120  # where only a few shots are wanted, and at once
_LEAST_YIELD = 0.6  # of the budget must turn out to be usable
# Nats for each window that is already on the list.
_SAME_SETUP, _SAME_TAKE, _SAME_GROUP, _NEAR = 1.5, 0.7, 4.0, 1.5
_OTHER_ANGLE = 1.5
_MOST_FAULT = 12.0  # one bad glance must not hide the good stretch beside it for ever


def needs_all_s(edit_s: float) -> float:
    """Footage up to this long would all be on the list, so there is no use in glancing at it."""
    return _NEARLY_ALL * _RATIO * edit_s


def shortlist(
    collection: Collection,
    edit_s: float,
    options: PaceOptions,
    groups: NDArray[np.int64] | None = None,
) -> NDArray[np.bool_]:
    """The [steps] to decode next, for an edit this long. None once enough that is usable has been.

    `groups` [steps] are parts of the footage that must each have their share.
    """
    rate_hz, open_steps = collection.rate_hz, collection.within_marks & collection.unread
    marked_s = collection.within_marks.sum() / rate_hz
    budget_s = max(
        _RATIO * edit_s, min(_MOST_SHARE * marked_s, _LEAST_S), min(_LARGE_SHARE * marked_s, _LARGE_S)
    )
    shortest_s, offered = options.min_shot or 1, collection.offered
    window_s = max(_WINDOW_S, 3 * options.shot_s(collection.model), 2.5 * shortest_s)
    lengths_s = np.array([end - start for start, end in runs(offered)]) / rate_hz
    usable_s, wanted = lengths_s[lengths_s >= shortest_s].sum(), np.zeros(len(collection), bool)
    if groups is not None:
        # A group that has yielded nothing yet is searched to its end before it is given up.
        bare = ~np.isin(groups, groups[offered])
        wanted = _windows(collection, open_steps & bare, window_s, 0, groups)
    if usable_s + wanted.sum() / rate_hz >= _LEAST_YIELD * budget_s:
        return wanted
    if open_steps.sum() / rate_hz <= _NEARLY_ALL * (budget_s - usable_s):
        return open_steps
    return wanted | _windows(
        collection, open_steps & ~wanted, window_s, budget_s - usable_s - wanted.sum() / rate_hz, groups
    )


def few_more(
    collection: Collection,
    edit_s: float,
    options: PaceOptions,
    among: NDArray[np.bool_],
    shots: int = 1,
    ratio: float = _RATIO,
) -> NDArray[np.bool_]:
    """The [steps] to decode next, for a few shots that last `edit_s` together and must come from `among`.

    None once most of `ratio` times that is usable. To offer a choice of so many `shots`, each gets a window,
    and larger footage gets more.
    """
    rate_hz, shortest_s = collection.rate_hz, options.min_shot or 1
    window_s = max(_WINDOW_S, 3 * options.shot_s(collection.model), 1.5 * shortest_s)
    share_s = min(_LARGE_SHARE * (collection.within_marks & among).sum() / rate_hz, _FEW_MOST_S)
    budget_s = max(ratio * edit_s, shots * window_s, share_s * (shots > 1))
    lengths_s = np.array([end - start for start, end in runs(collection.offered & among)]) / rate_hz
    if (usable_s := lengths_s[lengths_s >= shortest_s].sum()) >= _LEAST_YIELD * budget_s:
        return np.zeros(len(collection), bool)
    open_steps = collection.within_marks & collection.unread & among
    return _windows(collection, open_steps, window_s, budget_s - usable_s, None)


def _windows(
    collection: Collection,
    open_steps: NDArray[np.bool_],
    window_s: float,
    budget_s: float,
    groups: NDArray[np.int64] | None,
) -> NDArray[np.bool_]:
    """The best windows that fill the budget, or with no budget the best of each group."""
    rate_hz, wanted = collection.rate_hz, np.zeros(len(collection), bool)
    starts, ends = _candidates(collection, open_steps, round(window_s * rate_hz))
    if not len(starts):
        return wanted
    middles = (starts + ends) // 2
    totals = np.cumsum(
        np.append([0], np.maximum(usable_nats(collection) + action_nats(collection), -_MOST_FAULT)),
        dtype=np.float64,
    )
    merit = (totals[ends] - totals[starts]) / (ends - starts)
    merit += np.log((ends - starts) / (window_s * rate_hz)) / 2  # a scrap can hold only short shots
    looks, takes = collection.looks_at(middles), collection.take_of[middles]
    group = np.zeros(len(starts), int) if groups is None else groups[middles]
    has_partner, seen = np.zeros((2, len(starts)), bool)
    spent = 0
    while np.isfinite(merit).any() and (not budget_s or spent < budget_s * rate_hz):
        best = int((merit + _OTHER_ANGLE * (has_partner & ~seen)).argmax())
        wanted[starts[best] : ends[best]] = True
        spent += ends[best] - starts[best]
        place, setup = collection.model.picture.compare(looks, looks[best])
        has_partner, seen, own = has_partner | place, seen | setup, takes == takes[best]
        near = own & (np.abs(middles - middles[best]) < SAME_SETUP_S * rate_hz)
        merit -= _SAME_SETUP * setup + _SAME_TAKE * own + _NEAR * near
        merit[(starts < ends[best]) & (ends > starts[best])] = -np.inf
        if groups is not None:
            merit[group == group[best]] -= _SAME_GROUP if budget_s else np.inf
    return wanted


def _candidates(
    collection: Collection, open_steps: NDArray[np.bool_], length: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Starts and ends of windows a glance apart, each within one open stretch of one take."""
    breaks = np.diff(collection.take_of, prepend=-1) != 0
    firsts = np.flatnonzero(open_steps & (breaks | ~np.roll(open_steps, 1)))
    lasts = np.flatnonzero(open_steps & (np.roll(breaks, -1) | ~np.roll(open_steps, -1))) + 1
    stride, windows = GLANCE_S * collection.rate_hz, []
    for first, end in zip(firsts.tolist(), lasts.tolist(), strict=True):
        if end - first < 1.5 * length:
            windows.append((first, end))
        else:
            windows += (
                (start, start + length) for start in [*range(first, end - length, stride), end - length]
            )
    starts, ends = np.array(windows, np.int64).reshape(-1, 2).T
    return starts, ends
