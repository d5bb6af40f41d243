"""Recognising a file, so that its cache entries survive a move and never outlive a change."""

import hashlib
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

from otio_filmgpt.core import stored
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.recording import File

_SAMPLE_BYTES = 1 << 16
_BLOCK_BYTES = 1 << 20
_LEADING_BOXES = 16  # of a QuickTime file, among which its header is looked for
_TICK_NS = 10**7  # exFAT keeps times no finer, and a move to such a drive changes nothing else


@dataclass(frozen=True)
class Identity:
    """What a file is, wherever it lies: moving it changes nothing here, and writing to it does."""

    content: str  # the same only for copies: a digest of samples, then a checksum of every byte
    size_bytes: int
    modified_ticks: int


class Copy(NamedTuple):
    """One copy of a file as it now stands, known without reading it through. A move may change this too."""

    size_bytes: int
    modified_ns: int
    changed_ns: int
    inode: int
    samples: str  # a digest of its size, head, middle and tail
    header: int  # a checksum, since Windows and exFAT keep no time of change that a tool cannot put back


def copy_at(path: Path) -> Copy:
    with _reading():
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or not status.st_size:
            raise MediaError("is empty, or is not a file")
        return _sampled(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def identify(path: Path) -> Identity:
    """Each copy is read through once. Takes at a constant bit rate may differ only between the samples."""
    copy = copy_at(path)
    with _reading():
        rest = _checksum(path, copy) if copy.size_bytes > 2 * _SAMPLE_BYTES else ""
    return Identity(copy.samples + rest, copy.size_bytes, copy.modified_ns // _TICK_NS)


def key_of(info: File) -> object:
    """For the cache: all that a recording is made of."""
    if not (info.parts or info.separate or info.ltc):
        return identify(info.path)
    parts = [(key_of(part.file), part.at_s, part.stretch) for part in (*info.parts, *info.separate)]
    return identify(info.path), parts, info.programme


def check_unchanged(path: Path, identity: Identity) -> None:
    if copy_at(path).size_bytes != identity.size_bytes or identify(path) != identity:
        raise MediaError("changed while it was being read. Is it still being copied?")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MediaError(f"cannot be read ({error.strerror})") from error


@lru_cache(maxsize=1 << 16)
def _sampled(path: Path, size_bytes: int, modified_ns: int, changed_ns: int, inode: int) -> Copy:
    digest = hashlib.sha256(str(size_bytes).encode())
    with path.open("rb") as file:
        for offset in (0, size_bytes // 2, max(0, size_bytes - _SAMPLE_BYTES)):
            file.seek(offset)
            digest.update(file.read(_SAMPLE_BYTES))
        header = zlib.crc32(_movie_header(file, size_bytes))
    return Copy(size_bytes, modified_ns, changed_ns, inode, digest.hexdigest(), header)


def _movie_header(file: BinaryIO, size_bytes: int) -> bytes:
    """Both ends of a QuickTime header, which hold its dates. A long take's is larger than the samples."""
    at = 0
    for _ in range(_LEADING_BOXES):
        file.seek(at)
        box = file.read(16)
        length = int.from_bytes(box[8:] if box[:4] == b"\0\0\0\1" else box[:4])
        if at + length > size_bytes:
            break
        if box[4:8] == b"moov":
            head = file.read(_SAMPLE_BYTES)
            file.seek(max(at, at + length - _SAMPLE_BYTES))
            return head + file.read(_SAMPLE_BYTES)
        at += length
    return b""


@lru_cache(maxsize=1 << 16)
def _checksum(path: Path, copy: Copy) -> str:
    """A CRC keeps up with any disk, and need only tell apart files whose samples agree."""
    if known := stored.fetch(entry := stored.entry_path("media", ("checksum", copy))):
        return known.decode()
    crc = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(_BLOCK_BYTES):
            crc = zlib.crc32(block, crc)
    stored.store(entry, (checksum := f"{crc:08x}").encode())
    return checksum
