"""No cut leaves with a frame that does not decode. Its stretch is left out, and the cut is made again."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.conform import recorded
from otio_filmgpt.footage.findings import Findings, findings, keeping
from otio_filmgpt.footage.verified import Verified
from otio_filmgpt.footage.workers import outcomes
from otio_filmgpt.media.frames import DamageError
from otio_filmgpt.media.probe import MediaInfo
from otio_filmgpt.search.shot import Shot

T = TypeVar("T")


class _DamagedCutError(Exception):
    pass


def until_verified(cut: Callable[[], T], reporter: Reporter, found: Findings) -> T:
    """`cut` must call `verify_shots` before it changes anything, and load its footage anew each time."""
    told = len(reporter.warnings)
    while True:
        try:
            with keeping(found):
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

    def work(path: Path, advance: Advance) -> MediaInfo:
        for start, end in infos[path].damaged:
            if shown[path][start:end].any():  # cutting again would only choose them again
                raise DamageError(infos[path], (start, end))
        return Verified(infos[path], reporter).check(shown[path], advance)

    weights = {path: float(frames.sum()) for path, frames in shown.items()}
    found, is_sound = findings(), True
    for path, outcome in outcomes("Verifying the cut in", weights, work, reporter).items():
        if isinstance(outcome, MediaError):
            found.unreadable[path], is_sound = outcome, False
        elif outcome.damaged != infos[path].damaged:
            found.damaged[path], is_sound = outcome.damaged, False
    if not is_sound:
        raise _DamagedCutError
