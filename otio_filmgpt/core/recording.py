"""What is known of a file, and the recording that a clip plays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from typing import ClassVar

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.rates import is_drop_frame, timecode_frames
from otio_filmgpt.core.time import Frames, Range, merged, within, without

Place = tuple[int, int]  # of a channel: a stream of the file, and a channel within it


@dataclass(frozen=True, order=True)
class Stamp:
    """The time of day that a file's timecode gives to its head."""

    DAY_S: ClassVar[int] = 24 * 3600
    spelled_s: Fraction
    is_slow: bool  # its seconds last 1.001 s


@dataclass(frozen=True)
class Ltc:
    """Timecode that was recorded as sound."""

    channels: tuple[Place, ...]
    stamp: Stamp


@dataclass(frozen=True)
class Part:
    """Where a file lies in a recording. Its time t is the recording's `at_s + t * stretch`."""

    file: "MediaInfo | SoundInfo"
    at_s: Fraction = Fraction(0)
    stretch: Fraction = Fraction(1)  # a recorder's clock drifts from the camera's
    details: Mapping[str, object] = field(default_factory=dict, compare=False)  # what the host knows of it

    @property
    def end_s(self) -> Fraction:
        return self.at_s + self.file.duration_s * self.stretch


@dataclass(frozen=True, kw_only=True)
class _Stored:
    """A recording that was split is described as if it were one file, with the path of its first."""

    sound_channels: tuple[int, ...]  # for each sound stream
    created: datetime | None = None
    ltc: Ltc | None = None
    parts: tuple[Part, ...] = ()  # in order, if there are several files
    separate: tuple[Part, ...] = ()  # the recorders that are heard in place of its own sound

    @property
    def files(self) -> tuple[Part, ...]:
        assert isinstance(self, MediaInfo | SoundInfo)
        return self.parts or (Part(replace(self, separate=()) if self.separate else self),)

    @property
    def programme(self) -> list[Place]:
        """Its own channels that are meant to be heard."""
        places = ((stream, row) for stream, count in enumerate(self.sound_channels) for row in range(count))
        return [place for place in places if not self.ltc or place not in self.ltc.channels]

    @property
    def has_sound(self) -> bool:
        return bool(self.programme or self.separate)

    def file_at(self, time_s: Fraction) -> Part:
        return next((part for part in reversed(self.parts) if part.at_s <= time_s), self.files[0])

    def uncovered(self, whole: Range) -> list[Range]:
        """The parts of this range that no recorder covers."""
        covered = merged(within([(part.at_s, part.end_s) for part in self.separate], [whole]))
        return [Range(*each) for each in without([whole], covered)]


@dataclass(frozen=True)
class MediaInfo(_Stored):
    """Frame n of a file is the picture on screen n / rate seconds after its first one."""

    path: Path
    rate: Fraction
    frames: int  # the length at `rate`; a variable-rate file stores more or fewer pictures
    pictures: int  # how many it stores
    average_rate: Fraction
    start_s: Fraction  # the first picture's timestamp
    width_px: int  # as stored: before rotation and pixel aspect
    height_px: int
    rotation_deg: int  # counter-clockwise, to stand the picture upright
    pixel_aspect: Fraction
    interlaced: bool
    codec: str
    timecode: str | None
    location_deg: tuple[float, float] | None  # latitude, longitude
    all_intra: bool  # each picture can be decoded alone
    checksum: int  # of the picture's packets
    # The frames known to be lost to damage, in order, with ends exclusive. A job may find more by decoding.
    damaged: tuple[Frames, ...] = field(default=(), compare=False)

    def with_damage(self, stretches: Iterable[Frames]) -> "MediaInfo":
        """Raises `MediaError` if that leaves nothing."""
        lost = merged(within([*self.damaged, *stretches], [(0, self.frames)]))
        if lost == [(0, self.frames)]:
            raise MediaError("is damaged, and no part of it can be trusted")
        return replace(self, damaged=tuple(lost))

    def is_damaged(self, frame: int) -> bool:
        return any(start <= frame < end for start, end in self.damaged)

    @property
    def duration_s(self) -> Fraction:
        return self.frames / self.rate

    @property
    def drop_frame(self) -> bool:
        return is_drop_frame(self.timecode or "")

    @property
    def timecode_frame(self) -> int:
        """The number that editors give to the first frame."""
        return timecode_frames(self.timecode, self.rate) if self.timecode else 0

    @property
    def display_size_px(self) -> tuple[int, int]:
        """Width and height, upright and with square pixels."""
        size = (round(self.width_px * self.pixel_aspect), self.height_px)
        return (size[1], size[0]) if self.rotation_deg % 180 else size


@dataclass(frozen=True)
class SoundInfo(_Stored):
    """A file read for its sound alone. Its length and rate are those of its first stream."""

    path: Path
    duration_s: Fraction
    start_s: Fraction  # the first sample's timestamp
    sample_rate_hz: int
    time_reference_s: Fraction | None  # a BWF's first sample, in seconds from midnight


File = MediaInfo | SoundInfo


@dataclass(frozen=True)
class Recording:
    """One take, or sound alone. Where an editor has set another rate for the file, `file` has that rate."""

    file: File  # with its `files`, and any `separate` sound
    details: Mapping[str, object] = field(default_factory=dict)  # what the host knows of it, such as its bin
    sound_fits: bool = True  # False where it plays so far from its own rate that its sound is of no use

    @property
    def picture(self) -> MediaInfo | None:
        return self.file if isinstance(self.file, MediaInfo) else None
