"""Bins, clips and the media pool."""

import json
import subprocess
from pathlib import Path

from tests.support.fake_resolve.remote import Markable, Remote, exact, frame_of
from tests.support.fake_resolve.timeline import Item, Timeline, Track


class Clip(Markable):
    def __init__(self, app, name, path="", fps=24.0, frames=0, timecode="00:00:00:00", streams=()):
        super().__init__(app)
        self.name, self.path, self.fps, self.frames = name, str(path), float(fps), frames
        self.timecode, self.streams = timecode, list(streams)
        self.proxy, self.marks, self.mark_timecodes, self.metadata, self.flags = "", {}, {}, {}, []
        self.has_picture, self.timeline, self.transcription = True, None, None

    def length(self):
        return self.frames

    def GetName(self):
        return self.name

    def GetClipProperty(self, key=None):
        properties = {
            "File Path": self.path,
            "Type": "비디오 + 오디오" if self.path else "타임라인",  # translated with the interface
            "FPS": self.fps,
            "Frames": str(self.frames),
            "Start": "0",
            "Start TC": self.timecode,
            "Proxy Media Path": self.proxy,
            "Audio Ch": str(sum(self.streams)),
            "In": self.mark_timecodes.get("in", ""),
            "Out": self.mark_timecodes.get("out", ""),
        }
        return properties.get(key) if key else properties

    def GetMarkInOut(self):
        return {"video": dict(self.marks), "audio": dict(self.marks)} if self.marks else {}

    def GetMetadata(self, key=None):
        return self.metadata.get(key, "") if key else dict(self.metadata)

    def GetFlagList(self):
        return list(self.flags)

    def GetTranscription(self, nested=False):
        return None if nested else self.transcription


class Bin(Remote):
    def __init__(self, app, name):
        super().__init__(app)
        self.name, self.clips, self.bins = name, [], []

    def walk(self):
        yield self
        for child in self.bins:
            yield from child.walk()

    def GetName(self):
        return self.name

    def GetClipList(self):
        return list(self.clips)

    def GetSubFolderList(self):
        return list(self.bins)


class MediaPool(Remote):
    def __init__(self, app):
        super().__init__(app)
        self.root = self.current = Bin(app, "Master")
        self.selected = []

    def add(self, path, facts):
        """A sound file takes the project's rate."""
        fps = self.app.project.settings["timelineFrameRate"]
        timing = {"fps": fps, "frames": int(facts.get("seconds", 0) * exact(fps))}
        timing.update((key, value) for key, value in facts.items() if key != "seconds")
        clip = Clip(self.app, Path(path).name, path, **timing)
        clip.has_picture = "fps" in facts
        self.current.clips.append(clip)
        return clip

    def register(self, timeline, folder):
        project = self.app.project
        if not timeline.name or any(other.name == timeline.name for other in project.timelines):
            return None
        clip = Clip(self.app, timeline.name)
        clip.timeline = project.current = timeline
        project.timelines.append(timeline)
        folder.clips.append(clip)
        return timeline

    def bin_of(self, timeline):
        return next(
            each for each in self.root.walk() if any(clip.timeline is timeline for clip in each.clips)
        )

    def GetRootFolder(self):
        return self.root

    def GetCurrentFolder(self):
        return self.current

    def SetCurrentFolder(self, folder):
        self.current = folder
        return True

    def AddSubFolder(self, parent, name):
        """It allows a name twice, and opens the new bin."""
        self.current = Bin(self.app, name)
        parent.bins.append(self.current)
        return self.current

    def GetSelectedClips(self):
        return list(self.selected) or self.app.empty_selection

    def SetSelectedClip(self, clip):
        self.selected = [clip]
        return True

    def DeleteClips(self, clips):
        for folder in self.root.walk():
            folder.clips = [clip for clip in folder.clips if clip not in clips]
        return True

    def DeleteFolders(self, folders):
        for folder in self.root.walk():
            folder.bins = [child for child in folder.bins if child not in folders]
        return True

    def MoveClips(self, clips, target):
        self.DeleteClips(clips)
        target.clips += clips
        return True

    def ImportMedia(self, paths):
        if self.app.page == "deliver":
            return []
        found = [path for path in paths if isinstance(path, str) and Path(path).is_file()]
        reader = [self.app.python_with_av, "-I", str(Path(__file__).with_name("facts.py"))]
        return [
            self.add(path, json.loads(subprocess.check_output([*reader, path]).decode())) for path in found
        ]

    def ImportTimelineFromFile(self, path, options):
        """A missing file fails it, and so does a range that does not count from its file's timecode."""
        edit, timeline = (
            json.loads(Path(path).read_bytes().decode()),
            Timeline(self.app, options["timelineName"]),
        )
        timeline.settings["timelineFrameRate"] = round(edit["global_start_time"]["rate"], 3)
        timeline.tracks.update(video=[], audio=[])
        for node in edit["tracks"]["children"]:
            kind, at = node["kind"].lower(), timeline.origin
            track = Track(node["metadata"].get("Resolve_OTIO", {}).get("Audio Type", "").lower() or None)
            timeline.tracks[kind].append(track)
            for child in (each for each in node["children"] if each["OTIO_SCHEMA"] != "Transition.1"):
                frames = round(_seconds(child["source_range"]["duration"]) * timeline.rate)
                if child["OTIO_SCHEMA"] == "Clip.2":
                    clip = self._source(child["media_references"]["DEFAULT_MEDIA"]["target_url"])
                    if not clip:
                        return None
                    first = round(_seconds(child["source_range"]["start_time"]) * exact(clip.fps))
                    first += self.app.slip - frame_of(clip.timecode, clip.fps)
                    if not 0 <= first < clip.frames:
                        return None
                    item = Item(timeline, kind, clip, first, at, frames)
                    track.items.append(item)
                    item.enabled = child["enabled"]
                    _import_effects(item, child["effects"])
                    item.offline = self.app.imports_offline or not options.get("importSourceClips", True)
                at += frames
        return self.register(timeline, self.current)

    def _source(self, path):
        folders = [self.current] if self.app.imports_clips_again else self.root.walk()
        known = [clip for folder in folders for clip in folder.clips if clip.path == path]
        return Path(path).is_file() and next(iter(known or self.ImportMedia([path])), None)

    def CreateEmptyTimeline(self, name):
        return self.register(Timeline(self.app, name), self.current)

    def DeleteTimelines(self, timelines):
        project = self.app.project
        project.timelines = [timeline for timeline in project.timelines if timeline not in timelines]
        for folder in self.root.walk():
            folder.clips = [clip for clip in folder.clips if clip.timeline not in timelines]
        self.selected = [clip for clip in self.selected if clip.timeline not in timelines]
        if project.current in timelines:
            project.current = project.timelines[0] if project.timelines else None
        return True

    def AppendToTimeline(self, batch):
        """To the current timeline. One bad entry fails them all."""
        known = {"mediaPoolItem", "startFrame", "endFrame", "mediaType", "trackIndex", "recordFrame"}
        timeline, inclusive = self.app.project.current, self.app.inclusive
        if self.app.needs_selection and not any(clip.path for clip in self.selected):
            return None
        for entry in batch:
            if self.app.counts_video_tracks_for_sound and entry.get("trackIndex", 1) > len(
                timeline.tracks["video"]
            ):
                return None
            assert set(entry) <= known
            numbers = [value for key, value in entry.items() if key != "mediaPoolItem"]
            if (
                any(value != int(value) for value in numbers)
                or entry["endFrame"] + inclusive <= entry["startFrame"]
            ):
                return None
        return [item for entry in batch for item in timeline.append(entry, inclusive)]


def _import_effects(item, effects):
    for effect in effects:
        item.speed *= effect.get("time_scalar", 1)
        said = effect["metadata"].get("Resolve_OTIO", {})
        if (effect["effect_name"], said.get("Type"), said.get("Enabled")) == ("Resolve Effect", 62, True):
            own = {each["Parameter ID"]: each for each in said["Parameters"]}
            item.volume, *fades = (
                own.get(name, {}).get("Parameter Value", 0) for name in ("volume", "faderIn", "faderOut")
            )
            item.keys = {int(frame): key["Value"] for frame, key in own["volume"]["Key Frames"].items()}
            item.fades = tuple(fades)


def _seconds(time):
    return time["value"] / time["rate"]
