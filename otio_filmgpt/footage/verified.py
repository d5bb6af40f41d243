"""Which of a file's frames are known to decode. The tokenizer samples only some, or those of a proxy."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt import stored
from otio_filmgpt.footage.cache import check_unchanged, identify
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.media.frames import checked_frames
from otio_filmgpt.media.packets import REORDER_PACKETS
from otio_filmgpt.media.probe import MediaInfo
from otio_filmgpt.reporter import Advance, Reporter

_VERSION = 1  # raise it when decoding finds more damage
_BLOCK_FRAMES = 3000  # all that a kill can lose


class Verified:
    """Damage is not kept: it would leave a file out of a cut that an empty cache would have let it into."""

    def __init__(self, info: MediaInfo, reporter: Reporter, advance: Advance) -> None:
        self._info, self._reporter, self._identity = info, reporter, identify(info.path)
        checksum = media_info(info.path, lambda: advance(0), this_copy=True).checksum
        self.entry: Path = stored.entry_path("takes", (_VERSION, self._identity, checksum))

    def check(self, wanted: NDArray[np.bool_], advance: Advance) -> None:
        """Raises `MediaError` unless the `wanted` [frames] decode."""
        if not len(numbers := np.flatnonzero(wanted & ~self._known())):
            return
        advance(0)
        for count, reached in enumerate(checked_frames(self._info, numbers.tolist()), 1):
            advance(1 / len(numbers))
            if count % _BLOCK_FRAMES == 0:
                self.add(numbers, reached)
        self.add(numbers)

    def add(self, numbers: NDArray[np.int64], reached: int | None = None) -> None:
        """These frames have been decoded, or are being and that one is `reached`."""
        check_unchanged(self._info.path, self._identity)
        known = self._known()
        # The last few may have been drawn from a later picture, whose damage has yet to show.
        known[numbers if reached is None else numbers[numbers < reached - REORDER_PACKETS]] = True
        stored.store(self.entry, np.packbits(known).tobytes(), self._reporter)

    def _known(self) -> NDArray[np.bool_]:
        packed = np.frombuffer(stored.fetch(self.entry) or b"\0", np.uint8)
        return np.unpackbits(packed, count=self._info.frames).astype(bool)
