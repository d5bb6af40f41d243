"""B-roll from a brief (the paper's section 4.1), on a track above an untouched A-roll."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from pydantic import field_validator

from otio_filmgpt.analysis.text.brief import ShotList, asks_for_a_face, read_brief
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Frames, merged
from otio_filmgpt.core.values import AbsolutePath, Seconds, Words
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.options import FootageOptions
from otio_filmgpt.jobs import Cut, Job
from otio_filmgpt.jobs.broll.aroll import read_aroll
from otio_filmgpt.jobs.broll.cutaways import Cutaways, Visual
from otio_filmgpt.jobs.broll.ranges import blank_ranges, jump_cuts, marked_ranges, picked_ranges, shared_out
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.options import PaceOptions, usual_section
from otio_filmgpt.search.shot import Shot, picture_edit
from otio_filmgpt.search.state import State
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.footage import all_files, load_footage
from otio_filmgpt.timeline.from_otio import uses
from otio_filmgpt.timeline.merge import layered
from otio_filmgpt.timeline.places import TIME, Ruler
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.relink import relink
from otio_filmgpt.timeline.soundtrack import Soundtrack
from otio_filmgpt.timeline.to_otio import to_otio

if TYPE_CHECKING:
    from otio_filmgpt.analysis.text.planner import Planner
    from otio_filmgpt.footage.matching import Matcher

_RANGE = re.compile(rf"\s*({TIME})\s*-\s*({TIME})\s*")


class Broll(PaceOptions, FootageOptions, Job):
    """Lay silent B-roll from a brief above an interview or a voice-over, hiding its jump cuts first."""

    arguments = ("aroll", "sources")
    aroll: AbsolutePath = option(..., "A timeline, a video or a sound file.", "AROLL")
    brief: Words = option(
        ..., "What to show, in order: the harbour, then nets being mended, then gulls.", "TEXT"
    )
    over: list[str] = option(
        [], "Cover this range, as 12-20.5 or timecodes. By default the timeline's marked ranges.", "START-END"
    )
    cover: float = option(
        0.5, "With no range given or marked, the share of the A-roll to cover.", "SHARE", ge=0, le=1
    )
    planner: str | None = option(
        None, "A language model's server on this machine, such as http://localhost:11434/v1.", "URL"
    )
    planner_model: str | None = option(None, "The name that the server knows its model by.", "NAME")
    planner_timeout: Seconds = option(60, "After this long, the brief's own clauses are the plan.", "SECONDS")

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

        planner = Planner.set_up(self.planner, self.planner_model, self.planner_timeout)
        if not (plan := read_brief(self.brief)).visuals:
            raise FilmGPTError("brief: it names nothing to show")
        footage = cache(lambda: load_footage(self, self.rate, model, reporter))
        timeline = read_aroll(self.aroll, self.rate, lambda: footage().commonest_rate, reporter)
        collection = footage()
        relink(timeline, all_files(self, self.rate, reporter), reporter)
        aroll = Existing(timeline, self.aroll.parent, collection, reporter)
        rate = timeline_rate(timeline) or self.rate or collection.commonest_rate
        ruler, frames = Ruler(timeline, rate), aroll.frames(rate)
        given = self._given_ranges(aroll, ruler, frames)
        state = State.start(collection, rate, self.pace or model.description.pace_s, self.seed).spending(
            aroll.spent()
        )
        matcher = Matcher(collection, self.text_model, reporter)
        visuals = self._visuals(plan, planner, matcher, state.free & ~_own_steps(aroll, collection), reporter)

        sound, section = (
            Soundtrack(aroll, rate, model, reporter),
            usual_section(state, self, cuts_sound=False),
        )
        cuts, blanks = jump_cuts(aroll, model, rate), blank_ranges(aroll, frames, rate)
        if not given:  # a marked range stays bare if its visual is missing, and none is picked for one
            visuals = [visual for visual in visuals if visual.clear.any()]
        ranges = given or picked_ranges(
            frames, cuts, blanks, len(visuals), self.cover, state.pace_s, sound, rate
        )
        pieces = shared_out(ranges, len(visuals), section.shortest) if ranges else []
        planned = [[(span, visuals[number]) for span, number in own] for own in pieces]
        if not (shots := Cutaways(section, aroll, sound, cuts).fill(state, planned)):
            raise FilmGPTError(
                "there is no B-roll to lay: no match is long enough, or the A-roll is too short"
            )
        _report_shortfalls(shots, visuals, given or blanks, cuts, ruler, reporter)
        added = to_otio(picture_edit(shots, collection), self.timeline_name)
        return Cut(layered(timeline, aroll.folder, added, keeps_apart=True), shots, collection)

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
                visuals = list(map(found, planner.visuals(self.brief, list(map(matcher.described, numbers)))))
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


def _own_steps(aroll: Existing, collection: Collection) -> NDArray[np.bool_]:
    """[steps] of the files on the A-roll's first video track. Its out-takes are no cutaways."""
    paths = {use.path for track in aroll.timeline.video_tracks()[:1] for use in uses(track, aroll.folder)}
    numbers = [collection.number_of(path) for path in paths if path and path.stat().st_size]
    return np.isin(collection.take_of, [number for number in numbers if number is not None])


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
    if showing := [cut for cut in cuts if not any(low <= cut <= high for low, high in covered)]:
        reporter.warn(
            f"a jump cut still shows at {', '.join(ruler.label(cut / ruler.rate) for cut in showing)}"
        )
