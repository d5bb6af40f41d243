"""Files to takes: from the cache where they are there, else decoded side by side."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

from otio_filmgpt.errors import MediaError
from otio_filmgpt.footage.cache import Identity, entry_path, fetch, identify, store
from otio_filmgpt.footage.discover import RAW_SUFFIXES
from otio_filmgpt.footage.take import Take, tokenize
from otio_filmgpt.media.probe import probe
from otio_filmgpt.model import Model
from otio_filmgpt.reporter import Reporter

_MAX_WORKERS = 8  # each decoder has threads and buffers of its own


def index(paths: Iterable[Path], model: Model, reporter: Reporter) -> dict[Path, Take]:
    """The take of each path, in their order. A file that cannot be read is named and left out."""
    takes: dict[Path, Take | None] = {}
    missing: dict[Path, Identity] = {}
    for path in dict.fromkeys(paths):
        try:
            if path.suffix.lower() in RAW_SUFFIXES:
                raise MediaError("camera raw cannot be decoded. Use its proxy")
            identity = identify(path)
        except MediaError as error:
            reporter.warn(f"skipped {path}: {error}")
            continue
        takes[path] = fetch(entry_path(identity, model), path)
        if takes[path] is None:
            missing[path] = identity
    if missing:
        takes |= _index_missing(missing, model, reporter)
    return {path: take for path, take in takes.items() if take}


def index_file(path: Path, identity: Identity, model: Model, advance: Callable[[float], object]) -> Take:
    take = tokenize(probe(path), model, advance)
    if identify(path) != identity:
        raise MediaError("changed while it was being read. Is it still being copied?")
    store(entry_path(identity, model), take)
    return take


def _index_missing(files: dict[Path, Identity], model: Model, reporter: Reporter) -> dict[Path, Take]:
    takes, stopped = {}, threading.Event()
    total_bytes = sum(identity.size_bytes for identity in files.values())
    with (
        reporter.progress(f"Indexing {len(files)} file{'s' * (len(files) != 1)}", total_bytes) as advance,
        ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_WORKERS)) as pool,
    ):

        def work(path: Path) -> Take:
            def advance_share(share: float) -> None:
                if stopped.is_set():  # Ctrl-C reaches only the main thread
                    raise CancelledError
                advance(share * files[path].size_bytes)

            return index_file(path, files[path], model, advance_share)

        try:
            # The largest go first, so that no worker is left alone with one at the end.
            futures = {
                path: pool.submit(work, path) for path in sorted(files, key=lambda p: -files[p].size_bytes)
            }
            for path in files:
                try:
                    takes[path] = futures[path].result()
                except MediaError as error:
                    reporter.warn(f"skipped {path}: {error}")
                    advance(files[path].size_bytes)
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
    return takes
