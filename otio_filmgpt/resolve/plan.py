"""A job's timeline as appends that Resolve can make, each with what it must read back as.

A script names a clip's source frames, and Resolve makes of them floor(frames x timeline rate / clip rate).
So a clip slower than the timeline cannot take every length. It then runs on to the end of its last frame,
and the next clip gives that time back, so that nothing drifts and no gap opens.
"""

import math
import re
import time
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.rates import exact_rate
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.report.explain import explain, scene_name
from otio_filmgpt.resolve.channel import Call
from otio_filmgpt.resolve.footage import IN_RESOLVE, Exported
from otio_filmgpt.resolve.pool import Pool, PoolClip
from otio_filmgpt.timeline.clock import clock_rate, counts_drop_frame, seconds, time_at
from otio_filmgpt.timeline.from_otio import placed, range_s, speed_of
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.resolve_keys import LINK, channels, said_of, track_type
from otio_filmgpt.timeline.urls import url_of
from otio_filmgpt.timeline.write import write_timeline

_NOTICEABLE_SPEED = 0.01  # 30 fps read as 29.97 is not worth a warning
WITHIN_A_FRAME = Fraction(99, 100)  # Resolve may round a time to the timeline's frames


@dataclass(frozen=True)
class _TrackClip:
    kind: str
    track: int
    clip: otio.schema.Clip


@dataclass(frozen=True, order=True)
class _LinkedClips:
    """One range of one file at one place in the timeline, which a picture and its sound share."""

    at_frame: int
    frames: int
    url: str
    start_s: Fraction  # from the file's first frame


@dataclass(frozen=True)
class Delivered:
    name: str
    doubts: list[str]  # what did not read back as planned


def save(
    timeline: otio.schema.Timeline, folder: Path, call: Call, pool: Pool, reporter: Reporter
) -> Path | None:
    """Leave the edit as a file, which outlives whatever then goes wrong in Resolve."""
    timeline = timeline.deepcopy()
    originals = {str(clip.proxy): clip for clip in pool.clips.values() if clip.proxy}
    for item in timeline.find_children():
        item.metadata.pop(IN_RESOLVE, None)
        if isinstance(item, otio.schema.Clip) and url_of(item) in originals:
            _point_at_original(item, originals[url_of(item)])
    stem = re.sub(r"[^\w -]", "_", timeline.name)[:50] + time.strftime(" %Y-%m-%d %H%M%S")
    paths = (folder / f"{stem}{f' {n}' * (n > 1)}.otio" for n in count(1))
    path = next(path for path in paths if not path.exists())
    timeline.name = path.stem  # Resolve refuses to import a name that a timeline has
    try:
        write_timeline(timeline, path, reporter)
    except FilmGPTError as error:
        reporter.warn(str(error))
        return None
    call("footnote", text=f"The edit is saved as {path}\nTo import it, choose File > Import > Timeline.")
    return path


def _point_at_original(planned: otio.schema.Clip, clip: PoolClip) -> None:
    """Swap a proxy for its original, on the original's timecode, which the proxy may lack.

    The proxy stays if the original is offline, since that would fail the whole import.
    """
    media = planned.media_reference
    if not (clip.path and clip.path.is_file() and media.available_range):
        return
    shift_s = clip.stamp_s - seconds(media.available_range.start_time)

    def shifted(old: otio.opentime.TimeRange) -> otio.opentime.TimeRange:
        return otio.opentime.TimeRange(old.start_time + time_at(shift_s, clip.rate), old.duration)

    planned.source_range = shifted(planned.trimmed_range())
    media.available_range = shifted(media.available_range)
    for marker in planned.markers:
        marker.marked_range = shifted(marker.marked_range)
    media.target_url, media.name, planned.name = str(clip.path), clip.path.name, clip.path.name


def deliver(
    timeline: otio.schema.Timeline,
    call: Call,
    pool: Pool,
    reporter: Reporter,
    original: Exported | None = None,
    whole_ranges: bool = False,
    file: Path | None = None,
) -> Delivered:
    """Make the timeline in Resolve. Of an `original`, a copy gets what is new.

    `file` is the saved timeline, which is imported if appending fails.
    """
    project_rate = exact_rate(call("project_rate"))
    rate = timeline_rate(timeline) or project_rate
    uses = _linked_clips(timeline, rate)
    if not uses:
        raise FilmGPTError("The job added no clip to the timeline.")
    layout = _Layout(rate, original, whole_ranges, reporter)
    for number, track in enumerate(timeline.audio_tracks(), 1):
        if kind := track_type(track):
            layout.sound[number] = kind.lower()
    if original and min(uses).at_frame >= original.frames:
        layout.shift_frames = max((end for *_, end in original.spans), default=0) - original.frames
    for use in sorted(uses):
        source = uses[use][0].clip.metadata.get("filmgpt", {}).get("source", {})
        layout.add(use, uses[use], pool.holding(Path(use.url), source.get("id")))
    if not layout.items:
        raise FilmGPTError("Every clip of the edit is less than a frame long in Resolve.")
    drop_frame = " DF" * counts_drop_frame(timeline, rate)
    plan = {
        "name": timeline.name,
        "on_copy": original is not None,
        "custom_rate": None if rate == project_rate else _spelled(rate) + drop_frame,
        "video_tracks": max((track for kind, track in layout.ends if kind == "video"), default=0),
        "sound_tracks": [layout.sound.get(n + 1, "stereo") for n in range(max(layout.sound, default=0))],
        "items": layout.items,
        "markers": layout.markers,
        "file": file and str(file),
        "file_items": layout.file_items,
    }
    made = call("place", plan=plan)
    for note in made["notes"] + made["doubts"]:
        reporter.warn(note)
    return Delivered(made["name"], made["doubts"])


def _linked_clips(timeline: otio.schema.Timeline, rate: Fraction) -> dict[_LinkedClips, list[_TrackClip]]:
    """The clips that Resolve lacks, grouped as it appends them: picture first, then lowest track first."""
    uses = defaultdict(list)
    for kind, tracks in (("video", timeline.video_tracks()), ("audio", timeline.audio_tracks())):
        for number, track in enumerate(tracks, 1):
            for item, (at_s, end_s) in placed(track):
                if isinstance(item, otio.schema.Gap) or IN_RESOLVE in item.metadata:
                    continue
                if not isinstance(item, otio.schema.Clip) or not url_of(item) or speed_of(item) != 1:
                    raise FilmGPTError(
                        f"A script cannot place {item.name or item.schema_name()}: Resolve lets it add only "
                        "files, at their own speed. Import the saved edit instead. "
                        "For slow motion, set the clip's frame rate in Clip Attributes."
                    )
                available = item.media_reference.available_range
                start_s = range_s(item)[0] - (seconds(available.start_time) if available else 0)
                at_frame = round(at_s * rate)
                use = _LinkedClips(at_frame, round(end_s * rate) - at_frame, url_of(item), start_s)
                uses[use].append(_TrackClip(kind, number, item))
    return uses


class _Layout:
    """Chooses each append's track and frames. Clips must be added in the order that they start."""

    def __init__(self, rate: Fraction, original: Exported | None, whole_ranges: bool, reporter: Reporter):
        self._rate, self._whole_ranges, self._reporter = rate, whole_ranges, reporter
        self._existing = original.spans if original else []
        self.shift_frames = 0  # clips that Resolve plays at another speed move all later ones by this
        self.ends: dict[tuple[str, int], int] = {}  # of the last item on each track in Resolve
        self._job_ends: dict[tuple[str, int], int] = {}  # the same ends, keyed by the job's own tracks
        self.sound: dict[int, str] = {}  # each sound track's channel layout
        self.items: list[dict[str, object]] = []
        self.file_items: list[dict[str, object]] = []  # an import keeps the job's own tracks and lengths
        self.markers: list[dict[str, object]] = []

    def add(self, use: _LinkedClips, parts: list[_TrackClip], clip: PoolClip) -> None:
        lead, per_s = parts[0], self._frames_per_s(parts[0].clip, clip)
        first = round(use.start_s * per_s)
        common = self._source(clip, first) | {"link": said_of(lead.clip).get(LINK, -len(self.file_items) - 1)}
        self.file_items += [
            common
            | {"kind": part.kind, "track": part.track, "enabled": [part.clip.enabled]}
            | {"at_frame": use.at_frame, "frames": use.frames}
            for part in parts
        ]
        # Take no more of the clip than the job chose, so that the editor's in and out marks are respected.
        source_frames = math.ceil(use.frames * per_s / self._rate)
        if clip.frames:
            source_frames = min(source_frames, clip.frames - first)
        at_frame = max(use.at_frame + self.shift_frames, self._job_ends.get((lead.kind, lead.track), 0))
        wanted = use.at_frame + use.frames + self.shift_frames - at_frame
        if not self._whole_ranges:
            source_frames = min(source_frames, math.ceil(max(wanted, 1) * clip.rate / self._rate))
        frames = math.floor(source_frames * self._rate / clip.rate)
        if (lead.kind, lead.track) == ("video", 1) and (self._whole_ranges or frames < wanted):
            self.shift_frames += max(frames, 0) - wanted
        if frames < 1:
            self._reporter.warn(f"left out a piece of {clip.name} that is less than a frame long in Resolve")
            return
        common |= {"at_frame": at_frame, "frames": frames, "end_frame": first + source_frames}
        for part in parts:
            self._job_ends[part.kind, part.track] = at_frame + frames
            if part.kind == "video":
                picture = {"kind": "video", "enabled": [part.clip.enabled]}
                self._put(common | picture, part.track, [])
                self._mark(part.clip, at_frame, frames)
        streams = list(lead.clip.media_reference.metadata.get("filmgpt", {}).get("sound_channels", []))
        sounds = [part for part in parts if part.kind == "audio"]
        if sounds and not clip.channels:
            self._reporter.warn(f"Resolve finds no sound in {clip.name}")
        elif sounds or (clip.channels and not streams and lead.track == 1):  # its proxy may be silent
            streams = streams or [clip.channels]
            enabled = self._playing(sounds, streams) if sounds else [lead.clip.enabled]
            sound = {"kind": "audio", "enabled": enabled}
            layouts = ["mono" if width == 1 else "stereo" for width in streams]
            self._put(common | sound, sounds[0].track if sounds else 1, layouts)

    def _source(self, clip: PoolClip, first: int) -> dict[str, Any]:
        """An item's clip and in point, in each way that Resolve may give them back."""
        return {
            "name": clip.name,
            "clip": clip.id,
            "files": [str(path) for path in (clip.path, clip.proxy) if path],
            "first_frame": first,
            "left_offset": float(first * self._rate / clip.rate),
            "source_s": float(clip.stamp_s + first / clip.rate),
            "slack_s": float(WITHIN_A_FRAME / min(self._rate, clip.rate)),
        }

    def _frames_per_s(self, planned: otio.schema.Clip, clip: PoolClip) -> Fraction:
        """How many of Resolve's frames go to one second of the file."""
        if (available := planned.media_reference.available_range) is None:
            return clip.rate
        file_rate = clock_rate(available.duration.rate)
        per_s = file_rate * clip.scale(file_rate, round(available.duration.value))
        if abs(per_s / clip.rate - 1) > _NOTICEABLE_SPEED:
            self._reporter.warn(
                f"{clip.name} was judged at its file's {_spelled(file_rate)} fps, "
                f"and plays at the {_spelled(clip.rate)} fps of its Clip Attributes"
            )
        return per_s

    def _playing(self, sounds: list[_TrackClip], streams: list[int]) -> list[bool]:
        """An append brings all of a file's streams, so those that the job left out are disabled."""
        playing = set()
        for number, part in enumerate(sounds):
            routing = channels(part.clip)
            stream = routing[0][0] if routing else number
            if part.clip.enabled:
                playing.add(stream)
            if routing and stream < len(streams) and len(routing) < streams[stream]:
                self._reporter.warn(
                    f"a script cannot pick a channel of {part.clip.name}: use Clip Attributes"
                )
        return [stream in playing for stream in range(len(streams))]

    def _put(self, item: dict[str, Any], lowest: int, layouts: list[str]) -> None:
        """Put the item on the first free tracks from `lowest` up that match its mono or stereo `layouts`.

        An append never overwrites, and a mono clip on a stereo track is heard on one side.
        """
        kind, start, end = item["kind"], item["at_frame"], item["at_frame"] + item["frames"]
        busy = {
            track
            for other, track, low, high in self._existing
            if other == kind and low < end and start < high
        }
        busy |= {track for (other, track), high in self.ends.items() if other == kind and start < high}
        for track in count(lowest):
            tracks, wanted = range(track, track + len(item["enabled"])), dict(enumerate(layouts, track))
            if busy.isdisjoint(tracks) and all(self.sound.get(n, each) == each for n, each in wanted.items()):
                break
        self.sound |= wanted
        self.ends |= {(kind, number): end for number in tracks}
        self.items.append(item | {"track": track})

    def _mark(self, planned: otio.schema.Clip, at_frame: int, frames: int) -> None:
        if why := explain(planned.metadata):
            color = "Blue" if planned.enabled else "Red"
            name = ": ".join(filter(None, (scene_name(planned.metadata), planned.name)))
            self.markers.append({"at_frame": at_frame, "color": color, "name": name, "note": why})
        for marker in planned.markers:
            into = round((seconds(marker.marked_range.start_time) - range_s(planned)[0]) * self._rate)
            position = at_frame + min(max(into, 0), frames - 1)
            self.markers.append(
                {"at_frame": position, "color": "Yellow", "name": marker.name, "note": marker.comment}
            )


def _spelled(rate: Fraction) -> str:
    """As Resolve writes it: 24, 23.976, 29.97."""
    return f"{float(rate):.3f}".rstrip("0").rstrip(".")
