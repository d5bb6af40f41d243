"""Where a finished film's shots begin and end. Finding out decodes every frame, so the answer is cached."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from otio_filmgpt.core import stored
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.media.frames import read_frames

_VERSION = 1  # raise it when a change here moves any cut
_SHORT_SIDE_PX = 72
_MAX_RATE_HZ = 30  # faster films often hold each picture twice, which would look like a flicker of cuts
_MIN_SHOT_S = 0.3
_BLACK_LEVEL = 12  # of 255, for all but the brightest hundredth of the picture
_FADE_STEP = 0.02  # a fade changes the mean level by at least this share at each frame


@dataclass(frozen=True)
class Cuts:
    """Frame numbers at the film's own rate."""

    frames: list[int]  # each is the first of a shot
    blank: list[tuple[int, int]]  # black, with the fades into and out of it; the end is exclusive

    def shots(self, length: int) -> Iterator[tuple[int, int]]:
        """The first frame and the end of each shot that shows something."""
        edges = sorted({0, length, *self.frames, *(edge for span in self.blank for edge in span)})
        for start, end in pairwise(edges):
            if not any(first <= start < last for first, last in self.blank):
                yield start, end


_CUTS = TypeAdapter(Cuts)


def find_cuts(info: MediaInfo, transnet: Path | None = None) -> Cuts:
    """Cuts by PySceneDetect, or by TransNet V2 with the weights in the file `transnet`."""
    entry = stored.entry_path(
        "cuts", (_VERSION, identify(info.path), transnet and identify(transnet).content)
    )
    if data := stored.fetch(entry):
        return _CUTS.validate_json(data)
    cuts = _detect(info, transnet)
    stored.store(entry, _CUTS.dump_json(cuts))
    return cuts


def _detect(info: MediaInfo, transnet: Path | None) -> Cuts:
    stride = max(1, round(info.rate / _MAX_RATE_HZ))
    levels: list[tuple[float, float]] = []  # each frame's mean and near-peak brightness

    def frames() -> Iterator[NDArray[np.uint8]]:
        for frame in read_frames(info, range(0, info.frames, stride), _SHORT_SIDE_PX):
            sparse = frame[::3, ::3].max(axis=2)
            levels.append((sparse.mean(), np.sort(sparse, axis=None)[-1 - sparse.size // 100]))
            yield frame

    if transnet:
        from otio_filmgpt_export.encoders.transnet import transnet_cuts

        found = transnet_cuts(frames(), transnet)
    else:
        found = _scenedetect_cuts(frames(), info.rate / stride)
    mean, peak = np.array(levels).T
    blank = _blank_spans(mean, peak, found)
    return Cuts(
        [frame * stride for frame in found],
        [(start * stride, min(end * stride, info.frames)) for start, end in blank],
    )


def _scenedetect_cuts(frames: Iterable[NDArray[np.uint8]], rate: Fraction) -> list[int]:
    from scenedetect import AdaptiveDetector, FrameTimecode  # loads OpenCV

    detector = AdaptiveDetector(min_scene_len=_MIN_SHOT_S)
    return [
        cut.frame_num
        for number, frame in enumerate(frames)
        for cut in detector.process_frame(FrameTimecode(number, rate), np.ascontiguousarray(frame[..., ::-1]))
    ]


def _blank_spans(mean: NDArray, peak: NDArray, cuts: list[int]) -> list[tuple[int, int]]:
    """Runs of black, each widened over the frames that darken into it or brighten out of it."""
    blank = peak <= _BLACK_LEVEL
    joined = np.ones(len(mean), bool)  # to the frame before
    joined[cuts] = False
    brighter, darker = (a > b * (1 + _FADE_STEP) for a, b in ((mean[1:], mean[:-1]), (mean[:-1], mean[1:])))
    for frame in range(1, len(mean) - 1):
        blank[frame] |= blank[frame - 1] and brighter[frame] and joined[frame + 1]
    for frame in range(len(mean) - 2, 0, -1):
        blank[frame] |= blank[frame + 1] and darker[frame - 1] and joined[frame]
    edges = np.flatnonzero(np.diff(blank, prepend=False, append=False))
    return [(start, end) for start, end in edges.reshape(-1, 2).tolist()]
