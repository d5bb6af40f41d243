"""Relation tokens say whether a shot repeats an earlier place or set-up. They mean the same on any shoot."""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import UNKNOWN, PictureTokenizer

MEMORY_SHOTS = 8
BAND_SHOTS = MEMORY_SHOTS + 2  # enough to recompute relations after three shots change places
RELATIONS = {
    "place": ["same", "before last", "earlier", "new"],
    # The last shot's set-up has no value: that would be a jump cut, and shot tables cannot show one.
    "setup": ["before last", "earlier", "new"],
}


def relation_codes(same_place: NDArray, same_setup: NDArray) -> NDArray[np.int16]:
    """Codes [n, 2] from comparisons [n, earlier shots], the latest first, each 1, 0 or UNKNOWN."""
    codes = np.empty((len(same_place), 2), np.int16)
    for column, (same, nearest) in enumerate(((same_place, 0), (same_setup, 1))):
        match = same[:, nearest:MEMORY_SHOTS] == 1
        named = 2 - nearest  # how many distances have a value of their own
        codes[:, column] = np.where(match[:, named:].any(axis=1), named, named + 1)
        for distance in reversed(range(min(named, match.shape[1]))):
            codes[match[:, distance], column] = distance
        codes[(same[:, :1] == UNKNOWN).any(axis=1), column] = UNKNOWN
    return codes


def compare_shot(
    tokenizer: PictureTokenizer, looks: NDArray, shot_looks: NDArray
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which `looks` share a place, and which a set-up, with the middle or the end of a shot."""
    place, setup = tokenizer.compare(looks, shot_looks[[len(shot_looks) // 2, -1]])
    return np.logical_or(*place), np.logical_or(*setup)
