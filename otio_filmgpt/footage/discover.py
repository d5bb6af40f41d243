"""Finding the takes in a folder."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.proxies import PROXY_SUFFIXES, is_proxy, named_as_proxies
from otio_filmgpt.footage.workers import for_each
from otio_filmgpt.media.sound import SOUND_SUFFIXES

_KINDS = (
    "3g2 3gp asf avi divx dv f4v flv m2p m2t m2ts m4v mkv mod mov mp4 mpeg mpg mts mxf ogv qt tod ts vob "
    "webm wmv"
)
VIDEO_SUFFIXES = frozenset(f".{kind}" for kind in _KINDS.split()) | PROXY_SUFFIXES
RAW_SUFFIXES = frozenset({".ari", ".braw", ".crm", ".nev", ".r3d"})  # found so that they can be named
# Footage that no job reads. It is named, so that nobody takes it to have been considered.
_UNREAD = {
    f".{kind}": reason
    for kinds, reason in {
        "360 insv osv": "360-degree footage must be stitched. Export it from the camera's own program",
        "264 265 h264 h265 hevc m1v m2v mjpeg mjpg mpv": "a bare stream has no timestamps. Use a movie of it",
        "arx cine mcraw mlv zraw": "camera raw cannot be decoded. Use a movie of it",
        "dav gxf ivf lxf nut rm rmvb wtv y4m": "this format is not read. Use a MOV or MP4 of it",
    }.items()
    for kind in kinds.split()
}
_NUMBERED_STILL = re.compile(r"(.*?)(\d+)(\.(?:bmp|cin|dng|dpx|exr|j2[ck]|jp2|jpe?g|png|tga|tiff?))", re.I)
_LEAST_SEQUENCE = 12  # stills in a row; fewer are taken for photographs
PREVIEW_MARK = "FilmGPT preview"
# What systems and file servers keep for themselves, deleted files included, and editors' renders.
_NOT_FOOTAGE = frozenset(
    {"$recycle.bin", "recycler", "system volume information", "lost+found", "__macosx"}
    | {"@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot"}
    | {"cacheclip", "render files", "adobe premiere pro video previews"}
)


def video_files(folder: Path, reporter: Reporter) -> list[Path]:
    """One file for each take below `folder`, in name order."""
    return without_proxies(every_video_file(folder, reporter), reporter)


def every_video_file(folder: Path, reporter: Reporter) -> list[Path]:
    """Proxies too. Hidden files and folders are passed over, and so are the previews of earlier jobs."""
    found: list[Path] = []
    for parent, names in _folders(
        folder, lambda error: reporter.warn(f"skipped {error.filename}: {error.strerror}")
    ):
        for path in (Path(parent, name) for name in names if name[0] != "."):
            if path.suffix.lower() in VIDEO_SUFFIXES | RAW_SUFFIXES:
                found += [path] * (has_text_name(path, reporter) and not is_preview(path))
            elif fault := dead_link(path):
                reporter.warn(f"skipped {path}: it {fault}")
            elif reason := _UNREAD.get(path.suffix.lower()):
                reporter.warn(f"skipped {path}: {reason}")
        for first, last in _image_sequences(names):
            reporter.warn(
                f"skipped {Path(parent, first)} to {last}: image sequences cannot be read. "
                "If these are frames, use a movie of them"
            )
    return sorted(found)


def sound_files(path: Path) -> list[Path]:
    """This sound file, or those below this folder in name order."""
    if not os.path.isdir(path):  # noqa: PTH112 (Path's raises on a long name)
        return [path] * (path.suffix.lower() in SOUND_SUFFIXES)
    suffixes = tuple(SOUND_SUFFIXES)
    found = ((parent, name) for parent, names in _folders(path) for name in names if name[0] != ".")
    return sorted(Path(parent, name) for parent, name in found if name.lower().endswith(suffixes))


def _folders(
    top: Path, on_error: Callable[[OSError], object] | None = None
) -> Iterator[tuple[str, list[str]]]:
    """Each folder that may hold footage, with the names of its files."""
    visited = set(top.resolve().parents)
    for parent, folders, names in os.walk(top, onerror=on_error, followlinks=True):
        if (real := Path(parent).resolve()) in visited:  # a link back into the tree, or to above it
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name.lower() not in _NOT_FOOTAGE)
        yield parent, names


def _image_sequences(names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The first and last name of each series of stills that is numbered like frames."""
    series: defaultdict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for name in sorted(names):
        if name[0] != "." and (match := _NUMBERED_STILL.fullmatch(name)):
            series[match[1], match[3]][int(match[2])] = name
    for stills in series.values():
        if any(all(first + step in stills for step in range(_LEAST_SEQUENCE)) for first in stills):
            yield stills[min(stills)], stills[max(stills)]


def is_preview(path: Path) -> bool:
    """Its mark is the last tag of the file, and reading that costs far less than opening it as a movie."""
    if path.suffix.lower() != ".mp4":
        return False
    with suppress(OSError):
        if path.is_file():
            with path.open("rb", buffering=0) as file:
                file.seek(-len(PREVIEW_MARK), os.SEEK_END)
                return file.read() == PREVIEW_MARK.encode()
    return False


def has_text_name(path: Path, reporter: Reporter) -> bool:
    """Whether the path is Unicode, as a timeline needs. If it is not, the user is warned."""
    shown = os.fsencode(path).decode(errors="backslashreplace")
    if shown != str(path):
        reporter.warn(f"skipped {shown}: its name is not UTF-8, so no timeline could point at it. Rename it")
    return shown == str(path)


def dead_link(path: Path) -> str | None:
    """What is wrong, if this is a link that leads nowhere."""
    if os.path.islink(path) and not os.path.exists(path):  # noqa: PTH110, PTH114 (Path's raise on a long name)
        return f"links to {path.readlink()}, which is not there. Is its drive plugged in?"
    return None


def without_proxies(files: Sequence[Path], reporter: Reporter) -> list[Path]:
    """A proxy stays only where its original is not among `files`, cannot be read, or is camera raw."""
    offered = set(files)
    named = {file: near for file in files if (near := [p for p in named_as_proxies(file) if p in offered])}

    def displaced(file: Path, advance: Advance) -> list[Path]:
        is_raw = file.suffix.lower() in RAW_SUFFIXES  # the best of its proxies then stands in for it
        originals = named[file] if is_raw else [file]
        lesser = [p for p in named[file] if any(is_proxy(p, each, lambda: advance(0)) for each in originals)]
        return lesser + [file] * is_raw

    found = for_each("Matching the proxies of", dict.fromkeys(named, 1.0), displaced, reporter)
    dropped = set[Path]().union(*found.values())
    kept = [file for file in files if file not in dropped]
    for file in kept:
        if file.suffix.lower() in PROXY_SUFFIXES:
            reporter.warn(f"{file} is a camera's proxy. It is cut from, since no original here matches it")
    return kept
