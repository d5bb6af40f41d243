"""The open project. Each public method of `Host` is a request that the engine may make."""

import json
from contextlib import contextmanager, suppress
from typing import Any, Dict, Iterator, List, Optional

from .api import BIN, Failure, Record, bins, contents, must, offers, own_bin, timeline_names
from .placing import place

OLDEST = (18, 5)  # the first version to export OTIO


class Host:
    def __init__(self, resolve: Any) -> None:
        if tuple(resolve.GetVersion()[:2]) < OLDEST:
            raise Failure("FilmGPT needs DaVinci Resolve {}.{} or later.".format(*OLDEST))
        self._resolve = resolve
        self._project = must(resolve.GetProjectManager().GetCurrentProject(), "find an open project")
        self._project_id = self._project.GetUniqueId()
        self._pool = self._project.GetMediaPool()
        self._items: Dict[str, Any] = {}
        self._exported: Any = None
        self._exported_spans: List[Any] = []
        self._unused: List[Any] = []  # imported for a timeline that is not made yet
        self._bin: Any = None
        self._check_ready()

    def __enter__(self) -> "Host":
        return self

    def __exit__(self, *_: object) -> None:
        """Remove what was prepared for a timeline that failed."""
        if self._unused:
            self._pool.DeleteClips(self._unused)
        if self._bin and not (self._bin.GetClipList() or self._bin.GetSubFolderList()):
            self._pool.DeleteFolders([self._bin])

    def project_rate(self) -> str:
        return _rate(self._project)

    def has_inspector(self) -> bool:
        """Whether a script can set an item's speed, channels, volume, fades and transitions."""
        return tuple(self._resolve.GetVersion()[:2]) >= (21, 1)

    def clips(self) -> List[Record]:
        """Every clip in the pool. Those selected, else those in or below the current bin, are `chosen`."""
        timelines = set(timeline_names(self._project))
        picked = self._pool.GetSelectedClips() if offers(self._pool, "GetSelectedClips") else None
        selected = {item.GetUniqueId() for item in picked or []}
        open_bins = {folder.GetUniqueId() for _, folder in bins(self._pool.GetCurrentFolder())}
        clips, in_open_bin = [], set()
        for path, folder in bins(self._pool.GetRootFolder()):
            is_open = folder.GetUniqueId() in open_bins and path[:1] != (BIN,)
            for item in folder.GetClipList() or []:
                clip = self._describe(item, "/".join(path))
                # Type is translated with the interface, so a timeline is told by its name.
                if clip["path"] or clip["name"] not in timelines:
                    clips.append(clip)
                    if is_open:
                        in_open_bin.add(clip["id"])
        chosen = selected.intersection(clip["id"] for clip in clips) or in_open_bin
        return [dict(clip, **self._logging(clip["id"])) if clip["id"] in chosen else clip for clip in clips]

    def transcription(self, identity: str) -> Any:
        """What Studio made of a clip's speech. In the free edition, asking might fail every later call."""
        item = self._items[identity]
        if self._resolve.GetProductName().endswith("Studio") and offers(item, "GetTranscription"):
            with suppress(Exception):  # whatever goes wrong, the engine can hear the clip itself
                return json.loads(json.dumps(item.GetTranscription()))
        return None

    def export(self, path: str) -> Record:
        """Write the current timeline as OTIO, and say what the file leaves out."""
        timeline = self._project.GetCurrentTimeline()
        if not timeline:
            raise Failure("No timeline is open. Open one, then run this again.")
        written = timeline.Export(path, self._resolve.EXPORT_OTIO, self._resolve.EXPORT_NONE)
        must(written, "export the current timeline")
        self._exported, self._exported_spans = timeline, sorted(contents(timeline))
        playhead = timeline.GetCurrentTimecode() or None
        return {
            "name": timeline.GetName(),
            "rate": _rate(timeline),
            "playhead": playhead,
            "spans": self._exported_spans,
        }

    def add(self, path: str) -> Record:
        """Import a file into the FilmGPT bin."""
        with self._in_own_bin():
            item = must(self._pool.ImportMedia([path]), f"import {path}")[0]
        if item.GetUniqueId() not in self._items:  # Resolve may answer with a clip that it already had
            self._unused.append(item)
        return self._describe(item, BIN)

    def place(self, plan: Record) -> Record:
        """Make the planned timeline, on a copy of the exported one if the plan says so."""
        original = self._exported if plan["on_copy"] else None
        with self._in_own_bin():
            if original and sorted(contents(original)) != self._exported_spans:
                raise Failure("The timeline was edited while FilmGPT worked on it. Run this again.")
            made = place(self._project, self._items, plan, original, self._resolve.GetVersion()[0] < 19)
        self._unused = []
        return made

    def _check_ready(self) -> None:
        project = self._resolve.GetProjectManager().GetCurrentProject()
        if not project or project.GetUniqueId() != self._project_id:
            raise Failure("The project was closed while FilmGPT worked on it. Open it, then run this again.")
        if project.IsRenderingInProgress():
            raise Failure("Resolve is rendering. Run this again when the render has ended.")

    @contextmanager
    def _in_own_bin(self) -> Iterator[None]:
        """New things land in the current bin. The editor's own is put back, as the next job's footage."""
        self._check_ready()
        if self._resolve.GetCurrentPage() == "deliver":  # nothing can be imported there
            self._resolve.OpenPage("edit")
        current = self._pool.GetCurrentFolder()
        try:
            self._bin = own_bin(self._pool)
            must(self._pool.SetCurrentFolder(self._bin), f"open the {BIN} bin")
            yield
        finally:
            self._pool.SetCurrentFolder(current)

    def _describe(self, item: Any, bin_path: str) -> Record:
        identity, properties = item.GetUniqueId(), item.GetClipProperty() or {}
        self._items[identity] = item
        return {
            "id": identity,
            "name": item.GetName(),
            "bin": bin_path,
            "path": properties.get("File Path") or None,
            "proxy": properties.get("Proxy Media Path") or None,
            "fps": properties.get("FPS") or None,
            "frames": properties.get("Frames") or 0,
            "timecode": properties.get("Start TC") or None,
            "channels": properties.get("Audio Ch") or 0,
        }

    def _logging(self, identity: str) -> Record:
        item = self._items[identity]
        marks: Optional[Record] = item.GetMarkInOut() if offers(item, "GetMarkInOut") else None
        return {
            "chosen": True,
            "marks": (marks or {}).get("video") or {},
            # Before 19.1 the marks show only as timecodes.
            "mark_timecodes": {end.lower(): item.GetClipProperty(end) or None for end in ("In", "Out")},
            "metadata": item.GetMetadata() or {},
            "flags": item.GetFlagList() or [],
            "markers": [dict(marker, frame=frame) for frame, marker in (item.GetMarkers() or {}).items()],
        }


def _rate(owner: Any) -> str:
    return str(owner.GetSetting("timelineFrameRate")).split()[0]  # without any "DF"
