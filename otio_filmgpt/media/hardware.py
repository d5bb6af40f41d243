"""Decoding on a GPU, where that gives the very pixels that the CPU would."""

from functools import cache

import av
from av.codec.hwaccel import HWAccel

from otio_filmgpt.core.runtime import Device

_KINDS: dict[Device, tuple[str, ...]] = {
    "auto": ("cuda", "videotoolbox"),
    "cpu": (),
    "cuda": ("cuda",),
    "tensorrt": ("cuda",),
    "coreml": ("videotoolbox",),
}
# These standards fix every decoded value. MPEG-2 and ProRes let decoders round as they like.
_EXACT_CODECS = ("h264", "hevc", "vp9")


@cache
def hardware_decoder(device: Device, codec: str) -> HWAccel | None:
    """For `av.open`, or None if none opens: many GPUs that run graphs have no decoder.

    A stream that the hardware refuses, such as 4:2:2 on most, is decoded on the CPU.
    """
    for kind in _KINDS[device] if codec in _EXACT_CODECS else ():
        try:
            HWAccel(kind).create(av.Codec(codec, "r"))
        except (av.FFmpegError, NotImplementedError):
            continue
        return HWAccel(kind, allow_software_fallback=True)
    return None
