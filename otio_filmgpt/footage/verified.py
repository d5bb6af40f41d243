"""Which of a file's frames are known to decode. The tokenizer samples only some, or those of a proxy."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core import stored
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.cache import check_unchanged, identify
from otio_filmgpt.media.frames import DamageError, checked_frames
from otio_filmgpt.media.packets import REORDER_PACKETS

T = TypeVar("T")

_VERSION = 1  # raise it when decoding finds more damage
_BLOCK_FRAMES = 3000  # all that a kill can lose
_MOST_FINDS = 50  # in one pass over a file, each of which starts decoding again


def around_damage(info: MediaInfo, work: Callable[[MediaInfo], T]) -> T:
    """`work` is tried again with each damaged stretch that it meets."""
    for _ in range(_MOST_FINDS):
        try:
            return work(info)
        except DamageError as error:
            info = info.with_damage([error.frames])
    raise MediaError("is damaged in too many places")


class Verified:
    """The cached record of which frames decode.

    Damage is never cached, or a job would avoid frames that it would have used with an empty cache.
    """

    def __init__(self, info: MediaInfo, reporter: Reporter) -> None:
        self._info, self._reporter, self._identity = info, reporter, identify(info.path)
        self.entry: Path = stored.entry_path("takes", (_VERSION, self._identity, info.checksum))

    def check(self, wanted: NDArray[np.bool_], advance: Advance) -> MediaInfo:
        """The file's info, with any more damage that the `wanted` [frames] hold."""
        return around_damage(self._info, lambda info: self._check(info, wanted, advance))

    def _check(self, info: MediaInfo, wanted: NDArray[np.bool_], advance: Advance) -> MediaInfo:
        unknown = wanted & ~self._known()
        for start, end in info.damaged:
            unknown[start:end] = False
        if len(numbers := np.flatnonzero(unknown)):
            advance(0)
            for count, reached in enumerate(checked_frames(info, numbers.tolist()), 1):
                advance(1 / len(numbers))
                if count % _BLOCK_FRAMES == 0:
                    self.add(numbers, reached)
            self.add(numbers)
        return info

    def add(self, numbers: NDArray[np.int64], reached: int | None = None) -> None:
        """Record that these frames decode. If decoding has only `reached` one of them, record those before
        it.
        """
        check_unchanged(self._info.path, self._identity)
        known = self._known()
        for start, end in self._info.damaged:
            numbers = numbers[(numbers < start) | (numbers >= end)]
        # The last few may have been drawn from a later picture, whose damage has yet to show.
        known[numbers if reached is None else numbers[numbers < reached - REORDER_PACKETS]] = True
        stored.store(self.entry, np.packbits(known).tobytes(), self._reporter)

    def _known(self) -> NDArray[np.bool_]:
        packed = np.frombuffer(stored.fetch(self.entry) or b"\0", np.uint8)
        return np.unpackbits(packed, count=self._info.frames).astype(bool)
