"""The track and frames of each append, with what it must read back as.

A script names a clip's source frames, and Resolve makes of them floor(frames x timeline rate / clip rate).
So a clip slower than the timeline cannot take every length. It then runs on to the end of its last frame,
and the next clip gives that time back, so that nothing drifts and no gap opens.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any

import opentimelineio as otio

from otio_filmgpt.core.edit import Level
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.report.explain import explain, scene_name
from otio_filmgpt.resolve.footage import Exported
from otio_filmgpt.resolve.pool import PoolClip
from otio_filmgpt.timeline.clock import clock_rate, seconds
from otio_filmgpt.timeline.from_otio import range_s, speed_of
from otio_filmgpt.timeline.resolve_keys import LINK, channels, level, said_of

_NOTICEABLE_SPEED = 0.01  # 30 fps read as 29.97 is not worth a warning
WITHIN_A_FRAME = Fraction(99, 100)  # Resolve may round a time to the timeline's frames


@dataclass(frozen=True)
class TrackClip:
    kind: str
    track: int
    clip: otio.schema.Clip
    transitions: list[dict[str, object]]


@dataclass(frozen=True, order=True)
class LinkedClips:
    """One range of one file at one place in the timeline, which a picture and its sound share."""

    at_frame: int
    frames: int
    url: str
    start_s: Fraction  # from the file's first frame
    speed: Fraction


class Layout:
    """Chooses each append's track and frames. Clips must be added in the order that they start."""

    def __init__(
        self,
        rate: Fraction,
        original: Exported | None,
        whole_ranges: bool,
        has_inspector: bool,
        reporter: Reporter,
    ):
        self._has_inspector = has_inspector
        self._rate, self._whole_ranges, self._reporter = rate, whole_ranges, reporter
        self._existing = original.spans if original else []
        self.shift_frames = 0  # clips that Resolve plays at another speed move all later ones by this
        self.ends: dict[tuple[str, int], int] = {}  # of the last item on each track in Resolve
        self._job_ends: dict[tuple[str, int], int] = {}  # the same ends, keyed by the job's own tracks
        self.sound: dict[int, str] = {}  # each sound track's channel layout
        self.items: list[dict[str, object]] = []
        self.file_items: list[dict[str, object]] = []  # an import keeps the job's own tracks and lengths
        self.markers: list[dict[str, object]] = []
        self.file_markers: list[dict[str, object]] = []  # those that an import may not bring
        self.lost: str | None = None  # what only an import can bring

    def add(self, use: LinkedClips, parts: list[TrackClip], clip: PoolClip) -> None:
        lead, per_s = parts[0], self._frames_per_s(parts[0].clip, clip)
        first = round(use.start_s * per_s)
        common = self._source(clip, first) | {"link": said_of(lead.clip).get(LINK, -len(self.file_items) - 1)}
        self.file_items += [
            common
            | {"kind": part.kind, "track": part.track, "enabled": [part.clip.enabled]}
            | {"at_frame": use.at_frame, "frames": use.frames}
            for part in parts
        ]
        self.file_markers += [
            each for part in parts if part.kind == "video" for each in _reasons(part.clip, use.at_frame)
        ]
        # Take no more of the clip than the job chose, so that the editor's in and out marks are respected.
        source_frames = math.ceil(use.frames * per_s / self._rate)
        # A change of speed keeps an item's length, so slow motion is first placed with too many frames.
        if clip.frames and use.speed == 1:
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
                picture = {
                    "kind": "video",
                    "enabled": [part.clip.enabled],
                    "settings": [self._settings(part)],
                }
                self._put(common | picture, part.track, [])
                self._mark(part.clip, at_frame, frames)
        streams = list(lead.clip.media_reference.metadata.get("filmgpt", {}).get("sound_channels", []))
        sounds = [part for part in parts if part.kind == "audio"]
        if sounds and not clip.channels:
            self._reporter.warn(f"Resolve finds no sound in {clip.name}")
        elif sounds or (clip.channels and not streams and lead.track == 1):  # its proxy may be silent
            streams = streams or [clip.channels]
            for chosen in self._appends(sounds, streams):
                settings = [
                    self._settings(chosen[n], streams, n) if n in chosen else {} for n in range(len(streams))
                ]
                playing = [n in chosen and chosen[n].clip.enabled for n in range(len(streams))]
                sound = {
                    "kind": "audio",
                    "enabled": playing if sounds else [lead.clip.enabled],
                    "settings": settings,
                }
                widths = [
                    len(each.get("channels", [])) or width
                    for each, width in zip(settings, streams, strict=True)
                ]
                layouts = ["mono" if width == 1 else "stereo" for width in widths]
                self._put(common | sound, min((part.track for part in chosen.values()), default=1), layouts)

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
                f"{clip.name} was judged at its file's {spelled_rate(file_rate)} fps, "
                f"and plays at the {spelled_rate(clip.rate)} fps of its Clip Attributes"
            )
        return per_s

    def _appends(self, sounds: list[TrackClip], streams: list[int]) -> list[dict[int, TrackClip]]:
        """The job's clip for each stream of each append.

        An append brings all of a file's streams, so those that the job left out are disabled. Two channels of
        one stream take an append each, where a script can then pick them.
        """
        appends: list[dict[int, TrackClip]] = [{}]
        for number, part in sorted(enumerate(sounds), key=lambda pair: not pair[1].clip.enabled):
            routing = channels(part.clip)
            stream = routing[0][0] if routing else number
            if (free := next((each for each in appends if stream not in each), None)) is not None:
                free[stream] = part
            elif self._has_inspector:
                appends.append({stream: part})
        return appends

    def _settings(self, part: TrackClip, streams: Sequence[int] = (), stream: int = 0) -> dict[str, Any]:
        """What to set on the item once it is placed, which a script can do from Resolve 21.1."""
        wanted, routing = level(part.clip), channels(part.clip)
        is_picked = bool(routing and streams) and len(routing) < streams[stream]
        if not self._has_inspector:
            if is_picked:
                self._reporter.warn(
                    f"a script cannot pick a channel of {part.clip.name}: use Clip Attributes"
                )
            if wanted != Level():
                self.lost = "The sound has no gains or fades, which a script can set only from Resolve 21.1."
            return {}
        if wanted.keys:
            self.lost = "A script cannot move a fader, so music stays low and speakers keep their own levels."
        keys_db = [db for _, db in wanted.keys]
        is_dipped = len(set(keys_db) - {wanted.gain_db}) == 1 and max(keys_db) <= wanted.gain_db
        fades = {
            "FadeIn": round(wanted.fade_in_s * self._rate),
            "FadeOut": round(wanted.fade_out_s * self._rate),
        }
        settings = {
            "speed": speed_of(part.clip) != 1 and float(100 * speed_of(part.clip)),
            "channels": is_picked and [sum(streams[:own]) + row + 1 for own, row in routing],
            "volume": min(keys_db) if is_dipped else wanted.gain_db,
            "fades": any(fades.values()) and fades,
            "transitions": part.transitions,
        }
        return {name: value for name, value in settings.items() if value}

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
        self.markers += _reasons(planned, at_frame)
        for marker in planned.markers:
            into = round((seconds(marker.marked_range.start_time) - range_s(planned)[0]) * self._rate)
            position = at_frame + min(max(into, 0), frames - 1)
            self.markers.append(
                {"at_frame": position, "color": "Yellow", "name": marker.name, "note": marker.comment}
            )


def _reasons(planned: otio.schema.Clip, at_frame: int) -> list[dict[str, object]]:
    """The marker that says why a shot was chosen or rejected, if it has a reason."""
    if not (why := explain(planned.metadata)):
        return []
    name = ": ".join(filter(None, (scene_name(planned.metadata), planned.name)))
    return [{"at_frame": at_frame, "color": "Blue" if planned.enabled else "Red", "name": name, "note": why}]


def spelled_rate(rate: Fraction) -> str:
    """As Resolve writes it: 24, 23.976, 29.97."""
    return f"{float(rate):.3f}".rstrip("0").rstrip(".")
