"""Making a planned timeline. Resolve accepts appends that it then drops or moves, so all is read back.

Any belief about its API may be wrong, the reading back included. So there are three ways to make the
timeline, and if none is confirmed the nearest is kept and marked.
"""

import itertools
from contextlib import contextmanager
from typing import Any, Dict, Iterator, List, Optional, Tuple

from .api import BIN, Failure, Record, bins, contents, must, offers, own_bin, timeline_names, tracks
from .inspector import add_transitions, adjust

_MEDIA_TYPES = {"video": 1, "audio": 2}
_SIZE_SETTINGS = ("timelineResolutionWidth", "timelineResolutionHeight")
_UNCONFIRMED = " (unconfirmed)"
_IMPORTED = "The timeline was imported from the .otio, as adding its clips one by one failed."


class _Attempt:
    """What one way of making the timeline has left in the project."""

    def __init__(self, items: List[Record], markers: List[Record]) -> None:
        self.items, self.markers = items, markers
        self.timeline: Any = None
        self.imported_clips: List[Any] = []
        self.has_new_items = False
        self.missing = len(items)
        self.doubts: List[Tuple[int, str]] = []  # each with the frame that it concerns
        self.notes: List[str] = []


def place(project: Any, clips: Dict[str, Any], plan: Record, original: Any, inclusive: bool) -> Record:
    """`inclusive` is a guess at whether this Resolve counts `endFrame` in: reports differ by version."""
    pool, previous = project.GetMediaPool(), project.GetCurrentTimeline()
    name, attempts = _free_name(project, plan["name"]), []
    readings: List[Optional[bool]] = [inclusive, not inclusive]
    # An import would cost the editor's own clips their grades, so a copy gets one only as the last resort.
    imports_first = bool(plan["lost_by_append"] and plan["file"] and not original)
    readings.insert(0 if imports_first else 2, None)
    for reading in readings:
        if reading is None:
            attempt = _Attempt(plan["file_items"], plan["file_markers"])
            attempt.notes += [] if imports_first else [_IMPORTED]
        else:
            attempt = _Attempt(plan["items"], plan["markers"])
            attempt.notes += (
                [plan["lost_by_append"] + " The saved edit has all levels."] if plan["lost_by_append"] else []
            )
        attempts.append(attempt)
        try:
            if reading is None:
                _import(project, attempt, plan)
            else:
                _build(project, attempt, clips, plan, original, reading)
        except Exception as error:  # a method that this version lacks raises TypeError
            attempt.doubts.append(
                (0, str(error) if isinstance(error, Failure) else f"A call failed: {error!r}")
            )
        if not attempt.doubts:
            break
    usable = [each for each in attempts if each.has_new_items]
    best = min(usable, key=lambda each: (each.missing, len(each.doubts))) if usable else None
    current = best.timeline if best else previous
    if current:
        project.SetCurrentTimeline(current)
    left = [note for each in attempts if each is not best for note in _discard(pool, each)]
    if best is None:
        reasons = sorted({each.doubts[-1][1] for each in attempts})
        raise Failure("\n".join(["No timeline was made.", *reasons, *left]))
    if best.doubts:
        name = _free_name(project, plan["name"] + _UNCONFIRMED)
    if best.timeline.GetName() != name:
        best.timeline.SetName(name)
    _mark(best)
    doubts = [text for _, text in best.doubts]
    return {"name": best.timeline.GetName(), "doubts": doubts, "notes": sorted(set(best.notes)) + left}


def _free_name(project: Any, wanted: str) -> str:
    taken = set(timeline_names(project))
    names = (wanted + (f" {n}" if n > 1 else "") for n in itertools.count(1))
    return next(name for name in names if name not in taken)


def _discard(pool: Any, attempt: _Attempt) -> List[str]:
    if attempt.timeline and not pool.DeleteTimelines([attempt.timeline]):
        return [f"The timeline {attempt.timeline.GetName()} is unfinished. Delete it."]
    if attempt.imported_clips:
        pool.DeleteClips(attempt.imported_clips)
    return []


def _build(
    project: Any, attempt: _Attempt, clips: Dict[str, Any], plan: Record, original: Any, inclusive: bool
) -> None:
    pool, name = project.GetMediaPool(), _free_name(project, plan["name"])
    made = original.DuplicateTimeline(name) if original else pool.CreateEmptyTimeline(name)
    timeline = attempt.timeline = must(made, "make a timeline")
    entry = _file_in_own_bin(pool, name)
    if not original:
        _set_format(project, timeline, plan)
    _add_tracks(timeline, plan)
    before = len(contents(timeline))
    with _tracks_open(timeline, plan["items"]), _selection(pool, clips[plan["items"][0]["clip"]], entry):
        added = _append(project, timeline, clips, plan["items"], inclusive)
        attempt.has_new_items = must(
            added or len(contents(timeline)) > before, "add the clips to the timeline"
        )
        _finish(attempt)


def _import(project: Any, attempt: _Attempt, plan: Record) -> None:
    pool, name = project.GetMediaPool(), _free_name(project, plan["name"])
    folder = own_bin(pool)
    pool.SetCurrentFolder(folder)
    known = {clip.GetUniqueId() for clip in folder.GetClipList() or []}
    # Without importSourceClips, every clip of an .otio comes in offline.
    made = plan["file"] and pool.ImportTimelineFromFile(
        plan["file"], {"timelineName": name, "importSourceClips": True}
    )
    attempt.imported_clips = [
        clip
        for clip in folder.GetClipList() or []
        if clip.GetUniqueId() not in known and clip.GetClipProperty("File Path")
    ]
    attempt.timeline = must(made, "import the .otio by script")
    attempt.has_new_items = True
    if plan["on_copy"]:
        attempt.notes.append(
            "Your own clips came through the .otio too, so without their grades and colours."
        )
    _finish(attempt)


def _file_in_own_bin(pool: Any, name: str) -> Optional[Any]:
    """A duplicate may land beside its original. Gives the timeline's entry in the pool."""
    for path, folder in bins(pool.GetRootFolder()):
        for item in folder.GetClipList() or []:
            if item.GetName() == name and not item.GetClipProperty("File Path"):
                if path != (BIN,):
                    must(pool.MoveClips([item], own_bin(pool)), f"move the timeline to the {BIN} bin")
                return item
    return None


@contextmanager
def _tracks_open(timeline: Any, items: List[Record]) -> Iterator[None]:
    """Before 20.2.2 a sound track's number is checked against the count of video tracks."""
    locked = [track for track in tracks(timeline) if timeline.GetIsTrackLocked(*track)]
    spare = range(int(timeline.GetTrackCount("video")) + 1, max(item["track"] for item in items) + 1)
    for kind, number in locked:
        must(timeline.SetTrackLock(kind, number, False), "unlock a track of the copy")
    for _ in spare:
        must(timeline.AddTrack("video"), "add a video track")
    try:
        yield
    finally:
        for number in reversed(spare):
            if not timeline.GetItemListInTrack("video", number):
                timeline.DeleteTrack("video", number)
        for kind, number in locked:
            timeline.SetTrackLock(kind, number, True)


@contextmanager
def _selection(pool: Any, clip: Any, timeline_entry: Any) -> Iterator[None]:
    """Before 20.3.2 an append can fail while no clip is selected.

    No call deselects, and the next job would take that one clip for its footage. A timeline is never
    footage, so the selection moves on to it.
    """
    needed = offers(pool, "SetSelectedClip") and not any(
        each.GetClipProperty("File Path") for each in pool.GetSelectedClips() or []
    )
    if needed:
        pool.SetSelectedClip(clip)
    try:
        yield
    finally:
        if needed and timeline_entry:
            pool.SetSelectedClip(timeline_entry)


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


def _append(project: Any, timeline: Any, clips: Dict[str, Any], items: List[Record], inclusive: bool) -> bool:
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
    return bool(project.GetMediaPool().AppendToTimeline(batch))


def _finish(attempt: _Attempt) -> None:
    """Check each item, then adjust, disable and link. Transitions are items too, but of no clip."""
    found = {span[:3]: part for span, part in contents(attempt.timeline).items() if part.GetMediaPoolItem()}
    adjusted = []
    links: Dict[int, List[Any]] = {}
    for item in attempt.items:
        # One append of sound fills a track for each of the file's streams.
        numbers = range(item["track"], item["track"] + len(item["enabled"]))
        parts: List[Any] = [found.get((item["kind"], number, item["at_frame"])) for number in numbers]
        faults = ["is missing, offline or elsewhere"]
        if _is_of_clip(parts[0], item):
            attempt.missing -= 1
            faults = list(_faults(parts[0], item))
            if not all(parts):
                attempt.notes.append(f"Resolve placed only some of the sound streams of {item['name']}.")
            for number, part, settings in zip(numbers, parts, item.get("settings", [])):
                if part:
                    faults += adjust(part, settings, attempt.notes)
                    adjusted.append(((item["kind"], number), part, settings))
            for part, enabled in zip(parts, item["enabled"]):
                if part:
                    links.setdefault(item["link"], []).append(part)
                    if not enabled and not part.SetClipEnabled(False):
                        faults.append("should be disabled")
        where = "{name} ({kind} track {track}, from frame {at_frame})".format(**item)
        attempt.doubts += [(item["at_frame"], f"{where} {fault}.") for fault in faults]
    attempt.doubts += add_transitions(attempt.timeline, adjusted)
    for group in links.values():
        if len(group) > 1 and not attempt.timeline.SetClipsLinked(group, True):
            attempt.notes.append("Resolve could not link picture and sound.")


def _is_of_clip(part: Any, item: Record) -> bool:
    """Its file will do, since an import may bring the clip into the pool a second time."""
    clip: Any = part.GetMediaPoolItem() if part else None
    return bool(clip) and (
        clip.GetUniqueId() == item["clip"] or clip.GetClipProperty("File Path") in item["files"]
    )


def _faults(part: Any, item: Record) -> Iterator[str]:
    frames = int(part.GetEnd() - part.GetStart())
    if frames != item["frames"]:
        yield f"is {frames} frames long, not {item['frames']}"
    if not _starts_right(part, item):
        yield f"should start on frame {item['first_frame']} of its clip, which Resolve does not confirm"


def _starts_right(part: Any, item: Record) -> bool:
    """GetSourceStartFrame can be a frame out, so it is no witness."""
    source_s = part.GetSourceStartTime() if offers(part, "GetSourceStartTime") else None
    # A time that is far off may only count from another origin than the clip's timecode.
    if source_s is not None and abs(source_s - item["source_s"]) < 1:
        return abs(source_s - item["source_s"]) < item["slack_s"]
    # Most reports have this in the timeline's frames, and one in the clip's.
    offset = part.GetLeftOffset()
    return offset is not None and any(abs(offset - item[key]) < 1 for key in ("left_offset", "first_frame"))


def _mark(attempt: _Attempt) -> None:
    """Doubts come first, one marker to a shot. That of a shot beyond the end goes on the last frame."""
    timeline = attempt.timeline
    last = max((end for *_, end in contents(timeline)), default=1) - 1
    doubts: Dict[int, List[str]] = {}
    for frame, text in attempt.doubts:
        doubts.setdefault(min(frame, last), []).append(text)
    markers: List[Record] = [
        {"at_frame": frame, "color": "Fuchsia", "name": "Check this shot", "note": "\n".join(texts)}
        for frame, texts in doubts.items()
    ]
    present = timeline.GetMarkers() or {}
    marked = set(present)
    for marker in markers + attempt.markers:
        there = present.get(marker["at_frame"], {})
        if (there.get("name"), there.get("note")) == (marker["name"], marker["note"]):
            continue  # an import brought it
        frame = next(frame for frame in itertools.count(marker["at_frame"]) if frame not in marked)
        marked.add(frame)  # a frame holds one marker
        if not timeline.AddMarker(frame, marker["color"], marker["name"], marker["note"], 1, BIN):
            attempt.notes.append("Resolve could not add every marker.")
