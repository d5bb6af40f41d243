"""What is known of a file, and the recording that a clip plays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from fractions import Fraction
from pathlib import Path

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.rates import is_drop_frame, timecode_frames
from otio_filmgpt.core.time import Frames, merged, within


@dataclass(frozen=True)
class MediaInfo:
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
    sound_channels: tuple[int, ...]  # for each sound stream
    created: datetime | None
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
class SoundInfo:
    """A file read for its sound alone. Its length and rate are those of its first stream."""

    path: Path
    duration_s: Fraction
    start_s: Fraction  # the first sample's timestamp
    sample_rate_hz: int
    sound_channels: tuple[int, ...]  # for each stream
    time_reference_s: Fraction | None  # a BWF's first sample, in seconds from midnight


@dataclass(frozen=True)
class Recording:
    """One take, or sound alone. Where an editor has set another rate for the file, `file` has that rate."""

    file: MediaInfo | SoundInfo
    details: Mapping[str, object] = field(default_factory=dict)  # what the host knows of it, such as its bin
    sound_fits: bool = True  # False where it plays so far from its own rate that its sound is of no use

    @property
    def picture(self) -> MediaInfo | None:
        return self.file if isinstance(self.file, MediaInfo) else None
