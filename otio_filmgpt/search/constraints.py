"""The constraints that most jobs share. Media bounds, marks, lengths and 'no frame twice' are in `room`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from otio_filmgpt.core.edit import CLIPPED_WORD, JUMP_CUT
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Slot
from otio_filmgpt.search.state import State


def no_jump_cut(state: State, slot: Slot) -> Iterator[Slot]:
    yield slot.starting(~state.jumps)
    yield slot.allowing(
        JUMP_CUT, lambda shot: state.jumps[state.collection.touching(*state.stretch(shot)).start]
    )


def no_clipped_word(state: State, slot: Slot) -> Iterator[Slot]:
    """It is needed only where the sound is cut with the picture."""
    collection = state.collection

    def clips_a_word(shot: Shot) -> bool:
        step = collection.touching(*state.stretch(shot)).start
        late_s = (shot.start_frame - collection.frame[step]) * collection.frame_s[step]
        return bool(collection.in_word(step, late_s + np.array([0, float(shot.frames / shot.rate)])).any())

    yield replace(slot, in_pauses=True)
    yield slot.allowing(CLIPPED_WORD, clips_a_word)


def thrifty(_: State, slot: Slot) -> Iterator[Slot]:
    yield replace(slot, thrifty=True)
