"""One hole in the picture as sections for the search: freely chosen shots, and the moments between them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.edit import JUMP_CUT, Why
from otio_filmgpt.jobs.assemble.chronology import WHOLE_DAY, Chapter, Day, Supply, Window, shares_s
from otio_filmgpt.jobs.assemble.moments import Moment
from otio_filmgpt.search.constraints import thrifty
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.search.room import Room
from otio_filmgpt.search.search import fullest, search
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Slot, Term
from otio_filmgpt.search.song import Song
from otio_filmgpt.search.state import State

_SCRAP_NATS = -20.0
_BEAT_S = 1.1  # the slowest


@dataclass(frozen=True)
class Hole:
    """A run of the timeline to fill. It has either a length in `frames` or a number of `shots`."""

    at_frame: int = 0
    frames: int | None = None
    shots: int = 0
    moments: tuple[Moment, ...] = ()
    following: ContextShot | None = None  # the kept shot that comes after it
    window: Window = WHOLE_DAY  # the capture times between its neighbours'

    def lacks(self, shots: tuple[Shot, ...]) -> int:
        return self.shots - len(shots) if self.frames is None else self.frames - sum(s.frames for s in shots)


def fill(
    state: State,
    hole: Hole,
    section: Section,
    song: Song | None,
    day: Day | None,
    done: Callable[[State], bool],
) -> State:
    """As full as the footage allows. `done` stops the freely chosen shots early."""
    if song:
        section = song.under(section, state, hole.at_frame + (hole.frames or 0))
    # Choosing freely leaves scraps between the shots. If that runs the footage out, try again without.
    attempts = (
        _Layout(state, replace(hole, window=window), section, is_thrifty, song, day, done)
        for window in dict.fromkeys([hole.window, WHOLE_DAY])
        for is_thrifty in (False, True)[: 1 + bool(hole.frames or day)]
    )
    return fullest(
        (search(state, attempt.sections()) for attempt in attempts),
        lambda made: 0 if done(made) else hole.lacks(made.shots[len(state.shots) :]),
    )


@dataclass
class _Layout:
    """Lengths are frames of the timeline. Where shots are counted instead, each counts as a typical one."""

    start: State
    hole: Hole
    section: Section
    is_thrifty: bool
    song: Song | None
    day: Day | None
    done: Callable[[State], bool]

    def __post_init__(self) -> None:
        self.rate, self.typical = float(self.start.rate), self.section.typical(self.start)
        self.least = self.typical if self.hole.frames is None else self.section.shortest  # that a shot costs
        moments = self.hole.moments
        # Without a day's order, moments are spread evenly, with half a space at each end.
        self.chapters = [
            *(Chapter(1 if n else 0.5, moment) for n, moment in enumerate(moments)),
            Chapter(0.5),
        ]
        if self.day:
            room = self._spare(self.start, moments) // self.least
            self.chapters = self.day.chapters(self._offered(self.start), self.hole.window, moments, room)

    def sections(self) -> Iterator[Callable[[State], Section]]:
        for number, chapter in enumerate(self.chapters):
            yield partial(self._free, number)
            if chapter.moment:
                yield partial(self._moment, number, chapter.moment)

    def _free(self, number: int, opening: State) -> Section:
        """It runs until it has had its share, and the later chapters can supply the rest."""
        chapter, coming = self.chapters[number], self._coming(number)
        supplies, spare = self._supplies(opening, number), self._spare(opening, coming)
        until = spare - self.rate * shares_s(spare / self.rate, self.chapters[number:], supplies)[0]
        later_easy, later_most = (self.rate * sum(each[n] for each in supplies[1:]) for n in (0, 1))

        def is_needed(state: State, slot: Slot) -> bool:
            return self._spare(state, coming) - later_most > 1e-6 or (chapter.required and not slot.made)

        def within_share(state: State, slot: Slot) -> Iterator[Slot]:
            spare = self._spare(state, coming)
            room, wanted, vital = spare - self._promised(number), spare - until, spare - later_most
            if room < (self.least if later_most else 1) or self.done(state):
                return
            if wanted < self.typical / 2 and not is_needed(state, slot):
                return
            wanted = max(wanted, vital, self.least)
            if wanted <= max(3 * self.typical, slot.longest):
                slot = slot.judged(*self._lead(state, chapter, is_last=not later_most))
            if self.hole.frames is not None:
                reach = max(wanted + min(wanted, self.typical) / 3, self.least + _BEAT_S * self.rate)
                longest = min(slot.longest, round(reach)) if later_most else slot.longest
                slot = replace(slot, remaining=room, shortest=min(slot.shortest, room), longest=longest)
            if self.day:
                needs_s, window = (
                    (wanted / self.rate, max(vital, 0) / self.rate),
                    self._window(state, chapter),
                )
                yield from self.day.due(state, slot, self._offered(state), window, *needs_s)
            else:
                yield slot

        def leaves_to_others(state: State, slot: Slot, shot: Shot) -> bool:
            others_can = not is_needed(state, slot) and self._spare(state, coming) <= later_easy + 1e-6
            return bool(self.day) and others_can and JUMP_CUT in shot.why.faults

        constraints = (thrifty, within_share) if self.is_thrifty else (within_share,)
        at_frame, left = self._at_frame(opening), self.hole.frames and self._spare(opening, ())
        return self.section.ruled(*constraints, at_frame=at_frame, frames=left, ends_before=leaves_to_others)

    def _moment(self, number: int, moment: Moment, state: State) -> Section:
        """It may run a little long or short, to reach a beat or to leave no scrap of the hole."""
        frames, at_frame = moment.frames, self._at_frame(state)
        if self.hole.frames is not None:
            spare = self._spare(state, self._coming(number))
            room = max(0, spare - self._promised(number))
            may_shrink = (
                room and self.rate * sum(s.most_s for s in self._supplies(state, number + 1)) > spare - 1
            )
            lengths = np.arange(moment.fewest if may_shrink else frames, min(moment.most, frames + room) + 1)
            left = room + frames - lengths
            merit = _SCRAP_NATS * ((left > 0) & (left < self.least))
            merit -= state.weights.length * np.abs(np.log(lengths / frames))
            if self.song:
                merit += self.song.on_beat(at_frame + lengths, self.hole.at_frame + self.hole.frames)
            frames = int(lengths[merit.argmax()])
        shot = Shot(
            state.collection.takes[moment.take_number],
            moment.start_frame,
            frames,
            state.rate,
            why=Why(must=True),
        )
        return replace(self.section, fixed=shot, at_frame=at_frame)

    def _lead(self, state: State, chapter: Chapter, is_last: bool) -> list[Term]:
        """Near a settled shot, keep off footage that would jump with it."""
        following = self.hole.following if is_last else None
        if moment := chapter.moment:
            following = ContextShot.of(
                state.collection, moment.take_number, moment.start_frame, moment.start_frame + 1
            )
        if following is None:
            return []
        jumps = state.jumps_with(ContextShot(following.take, following.steps[:1]))
        return [Term("lead", shown=-state.weights.jump_ahead * jumps)]

    def _at_frame(self, state: State) -> int:
        return state.shots[-1].until_frame if len(state.shots) > len(self.start.shots) else self.hole.at_frame

    def _coming(self, number: int) -> tuple[Moment, ...]:
        return tuple(filter(None, (chapter.moment for chapter in self.chapters[number:])))

    def _spare(self, state: State, coming: tuple[Moment, ...]) -> int:
        """What the moments that are still to come leave for freely chosen shots."""
        if self.hole.frames is None:
            return (self.hole.shots - len(state.shots) + len(self.start.shots) - len(coming)) * self.typical
        return self.hole.at_frame + self.hole.frames - self._at_frame(state) - sum(m.frames for m in coming)

    def _promised(self, number: int) -> int:
        return self.least * sum(chapter.required for chapter in self.chapters[number + 1 :])

    def _window(self, state: State, chapter: Chapter) -> Window:
        """The edit never goes back before the latest time that it has shown. Only a moment can be earlier."""
        assert self.day
        latest = state.shots[len(self.start.shots) :][-len(self.hole.moments) - 1 :]
        ends_s = (float(self.day.time_s(state.stretch(shot).take_number, shot.end_frame)) for shot in latest)
        return max(chapter.window[0], self.hole.window[0], *ends_s), chapter.window[1]

    def _supplies(self, state: State, number: int) -> list[Supply]:
        chapters = self.chapters[number:]
        if self.day is None:
            return [Supply(*[max(self._spare(state, self._coming(number)), 1) / self.rate] * 2)] * len(
                chapters
            )
        offered, shortest_s = self._offered(state), self.least / self.rate
        return [
            self.day.supply(offered & bool(c.weight), self._window(state, c), shortest_s) for c in chapters
        ]

    def _offered(self, state: State) -> NDArray[np.bool_]:
        """The free steps, less the scraps that no shot fits in."""
        shortest = min(self.section.shortest, self.hole.frames or self.section.shortest)
        room, offered = Room(state, Slot(0, shortest, shortest, state.free)), np.zeros_like(state.free)
        for ahead in range(math.ceil(shortest / self.rate * state.collection.rate_hz)):
            offered[room.anchors + np.minimum(ahead, room.steps[room.anchors] - 1)] = True
        return offered
