"""The compact profile's sound: speech, loudness and onsets."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ, Contour, local_percentile, phrases, pitched

_SILENT_TRACK_DB = -65.0


class CompactSound:
    """Vectors of [present, speech, loudness, onset]. The last two are relative, so gain does not matter."""

    def __init__(self, rate_hz: int) -> None:
        self.rate_hz = rate_hz
        self.key = f"compact-sound-1-{rate_hz}"

    def encode(self, blocks: Iterable[NDArray[np.float32]], contour: Contour) -> NDArray[np.float32]:
        level_db = contour.level_db
        if not len(level_db) or level_db.max() < _SILENT_TRACK_DB:
            return np.zeros((0, 4), np.float32)
        edges = np.arange(0, len(level_db), TICK_HZ / self.rate_hz).astype(int)
        ticks = np.diff(edges, append=len(level_db))
        loudness = np.clip((level_db - local_percentile(level_db, 50, 10)) / 20, -1, 1)
        rise_db = (
            (contour.band_db - contour.band_db[np.maximum(np.arange(len(level_db)) - 3, 0)])
            .clip(0)
            .mean(axis=1)
        )
        columns = [
            np.ones(len(edges)),
            np.add.reduceat(phrases(pitched(contour)).astype(float), edges) / ticks,
            np.add.reduceat(loudness, edges) / ticks,
            np.clip(np.maximum.reduceat(rise_db, edges) / 20 - 0.2, 0, 1),
        ]
        return np.stack(columns, axis=1).astype(np.float32)
