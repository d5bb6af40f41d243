"""Where the cache lives, comparing names, and writing files whole or not at all."""

import os
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("FILMGPT_CACHE") or platformdirs.user_cache_path("otio-filmgpt", False))


def folded(name: str) -> str:
    """For comparing names: macOS and Windows ignore case, and macOS stores accents apart from letters."""
    return unicodedata.normalize("NFC", name).casefold()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft with the same file name, which replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".filmgpt-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        draft.replace(path)
