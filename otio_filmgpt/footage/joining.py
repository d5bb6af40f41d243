"""One take of a whole recording, from the takes of its files. No picture is read again."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import PictureTokens
from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.core import stored
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.core.time import Frames, merged
from otio_filmgpt.footage.cache import key_of
from otio_filmgpt.footage.chapters import of_parts
from otio_filmgpt.footage.reader import TAKES_VERSION, Arrays, heard_in
from otio_filmgpt.footage.take import Take
from otio_filmgpt.footage.workers import for_each
from otio_filmgpt.media.frames import chapters, sample_numbers
from otio_filmgpt.model.folder import Model


@dataclass(frozen=True, eq=False)
class Joined(Take):
    chapters: tuple[Take, ...]  # one for each of its parts

    @property
    def damaged(self) -> list[Frames]:
        """What is lost at a join is known to the frame, and needs no margin."""
        own = (
            (head + start, head + end)
            for (head, _), take in zip(chapters(self.info), self.chapters, strict=True)
            for start, end in take.damaged
        )
        return merged([*self.info.damaged, *own])


def whole_takes(
    recordings: Mapping[Path, MediaInfo], takes: Mapping[Path, Take], model: Model, reporter: Reporter
) -> dict[Path, Take]:
    """A take for each recording, all of whose files must be among `takes`. It hears any recorder."""
    whole = {path: _joined(info, takes, model) for path, info in recordings.items()}

    def hear(path: Path, advance: Advance) -> Arrays:
        info = whole[path].info
        entry = stored.entry_path("takes", (TAKES_VERSION, key_of(info), model.sound.key, "recorder"))
        if (arrays := stored.fetch_arrays(entry)) is None:
            stored.store_arrays(entry, arrays := heard_in(info, model, advance), reporter)
        return arrays

    # As with a camera's own sound, that of a take which was only glanced at is not needed.
    weights = {
        p: float(t.info.duration_s) for p, t in whole.items() if t.info.separate and not t.unread.all()
    }
    heard = for_each("Hearing the recorder under", weights, hear, reporter)
    for path, arrays in heard.items():
        whole[path] = replace(whole[path], sound=arrays["sound"], in_word=arrays["in_word"])
    return whole


def _joined(info: MediaInfo, takes: Mapping[Path, Take], model: Model) -> Take:
    files = [takes[part.file.path] for part in info.files]
    if not info.parts:
        return (
            replace(files[0], info=replace(files[0].info, separate=info.separate))
            if info.separate
            else files[0]
        )
    # Reading may have found damage that probing did not.
    found = of_parts([replace(part, file=take.info) for part, take in zip(info.parts, files, strict=True)])
    assert isinstance(found, MediaInfo)
    info, rate_hz = replace(found, separate=info.separate), model.profile.picture.rate_hz
    heads_s = [part.at_s for part in info.parts]
    starts = [
        int(at_s * info.rate) + sample_numbers(take.info, rate_hz)
        for at_s, take in zip(heads_s, files, strict=True)
    ]
    steps = np.concatenate(starts).searchsorted(sample_numbers(info, rate_hz), "right") - 1
    picture = PictureTokens(
        *(
            np.concatenate([getattr(t.picture, item.name) for t in files])[steps]
            for item in fields(PictureTokens)
        )
    )
    unread = np.concatenate([take.unread for take in files])[steps]
    # No file holds the steps that start in a hole, so there is nothing to decode for them.
    for one, other in pairwise(info.parts):
        unread[math.ceil(one.end_s * rate_hz) : math.ceil(other.at_s * rate_hz)] = False
    sound = _laid([take.sound for take in files], heads_s, info.duration_s, model.profile.sound.rate_hz)
    in_word = _laid([take.in_word for take in files], heads_s, info.duration_s, TICK_HZ)
    return Joined(info, picture, sound, in_word, tuple(files), decoded=~unread if unread.any() else None)


def _laid(
    parts: Sequence[NDArray], heads_s: Sequence[Fraction], duration_s: Fraction, rate_hz: int
) -> NDArray:
    """Each part's rows at its own time. There are none if no part has any."""
    count = math.ceil(duration_s * rate_hz) * any(map(len, parts))
    rows = np.zeros((count, *parts[0].shape[1:]), parts[0].dtype)
    for own, at_s in zip(parts, heads_s, strict=True):
        room = rows[round(at_s * rate_hz) :][: len(own)]
        room[:] = own[: len(room)]
    return rows
