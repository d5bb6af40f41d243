"""Running jobs in processes of their own, so that not even a crash in a decoder stops the rest."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from otio_filmgpt.cli.run.paths import PathMap, map_media, outgoing
from otio_filmgpt.cli.run.record import digest, edited_by_hand, recalled, remember
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Advance, QuietReporter
from otio_filmgpt.jobs import Job
from otio_filmgpt.timeline.write import check_output, write_timeline

Outcome = dict[str, Any]
INTERRUPTION = "the run was interrupted"


def failure(error: str) -> Outcome:
    return {"status": "failed", "error": error}


class Worker:
    """One process, started when first needed and again after a crash."""

    def __init__(self, maps: Sequence[PathMap], force: bool) -> None:
        self._maps, self._force = maps, force
        self._pool: ProcessPoolExecutor | None = None
        self._stopped = False

    def run(self, job: Job) -> Outcome:
        try:
            if not self._force and (edited := edited_by_hand(job)):
                left = "is not as FilmGPT wrote it, so it was left alone. --force replaces it"
                return {"status": "skipped", "warnings": [f"{path} {left}" for path in edited]}
            # Taken first, so that a file which changes while the job runs makes it run again.
            inputs = digest(job, self._maps)
            if not self._force and (outcome := recalled(job, inputs)):
                return outcome | {"status": "skipped"}
            if self._stopped:
                return failure(INTERRUPTION)
            self._pool = self._pool or ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), _start_worker
            )
            if sys.platform != "win32":  # the new process inherits this, and ignores an early Ctrl-C
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            future = self._pool.submit(_run, job, outgoing(self._maps))
            if self._stopped:  # `stop` was called before this process existed, so call it again
                self.stop()
            outcome = future.result()
            if outcome["status"] == "done":
                remember(job, inputs, outcome)
            return outcome
        except BrokenExecutor:
            self.close()
            if self._stopped:
                return failure(INTERRUPTION)
            return failure("its process died. It may have run out of memory, or met a damaged file")
        except OSError as error:
            return failure(str(error))

    def stop(self) -> None:
        """Kill the running job, from any thread. That is safe, as files are written whole or not at all."""
        self._stopped = True
        for process in multiprocessing.active_children():
            process.kill()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None


def _start_worker() -> None:
    """A worker leaves Ctrl-C to the command, and ends with the command however that ends."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


class _BatchReporter(QuietReporter):
    """Several jobs share standard error, so none of them draws on it."""

    @contextmanager
    def progress(self, label: str, total: float) -> Iterator[Advance]:
        yield lambda _: None


def _run(job: Job, maps: Sequence[PathMap]) -> Outcome:
    reporter = _BatchReporter()
    try:
        if maps and job.output:
            check_output(job.output, job.inputs)
            with tempfile.TemporaryDirectory() as folder:  # under the same name, which the timeline takes
                draft = Path(folder, job.output.with_suffix(".otio").name)
                timeline = job.model_copy(update={"output": draft}).run(reporter).timeline
            map_media(timeline, maps)
            write_timeline(timeline, job.output, reporter)
        else:
            timeline = job.run(reporter).timeline
    except (FilmGPTError, OSError) as error:
        return failure(str(error)) | {"warnings": reporter.warnings}
    except Exception as error:
        traceback.print_exc()
        return failure(f"unexpected error: {error!r}") | {"warnings": reporter.warnings}
    outcome = {
        "status": "done",
        "clips": sum(len(track.find_clips()) for track in timeline.video_tracks()[:1]),
        "duration_s": round(timeline.duration().to_seconds(), 3),
        "warnings": reporter.warnings,
    }
    if sync := timeline.metadata.get("filmgpt", {}).get("sync"):
        outcome["sync"] = [dict(row) for row in sync]
    return outcome
