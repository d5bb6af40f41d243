"""Suggestions (the paper's section 5.4): several ways to go on, for the editor to keep, trim or reject."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray
from pydantic import field_validator

from otio_filmgpt.core.edit import JUMP_CUT, Edit, Marker, with_camera_sound
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.core.values import AbsolutePath
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.options import FootageOptions, thorough_option
from otio_filmgpt.jobs import Cut, Job
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.search.options import PaceOptions, usual_section
from otio_filmgpt.search.search import search
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.shortlist import few_more
from otio_filmgpt.search.shot import Shot, picture_edit, report_faults
from otio_filmgpt.search.slot import Slot, Term
from otio_filmgpt.search.state import State
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.footage import all_files, load_footage
from otio_filmgpt.timeline.merge import layered
from otio_filmgpt.timeline.offers import offer, offered
from otio_filmgpt.timeline.places import TIME, Ruler
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.relink import relink
from otio_filmgpt.timeline.soundtrack import Soundtrack
from otio_filmgpt.timeline.to_otio import to_otio

_SAME_POINT_S = 1
_LONGEST_HOLE_S = 60  # a longer gap is a part of the edit that has yet to be cut
_TEMPERATURE = 0.35  # an editor is shown only a few, so each should be likely


class Suggest(PaceOptions, FootageOptions, Job):
    """Offer clearly different next shots on stacked tracks of a copy of the timeline.

    The best is enabled. Keep, trim, swap or delete them, and ask again.
    """

    arguments = ("timeline", "sources")
    timeline: AbsolutePath = option(..., "The edit so far.", "TIMELINE")
    count: int = option(3, "How many suggestions.", "N", ge=1, le=20)
    shots: int = option(1, "How many shots in each.", "N", ge=1, le=20)
    at: str | None = option(
        None,
        "Where they start: a timecode, or seconds from the head. By default after the last picture.",
        "TIMECODE",
    )
    thorough: bool = thorough_option()

    @field_validator("at", mode="before")
    @classmethod
    def _is_a_time(cls, typed: object) -> str | None:
        if typed is not None and not re.fullmatch(TIME, str(typed).strip()):
            raise ValueError(f"{typed!r} is not a time. Write it like 01:00:12:05, 12.2 or 1:30")
        return None if typed is None else str(typed).strip()

    def cut(self, model: Model, reporter: Reporter) -> Cut:
        timeline = read_timeline(self.timeline, self.rate, reporter)
        relink(timeline, all_files(self, self.rate, reporter), reporter)
        choose = None if self.thorough else partial(self._worth_decoding, timeline, reporter)
        collection = load_footage(self, self.rate, model, reporter, choose)
        existing = Existing(timeline, self.timeline.parent, collection, reporter)
        rate = timeline_rate(timeline) or self.rate or collection.commonest_rate
        frame = self._start_frame(existing, Ruler(timeline, rate), reporter)
        state = State.start(
            collection, rate, self.pace or existing.pace_s or model.description.pace_s, self.seed
        )
        state = state.following(existing.between(Fraction(0), frame / rate)).spending(existing.spent())
        state, (passed_over, turned_down) = _without_offers(state, existing, frame / rate)

        # Where a picture is already on screen, a suggestion is a cutaway, and the timeline's sound plays on.
        next_picture = _next_picture(existing, frame, rate)
        sound = Soundtrack(existing, rate, model, reporter) if next_picture <= frame else None

        hole = next_picture - frame if 0 < next_picture - frame <= _LONGEST_HOLE_S * rate else None

        def up_to_next_picture(_: State, slot: Slot) -> Iterator[Slot]:
            """A hole is filled exactly, by the number of shots asked for if any are long enough."""
            if slot.remaining is None:
                longest = int(min(slot.longest, math.inf if sound else next_picture - slot.at_frame))
                yield from [replace(slot, longest=longest)] * (longest >= slot.shortest)
                return
            to_come = max(0, self.shots - len(slot.made) - 1)
            longest = min(slot.longest, max(slot.shortest, slot.remaining - to_come * slot.shortest))
            yield replace(
                slot, shortest=max(slot.shortest, slot.remaining - to_come * slot.longest), longest=longest
            )
            yield slot

        section = usual_section(state, self, cuts_sound=not sound, temperature=_TEMPERATURE).ruled(
            up_to_next_picture,
            terms=[Term("novelty", shown=-state.weights.novelty * passed_over)],
            at_frame=frame,
            shots=None if hole else self.shots,
            frames=hole and int(hole),
            sound=sound.under if sound else None,
            ends_before=lambda _, slot, shot: slot.made and not hole and JUMP_CUT in shot.why.faults,
        )
        if not (alternatives := _alternatives(state, section, self.count, turned_down)):
            raise FilmGPTError(
                "there is nothing to suggest: all the usable footage is in the edit or was rejected"
            )
        if len(alternatives) < self.count:
            reporter.warn(
                f"the footage has only {len(alternatives)} of {self.count} clearly different suggestions"
            )
        report_faults(alternatives[0], reporter)
        for edit in _offers(alternatives, collection, heard=not sound):
            timeline = layered(timeline, existing.folder, to_otio(edit, self.timeline_name))
        return Cut(timeline, [shot for shots in alternatives for shot in shots], collection)

    def _worth_decoding(
        self, timeline: otio.schema.Timeline, reporter: Reporter, collection: Collection
    ) -> NDArray[np.bool_]:
        """The [steps] of large footage to read next: the last shot's place first, then other set-ups."""
        existing = Existing(timeline, self.timeline.parent, collection, reporter)
        rate = timeline_rate(timeline) or self.rate or collection.commonest_rate
        frame = self._start_frame(existing, Ruler(timeline, rate), reporter)
        pace_s = self.pace or existing.pace_s or collection.model.description.pace_s
        unused = ~collection.steps_within([*existing.spent(), *(s for s, _ in offered(existing, collection))])
        free = unused.copy()
        gap_s = float((_next_picture(existing, frame, rate) - frame) / rate)
        each_s = gap_s if 0 < gap_s <= _LONGEST_HOLE_S else self.shots * pace_s
        pacing, wanted = self.model_copy(update={"pace": pace_s}), np.zeros(len(collection), bool)
        state = State.start(collection, rate, pace_s)
        if before := existing.between(Fraction(0), frame / rate):
            (place, _setup), jumps, _own = state.against(before[-1])
            free &= ~jumps
            wanted = few_more(collection, each_s, pacing, free & (place == 1))
        if not wanted.any():
            wanted = few_more(collection, self.count * each_s, pacing, free, self.count + 1)
        for _ in range(self.count):  # each needs a set-up of its own
            if not (free & (collection.offered | wanted)).any():
                wanted |= few_more(collection, each_s, pacing, free)
            if len(steps := np.flatnonzero(free & (collection.offered | wanted))):
                at = steps[len(steps) // 2]
                frames = collection.frame[at], collection.end_frame[at]
                free &= ~state.jumps_with(ContextShot.of(collection, collection.take_of[at], *frames))
        if not (wanted.any() or (collection.offered & unused).any()):  # a jump cut is better than nothing
            return few_more(collection, each_s, pacing, unused)
        return wanted

    def _start_frame(self, existing: Existing, ruler: Ruler, reporter: Reporter) -> int:
        end = math.ceil(existing.picture_end_s * ruler.rate)
        frame = ruler.frame(self.at) if self.at else end
        if frame > max(end, existing.frames(ruler.rate)):
            reporter.warn(
                f"{self.at} is past the end, so the suggestions start at {ruler.label(end / ruler.rate)}"
            )
            return end
        # A playhead that is sent to the end stops on the last frame.
        return end if frame == end - 1 else frame


def _next_picture(existing: Existing, frame: int, rate: Fraction) -> float:
    """The frame at which the first shot starts that is not over by this one."""
    later = (round(shot.record_s * rate) for shot, _ in existing.shots if round(shot.end_s * rate) > frame)
    return min(later, default=math.inf)


def _alternatives(
    state: State, section: Section, count: int, turned_down: NDArray[np.bool_]
) -> list[Sequence[Shot]]:
    """The best first. Each opens on a set-up that no better one does, and shares no frame with one."""
    alternatives: list[Sequence[Shot]] = []
    taken, same_place = np.zeros((2, len(state.collection)), bool)

    def opens_differently(state: State, slot: Slot) -> Iterator[Slot]:
        """A jump cut, or the look of a rejected shot, is offered only where there is nothing else."""
        if slot.made:
            yield slot
            return
        slot = slot.starting(~taken).judged(Term("difference", shown=-state.weights.difference * same_place))
        yield slot.starting(~state.jumps & ~turned_down)
        yield slot.starting(~state.jumps)
        if not alternatives:
            yield slot

    for _ in range(count):
        made = search(state, [section.ruled(opens_differently)])
        shots = made.shots[len(state.shots) :]
        if not shots or (alternatives and sum(shot.frames for shot in shots) < (section.frames or 0)):
            break
        alternatives.append(shots)
        (place, _setup), jumps, _own = state.against(
            ContextShot.of(state.collection, *state.stretch(shots[0]))
        )
        taken |= jumps
        same_place |= place == 1
        state = replace(state, free=made.free, shots=made.shots)
    return alternatives


def _offers(alternatives: Sequence[Sequence[Shot]], collection: Collection, heard: bool) -> Iterator[Edit]:
    """An edit for each suggestion. Only the first is enabled, and the last bears a marker that lists all."""
    said = []
    for rank, shots in enumerate(alternatives, 1):
        noted = []
        for shot in shots:
            said.append(offer(f"Suggestion {rank}", shot))
            noted.append(shot.noting(suggestion=rank, says=said[-1]))
        edit, where = (
            picture_edit(noted, collection),
            Range.of(shots[0].at_frame, shots[0].at_frame + 1, shots[0].rate),
        )
        markers = (Marker("FilmGPT suggestions", where, "BLUE", ". ".join(said)),) * (
            rank == len(alternatives)
        )
        clips = tuple(replace(clip, enabled=rank == 1) for clip in edit.clips)
        yield with_camera_sound(replace(edit, clips=clips, markers=markers), heard)


def _without_offers(state: State, existing: Existing, at_s: Fraction) -> tuple[State, NDArray[np.bool_]]:
    """No frame is offered twice.

    Also gives [2, steps] that look like a rejected shot: one from any point, and one from this very point.
    """
    collection, offers = state.collection, list(offered(existing, state.collection))
    alike = np.zeros((2, len(collection)), bool)
    for stretch, marked_s in offers:
        unplayed = state.free[collection.touching(*stretch)]
        if len(unplayed) and unplayed.all():
            is_here = abs(marked_s - at_s) <= _SAME_POINT_S
            alike[: 1 + is_here] |= state.jumps_with(ContextShot.of(collection, *stretch))
    return state.spending(stretch for stretch, _ in offers), alike
