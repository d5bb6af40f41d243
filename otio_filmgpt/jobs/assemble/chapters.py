"""A plan as sections for the search. Each chapter's share is worked out again when the edit reaches it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.edit import Why
from otio_filmgpt.jobs.assemble.moments import Moment
from otio_filmgpt.jobs.assemble.plan import Chapter, ScenePlanner, shares_of
from otio_filmgpt.search.constraints import (
    costly_jump_cut,
    never_jumps,
    no_clipped_word,
    no_jump_cut,
    thrifty,
)
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.search.moment_terms import wide
from otio_filmgpt.search.room import Room
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Nats, Slot, Term
from otio_filmgpt.search.song import Song
from otio_filmgpt.search.state import State

CLOSING_S = 2.5  # the least that the last shot is held
_SCRAP_NATS = -20.0
_VITAL = 10  # times the cost of other seconds, for those that no later scene can make up
_OWED = 0.6  # of a shot, to each later scene, so that overruns do not squeeze it to a flash
_BAR_S = 2.2  # that a scene may run over, to reach a downbeat


@dataclass(frozen=True)
class Chapters:
    planner: ScenePlanner
    chapters: Sequence[Chapter]
    song: Song | None
    done: Callable[[State], bool]  # stops the freely chosen shots early

    def sections(self) -> Iterator[Callable[[State], Section]]:
        for number, chapter in enumerate(self.chapters):
            if chapter.share:
                yield partial(self._free, number)
            if chapter.moment:
                yield partial(self._moment, number, chapter.moment)

    def _free(self, number: int, opening: State) -> Section:
        """It runs until it has had its share, and the later chapters can supply the rest."""
        planner, chapter, typical = self.planner, self.chapters[number], self.planner.typical
        hole, order, rate = planner.hole, planner.order, float(opening.rate)
        spare, at_frame = self._spare(opening, number), self._at_frame(opening)
        later_most, promised = self._later_most(number), self._promised(number)
        share, is_exact = self._share(number, spare, at_frame)

        def in_order(state: State, slot: Slot) -> Iterator[Slot]:
            left = self._spare(state, number)
            room, vital = left - promised, left - later_most
            wanted = max(min(share - (spare - left), room), vital)
            is_needed = vital > 1e-6 or (chapter.least and not slot.made) or (is_exact and wanted > 0)
            if room < (planner.least if later_most else 1) or self.done(state):
                return
            if (wanted < typical / 2 and not is_needed) or (chapter.establishes and slot.made):
                return
            now_s = -math.inf
            for shot in slot.made if order.intercuts else slot.made[-1:]:
                step = state.collection.touching(*state.stretch(shot)).start
                if order.intercuts:
                    slot = slot.starting(
                        (order.setup_of != order.setup_of[step]) | (order.clock_s > order.clock_s[step])
                    )
                else:
                    now_s = order.clock_s[step] + order.speed[step] * shot.frames / rate
                    slot = slot.starting(order.clock_s >= now_s - 1e-6)
            needs = (wanted, wanted) if is_exact else (wanted - typical / 3 * (stretch == 1), vital)
            slot = slot.judged(
                *self._spread(chapter, now_s, wanted, *needs),
                *self._lead(state, chapter, slot, wanted, later_most),
            )
            if not slot.made and (share >= 2 * typical or at_frame == 0 or chapter.establishes):
                slot = slot.judged(wide(state))
            if hole.ends_edit and number == len(self.chapters) - 1 and not chapter.moment:
                slot = slot.judged(*self._closing(state, slot, left))
            # A scene would rather open on a jump cut than be left out.
            rule = no_jump_cut if chapter.least and not slot.made else never_jumps
            for timed in self._timed(
                slot, round(wanted) if is_exact else room, wanted if later_most else math.inf
            ):
                yield from (costly_jump_cut if order.allows_jumps else rule)(state, timed)

        # Where set-ups are few, every shot is held a little longer, and not just the last one very long.
        stretch = max(1, share / max(chapter.easy_frames, 1)) if hole.frames else 1
        # Whole phrases hold out longer than a chapter's share does. A song needs to know what is left of it.
        rules, own = planner.section.constraints, (*[thrifty] * order.thrifty, in_order)
        pace_at = planner.section.pace_at or (lambda _: opening.pace_s)
        return replace(
            planner.section,
            constraints=(*own, *rules) if self.song else (*rules, *own),
            at_frame=at_frame,
            frames=hole.frames and hole.at_frame + hole.frames - at_frame,
            footage=np.isin(np.arange(len(opening.free)), chapter.footage, kind="table"),
            pace_at=lambda frame: stretch * pace_at(frame),
        )

    def _share(self, number: int, spare: int, at_frame: int) -> tuple[float, bool]:
        """Its part of what is left, and whether that must be exact, as it ends where the song changes."""
        planned, easy, most, may_grow = np.array(
            [(c.share, c.easy_frames, c.most_frames, not c.is_full) for c in self.chapters[number:]]
        ).T
        limits = [frames * may * (planned > 0) for may in (may_grow, 1) for frames in (easy, most)]
        share = shares_of(spare, planned, [planned, *limits])[0]
        if not self.song or self.chapters[number].moment or self.chapters[number].establishes:
            return share, False
        low = max(share / 2, self.planner.least, spare - self._later_most(number) / 1.3)
        growth = 1.6 if may_grow[0] else 1.1  # the largest scene must not take over to reach a chorus
        high = min(growth * share, most[0] / 1.15, spare - self._promised(number) - self.planner.least)
        near = [frame - at_frame for frame in self.song.changes if low <= frame - at_frame <= high]
        return min(near, key=lambda frames: abs(frames - share), default=share), bool(near)

    def _timed(self, slot: Slot, room: int, wanted: float) -> Iterator[Slot]:
        """The shot may use up `room`, but runs far past its chapter's share only to finish a phrase."""
        planner = self.planner
        if planner.hole.frames is None:
            yield slot
            return
        slack = _BAR_S * float(planner.state.rate) if self.song else min(wanted, planner.typical) / 3
        slot = replace(slot, remaining=room, shortest=min(slot.shortest, room))
        yield replace(slot, longest=round(min(slot.longest, max(wanted, planner.least) + slack)))
        yield from [slot] * bool(slot.pauses and not slot.made)

    def _spread(
        self, chapter: Chapter, now_s: float, wanted: float, fair: float, vital: float
    ) -> Iterator[Term]:
        """A scene's shots should span it, and leave enough of it ahead for the shots to come.

        It should still give `fair` frames. Without `vital` ones, the whole edit would fall short.
        """
        planner, order, state = self.planner, self.planner.order, self.planner.state
        typical, rate, possible = planner.typical, float(state.rate), float(chapter.most.after(now_s))

        def shortfall(frames: Nats) -> Nats:
            unfair, lost = ((min(needed, possible) - frames).clip(0) for needed in (fair, vital))
            return -state.weights.shortfall / rate * (unfair + _VITAL * lost)

        def ending(step: int, frames: NDArray[np.int64]) -> Nats:
            """Only what this length loses beyond what its start already has."""
            later = chapter.most.after(
                order.clock_s[step] + order.speed[step] * frames / rate, order.setup_of[step]
            )
            return shortfall(later + (typical if planner.hole.frames is None else frames)) - short[step]

        short, due = np.zeros((2, len(state.free)))
        short[chapter.starts] = shortfall(chapter.most.totals.clip(0))
        yield Term("shortfall", start=short, length=ending)
        if not (order.thrifty or order.intercuts) and (
            wanted > 1.5 * typical or now_s > -math.inf
        ):  # a lone shot may be any
            ahead = float(chapter.easy.after(now_s))
            stride = max(0.0, ahead - 1.3 * wanted) / (max(1, wanted / typical) + 1)
            passed = ahead - chapter.easy.after(order.clock_s[chapter.starts])
            due[chapter.starts] = (np.abs(passed - stride) / max(stride, typical) - 1).clip(0, 6)
            yield Term("due", start=-state.weights.due * due)

    def _lead(
        self, state: State, chapter: Chapter, slot: Slot, wanted: float, later_most: float
    ) -> Iterator[Term]:
        """Near a settled shot, keep off footage that would jump with it."""
        following = None if later_most else self.planner.hole.following
        if chapter.moment:
            following = ContextShot.of(state.collection, *chapter.moment.stretch(state))
        if following and wanted <= 3 * self.planner.typical:
            jumps = state.jumps_with(ContextShot(following.take, following.steps[:1]))
            yield Term("lead", shown=-state.weights.jump_ahead * jumps)

    def _closing(self, state: State, slot: Slot, left: int) -> Iterator[Term]:
        """The last shot is held, and is better wide. A phrase that would spoil the ending is not taken."""
        planner, cost = self.planner, -np.inf if slot.pauses else _SCRAP_NATS
        held, is_counted = min(self._closing_frames, planner.total), planner.hole.frames is None

        def nats(step: int, frames: NDArray[np.int64]) -> Nats:
            if is_counted:
                return np.where(frames < held, cost, 0)
            end_s = planner.order.clock_s[step] + planner.order.speed[step] * frames / float(state.rate)
            is_last = self.chapters[-1].most.after(end_s, planner.order.setup_of[step]) == 0
            too_soon = is_last & bool(slot.pauses) & (frames < left) & (left <= slot.longest)
            return np.where(too_soon | (np.where(frames < left, left - frames, frames) < held), cost, 0)

        if not is_counted or left <= planner.typical:
            # Starts are chosen before lengths, so those with too little room for the ending must lose early.
            needed = held if is_counted else left * (left < held + slot.shortest)
            cramped = Room(state, slot).frames < needed if needed else None
            yield Term("closing", start=None if cramped is None else _SCRAP_NATS * cramped, length=nats)
        if left <= 1.5 * planner.typical:
            yield wide(state)

    def _moment(self, number: int, moment: Moment, state: State) -> Section:
        """It may run a little long or short, to reach a beat or to leave no scrap of the hole."""
        planner, frames, at_frame = self.planner, moment.frames, self._at_frame(state)
        if planner.hole.frames is not None:
            spare = self._spare(state, number)
            room, may_shrink = max(0, spare - self._promised(number)), self._later_most(number) > spare - 1
            fewest = moment.fewest if may_shrink and room else frames
            lengths = np.arange(fewest, min(moment.most, frames + room) + 1)
            left = room + frames - lengths
            merit = _SCRAP_NATS * ((left > 0) & ((left < planner.least) | (not self._later_most(number))))
            merit -= state.weights.length * np.abs(np.log(lengths / frames))
            if self.song:
                merit += self.song.on_beat(at_frame + lengths, planner.hole.at_frame + planner.hole.frames)
            frames = int(lengths[merit.argmax()])
        shot = Shot(
            state.collection.takes[moment.take_number],
            moment.start_frame,
            frames,
            state.rate,
            why=Why(must=True),
        )
        # The user asked for this very shot, so it is heard even if it breaks into speech.
        rules = (no_jump_cut,) if self.song else (no_clipped_word, no_jump_cut)
        return replace(planner.section, constraints=rules, fixed=shot, at_frame=at_frame)

    @property
    def _closing_frames(self) -> int:
        planner = self.planner
        return min(max(math.ceil(CLOSING_S * planner.state.rate), planner.typical), planner.section.longest)

    def _at_frame(self, state: State) -> int:
        has_begun = len(state.shots) > len(self.planner.state.shots)
        return state.shots[-1].until_frame if has_begun else self.planner.hole.at_frame

    def _spare(self, state: State, number: int) -> int:
        """What the moments of this chapter and the later ones leave for freely chosen shots."""
        planner = self.planner
        used = self._at_frame(state) - planner.hole.at_frame
        if planner.hole.frames is None:
            used = (len(state.shots) - len(planner.state.shots)) * planner.typical
        return planner.total - used - sum(planner.cost(c.moment) for c in self.chapters[number:] if c.moment)

    def _later_most(self, number: int) -> float:
        return sum(chapter.most_frames for chapter in self.chapters[number + 1 :] if chapter.share)

    def _promised(self, number: int) -> int:
        """What must be left for the later scenes, the closing shot among them."""
        later, last = self.chapters[number + 1 :], self.chapters[-1]
        least = [c.least and max(c.least, _OWED * min(c.share, self.planner.typical)) for c in later]
        if least and self.planner.hole.frames and self.planner.hole.ends_edit and not last.moment:
            least[-1] = max(least[-1], min(last.most_frames, self._closing_frames, self.planner.spare / 2))
        return math.ceil(sum(least))
