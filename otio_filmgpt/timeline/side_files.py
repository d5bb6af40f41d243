"""Reports, previews and summaries are named like people's own work, so each replaces only an earlier one."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from otio_filmgpt.errors import FilmGPTError


def check_side_file(path: Path, kind: str, suffixes: Sequence[str], is_ours: Callable[[Path], bool]) -> None:
    if suffixes and path.suffix.lower() not in suffixes:
        raise FilmGPTError(f"{kind}: the name of {path} must end in {suffixes[0]}")
    try:
        if path.exists() and not (path.is_file() and is_ours(path)):
            raise FilmGPTError(f"{kind}: {path} exists and is not an earlier {kind}. Choose another name")
        parent = next(folder for folder in path.parents if folder.exists())
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise FilmGPTError(f"{kind}: {parent} is not a folder that you may write to")
    except OSError as error:
        raise FilmGPTError(f"{kind}: cannot write {path}: {error.strerror}") from error
