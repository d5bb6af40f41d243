"""Work on many files in parallel under one progress bar, which appears only if something is not cached."""

import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.findings import findings

K = TypeVar("K")
T = TypeVar("T")

_MAX_WORKERS = 8  # each decoder has threads and buffers of its own


class _NotCachedError(Exception):
    pass


def for_each(
    verb: str, weights: Mapping[Path, float], work: Callable[[Path, Advance], T], reporter: Reporter
) -> dict[Path, T]:
    """The results in the order of `weights`. A file that cannot be read is named and left out."""
    unreadable = findings().unreadable
    sound = {path: weight for path, weight in weights.items() if path not in unreadable}
    results, found = outcomes(verb, sound, work, reporter) | unreadable, {}
    for path in weights:
        if isinstance(result := results[path], MediaError):
            reporter.warn(f"skipped {path}: {result}")
        else:
            found[path] = result
    return found


def outcomes(
    verb: str, weights: Mapping[K, float], work: Callable[[K, Advance], T], reporter: Reporter
) -> dict[K, T | MediaError]:
    """Each file's result, or the error that it raised.

    Threads only slow the reading of cached results, so `work` is first tried on this thread. It must report
    progress before anything costly: that first report stops it, and it starts again on a worker.
    """

    def refuse(_share: float) -> None:
        raise _NotCachedError

    results: dict[K, T | MediaError] = {}
    missing: dict[K, float] = {}
    for file, weight in weights.items():
        try:
            results[file] = work(file, refuse)
        except MediaError as error:
            results[file] = error
        except _NotCachedError:
            missing[file] = weight
    if missing:
        results |= _side_by_side(
            f"{verb} {len(missing)} file{'s' * (len(missing) != 1)}", missing, work, reporter
        )
    return results


def _side_by_side(
    label: str, weights: Mapping[K, float], work: Callable[[K, Advance], T], reporter: Reporter
) -> dict[K, T | MediaError]:
    stopped = threading.Event()
    with ExitStack() as stack:
        advance = stack.enter_context(reporter.progress(label, sum(weights.values())))
        # One more than the cores, or the last of three long files would have two cores to itself and use one.
        pool = ThreadPoolExecutor(min((os.cpu_count() or 1) + 1, _MAX_WORKERS))
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(stopped.set)

        def one(file: K) -> T | MediaError:
            left = 1.0

            def advance_share(share: float) -> None:
                nonlocal left
                if stopped.is_set():  # Ctrl-C reaches only the main thread
                    raise CancelledError
                advance(min(share, left) * weights[file])
                left = max(0.0, left - share)

            try:
                return work(file, advance_share)
            except MediaError as error:
                return error
            finally:
                advance(left * weights[file])

        # The largest go first, so that no worker is left alone with one at the end.
        futures = {file: pool.submit(one, file) for file in sorted(weights, key=lambda file: -weights[file])}
        return {file: future.result() for file, future in futures.items()}
