"""One take, encoded in the ways that cameras store pictures, each with the tags that a camera gives it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_measures import Frame

Floats = NDArray[np.floating]  # [height, width, RGB]
_MATRIX_TAGS = {Colorspace.ITU709: 1, Colorspace.ITU601: 6, Colorspace.BT2020: 9}
_TO_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]], np.float32)
_LIGHT = ((np.arange(256) / 255) ** 2.4).astype(np.float32)


def _wide_light(frame: Frame) -> Floats:
    """Light on BT.2020's primaries, where 1 is white."""
    return _LIGHT[frame] @ _TO_2020.T


def _codes(signal: Floats) -> NDArray[np.uint16]:
    return (np.clip(signal, 0, 1) * 65535 + 0.5).astype(np.uint16)


def hlg(frame: Frame, white_nits: float = 203) -> NDArray[np.uint16]:
    display = _wide_light(frame) * (white_nits / 1000)
    luminance = display @ np.array([0.2627, 0.678, 0.0593], np.float32)
    scene = display * ((luminance + 1e-9) ** (-1 / 6))[..., None]
    upper = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
    return _codes(np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper))


def pq(frame: Frame) -> NDArray[np.uint16]:
    power = (_wide_light(frame) * (203 / 10_000)) ** 0.1593017578125
    return _codes(((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375)


def s_log3(frame: Frame) -> NDArray[np.uint16]:
    """Sony's curve, whose black is at 9% and white at 58%. No tag exists for it, or for its wide gamut."""
    scene = _wide_light(frame) ** (1 / 1.2) * 0.9
    upper = 420 + 261.5 * np.log10((scene + 0.01) / 0.19)
    return _codes(np.where(scene >= 0.01125, upper, 95 + scene * (76.2103 / 0.01125)) / 1023)


def _boxed(frame: Frame, rows: float, columns: float) -> Frame:
    top, left = (
        2 * round(side * share / 2) for side, share in zip(frame.shape, (rows, columns), strict=False)
    )
    return np.pad(frame, ((top, top), (left, left), (0, 0)))


@dataclass(frozen=True)
class Variant:
    redraw: Callable[[Frame], NDArray] = np.asarray  # to RGB of 8 or 16 bits
    layout: str = "yuv420p"
    matrix: Colorspace = Colorspace.ITU709
    levels: ColorRange = ColorRange.MPEG
    transfer: ColorTrc = ColorTrc.BT709
    rotation_deg: int = 0
    mirrored: bool = False
    pixel_aspect: Fraction = Fraction(1)
    interlaced: bool = False
    options: Mapping[str, str] = field(default_factory=dict)


def _high_range(redraw: Callable[[Frame], NDArray], transfer: ColorTrc) -> Variant:
    return Variant(redraw, "yuv420p10le", Colorspace.BT2020, transfer=transfer)


PLAIN = Variant()
VARIANTS = {
    "re-encoded": Variant(options={"crf": "19", "g": "15"}),
    "rotated": Variant(np.rot90, rotation_deg=-90),
    "mirrored": Variant(np.fliplr, mirrored=True),
    "anamorphic": Variant(pixel_aspect=Fraction(4, 3)),
    # Twice the size, since a real field has more rows than the tokenizer reads.
    "interlaced": Variant(lambda frame: frame.repeat(2, 0).repeat(2, 1), "yuv422p", interlaced=True),
    "full range": Variant(matrix=Colorspace.ITU601, levels=ColorRange.JPEG),
    "10-bit": Variant(layout="yuv422p10le"),
    "HLG": _high_range(hlg, ColorTrc.ARIB_STD_B67),
    "HLG, bright": _high_range(lambda frame: hlg(frame, 500), ColorTrc.ARIB_STD_B67),  # as phones expose it
    "PQ": _high_range(pq, ColorTrc.SMPTE2084),
    "log": Variant(s_log3, "yuv420p10le", levels=ColorRange.JPEG),
    "letterboxed": Variant(lambda frame: _boxed(frame, 1 / 6, 0)),
    "pillarboxed": Variant(lambda frame: _boxed(frame, 0, 1 / 6)),
}


def write_variant(path: Path, frames: Sequence[Frame], rate_hz: int, variant: Variant) -> Path:
    """`frames` have even sides. An interlaced picture takes its lower field from the next frame."""
    height, width = variant.redraw(frames[0]).shape[:2]
    width = 2 * round(width / variant.pixel_aspect / 2)
    options = {"crf": "18", "preset": "superfast", "g": "24", "threads": "1", **variant.options}
    if variant.interlaced:
        options |= {"flags": "+ildct", "x264-params": "tff=1"}
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate_hz, options)
        stream.width, stream.height, stream.pix_fmt = width, height, variant.layout
        stream.set_display_rotation(variant.rotation_deg, hflip=variant.mirrored)
        codec, scaler = stream.codec_context, VideoReformatter()
        codec.sample_aspect_ratio, codec.color_range = variant.pixel_aspect, variant.levels
        codec.colorspace, codec.color_trc = _MATRIX_TAGS[variant.matrix], variant.transfer
        wide = variant.matrix == Colorspace.BT2020
        codec.color_primaries = ColorPrimaries.BT2020 if wide else ColorPrimaries.BT709
        for frame, following in zip(frames, [*frames[1:], frames[-1]], strict=True):
            pixels = np.array(variant.redraw(frame), order="C")
            if variant.interlaced:
                pixels[1::2] = variant.redraw(following)[1::2]
            stored = scaler.reformat(
                av.VideoFrame.from_ndarray(pixels, "rgb24" if pixels.dtype == np.uint8 else "rgb48le"),
                width,
                height,
                variant.layout,
                dst_colorspace=variant.matrix,
                dst_color_range=variant.levels,
                interpolation="BICUBIC",
                threads=1,
            )
            container.mux(stream.encode(stored))
        container.mux(stream.encode())
    return path
