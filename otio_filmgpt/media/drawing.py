"""Drawn footage, for trying the editor without any of one's own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Framing:
    zoom: float = 1.0
    x: float = 0.0  # the middle of the frame, in widths of the wide shot
    y: float = 0.0
    pan: float = 0.0  # widths a second


class Place:
    """A landscape with houses, where a figure walks to and fro. The seed decides all of it."""

    _SIZE = (540, 1440)  # room to pan: the wide shot sees half of the width

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        height, width = self._SIZE
        y, x = np.mgrid[:height, :width].astype(np.float32)
        scene = rng.uniform(110, 250, 3) + (y / height)[..., None] * rng.uniform(-70, 40, 3)
        for level in (0.3, 0.45, 0.62):
            ridge = sum(
                rng.uniform(5, 28) * np.sin(x[0] / rng.uniform(25, 160) + rng.uniform(0, 7)) for _ in range(3)
            )
            scene[y > level * height + ridge] = rng.uniform(30, 190, 3)
        for _ in range(26):
            left, base, wide, tall = (
                int(rng.uniform(*span)) for span in ((0, width), (280, 470), (25, 90), (35, 170))
            )
            house = scene[base - tall : base, left : left + wide]
            house[:] = rng.uniform(20, 240, 3)
            house[(np.arange(tall) % 22 > 12)[:, None] & (np.arange(house.shape[1]) % 18 > 10)] = rng.uniform(
                0, 255, 3
            )
        for grain in (2, 6, 18):
            noise = rng.normal(0, 5, (height // grain, width // grain, 1))
            scene += noise.repeat(grain, axis=0).repeat(grain, axis=1)
        self._scene = scene.clip(0, 255).astype(np.uint8)
        self._coat = rng.integers(0, 255, 3)

    def take(
        self, framing: Framing, times_s: NDArray[np.floating], size_px: tuple[int, int] = (320, 180)
    ) -> Iterator[Pixels]:
        (width, height), (scene_height, scene_width) = size_px, self._SIZE
        scale = scene_width / 2 / framing.zoom / width
        for time_s in times_s:
            middle = scene_width / 2 * (1 + framing.x + framing.pan * time_s)
            x = middle + (np.arange(width) - width / 2) * scale
            y = scene_height * (0.55 + framing.y) + (np.arange(height) - height / 2) * scale
            frame = self._scene[y.astype(int).clip(0, scene_height - 1)][:, x.astype(int) % scene_width]
            across = x - middle - 170 / framing.zoom * np.sin(0.9 * time_s)
            down = y[:, None] - scene_height * 0.55 - 4 * np.sin(7 * time_s)
            frame[(across / 24) ** 2 + ((down - 50) / 62) ** 2 < 1] = self._coat
            frame[across**2 + (down + 26) ** 2 < 19**2] = (224, 172, 138)
            frame[(np.abs(across) - 7) ** 2 + (down + 29) ** 2 < 2.5**2] = (30, 25, 25)
            yield frame


def covered_lens(count: int, size_px: tuple[int, int] = (320, 180)) -> Iterator[Pixels]:
    """Nothing but the sensor's noise."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield rng.integers(2, 9, (size_px[1], size_px[0], 3), np.uint8)
