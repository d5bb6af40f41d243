"""Work on many files side by side, with one progress bar, and only if there is work to do."""

import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from otio_filmgpt.errors import MediaError
from otio_filmgpt.footage.readings import Advance
from otio_filmgpt.reporter import Reporter

T = TypeVar("T")

_MAX_WORKERS = 8  # each decoder has threads and buffers of its own


class _NotCachedError(Exception):
    pass


def for_each(
    verb: str, weights: Mapping[Path, float], work: Callable[[Path, Advance], T], reporter: Reporter
) -> dict[Path, T]:
    """The results in the order of `weights`. A file that cannot be read is named and left out.

    `work` must report progress before it does much. It is tried first on this thread, and stopped there if
    it does, since threads only slow the reading of what is cached.
    """

    def refuse(_share: float) -> None:
        raise _NotCachedError

    results: dict[Path, T | MediaError] = {}
    missing: dict[Path, float] = {}
    for path, weight in weights.items():
        try:
            results[path] = work(path, refuse)
        except MediaError as error:
            results[path] = error
        except _NotCachedError:
            missing[path] = weight
    if missing:
        results |= _side_by_side(
            f"{verb} {len(missing)} file{'s' * (len(missing) != 1)}", missing, work, reporter
        )
    found = {}
    for path in weights:
        if isinstance(result := results[path], MediaError):
            reporter.warn(f"skipped {path}: {result}")
        else:
            found[path] = result
    return found


def _side_by_side(
    label: str, weights: Mapping[Path, float], work: Callable[[Path, Advance], T], reporter: Reporter
) -> dict[Path, T | MediaError]:
    stopped = threading.Event()
    with ExitStack() as stack:
        advance = stack.enter_context(reporter.progress(label, sum(weights.values())))
        # One more than the cores, or the last of three long files would have two cores to itself and use one.
        pool = ThreadPoolExecutor(min((os.cpu_count() or 1) + 1, _MAX_WORKERS))
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(stopped.set)

        def one(path: Path) -> T | MediaError:
            left = 1.0

            def advance_share(share: float) -> None:
                nonlocal left
                if stopped.is_set():  # Ctrl-C reaches only the main thread
                    raise CancelledError
                advance(min(share, left) * weights[path])
                left = max(0.0, left - share)

            try:
                return work(path, advance_share)
            except MediaError as error:
                return error
            finally:
                advance(left * weights[path])

        # The largest go first, so that no worker is left alone with one at the end.
        futures = {path: pool.submit(one, path) for path in sorted(weights, key=lambda path: -weights[path])}
        return {path: future.result() for path, future in futures.items()}
