"""Choose, trim and order shots from raw footage: from nothing, after a timeline, or in its gaps."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Self

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray
from pydantic import model_validator

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import AbsolutePath, Seconds
from otio_filmgpt.footage.capture import ClockOption, capture_times, clock_option
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.jobs.assemble.chronology import Day
from otio_filmgpt.jobs.assemble.holes import gaps_of, in_whole_frames, window_between, with_moments
from otio_filmgpt.jobs.assemble.layout import Brief, Passage, typical
from otio_filmgpt.jobs.assemble.moments import Played
from otio_filmgpt.jobs.assemble.must import (
    MarkColour,
    Must,
    MustOption,
    located,
    steps_around,
    wishes,
    with_files,
)
from otio_filmgpt.jobs.job import option
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.options import ShortlistJob, prime, slow_motion_option, slowed
from otio_filmgpt.search.section import Decoder, report_faults
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.song import Song, read_song
from otio_filmgpt.timeline.append import continued
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.from_otio import range_s
from otio_filmgpt.timeline.overlay import overlaid
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.relink import relink
from otio_filmgpt.timeline.sources import read_sources
from otio_filmgpt.timeline.to_otio import build_timeline

DEFAULT_SHOTS = 20
MAX_SHOTS = 10_000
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


class Assemble(ShortlistJob):
    """Cut raw footage into an edit: 20 shots, unless told how many or how long."""

    shots: int | None = option(None, "Stop after this many shots.", "N", ge=1, le=MAX_SHOTS)
    duration: Seconds | None = option(None, "Make the edit exactly this long, as 90 or 1:30.", "SECONDS")
    takes: int | None = option(None, "Stop once this many different files are in the edit.", "N", ge=1)
    after: AbsolutePath | None = option(
        None, "Continue a copy of this timeline. Stops count only what is added.", "TIMELINE"
    )
    keep: AbsolutePath | None = option(
        None, "Fill the gaps in a copy of this timeline, whose shots stay where they are.", "TIMELINE"
    )
    music: AbsolutePath | None = option(
        None, "Cut to this song: on its beats, to its length, with camera sound disabled.", "FILE"
    )
    must: list[MustOption] = option(
        [], "Guarantee a file, a moment of it (@1:05) or a range (@62-70.5, or timecodes).", "FILE[@RANGE]"
    )
    must_colour: MarkColour = option(
        "any", "Which of Resolve's flags and clip markers guarantee a moment.", "COLOUR"
    )
    chronological: bool = option(
        False, "Follow the order of capture, and give each event of the day its share."
    )
    event_gap: Seconds = option(900, "A break in the shooting this long ends an event.", "SECONDS")
    clock: list[ClockOption] = clock_option()
    slow_motion: bool = slow_motion_option()

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        for names, reason in _CONFLICTS.items():
            if all(getattr(self, name) for name in names):
                raise ValueError(reason)
        if self.clock and not self.chronological:
            raise ValueError("clock has no effect without chronological")
        return self

    def edit(self, model: Model, reporter: Reporter) -> otio.schema.Timeline:
        path = self.after or self.keep
        timeline = self._read(path) if path else None
        if self.music:
            read_song(self.music)  # a wrong name should not wait for the footage to be indexed
        collection = self.collection(model, reporter)
        if path and timeline is None:
            timeline = read_timeline(path, rate := self.timeline_rate(collection))
            reporter.warn(
                f"{path.name} states no frame rate, so it was read at the footage's {float(rate):.5g} fps"
            )
        rate = (timeline_rate(timeline) if timeline is not None else None) or self.timeline_rate(collection)
        collection = with_files(collection, self._musts(collection, reporter), reporter)
        if self.slow_motion:
            collection = slowed(collection, rate, reporter)
        existing = None
        if path:
            relink(timeline, self.all_files(reporter), reporter)
            existing = Existing(timeline, path.parent, collection, reporter)
        decoder = self.decoder(collection, rate, reporter, existing.pace_s if existing else None)
        decoder.style = replace(decoder.style, cuts_sound=not self.music)
        if existing:
            decoder.history = existing.spent(decoder.history, rejected_too=bool(self.keep))
        laid = existing.plays(self.music) if existing and self.keep and self.music else []
        song = Song(self.music, model, rate, laid, reporter) if self.music else None
        day = None
        if self.chronological:
            captured = capture_times(collection, self.clock, reporter)
            day = Day(
                collection, captured, self.event_gap, typical(decoder, self.request(decoder)) / float(rate)
            )

        frames = self._frames(rate, song, existing)
        items = self._cut(decoder, song, day, existing, frames)
        self.verify_shots(items, rate, reporter)
        added = build_timeline(self.timeline_name, items, rate, collection.details, camera_sound=not song)
        if song and frames and not laid:
            song.lay(added, frames)
        if existing is None:
            return added
        return (overlaid if self.keep else continued)(existing.timeline, existing.folder, added)

    def edit_s(self, model: Model) -> float:
        if self.duration:
            return self.duration
        if self.music:
            return float(read_song(self.music).duration_s)
        shots = self.shots or (2 * self.takes if self.takes else DEFAULT_SHOTS)
        return 0 if self.keep else self.shots_s(shots, model)

    def wanted(self, collection: Collection, edit_s: float, reporter: Reporter) -> NDArray[np.bool_]:
        if path := self.after or self.keep:  # what it shows is spent, and was probably on the list
            if (timeline := self._read(path)) is None:
                timeline = read_timeline(path, self.timeline_rate(collection))
            spent_s = float(range_s(timeline.tracks)[1])
            edit_s = max(edit_s, spent_s) if self.keep else edit_s + spent_s
        events = None
        if self.chronological:
            events = capture_times(collection, self.clock, reporter).events(self.event_gap)[
                collection.take_of
            ]
        joined = with_files(collection, musts := self._musts(collection, reporter), reporter)
        moments = steps_around(joined, wishes(joined, musts, self.must_colour, reporter))
        return self.shortlisted(collection, edit_s, events) | moments[: len(collection)]

    def _musts(self, collection: Collection, reporter: Reporter) -> list[Must]:
        return located(self.must, collection, lambda: read_sources(self.sources, self.rate, reporter))

    def _read(self, path: Path) -> otio.schema.Timeline | None:
        """Before the footage is indexed, so that a fault shows at once. None for an EDL that needs a rate."""
        try:
            return read_timeline(path, self.rate)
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
        kept_s = max((shot.end_s for shot, _ in existing.shots), default=0)
        if frames and frames + 1 <= kept_s * rate:
            raise FilmGPTError(
                f"the kept shots cannot fit: they run to {float(kept_s):.2f} s, and "
                f"{'duration' if self.duration else 'the song'} ends the edit at {float(frames / rate):.2f} s"
            )
        return frames or existing.frames(rate)

    def _cut(
        self,
        decoder: Decoder,
        song: Song | None,
        day: Day | None,
        existing: Existing | None,
        frames: int | None,
    ) -> list[Shot | int]:
        """The shots, with a gap of so many frames wherever none goes."""
        context = existing.shots if existing else []
        shown = list(filter(None, (existing.played(shot) for shot, _ in context))) if existing else []
        passages = self._passages(decoder, day, existing, frames, shown)
        settled = {decoder.collection.takes[m.take_number] for each in passages for m in each.moments}

        def enough_takes(shots: list[Shot]) -> bool:
            return self.takes is not None and len(settled | {shot.take for shot in shots}) >= self.takes

        request = in_whole_frames(self.request(decoder), decoder) if self.keep else self.request(decoder)
        brief = Brief(decoder, request, song, day, enough_takes)
        items: list[Shot | int] = []
        end_frame = told = 0
        for passage in passages:
            before = [
                seen
                for shot, seen in context
                if not self.keep or shot.record_s * decoder.rate < passage.at_frame
            ]
            decoder.history, told = prime(decoder.history, before[told:]), len(before)
            shots = brief.cut(passage)
            if passage.lacks(shots) and not enough_takes(shots) and (shots or self.keep):
                decoder.reporter.warn(self._ran_out(passage, shots, decoder.rate))
            if day:
                day.check_order(shots, passage.window, decoder.reporter)
            items += [passage.at_frame - end_frame] * (passage.at_frame > end_frame) + list(shots)
            end_frame = passage.at_frame + sum(shot.frames for shot in shots)
        shots = [item for item in items if isinstance(item, Shot)]
        if not shots:
            raise FilmGPTError(
                "there is no shot to cut: no unused stretch of the footage is usable and long enough. "
                "`filmgpt trim` shows what is usable"
            )
        report_faults(shots, decoder.reporter)
        if day:
            day.check_events(shots, [number for number, _, _ in shown], decoder.reporter)
        return items

    def _passages(
        self,
        decoder: Decoder,
        day: Day | None,
        existing: Existing | None,
        frames: int | None,
        shown: list[Played],
    ) -> list[Passage]:
        passages = [Passage(frames=frames)]
        if existing and self.keep:
            if not (passages := gaps_of(existing, frames or 0, decoder.rate, day)):
                raise FilmGPTError("keep: the timeline has no gap. Delete or disable the shots to redo")
        elif existing:
            window = window_between(existing, [shot for shot, _ in existing.shots], [], day)
            passages = [Passage(frames=frames, window=window)]
        musts = self._musts(decoder.collection, decoder.reporter)
        wished = wishes(decoder.collection, musts, self.must_colour, decoder.reporter)
        passages = with_moments(passages, wished, shown, decoder, self.request(decoder), day)
        if frames is not None:
            return passages
        moments, events = len(passages[0].moments), int(day.event_of.max()) + 1 if day else 0
        if self.shots and moments > self.shots:
            raise FilmGPTError(
                f"the {moments} moments that must be there cannot fit in {_counted(self.shots)}"
            )
        count = self.shots or (MAX_SHOTS if self.takes else max(DEFAULT_SHOTS, moments + events))
        return [replace(passages[0], shots=count)]

    def _ran_out(self, passage: Passage, shots: Sequence[Shot], rate: Fraction) -> str:
        made_s = float(sum(shot.frames for shot in shots) / rate)
        made = f"the footage ran out after {_counted(len(shots))} ({made_s:.1f} s)"
        if passage.frames is None:
            return made
        wanted_s = round(float(passage.frames / rate), 2)
        if self.keep:
            return f"{made} in the gap of {wanted_s:g} s at {float(passage.at_frame / rate):.2f} s"
        if self.duration:
            return f"{made}, short of the {self.duration:g} s asked for"
        return f"{made}, short of the song's {wanted_s:g} s"


def _counted(shots: int) -> str:
    return f"{shots} shot{'s' * (shots != 1)}"
