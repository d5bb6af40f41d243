"""Suggestions (the paper's section 5.4): several ways to go on, for the editor to keep, trim or reject."""

import math
import re
from dataclasses import replace
from fractions import Fraction

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray
from opentimelineio.opentime import RationalTime, TimeRange
from pydantic import field_validator

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import AbsolutePath
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.footage.take import Take
from otio_filmgpt.jobs.job import option
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.options import CuttingJob, prime
from otio_filmgpt.search.section import JUMP_CUT, Decoder, report_faults
from otio_filmgpt.search.shot import Request, Shot
from otio_filmgpt.search.state import History, Seen
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.layers import layered
from otio_filmgpt.timeline.places import TIME, Ruler, notes
from otio_filmgpt.timeline.read import read_timeline, timeline_rate
from otio_filmgpt.timeline.relink import relink
from otio_filmgpt.timeline.soundtrack import Soundtrack, seen_between
from otio_filmgpt.timeline.to_otio import build_timeline

# A deleted clip leaves no trace and editors drop metadata, so what was offered is written in markers.
_OFFER = "Suggestion {rank} offers frames {start} to {end} of {name} (file {file})"
_OFFERED = re.compile(r"offers frames (\d{1,9}) to (\d{1,9}) of .*? \(file ([0-9a-f]{8})\)", re.DOTALL)
_SAME_POINT_S = 1
_SAME_PLACE_NATS = -2.0  # for looking like the place of a better suggestion
_PASSED_OVER_NATS = -3.0  # for the set-up of a shot that was rejected at another point


class Suggest(CuttingJob):
    """Offer clearly different next shots on stacked tracks of a copy of the timeline.

    The best is enabled. Keep, trim, swap or delete them, and ask again.
    """

    arguments = ("timeline", "sources")
    temperature = 0.35  # an editor is shown only a few, so each should be likely
    timeline: AbsolutePath = option(..., "The edit so far.", "TIMELINE")
    count: int = option(3, "How many suggestions.", "N", ge=1, le=20)
    shots: int = option(1, "How many shots in each.", "N", ge=1, le=20)
    at: str | None = option(
        None,
        "Where they start: a timecode, or seconds from the head. By default after the last picture.",
        "TIMECODE",
    )

    @field_validator("at", mode="before")
    @classmethod
    def _is_a_time(cls, typed: object) -> str | None:
        if typed is not None and not re.fullmatch(TIME, str(typed).strip()):
            raise ValueError(f"{typed!r} is not a time. Write it like 01:00:12:05, 12.2 or 1:30")
        return None if typed is None else str(typed).strip()

    def edit(self, model: Model, reporter: Reporter) -> otio.schema.Timeline:
        timeline = read_timeline(self.timeline, self.rate)
        collection = self.collection(model, reporter)
        relink(timeline, self.all_files(reporter), reporter)
        existing = Existing(timeline, self.timeline.parent, collection, reporter)
        rate = timeline_rate(timeline) or self.timeline_rate(collection)
        frame = self._start_frame(existing, Ruler(timeline, rate), reporter)
        decoder = self.decoder(collection, rate, reporter, existing.pace_s)
        before = seen_between(existing.shots, Fraction(0), frame / rate, collection.rate_hz)
        history = existing.spent(prime(decoder.history, before), rejected_too=False)
        decoder.history, (passed_over, turned_down) = _without_offers(history, existing, frame / rate)

        # Frames until the next picture. At 0 a suggestion is a cutaway, and the timeline's sound plays on.
        later_s = (shot.record_s for shot, _ in existing.shots if round(shot.end_s * rate) > frame)
        room = min((max(0, round(time_s * rate) - frame) for time_s in later_s), default=None)
        sound = Soundtrack(existing, rate, model, reporter) if room == 0 else None
        decoder.style = replace(decoder.style, cuts_sound=sound is None)
        request = replace(self.request(decoder), evidence={"novelty": _PASSED_OVER_NATS * passed_over})
        if sound:
            request = replace(request, sound=sound.under(frame, self.shots * request.longest))
        alternatives = self._alternatives(decoder, request, room or None, turned_down)
        if not alternatives:
            raise FilmGPTError(
                "there is nothing to suggest: all the usable footage is in the edit or was rejected"
            )
        self.verify_shots((shot for shots in alternatives for shot in shots), rate, reporter)
        if len(alternatives) < self.count:
            reporter.warn(
                f"the footage has only {len(alternatives)} of {self.count} clearly different suggestions"
            )
        report_faults(alternatives[0], reporter)
        return self._stacked(existing, alternatives, frame, decoder, with_sound=sound is None)

    def _start_frame(self, existing: Existing, ruler: Ruler, reporter: Reporter) -> int:
        end = math.ceil(max((shot.end_s for shot, _ in existing.shots), default=0) * ruler.rate)
        frame = ruler.frame(self.at) if self.at else end
        if frame > max(end, existing.frames(ruler.rate)):
            reporter.warn(
                f"{self.at} is past the end, so the suggestions start at {ruler.label(end / ruler.rate)}"
            )
            return end
        return (
            end if frame == end - 1 else frame
        )  # a playhead that is sent to the end stops on the last frame

    def _alternatives(
        self, decoder: Decoder, request: Request, room: int | None, turned_down: NDArray[np.bool_]
    ) -> list[list[Shot]]:
        """The best first. Each opens on a set-up that no better one does, and shares no frame with one."""
        start, alternatives = decoder.history, list[list[Shot]]()
        taken, same_place = np.zeros((2, len(decoder.collection)), bool)
        while len(alternatives) < self.count:
            opening = replace(
                request, evidence={**request.evidence, "difference": _SAME_PLACE_NATS * same_place}
            )
            # A jump cut, or the look of a rejected shot, is offered only where there is nothing else.
            allowed = [~taken & ~start.jumps & ~turned_down, ~taken & ~start.jumps]
            for only in allowed if alternatives else [*allowed, ~taken]:
                decoder.history = start
                if shots := self._sequence(decoder, replace(opening, only=only), request, room):
                    break
            else:
                break
            alternatives.append(shots)
            first = _seen(start, shots[0].take, shots[0].start_frame, shots[0].end_frame(decoder.rate))
            after = decoder.history if len(shots) == 1 else start.following(first)
            taken, same_place = taken | after.jumps, same_place | (after.same[0][0] == 1)
            start = replace(start, free=decoder.history.free)
        return alternatives

    def _sequence(self, decoder: Decoder, opening: Request, request: Request, room: int | None) -> list[Shot]:
        shots: list[Shot] = []
        while len(shots) < self.shots:
            filled, wanted = sum(shot.frames for shot in shots), request if shots else opening
            longest = min(request.longest, math.inf if room is None else room - filled)
            if shots and longest < request.shortest:
                break
            steps = round(filled / decoder.rate * decoder.collection.rate_hz)
            sound = None if request.sound is None else request.sound[steps:]
            wanted = replace(
                wanted, shortest=int(min(request.shortest, longest)), longest=int(longest), sound=sound
            )
            best = next(iter(decoder.candidates(wanted)), None)
            if best is None or (shots and best.notes.get(JUMP_CUT)):
                break
            decoder.accept(best, sound)
            shots.append(best)
        return shots

    def _stacked(
        self,
        existing: Existing,
        alternatives: list[list[Shot]],
        frame: int,
        decoder: Decoder,
        with_sound: bool,
    ) -> otio.schema.Timeline:
        result, rate, offers = existing.timeline, decoder.rate, []
        for rank, shots in enumerate(alternatives, 1):
            for shot in shots:
                span = {"start": shot.start_frame, "end": shot.end_frame(rate)}
                offers.append(
                    _OFFER.format(rank=rank, name=shot.take.info.path.name, file=_file_id(shot.take), **span)
                )
                shot.notes.update(suggestion=rank, says=offers[-1])
            added = build_timeline(
                self.timeline_name, [frame, *shots], rate, decoder.collection.details, with_sound
            )
            for clip in added.find_clips():
                clip.enabled &= rank == 1
            result = layered(result, existing.folder, added)
        where = TimeRange(RationalTime(frame, float(rate)), RationalTime(1, float(rate)))
        marker = otio.schema.Marker("FilmGPT suggestions", where, otio.schema.MarkerColor.BLUE)
        marker.comment = ". ".join(offers)
        result.tracks.markers.append(marker)
        return result


def _without_offers(
    history: History, existing: Existing, at_s: Fraction
) -> tuple[History, NDArray[np.bool_]]:
    """No frame is offered twice.

    Also gives [2, steps] that look like a rejected shot: one from any point, and one from this very point.
    """
    collection, unplayed = history.collection, history.free
    takes, alike = {_file_id(take): take for take in collection.takes}, np.zeros((2, len(collection)), bool)
    for note in notes(existing.timeline, existing.folder):
        for start, end, file in _OFFERED.findall(note.text):
            if file not in takes:
                continue
            number = collection.takes.index(takes[file])
            history = history.spending(number, int(start), int(end))
            steps = unplayed[collection.touching(number, int(start), int(end))]
            if len(steps) and steps.all():
                is_here = abs(note.start_s - at_s) <= _SAME_POINT_S
                alike[: 1 + is_here] |= history.jumps_with(_seen(history, takes[file], int(start), int(end)))
    return history, alike


def _seen(history: History, take: Take, start_frame: int, end_frame: int) -> Seen:
    collection = history.collection
    number = collection.takes.index(take)
    steps = collection.touching(number, start_frame, end_frame)
    return Seen(take, np.arange(steps.start, steps.stop) - collection.first_step[number])


def _file_id(take: Take) -> str:
    """Two cards may each hold a C0001.MP4, and a file may be moved or renamed between rounds."""
    return identify(take.info.path).content[:8]
