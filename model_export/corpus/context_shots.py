"""Shots that were read from pictures, joined into a reel."""

from collections.abc import Sequence

import numpy as np

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.timeline.token_file import related_shots
from otio_filmgpt_export.corpus.reel import Reel


def reel_of(film: str, shots: Sequence[ContextShot], model: Model, scenes: Sequence[int] = ()) -> Reel:
    """A shot with no take has unknown codes and no sound, so it teaches only rhythm."""
    profile = model.profile
    starts = np.cumsum([0, *(len(shot.steps) for shot in shots)])
    codes = np.full((starts[-1], len(profile.layout.features) * profile.layout.repeats), UNKNOWN, np.int16)
    stride, sounds = profile.picture.rate_hz // profile.sound.rate_hz, []
    for start, shot in zip(starts, shots, strict=False):
        if shot.take:
            codes[start : start + len(shot.steps)] = shot.take.picture.codes[shot.steps]
        # Each of the reel's vectors comes from the shot on screen when it begins.
        vectors = shot.take.sound if shot.take else np.zeros(0)
        sounds.append(model.sequencer.sound_by_step(vectors, shot.steps[-start % stride :: stride]))
    sound = np.concatenate(sounds)
    related = related_shots([shot.looks for shot in shots], model)
    return Reel(film, codes, starts, sound if sound.any() else sound[:0], related, np.array(scenes, np.int64))
