"""Where a song changes, as from verse to chorus: the bar lines after which the band sounds different."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.music.spectrum import FRAME_HZ, bands_db, means_between

_SHORTEST_S = 3.8  # four bars of a quick waltz
_LONGEST_BAR_S = 4.5
_LEAST_SPREAD_DB = 0.7  # a machine repeats itself exactly, and its smallest change must not count
_CHANGE_COST = 40.0


def section_changes_s(downbeats_s: NDArray[np.float64], notes: NDArray[np.float32]) -> NDArray[np.float64]:
    """The split into sections within which the bars sound most alike, at a price for each change."""
    if not len(downbeats_s):
        return downbeats_s
    # A passage without a pulse is measured in pieces of about a bar, but nothing starts inside it.
    lines_s = np.unique([0, *downbeats_s, len(notes) / FRAME_HZ])
    pieces = (np.linspace(a, b, int((b - a) / _LONGEST_BAR_S) * 2 + 2)[:-1] for a, b in pairwise(lines_s))
    edges_s = np.concatenate([*pieces, lines_s[-1:]])
    levels_db = bands_db(notes)
    strokes_db = 2 * np.abs(np.diff(levels_db, axis=0, prepend=levels_db[:1]))
    bars = means_between(np.hstack([levels_db, strokes_db]), edges_s[:-1] * FRAME_HZ, edges_s[1:] * FRAME_HZ)
    bars /= np.hypot(np.median(np.abs(np.diff(bars, axis=0, prepend=0)), axis=0), _LEAST_SPREAD_DB)
    spans_s = np.diff(edges_s)[:, None]
    totals = np.pad((bars * spans_s / 2).cumsum(axis=0), ((1, 0), (0, 0)))
    merit, came_from = np.append(0, np.full(len(bars), -np.inf)), np.zeros(len(edges_s), int)
    for end in np.flatnonzero(np.isin(edges_s, lines_s[1:])).tolist():
        length_s = edges_s[end] - edges_s[:end]
        # The squared sum over the length is the part of the variance that a section's mean explains.
        options = merit[:end] + 2 * ((totals[end] - totals[:end]) ** 2).sum(axis=1) / length_s - _CHANGE_COST
        options[length_s < _SHORTEST_S] = -np.inf
        merit[end], came_from[end] = options.max(), options.argmax()
    starts, end = [], len(bars)
    while end := int(came_from[end]):
        starts.append(end)
    return edges_s[starts[::-1]]
