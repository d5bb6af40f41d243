"""Filling one hole: plan, search, and plan again where a scene runs dry."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.footage.scenes import Scenes
from otio_filmgpt.jobs.assemble.chapters import Chapters
from otio_filmgpt.jobs.assemble.holes import SPLIT_FRAME, Hole
from otio_filmgpt.jobs.assemble.plan import Chapter, ScenePlanner
from otio_filmgpt.jobs.assemble.running_order import running_orders
from otio_filmgpt.search.search import fullest, search
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.song import Song
from otio_filmgpt.search.state import State

_WIDEST_BEAM = 3
_BEAM_STEPS = 4e6  # shots, times steps of footage, times the width. Past this a wider beam is too slow
_PLANS = 3  # for each running order


@dataclass(frozen=True)
class Filler:
    section: Section
    scenes: Scenes
    song: Song | None
    chronological: bool
    pace_matters: bool  # it was typed, or a timeline or a song sets it
    rejected: NDArray[np.bool_]  # [steps] of takes from which the editor has thrown out a shot
    done: Callable[[State], bool]  # stops the freely chosen shots early

    def fill(self, state: State, hole: Hole) -> State:
        """As full as the footage allows, under the strictest running order that fills it."""

        def lacks(made: State) -> float:
            shots = made.shots[len(state.shots) :]
            # An ending that is not held, or a shot that overruns, is half as bad as a frame too few.
            is_flawed = any(shot.why.terms.get(name) for shot in shots for name in (SPLIT_FRAME, "closing"))
            if self.song and hole.following:  # so is a cut off the beat, where other footage may fit the gap
                is_flawed |= any(shot.why.terms.get("moment", 0) <= -state.weights.off_beat for shot in shots)
            return 0 if self.done(made) else hole.lacks(shots) + is_flawed / 2

        return fullest(self._attempts(state, hole, lacks), lacks)

    def _attempts(self, state: State, hole: Hole, lacks: Callable[[State], float]) -> Iterator[State]:
        is_full = False
        for planner in self._planners(state, hole):
            if is_full and self.song and hole.ends_edit and planner.order.holds:
                continue  # a song's pace is not given up only to hold the last shot
            chapters = planner.chapters(in_given_order=not self.chronological)
            if hole.moments and planner.spare < planner.least:  # the moments may close so small a scrap
                yield search(
                    state,
                    Chapters(planner, [c for c in chapters if c.moment], self.song, self.done).sections(),
                )
            for _ in range(_PLANS):
                # Only the thriftiest orders are tried where they cannot be enough.
                if not chapters or (
                    sum(c.most_frames for c in chapters) < planner.spare and not planner.order.thrifty
                ):
                    break
                planned = planner.shared(chapters)
                if not self.chronological:
                    planned = [part for chapter in planned for part in planner.opened_wide(chapter)]
                width = int(
                    np.clip(_BEAM_STEPS * planner.typical / planner.total / len(state.free), 1, _WIDEST_BEAM)
                )
                sections = Chapters(planner, planned, self.song, self.done).sections()
                yield (made := search(state, sections, width, lacks))
                is_full |= lacks(made) < 1
                if planner.order.thrifty:
                    break
                chapters = _as_found(chapters, planned, planner, made)
        yield state

    def _planners(self, state: State, hole: Hole) -> Iterator[ScenePlanner]:
        """If it can be, a hole is filled from the time between its neighbours, and from no rejected take."""
        collection, section = state.collection, self.section
        if self.song:
            section = self.song.under(section, state, hole.at_frame + (hole.frames or 0))
        time_s = self.scenes.time_s(collection.take_of, collection.frame)
        between = (hole.window_s[0] <= time_s) & (time_s < hole.window_s[1])
        fresh = np.ones_like(between) if self.chronological else ~self.rejected
        masks = (between & fresh, between, fresh, np.ones_like(between))
        ladders = [
            zip(
                running_orders(
                    collection, self.scenes, state.free & mask, not self.chronological, self.pace_matters
                ),
                repeat(mask),
            )
            for mask in {mask.tobytes(): mask for mask in masks}.values()
        ]
        # The order of the day comes before any other rule only where the user asked for it.
        rungs = chain(*ladders) if self.chronological else chain.from_iterable(zip(*ladders, strict=True))
        return (ScenePlanner(state, section, hole, order, footage) for order, footage in rungs)


def _as_found(
    chapters: Sequence[Chapter], planned: Sequence[Chapter], planner: ScenePlanner, made: State
) -> list[Chapter]:
    """The chapters, with any that gave less than it was asked for held to what it gave."""
    given = np.zeros(len(made.free))  # [steps]: frames of the shots that start on each
    for shot in made.shots[len(planner.state.shots) :]:
        step = made.collection.touching(*made.stretch(shot)).start
        given[step] += (planner.typical if planner.hole.frames is None else shot.frames) * (not shot.why.must)
    found = []
    for chapter in chapters:
        asked = sum(part.share for part in planned if np.isin(part.starts[:1], chapter.starts).any())
        gave = given[chapter.footage].sum()
        # The last is asked for whatever the others leave.
        is_dry = gave < asked - planner.typical / 2 or np.isin(planned[-1].starts[:1], chapter.starts).any()
        most = gave if is_dry else math.inf
        found.append(
            replace(
                chapter,
                easy_frames=min(chapter.easy_frames, most),
                most_frames=min(chapter.most_frames, most),
            )
        )
    return [chapter for chapter in found if chapter.moment or chapter.most_frames]
