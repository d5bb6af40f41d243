"""Indexing on Dask workers, which see the footage, the model and the cache at the paths that we do."""

import logging
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.files import cache_folder
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.core.runtime import Device, chosen_device
from otio_filmgpt.model.folder import Model

T = TypeVar("T")
Work = Callable[[Path, Model, Reporter], T]

_CONNECT_S = 10


@dataclass(frozen=True)
class _Run:
    """What a worker must know of the command that it works for."""

    marker: Path  # a file in the cache, for as long as the command runs
    model: Path | None
    device: Device
    version: str


def spread(
    address: str, work: Mapping[Path, Work[T]], model: Path | None, device: Device, reporter: Reporter
) -> dict[Path, T]:
    """Each file's work, done on a worker. A file that cannot be read is named and left out.

    Dask gives a lost worker's files to the others.
    """
    sizes = {path: _size_bytes(path) for path in work}
    found = {}
    with _connected(address) as (distributed, client), _marker() as marker:
        if not client.nthreads():
            reporter.warn(f"the scheduler at {address} has no workers yet. Waiting for one")
        run = _Run(marker, model, device, version("otio-filmgpt"))
        paths = {
            # The largest go first, so that no worker is left alone with one at the end.
            client.submit(_on_worker, run, work[path], path, priority=sizes[path], pure=False): path
            for path in sorted(work, key=lambda path: -sizes[path])
        }
        with reporter.progress(f"Indexing on {address}", sum(sizes.values())) as advance:
            for future in distributed.as_completed(paths, loop=client.loop):
                path = paths[future]
                try:
                    found[path], warnings = future.result()
                except MediaError as error:
                    warnings = [f"skipped {path}: {error}"]
                except distributed.KilledWorker:
                    warnings = [f"skipped {path}: each worker that tried to read it died"]
                except FilmGPTError as error:
                    raise FilmGPTError(f"on a worker, {error}") from error
                except Exception as error:  # Dask passes on whatever a worker or the scheduler raised
                    said = f"{type(error).__name__}: {error}".partition("\n")[0].rstrip(".")
                    raise FilmGPTError(
                        f"the cluster failed at {path} ({said}). "
                        "What is done stays in the cache, so run the command again"
                    ) from error
                for warning in warnings:
                    reporter.warn(warning)
                advance(sizes[path])
    return {path: found[path] for path in work if path in found}


@contextmanager
def _connected(address: str) -> Iterator[tuple[Any, Any]]:
    try:
        import distributed
    except ImportError as error:
        raise FilmGPTError(
            "a scheduler needs Dask. In the checkout, run: pip install '.[cluster]'"
        ) from error
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise FilmGPTError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    try:
        yield distributed, client
    finally:
        logger = logging.getLogger("distributed.client")
        logger.disabled = True  # closing a client that has lost its scheduler logs a traceback
        client.close()
        logger.disabled = False


@contextmanager
def _marker() -> Iterator[Path]:
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        marker = tempfile.NamedTemporaryFile(prefix=".cluster-", dir=folder)  # noqa: SIM115
    except OSError as error:
        raise FilmGPTError(f"cannot write to the cache in {folder} ({error.strerror})") from error
    with marker:
        yield Path(marker.name)


def _size_bytes(path: Path) -> int:
    with suppress(OSError):  # the worker will say what is wrong
        return path.stat().st_size
    return 0


class _Unseen(Reporter):
    """A worker's warnings go back with its result."""

    def show(self, warning: str) -> None:
        pass

    @contextmanager
    def progress(self, label: str, total: float) -> Iterator[Advance]:
        yield lambda _: None


def _on_worker(run: _Run, work: Work[T], path: Path) -> tuple[T, list[str]]:
    if (own := version("otio-filmgpt")) != run.version:
        raise FilmGPTError(f"otio-filmgpt is version {own}, and here it is {run.version}")
    if not run.marker.exists():
        raise FilmGPTError(
            f"{run.marker.parent} is not the folder that it is here. "
            "Set FILMGPT_CACHE to one that every machine has at the same path"
        )
    with _turns.caching_in(run.marker.parent):
        return work(path, _model(run), reporter := _Unseen()), reporter.warnings


@lru_cache(maxsize=1)
def _model(run: _Run) -> Model:
    chosen_device(run.device)
    return Model(run.model, device=run.device)


class _Turns:
    """A process has one cache folder at a time, so commands with different ones take turns on a worker."""

    def __init__(self) -> None:
        self._changed, self._users = threading.Condition(), 0

    @contextmanager
    def caching_in(self, folder: Path) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._users or cache_folder() == folder)
            os.environ["FILMGPT_CACHE"] = str(folder)
            self._users += 1
        try:
            yield
        finally:
            with self._changed:
                self._users -= 1
                self._changed.notify_all()


_turns = _Turns()
