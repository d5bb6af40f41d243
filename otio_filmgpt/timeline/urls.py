"""Where a clip's media is. Editors write bare paths, escaped URLs and half-escaped URLs, on any system."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

import opentimelineio as otio

from otio_filmgpt.core.files import absolute

_LOCAL_URL = re.compile(r"file:(?://(?:localhost)?(?=/|[a-z]:))?(.*)", re.IGNORECASE | re.DOTALL)
_OTHER_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)


def url_of(clip: otio.schema.Clip) -> str:
    return getattr(clip.media_reference, "target_url", "")


def encoding_hint(clip: otio.schema.Clip) -> str:
    """Advice for an offline clip whose name lost its accents because the timeline is not UTF-8."""
    lost = "\N{REPLACEMENT CHARACTER}" in clip.name + url_of(clip)
    return ". Its name is not UTF-8: save the timeline as UTF-8" * lost


def spellings(url: str) -> list[str]:
    """The paths that `url` may mean, the likeliest first. `#` and `?` are always part of a name."""
    match = _LOCAL_URL.fullmatch(url)
    paths = [unquote(match[1]), match[1]] if match else [url, unquote(url)]
    paths += [path.replace("\\", "/") for path in paths]
    return list(dict.fromkeys(re.sub(r"^/(?=[A-Za-z]:)", "", path) for path in paths))


def media_path(clip: otio.schema.Clip, folder: Path) -> Path | None:
    """The clip's file, or None if it is offline. A URL that names a host is never followed."""
    url = url_of(clip)
    is_file_url = _LOCAL_URL.fullmatch(url)
    if not url or (_OTHER_URL.match(url) and not is_file_url):
        return None
    for spelling in spellings(url):
        if is_file_url and re.match(r"[/\\]{2}", spelling):
            continue
        if os.path.isfile(folder / spelling):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            return absolute(folder / spelling)
    return None


def anchor_urls(timeline: otio.schema.Timeline, folder: Path) -> None:
    """Make relative URLs absolute, so that clips find their media wherever the timeline is written."""
    for clip in timeline.find_clips():
        path = media_path(clip, folder)
        if path and not Path(spellings(url_of(clip))[0]).is_absolute():
            clip.media_reference.target_url = str(path)
