"""The synced files, seen from the timeline: which frame of which file is due at each of its frames."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import PictureTokens
from otio_filmgpt.analysis.sync.matching import Clock
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.source import Source
from otio_filmgpt.footage.take import Take
from otio_filmgpt.jobs.multicam.rig import Device, File, Rig
from otio_filmgpt.media.frames import sample_numbers

_FLAWLESS, _FALL = 20.0, 3.0  # log-odds
SURE = _FALL / 2  # a picture with these log-odds is usable, however good the rest of its take is


@dataclass(frozen=True)
class Coverage:
    """The timeline's frames that one file can fill."""

    file: File
    clock: Clock
    first: int
    end: int


class Event:
    """The timeline runs from the first picture of any camera to the last, less `trim` frames at each end."""

    def __init__(
        self, rig: Rig, clocks: Mapping[File, Clock], rate: Fraction, trim: tuple[int, int] = (0, 0)
    ) -> None:
        self.rig, self.rate, self.trim = rig, rate, trim
        self.takes = {take.info: take for take in rig.collection.takes}
        self.origin_s = float(trim[0] / rate) + min(
            float(clocks[info].event_s(float(rig.collection.marks[take][0][0] / info.rate)))
            for info, take in self.takes.items()
            if rig.collection.marks[take] and info in clocks
        )
        self.clocks = {file: replace(c, start_s=c.start_s - self.origin_s) for file, c in clocks.items()}
        self.frames = max(span.end for camera in rig.cameras for span in self._spans(camera, True)) - trim[1]

    def spans(self, device: Device, marked: bool = False) -> list[Coverage]:
        """In order and without overlap. `marked` keeps a camera to the user's marks."""
        cut = (
            replace(s, first=max(s.first, 0), end=min(s.end, self.frames))
            for s in self._spans(device, marked)
        )
        return [span for span in cut if span.first < span.end]

    def source_frames(self, span: Coverage, frames: NDArray[np.int64] | int) -> NDArray[np.float64]:
        """Where the file is at these frames of the timeline, counted in its own frames."""
        return span.clock.file_s(frames / float(self.rate)) * float(self.file_rate(span.file))

    def file_rate(self, file: File) -> Fraction:
        """Editors count a sound file in the timeline's frames."""
        return file.rate if isinstance(file, MediaInfo) else self.rate

    def file_frames(self, file: File) -> int:
        return math.floor(file.duration_s * self.file_rate(file))

    @cached_property
    def rolling(self) -> NDArray[np.bool_]:
        """[cameras, frames]"""
        return self._steps >= 0

    @cached_property
    def usable(self) -> NDArray[np.bool_]:
        """[cameras, frames] that are not black, covered, swinging or out of focus."""
        collection = self.rig.collection
        # Switching away costs nothing, so a picture far worse than its camera's usual also counts as faulty.
        judged = (take.picture.usable for take in collection.takes)
        good = collection.clear_of_junk([own - np.clip(np.median(own) - _FALL, 0, SURE) for own in judged])
        return good[self._steps] & self.rolling

    def by_frame(self, values: NDArray) -> NDArray:
        """[cameras, frames] from a value for each step of the rig's collection. Valid only where rolling."""
        return values[self._steps]

    def steps_shown(self, frames: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The steps of the rig's collection that are due at these [cameras, frames]."""
        steps = np.zeros(len(self.rig.collection), bool)
        steps[self._steps[frames & self.rolling]] = True
        return steps

    def aligned(self, first: int, end: int) -> Collection:
        """A take of these frames for each camera, as if all had rolled in step at the timeline's rate.

        A step that a camera missed holds its nearest picture. It is never shown.
        """
        collection, takes = self.rig.collection, []
        for camera, steps in zip(self.rig.cameras, self._steps[:, first:end], strict=True):
            own = next(take for info, take in self.takes.items() if info in camera.files)
            info = replace(own.info, rate=self.rate, frames=len(steps))
            known = np.flatnonzero(steps >= 0) if steps.max() >= 0 else np.zeros(1, int)
            at = np.searchsorted(known, sample_numbers(info, collection.rate_hz)).clip(max=len(known) - 1)
            shown = steps[known[at]]
            # Faults and movement are weighed with the event's other evidence, and must not count twice.
            flat = np.zeros(len(shown), np.float32)
            look = collection.look[shown].astype(np.float16)
            picture = PictureTokens(collection.codes[shown], look, flat + _FLAWLESS, flat)
            takes.append(Take(info, picture, own.sound[:0], np.zeros(0, bool)))
        return Collection([(take, [Source(take.info.path)]) for take in takes], collection.model)

    def between_pictures(self) -> NDArray[np.bool_]:
        """[cameras, frames] at which none of the camera's own frames starts, to within most of a frame."""
        between = np.zeros(self.rolling.shape, bool)
        for row, camera in zip(between, self.rig.cameras, strict=True):
            for span in self.spans(camera):
                due = self.source_frames(span, np.arange(span.first, span.end))
                row[span.first : span.end] = np.abs(due - np.rint(due)) > float(
                    0.75 * self.file_rate(span.file) / self.rate
                )
        return between

    @cached_property
    def _steps(self) -> NDArray[np.int64]:
        """[cameras, frames]: the step of the rig's collection that is due, or -1."""
        collection = self.rig.collection
        files: list[File] = list(self.takes)
        steps = np.full((len(self.rig.cameras), self.frames), -1)
        for row, camera in zip(steps, self.rig.cameras, strict=True):
            for span in self.spans(camera, marked=True):
                own = collection.steps_of(files.index(span.file))
                due = np.rint(self.source_frames(span, np.arange(span.first, span.end))).clip(0)
                row[span.first : span.end] = own.start + collection.frame[own].searchsorted(due, "right") - 1
        return steps

    def _spans(self, device: Device, marked: bool) -> list[Coverage]:
        spans: list[Coverage] = []
        for file in device.files:
            clock, rate = self.clocks[file], self.file_rate(file)
            ranges = [(0, self.file_frames(file))]
            if marked and isinstance(file, MediaInfo):
                ranges = self.rig.collection.marks[self.takes[file]]
            for start, end in ranges:
                exact = float(clock.event_s(float(start / rate)) * self.rate)
                # Rounding must open no hole in a recording that was split, nor show a moment twice.
                first = spans[-1].end if spans and exact < spans[-1].end + 1 else round(exact)
                start += max(0, math.floor((first - exact) * rate / self.rate))
                last = round(float(clock.event_s(float(end / rate)) * self.rate))
                # A file whose clock is slow lasts longer than its frames. Cuts make up for that.
                spare = math.floor(float(file.duration_s * self.rate) * max(clock.stretch - 1, 0))
                available = math.floor((end - start) * self.rate / rate) + spare
                spans.append(Coverage(file, clock, first, min(last, first + available)))
        return [span for span in spans if span.first < span.end]
