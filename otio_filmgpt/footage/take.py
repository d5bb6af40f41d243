"""A take: one file with its tokens."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.media.frames import sample_frames
from otio_filmgpt.media.probe import MediaInfo
from otio_filmgpt.media.sound import sound_blocks
from otio_filmgpt.model import Model
from otio_filmgpt.tokens.interface import PictureTokens
from otio_filmgpt.tokens.speech import measure, words


@dataclass(frozen=True, eq=False)
class Take:
    info: MediaInfo
    picture: PictureTokens
    sound: NDArray[np.float32]  # [vectors, sound width]; no rows if the take is silent
    in_word: NDArray[np.bool_]  # [ticks] at `speech.TICK_HZ`; no rows if it has no sound


def tokenize(info: MediaInfo, model: Model, advance: Callable[[float], object] = lambda _: None) -> Take:
    """Decode and tokenize a whole file. `advance` gets each share of the work as it is done."""
    tokenizer = model.picture
    rate_hz = model.profile.picture.rate_hz * tokenizer.samples_per_step
    share = 1 / max(1.0, float(info.duration_s * rate_hz))

    def frames() -> Iterator[NDArray[np.uint8]]:
        for frame in sample_frames(info, rate_hz, tokenizer.short_side_px):
            yield frame
            advance(share)

    picture = tokenizer.encode(frames())
    if not info.sound_channels:
        return Take(info, picture, np.zeros((0, model.profile.sound.width), np.float32), np.zeros(0, bool))
    contour = measure(sound_blocks(info))
    return Take(info, picture, model.sound.encode(sound_blocks(info), contour), words(contour))
