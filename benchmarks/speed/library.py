"""Thousands of indexed files, without the hours that indexing them would take."""

import os
from pathlib import Path

import numpy as np

from benchmarks.speed.footage import Format, encode_loop, repeat
from otio_filmgpt.core import stored
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.reader import Reader
from otio_filmgpt.media.drawing import Framing
from otio_filmgpt.model.folder import Model
from tests.support.multicam_events import staged

TAKE_S = 36
_PLACES, _ZOOMS = 16, (0.8, 1.6, 3.0)
_SMALL = Format("libx264", {"crf": "30", "g": "24"}, (256, 144), rate=24, loop_s=6)


def stage_library(folder: Path, files: int) -> None:
    """A few dozen takes are really indexed. The rest differ from them by a few bytes, and copy their entries.

    Folders of a hundred lie under `footage`, and the index in `cache`.
    """
    os.environ["FILMGPT_CACHE"] = str(folder / "cache")
    model, reporter, originals = Model(), Reporter(), []
    for place in range(_PLACES):
        for zoom in _ZOOMS:
            loop = encode_loop(folder / "loops" / f"{place}-{zoom}.mp4", _SMALL, place, Framing(zoom=zoom))
            talk = staged(TAKE_S, [(0, at_s, at_s + 2) for at_s in range(1, TAKE_S - 3, 4)], place)
            sound = talk.microphone(np.random.default_rng(place), 0)
            path = repeat(loop, loop.with_stem(f"{loop.stem}-long"), TAKE_S, sound)
            reader = Reader(path, model, reporter, lambda _: None)
            reader.whole(lambda _: None)
            originals.append((path.read_bytes(), list(map(stored.fetch, reader.entries()))))
    for number in range(files):
        media, entries = originals[number % len(originals)]
        path = folder / "footage" / f"card{number // 100:02}" / f"C{number:04}.mp4"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(media + b"\0\0\0\x0cfree" + number.to_bytes(4))
        for entry, data in zip(Reader(path, model, reporter, lambda _: None).entries(), entries, strict=True):
            assert data is not None
            stored.store(entry, data)
