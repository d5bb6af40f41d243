"""No cut leaves with a frame that does not decode. Its file is left out, and the cut is made again."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.decoding.shot import Shot
from otio_filmgpt.errors import MediaError
from otio_filmgpt.footage.conform import recorded
from otio_filmgpt.footage.verified import Verified
from otio_filmgpt.footage.workers import outcomes
from otio_filmgpt.media.probe import MediaInfo
from otio_filmgpt.reporter import Advance, Reporter

T = TypeVar("T")


class _DamagedCutError(Exception):
    pass


def until_verified(cut: Callable[[], T], reporter: Reporter) -> T:
    """`cut` must call `verify_shots` before it changes anything, and load its footage anew each time."""
    reporter.damaged, told = {}, len(reporter.warnings)
    while True:
        try:
            return cut()
        except _DamagedCutError:
            del reporter.warnings[told:]


def verify_shots(shots: Iterable[Shot], rate: Fraction, reporter: Reporter) -> None:
    infos: dict[Path, MediaInfo] = {}
    shown: dict[Path, NDArray[np.bool_]] = {}  # [frames]
    for shot in shots:
        info = recorded(shot.take).info
        if info.path not in infos:
            infos[info.path], shown[info.path] = info, np.zeros(info.frames, bool)
        shown[info.path][shot.start_frame : shot.end_frame(rate)] = True

    def work(path: Path, advance: Advance) -> None:
        Verified(infos[path], reporter, advance).check(shown[path], advance)

    weights = {path: float(frames.sum()) for path, frames in shown.items()}
    found = outcomes("Verifying the cut in", weights, work, reporter)
    if damaged := {path: error for path, error in found.items() if isinstance(error, MediaError)}:
        reporter.damaged |= damaged
        raise _DamagedCutError
