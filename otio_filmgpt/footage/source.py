"""A file offered to a job, with the user's marks."""

from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.media.sound import SOUND_SUFFIXES


@dataclass(frozen=True)
class Source:
    path: Path  # absolute
    # Seconds from the file's first frame, end exclusive. None offers the whole file.
    marks_s: tuple[Fraction, Fraction] | None = None
    # What the host knows of it (bin, keywords, its own id). Each clip cut from the file carries this.
    # Jobs read `bin`, `flags`, `markers` and `played_fps`, the rate at which the host plays its frames.
    details: dict[str, object] = field(default_factory=dict)
    found: bool = False  # a sound file in a folder of takes, which may be music or anything else

    @property
    def is_sound(self) -> bool:
        return self.path.suffix.lower() in SOUND_SUFFIXES

    def marked_frames(self, info: MediaInfo) -> tuple[int, int]:
        if self.marks_s is None:
            return 0, info.frames
        start, end = (min(max(round(mark * info.rate), 0), info.frames) for mark in self.marks_s)
        return start, end
