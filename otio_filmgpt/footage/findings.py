"""The damage found while one job verifies its cut.

It is forgotten afterwards, or the edit of a later job would depend on this one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from otio_filmgpt.core.errors import MediaError


@dataclass(eq=False)
class Findings:
    damaged: dict[Path, tuple[tuple[int, int], ...]] = field(default_factory=dict)  # frames
    unreadable: dict[Path, MediaError] = field(default_factory=dict)


_RUNNING: ContextVar[Findings] = ContextVar("findings")


def findings() -> Findings:
    """Ask on the job's own thread. Outside a job there are none."""
    return _RUNNING.get(Findings())


@contextmanager
def keeping(found: Findings) -> Iterator[None]:
    token = _RUNNING.set(found)
    try:
        yield
    finally:
        _RUNNING.reset(token)
