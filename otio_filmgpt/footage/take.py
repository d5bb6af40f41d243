"""A take: one file with its tokens."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import PictureTokens
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.time import Frames, merged, within

_MARGIN_S = 0.1  # beside damage: a cut at another rate may round an edge outwards


@dataclass(frozen=True, eq=False)
class Take:
    info: MediaInfo
    picture: PictureTokens
    sound: NDArray[np.float32]  # [vectors, sound width]; no rows if the take is silent
    in_word: NDArray[np.bool_]  # [ticks] at `speech.TICK_HZ`; no rows if it has no sound
    # [steps] that were decoded. Each of the others holds the tokens of the nearest glance. None means all.
    decoded: NDArray[np.bool_] | None = field(default=None, kw_only=True)

    @property
    def damaged(self) -> list[Frames]:
        """The frames that no cut may hold, in order, with ends exclusive. They are outside any marks."""
        margin = math.ceil(_MARGIN_S * self.info.rate)
        wider = merged((start - margin, end + margin) for start, end in self.info.damaged)
        return within(wider, [(0, self.info.frames)])

    @property
    def unread(self) -> NDArray[np.bool_]:
        return np.zeros(len(self.picture.usable), bool) if self.decoded is None else ~self.decoded
