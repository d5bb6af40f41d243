"""Making a planned timeline. Resolve accepts appends that it then drops or moves, so all is read back."""

import itertools
from typing import Any, Dict, List, Optional

from .api import BIN, Failure, Record, bins, contents, must, own_bin, timeline_names, tracks

_MEDIA_TYPES = {"video": 1, "audio": 2}
_SIZE_SETTINGS = ("timelineResolutionWidth", "timelineResolutionHeight")


class Misplaced(Failure):
    """The timeline does not read back as planned."""


def place(project: Any, clips: Dict[str, Any], plan: Record, original: Any, inclusive: bool) -> Record:
    """`inclusive` is a guess at whether this Resolve counts `endFrame` in: reports differ by version."""
    try:
        return _attempt(project, clips, plan, original, inclusive)
    except Misplaced as first:
        try:
            return _attempt(project, clips, plan, original, not inclusive)
        except Misplaced:
            raise first from None


def _attempt(project: Any, clips: Dict[str, Any], plan: Record, original: Any, inclusive: bool) -> Record:
    pool, previous = project.GetMediaPool(), project.GetCurrentTimeline()
    taken = set(timeline_names(project))
    names = (plan["name"] + (f" {n}" if n > 1 else "") for n in itertools.count(1))
    name = next(name for name in names if name not in taken)
    made = original.DuplicateTimeline(name) if original else pool.CreateEmptyTimeline(name)
    timeline = must(made, f"make the timeline {name}")
    try:
        _file_in_own_bin(pool, name)
        if not original:
            _set_format(project, timeline, plan)
        _add_tracks(timeline, plan)
        locked = [track for track in tracks(timeline) if timeline.GetIsTrackLocked(*track)]
        for kind, number in locked:
            must(timeline.SetTrackLock(kind, number, False), "unlock a track of the copy")
        _append(project, timeline, clips, plan["items"], inclusive)
        notes = _finish(timeline, plan)
        for kind, number in locked:
            timeline.SetTrackLock(kind, number, True)
    except BaseException as error:
        if previous:
            project.SetCurrentTimeline(previous)
        if not pool.DeleteTimelines([timeline]):
            raise Failure(f"{error}\nThe timeline {name} is unfinished. Delete it.") from error
        raise
    return {"name": name, "notes": notes}


def _file_in_own_bin(pool: Any, name: str) -> None:
    """A duplicate may land beside its original."""
    for path, folder in bins(pool.GetRootFolder()):
        for item in folder.GetClipList() or []:
            if path != (BIN,) and item.GetName() == name and not item.GetClipProperty("File Path"):
                must(pool.MoveClips([item], own_bin(pool)), f"move {name} to the {BIN} bin")


def _set_format(project: Any, timeline: Any, plan: Record) -> None:
    if plan["custom_rate"]:
        must(timeline.SetSetting("useCustomSettings", "1"), "give the timeline settings of its own")
        must(timeline.SetSetting("timelineFrameRate", plan["custom_rate"]), f"use {plan['custom_rate']} fps")
        for key in _SIZE_SETTINGS:
            timeline.SetSetting(key, project.GetSetting(key))
    if plan["sound_tracks"][:1] == ["mono"]:  # a new timeline's one sound track is stereo
        must(timeline.AddTrack("audio", "mono") and timeline.DeleteTrack("audio", 1), "add a mono track")


def _add_tracks(timeline: Any, plan: Record) -> None:
    for _ in range(int(timeline.GetTrackCount("video")), plan["video_tracks"]):
        must(timeline.AddTrack("video"), "add a video track")
    for layout in plan["sound_tracks"][int(timeline.GetTrackCount("audio")) :]:
        must(timeline.AddTrack("audio", layout), "add a sound track")


def _append(project: Any, timeline: Any, clips: Dict[str, Any], items: List[Record], inclusive: bool) -> None:
    origin = int(timeline.GetStartFrame())
    batch = [
        {
            "mediaPoolItem": clips[item["clip"]],
            "startFrame": item["first_frame"],
            "endFrame": item["end_frame"] - inclusive,
            "mediaType": _MEDIA_TYPES[item["kind"]],
            "trackIndex": item["track"],
            "recordFrame": origin + item["at_frame"],
        }
        for item in items
    ]
    # An append goes to whichever timeline is current. One batch leaves the editor no time to switch.
    project.SetCurrentTimeline(timeline)
    current = project.GetCurrentTimeline()
    must(current and current.GetUniqueId() == timeline.GetUniqueId(), "open the new timeline")
    if not project.GetMediaPool().AppendToTimeline(batch):
        raise Misplaced("Resolve refused to add the clips to the timeline.")


def _finish(timeline: Any, plan: Record) -> List[str]:
    """Check each item, then disable, link and mark. Returns what the editor should know."""
    found = contents(timeline)
    links: Dict[int, List[Any]] = {}
    notes = []
    for item in plan["items"]:
        span = (item["at_frame"], item["at_frame"] + item["frames"])
        # One append of sound fills a track for each of the file's streams.
        parts = [found.get((item["kind"], item["track"] + n, *span)) for n in range(len(item["enabled"]))]
        _check(parts[0], item)
        if not all(parts):
            notes.append(f"Resolve placed only some of the sound streams of {item['name']}.")
        for part, enabled in zip(parts, item["enabled"]):
            if part:
                if not enabled:
                    must(part.SetClipEnabled(False), f"disable {item['name']}")
                links.setdefault(item["link"], []).append(part)
    for group in links.values():
        if len(group) > 1:
            must(timeline.SetClipsLinked(group, True), "link picture and sound")
    marked = set(timeline.GetMarkers() or {})
    for marker in plan["markers"]:
        frame = next(frame for frame in itertools.count(marker["at_frame"]) if frame not in marked)
        marked.add(frame)  # a frame holds one marker
        must(
            timeline.AddMarker(frame, marker["color"], marker["name"], marker["note"], 1, BIN), "add a marker"
        )
    return notes


def _check(part: Optional[Any], item: Record) -> None:
    where = "{name} ({kind} track {track}, {frames} frames from frame {at_frame})".format(**item)
    clip = part.GetMediaPoolItem() if part else None
    if part is None or not clip or clip.GetUniqueId() != item["clip"]:
        raise Misplaced(f"Resolve did not place {where} as asked, so the timeline was removed.")
    # GetSourceStartFrame can be a frame out, and GetSourceStartTime includes the file's timecode.
    offset = part.GetLeftOffset()
    if offset is None or abs(offset - item["left_offset"]) >= 1:
        raise Misplaced(
            f"Resolve started {where} on frame {offset} of the clip, not {item['left_offset']:g}, "
            "so the timeline was removed."
        )
