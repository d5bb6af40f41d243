"""Where the cache lives, and writing files whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("FILMGPT_CACHE") or platformdirs.user_cache_path("otio-filmgpt", False))


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft with the same file name, which replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".filmgpt-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        draft.replace(path)
