"""The constraints that most jobs share. Media bounds, marks, lengths and 'no frame twice' are in `room`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from otio_filmgpt.core.edit import BROKEN_PHRASE, CLIPPED_WORD, JUMP_CUT
from otio_filmgpt.footage.pauses import Pauses
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Slot, Term
from otio_filmgpt.search.state import State

_PHRASE_PAUSE_S = 0.3


def never_jumps(state: State, slot: Slot) -> Iterator[Slot]:
    yield slot.starting(~state.jumps)


def no_jump_cut(state: State, slot: Slot) -> Iterator[Slot]:
    """It yields only where no other shot is legal."""
    yield from never_jumps(state, slot)
    yield slot.allowing(JUMP_CUT, partial(_jumps, state))


def costly_jump_cut(state: State, slot: Slot) -> Iterator[Slot]:
    """Where jump cuts cannot all be avoided, passing over much footage to avoid one would be worse."""
    cost = Term("jump", start=-state.weights.jump_ahead * state.jumps)
    yield slot.allowing(JUMP_CUT, partial(_jumps, state)).judged(cost)


def no_clipped_word(state: State, slot: Slot) -> Iterator[Slot]:
    """It is needed only where the sound is cut with the picture."""
    yield replace(slot, pauses=(pauses := state.collection.pauses()))
    yield slot.allowing(CLIPPED_WORD, partial(_breaks_in, state, pauses))


def whole_phrases(state: State, slot: Slot) -> Iterator[Slot]:
    """Both ends lie between phrases. The job should not let a shot be heard if this has yielded for it."""
    yield replace(slot, pauses=(pauses := state.collection.pauses(_PHRASE_PAUSE_S)))
    yield slot.allowing(BROKEN_PHRASE, partial(_breaks_in, state, pauses))


def _jumps(state: State, shot: Shot) -> bool:
    return bool(state.jumps[state.collection.touching(*state.stretch(shot)).start])


def _breaks_in(state: State, pauses: Pauses, shot: Shot) -> bool:
    collection = state.collection
    step = collection.touching(*state.stretch(shot)).start
    late_s = (shot.start_frame - collection.frame[step]) * collection.frame_s[step]
    return bool(pauses.breaks_in(step, late_s + np.array([0, float(shot.frames / shot.rate)])).any())


def thrifty(_: State, slot: Slot) -> Iterator[Slot]:
    yield replace(slot, thrifty=True)
