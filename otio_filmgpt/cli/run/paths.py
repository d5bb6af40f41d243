"""Path maps, for footage that two machines know by different names."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

import opentimelineio as otio

from otio_filmgpt.timeline.urls import url_of


@dataclass(frozen=True)
class PathMap:
    """Replaces the start of a path, FROM, with TO. When it applies depends on which of them is here.

    A job written on another machine names FROM, and is read from TO. A job that finds its footage under FROM
    here makes a timeline for another machine, which names TO.
    """

    old: str
    new: str

    def applied(self, path: str) -> str | None:
        """The mapped path, or None if it is not under FROM. A Windows path matches in any case."""
        prefix = r"[/\\]".join(map(re.escape, re.split(r"[/\\]", self.old.rstrip("/\\"))))
        match = re.fullmatch(rf"{prefix}([/\\].*)?", path, re.IGNORECASE if _is_windows(self.old) else 0)
        if not match:
            return None
        separator = "\\" if "\\" in self.new else "/"
        rest = separator.join(re.split(r"[/\\]", match[1] or ""))
        return self.new.rstrip("/\\") + rest or self.new


def map_text(value: str, maps: Sequence[PathMap]) -> str:
    """An option as it was typed, with each path that is not on this machine mapped."""
    camera, equals, path = value.partition("=")  # as in CAMERA=FILE
    return (_to_here(camera, maps) or camera) + equals + (_to_here(path, maps) or path)


def outgoing(maps: Sequence[PathMap]) -> list[PathMap]:
    """The maps whose FROM is on this machine, which apply to the timelines that are written."""
    return [each for each in maps if os.path.exists(each.old)]  # noqa: PTH110 (Path's raises on a long name)


def map_media(timeline: otio.schema.Timeline, maps: Sequence[PathMap]) -> None:
    for clip in timeline.find_clips():
        if mapped := next(filter(None, (each.applied(url_of(clip)) for each in _longest_first(maps))), None):
            clip.media_reference.target_url = mapped


def _to_here(path: str, maps: Sequence[PathMap]) -> str | None:
    for each in _longest_first(maps):
        mapped = each.applied(path)
        # FROM may be here as a mount point with nothing mounted.
        if mapped and (not outgoing([each]) or (os.path.exists(mapped) and not os.path.exists(path))):  # noqa: PTH110
            return mapped
    return None


def _longest_first(maps: Sequence[PathMap]) -> list[PathMap]:
    return sorted(maps, key=lambda each: -len(each.old))


def _is_windows(path: str) -> bool:
    return bool(re.match(r"[A-Za-z]:|\\\\", path))
