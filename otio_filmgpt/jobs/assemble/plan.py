"""The plan of one hole: its scenes as chapters, and each one's share of the length.

Lengths are frames of the timeline. Where shots are counted instead, each counts as a typical one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.footage.scenes import Numbers
from otio_filmgpt.jobs.assemble.holes import Hole
from otio_filmgpt.jobs.assemble.moments import Moment
from otio_filmgpt.jobs.assemble.reach import NO_SETUP, Reach
from otio_filmgpt.jobs.assemble.running_order import RunningOrder
from otio_filmgpt.search.moment_terms import breadth
from otio_filmgpt.search.room import Room
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.slot import Slot, Term
from otio_filmgpt.search.state import State

_OTHERS_SHARE, _LEAST_MOST_SHARE = 0.17, 0.31  # what each other scene should have, and the largest may
_SHOTS_A_SCENE = 1.5  # on average. With more scenes than that, an edit is a slide show
_SLOWER = 1.3  # than the pace, where that was asked for
_QUALITY_NATS = 4.0  # by which a scene's best moments must trail, to have a third of the weight
_WIDER_SIZES = 2  # by which a set-up must be wider than the first, to open its scene out of turn


@dataclass(frozen=True)
class Chapter:
    """Freely chosen shots of one scene, and the moment that follows them."""

    scene: int
    event: int
    footage: Numbers  # the steps that it may show
    starts: Numbers  # those with room for a shot, in the clock's order
    easy: Reach  # at the usual pace
    most: Reach  # with every shot held
    easy_frames: float
    most_frames: float
    weight: float  # how much good, different material it has
    moment: Moment | None = None
    establishes: bool = False  # it is one wide shot, taken out of turn
    least: float = 0.0  # without this, its scene would be missing
    share: float = 0.0
    is_full: bool = False  # its event has as much of the edit as any should


class ScenePlanner:
    def __init__(
        self, state: State, section: Section, hole: Hole, order: RunningOrder, footage: NDArray[np.bool_]
    ) -> None:
        self.state, self.section, self.hole, self.order = state, section, hole, order
        self.typical = section.typical(state)
        self._held = section.longest if order.holds else min(section.longest, round(_SLOWER * self.typical))
        shortest = min(section.shortest, hole.frames or section.shortest)
        self.least = self.typical if hole.frames is None else shortest  # that a shot can cost
        self._free = state.free & footage
        self._room = Room(state, Slot(0, shortest, shortest, self._free))
        # A scene is judged by the terms that belong to its footage alone.
        own = (term.shown for term in section.terms if isinstance(term, Term) and term.shown is not None)
        self._merit = sum(own, -state.weights.shown_scene * state.setup_uses)
        self.total = hole.shots * self.typical if hole.frames is None else hole.frames
        self.spare = self.total - sum(map(self.cost, hole.moments))

    def cost(self, moment: Moment) -> int:
        return self.typical if self.hole.frames is None else moment.frames

    def chapters(self, in_given_order: bool) -> list[Chapter]:
        """Moments divide their scenes. Typed ones may swap places with each other to keep the order given."""
        order, collection, chapters = self.order, self.state.collection, []
        spans = {m: collection.touching(*m.stretch(self.state)) for m in self.hole.moments}
        due = sorted(spans, key=lambda moment: order.clock_s[spans[moment].start])
        typed = iter(moment for moment in self.hole.moments if moment.typed)
        placed = {m: next(typed) if m.typed and in_given_order else m for m in due}
        in_order = np.flatnonzero(self._free)[np.argsort(order.clock_s[self._free], kind="stable")]
        for scene in np.unique(
            [*order.scene_of[self._free], *(order.scene_of[s.start] for s in spans.values())]
        ):
            steps = in_order[order.scene_of[in_order] == scene]
            own = [moment for moment in due if order.scene_of[spans[moment].start] == scene]
            for before, after in pairwise([None, *own, None]):
                inside = order.clock_s[steps] > (
                    order.clock_s[spans[before].stop - 1] if before else -math.inf
                )
                inside &= order.clock_s[steps] < (order.clock_s[spans[after].start] if after else math.inf)
                setups = (order.setup_of[spans[placed[m]].start] if m else NO_SETUP for m in (before, after))
                chapter = self._chapter(int(scene), steps[inside], *setups)
                chapters.append(replace(chapter, moment=placed[after] if after else None))
        return [chapter for chapter in chapters if chapter.moment or chapter.most_frames]

    def shared(self, chapters: Sequence[Chapter]) -> list[Chapter]:
        """With their shares: some for each scene that there is room for, and the rest by material."""
        weights = np.array([chapter.weight for chapter in chapters])
        scenes, events = (np.array([getattr(c, name) for c in chapters]) for name in ("scene", "event"))
        easy, most = np.array([(c.easy_frames, c.most_frames) for c in chapters]).T
        kept = self._kept(chapters, scenes, events, weights)
        # The best chapter of each scene that no moment stands for must have a shot.
        least, shown = np.zeros(len(chapters)), scenes[[bool(c.moment) for c in chapters]]
        for scene in np.setdiff1d(scenes[kept], shown):
            least[np.where(scenes == scene, weights, -1).argmax()] = self.least
        each = min(self.typical, self.spare / max(1, int(np.count_nonzero(least))))
        floor = np.minimum(each * (least > 0), most)
        groups = np.unique(events if len(set(events[kept])) > 1 else scenes, return_inverse=True)[1]
        cap = self.total * max(_LEAST_MOST_SHARE, 1 - _OTHERS_SHARE * (len(set(groups[kept])) - 1))

        def capped(limits: NDArray[np.float64]) -> NDArray[np.float64]:
            return limits * kept * np.minimum(1, cap / np.bincount(groups, limits * kept).clip(1e-9))[groups]

        limits = [
            floor,
            capped(easy),
            capped(np.minimum(2 * easy, most)),
            capped(most),
            easy * kept,
            most * kept,
            most,
        ]
        shares = shares_of(self.spare, weights, limits)
        is_full = np.bincount(groups, shares)[groups] > cap - self.typical / 2
        planned = [
            replace(chapter, least=low, share=share, is_full=full)
            for chapter, low, share, full in zip(chapters, least, shares, is_full, strict=True)
        ]
        return [chapter for chapter in planned if chapter.moment or chapter.share >= 1]

    def opened_wide(self, chapter: Chapter) -> list[Chapter]:
        """A scene of several shots opens on its widest set-up, even if that was shot later."""
        if chapter.share < 3 * self.typical or chapter.moment or not chapter.least:
            return [chapter]
        setups, sizes = self.order.setup_of[chapter.footage], breadth(self.state.collection)[chapter.footage]
        numbers = np.unique(setups, return_inverse=True)[1]
        sizes = (np.bincount(numbers, sizes) / np.bincount(numbers))[numbers]
        is_wide = setups == setups[sizes.argmax()]
        if sizes.max() < np.percentile(sizes, 25) + _WIDER_SIZES or is_wide[0]:
            return [chapter]
        # A wide shot of anywhere else, such as the finished thing at work, would give the ending away.
        looks = self.state.collection.look[chapter.footage]
        if (
            self.state.collection.model.picture.compare(looks[~is_wide], looks[is_wide][is_wide.sum() // 2])[
                0
            ].mean()
            < 0.5
        ):
            return [chapter]
        wide, rest = (self._chapter(chapter.scene, chapter.footage[part]) for part in (is_wide, ~is_wide))
        if wide.easy_frames < self.typical or rest.easy_frames < chapter.share - self.typical:
            return [chapter]
        wide = replace(wide, establishes=True, least=self.least, share=self.typical, most_frames=self.typical)
        return [wide, replace(rest, least=self.least, share=chapter.share - self.typical)]

    def _kept(
        self, chapters: Sequence[Chapter], scenes: Numbers, events: Numbers, weights: NDArray
    ) -> NDArray[np.bool_]:
        """[chapters]: those of each event's best scene, and of as many more as there are shots for."""
        best_first = sorted(set(scenes), key=lambda scene: -weights[scenes == scene].sum())
        event_of = dict(zip(scenes, events, strict=True))
        kept = {chapter.scene for chapter in chapters if chapter.moment}
        bests = {event_of[scene]: scene for scene in reversed(best_first)}
        bare = [bests[event] for event in sorted(set(events) - {event_of[scene] for scene in kept})]
        # Without room for every event, those that are shown still span the day.
        room = min(len(bare), max(self.spare // self.least, self.spare > 0))
        picked = [bare[round(at)] for at in np.linspace(0, len(bare) - 1, room)]
        kept |= set(picked if room != 1 else [min(bare, key=best_first.index)])
        shots = self.total / self.typical
        room = len(best_first) if len(best_first) <= min(shots, 8) else int(shots / _SHOTS_A_SCENE)
        more = min(room - len(kept), self.spare // self.typical - len(picked))
        return np.isin(scenes, [*kept, *[scene for scene in best_first if scene not in kept][: max(0, more)]])

    def _chapter(
        self, scene: int, footage: Numbers, last_setup: int = NO_SETUP, next_setup: int = NO_SETUP
    ) -> Chapter:
        order, section, rate = self.order, self.section, float(self.state.rate)
        starts = footage[self._room.frames[footage] >= min(section.shortest, self.least)]
        usual, held = (np.minimum(self._room.frames[starts], most) for most in (self.typical, self._held))
        if self.hole.frames is None:  # more shots come from cutting each one short
            counted, brief = (
                np.full(len(starts), self.typical),
                np.minimum(usual, max(section.shortest, self.typical // 2)),
            )
            easy, most = (
                Reach(order, starts, frames / rate, counted, next_setup) for frames in (usual, brief)
            )
        else:
            easy, most = (Reach(order, starts, frames / rate, frames, next_setup) for frames in (usual, held))
        limits = [
            float(reach.after(-math.inf, last_setup - (last_setup == NO_SETUP))) for reach in (easy, most)
        ]
        best = np.percentile(self._merit[starts], 85) if len(starts) else 0
        weight = math.sqrt(limits[0] / self.typical) * math.exp(best / _QUALITY_NATS)
        event = int(order.event_of[(order.scene_of == scene).argmax()])
        return Chapter(scene, event, footage, starts, easy, most, limits[0], max(limits), weight)


def shares_of(total: float, weights: NDArray, limits: Sequence[NDArray]) -> NDArray[np.float64]:
    """By weight, as far as the first limits allow, then as far as the next, until all is given out."""
    weights, given = weights.clip(1e-6), np.zeros(len(weights))
    for limit in limits:
        room = (limit - given).clip(0)
        levels = np.sort(np.append([0], room / weights))  # at each, one more is full
        totals = np.minimum(levels[:, None] * weights, room).sum(axis=1)
        given += np.minimum(np.interp(total - given.sum(), totals, levels) * weights, room)
    return given
