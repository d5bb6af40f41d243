"""Requests to the menu script that started this process."""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from otio_filmgpt.core.reporter import Advance, Reporter

Call = Callable[..., Any]  # takes the request's name, then its arguments by keyword


def standard_streams() -> Call:
    """Take standard output for requests. Whatever else is written to it goes to the log."""
    requests, lock = os.fdopen(os.dup(sys.stdout.fileno()), "w"), threading.Lock()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def call(name: str, /, **arguments: object) -> Any:
        with lock:
            print(json.dumps({"call": name, "with": arguments}), file=requests, flush=True)
            if not (reply := sys.stdin.readline()):
                raise SystemExit  # the script has ended, or Resolve has
        return json.loads(reply)

    return call


class ResolveReporter(Reporter):
    """Progress goes to the script as it is made. Warnings are logged, and shown together at the end."""

    def __init__(self, call: Call) -> None:
        super().__init__()
        self._call = call

    def status(self, text: str) -> None:
        self._call("progress", text=text)

    @contextmanager
    def progress(self, label: str, total: float) -> Iterator[Advance]:
        done, shown, lock = 0.0, 0, threading.Lock()

        def advance(amount: float) -> None:
            nonlocal done, shown
            with lock:
                done += amount
                if total and (percent := min(100, int(100 * done / total))) > shown:
                    shown = percent
                    self.status(f"{label}: {percent}%")

        self.status(f"{label}: 0%")
        yield advance
