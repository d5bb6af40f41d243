"""Running the product in a forked process, under caps, and seeing how it ends. POSIX only."""

import os
import resource
import signal
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from otio_filmgpt.cli.main import main
from otio_filmgpt.core.errors import FilmGPTError

MEMORY_BYTES, CPU_S, WALL_S = 2 << 30, 20, 120
_UNCAUGHT = 70
_WRITES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.utime")
_LAZY = ("jobs.assemble", "jobs.trim", "cli.commands", "cli.run.command", "report.page", "report.preview")

Work = Callable[[], object]


class Failure(Exception):
    """A crash, a hang, a traceback or a wrong result."""


@dataclass(frozen=True)
class Ending:
    status: int  # negative for a signal
    said: str  # on standard output and standard error
    wall_s: float
    cpu_s: float

    def check(self, *statuses: int) -> "Ending":
        """By default it must have worked, or given a message."""
        if self.status not in (statuses or (0, 1)) or "Traceback" in self.said:
            raise Failure(f"ended with {self.status}: {self.said[-1500:]}")
        if self.status == 1 and not any(word in self.said for word in ("Error: ", "Aborted!", '"failed"')):
            raise Failure(f"failed without a message: {self.said[-1500:]}")
        if "not enough memory" in self.said or "MemoryError" in self.said:
            raise Failure(f"ran out of memory: {self.said[-500:]}")
        return self


def warm() -> None:
    """Import here once, so that no run pays for it. Nothing else is shared with the runs."""
    for module in (*(f"otio_filmgpt.{name}" for name in _LAZY), "aaf2"):
        import_module(module)
    for adapter in ("fcp_xml", "cmx_3600", "AAF", "filmgpt"):
        import_module("opentimelineio").adapters.from_name(adapter).module()


def command(*arguments: object) -> Work:
    return lambda: main([str(argument) for argument in arguments], "filmgpt")


def signalled_at_write(work: Work, number: int, sent: signal.Signals) -> Work:
    """Just before its `number`th change to the disk, where a clock would seldom land. 0 only counts them."""

    def watched() -> None:
        count = 0

        def hook(event: str, arguments: Sequence[object]) -> None:
            nonlocal count
            flags = arguments[2] if event == "open" else 0
            if event in _WRITES or (isinstance(flags, int) and flags & (os.O_WRONLY | os.O_RDWR)):
                count += 1
                if count == number:
                    os.kill(os.getpid(), sent)

        sys.addaudithook(hook)
        try:
            work()
        finally:
            print(f"\nwrites: {count}")

    return watched


def run(work: Work, folder: Path, stop: tuple[float, signal.Signals] | None = None) -> Ending:
    """In `folder`, with `folder/cache` as the cache. `stop` is a wait in seconds, and a signal."""
    log = folder / "log.txt"
    sys.stdout.flush()
    sys.stderr.flush()
    started_s, (ready, says_ready) = time.monotonic(), os.pipe()
    if not (pid := os.fork()):
        _child(work, folder, log, says_ready)
    os.close(says_ready)
    os.read(ready, 1)
    os.close(ready)
    try:
        while not (ended := os.wait4(pid, os.WNOHANG))[0]:
            if stop and time.monotonic() - started_s > stop[0]:
                # Ctrl-C goes to every process of a command, and a kill only to the first.
                (os.killpg if stop[1] == signal.SIGINT else os.kill)(pid, stop[1])
                stop = None
            if time.monotonic() - started_s > WALL_S:
                raise Failure(f"hung: {log.read_text(errors='replace')[-1500:]}")
            time.sleep(0.002)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
    status, cpu_s = os.waitstatus_to_exitcode(ended[1]), ended[2].ru_utime + ended[2].ru_stime
    return Ending(status, log.read_text(errors="replace"), time.monotonic() - started_s, cpu_s)


def _child(work: Work, folder: Path, log: Path, says_ready: int) -> NoReturn:
    status = _UNCAUGHT
    try:
        os.setsid()
        os.chdir(folder)
        os.environ["FILMGPT_CACHE"] = str(folder / "cache")
        sys.stdout = sys.stderr = log.open("w", buffering=1, errors="backslashreplace")
        for stream in (1, 2):
            os.dup2(sys.stdout.fileno(), stream)
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_S, CPU_S))
        os.close(says_ready)
        work()
        status = 0
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else 1
    except FilmGPTError as error:  # what a caller of the Python API catches
        print(f"Error: {error}")
        status = 1
    except KeyboardInterrupt:  # before the command had begun, or after it had ended
        status = 130
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
        finally:
            os._exit(status)
