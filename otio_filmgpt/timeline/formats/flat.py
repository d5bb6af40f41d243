"""A timeline as flat lanes of whole frames at one rate, which is all that EDL, XML and AAF can hold."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.edit import Level
from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.timeline import resolve_keys
from otio_filmgpt.timeline.clock import counts_drop_frame, frame_range, has_drop_frame, seconds, time_at
from otio_filmgpt.timeline.formats.media import Media, channels_of, media_of
from otio_filmgpt.timeline.from_otio import Segment, is_reshaped, placed, uses, view
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.relink import point_at
from otio_filmgpt.timeline.urls import media_path

VIDEO, AUDIO = otio.schema.TrackKind.Video, otio.schema.TrackKind.Audio


@dataclass(frozen=True)
class Draft:
    """A timeline that a stock adapter can write, and what to mend in the file once it has."""

    timeline: otio.schema.Timeline
    finish: Callable[[Path], object]


@dataclass(frozen=True, eq=False)
class FlatClip:
    clip: otio.schema.Clip
    media: Media
    record: int  # timeline frames
    frames: int
    offset_s: Fraction  # from the media's first frame
    speed: Fraction
    enabled: bool
    channels: tuple[int, ...]  # of sound, from 1, counting through all the file's streams

    def offset(self, rate: Fraction) -> int:
        """The in point in frames of `rate`. Rounding up keeps the first picture of slower media."""
        last = math.floor(self.media.duration_s * rate - self.frames * max(self.speed, Fraction(0)))
        exact = self.offset_s * rate
        return math.ceil(exact) if math.ceil(exact) <= last else math.floor(exact)

    @property
    def end(self) -> int:
        return self.record + self.frames

    @property
    def level(self) -> Level:
        return resolve_keys.level(self.clip) if self.channels else Level()

    @property
    def is_generator(self) -> bool:
        return isinstance(self.clip.media_reference, otio.schema.GeneratorReference)

    @property
    def playback(self) -> tuple[object, ...]:
        """A key that is equal for a picture clip and the sound that is cut with it."""
        return self.media.url or self.clip.name, self.record, self.frames, self.offset_s, self.speed

    @property
    def link(self) -> tuple[object, ...] | None:
        """A key that is equal for a picture clip and its linked sound, even if they are cut apart."""
        number = resolve_keys.said_of(self.clip).get(resolve_keys.LINK)
        return (self.media.url, number) if isinstance(number, int) else None


@dataclass
class Lane:
    track: otio.schema.Track  # where it came from
    events: list[FlatClip] = field(default_factory=list)
    transitions: dict[int, otio.schema.Transition] = field(default_factory=dict)  # by record frame


@dataclass
class FlatTimeline:
    source: otio.schema.Timeline
    rate: Fraction
    start: int
    drop_frame: bool
    lanes: list[Lane]
    losses: dict[str, None]  # an ordered set of what the file will lack

    def of_kind(self, kind: str) -> list[Lane]:
        return [lane for lane in self.lanes if lane.track.kind == kind]

    @property
    def events(self) -> list[FlatClip]:
        return [event for lane in self.lanes for event in lane.events]

    def lose(self, what: str, if_any: Iterable[object] = (True,)) -> None:
        """Note something that the file will lack, for the warning that `report` gives."""
        if any(if_any):
            self.losses[what] = None

    def drop(self, what: str, unfit: Callable[[FlatClip], object]) -> None:
        """Leave out the clips that the format cannot hold, and note the loss."""
        for lane in self.lanes:
            self.lose(what, map(unfit, lane.events))
            lane.events = [event for event in lane.events if not unfit(event)]

    def lose_levels(self) -> None:
        self.lose("the gains and fades of sound", (event.level != Level() for event in self.events))

    def report(self, format_name: str, reporter: Reporter) -> None:
        if self.losses:
            reporter.warn(
                f"{format_name} leaves out {'; '.join(self.losses)}. An .otio file keeps everything"
            )

    def drops(self, media: Media) -> bool:
        """Whether the media's timecode is drop frame when counted at the timeline's rate."""
        return media.drop_frame and has_drop_frame(self.rate)

    def span(self, start: float, frames: int) -> TimeRange:
        return frame_range(start, frames, self.rate)

    def track(self, lane: Lane, clip_for: Callable[[FlatClip], otio.schema.Clip]) -> otio.schema.Track:
        """The lane with its gaps and transitions put back."""
        track, at = otio.schema.Track(lane.track.name, kind=lane.track.kind), 0
        for event in lane.events:
            if event.record > at:
                track.extend(self._transition(lane, at) if at else [])
                track.append(otio.schema.Gap(source_range=self.span(0, event.record - at)))
            track.extend([*self._transition(lane, event.record), clip_for(event)])
            at = event.end
        track.extend(self._transition(lane, at) if at else [])
        return track

    def _transition(self, lane: Lane, record: int) -> list[otio.schema.Transition]:
        if record not in lane.transitions:
            return []
        copy = lane.transitions[record].deepcopy()
        copy.in_offset, copy.out_offset = (
            time_at(seconds(offset), self.rate) for offset in (copy.in_offset, copy.out_offset)
        )
        copy.transition_type = otio.schema.TransitionTypes.SMPTE_Dissolve
        return [copy] if copy.in_offset.value or copy.out_offset.value else []


def conform(timeline: otio.schema.Timeline, one_picture_track: bool = False) -> FlatTimeline:
    source = timeline.deepcopy()
    rate = timeline_rate(source)
    if rate is None:
        raise FilmGPTError("this format needs a frame rate, and the timeline's times count no frames")
    if not RationalTime.is_smpte_timecode_rate(float(rate)):
        raise FilmGPTError(f"this format needs a rate that timecode can count, from 23.976 to 60, not {rate}")
    start = round(seconds(source.global_start_time or RationalTime()) * rate)
    result = FlatTimeline(source, rate, max(start, 0), counts_drop_frame(source, rate), [], {})
    _refer_to_files(source)
    result.lose("FilmGPT's score terms", ("filmgpt" in item.metadata for item in source.find_clips()))
    nested = (item for track in source.tracks for item in track if isinstance(item, otio.core.Composition))
    result.lose("nesting (the clips inside are kept)", (True for _ in nested))
    if (
        one_picture_track
        and sum(bool(track.enabled and track.find_clips()) for track in source.video_tracks()) > 1
    ):
        result.lose("stacked picture tracks (what a viewer sees is kept, with cuts for transitions)")
        result.lanes = _lanes(otio.schema.Track("V", kind=VIDEO), view(source, Path.cwd()), set(), rate)
        tracks = source.audio_tracks()
    else:
        tracks = list(source.tracks)
    transitions = {track: _transitions(track, result) for track in tracks}
    for item in source.find_children(descended_from_type=otio.schema.Transition):
        item.in_offset = item.out_offset = RationalTime()  # so that `uses` adds no handles
    disabled = {
        clip for track in tracks for clip in track if isinstance(clip, otio.schema.Clip) and not clip.enabled
    }
    for clip in disabled:
        clip.enabled = True
    enabled = {track: track.enabled for track in source.tracks}
    for track in tracks:
        for other in source.tracks:  # play this track alone, but through the stack, whose trim must apply
            other.enabled = other is track
        parts = view(source, Path.cwd()) if track.kind == VIDEO else uses(source.tracks, Path.cwd())
        lanes = _lanes(track, parts, disabled if enabled[track] else set(track.find_clips()), rate)
        lanes[0].transitions = transitions[track]
        result.lanes += lanes
    return result


def has_effects(clip: otio.schema.Clip) -> bool:
    """Whether it uses an effect other than speed and volume. Resolve's idle effects have no parameters."""
    resolve = (
        effect.metadata.get(resolve_keys.KEY, {"Parameters": True})
        for effect in clip.effects
        if not isinstance(effect, otio.schema.LinearTimeWarp) and not resolve_keys.is_volume(effect)
    )
    return any(details.get("Parameters") and details.get("Enabled", True) for details in resolve)


def _refer_to_files(timeline: otio.schema.Timeline) -> None:
    """Other people's clips say too little about their media, so it is read where it is online."""
    for clip in timeline.find_clips():
        path = media_path(clip, Path.cwd())
        if path and "filmgpt" not in clip.media_reference.metadata:
            with suppress(MediaError):  # sound files, stills and camera raw keep what the timeline says
                point_at(clip, media_info(path))


def _transitions(track: otio.schema.Track, result: FlatTimeline) -> dict[int, otio.schema.Transition]:
    found = {}
    if not is_reshaped(track) and not is_reshaped(track.parent()):
        for item, (at_s, _) in placed(track):
            if isinstance(item, otio.schema.Transition):
                found[round(at_s * result.rate)] = item.deepcopy()
    if len(found) < len(track.find_children(descended_from_type=otio.schema.Transition)):
        result.lose("transitions inside nested or trimmed tracks")
    kinds = (item.transition_type != otio.schema.TransitionTypes.SMPTE_Dissolve for item in found.values())
    result.lose("wipes and custom transitions (they become dissolves)", kinds)
    return found


def _lanes(
    track: otio.schema.Track, parts: list[Segment], disabled: set[otio.schema.Clip], rate: Fraction
) -> list[Lane]:
    """One lane, or more where nested sound overlaps."""
    lanes = [Lane(track)]
    for part in sorted(parts, key=lambda part: part.record_s):
        record, end = round(part.record_s * rate), round(part.end_s * rate)
        if part.clip is None or end == record:
            continue
        media = media_of(part, rate)
        event = FlatClip(
            part.clip,
            media,
            record,
            end - record,
            part.source_s - media.start_s,
            part.speed,
            part.clip not in disabled,
            channels_of(part.clip, media) if track.kind == AUDIO else (),
        )
        free = (lane for lane in lanes if not lane.events or lane.events[-1].end <= record)
        if (lane := next(free, None)) is None:
            lanes.append(lane := Lane(track))
        lane.events.append(event)
    return lanes
