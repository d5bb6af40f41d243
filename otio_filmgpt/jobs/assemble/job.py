"""Choose, trim and order shots from raw footage: from nothing, after a timeline, or in its gaps."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray
from pydantic import model_validator

from otio_filmgpt.core.edit import with_camera_sound
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import option
from otio_filmgpt.core.reporter import QuietReporter, Reporter
from otio_filmgpt.core.split_edits import split_edits_option
from otio_filmgpt.core.time import Range
from otio_filmgpt.core.values import AbsolutePath, Seconds
from otio_filmgpt.footage.capture import Captured, ClockOption, capture_times, clock_option
from otio_filmgpt.footage.collection import Collection, Stretch
from otio_filmgpt.footage.options import FootageOptions, slow_motion_option, thorough_option
from otio_filmgpt.footage.scenes import Scenes, find_scenes
from otio_filmgpt.footage.talking import warn_of_talk
from otio_filmgpt.jobs import Cut, Job
from otio_filmgpt.jobs.assemble.fill import Filler
from otio_filmgpt.jobs.assemble.holes import (
    Hole,
    holes_in,
    whole_frames,
    window_before,
    with_moments,
)
from otio_filmgpt.jobs.assemble.must import (
    MarkColour,
    Must,
    MustOption,
    located,
    picks,
    steps_around,
    with_files,
)
from otio_filmgpt.jobs.assemble.shorten import shortened
from otio_filmgpt.jobs.assemble.splitting import with_split_edits
from otio_filmgpt.jobs.assemble.story import left_out, scene_markers, warn_of_disorder, with_scenes
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.constraints import whole_phrases
from otio_filmgpt.search.moment_terms import orientation, people, taste, whole_action
from otio_filmgpt.search.options import PaceOptions, usual_section
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.shortlist import shortlist
from otio_filmgpt.search.shot import Shot, picture_edit, report_faults
from otio_filmgpt.search.slot import Slot
from otio_filmgpt.search.song import Song, read_song
from otio_filmgpt.search.state import State
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.footage import all_files, load_footage
from otio_filmgpt.timeline.from_otio import range_s
from otio_filmgpt.timeline.levels import LevelOptions
from otio_filmgpt.timeline.merge import continued, overlaid
from otio_filmgpt.timeline.offers import offered
from otio_filmgpt.timeline.played import sound_times_s
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.relink import relink
from otio_filmgpt.timeline.ripple import rippled
from otio_filmgpt.timeline.sources import read_sources
from otio_filmgpt.timeline.to_otio import to_otio
from otio_filmgpt.timeline.unsplit import unsplit
from otio_filmgpt.timeline.urls import anchor_urls

DEFAULT_SHOTS = 20
MAX_SHOTS = 10_000
_HOLD = 1.5  # times the usual longest shot, for a scene that has nothing to cut to
_CONFLICTS = {
    ("shots", "duration"): "give shots or duration, not both",
    ("music", "shots"): "the song sets the length, so shots cannot. Give a pace, or a shorter duration",
    ("keep", "shots"): "the gaps set the length, so shots cannot. Give a pace, or a longer duration",
    (
        "keep",
        "after",
    ): "give keep or after, not both. With a longer duration, keep also continues the timeline",
    ("music", "takes"): "takes would stop the picture before the song ends",
    ("keep", "takes"): "takes would leave gaps empty",
    ("chronological", "takes"): "takes would stop the edit before the day ends. Give shots or duration",
}


class Assemble(LevelOptions, PaceOptions, FootageOptions, Job):
    """Cut raw footage into an edit: 20 shots, unless told how many or how long."""

    arguments = ("sources",)
    shots: int | None = option(None, "Stop after this many shots.", "N", ge=1, le=MAX_SHOTS)
    duration: Seconds | None = option(None, "Make the edit exactly this long, as 90 or 1:30.", "SECONDS")
    takes: int | None = option(None, "Stop once this many different files are in the edit.", "N", ge=1)
    after: AbsolutePath | None = option(
        None, "Continue a copy of this timeline. Stops count only what is added.", "TIMELINE"
    )
    keep: AbsolutePath | None = option(
        None, "Fill the gaps in a copy of this timeline, or shorten it to a shorter duration.", "TIMELINE"
    )
    music: AbsolutePath | None = option(
        None, "Cut to this song: on its beats, to its length, with camera sound disabled.", "FILE"
    )
    camera_sound: bool = option(
        False, "With music, let the camera be heard too, and dip the song under speech."
    )
    must: list[MustOption] = option(
        [], "Guarantee a file, a moment of it (@1:05) or a range (@62-70.5, or timecodes).", "FILE[@RANGE]"
    )
    must_colour: MarkColour = option(
        "any", "Which of Resolve's flags and clip markers guarantee a moment.", "COLOUR"
    )
    chronological: bool = option(
        False, "Never leave the order of capture, even to open a scene wide or to avoid a jump cut."
    )
    event_gap: Seconds = option(900, "A break in the shooting this long ends an event.", "SECONDS")
    clock: list[ClockOption] = clock_option()
    split_edits: bool = split_edits_option()
    slow_motion: bool = slow_motion_option()
    thorough: bool = thorough_option()

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        for names, reason in _CONFLICTS.items():
            if all(getattr(self, name) for name in names):
                raise ValueError(reason)
        return self

    def cut(self, model: Model, reporter: Reporter) -> Cut:
        # A wrong name should show at once, and not after the footage has been indexed.
        path = self.after or self.keep
        timeline = self._read(path, reporter) if path else None
        song_s = float(read_song(self.music).file.duration_s) if self.music else None
        count = self.shots or (2 * self.takes if self.takes else DEFAULT_SHOTS)
        edit_s = self.duration or song_s or (0 if self.keep else count * self.shot_s(model))
        choose = None if self.thorough else partial(self._worth_decoding, edit_s, timeline, reporter)
        footage = load_footage(self, self.rate, model, reporter, choose, edit_s)
        if not self.music:
            warn_of_talk(footage, reporter)
        if path and timeline is None:
            timeline = read_timeline(path, rate := footage.commonest_rate, reporter)
            reporter.warn(
                f"{path.name} states no frame rate, so it was read at the footage's {float(rate):.5g} fps"
            )
        rate = (timeline_rate(timeline) if path else None) or self.rate or footage.commonest_rate
        collection = with_files(footage, self._musts(footage, reporter), reporter)
        if self.slow_motion:
            collection = collection.slowed(rate, reporter)
        existing = None
        if path:
            relink(timeline, all_files(self, self.rate, reporter), reporter)
            existing = Existing(timeline, path.parent, collection, reporter)
        state = State.start(
            collection,
            rate,
            self.pace or (existing and existing.pace_s) or model.description.pace_s,
            self.seed,
        )
        laid = existing.plays(self.music) if existing and self.keep and self.music else []
        song = (
            Song(self.music, model, rate, sound_times_s(laid, rate) if laid else None, reporter)
            if self.music
            else None
        )

        frames = self._frames(rate, song, existing)
        if (
            existing
            and self.keep
            and frames
            and sum(shot.duration_s for shot, _ in existing.shots) * rate >= frames + 1
        ):
            straight = unsplit(existing.timeline, rate, pictures_too=True)  # so that no word hangs over a cut
            existing = Existing(straight, existing.folder, collection, reporter)
            return self._shortened(state, existing, song, frames, reporter)
        if existing and self.keep and frames and frames + 1 <= (end_s := existing.picture_end_s) * rate:
            raise FilmGPTError(
                f"the kept shots cannot fit: with their gaps they run to {float(end_s):.2f} s. "
                f"Close the gaps, or make the edit longer than {float(frames / rate):.2f} s"
            )
        scenes = find_scenes(collection, self._captured(collection, reporter), self.event_gap)
        section, fill = (
            self._section(state, existing),
            partial(self._filled, state, scenes, song, existing, frames),
        )
        if self.seed and self.choice is None and model.profile.decoding.choice == "sample":
            section = section.ruled(terms=[taste(state, fill(section, QuietReporter()))])
        state = fill(section, reporter)
        shots = with_scenes(state, scenes, self.chronological, is_whole=not existing)
        kept = filter(None, (existing.stretch(segment) for segment, _ in existing.shots)) if existing else ()
        summary = (
            left_out(state, scenes, [s.take_number for s in kept], reporter)
            if self.chronological or not path
            else []
        )
        edit = replace(
            picture_edit(shots, collection), markers=tuple(scene_markers(shots)), facts={"summary": summary}
        )
        music = song.clip(frames) if song and frames and not laid else None
        edit = with_camera_sound(edit, heard=not song or self.camera_sound).adding(filter(None, [music]))
        if self.split_edits and not song:  # a song's cuts stay on its beats
            edit, shots = with_split_edits(edit, shots, state, section)
        added = to_otio(self.with_levels(edit, reporter, music, timeline), self.timeline_name)
        if existing:
            added = (overlaid if self.keep else continued)(existing.timeline, existing.folder, added)
        return Cut(added, shots, footage)

    def _shortened(
        self, state: State, existing: Existing, song: Song | None, frames: int, reporter: Reporter
    ) -> Cut:
        collection, section = state.collection, self._section(state, existing)
        picked = picks(collection, self._musts(collection, reporter), self.must_colour, reporter)
        musts = [Stretch(pick.take_number, *(pick.span or (0, sys.maxsize))) for pick in picked]
        kept, trimmed = shortened(
            state, song.under(section, state, frames) if song else section, existing, frames, musts
        )
        for shot in trimmed:
            if shot.why.faults:
                reporter.warn(
                    f"the shot at {float(shot.at_frame / state.rate):.2f} s is now cut in mid-phrase. "
                    "A longer edit would avoid it"
                )
        anchor_urls(existing.timeline, existing.folder)
        timeline = rippled(
            existing.timeline, [Range.of(*part, state.rate) for part in kept], state.rate, reporter
        )
        timeline.name = self.timeline_name
        return Cut(timeline, trimmed)

    def _worth_decoding(
        self, edit_s: float, timeline: otio.schema.Timeline | None, reporter: Reporter, collection: Collection
    ) -> NDArray[np.bool_]:
        """The [steps] of large footage to read next."""
        if path := self.after or self.keep:  # what it shows is spent, and was probably on the list
            timeline = (
                read_timeline(path, collection.commonest_rate, reporter) if timeline is None else timeline
            )
            spent_s = float(range_s(timeline.tracks)[1])
            edit_s = max(edit_s, spent_s) if self.keep else edit_s + spent_s
        events = self._captured(collection, reporter).events(self.event_gap)[collection.take_of]
        joined = with_files(collection, musts := self._musts(collection, reporter), reporter)
        moments = steps_around(joined, picks(joined, musts, self.must_colour, reporter))
        return (
            shortlist(collection, edit_s, self, events if events.any() else None) | moments[: len(collection)]
        )

    def _captured(self, collection: Collection, reporter: Reporter) -> Captured:
        return capture_times(collection, self.clock, reporter, expects_dates=self.chronological)

    def _musts(self, collection: Collection, reporter: Reporter) -> list[Must]:
        return located(self.must, collection, lambda: read_sources(self.sources, self.rate, reporter))

    def _read(self, path: Path, reporter: Reporter) -> otio.schema.Timeline | None:
        """None for an EDL that states no rate, and must wait for the footage's."""
        try:
            return read_timeline(path, self.rate, reporter)
        except FilmGPTError:
            if self.rate or path.suffix.lower() != ".edl" or not path.is_file():
                raise
            return None

    def _frames(self, rate: Fraction, song: Song | None, existing: Existing | None) -> int | None:
        """The length of what is cut, kept shots included. None where shots are counted."""
        frames = round(self.duration * rate) if self.duration else song and song.frames
        if frames == 0:
            raise FilmGPTError(f"duration: {self.duration} s is less than one frame")
        if song and frames and frames > song.frames:
            raise FilmGPTError(f"duration: the song lasts only {float(song.frames / rate):.2f} s")
        if not (existing and self.keep):
            return frames or None
        return frames or existing.frames(rate)

    def _section(self, state: State, existing: Existing | None) -> Section:
        """The rules of every scene. Only `--choice sample` draws its shots."""
        section = usual_section(state, self)
        if section.terms:
            shown = [shot.take for _, shot in existing.shots if shot.take] if existing else []
            section = section.ruled(terms=[people(state), orientation(state, shown), whole_action(state)])
        if self.keep and any(take.info.rate < state.rate for take in state.collection.takes):
            section = section.ruled(terms=[whole_frames])
        if self.choice is None:
            section = replace(section, temperature=0)
        is_heard = not self.music or self.camera_sound
        longest = section.longest if self.max_shot else round(_HOLD * section.longest)
        return replace(section, longest=longest, constraints=(whole_phrases,) * is_heard)

    def _filled(
        self,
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
                *existing.spent(rejected_too=bool(self.keep)),
                *(s for s, _ in offered(existing, collection)),
            ]
            state, thrown_out = (
                state.spending(spent),
                {s.take_number for s in spent} - {s.take_number for s in shown},
            )
            rejected = np.isin(collection.take_of, list(thrown_out))
        picked = picks(collection, self._musts(collection, reporter), self.must_colour, reporter)
        holes = self._holes(state, existing, frames, scenes)
        state, holes = with_moments(
            state, section, holes, picked, shown, scenes if self.chronological else None
        )
        settled, told = {collection.takes[m.take_number] for hole in holes for m in hole.moments}, 0
        if frames is None:
            holes = [replace(holes[0], shots=self._count(len(holes[0].moments), len(settled), scenes))]
        if self.takes and frames is None and not self.shots:
            unused = ~np.isin(collection.take_of, [m.take_number for m in holes[0].moments])
            section = section.ruled(partial(_from_a_new_take, unused))

        def enough_takes(state: State) -> bool:
            return self.takes is not None and len(settled | {shot.take for shot in state.shots}) >= self.takes

        pace_matters = bool(self.pace or song or (existing and existing.pace_s))
        filler = Filler(section, scenes, song, self.chronological, pace_matters, rejected, enough_takes)
        for hole in holes:
            before = [
                shot for part, shot in context if not self.keep or part.record_s * state.rate < hole.at_frame
            ]
            told, count, state = len(before), len(state.shots), state.following(before[told:])
            state = filler.fill(state, hole)
            if hole.lacks(made := state.shots[count:]) and not enough_takes(state) and (made or self.keep):
                reporter.warn(f"{self._ran_out(hole, made, state.rate)}. `filmgpt trim` shows what is usable")
            times_s = (scenes.time_s(*state.stretch(shot)[:2]) for shot in made)
            if self.chronological and not all(
                hole.window_s[0] <= time_s < hole.window_s[1] for time_s in times_s
            ):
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
        self, state: State, existing: Existing | None, frames: int | None, scenes: Scenes
    ) -> list[Hole]:
        if existing is None:
            return [Hole(frames=frames)]
        if self.after:
            return [Hole(frames=frames, window_s=window_before(existing, len(existing.shots), scenes))]
        if not (holes := holes_in(existing, frames or 0, state.rate, scenes)):
            raise FilmGPTError("keep: the timeline has no gap. Delete or disable the shots to redo")
        return holes

    def _count(self, moments: int, their_takes: int, scenes: Scenes) -> int:
        """How many shots to cut, where no length is given."""
        if self.shots and moments > self.shots:
            raise FilmGPTError(
                f"the {moments} moments that must be there cannot fit in {_counted(self.shots)}"
            )
        if self.takes and not self.shots:
            return moments + max(0, self.takes - their_takes)
        return self.shots or max(DEFAULT_SHOTS, moments + int(scenes.event_of.max()) + 1)

    def _ran_out(self, hole: Hole, shots: Sequence[Shot], rate: Fraction) -> str:
        made_s = float(sum(shot.frames for shot in shots) / rate)
        made = f"the footage ran out after {_counted(len(shots))} ({made_s:.1f} s)"
        if hole.frames is None:
            return made
        wanted_s = round(float(hole.frames / rate), 2)
        if self.keep:
            return f"{made} in the gap of {wanted_s:g} s at {float(hole.at_frame / rate):.2f} s"
        if self.duration:
            return f"{made}, short of the {self.duration:g} s asked for"
        return f"{made}, short of the song's {wanted_s:g} s"


def _from_a_new_take(unused: NDArray[np.bool_], state: State, slot: Slot) -> Iterator[Slot]:
    used = [state.stretch(shot).take_number for shot in state.shots]
    yield slot.starting(unused & ~np.isin(state.collection.take_of, used))


def _counted(shots: int) -> str:
    return f"{shots} shot{'s' * (shots != 1)}"
