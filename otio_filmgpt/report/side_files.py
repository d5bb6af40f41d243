"""Reports, previews and summaries are named like people's own work, so each replaces only an earlier one."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from otio_filmgpt.core.errors import FilmGPTError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A fault of the disk, as a message that names the file and not its draft."""
    try:
        yield
    except OSError as error:
        raise FilmGPTError(f"cannot write {path}: {error.strerror or error}") from error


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
