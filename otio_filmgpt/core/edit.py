"""An edit, as every job makes it. Picture and sound are separate clips, so they can be cut apart."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count, pairwise
from typing import NamedTuple

from otio_filmgpt.core.recording import File, MediaInfo, Part, Place, Recording
from otio_filmgpt.core.time import Range, merged, within, without

JUMP_CUT, CLIPPED_WORD, BROKEN_PHRASE = "jump cut", "cut inside a word", "cut inside a phrase"
_CAMERA_TRACK = 500  # a recorder's tracks come first, since some formats keep only the first few
_MOST_DRIFT_FRAMES = Fraction(1, 2)  # from one end of a recorder's clip to the other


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
class Level:
    """How loud a sound clip plays. Times count from its head, on the edit's clock."""

    gain_db: float = 0.0
    fade_in_s: Fraction = Fraction(0)
    fade_out_s: Fraction = Fraction(0)
    keys: tuple[tuple[Fraction, float], ...] = ()  # times and gains, which stand in for `gain_db`


@dataclass(frozen=True)
class Clip:
    recording: Recording
    source: Range  # from the head of the recording
    at_s: Fraction  # from the head of the edit
    track: Track = PICTURE
    channels: tuple[Place, ...] = ()  # of sound
    link: int | None = None  # clips with the same link are selected and moved together
    speed: Fraction = Fraction(1)
    enabled: bool = True
    markers: tuple[Marker, ...] = ()
    why: Why | None = None
    level: Level = Level()
    stands_for: "Clip | None" = None  # of a recorder's clip: the same time of the take that it was matched to

    @property
    def end_s(self) -> Fraction:
        return self.at_s + self.source.duration_s / self.speed

    def sound(self, stream: int, track: Track) -> "Clip":
        """One stream of the recording's sound, over the same time."""
        channels = tuple(place for place in self.recording.file.programme if place[0] == stream)
        return replace(self, track=track, channels=channels, markers=(), why=None)

    def during(self, start_s: Fraction, end_s: Fraction) -> "Clip":
        """The part of it between these times of the edit."""
        source = Range(
            *(self.source.start_s + (time_s - self.at_s) * self.speed for time_s in (start_s, end_s))
        )
        return replace(self, source=source, at_s=start_s)

    def sounds(self, rate: Fraction, first_track: int = 0) -> Iterator["Clip"]:
        """All the sound that goes with it. Where a recorder is heard, the camera's own is disabled."""
        file, covered = self.recording.file, []
        tracks = count(first_track + 1, 2)
        for part in file.separate if self.speed == 1 else ():
            if not within([(part.at_s, part.end_s)], [self.source]):
                continue
            start_s, end_s = span = self._span(part, rate, inward=True)
            if start_s >= end_s:
                continue
            covered.append(span)
            most_s = _MOST_DRIFT_FRAMES / rate / (abs(part.stretch - 1) or Fraction(1, 10**9))
            pieces = math.ceil((end_s - start_s) / most_s)
            edges_s = [start_s + round((end_s - start_s) * rate * n / pieces) / rate for n in range(pieces)]
            for channels, number in zip(_recorder_channels(part.file), tracks, strict=False):
                track = Track(True, number + (len(channels) == 1))
                for edges in pairwise([*edges_s, end_s]):
                    take = self.during(*edges)
                    piece = replace(take._from(part, rate), stands_for=take)
                    yield replace(piece, track=track, channels=channels, markers=(), why=None)
        whole, covered = [(self.at_s, self.end_s)], merged(covered)
        own = (
            replace(self, recording=replace(self.recording, file=replace(file, separate=())))
            if file.separate
            else self
        )
        for stream in dict.fromkeys(stream for stream, _ in file.programme):
            # On a stereo track a mono clip would play on one side, so each kind has a track of its own.
            sound = own.sound(stream, PICTURE)
            number = first_track + _CAMERA_TRACK + 2 * stream + (len(sound.channels) == 1)
            sound = replace(sound, track=Track(True, number))
            yield from (sound.during(*span) for span in without(whole, covered))
            yield from (replace(sound.during(*span), enabled=False) for span in covered)

    def by_file(self, rate: Fraction) -> Iterator["Clip"]:
        """A clip for each file that it plays. They abut on a frame of the edit."""
        if not (parts := self.recording.file.parts):
            yield self
        for part in parts:
            start_s, end_s = self._span(part, rate, inward=False)
            end_s = self.end_s if part is parts[-1] else end_s
            if start_s < end_s:
                piece = self.during(start_s, end_s)
                reach = piece.source
                markers = tuple(
                    marker._replace(range=Range(max(low - part.at_s, Fraction(0)), high - part.at_s))
                    for marker in self.markers
                    for low, high in within([marker.range], [reach])
                )
                yield replace(piece._from(part, rate), markers=markers)

    def _span(self, part: Part, rate: Fraction, inward: bool) -> tuple[Fraction, Fraction]:
        """When it plays this part, in the edit's frames. `inward` takes no frame that is half empty."""
        start, end = (
            (time_s - self.source.start_s) / self.speed * rate for time_s in (part.at_s, part.end_s)
        )
        first = math.ceil(start - Fraction(1, 2)) if inward else math.floor(start)
        return self.at_s + max(0, first) / rate, min(self.end_s, self.at_s + math.floor(end) / rate)

    def _from(self, part: Part, rate: Fraction) -> "Clip":
        """Played from that part's own file, in sync at its middle, and never past either end of the file."""
        length_s, file = self.source.duration_s, part.file
        start_s = (self.source.start_s + length_s / 2 - part.at_s) / part.stretch - length_s / 2
        own_rate = file.rate if isinstance(file, MediaInfo) else rate
        last = math.floor(math.floor(file.duration_s * own_rate) - length_s * own_rate)
        start_s = max(0, min(round(start_s * own_rate), last)) / own_rate
        recording = replace(self.recording, file=file, details=part.details)
        return replace(self, recording=recording, source=Range(start_s, start_s + length_s))


def _recorder_channels(file: File) -> list[tuple[Place, ...]]:
    """Mono or stereo is one clip. More channels are separate microphones, each with a clip of its own."""
    places = file.programme
    if len(places) == 2 and places[0][0] == places[1][0] and sum(file.sound_channels) == 2:
        return [tuple(places)]
    return [(place,) for place in places]


@dataclass(frozen=True)
class Edit:
    rate: Fraction
    clips: tuple[Clip, ...]
    markers: tuple[Marker, ...] = ()
    drop_frame: bool = False
    facts: Mapping[str, object] = field(default_factory=dict)  # for the timeline's metadata

    def adding(self, clips: Iterable[Clip]) -> "Edit":
        return replace(self, clips=(*self.clips, *clips))

    def by_file(self) -> "Edit":
        """With a clip for each file of a recording that was split. Those of each file are linked apart."""
        if not any(clip.recording.file.parts for clip in self.clips):
            return self
        links = count(max(clip.link or 0 for clip in self.clips) + 1)
        clips = [clip for whole in self.clips for clip in whole.by_file(self.rate)]
        pictures: dict[int | None, list[tuple[Fraction, int | None]]] = {}
        for clip in (clip for clip in clips if clip.link and not clip.track.is_sound):
            own = pictures.setdefault(clip.link, [])
            own.append((clip.at_s, next(links) if own else clip.link))

        def link_of(clip: Clip) -> int | None:
            begun = [link for at_s, link in pictures.get(clip.link, []) if at_s <= clip.at_s]
            return begun[-1] if begun else clip.link

        return replace(self, clips=tuple(replace(clip, link=link_of(clip)) for clip in clips))


def with_camera_sound(edit: Edit, heard: bool = True) -> Edit:
    """With each picture's sound linked below it, from the camera and from any recorder.

    Sound that should not be `heard`, or that would start or stop in mid-phrase, is there but disabled, so
    that an editor can bring it back.
    """

    def linked(link: int, picture: Clip) -> Iterator[Clip]:
        has_sound = not picture.track.is_sound and picture.recording.file.has_sound
        yield (picture := replace(picture, link=link) if has_sound else picture)
        if has_sound:
            is_whole = not picture.why or BROKEN_PHRASE not in picture.why.faults
            enabled = picture.enabled and heard and is_whole and picture.recording.sound_fits
            yield from replace(picture, enabled=enabled).sounds(edit.rate)

    return replace(
        edit, clips=tuple(c for link, clip in enumerate(edit.clips, 1) for c in linked(link, clip))
    )
