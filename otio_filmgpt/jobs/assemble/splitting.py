"""J- and L-cuts for an assembly, within the footage that the search has left."""

from collections.abc import Sequence
from dataclasses import replace

from otio_filmgpt.analysis.speech.voice import utterances_s
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.core.edit import PICTURE, Edit
from otio_filmgpt.core.split_edits import Handles, split_edits
from otio_filmgpt.core.time import Range, within
from otio_filmgpt.footage.conform import as_written
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.state import State


def with_split_edits(
    edit: Edit, shots: Sequence[Shot], state: State, section: Section
) -> tuple[Edit, list[Shot]]:
    """The edit, and its shots as they are now shown, since those are the frames to verify."""
    collection, handles = state.collection, {}
    spare = state.free | collection.steps_within(map(state.stretch, shots))
    for take in dict.fromkeys(shot.take for shot in shots):
        steps, info = collection.steps_of(collection.takes.index(take)), as_written(take)
        frames, ends = collection.frame[steps].tolist(), collection.end_frame[steps].tolist()
        free = within([(frames[a], ends[b - 1]) for a, b in runs(spare[steps])], collection.marks[take])
        handles[info.path] = Handles(
            utterances_s(take.in_word), [Range.of(*each, info.rate) for each in free]
        )
    edit = split_edits(edit, handles, state.seed, section.shortest / edit.rate, section.longest / edit.rate)
    pictures = (clip for clip in edit.clips if clip.track == PICTURE)
    return edit, [
        replace(
            shot,
            start_frame=round(clip.source.start_s * as_written(shot.take).rate),
            frames=round((clip.end_s - clip.at_s) * edit.rate),
            at_frame=round(clip.at_s * edit.rate),
        )
        for shot, clip in zip(shots, pictures, strict=True)
    ]
