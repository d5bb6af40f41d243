"""Shots that were read from pictures, joined into a reel."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.decoding.history import Seen
from otio_filmgpt.model import Model
from otio_filmgpt.tokens.interface import UNKNOWN
from otio_filmgpt.tokens.relations import compare_shot
from otio_filmgpt_export.corpus.reel import BAND_SHOTS, Reel


def reel_of(film: str, shots: Sequence[Seen], model: Model, scenes: Sequence[int] = ()) -> Reel:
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
    related = _related(shots, model)
    return Reel(film, codes, starts, sound if sound.any() else sound[:0], related, np.array(scenes, np.int64))


def _related(shots: Sequence[Seen], model: Model) -> NDArray[np.int8]:
    """As in decoding, a shot's first step is compared with the middle and the end of each earlier shot."""
    related = np.zeros((len(shots), BAND_SHOTS, 2), np.int8)
    looks = [shot.looks for shot in shots]
    for number, own in enumerate(looks):
        for lag, theirs in enumerate(reversed(looks[max(0, number - BAND_SHOTS) : number])):
            if own is None or theirs is None:
                related[number, lag] = UNKNOWN
            else:
                related[number, lag] = np.ravel(compare_shot(model.picture, own[:1], theirs))
    return related
