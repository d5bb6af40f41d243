"""From a decoded picture to a small upright RGB array."""

from collections.abc import Callable

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from otio_filmgpt.media.probe import MediaInfo

_MAX_ASPECT = 8


def converter(info: MediaInfo, short_side_px: int) -> Callable[[av.VideoFrame], NDArray[np.uint8]]:
    scale = short_side_px / max(1, min(info.display_size_px))
    width, height = (min(round(side * scale), _MAX_ASPECT * short_side_px) for side in info.display_size_px)
    turns = info.rotation_deg // 90
    if turns % 2:
        width, height = height, width
    scaler = VideoReformatter()

    def convert(frame: av.VideoFrame) -> NDArray[np.uint8]:
        small = scaler.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
        return np.ascontiguousarray(np.rot90(small.to_ndarray(), turns), np.uint8)

    return convert
