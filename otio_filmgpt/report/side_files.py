"""Reports, previews and summaries are named like people's own work, so each replaces only an earlier one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.timeline.write import check_parent


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a disk error into a message that names the user's file, rather than its temporary draft."""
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
        check_parent(path, kind)
    except OSError as error:
        raise FilmGPTError(f"{kind}: cannot write {path}: {error.strerror}") from error
