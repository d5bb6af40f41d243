"""A shot table as footage, so that the decoder can be measured on far more cuts than we have pictures of."""

from collections.abc import Iterable, Iterator
from copy import copy
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import PictureTokenizer, PictureTokens
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.footage.take import Take
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt_export.corpus.noise import MISSED_PLACE_RATE, misread
from otio_filmgpt_export.corpus.reel import Reel

_USABLE_LOG_ODDS = 5.0


class _Labels(PictureTokenizer):
    """Compares looks that are a place's number, a set-up's, and the way that the set-up faces."""

    key, samples_per_step, short_side_px = "labels", 1, 0

    def read(self, frames: Iterable[NDArray[np.uint8]]) -> Iterator[bytes]:
        raise TypeError("a shot table has no pictures")

    def tokens(self, readings: bytes, among: bytes = b"") -> PictureTokens:
        raise TypeError("a shot table has no pictures")

    def compare(
        self, looks: NDArray[np.floating], look: NDArray[np.floating]
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Set-ups that face too far apart are not seen to share their place."""
        place, setup, turn = np.moveaxis(looks - look[..., None, :], -1, 0)
        apart = np.abs((turn + 1) % 2 - 1)  # in half turns
        return (place == 0) & (apart < 1 - MISSED_PLACE_RATE), setup == 0

    def place_doubt(self, looks: NDArray[np.floating], look: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.where(self.compare(looks, look)[0], 0, np.inf)


def reading_labels(model: Model) -> Model:
    """The model, able to compare the shots that `table_shots` makes."""
    reader = copy(model)
    reader.picture = _Labels()
    return reader


def table_shots(reel: Reel, table: Path, model: Model, rng: np.random.Generator) -> list[ContextShot]:
    """The reel's shots, in one take with a frame for each step, misread as their pictures would be."""
    rate, steps = Fraction(model.profile.picture.rate_hz), len(reel.codes)
    bearings = rng.uniform(0, 2, reel.views[:, 1].max() + 1)[reel.views[:, 1]]
    picture = PictureTokens(
        misread(reel, model.profile.layout, rng).codes,
        np.column_stack([reel.views, bearings]).astype(np.float16).repeat(np.diff(reel.starts), axis=0),
        np.full(steps, _USABLE_LOG_ODDS, np.float32),
        np.zeros(steps, np.float32),
    )
    info = MediaInfo(
        path=table,
        rate=rate,
        frames=steps,
        pictures=steps,
        average_rate=rate,
        start_s=Fraction(0),
        width_px=0,
        height_px=0,
        rotation_deg=0,
        pixel_aspect=Fraction(1),
        interlaced=False,
        codec="",
        timecode=None,
        sound_channels=(),
        created=None,
        location_deg=None,
        all_intra=True,
        checksum=0,
    )
    take = Take(info, picture, reel.sound.astype(np.float32), np.zeros(0, bool))
    return [ContextShot(take, np.arange(*span)) for span in pairwise(reel.starts)]
