"""Small pictures of a take for the report, as JPEG. They are kept in the cache."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from otio_filmgpt.core import stored
from otio_filmgpt.core.arrays import nearest
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.footage.readings import Advance
from otio_filmgpt.media.frames import keyframe_numbers, read_frames

_VERSION = 1  # raise it when pictures are drawn otherwise
_SHORT_SIDE_PX = 72
_STRIP_ASPECT = 18  # a filmstrip's width in heights, which its frames fill


def filmstrip(info: MediaInfo, advance: Advance) -> dict[int, bytes]:
    """A JPEG from each equal part of the take, by frame number. Keyframes are quicker, so come first."""
    entry = stored.entry_path("media", (_VERSION, identify(info.path), "filmstrip"))
    if kept := stored.fetch_arrays(entry):
        return dict(sorted((int(number), jpeg.tobytes()) for number, jpeg in kept.items()))
    advance(0)
    width, height = info.display_size_px
    count = min(max(1, round(_STRIP_ASPECT * height / width)), info.frames)
    middles, keys = (np.arange(count) + 0.5) / count * info.frames, np.array(keyframe_numbers(info) or [0])
    cheap = keys[nearest(keys, middles)]
    numbers = np.where(np.abs(cheap - middles) < info.frames / count / 2, cheap, middles).astype(int)
    found = thumbnails(info, numbers.tolist(), advance)
    stored.store_arrays(entry, {str(n): np.frombuffer(jpeg, np.uint8) for n, jpeg in found.items()})
    return found


def thumbnails(info: MediaInfo, numbers: Sequence[int], advance: Advance) -> dict[int, bytes]:
    """A JPEG of each of these frames, whose numbers must ascend."""
    found = {}
    if numbers:
        advance(0)
    for number, pixels in zip(numbers, read_frames(info, numbers, _SHORT_SIDE_PX), strict=True):
        Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=70)
        found[number] = jpeg.getvalue()
    return found
