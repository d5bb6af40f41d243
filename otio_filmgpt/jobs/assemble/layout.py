"""Cutting one unbroken run of shots. Each of a job's demands becomes a part of the decoder's next request."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.jobs.assemble.chronology import WHOLE_DAY, Day, Leg, Need, Supply, Window, shares_s
from otio_filmgpt.jobs.assemble.moments import Moment
from otio_filmgpt.search.room import Rules, Strictness
from otio_filmgpt.search.section import JUMP_CUT, Decoder
from otio_filmgpt.search.shot import Request, Shot
from otio_filmgpt.search.song import Song
from otio_filmgpt.search.state import Seen

_JUMP_AHEAD = -8.0  # nats, for footage that would jump with the settled shot that comes soon
_ENERGY_WEIGHT = 3.0
_LENGTH_WEIGHT = 3.0
_PACE_WEIGHT = 4.0  # more than the decoder's own hold on the length that it drew
_FREE_LOG_LENGTH = 0.45  # on each side of the song's pace
_SCRAP = -20.0
_BEAT_S = 1.1  # the slowest

Done = Callable[[list[Shot]], bool]


@dataclass(frozen=True)
class Passage:
    """It has either a length in `frames` or a number of `shots`."""

    at_frame: int = 0
    frames: int | None = None
    shots: int = 0
    moments: tuple[Moment, ...] = ()
    following: Seen | None = None  # the kept shot that comes after it
    window: Window = WHOLE_DAY  # the capture times between its neighbours'

    def lacks(self, shots: Sequence[Shot]) -> int:
        return self.shots - len(shots) if self.frames is None else self.frames - sum(s.frames for s in shots)


@dataclass(frozen=True)
class Brief:
    """What holds for every passage of an edit."""

    decoder: Decoder
    request: Request
    song: Song | None
    day: Day | None
    done: Done  # stops the freely chosen shots early

    def cut(self, passage: Passage) -> list[Shot]:
        """As full as the footage allows."""
        # Choosing freely leaves scraps between the shots. If that runs the footage out, try again without.
        tries = [(passage, thrifty) for thrifty in (False, True)[: 1 + bool(passage.frames or self.day)]]
        if passage.window != WHOLE_DAY:
            tries += [(replace(passage, window=WHOLE_DAY), thrifty) for _, thrifty in tries]
        start, results = self.decoder.history, []
        for tried, thrifty in tries:
            self.decoder.history = start
            shots = _Attempt(self, tried, replace(self.request, thrifty=thrifty)).run()
            results.append((shots, self.decoder.history))
            if not passage.lacks(shots) or self.done(shots):
                break
        shots, self.decoder.history = min(results, key=lambda result: passage.lacks(result[0]))
        return shots


def typical(decoder: Decoder, request: Request) -> int:
    """The frames of a usual shot."""
    return min(max(round(decoder.style.pace_s * decoder.rate), request.shortest), request.longest)


class _Attempt:
    """Lengths are timeline frames. Where shots are counted instead, each counts as a typical one."""

    def __init__(self, brief: Brief, passage: Passage, request: Request) -> None:
        self.brief, self.passage, self.request, self.decoder = brief, passage, request, brief.decoder
        self.rate = float(self.decoder.rate)
        self.typical = typical(self.decoder, request)
        self.least = self.typical if passage.frames is None else request.shortest  # that a shot can cost
        self.shots: list[Shot] = []
        self.at_frame, self.now_s = passage.at_frame, passage.window[0]
        # What the moments leave for freely chosen shots.
        self.spare = (passage.shots - len(passage.moments)) * self.typical
        if passage.frames is not None:
            self.spare = passage.frames - sum(moment.frames for moment in passage.moments)

    def run(self) -> list[Shot]:
        moments = self.passage.moments
        if self.brief.day:
            legs = self.brief.day.legs(
                self._offered(), self.passage.window, moments, self.spare // self.least
            )
        else:  # moments are spread evenly, with half a space at each end
            legs = [Leg(1 if number else 0.5, moment) for number, moment in enumerate(moments)] + [Leg(0.5)]
        for number, leg in enumerate(legs):
            offered = self._offered()
            supplies = [self._supply(offered, each) for each in legs[number:]]
            share = self.rate * shares_s(self.spare / self.rate, legs[number:], supplies)[0]
            later = Supply(*(sum(getattr(s, name) for s in supplies[1:]) for name in ("easy_s", "most_s")))
            promised = self.least * sum(each.required for each in legs[number + 1 :])
            self._cut_leg(leg, share, later, promised)
            if leg.moment:
                self._place(leg.moment, promised, later.most_s * self.rate > self.spare - 1)
        return self.shots

    def _cut_leg(self, leg: Leg, share: float, later: Supply, promised: int) -> None:
        """Until it has had its share, and the `later` legs can supply the rest."""
        until, first, is_last = self.spare - share, len(self.shots), not later.most_s
        while (room := self.spare - promised) > 0 and not self.brief.done(self.shots):
            wanted, vital = self.spare - until, self.spare - later.most_s * self.rate
            needed = vital > 1e-6 or (leg.required and len(self.shots) == first)
            if not needed and wanted < self.typical / 2:
                break
            if room < self.least and not is_last:
                break
            wanted = max(wanted, vital, self.least)
            request = self._leading_on(self._with_song(), leg, wanted, is_last)
            if self.passage.frames is not None:
                # A duration shorter than the shortest shot still gets its one shot.
                request = replace(request, remaining=room, shortest=min(request.shortest, room))
                if not is_last:
                    longest = max(wanted + min(wanted, self.typical) / 3, self.least + _BEAT_S * self.rate)
                    request = replace(request, longest=min(request.longest, round(longest)))
            shot = self._best(request, leg, wanted, max(vital, 0))
            others_can = not needed and self.spare <= later.easy_s * self.rate + 1e-6
            if shot is None or (shot.notes.get(JUMP_CUT) and others_can and self.brief.day):
                break
            self._add(shot, request)
            self.spare -= self.typical if self.passage.frames is None else shot.frames

    def _best(self, request: Request, leg: Leg, wanted: float, vital: float) -> Shot | None:
        requests = [request]
        if day := self.brief.day:
            need, jumps = Need(wanted / self.rate, vital / self.rate), self.decoder.history.jumps
            requests = day.steered(request, self._offered(), jumps, self._window(leg), need)
        return next((shot for each in requests for shot in self.decoder.candidates(each)), None)

    def _with_song(self) -> Request:
        """The request for a shot that starts here, with the network told the pace that the song asks for."""
        song, request, history, at_frame = self.brief.song, self.request, self.decoder.history, self.at_frame
        if song is None:
            return request
        pace_s = song.pace_s(at_frame, self.decoder.style.pace_s)
        cursor = replace(history.context.cursor, pace_s=pace_s)
        self.decoder.history = replace(history, context=replace(history.context, cursor=cursor))
        action = self.decoder.collection.action
        liveliness = np.searchsorted(np.sort(action), action) / len(action) - 0.5

        def merit(anchor: int, frames: NDArray[np.int64]) -> NDArray[np.float64]:
            """The network takes several shots to change its rhythm, and a chorus does not wait."""
            astray = np.abs(np.log(frames / (pace_s * self.rate))) - _FREE_LOG_LENGTH
            own = request.cut_merit(anchor, frames) if request.cut_merit else 0
            return own + self._on_beat(frames) - _PACE_WEIGHT * astray.clip(0)

        return replace(
            request,
            evidence={"energy": _ENERGY_WEIGHT * song.energy(at_frame) * liveliness},
            cut_merit=merit,
            sound=song.sound(at_frame, self.passage.frames or 0),
        )

    def _on_beat(self, frames: NDArray[np.int64]) -> NDArray[np.float64]:
        """Nats for a shot of each length that starts here."""
        if self.brief.song is None:
            return np.zeros(len(frames))
        end_frame = self.passage.at_frame + (self.passage.frames or 0)
        return self.brief.song.cut_merit(self.at_frame + frames, end_frame)

    def _leading_on(self, request: Request, leg: Leg, wanted: float, is_last: bool) -> Request:
        """Near a settled shot, keep off footage that would jump with it."""
        collection, following = self.decoder.collection, self.passage.following if is_last else None
        if moment := leg.moment:
            step = collection.touching(moment.take_number, moment.start_frame, moment.start_frame + 1).start
            take = collection.takes[moment.take_number]
            following = Seen(take, np.array([step - collection.first_step[moment.take_number]]))
        if following is None or wanted > max(3 * self.typical, request.longest):
            return request
        jumps = self.decoder.history.jumps_with(Seen(following.take, following.steps[:1]))
        return replace(request, evidence={**request.evidence, "lead": _JUMP_AHEAD * jumps})

    def _place(self, moment: Moment, promised: int, may_shrink: bool) -> None:
        """The decoder has no choice left, and only scores it."""
        decoder, request, frames = self.decoder, self._with_song(), moment.frames
        collection = decoder.collection
        take = collection.takes[moment.take_number]
        anchor = collection.touching(moment.take_number, moment.start_frame, moment.start_frame + 1).stop - 1
        if self.passage.frames is not None:
            room = max(0, self.spare - promised)
            lengths = np.arange(
                moment.fewest if may_shrink and room else frames, min(moment.most, frames + room) + 1
            )
            left = room + frames - lengths
            merit = _SCRAP * ((left > 0) & (left < self.least)) - _LENGTH_WEIGHT * np.abs(
                np.log(lengths / frames)
            )
            frames = int(lengths[(merit + self._on_beat(lengths)).argmax()])
            self.spare -= frames - moment.frames
        history = decoder.history
        own = np.zeros(len(collection), bool)
        own[collection.steps_of(moment.take_number)] = True
        decoder.history = replace(history, free=own)
        only, starts = np.arange(len(own)) == anchor, {int(anchor): moment.start_frame}
        request = replace(
            request, shortest=frames, longest=frames, only=only, start_frames=starts, thrifty=False
        )
        scored = decoder.candidates(request) or [Shot(take, moment.start_frame, frames)]
        decoder.history = history
        terms = {name: value for name, value in scored[0].terms.items() if name != "chance"}
        self._add(replace(scored[0], terms=terms, notes=scored[0].notes | {"must": True}), request)

    def _add(self, shot: Shot, request: Request) -> None:
        self.decoder.accept(shot, request.sound)
        self.at_frame += shot.frames
        if day := self.brief.day:
            number = self.decoder.collection.takes.index(shot.take)
            self.now_s = max(self.now_s, float(day.time_s(number, shot.end_frame(self.decoder.rate))))
            shot.notes["event"] = int(day.event_of[number]) + 1
        self.shots.append(shot)

    def _window(self, leg: Leg) -> Window:
        return max(leg.window[0], self.now_s), leg.window[1]

    def _supply(self, offered: NDArray[np.bool_], leg: Leg) -> Supply:
        if self.brief.day is None:
            return Supply(*[max(self.spare, 1) / self.rate] * 2)
        if not leg.weight:
            return Supply(0, 0)
        return self.brief.day.supply(offered, self._window(leg), self.least / self.rate)

    def _offered(self) -> NDArray[np.bool_]:
        """The free steps, less the scraps that no shot fits in."""
        history, decoder = self.decoder.history, self.decoder
        if self.brief.day is None:
            return history.free
        shortest = min(self.request.shortest, self.passage.frames or math.inf)
        rules = Rules(
            decoder.collection,
            decoder.rate,
            Request.exactly(int(shortest)),
            history.free,
            history.jumps,
            Strictness(False, False),
        )
        offered = np.zeros_like(history.free)
        for ahead in range(math.ceil(shortest / self.rate * decoder.collection.rate_hz)):
            offered[rules.anchors + np.minimum(ahead, rules.room_steps[rules.anchors] - 1)] = True
        return offered
