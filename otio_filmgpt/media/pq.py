"""PQ pictures (ITU-R BT.2100) as a standard-range display would show them. As stored, their white is grey."""

from functools import cache

import numpy as np
from av.video.reformatter import ColorPrimaries
from numpy.typing import NDArray

_WHITE_NITS = 203  # a white card, by ITU-R BT.2408
_KNEE = 0.6  # in whites; brighter light is squeezed into what is left, so that a sky is not read as clipped
_BRIGHTEST, _LEVELS = 16, 4096  # the span, in whites, and the length of the table of output levels
_FROM_2020 = [[1.6605, -0.5876, -0.0729], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1188]]
_TO_709: dict[int, list[list[float]]] = {
    ColorPrimaries.BT709: np.eye(3).tolist(),
    ColorPrimaries.SMPTE432: [[1.2249, -0.2249, 0], [-0.042, 1.042, 0], [-0.0197, -0.0786, 1.0983]],
}


def to_standard_range(pixels: NDArray[np.uint16], primaries: int) -> NDArray[np.uint8]:
    """`pixels` is RGB [height, width, 3], and `primaries` is FFmpeg's number for the frame's."""
    gamut = np.array(_TO_709.get(primaries, _FROM_2020), np.float32)
    light = np.clip(_light_table().take(pixels.reshape(-1, 3) >> 4) @ gamut.T, 0, _BRIGHTEST)
    # Indexed by the square root, which leaves enough entries for the shadows.
    index = np.sqrt(light) * np.float32((_LEVELS - 1) / _BRIGHTEST**0.5) + np.float32(0.5)
    return _level_table().take(index.astype(np.int32)).reshape(pixels.shape)


@cache
def _light_table() -> NDArray[np.float32]:
    """The light of each 12-bit code, in whites."""
    power = np.linspace(0, 1, 4096) ** (32 / 2523)
    nits = 10_000 * (np.maximum(128 * power - 107, 0) / (2413 - 2392 * power)) ** (8192 / 1305)
    return (nits / _WHITE_NITS).astype(np.float32)


@cache
def _level_table() -> NDArray[np.uint8]:
    light = np.linspace(0, _BRIGHTEST**0.5, _LEVELS) ** 2
    above = np.maximum(light - _KNEE, 0)
    shown = np.minimum(light, _KNEE) + above / (1 + above / (1 - _KNEE))
    return np.round(255 * shown ** (1 / 2.4)).astype(np.uint8)
