"""Choose, trim and order shots from raw footage: from nothing, after a timeline, or in its gaps."""

import sys
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray

from otio_filmgpt.core.edit import with_camera_sound
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import QuietReporter, Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage.collection import Collection, Stretch
from otio_filmgpt.footage.scenes import find_scenes
from otio_filmgpt.footage.talking import warn_of_talk
from otio_filmgpt.jobs import Cut
from otio_filmgpt.jobs.assemble.must import (
    picks,
    steps_around,
    with_files,
)
from otio_filmgpt.jobs.assemble.options import DEFAULT_SHOTS, AssembleOptions
from otio_filmgpt.jobs.assemble.picture import cut_picture, rules
from otio_filmgpt.jobs.assemble.shorten import shortened
from otio_filmgpt.jobs.assemble.splitting import with_split_edits
from otio_filmgpt.jobs.assemble.story import left_out, scene_markers, with_scenes
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.moment_terms import taste
from otio_filmgpt.search.shortlist import shortlist
from otio_filmgpt.search.shot import picture_edit
from otio_filmgpt.search.song import Song, read_song
from otio_filmgpt.search.state import State
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.footage import all_files, load_footage
from otio_filmgpt.timeline.from_otio import range_s
from otio_filmgpt.timeline.merge import continued, overlaid
from otio_filmgpt.timeline.played import sound_times_s
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.relink import relink
from otio_filmgpt.timeline.ripple import rippled
from otio_filmgpt.timeline.to_otio import to_otio
from otio_filmgpt.timeline.unsplit import unsplit
from otio_filmgpt.timeline.urls import anchor_urls


class Assemble(AssembleOptions):
    """Cut raw footage into an edit: 20 shots, unless told how many or how long."""

    arguments = ("sources",)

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
        collection = with_files(footage, self.musts(footage, reporter), reporter)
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
        scenes = find_scenes(collection, self.captured(collection, reporter), self.event_gap)
        section = rules(self, state, existing)
        fill = partial(cut_picture, self, state, scenes, song, existing, frames)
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
        collection, section = state.collection, rules(self, state, existing)
        picked = picks(collection, self.musts(collection, reporter), self.must_colour, reporter)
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
        events = self.captured(collection, reporter).events(self.event_gap)[collection.take_of]
        joined = with_files(collection, musts := self.musts(collection, reporter), reporter)
        moments = steps_around(joined, picks(joined, musts, self.must_colour, reporter))
        return (
            shortlist(collection, edit_s, self, events if events.any() else None) | moments[: len(collection)]
        )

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
