"""Two searches over arrays that NumPy has no single call for."""

import numpy as np
from numpy.typing import NDArray


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and exclusive end of each run of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def nearest(marks: NDArray, values: NDArray) -> NDArray[np.int64]:
    """For each value, the index of the nearest of the ascending `marks`. A tie goes to the earlier."""
    return np.searchsorted((marks[1:] + marks[:-1]) / 2, values)
