"""Small copies that cameras and editors keep near their originals.

A name only makes a file a candidate. Its length, timecode and first picture decide.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core import stored
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.files import folded
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.footage.cache import copy_at
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.media.frames import read_frames

PROXY_SUFFIXES = frozenset({".lrf", ".lrv"})  # DJI; GoPro and Insta360. Both are MP4 inside
_CONTAINERS = PROXY_SUFFIXES | {".m4v", ".mkv", ".mov", ".mp4", ".mxf"}
# Sony; Blackmagic, Panasonic and Resolve; Premiere; Final Cut, which nests one in the other.
_FOLDER = re.compile(r"sub|_?prox(y|ies)([ _-]?media)?|transcoded media")
# Sony; Premiere, Canon and RED.
_ENDING = re.compile(r"s0\d$|[ _.-](proxy([ _-]?\d+)?|prx|p)$")
_GOPRO = re.compile(r"g[hlx](?=[0-9a-z]{2}\d{4}$)")  # the second letter names the codec
_INSTA360 = re.compile(r"(?:lrv|vid)(_\d{8}_\d{6})_\d\d(_\d+)")  # the pair of digits names the stream

_VERSION = 1  # raise it when `_alike` changes its answers
_SLACK_S = Fraction(1, 2)  # a camera may stop its two recordings a few frames apart
_SLACK_FRAMES = 2
_SHAPE_SLACK = 0.02  # 432 x 240 stands for 16:9
_GRID = 16
_FLAT_LEVELS = 2  # of 255: a picture that varies less shows nothing to compare
_LEAST_CORRELATION = 0.8


def proxy_for(info: MediaInfo) -> MediaInfo | None:
    """The smallest proxy whose frame n is the original's frame n. It may be two frames shorter or longer."""
    found = []
    for path in named_as_proxies(info.path):
        with suppress(MediaError):
            if _frame_for_frame(info, proxy := media_info(path)) and is_proxy(path, info.path):
                found.append(proxy)
    return min(found, key=_area_px, default=None)


def is_proxy(path: Path, original: Path, on_miss: Callable[[], object] = lambda: None) -> bool:
    """Whether `path` is a lesser copy of the same take, at any rate. Never, if either cannot be read."""
    try:
        small, large = copy_at(path), copy_at(original)
        # An export of the same size that only shares the name, such as a graded one, is a take of its own.
        may_tie = _is_marked(path) and not _is_marked(original) and small.size_bytes < large.size_bytes
        entry = stored.entry_path("media", ("proxy", _VERSION, small, large, may_tie))
        if known := stored.fetch(entry):
            return bool(known[0])
        on_miss()
        proxy, info = media_info(path), media_info(original)
        answer = _area_px(proxy) < _area_px(info) + may_tie and _alike(info, proxy)
    except MediaError:
        return False
    stored.store(entry, bytes([answer]))
    return answer


def named_as_proxies(original: Path) -> list[Path]:
    """The files near `original` that some camera or editor would have named as its proxy."""
    name = _take_name(folded(original.stem))
    folders = _proxy_folders(original.parent)
    return [path for listing in folders for path in listing.takes.get(name, ()) if path != original]


@dataclass
class _Listing:
    takes: dict[str, list[Path]] = field(default_factory=dict)  # by `_take_name` of the original
    proxy_folders: list[Path] = field(default_factory=list)


def _proxy_folders(folder: Path) -> list[_Listing]:
    """Its own, those inside and beside it, and those that mirror it, as Proxies/day1 does Footage/day1."""
    own, *above = _listing(folder), _listing(parent := folder.parent), _listing(parent.parent)
    near = [*own.proxy_folders, *above[0].proxy_folders]
    near += [inner for outer in near for inner in _listing(outer).proxy_folders]
    near += [outer / folder.name for listing in above for outer in listing.proxy_folders]
    return [own, *(_listing(other) for other in dict.fromkeys(near) if other != folder)]


def _listing(folder: Path) -> _Listing:
    try:
        return _listed(folder, folder.stat().st_mtime_ns)
    except OSError:
        return _Listing()


@lru_cache(maxsize=256)
def _listed(folder: Path, _modified_ns: int) -> _Listing:
    """A folder is read again only once a name in it has changed."""
    listing = _Listing()
    for name in sorted(os.listdir(folder)):  # noqa: PTH208 (most names never need a Path)
        stem, suffix = os.path.splitext(folded(name))  # noqa: PTH122
        if _FOLDER.fullmatch(stem + suffix):
            listing.proxy_folders.append(folder / name)
        elif suffix in _CONTAINERS and not name.startswith("."):
            for take in {_take_name(stem), _take_name(_ENDING.sub("", stem))}:
                listing.takes.setdefault(take, []).append(folder / name)
    return listing


def _take_name(stem: str) -> str:
    if match := _INSTA360.fullmatch(stem):
        return f"vid{match[1]}{match[2]}"
    return f"gx{stem[2:]}" if _GOPRO.match(stem) else stem


def _is_marked(path: Path) -> bool:
    in_folder = any(_FOLDER.fullmatch(folded(name)) for name in path.parts[-3:-1])
    return in_folder or path.suffix.lower() in PROXY_SUFFIXES or bool(_ENDING.search(folded(path.stem)))


def _area_px(info: MediaInfo) -> int:
    return info.width_px * info.height_px


def _frame_for_frame(info: MediaInfo, proxy: MediaInfo) -> bool:
    (width, height), (small_width, small_height) = info.display_size_px, proxy.display_size_px
    stamps = {info.timecode_frame, proxy.timecode_frame} - {0}  # transcoders write zero for none
    return (
        _area_px(proxy) < _area_px(info)
        and proxy.rate == info.rate
        and abs(proxy.frames - info.frames) <= _SLACK_FRAMES
        and abs(small_width * height - width * small_height) <= _SHAPE_SLACK * width * small_height
        and len(stamps) < 2
    )


def _alike(info: MediaInfo, proxy: MediaInfo) -> bool:
    stamps_s = [each.timecode_frame / each.rate for each in (info, proxy)]
    if all(stamps_s) and abs(stamps_s[0] - stamps_s[1]) > _SLACK_S:
        return False
    # A slow-motion take's proxy may hold the same frames at another rate.
    if abs(info.duration_s - proxy.duration_s) > _SLACK_S and abs(info.frames - proxy.frames) > _SLACK_FRAMES:
        return False
    first, second = _opening(info), _opening(proxy)
    if min(first.std(), second.std()) < _FLAT_LEVELS:
        return bool(max(first.std(), second.std()) < 3 * _FLAT_LEVELS)
    # A correlation allows for a look that is burned into the proxy of a log original.
    return bool(np.corrcoef(first, second)[0, 1] >= _LEAST_CORRELATION)


def _opening(info: MediaInfo) -> NDArray[np.float64]:
    """[_GRID ** 2] brightnesses from the middle of the first picture, clear of bars and burned-in text."""
    (frame,) = read_frames(info, [0], 5 * _GRID)
    cells = frame.mean(axis=2)
    for axis, length in enumerate(cells.shape):
        edges = np.linspace(0.1 * length, 0.9 * length, _GRID + 1).astype(int)
        cells = np.add.reduceat(cells, edges, axis).take(range(_GRID), axis)
        cells /= np.expand_dims(np.diff(edges), 1 - axis)
    return cells.ravel()
