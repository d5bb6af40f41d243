"""Finding the video files in a folder."""

import os
from pathlib import Path

from otio_filmgpt.reporter import Reporter

_KINDS = "3gp asf avi dv flv m2t m2ts m4v mkv mod mov mp4 mpeg mpg mts mxf ogv qt ts vob webm wmv"
VIDEO_SUFFIXES = frozenset(f".{kind}" for kind in _KINDS.split())
RAW_SUFFIXES = frozenset({".ari", ".braw", ".crm", ".nev", ".r3d"})  # found so that they can be named


def video_files(folder: Path, reporter: Reporter) -> list[Path]:
    """Every video file below `folder`, in name order. Hidden files and folders are passed over."""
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
