"""Finished films as reels."""

import math
from fractions import Fraction
from pathlib import Path

import numpy as np

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.index import index
from otio_filmgpt.footage.take import Take
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt_export.corpus.context_shots import reel_of
from otio_filmgpt_export.corpus.cuts import find_cuts
from otio_filmgpt_export.corpus.reel import Reel

# An editor kept every shot here, whip pans and all, so only one that is nearly all junk is taken for a title.
_MIN_USABLE_SHARE = 0.2
_MAX_SHOT_S = 60  # anything longer is rolling credits, or a run of dissolves that no detector saw
_SCENE_GAP_S = 0.5


def film_reel(path: Path, model: Model, reporter: Reporter, transnet: Path | None = None) -> Reel:
    """The film's shots, less black, fades and titles. A shot that follows such a gap opens a scene."""
    take = index([path], model, reporter).get(path)
    if take is None:
        raise MediaError("cannot be read")
    info = take.info
    shots: list[ContextShot] = []
    scenes, last_end_s = [], -math.inf
    for start, end in find_cuts(info, transnet).shots(info.frames):
        start_s, end_s = start / info.rate, end / info.rate
        if shot := _shot(take, start_s, end_s, model.profile.picture.rate_hz):
            if start_s - last_end_s > _SCENE_GAP_S:
                scenes.append(len(shots))
            shots.append(shot)
            last_end_s = float(end_s)
    if not shots:
        raise MediaError("holds no shots, only black, titles or one unbroken take")
    return reel_of(path.stem, shots, model, scenes)


def _shot(take: Take, start_s: Fraction, end_s: Fraction, rate_hz: int) -> ContextShot | None:
    first, end = math.ceil(start_s * rate_hz), min(math.floor(end_s * rate_hz), len(take.picture.codes))
    if end <= first or end_s - start_s > _MAX_SHOT_S:
        return None
    if np.mean(take.picture.usable[first:end] >= 0) < _MIN_USABLE_SHARE:
        return None
    # The shot keeps its true length. A step that straddles a cut gives way to the whole one beside it.
    steps = round(start_s * rate_hz) + np.arange(round((end_s - start_s) * rate_hz))
    return ContextShot(take, steps.clip(first, end - 1))
