"""Shortening a cut in its own order: the weakest shots go, and the rest are trimmed to their best part."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.time import Frames
from otio_filmgpt.footage.collection import Stretch
from otio_filmgpt.jobs.assemble.chapters import CLOSING_S
from otio_filmgpt.jobs.assemble.plan import shares_of
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.search.search import search
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Term
from otio_filmgpt.search.state import State
from otio_filmgpt.timeline.existing import Existing

_TRIMMED = 0.85  # of their length, to which the shots are trimmed before another is dropped
_END_NATS, _SCENE_NATS = 6.0, 4.0  # for keeping the first and the last shot, and a scene's only one


@dataclass(frozen=True, eq=False)
class _Shot:
    at_frame: int
    frames: int
    shown: ContextShot
    stretch: Stretch | None  # None unless it plays the footage at its own speed, so that it can be judged
    merit: float
    scene: object
    must: bool


def shortened(
    state: State, section: Section, existing: Existing, frames: int, musts: Sequence[Stretch]
) -> tuple[list[Frames], Sequence[Shot]]:
    """The ranges of the timeline to keep, which last `frames` in all, and the shots that were trimmed."""
    shots = list(_shots(state, section, existing, musts))
    if (needed := sum(shot.frames for shot in shots if shot.must)) > frames:
        raise FilmGPTError(
            f"the moments that must be there cannot fit: they need {float(needed / state.rate):.2f} s"
        )
    shots, kept = _without_weakest(state, shots, frames, section.shortest), []
    state, left = replace(state, free=np.ones_like(state.free)), frames
    for number, shot in enumerate(shots):
        # What one shot runs over to finish a phrase, the later ones make up.
        wanted, low, high = _length(state, shots[number:], left, section.shortest)
        start, length, count = shot.at_frame, wanted, len(state.shots)
        if shot.stretch and wanted < shot.frames:
            state = search(
                state,
                [_trimming(state, replace(section, at_frame=frames - left), shot.stretch, wanted, low, high)],
            )
        if len(state.shots) > count and shot.stretch:
            made = state.shots[-1]
            into = math.ceil((made.start_frame - shot.stretch.start_frame) * state.rate / made.take.info.rate)
            start, length = shot.at_frame + min(into, shot.frames - made.frames), made.frames
        else:
            state = state.following([shot.shown])
        kept.append((start, start + length))
        left -= length
    return kept, state.shots


def _shots(state: State, section: Section, existing: Existing, musts: Sequence[Stretch]) -> Iterator[_Shot]:
    own = [term.shown for term in section.terms if isinstance(term, Term) and term.shown is not None]
    merit = sum(own, np.zeros(len(state.free)))
    for segment, shown in existing.shots:
        assert segment.clip is not None
        first, end = (round(time_s * state.rate) for time_s in (segment.record_s, segment.end_s))
        stretch, ours = existing.stretch(segment), segment.clip.metadata.get("filmgpt", {})
        steps = merit[state.collection.touching(*stretch)] if stretch else merit[:0]
        must = ours.get("must") or any(
            stretch
            and m.take_number == stretch.take_number
            and m.start_frame < stretch.end_frame
            and stretch.start_frame < m.end_frame
            for m in musts
        )
        is_plain = (
            stretch
            and segment.speed == 1
            and state.collection.takes[stretch.take_number].info.rate == shown.take.info.rate
            if shown.take
            else False
        )
        if first < end:  # a title or other clip of the editor's own is taken to be as good as can be
            yield _Shot(
                first,
                end - first,
                shown,
                stretch if is_plain else None,
                float(steps.mean()) if len(steps) else 0,
                ours.get("scene"),
                bool(must),
            )


def _without_weakest(state: State, shots: list[_Shot], frames: int, shortest: int) -> list[_Shot]:
    """Never so many that the rest could not fill the edit, nor, if it can be helped, into a jump cut."""
    jumps = {shot: state.jumps_with(shot.shown) for shot in shots}
    firsts = {shot: state.collection.touching(*shot.stretch).start for shot in shots if shot.stretch}

    def worth(at: int) -> float:
        shot, others = shots[at], [*shots[:at], *shots[at + 1 :]]
        is_end = at in (0, len(shots) - 1)
        makes_jump = not is_end and shots[at + 1] in firsts and jumps[shots[at - 1]][firsts[shots[at + 1]]]
        repeats = sum(bool(jumps[shot][firsts[other]]) for other in others if other in firsts)
        is_alone = shot.scene is not None and all(other.scene != shot.scene for other in others)
        nats = state.weights.jump_ahead * makes_jump - state.weights.take_repeat * min(repeats, 2)
        return shot.merit + nats + _END_NATS * is_end + _SCENE_NATS * is_alone

    while True:
        total = sum(shot.frames for shot in shots)
        least = sum(
            shot.frames if shot.must else min(shot.frames, max(shortest, _TRIMMED * shot.frames))
            for shot in shots
        )
        spare = [at for at, shot in enumerate(shots) if not shot.must and total - shot.frames >= frames]
        if least <= frames or not spare:
            return shots
        del shots[min(spare, key=worth)]


def _length(state: State, shots: Sequence[_Shot], frames: int, shortest: int) -> tuple[int, int, int]:
    """How long the first of these should last if all are to last `frames`, and the least and most it may."""
    whole = np.array([shot.frames for shot in shots])
    is_fixed, floors = np.array([shot.must for shot in shots]), np.full(len(shots), shortest)
    floors[-1] = max(shortest, math.ceil(CLOSING_S * state.rate))
    floors, bare = (np.where(is_fixed, whole, np.minimum(whole, low)) for low in (floors, 1))
    weakness = whole * np.exp(-np.array([shot.merit for shot in shots]).clip(-8) / 4)
    cut = shares_of(whole.sum() - frames, weakness, [(whole - floors) / 2, whole - floors, whole - bare])
    wanted, low, high = round(whole[0] - cut[0]), frames - whole[1:].sum(), frames - floors[1:].sum()
    return wanted, int(min(wanted, max(low, floors[0]))), int(max(wanted, min(high, whole[0])))


def _trimming(state: State, section: Section, stretch: Stretch, wanted: int, low: int, high: int) -> Section:
    """One shot of about `wanted` frames, from those that it had."""
    collection = state.collection
    per_frame = float(collection.takes[stretch.take_number].info.rate / state.rate)

    def nats(step: int, frames: NDArray[np.int64]) -> NDArray[np.float64]:
        fits = (
            max(collection.frame[step], stretch.start_frame) + frames * per_frame <= stretch.end_frame + 1e-6
        )
        return np.where(fits, -state.weights.length * np.abs(np.log(frames / wanted)), -np.inf)

    return section.ruled(
        lambda _, slot: [
            replace(slot, start_frames={int(collection.touching(*stretch).start): stretch.start_frame})
        ],
        terms=[Term("moment", length=nats)],
        shortest=low,
        longest=high,
        shots=1,
        footage=collection.steps_within([stretch]),
        pace_at=lambda _: float(wanted / state.rate),
    )
