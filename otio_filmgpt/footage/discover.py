"""Finding the takes in a folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from otio_filmgpt.footage.proxies import PROXY_SUFFIXES, is_proxy, named_as_proxies
from otio_filmgpt.reporter import Reporter

_KINDS = "3gp asf avi dv flv m2t m2ts m4v mkv mod mov mp4 mpeg mpg mts mxf ogv qt ts vob webm wmv"
VIDEO_SUFFIXES = frozenset(f".{kind}" for kind in _KINDS.split()) | PROXY_SUFFIXES
RAW_SUFFIXES = frozenset({".ari", ".braw", ".crm", ".nev", ".r3d"})  # found so that they can be named


def video_files(folder: Path, reporter: Reporter) -> list[Path]:
    """One file for each take below `folder`, in name order."""
    return without_proxies(every_video_file(folder, reporter), reporter)


def every_video_file(folder: Path, reporter: Reporter) -> list[Path]:
    """Proxies too. Hidden files and folders are passed over."""
    found: list[Path] = []
    visited: set[Path] = set()

    def unreadable(error: OSError) -> None:
        reporter.warn(f"skipped {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        if (real := Path(parent).resolve()) in visited:  # a link back into the tree
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += (path for path in paths if path.suffix.lower() in VIDEO_SUFFIXES | RAW_SUFFIXES)
    return sorted(found)


def without_proxies(files: Sequence[Path], reporter: Reporter) -> list[Path]:
    """A proxy stays only where its original is not among `files`, cannot be read, or is camera raw."""
    offered, dropped = set(files), set[Path]()
    named = {file: near for file in files if (near := [p for p in named_as_proxies(file) if p in offered])}
    if named:
        with reporter.progress("Matching proxies", len(named)) as advance:
            for file, near in named.items():
                if file.suffix.lower() in RAW_SUFFIXES:  # the best of its proxies stands in for it
                    dropped.add(file)
                    dropped.update(path for path in near if any(is_proxy(path, other) for other in near))
                else:
                    dropped.update(path for path in near if is_proxy(path, file))
                advance(1)
    kept = [file for file in files if file not in dropped]
    for file in kept:
        if file.suffix.lower() in PROXY_SUFFIXES:
            reporter.warn(f"{file} is a camera's proxy. It is cut from, since no original here matches it")
    return kept
