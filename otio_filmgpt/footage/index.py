"""Turning files into takes. What is not in the cache is decoded, several files at a time."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.compact import CompactTokenizer
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.findings import findings
from otio_filmgpt.footage.reader import Reader, readable_info
from otio_filmgpt.footage.take import Take
from otio_filmgpt.footage.workers import for_each
from otio_filmgpt.model.folder import Model

SMALL_COST_S = 40.0  # of one core. Footage that can be read whole in this time always is
_CONTEXT_S = 2  # the usable head looks about this far either way


def index(
    paths: Iterable[Path], model: Model, reporter: Reporter, *, listens: bool = False
) -> dict[Path, Take]:
    """The whole take of each path, in their order. A file that cannot be read is named and left out."""
    return read_whole(open_readers(paths, model, reporter), reporter, listens=listens)


def index_file(path: Path, model: Model, reporter: Reporter | None = None) -> Take:
    """What `index` does for one file."""
    return Reader(path, model, reporter or Reporter(), _unwatched).whole(_unwatched, listens=True)


def index_where(
    paths: Iterable[Path],
    frames_of: Callable[[MediaInfo], Iterable[tuple[float, float]]],
    model: Model,
    reporter: Reporter,
    beside_large: bool = False,
) -> dict[Path, Take]:
    """Like `index`, but of large footage, or any `beside_large`, only these ranges of frames are decoded."""
    readers = open_readers(paths, model, reporter)
    if is_small(readers.values(), model) and not beside_large:
        return read_whole(readers, reporter)
    wanted = {}
    for path, reader in readers.items():
        margin = float(_CONTEXT_S * reader.info.rate)
        wanted[path] = steps_within(reader, ((a - margin, b + margin) for a, b in frames_of(reader.info)))
    return read_in_part(readers, wanted, reporter, with_sound=True)


def probe_all(paths: Iterable[Path], reporter: Reporter) -> dict[Path, MediaInfo]:
    return for_each("Checking", dict.fromkeys(paths, 1.0), readable_info, reporter)


def open_readers(paths: Iterable[Path], model: Model, reporter: Reporter) -> dict[Path, Reader]:
    damaged = findings().damaged

    def work(path: Path, advance: Advance) -> Reader:
        return Reader(path, model, reporter, advance, damaged.get(path, ()))

    return for_each("Checking", dict.fromkeys(paths, 1.0), work, reporter)


def is_small(readers: Iterable[Reader], model: Model) -> bool:
    """Whether to read it all. The paper's tokenizer cannot judge a glance, so it always must."""
    return not isinstance(model.picture, CompactTokenizer) or sum(r.cost_s for r in readers) <= SMALL_COST_S


def read_whole(readers: dict[Path, Reader], reporter: Reporter, *, listens: bool = False) -> dict[Path, Take]:
    weights = {path: reader.cost_s for path, reader in readers.items()}
    return for_each(
        "Indexing", weights, lambda path, advance: readers[path].whole(advance, listens=listens), reporter
    )


def read_in_part(
    readers: dict[Path, Reader],
    wanted: dict[Path, NDArray[np.bool_]],
    reporter: Reporter,
    *,
    with_sound: bool,
) -> dict[Path, Take]:
    """The takes of the paths in `wanted`, with those [steps] decoded."""

    def work(path: Path, advance: Advance) -> Take:
        return readers[path].in_part(wanted[path], advance, with_sound=with_sound)

    weights = {path: readers[path].cost_s * (steps.mean() or 0.1) for path, steps in wanted.items()}
    verb = "Indexing parts of" if any(steps.any() for steps in wanted.values()) else "Skimming"
    return for_each(verb, weights, work, reporter)


def steps_within(reader: Reader, ranges: Iterable[tuple[float, float]]) -> NDArray[np.bool_]:
    """[steps] that show any of these ranges of frames, whose ends are exclusive."""
    starts, wanted = reader.step_frames, np.zeros(len(reader.step_frames), bool)
    for start, end in ranges:
        first = starts.searchsorted(starts[max(0, int(starts.searchsorted(start, "right")) - 1)])
        wanted[first : starts.searchsorted(end)] = True
    return wanted


def _unwatched(_share: float) -> None:
    pass
