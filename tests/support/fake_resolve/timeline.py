"""Timelines, their items, and their export as OTIO."""

import copy
import json
from pathlib import Path

from tests.support.fake_resolve.remote import Markable, Remote, exact, frame_of


class Item(Remote):
    def __init__(self, timeline, kind, clip, first, start, frames, stream=0):
        super().__init__(timeline.app)
        self.timeline, self.kind, self.clip, self.stream = timeline, kind, clip, stream
        self.first, self.start, self.frames = first, start, frames
        self.enabled, self.link, self.offline = True, None, False
        self.speed, self.channels, self.volume, self.keys, self.fades = 100, None, 0, {}, (0, 0)

    @property
    def offset(self):
        """The in point, in whole frames of the timeline."""
        return (round if self.app.rounds_offsets else int)(
            self.first * self.timeline.rate / exact(self.clip.fps)
        )

    def GetStart(self):
        return self.start

    def GetEnd(self):
        return self.start + self.frames

    def GetDuration(self):
        return self.frames

    def GetMediaPoolItem(self):
        return None if self.offline else self.clip

    def GetLeftOffset(self):
        return self.first if self.app.offset_in_clip_frames and self.kind == "video" else self.offset

    def GetSourceStartFrame(self):
        return self.first - self.first % 2  # sometimes one out

    def GetSourceStartTime(self):
        stamp = frame_of(self.clip.timecode, self.clip.fps) * self.app.source_time_has_timecode
        return float((stamp + self.first) / exact(self.clip.fps))

    def SetClipEnabled(self, enabled):
        self.enabled = enabled
        return True

    def SetSpeed(self, options):
        """Without a ripple, the item keeps its length and plays more or less of its clip."""
        self.speed = options["Percentage"]
        if options.get("RippleTimeline"):
            self.frames = int(self.frames * 100 / self.speed)
        return True

    def SetProperties(self, properties):
        if self.kind != "audio" or not -100 <= properties["AudioVolume"] <= 30:
            return False
        self.volume = properties["AudioVolume"]
        return True

    def SetFades(self, fades):
        if not all(isinstance(frames, int) and 0 <= frames <= self.frames for frames in fades.values()):
            return False
        self.fades = fades.get("FadeIn", 0), fades.get("FadeOut", 0)
        return True

    def SetSourceAudioChannelMapping(self, text):
        (route,) = json.loads(text)["track_mapping"].values()
        rows = route["channel_idx"]
        if len(rows) != {"mono": 1, "stereo": 2}.get(route["type"]) or max(rows) > sum(self.clip.streams):
            return False
        self.channels = rows
        return True

    def AddTransition(self, options):
        """It is then listed among the track's items, with no clip."""
        if (options["category"] == "audio") != (self.kind == "audio"):
            return None
        frames, cut = options["duration"], self.start + self.frames * (options["position"] == "end")
        early = {"left": frames, "center": frames // 2, "right": 0}[options["alignment"]]
        (track,) = [each for each in self.timeline.tracks[self.kind] if self in each.items]
        track.transitions.append(Item(self.timeline, self.kind, None, 0, cut - early, frames))
        return track.transitions[-1]


class Track:
    def __init__(self, layout=None):
        self.layout, self.items, self.transitions, self.locked = layout, [], [], False


class Timeline(Markable):
    def __init__(self, app, name):
        super().__init__(app)
        self.name, self.settings = name, dict(app.project.settings)
        self.tracks = {"video": [Track()], "audio": [Track("stereo")], "subtitle": []}

    @property
    def rate(self):
        return exact(self.settings["timelineFrameRate"])

    @property
    def origin(self):
        drop_frame = self.settings["timelineDropFrameTimecode"] == "1"
        return frame_of("01:00:00;00" if drop_frame else "01:00:00:00", self.rate)

    def items(self):
        return [item for tracks in self.tracks.values() for track in tracks for item in track.items]

    def length(self):
        return max((item.start + item.frames for item in self.items()), default=self.origin) - self.origin

    def append(self, entry, inclusive):
        """Nothing fails: frames past the media's end freeze, and those before the start are never seen."""
        clip, media_type = entry["mediaPoolItem"], entry.get("mediaType")
        frames = int((entry["endFrame"] + inclusive - entry["startFrame"]) * self.rate / exact(clip.fps))
        start, first = (
            entry.get("recordFrame", self.origin + self.length()),
            entry["startFrame"] + self.app.slip,
        )
        parts = [("video", 0)] * (media_type != 2 and clip.has_picture)
        parts += [("audio", stream) for stream in range(len(clip.streams)) if media_type != 1]
        items = [Item(self, kind, clip, first, start, frames, stream) for kind, stream in parts]
        for item in items:
            item.link = items[0].id if media_type is None else None
            tracks, index = self.tracks[item.kind], entry.get("trackIndex", 1) - 1 + item.stream
            if index >= len(tracks):  # a missing track is not made
                index, item.start = 0, self.origin + self.length()
            track = tracks[index]
            blocked = any(
                other.start < item.start + frames and item.start < other.start + other.frames
                for other in track.items
            )
            if blocked and self.app.moves_blocked_appends:
                blocked, item.start = False, track.items[-1].start + track.items[-1].frames
            if not track.locked and not blocked:
                track.items = sorted([*track.items, item], key=lambda each: each.start)
        return items  # those that were dropped, too

    def GetName(self):
        return self.name

    def SetName(self, name):
        if any(other.name == name for other in self.app.project.timelines):
            return False
        (entry,) = [clip for clip in self.app.pool.bin_of(self).clips if clip.timeline is self]
        self.name = entry.name = name
        return True

    def GetStartFrame(self):
        return self.origin

    def GetCurrentTimecode(self):
        return self.app.playhead

    def GetSetting(self, key):
        return self.settings.get(key, "")

    def SetSetting(self, key, value):
        if not isinstance(value, str) or self.items():
            return False
        if key == "useCustomSettings":
            self.settings.update(timelineResolutionWidth="1920", timelineResolutionHeight="1080")
        elif self.settings.get("useCustomSettings") != "1":
            return False
        elif key == "timelineFrameRate":
            if value not in (
                "23.976",
                "24",
                "25",
                "29.97",
                "29.97 DF",
                "30",
                "48",
                "50",
                "59.94",
                "59.94 DF",
                "60",
            ):
                return False
            self.settings["timelineDropFrameTimecode"] = "1" if value.endswith(" DF") else "0"
            value = float(value.split()[0])
        self.settings[key] = value
        return True

    def GetTrackCount(self, kind):
        return len(self.tracks[kind])

    def AddTrack(self, kind, layout="mono"):
        self.tracks[kind].append(Track(layout if kind == "audio" else None))
        return True

    def DeleteTrack(self, kind, number):
        return len(self.tracks[kind]) > 1 and bool(self.tracks[kind].pop(number - 1))

    def GetIsTrackLocked(self, kind, number):
        return self.tracks[kind][number - 1].locked

    def SetTrackLock(self, kind, number, locked):
        self.tracks[kind][number - 1].locked = locked
        return True

    def GetItemListInTrack(self, kind, number):
        track = self.tracks[kind][number - 1]
        return sorted(track.items + track.transitions, key=lambda item: item.start) or None

    def SetClipsLinked(self, items, linked):
        for item in items:
            item.link = items[0].id if linked else None
        return True

    def DuplicateTimeline(self, name):
        """The copy lands beside its original, and becomes current."""
        shared = [self.app, *(item.clip for item in self.items())]
        twin = copy.deepcopy(self, {id(each): each for each in shared})
        twin.name, twin.id = name, self.id + name
        return self.app.pool.register(twin, self.app.pool.bin_of(self))

    def Export(self, path, kind, subtype):
        if (kind, subtype) != (self.app.EXPORT_OTIO, self.app.EXPORT_NONE):
            return False
        tracks = [
            _node(
                "Track.1",
                f"{kind.title()} {number}",
                kind=kind.title(),
                children=list(self._exported(track)),
                metadata={"Resolve_OTIO": {"Audio Type": track.layout.title()} if track.layout else {}},
            )
            for kind in ("video", "audio")
            for number, track in enumerate(self.tracks[kind], 1)
        ]
        markers = [
            _node(
                "Marker.2",
                marker["name"],
                color=marker["color"].upper(),
                marked_range=_range(frame, marker["duration"], self.rate),
                metadata={"Resolve_OTIO": {"Keywords": [], "Note": marker["note"]}},
            )
            for frame, marker in self.markers.items()
        ]
        start, stack = _time(self.origin, self.rate), _node("Stack.1", "", children=tracks, markers=markers)
        Path(path).write_text(json.dumps(_node("Timeline.1", "", global_start_time=start, tracks=stack)))
        return True

    def _exported(self, track):
        """Paths are bare, and ranges count from the file's timecode."""
        end = self.origin
        for item in track.items:
            if item.start > end:
                yield _node("Gap.1", "", source_range=_range(0, item.start - end, self.rate))
            clip, rate, end = item.clip, exact(item.clip.fps), item.start + item.frames
            stamp = frame_of(clip.timecode, rate)
            available = _range(stamp, clip.frames, rate)
            used = _range(stamp * self.rate / rate + item.offset, item.frames, self.rate)
            if self.app.exports_at_clip_rate:
                used = _range(stamp + item.first, round(item.frames * rate / self.rate), rate)
            media = _node("ExternalReference.1", clip.name, target_url=clip.path, available_range=available)
            yield _node(
                "Clip.2",
                clip.name,
                enabled=item.enabled,
                source_range=used,
                media_references={"DEFAULT_MEDIA": media},
                active_media_reference_key="DEFAULT_MEDIA",
                effects=[_node("Effect.1", "", effect_name="Resolve Effect")] * 7,
            )


def _node(schema, name, **fields):
    return dict({"OTIO_SCHEMA": schema, "name": name, "metadata": {}}, **fields)


def _time(frames, rate):
    return {"OTIO_SCHEMA": "RationalTime.1", "rate": float(rate), "value": float(frames)}


def _range(start, frames, rate):
    return {"OTIO_SCHEMA": "TimeRange.1", "start_time": _time(start, rate), "duration": _time(frames, rate)}
