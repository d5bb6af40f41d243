"""From a decoded picture to a small upright RGB array."""

from collections.abc import Callable
from fractions import Fraction

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorTrc, VideoReformatter
from numpy.typing import NDArray

from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.media import pq

_MAX_ASPECT = 8
_LARGE = 8  # rows of a picture for each row of the result


def converter(
    info: MediaInfo, short_side_px: int, *, every_row: bool = False
) -> Callable[[av.VideoFrame], NDArray[np.uint8]]:
    """A function for the frames of one file, which gives square pixels and full-range levels.

    Scaling costs by the row, so every second row of a large picture is passed over, unless `every_row` is
    set. Passing over more makes fine patterns shimmer.
    """
    scale = short_side_px / max(1, min(info.display_size_px))
    width, height = (min(round(side * scale), _MAX_ASPECT * short_side_px) for side in info.display_size_px)
    turns = info.rotation_deg // 90
    if turns % 2:
        width, height = height, width
    scaler, top_field = VideoReformatter(), _TopField()
    mirrored: bool | None = None

    def convert(frame: av.VideoFrame) -> NDArray[np.uint8]:
        nonlocal mirrored
        # The scaler would keep two fields apart, as a comb on everything that moves.
        if info.interlaced or frame.interlaced_frame or (frame.height >= _LARGE * height and not every_row):
            frame = top_field(frame)
        # HLG is made to pass on a standard display, and phones expose it too brightly to be mapped by rule.
        high_range = frame.color_trc == ColorTrc.SMPTE2084
        layout = "rgb48le" if high_range else "rgb24"
        small = scaler.reformat(frame, width, height, layout, interpolation="AREA", threads=1)
        pixels: NDArray = small.to_ndarray()
        if high_range:
            pixels = pq.to_standard_range(pixels, frame.color_primaries)
        if mirrored is None:
            mirrored = _is_mirrored(small)
        return np.ascontiguousarray(np.rot90(pixels[::-1] if mirrored else pixels, turns))

    return convert


class _TopField:
    """Keeps every second row of a frame. No pixels are copied."""

    def __init__(self) -> None:
        self._shape: tuple[int, int, str] | None = None

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        shape = frame.width, frame.height, frame.format.name
        if shape != self._shape:  # a stream may change size part-way
            graph = Graph()
            graph.threads = 1
            source = graph.add_buffer(None, *shape, time_base=Fraction(1))
            graph.link_nodes(source, graph.add("field", "top"), graph.add("buffersink")).configure()
            self._shape, self._graph = shape, graph
        self._graph.vpush(frame)
        return self._graph.vpull()


def _is_mirrored(frame: av.VideoFrame) -> bool:
    """The angle of a display matrix says where the rows point. A mirror also reverses their order."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return bool(a * d < b * c)
