"""What names a file in the cache."""

import hashlib
import stat
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from otio_filmgpt.errors import MediaError

_SAMPLE_BYTES = 1 << 16
_TICK_NS = 10**7  # exFAT keeps times no finer, and a move to such a drive changes nothing else


@dataclass(frozen=True)
class Identity:
    """What a file is, wherever it lies: moving it changes nothing here, and writing to it does."""

    content: str  # a digest of its size, head, middle and tail
    size_bytes: int
    modified_ticks: int
    # Tells one copy from another, though it may also change with a move. No entry is named by it.
    copy: str = field(repr=False, compare=False)


def identify(path: Path) -> Identity:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or not status.st_size:
            raise MediaError("is empty, or is not a file")
        content = _digest(path, status.st_size, (status.st_ino, status.st_mtime_ns, status.st_ctime_ns))
    except OSError as error:
        raise MediaError(f"cannot be read ({error.strerror})") from error
    return Identity(
        content, status.st_size, status.st_mtime_ns // _TICK_NS, f"{status.st_ino}@{status.st_ctime_ns}"
    )


def check_unchanged(path: Path, identity: Identity) -> None:
    if identify(path) != identity:
        raise MediaError("changed while it was being read. Is it still being copied?")


@lru_cache(maxsize=1 << 16)
def _digest(path: Path, size_bytes: int, _stamps: tuple[int, ...]) -> str:
    digest = hashlib.sha256(str(size_bytes).encode())
    with path.open("rb") as file:
        for offset in (0, size_bytes // 2, max(0, size_bytes - _SAMPLE_BYTES)):
            file.seek(offset)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()
