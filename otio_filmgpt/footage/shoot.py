"""Large footage, decoded only where a job looks."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.arrays import runs
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import within
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.index import is_small, open_readers, read_in_part, read_whole, steps_within
from otio_filmgpt.footage.joining import whole_takes
from otio_filmgpt.footage.reader import Reader
from otio_filmgpt.footage.recordings import with_sound_files
from otio_filmgpt.footage.source import Source
from otio_filmgpt.footage.take import Take
from otio_filmgpt.media.frames import chapters
from otio_filmgpt.model.folder import Model

Chooser = Callable[[Collection], NDArray[np.bool_]]  # gives the [steps] that it needs decoded


def load_as_needed(
    sources: Sequence[Source],
    model: Model,
    reporter: Reporter,
    choose: Chooser,
    *,
    with_sound: bool,
    whole_s: float = 0,
) -> Collection:
    """Glance at everything, then decode what `choose` asks for until it asks for nothing new.

    Footage that is small, or no longer than `whole_s`, is read whole. A file that turns out to be damaged is
    left out, and the choice starts again.
    """
    readers = open_readers((source.path for source in sources if not source.is_sound), model, reporter)
    while (
        not is_small(readers.values(), model) and sum(r.info.duration_s for r in readers.values()) > whole_s
    ):
        wanted = {path: np.zeros(len(reader.step_frames), bool) for path, reader in readers.items()}
        takes: dict[Path, Take] = {}
        infos = (reader.info for reader in readers.values())
        recordings = with_sound_files(infos, sources, reporter)
        while True:
            fresh = read_in_part(readers, wanted, reporter, with_sound=with_sound)
            if failed := wanted.keys() - fresh.keys():
                break
            takes |= fresh
            whole = whole_takes(recordings, takes, model, reporter)
            collection = Collection.of(whole, sources, model, glanced=True)
            wanted = _steps_by_file(collection, choose(collection) & collection.unread, readers, takes)
            if not wanted:
                return collection
        readers = {path: reader for path, reader in readers.items() if path not in failed}
    takes = read_whole(readers, reporter)
    return Collection.of_files(takes, sources, model, reporter)


def load_sampled(sources: Sequence[Source], model: Model, reporter: Reporter) -> tuple[Collection, bool]:
    """Every step, and whether the footage is so large that no more frames were decoded than that takes.

    A job that keeps most of its footage cannot go by glances, since a lens is covered between two of them.
    """
    readers = open_readers((source.path for source in sources if not source.is_sound), model, reporter)
    if is_large := not is_small(readers.values(), model):
        for reader in readers.values():
            reader.rely_on_packets()
    return Collection.of_files(read_whole(readers, reporter), sources, model, reporter), is_large


def _steps_by_file(
    collection: Collection, more: NDArray[np.bool_], readers: dict[Path, Reader], takes: dict[Path, Take]
) -> dict[Path, NDArray[np.bool_]]:
    """For each file with some of the collection's `more` [steps], those and the steps already decoded."""
    wanted = {}
    for number in np.unique(collection.take_of[more]).tolist():
        steps = collection.steps_of(number)
        # By frames, since a take that plays at another rate has other steps than its file.
        starts, ends = collection.frame[steps], collection.end_frame[steps]
        ranges = [(int(starts[first]), int(ends[end - 1])) for first, end in runs(more[steps])]
        for head, file in chapters(collection.takes[number].info):
            if own := [
                (start - head, end - head) for start, end in within(ranges, [(head, head + file.frames)])
            ]:
                wanted[file.path] = ~takes[file.path].unread | steps_within(readers[file.path], own)
    return wanted
