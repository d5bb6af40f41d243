"""Resolve's media pool, and how its frame numbers relate to those of the files."""

from fractions import Fraction
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.rates import exact_rate, timecode_frames
from otio_filmgpt.footage.discover import RAW_SUFFIXES
from otio_filmgpt.resolve.channel import Call


class PoolClip(BaseModel):
    id: str
    name: str
    bin: str  # the bins that lead to it, joined by slashes
    path: Path | None  # None for a multicam clip, a compound clip or a generator
    proxy: Path | None
    fps: float | None  # Resolve's, which Clip Attributes can override
    frames: int
    timecode: str | None
    channels: int
    chosen: bool = False  # the fields below are filled in only for the clips that the editor chose
    marks: dict[str, int] = {}
    mark_timecodes: dict[str, str | None] = {}
    metadata: dict[str, Any] = {}
    flags: list[str] = []
    markers: list[dict[str, Any]] = []

    @property
    def rate(self) -> Fraction:
        return exact_rate(self.fps or 0)

    @property
    def stamp_s(self) -> Fraction:
        """The time of its first frame's timecode."""
        try:
            return timecode_frames(self.timecode or "00:00:00:00", self.rate) / self.rate
        except FilmGPTError:
            return Fraction(0)

    @property
    def is_raw(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in RAW_SUFFIXES

    @property
    def file(self) -> Path | None:
        """The file that the engine reads. The original is preferred, since a proxy may lack its sound."""
        needs_proxy = self.proxy and self.path and (self.is_raw or not self.path.is_file())
        return self.proxy if needs_proxy else self.path

    @property
    def marked(self) -> tuple[int, int]:
        """Its frames from the in mark to the out mark, end exclusive."""
        marks = self.marks or {
            end: self.frame_at(timecode) for end, timecode in self.mark_timecodes.items() if timecode
        }
        return marks.get("in", 0), marks.get("out", self.frames - 1) + 1

    def frame_at(self, timecode: str | None) -> int:
        """The frame with this timecode, counted from the clip's first, even across midnight."""
        first = self.timecode or "00:00:00:00"
        day = timecode_frames(f"24:00:00{first[8]}00", self.rate)
        return (
            timecode_frames(timecode or "00:00:00:00", self.rate) - timecode_frames(first, self.rate)
        ) % day

    def scale(self, file_rate: Fraction, file_frames: int) -> Fraction:
        """How many of Resolve's frames go to one of the file's.

        An overridden rate plays the same frames at another speed. A variable rate, a proxy at another rate
        or a sound file has the same length in other frames. The clip's length tells which this is.
        """
        by_time = self.rate / file_rate
        same_frames = abs(self.frames - file_frames) < abs(self.frames - by_time * file_frames)
        return Fraction(1) if self.frames and same_frames else by_time


class Pool:
    def __init__(self, call: Call) -> None:
        self._call = call
        self.clips = {clip.id: clip for clip in map(PoolClip.model_validate, call("clips"))}
        by_length = sorted(self.clips.values(), key=lambda clip: clip.frames)
        self._longest = {(clip.path, clip.fps): clip for clip in by_length}

    def whole(self, clip: PoolClip) -> PoolClip:
        """The clip that a subclip was made from, else the clip itself."""
        longest = self._longest.get((clip.path, clip.fps), clip)
        return longest if longest.frames > clip.frames else clip

    def holding(self, path: Path, identity: str | None) -> PoolClip:
        """The clip with this id, else one of this file, which is imported if there is none."""
        if identity in self.clips:
            return self.clips[identity]
        found = next((clip for clip in self.clips.values() if path in (clip.path, clip.proxy)), None)
        if found is None:
            found = PoolClip.model_validate(self._call("add", path=str(path)))
            self.clips[found.id] = found
        return self.whole(found)
