"""A corpus on disk. All reels share one mapped file, so their number costs neither memory nor open files."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from otio_filmgpt_export.corpus.reel import Reel

_ARRAYS, _CONTENTS = "reels.bin", "reels.json"
_ALIGNMENT_BYTES = 8


@dataclass(frozen=True)
class Shelved:
    reel: Reel
    labelled: bool  # from a shot table


def write_shelf(reels: Iterable[tuple[Reel, bool]], folder: Path) -> None:
    """Holds one reel at a time. Copies are left out, or a film could be both learned and tested."""
    folder.mkdir(parents=True, exist_ok=True)
    contents: dict[str, object] = {}
    with (folder / _ARRAYS).open("wb") as file:
        for reel, labelled in reels:
            arrays = {item.name: np.ascontiguousarray(getattr(reel, item.name)) for item in fields(Reel)[1:]}
            digest, places = hashlib.sha256(), {}
            for array in arrays.values():
                digest.update(array.tobytes())
            if digest.hexdigest() in contents:
                continue
            for name, array in arrays.items():
                places[name] = {"shape": array.shape, "dtype": array.dtype.str, "offset": file.tell()}
                array.tofile(file)
                file.write(bytes(-array.nbytes % _ALIGNMENT_BYTES))
            contents[digest.hexdigest()] = {"film": reel.film, "labelled": labelled, "arrays": places}
    (folder / _CONTENTS).write_text(json.dumps(contents), encoding="utf-8")


def read_shelf(folder: Path) -> tuple[list[Shelved], str]:
    """The reels, read from disk only as they are used, and a digest of all that they hold."""
    text = (folder / _CONTENTS).read_bytes()
    entries = json.loads(text).values()
    mapped = np.memmap(folder / _ARRAYS, mode="r") if entries else None
    reels = []
    for entry in entries:
        arrays = {name: np.ndarray(buffer=mapped, **place) for name, place in entry["arrays"].items()}
        reels.append(Shelved(Reel(entry["film"], **arrays), entry["labelled"]))
    return reels, hashlib.sha256(text).hexdigest()
