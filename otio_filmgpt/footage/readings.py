"""The tokenizer's reading of any step of a file. Each is decoded once, and is the same whenever it is."""

import math
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt import stored
from otio_filmgpt.errors import MediaError
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.media.frames import read_frames, sample_numbers
from otio_filmgpt.media.probe import MediaInfo
from otio_filmgpt.model import Model
from otio_filmgpt.reporter import Reporter

Advance = Callable[[float], object]  # takes each share of a piece of work as it is done

_VERSION = 2  # raise it when decoding changes its results
_BLOCK_STEPS = 480  # to an entry, which is all that a kill can lose


class Readings:
    def __init__(self, info: MediaInfo, pictures: MediaInfo, model: Model, reporter: Reporter) -> None:
        """`pictures` is the file to decode: that of `info`, or its proxy."""
        self.info, self.pictures, self._model, self._reporter = info, pictures, model, reporter
        self._identities = identify(info.path), identify(pictures.path)
        self.key = (_VERSION, self._identities, model.profile.picture.rate_hz, model.picture.key)

    def of(self, steps: NDArray[np.integer], advance: Advance) -> dict[int, bytes]:
        """For these ascending steps."""
        blocks = {block: self._fetch(block) for block in np.unique(steps // _BLOCK_STEPS).tolist()}
        missing = {step for step in steps.tolist() if step not in blocks[step // _BLOCK_STEPS]}
        # A step's first movement is measured from the step before it.
        led = sorted(missing | {step - 1 for step in missing if step})
        fresh = (pair for pair in zip(led, self.decode(led, advance), strict=True) if pair[0] in missing)
        for block, found in groupby(fresh, lambda pair: pair[0] // _BLOCK_STEPS):
            blocks[block].update(found)
            self.check_unchanged()
            self._store(block, blocks[block])
        return {step: blocks[step // _BLOCK_STEPS][step] for step in steps.tolist()}

    def decode(self, steps: list[int], advance: Advance) -> Iterator[bytes]:
        """The readings of these steps as if each followed the one before it. Nothing is stored."""
        if not steps:
            return
        advance(0)
        tokenizer, per_step = self._model.picture, self._model.picture.samples_per_step
        numbers = sample_numbers(self.info, self._model.profile.picture.rate_hz * per_step)
        samples = (np.array(steps)[:, None] * per_step + np.arange(per_step)).ravel()
        wanted = numbers[samples[samples < len(numbers)]].clip(max=self.pictures.frames - 1)
        frames = read_frames(
            self.pictures, wanted.tolist(), tokenizer.short_side_px, device=self._model.device
        )
        for reading in tokenizer.read(frames):
            advance(1 / len(steps))
            yield reading

    def check_unchanged(self) -> None:
        if (identify(self.info.path), identify(self.pictures.path)) != self._identities:
            raise MediaError("changed while it was being read. Is it still being copied?")

    def entries(self, steps: int) -> list[Path]:
        return [self._entry(block) for block in range(math.ceil(steps / _BLOCK_STEPS))]

    def _entry(self, block: int) -> Path:
        return stored.entry_path("takes", (self.key, block))

    def _fetch(self, block: int) -> dict[int, bytes]:
        if not (arrays := stored.fetch_arrays(self._entry(block))):
            return {}
        data = arrays["data"].tobytes()
        return {step: data[start:end] for step, start, end in arrays["places"].tolist()}

    def _store(self, block: int, readings: dict[int, bytes]) -> None:
        sizes = np.array([len(reading) for reading in readings.values()])
        arrays = {
            "places": np.column_stack([list(readings), sizes.cumsum() - sizes, sizes.cumsum()]),
            "data": np.frombuffer(b"".join(readings.values()), np.uint8),
        }
        stored.store_arrays(self._entry(block), arrays, self._reporter)
