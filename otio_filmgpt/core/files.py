"""Where the cache lives, comparing names, and writing files whole or not at all."""

import os
import secrets
import shutil
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import platformdirs
from filelock import FileLock

_DRAFTS = ".filmgpt-" + "[0-9a-f]" * 16
_LOCK = ".lock"
_UNLOCKED_S = 60  # a new folder is given this long to get its lock


def cache_folder() -> Path:
    chosen = os.environ.get("FILMGPT_CACHE") or platformdirs.user_cache_path("otio-filmgpt", False)
    return Path(chosen).expanduser().absolute()


def absolute(path: Path) -> Path:
    """The absolute path, with each `..` resolved. Symbolic links after the last `..` keep their names."""
    parts = path.absolute().parts
    after = max((number + 1 for number, part in enumerate(parts) if part == ".."), default=0)
    return Path(os.path.realpath(Path(*parts[:after])), *parts[after:]) if after else Path(*parts)


def folded(name: str) -> str:
    """For comparing names: macOS and Windows ignore case, and macOS stores accents apart from letters."""
    return unicodedata.normalize("NFC", name).casefold()


@contextmanager
def atomic(path: Path, *, durable: bool = True, like: Path | None = None) -> Iterator[Path]:
    """Yield a draft with the same file name, which replaces `path` only if the block succeeds.

    A `durable` draft reaches the disk first, so that a power cut cannot leave an empty file in its place.
    It gets the permissions of the file that it replaces, or of `like`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    _sweep_once(path.parent)
    # Not tempfile's folder: on Windows, what is made there stays private after it has moved out.
    folder = path.parent / f".filmgpt-{secrets.token_hex(8)}"
    try:
        like = like or path
        folder.mkdir(0o700 if os.name == "posix" and like.is_file() else 0o777)
        with FileLock(folder / _LOCK):
            yield (draft := folder / path.name)
            for file in filter(Path.is_file, [draft, *draft.rglob("*")] if durable else ()):
                with file.open("r+b") as written:
                    os.fsync(written.fileno())
            if os.name == "posix" and like.is_file():
                _copy_permissions(like, draft)
            draft.replace(path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _copy_permissions(source: Path, target: Path) -> None:
    """Some disks keep neither a group nor a mode, and a user may not give away every group."""
    with suppress(OSError):
        shutil.chown(target, group=source.stat().st_gid)
    with suppress(OSError):
        shutil.copymode(source, target)


def sweep_drafts(parent: Path) -> None:
    """Remove what killed runs left here. A run holds its draft's lock for as long as it lives."""
    for folder in parent.glob(_DRAFTS):
        with suppress(OSError):  # the lock's Timeout is one
            is_begun = any(item.name != _LOCK for item in folder.iterdir())
            if not folder.is_symlink() and (is_begun or time.time() - folder.stat().st_mtime > _UNLOCKED_S):
                FileLock(folder / _LOCK, blocking=False).acquire().lock.release()
                shutil.rmtree(folder)


_sweep_once = cache(sweep_drafts)  # listing a cache folder for each entry would be quadratic
