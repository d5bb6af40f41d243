"""No cut leaves with a frame that does not decode. Its stretch is left out, and the cut is made again."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.core.time import within
from otio_filmgpt.footage.conform import recorded
from otio_filmgpt.footage.findings import Findings, findings, keeping
from otio_filmgpt.footage.verified import Verified
from otio_filmgpt.footage.workers import outcomes
from otio_filmgpt.media.frames import DamageError, chapters
from otio_filmgpt.search.shot import Shot

T = TypeVar("T")


def until_verified(cut: Callable[[], T], shots_of: Callable[[T], Iterable[Shot]], reporter: Reporter) -> T:
    """`cut` must load its footage anew each time, and change nothing."""
    told = len(reporter.warnings)
    with keeping(Findings()):
        while not _all_decode(shots_of(made := cut()), reporter):
            del reporter.warnings[told:]
    return made


def _all_decode(shots: Iterable[Shot], reporter: Reporter) -> bool:
    """What does not is added to the job's findings."""
    infos: dict[Path, MediaInfo] = {}
    shown: dict[Path, NDArray[np.bool_]] = {}  # [frames]
    for shot in shots:
        for head, info in chapters(recorded(shot.take).info):
            for start, end in within([(shot.start_frame - head, shot.end_frame - head)], [(0, info.frames)]):
                if info.path not in infos:
                    infos[info.path], shown[info.path] = info, np.zeros(info.frames, bool)
                shown[info.path][start:end] = True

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
    return is_sound
