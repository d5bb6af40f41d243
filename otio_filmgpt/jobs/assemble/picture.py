"""The shots of a first cut: the rules that they follow, and the holes that they fill."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.scenes import Scenes
from otio_filmgpt.jobs.assemble.fill import Filler
from otio_filmgpt.jobs.assemble.holes import (
    Hole,
    holes_in,
    whole_frames,
    window_before,
    with_moments,
)
from otio_filmgpt.jobs.assemble.must import (
    picks,
)
from otio_filmgpt.jobs.assemble.options import DEFAULT_SHOTS, AssembleOptions
from otio_filmgpt.jobs.assemble.story import warn_of_disorder
from otio_filmgpt.search.constraints import whole_phrases
from otio_filmgpt.search.moment_terms import orientation, people, whole_action, worst_moment
from otio_filmgpt.search.options import usual_section
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.shot import Shot, report_faults
from otio_filmgpt.search.slot import Slot
from otio_filmgpt.search.song import Song
from otio_filmgpt.search.state import State
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.offers import offered

_HOLD = 1.5  # times the usual longest shot, for a scene that has nothing to cut to


def rules(job: AssembleOptions, state: State, existing: Existing | None) -> Section:
    """The rules of every scene. Only `--choice sample` draws its shots."""
    section = usual_section(state, job)
    if section.terms:
        shown = [shot.take for _, shot in existing.shots if shot.take] if existing else []
        section = section.ruled(
            terms=[people(state), orientation(state, shown), whole_action(state), worst_moment(state)]
        )
    if job.keep and any(take.info.rate < state.rate for take in state.collection.takes):
        section = section.ruled(terms=[whole_frames])
    if job.choice is None:
        section = replace(section, temperature=0)
    is_heard = not job.music or job.camera_sound
    longest = section.longest if job.max_shot else round(_HOLD * section.longest)
    return replace(section, longest=longest, constraints=(whole_phrases,) * is_heard)


def cut_picture(
    job: AssembleOptions,
    state: State,
    scenes: Scenes,
    song: Song | None,
    existing: Existing | None,
    frames: int | None,
    section: Section,
    reporter: Reporter,
) -> State:
    collection, context = state.collection, existing.shots if existing else []
    shown, rejected = [], np.zeros(len(collection), bool)
    if existing:
        shown = list(filter(None, (existing.stretch(segment) for segment, _ in context)))
        spent = [
            *existing.spent(rejected_too=bool(job.keep)),
            *(s for s, _ in offered(existing, collection)),
        ]
        state, thrown_out = (
            state.spending(spent),
            {s.take_number for s in spent} - {s.take_number for s in shown},
        )
        rejected = np.isin(collection.take_of, list(thrown_out))
    picked = picks(collection, job.musts(collection, reporter), job.must_colour, reporter)
    holes = _holes(job, state, existing, frames, scenes)
    state, holes = with_moments(state, section, holes, picked, shown, scenes if job.chronological else None)
    settled, told = {collection.takes[m.take_number] for hole in holes for m in hole.moments}, 0
    if frames is None:
        holes = [replace(holes[0], shots=_count(job, len(holes[0].moments), len(settled), scenes))]
    if job.takes and frames is None and not job.shots:
        unused = ~np.isin(collection.take_of, [m.take_number for m in holes[0].moments])
        section = section.ruled(partial(_from_a_new_take, unused))

    def enough_takes(state: State) -> bool:
        return job.takes is not None and len(settled | {shot.take for shot in state.shots}) >= job.takes

    pace_matters = bool(job.pace or song or (existing and existing.pace_s))
    filler = Filler(section, scenes, song, job.chronological, pace_matters, rejected, enough_takes)
    for hole in holes:
        before = [
            shot for part, shot in context if not job.keep or part.record_s * state.rate < hole.at_frame
        ]
        told, count, state = len(before), len(state.shots), state.following(before[told:])
        state = filler.fill(state, hole)
        if hole.lacks(made := state.shots[count:]) and not enough_takes(state) and (made or job.keep):
            reporter.warn(f"{_ran_out(job, hole, made, state.rate)}. `filmgpt trim` shows what is usable")
        times_s = (scenes.time_s(*state.stretch(shot)[:2]) for shot in made)
        if job.chronological and not all(hole.window_s[0] <= time_s < hole.window_s[1] for time_s in times_s):
            reporter.warn(
                "some shots are out of order with the timeline's own, since too little footage falls at "
                "their time of day. Shorten the gap, or add footage"
            )
    if not state.shots:
        raise FilmGPTError(
            "there is no shot to cut: no unused stretch of the footage is usable and long enough. "
            "`filmgpt trim` shows what is usable"
        )
    report_faults(state.shots, reporter)
    if not existing:
        warn_of_disorder(state, scenes, reporter)
    return state


def _holes(
    job: AssembleOptions, state: State, existing: Existing | None, frames: int | None, scenes: Scenes
) -> list[Hole]:
    if existing is None:
        return [Hole(frames=frames)]
    if job.after:
        return [Hole(frames=frames, window_s=window_before(existing, len(existing.shots), scenes))]
    if not (holes := holes_in(existing, frames or 0, state.rate, scenes)):
        raise FilmGPTError("keep: the timeline has no gap. Delete or disable the shots to redo")
    return holes


def _count(job: AssembleOptions, moments: int, their_takes: int, scenes: Scenes) -> int:
    """How many shots to cut, where no length is given."""
    if job.shots and moments > job.shots:
        raise FilmGPTError(f"the {moments} moments that must be there cannot fit in {_counted(job.shots)}")
    if job.takes and not job.shots:
        return moments + max(0, job.takes - their_takes)
    return job.shots or max(DEFAULT_SHOTS, moments + int(scenes.event_of.max()) + 1)


def _ran_out(job: AssembleOptions, hole: Hole, shots: Sequence[Shot], rate: Fraction) -> str:
    made_s = float(sum(shot.frames for shot in shots) / rate)
    made = f"the footage ran out after {_counted(len(shots))} ({made_s:.1f} s)"
    if hole.frames is None:
        return made
    wanted_s = round(float(hole.frames / rate), 2)
    if job.keep:
        return f"{made} in the gap of {wanted_s:g} s at {float(hole.at_frame / rate):.2f} s"
    if job.duration:
        return f"{made}, short of the {job.duration:g} s asked for"
    return f"{made}, short of the song's {wanted_s:g} s"


def _from_a_new_take(unused: NDArray[np.bool_], state: State, slot: Slot) -> Iterator[Slot]:
    used = [state.stretch(shot).take_number for shot in state.shots]
    yield slot.starting(unused & ~np.isin(state.collection.take_of, used))


def _counted(shots: int) -> str:
    return f"{shots} shot{'s' * (shots != 1)}"
