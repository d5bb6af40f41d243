"""An edit, as every job makes it. Picture and sound are separate clips, so they can be cut apart."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from otio_filmgpt.core.recording import Recording
from otio_filmgpt.core.time import Range

JUMP_CUT, CLIPPED_WORD = "jump cut", "cut inside a word"


@dataclass(frozen=True)
class Why:
    """Why a clip is in the edit. Each field that is set goes into the clip's metadata under its name."""

    terms: Mapping[str, float] = field(default_factory=dict)  # in nats; their sum is the score
    faults: tuple[str, ...] = ()  # the rules that had to yield, such as JUMP_CUT
    opening: Mapping[str, str] | None = None  # the first tokens, in words
    scored_frames: tuple[int, int] | None = None
    cut_chance: float | None = None
    runners_up: list[dict[str, object]] | None = None
    says: str | None = None  # a job's own sentence
    scene: int | None = None  # from 1, in the cut's order
    role: str | None = None  # "opening", "establishing" or "closing"
    must: bool | None = None
    event: int | None = None
    stringout: int | None = None
    suggestion: int | None = None
    visual: str | None = None
    reel: str | None = None
    rejected: bool | None = None
    camera: str | None = None
    evidence: Mapping[str, float] | None = None  # for showing that camera
    split_frames: int | None = None  # how long after the sound's cut the picture starts: above 0 in a J-cut
    split_over_words: bool | None = None  # whether anything is said between the two
    used: bool | None = None  # whether the cut shows this angle


class Track(NamedTuple):
    """Tracks are stacked in order of their numbers, and a number that no clip has leaves no empty track."""

    is_sound: bool
    number: int = 0
    name: str = ""


PICTURE = Track(is_sound=False)
MUSIC = Track(is_sound=True)


class Marker(NamedTuple):
    name: str
    range: Range  # on a clip, in its recording's time
    colour: str
    note: str = ""


@dataclass(frozen=True)
class Clip:
    recording: Recording
    source: Range  # from the head of the recording
    at_s: Fraction  # from the head of the edit
    track: Track = PICTURE
    channels: tuple[tuple[int, int], ...] = ()  # of sound: a stream of the file, and a channel within it
    link: int | None = None  # clips with the same link are selected and moved together
    speed: Fraction = Fraction(1)
    enabled: bool = True
    markers: tuple[Marker, ...] = ()
    why: Why | None = None

    @property
    def end_s(self) -> Fraction:
        return self.at_s + self.source.duration_s / self.speed

    def sound(self, stream: int, track: Track) -> "Clip":
        """One stream of the recording's sound, over the same time."""
        channels = tuple((stream, row) for row in range(self.recording.file.sound_channels[stream]))
        return replace(self, track=track, channels=channels, markers=(), why=None)


@dataclass(frozen=True)
class Edit:
    rate: Fraction
    clips: tuple[Clip, ...]
    markers: tuple[Marker, ...] = ()
    drop_frame: bool = False
    facts: Mapping[str, object] = field(default_factory=dict)  # for the timeline's metadata

    def adding(self, clips: Iterable[Clip]) -> "Edit":
        return replace(self, clips=(*self.clips, *clips))


def with_camera_sound(edit: Edit, heard: bool = True) -> Edit:
    """With each picture's own sound linked below it.

    Sound that should not be `heard` is there but disabled, so that an editor can bring it back.
    """

    def linked(link: int, picture: Clip) -> Iterator[Clip]:
        streams = () if picture.track.is_sound else picture.recording.file.sound_channels
        yield (picture := replace(picture, link=link) if streams else picture)
        picture = replace(picture, enabled=picture.enabled and heard and picture.recording.sound_fits)
        for stream, channels in enumerate(streams):
            # On a stereo track a mono clip would play on one side, so each kind has a track of its own.
            yield picture.sound(stream, Track(True, 1 + 2 * stream + (channels == 1)))

    return replace(
        edit, clips=tuple(c for link, clip in enumerate(edit.clips, 1) for c in linked(link, clip))
    )
