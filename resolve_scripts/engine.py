"""The engine's process. It writes one request to a line, as JSON, and reads one reply."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, Dict, Iterator, Optional

from .api import Cancelled, Failure, Record

DESCRIPTION, LOG = "engine.json", "last-run.log"
# Resolve's values would break another Python. The engine gets those of the shell that installed it.
OWN_VARIABLES = ("FILMGPT_CACHE", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONPATH")
REINSTALL = "Run this in a terminal: filmgpt resolve install"
_POLL_S = 0.1
_NO_CONSOLE = 0x08000000 if sys.platform == "win32" else 0


def start(home: Path, *arguments: str, **streams: Any) -> "subprocess.Popen[bytes]":
    """Run the engine's `filmgpt` command as `filmgpt resolve install` recorded it."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON") and k not in OWN_VARIABLES}
    try:
        engine = json.loads((home / DESCRIPTION).read_text(encoding="utf-8-sig"))
        return subprocess.Popen(
            [engine["python"], "-P", "-m", "otio_filmgpt", *arguments],
            cwd=str(home),
            env=dict(inherited, **engine["environment"]),
            creationflags=_NO_CONSOLE,
            **streams,
        )
    except (OSError, ValueError, KeyError) as error:
        raise Failure(
            f"The engine named in {home / DESCRIPTION} cannot start ({error}). {REINSTALL}"
        ) from error


def serve(home: Path, entry: str, answers: Dict[str, Callable], cancelled: Callable[[], bool]) -> Record:
    """Answer the engine's requests until it sends its last, the outcome."""
    last = ""

    def stop() -> bool:
        return last != "place" and cancelled()  # once a timeline is made, it is too late to cancel

    with tempfile.TemporaryDirectory(prefix="filmgpt-") as work, (home / LOG).open("wb") as log:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
        with start(home, "resolve", "bridge", entry, str(home), work, **pipes) as process:
            try:
                for request in _requests(process.stdout, stop):
                    last = request["call"]
                    if last == "outcome":
                        return request["with"]
                    reply = json.dumps(answers[last](**request["with"]))
                    assert process.stdin
                    process.stdin.write(reply.encode() + b"\n")
                    process.stdin.flush()
            finally:
                process.kill()  # its cache is written a whole file at a time, so nothing is left broken
    tail = "\n".join((home / LOG).read_text(encoding="utf-8", errors="replace").splitlines()[-5:])
    raise Failure(f"The engine stopped early. Run filmgpt doctor in a terminal. {home / LOG} ends:\n{tail}")


def _requests(stream: Any, cancelled: Callable[[], bool]) -> Iterator[Record]:
    """A thread does the reading, so that a silent engine can be cancelled too."""
    lines: queue.Queue[Optional[bytes]] = queue.Queue()

    def read() -> None:
        with suppress(ValueError):  # the stream was closed, as the job has ended
            for line in stream:
                lines.put(line)
        lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    while not cancelled():
        try:
            line = lines.get(timeout=_POLL_S)
        except queue.Empty:
            continue
        if line is None:
            return
        if line.startswith(b'{"call"'):  # a library may print as it loads
            yield json.loads(line.decode())
    raise Cancelled
