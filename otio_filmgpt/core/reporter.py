"""How a job tells its user what is going on. Hosts with their own windows subclass this."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

Advance = Callable[[float], object]  # takes each share of a piece of work as it is done


class Reporter:
    """Writes to standard error, and keeps the warnings."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._shown: set[str] = set()

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
        if message not in self._shown:  # a job that starts again withdraws its warnings
            self._shown.add(message)
            self.show(message)

    def show(self, warning: str) -> None:
        tqdm.write(f"warning: {warning}", file=sys.stderr)

    @contextmanager
    def progress(self, label: str, total: float) -> Iterator[Advance]:
        """Yield a function that any thread may call with the amount of work just done."""
        shape = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        with tqdm(desc=label, total=total, bar_format=shape, disable=None) as bar:
            if bar.disable:  # a log or a pipe cannot redraw a line, so it gets just one
                tqdm.write(label, file=sys.stderr)
            yield lambda amount: bar.update(min(amount, total - bar.n))


class QuietReporter(Reporter):
    """Keeps its warnings to itself."""

    def show(self, warning: str) -> None:
        pass
