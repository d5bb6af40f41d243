"""`filmgpt cache`: what the cache holds, and pruning it."""

import re
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, ByteSize

from otio_filmgpt.core.files import cache_folder, sweep_drafts
from otio_filmgpt.core.options import Options, option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.stored import SUFFIX

_ENTRY = rf"[0-9a-f]{{32}}{re.escape(SUFFIX)}"
# FILMGPT_CACHE may be a folder with other things in it, so only these names in these folders are ours.
_DISPOSABLE = {
    "takes": _ENTRY,
    "media": _ENTRY,
    "heard": _ENTRY,
    "loudness": _ENTRY,
    "words": _ENTRY,
    "cuts": _ENTRY,
    "runs": _ENTRY,
    "image-text": r"[0-9a-f]{16}",
    "speech-models": r"[0-9a-f]{16}",
    "encoders": r"(titok|whisper|audio-flamingo-3)-\d+-[0-9a-f]{16}",
    "engines": r"[0-9a-f]{32}",
}
_KEPT = {
    "replaced": r"[0-9a-f]{12}",
    "written": _ENTRY,
    "bundles": r"[0-9a-f]{16}",
    "resolve-self-test": r"counter_.*\.mov",
}
_DAY_S = 24 * 3600


@dataclass(frozen=True)
class _Item:
    kind: str
    path: Path  # a file, or a folder that is of use only whole
    size_bytes: int
    used_s: float  # since the epoch


def _with_unit(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"[\d.\s]*[1-9][\d.\s]*", value):
        raise ValueError(f"{value} has no unit. Write it like 500MB or 20GB")
    return value


class Cache(Options):
    """Show what the cache holds, and remove what can be made again.

    Timelines that an output replaced, and media unpacked from bundles, are never removed.
    """

    older_than: float | None = option(None, "Remove what has not been used for this many days.", "DAYS", ge=0)
    max_size: Annotated[ByteSize, BeforeValidator(_with_unit)] | None = option(
        None, "Remove what was used longest ago, until the rest fits. Write it like 20GB.", "SIZE"
    )
    clear: bool = option(False, "Remove all that can be made again.")

    def run(self, reporter: Reporter | None = None) -> dict[str, object]:
        reporter, root = reporter or Reporter(), cache_folder()
        pruning = self.clear or self.older_than is not None or self.max_size is not None
        removed: list[_Item] = []
        if pruning:
            for kind in (*_DISPOSABLE, *_KEPT):
                sweep_drafts(root / kind)
            for item in _items(root, _KEPT):
                sweep_drafts(item.path)
            removed = [item for item in self._unwanted(_items(root, _DISPOSABLE)) if _remove(item, reporter)]
        shown = {
            "folder": str(root),
            "disposable": _by_kind(root, _DISPOSABLE),
            "kept": _by_kind(root, _KEPT),
        }
        return shown | ({"removed": _summary(removed)} if pruning else {})

    def _unwanted(self, items: Iterator[_Item]) -> Iterator[_Item]:
        total_bytes, now_s = 0, time.time()
        for item in sorted(items, key=lambda item: -item.used_s):
            total_bytes += item.size_bytes
            too_old = self.older_than is not None and now_s - item.used_s > self.older_than * _DAY_S
            if self.clear or too_old or (self.max_size is not None and total_bytes > self.max_size):
                yield item


def _items(root: Path, kinds: dict[str, str]) -> Iterator[_Item]:
    for kind, pattern in kinds.items():
        for path in (root / kind).glob("*"):
            if re.fullmatch(pattern, path.name) and not path.is_symlink():
                with suppress(FileNotFoundError):  # another run got there first
                    files = [path] if path.is_file() else filter(Path.is_file, path.rglob("*"))
                    statuses = [file.lstat() for file in files]
                    used_s = max((status.st_mtime for status in statuses), default=path.stat().st_mtime)
                    yield _Item(kind, path, sum(status.st_size for status in statuses), used_s)


def _remove(item: _Item, reporter: Reporter) -> bool:
    try:
        if item.path.is_dir():
            shutil.rmtree(item.path)
        else:
            item.path.unlink(missing_ok=True)
    except OSError as error:
        reporter.warn(f"cannot remove all of {item.path.parent}: {error.strerror}")
        return False
    return True


def _by_kind(root: Path, kinds: dict[str, str]) -> dict[str, object]:
    found = {kind: list(_items(root, {kind: pattern})) for kind, pattern in kinds.items()}
    return {kind: _summary(items) for kind, items in found.items() if items}


def _summary(items: list[_Item]) -> dict[str, object]:
    size = ByteSize(sum(item.size_bytes for item in items))
    return {"entries": len(items), "size": size.human_readable(decimal=True)}
