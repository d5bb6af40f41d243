"""B-roll from what is said, or from a brief (the paper's section 4.1), above an untouched A-roll."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray
from pydantic import field_validator

from otio_filmgpt.analysis.speech.transcript import Transcript
from otio_filmgpt.analysis.text.brief import ShotList, asks_for_a_face, read_brief
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import option
from otio_filmgpt.core.reporter import QuietReporter, Reporter
from otio_filmgpt.core.time import Frames, merged
from otio_filmgpt.core.values import AbsolutePath, Seconds, Words
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.options import FootageOptions, thorough_option
from otio_filmgpt.footage.transcripts import SpeechOptions
from otio_filmgpt.jobs import Cut, Job
from otio_filmgpt.jobs.broll.aroll import read_aroll
from otio_filmgpt.jobs.broll.cutaways import Cutaways, Visual
from otio_filmgpt.jobs.broll.mentions import Mention, bridges, find_mentions, on_the_word
from otio_filmgpt.jobs.broll.ranges import (
    GLIMPSE_S,
    blank_ranges,
    hiding_ranges,
    jump_cuts,
    marked_ranges,
    picked_ranges,
    shared_out,
)
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.options import PaceOptions, usual_section
from otio_filmgpt.search.shortlist import few_more
from otio_filmgpt.search.shot import Shot, picture_edit
from otio_filmgpt.search.state import State
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.footage import all_files, chosen_sources, load_footage
from otio_filmgpt.timeline.from_otio import uses
from otio_filmgpt.timeline.merge import layered
from otio_filmgpt.timeline.places import TIME, Ruler
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.relink import relink
from otio_filmgpt.timeline.said import said_in
from otio_filmgpt.timeline.soundtrack import Soundtrack
from otio_filmgpt.timeline.to_otio import to_otio

if TYPE_CHECKING:
    from otio_filmgpt.analysis.text.planner import Planner
    from otio_filmgpt.footage.matching import Matcher

_CHOICE_RATIO = 2  # seconds of large footage to read for each that is shown
_BRIEFED_COVER = 0.5
_RANGE = re.compile(rf"\s*({TIME})\s*-\s*({TIME})\s*")


class Broll(SpeechOptions, PaceOptions, FootageOptions, Job):
    """Lay silent B-roll above an interview or a voice-over, on its words or by a brief, hiding its joins."""

    arguments = ("aroll", "sources")
    aroll: AbsolutePath = option(..., "A timeline, a video or a sound file.", "AROLL")
    brief: Words | None = option(
        None,
        "What to show, in order: the harbour, then gulls. By default, each subject as it is mentioned.",
        "TEXT",
    )
    over: list[str] = option(
        [], "Cover this range, as 12-20.5 or timecodes. By default the timeline's marked ranges.", "START-END"
    )
    cover: float | None = option(
        None,
        "With no range given or marked, the share to cover. By default 0.5, or with no brief every mention.",
        "SHARE",
        ge=0,
        le=1,
    )
    planner: str | None = option(
        None, "A language model's server on this machine, such as http://localhost:11434/v1.", "URL"
    )
    planner_model: str | None = option(None, "The name that the server knows its model by.", "NAME")
    planner_timeout: Seconds = option(60, "After this long, the brief's own clauses are the plan.", "SECONDS")
    thorough: bool = thorough_option()

    @field_validator("over")
    @classmethod
    def _are_ranges(cls, typed: list[str]) -> list[str]:
        if wrong := [text for text in typed if not _RANGE.fullmatch(text)]:
            raise ValueError(f"{wrong[0]!r} is not a range. Write it like 12-20.5 or 01:00:12:00-01:00:20:12")
        return typed

    def cut(self, model: Model, reporter: Reporter) -> Cut:
        # Their libraries slow every start.
        from otio_filmgpt.analysis.text.planner import Planner
        from otio_filmgpt.footage.matching import Matcher

        if self.planner and not self.brief:
            raise FilmGPTError("planner: it plans from a brief, and none is given")
        planner = (
            Planner.set_up(self.planner, self.planner_model, self.planner_timeout) if self.brief else None
        )
        if (listed := read_brief(self.brief) if self.brief else None) and not listed.visuals:
            raise FilmGPTError("brief: it names nothing to show")
        sounds = [source for source in chosen_sources(self, self.rate, reporter) if source.is_sound]
        footage = partial(load_footage, self, self.rate, model, reporter, with_recorders=False)
        skimmed = partial(footage, lambda collection: np.zeros(len(collection), bool))
        timeline = read_aroll(self.aroll, self.rate, lambda: skimmed().commonest_rate, sounds, reporter)
        relink(timeline, all_files(self, self.rate, reporter), reporter)
        plan = listed or said_in(timeline, self.aroll.parent, self, reporter)
        if isinstance(plan, Transcript) and not plan.words:
            raise FilmGPTError(
                f"nobody is heard to speak in the A-roll, {self.aroll}, so give a brief of what to show"
            )
        # A planner is told what each usable take shows, and is asked only once.
        reads_all = self.thorough or planner
        collection = footage(None if reads_all else partial(self._worth_decoding, timeline, plan, reporter))
        aroll = Existing(timeline, self.aroll.parent, collection, reporter, closely=self.thorough)
        rate = timeline_rate(timeline) or self.rate or collection.commonest_rate
        ruler, frames = Ruler(timeline, rate), aroll.frames(rate)
        given = self._given_ranges(aroll, ruler, frames)
        state = State.start(collection, rate, self.pace or model.description.pace_s, self.seed).spending(
            aroll.spent()
        )
        matcher = Matcher(collection, self.text_model, reporter, unwanted=_own_takes(aroll, collection))
        free = state.free & matcher.offered
        cuts, blanks = jump_cuts(aroll, model, rate), blank_ranges(aroll, frames, rate)
        sound = Soundtrack(aroll, rate, model, reporter)
        cutaways = Cutaways(usual_section(state, self, cuts_sound=False), aroll, sound, cuts)
        if isinstance(plan, Transcript):
            visuals, faceless = [], free & ~matcher.talking_heads
            mentions = find_mentions(plan, matcher, faceless, rate, reporter)
            if not mentions:
                unnamed = (
                    "no usable footage, A-roll and talking heads aside, clearly shows anything that is said"
                )
                if not (cuts or blanks or given):
                    raise FilmGPTError(f"there is no B-roll to lay: {unnamed}. Give a brief")
                reporter.warn(f"{unnamed}, so the B-roll is on no subject. Give a brief")
            shots = self._on_the_word(cutaways, state, mentions, given, blanks, faceless)
        else:
            visuals = self._visuals(plan, planner, matcher, free, reporter)
            if not given:  # a marked range stays bare if its visual is missing, and none is picked for one
                visuals = [visual for visual in visuals if visual.clear.any()]
            ranges = given or picked_ranges(
                frames, cuts, blanks, len(visuals), self._briefed_share, state.pace_s, sound, rate
            )
            pieces = shared_out(ranges, len(visuals), cutaways.section.shortest) if ranges else []
            shots = cutaways.fill(state, [[(span, visuals[n]) for span, n in own] for own in pieces]).shots
        if not shots:
            raise FilmGPTError(
                "there is no B-roll to lay: no match is long enough, or the A-roll is too short"
            )
        _report_shortfalls(shots, visuals, given or blanks, cuts, ruler, reporter)
        added = to_otio(picture_edit(shots, collection), self.timeline_name)
        return Cut(layered(timeline, aroll.folder, added, keeps_apart=True), shots, collection)

    @property
    def _briefed_share(self) -> float:
        return _BRIEFED_COVER if self.cover is None else self.cover

    def _worth_decoding(
        self,
        timeline: otio.schema.Timeline,
        plan: "ShotList | Transcript",
        reporter: Reporter,
        collection: Collection,
    ) -> NDArray[np.bool_]:
        """The [steps] of large footage to read next: enough of each subject, and some to hide joins with."""
        from otio_filmgpt.footage.matching import Matcher

        aroll = Existing(timeline, self.aroll.parent, collection, reporter, closely=False)
        rate = timeline_rate(timeline) or self.rate or collection.commonest_rate
        own, frames = _own_takes(aroll, collection), aroll.frames(rate)
        matcher = Matcher(collection, self.text_model, reporter, hopeful=True, unwanted=own)
        free = ~collection.steps_within(aroll.spent()) & matcher.offered
        given = self._given_ranges(aroll, Ruler(timeline, rate), frames)
        cuts, blanks = jump_cuts(aroll, collection.model, rate), blank_ranges(aroll, frames, rate)
        ranges = given or hiding_ranges(frames, cuts, blanks, self.shot_s(collection.model), rate)
        covered = sum(end - start for start, end in ranges)
        if isinstance(plan, Transcript):
            faceless = free & ~matcher.talking_heads
            mentions = find_mentions(plan, matcher, faceless, rate, reporter)
            needs = [(faceless, covered)] if covered else []
            for mention in mentions:
                alike = sum(other.end - other.start for other in mentions if mention.is_like(other))
                needs.append((mention.visual.clear, alike))
        else:
            found = [v for v in self._visuals(plan, None, matcher, free, QuietReporter()) if v.clear.any()]
            covered = covered if given else max(covered, round(self._briefed_share * frames))
            # Given ranges are shared out whole, so one visual may get the longest.
            longest = max((end - start for start, end in given), default=0) * (len(given) >= len(found))
            needs = [(visual.clear, max(covered // len(found), longest)) for visual in found]
        wanted = np.zeros(len(collection), bool)
        for among, needed in needs:
            wanted |= few_more(collection, float(needed / rate), self, among, ratio=_CHOICE_RATIO)
        return wanted

    def _on_the_word(
        self,
        cutaways: Cutaways,
        state: State,
        mentions: Sequence[Mention],
        given: Sequence[Frames],
        blanks: Sequence[Frames],
        footage: NDArray[np.bool_],
    ) -> Sequence[Shot]:
        """The clearest mentions have the first pick of the footage. Any picture can hide a join."""
        rate, cuts, shortest = state.rate, cutaways.jump_cuts, cutaways.section.shortest
        frames = cutaways.aroll.frames(rate)
        most = frames if given or self.cover is None else round(self.cover * frames)
        pieces = on_the_word(mentions, given or [(0, frames)], given or blanks, cuts, most, shortest, rate)
        pieces.sort(key=lambda piece: -piece[1].nats)
        state = replace(cutaways, on_words=True).fill(state, [[piece] for piece in pieces])
        covered = merged((shot.at_frame, shot.until_frame) for shot in state.shots)
        showing = _showing(cuts, covered)
        around = hiding_ranges(frames, showing, [*blanks, *covered], state.pace_s, rate)
        bare = [
            [(span, visual)]
            for span, visual in bridges(given or around, covered, mentions, footage)
            if span[1] - span[0] >= min(shortest, round(GLIMPSE_S * rate))
        ]
        return cutaways.fill(state, bare).shots

    def _given_ranges(self, aroll: Existing, ruler: Ruler, frames: int) -> list[Frames]:
        """Those that touch stay apart, since each may be meant for a visual of its own."""
        if not frames:
            raise FilmGPTError(f"the A-roll, {self.aroll}, is empty")
        ranges = []
        for text in self.over:
            start, end = (ruler.frame(part.strip()) for part in text.split("-"))
            if not start < min(end, frames):
                raise FilmGPTError(
                    f"over: {text} holds none of the A-roll, which ends at {ruler.label(frames / ruler.rate)}"
                )
            ranges.append((start, end))
        apart: list[Frames] = []
        for start, end in sorted(ranges or marked_ranges(aroll, ruler.rate)):
            if (start := max(start, apart[-1][1] if apart else 0)) < min(end, frames):
                apart.append((start, min(end, frames)))
        return apart

    def _visuals(
        self,
        plan: ShotList,
        planner: "Planner | None",
        matcher: "Matcher",
        free: NDArray[np.bool_],
        reporter: Reporter,
    ) -> list[Visual]:
        from otio_filmgpt.analysis.text.planner import PlannerError

        for words in plan.avoid:
            free = free & ~matcher.clear(matcher.scores(words))
        faceless, wants_faces = free & ~matcher.talking_heads, any(map(asks_for_a_face, plan.visuals))

        def found(words: str) -> Visual:
            scores, among = (
                matcher.scores(words),
                free if wants_faces and asks_for_a_face(words) else faceless,
            )
            return Visual(words, matcher.clear(scores, among, strict=True), scores)

        visuals: list[Visual] = []
        if planner:
            numbers = np.unique(matcher.collection.take_of[free if wants_faces else faceless])
            try:
                visuals = list(
                    map(found, planner.visuals(self.brief or "", list(map(matcher.described, numbers))))
                )
                if not any(visual.clear.any() for visual in visuals):
                    raise PlannerError("planned nothing that the footage shows")
            except PlannerError as error:
                reporter.warn(f"the planner {error}, so the brief's own clauses are the plan")
                visuals = []
        visuals = visuals or list(map(found, plan.visuals))
        missing = [repr(visual.words) for visual in visuals if not visual.clear.any()]
        if missing:
            text = f"no usable footage, A-roll and talking heads aside, clearly shows {' or '.join(missing)}"
            if len(missing) == len(visuals):
                raise FilmGPTError(f"there is no B-roll to lay: {text}")
            reporter.warn(text)
        return visuals


def _showing(cuts: Sequence[int], covered: Sequence[Frames]) -> list[int]:
    return [cut for cut in cuts if not any(low <= cut <= high for low, high in covered)]


def _own_takes(aroll: Existing, collection: Collection) -> set[int]:
    """The numbers of those on the A-roll's first video track. Its out-takes are no cutaways."""
    paths = {use.path for track in aroll.timeline.video_tracks()[:1] for use in uses(track, aroll.folder)}
    numbers = (collection.number_of(path) for path in paths if path and path.stat().st_size)
    return {number for number in numbers if number is not None}


def _report_shortfalls(
    shots: Sequence[Shot],
    visuals: Sequence[Visual],
    needed: Sequence[Frames],
    cuts: Sequence[int],
    ruler: Ruler,
    reporter: Reporter,
) -> None:
    covered, shown = merged((s.at_frame, s.until_frame) for s in shots), {s.why.visual for s in shots}
    for visual in visuals:
        if visual.clear.any() and visual.words not in shown:
            reporter.warn(
                f"{visual.words!r} is not in the B-roll: there was no room, or no match is long enough"
            )
    for start, end in needed:
        if bare := end - start - sum(max(0, min(end, high) - max(start, low)) for low, high in covered):
            bare_s = math.ceil(10 * bare / ruler.rate) / 10
            reporter.warn(
                f"{bare_s} s of the range at {ruler.label(start / ruler.rate)} stays uncovered: "
                "the clear matches ran out"
            )
    if fillers := merged((shot.at_frame, shot.until_frame) for shot in shots if shot.why.visual is None):
        where = ", ".join(ruler.label(start / ruler.rate) for start, _ in fillers)
        reporter.warn(f"no mention covers the A-roll at {where}, so check the B-roll there")
    if showing := _showing(cuts, covered):
        reporter.warn(
            f"a jump cut still shows at {', '.join(ruler.label(cut / ruler.rate) for cut in showing)}"
        )
