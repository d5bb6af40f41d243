"""A reading is what the tokenizer measures in one step. Each is decoded once, and then cached."""

import math
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core import stored
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.cache import check_unchanged, identify
from otio_filmgpt.footage.verified import Verified
from otio_filmgpt.media.frames import read_frames, sample_numbers
from otio_filmgpt.media.hardware import hardware_decoder
from otio_filmgpt.model.folder import Model

_VERSION = 3  # raise it when decoding changes its results
_BLOCK_STEPS = 480  # in one cache entry, which is the most work that a killed job loses
_RUN_UP_STEPS = 20  # before damage, not kept: a fault as decoding begins could be a false keyframe's
_ROUGH_SCALE = 5  # shrunk this far, a picture shows no edges of blocks


class Readings:
    def __init__(
        self, info: MediaInfo, pictures: MediaInfo, model: Model, reporter: Reporter, *, checks: bool = True
    ) -> None:
        """`pictures` is the file to decode: that of `info`, or its proxy.

        Without `checks`, long-GOP pictures between the samples are passed over where they can be. The
        readings are the same, but are cached apart, or they would hide damage from a job that checks.
        """
        self.unchecked = ("unchecked",) * (not checks and pictures is info and not info.all_intra)
        self.info, self.pictures, self._model, self._reporter = info, pictures, model, reporter
        self._identities = identify(info.path), identify(pictures.path)
        self.key = (_VERSION, self._identities, model.profile.picture.rate_hz, model.picture.key)
        # Steps in or just after damage come from a held picture, so neither they nor the run-up are cached.
        self._uncached: set[int] = set()
        for frames in pictures.damaged:
            start, end = (frame * model.profile.picture.rate_hz / info.rate for frame in frames)
            self._uncached.update(range(math.floor(start) - _RUN_UP_STEPS, math.ceil(end) + 2))

    def of(self, steps: NDArray[np.integer], advance: Advance) -> dict[int, bytes]:
        """The reading of each of these ascending steps, decoding those that are not cached."""
        blocks = {block: self._fetch(block) for block in np.unique(steps // _BLOCK_STEPS).tolist()}
        missing = {s for s in steps.tolist() if s in self._uncached or s not in blocks[s // _BLOCK_STEPS]}
        if missing:
            self._fill(blocks, missing, advance)
        return {step: blocks[step // _BLOCK_STEPS][step] for step in steps.tolist()}

    def decode(
        self, steps: list[int], advance: Advance, among: NDArray[np.int64] | None = None
    ) -> Iterator[bytes]:
        """The readings of these steps as if each followed the one before it. Nothing is stored."""
        advance(0)
        tokenizer = self._model.picture
        frames = read_frames(
            self.pictures,
            self._samples(steps).tolist(),
            tokenizer.short_side_px,
            among=None if among is None else among.tolist(),
            rough=min(self.pictures.display_size_px) >= _ROUGH_SCALE * tokenizer.short_side_px
            and self._on_cpu(),
            device=self._model.device,
        )
        for reading in tokenizer.read(frames):
            advance(1 / len(steps))
            yield reading

    def check_unchanged(self) -> None:
        for file, identity in zip((self.info, self.pictures), self._identities, strict=True):
            check_unchanged(file.path, identity)

    def entries(self, steps: int) -> list[Path]:
        blocks = [self._entry(block) for block in range(math.ceil(steps / _BLOCK_STEPS))]
        return [*blocks, Verified(self.info, self._reporter).entry]

    def _fill(self, blocks: dict[int, dict[int, bytes]], missing: set[int], advance: Advance) -> None:
        advance(0)
        # A step's first movement is measured from the step before it.
        decoded = sorted(missing | {step - 1 for step in missing if step})
        verifies = self.pictures is self.info and self._on_cpu()
        verified = Verified(self.info, self._reporter) if verifies else None
        among = self._worth_verifying(decoded) if verified else self._samples(decoded)
        fresh = (
            pair
            for pair in zip(decoded, self.decode(decoded, advance, among), strict=True)
            if pair[0] in missing
        )
        for block, found in groupby(fresh, lambda pair: pair[0] // _BLOCK_STEPS):
            read: list[tuple[int, bytes]] = []
            try:
                read.extend(found)
            except MediaError:  # the next job meets the damage at once, but late enough to be sure of it
                self.check_unchanged()
                if kept := dict(read[:-_RUN_UP_STEPS]):
                    self._store(block, blocks[block] | kept)
                raise
            blocks[block].update(read)
            self.check_unchanged()
            if verified:
                following = (block + 1) * _BLOCK_STEPS
                verified.add(among, self._samples([following])[0] if following <= decoded[-1] else None)
            self._store(block, blocks[block])

    def _on_cpu(self) -> bool:
        """Only the CPU can leave out deblocking, and only it is sure to report a damaged picture."""
        return not hardware_decoder(self._model.device, self.pictures.codec)

    def _samples(self, steps: list[int]) -> NDArray[np.int64]:
        """The frames that the tokenizer reads."""
        per_step = self._model.picture.samples_per_step
        numbers = sample_numbers(self.info, self._model.profile.picture.rate_hz * per_step)
        samples = (np.array(steps)[:, None] * per_step + np.arange(per_step)).ravel()
        return numbers[samples[samples < len(numbers)]].clip(max=self.pictures.frames - 1)

    def _worth_verifying(self, steps: list[int]) -> NDArray[np.int64]:
        """The frames to verify while reading these steps.

        Where pictures refer to others, most must be decoded anyway, so checking the rest is cheapest now.
        """
        if self.info.all_intra or self.unchecked:
            return self._samples(steps)
        starts = sample_numbers(self.info, self._model.profile.picture.rate_hz)
        covered = np.isin(np.arange(len(starts)), steps).repeat(np.diff(starts, append=self.info.frames))
        return np.union1d(np.flatnonzero(covered), self._samples(steps))

    def _entry(self, block: int, *kind: str) -> Path:
        return stored.entry_path("takes", (self.key, block, *kind))

    def _fetch(self, block: int) -> dict[int, bytes]:
        readings: dict[int, bytes] = {}
        for kind in {(), self.unchecked}:
            if arrays := stored.fetch_arrays(self._entry(block, *kind)):
                data = arrays["data"].tobytes()
                readings |= {step: data[start:end] for step, start, end in arrays["places"].tolist()}
        return readings

    def _store(self, block: int, readings: dict[int, bytes]) -> None:
        if not (readings := {step: each for step, each in readings.items() if step not in self._uncached}):
            return
        sizes = np.array([len(reading) for reading in readings.values()])
        arrays = {
            "places": np.column_stack([list(readings), sizes.cumsum() - sizes, sizes.cumsum()]),
            "data": np.frombuffer(b"".join(readings.values()), np.uint8),
        }
        stored.store_arrays(self._entry(block, *self.unchecked), arrays, self._reporter)
