"""A take: one file with its tokens."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.media.probe import MediaInfo
from otio_filmgpt.tokens.interface import PictureTokens


@dataclass(frozen=True, eq=False)
class Take:
    info: MediaInfo
    picture: PictureTokens
    sound: NDArray[np.float32]  # [vectors, sound width]; no rows if the take is silent
    in_word: NDArray[np.bool_]  # [ticks] at `speech.TICK_HZ`; no rows if it has no sound
    # [steps] that were decoded. Each of the others holds the tokens of the nearest glance. None means all.
    decoded: NDArray[np.bool_] | None = field(default=None, kw_only=True)

    @property
    def unread(self) -> NDArray[np.bool_]:
        return np.zeros(len(self.picture.usable), bool) if self.decoded is None else ~self.decoded
