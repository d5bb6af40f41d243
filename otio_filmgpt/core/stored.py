"""Entries in the cache. A damaged one reads as missing, and one that cannot be written is done without."""

import hashlib
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from otio_filmgpt.core.checksums import digest
from otio_filmgpt.core.files import atomic, cache_folder
from otio_filmgpt.core.reporter import Reporter

SUFFIX = ".fgcache"  # `filmgpt cache` knows its own files by this
_FORMAT = 1  # raise it when entries are packed otherwise
_CHECKSUM_BYTES = 4
_CONTENTS = f"contents{SUFFIX}"


def entry_path(kind: str | Path, key: object) -> Path:
    """`kind` is a folder of the cache. The `repr` of `key` must hold all that the entry depends on."""
    name = hashlib.sha256(ascii((_FORMAT, key)).encode()).hexdigest()[:32]
    return cache_folder() / kind / f"{name}{SUFFIX}"


def store(entry: Path, data: bytes, reporter: Reporter | None = None) -> None:
    """A full or read-only cache costs time on the next run, and no more."""
    try:
        with atomic(entry, durable=False) as draft, draft.open("wb") as file:
            file.writelines((data, _checksum(entry, data)))
    except OSError as error:
        if reporter:
            reporter.warn(
                f"cannot write to the cache in {cache_folder()} ({error.strerror}), so this work will be "
                "done again next time. Prune it with `filmgpt cache`, or move it with FILMGPT_CACHE"
            )


def fetch(entry: Path) -> bytes | None:
    try:
        with entry.open("rb") as file:
            data = file.read(max(0, os.fstat(file.fileno()).st_size - _CHECKSUM_BYTES))
            if file.read() != _checksum(entry, data):
                return None
    except OSError:
        return None
    with suppress(OSError):
        os.utime(entry)  # pruning goes by last use
    return data


def store_arrays(entry: Path, arrays: Mapping[str, Any], reporter: Reporter | None = None) -> None:
    store(entry, save({name: np.asarray(array, order="C") for name, array in arrays.items()}), reporter)


def fetch_arrays(entry: Path) -> dict[str, NDArray[Any]] | None:
    data = fetch(entry)
    return None if data is None else load(data)


def is_intact(folder: Path) -> bool:
    """Whether a converted model's files are as they were when this was first asked, just after it was made.

    They are large, so only one whose size or date has changed is read again.
    """
    if not folder.is_dir():
        return False
    if not (folder / _CONTENTS).exists():
        files = [file for file in sorted(folder.iterdir()) if file.is_file()]
        lines = (f"{_stamp(file)} {digest(file)} {file.name}" for file in files)
        store(folder / _CONTENTS, "\n".join(lines).encode())
        return bool(files)
    with suppress(OSError):
        if listed := fetch(folder / _CONTENTS):
            rows = (line.split(" ", 2) for line in listed.decode().splitlines())
            return all(
                _stamp(folder / name) == stamp or digest(folder / name) == known
                for stamp, known, name in rows
            )
    return False


def _checksum(entry: Path, data: bytes) -> bytes:
    """It covers the entry's name too, since a repaired disk may give one file another's contents."""
    return zlib.crc32(data, zlib.crc32(entry.name.encode())).to_bytes(_CHECKSUM_BYTES)


def _stamp(file: Path) -> str:
    status = file.stat()
    return f"{status.st_size}@{status.st_mtime_ns}"
