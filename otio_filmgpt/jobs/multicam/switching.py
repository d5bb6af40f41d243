"""The paper's section 5.3: the decoder, allowed only the frames that are due on the event's clock."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.arrays import runs
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.jobs.multicam.event import Event
from otio_filmgpt.jobs.multicam.lookahead import Lookahead
from otio_filmgpt.search.section import Decoder
from otio_filmgpt.search.shot import Request, Style
from otio_filmgpt.search.state import History

_MOST_REGRET = 5.0  # nats that FilmGPT may give up for the sake of one shot's rhythm and grammar
_WINDOW_S = 180
_UNUSED_TERMS = ("usable", "action", "variety")  # the aligned takes leave these to the event's evidence
_RESTED_S = 25.0


@dataclass(frozen=True)
class Brief:
    """What the decoder is held to. Lengths are frames."""

    allowed: NDArray[np.bool_]  # [cameras, frames]
    terms: Mapping[str, NDArray[np.float32]]  # each [cameras, frames]
    moments: NDArray[np.float32]  # [frames]
    paces_s: NDArray[np.float64]  # [frames]
    rested: NDArray[np.float64]  # [frames]: the merit of a camera that has long been off screen
    sound: NDArray[np.float32]  # [steps, sound width]
    shortest: int
    longest: int


@dataclass(frozen=True)
class Switch:
    camera: int
    first: int
    end: int
    terms: dict[str, float]
    notes: dict[str, object]


def switch(event: Event, brief: Brief, seed: int, reporter: Reporter) -> list[Switch]:
    merit = sum(brief.terms.values(), np.zeros(brief.allowed.shape, np.float32))
    switcher, switches = _Switcher(event, brief, seed, reporter), list[Switch]()
    with reporter.progress("Choosing cameras", int(brief.allowed.any(axis=0).sum())) as advance:
        for start, end in runs(brief.allowed.sum(axis=0) > 0):
            part, at = np.s_[..., start:end], start
            ahead = Lookahead(
                merit[part], brief.allowed[part], brief.moments[part], brief.shortest, brief.longest
            )
            while at < end:
                totals = np.stack([ahead.totals(at - start, camera) for camera in range(len(merit))])
                last = switches[-1] if at > start else None
                if last:
                    totals[last.camera] += ahead.staying(brief.moments[at])
                new = switcher.next(at, totals - totals.max())
                if last and last.camera == new.camera:
                    switches[-1] = replace(last, end=new.end)
                else:
                    switches.append(new)
                advance(new.end - at)
                at = new.end
    return switches


class _Switcher:
    """The decoder, over a window of the event. Its work for each shot grows with the footage on offer."""

    def __init__(self, event: Event, brief: Brief, seed: int, reporter: Reporter) -> None:
        self._event, self._brief = event, brief
        self._frames = brief.longest + math.ceil(_WINDOW_S * event.rate)
        self._first = 0
        self._left_at = np.full(
            len(brief.allowed), -np.inf
        )  # the frame at which each camera was last cut from
        # The beam holds every camera. Sound is not cut, and a cut between cameras is never a jump.
        style = Style(
            float(brief.paces_s[0]),
            beam=len(brief.allowed),
            cuts_sound=False,
            avoids_jump_cuts=False,
            cohesion=None,
            variety=0,
        )
        self._decoder = Decoder(event.aligned(0, self._frames), event.rate, style, seed, reporter)

    def next(self, at: int, totals: NDArray[np.float64]) -> Switch:
        """`totals` [cameras, lengths] is how far each choice falls short of the best."""
        decoder, brief = self._decoder, self._brief
        if at + brief.longest > self._first + self._frames:
            self._move_window(at)
        # The clock alone keeps a frame from coming twice, and a shot may start in the step that one ended in.
        history, cursor = (
            decoder.history,
            replace(decoder.history.context.cursor, pace_s=float(brief.paces_s[at])),
        )
        context = replace(history.context, cursor=cursor)
        decoder.history = replace(history, free=np.ones_like(history.free), context=context)
        request = self._request(at, np.where(totals >= -_MOST_REGRET, totals, -np.inf))
        shot = decoder.candidates(request)[0]
        decoder.accept(shot, request.sound)
        camera, end = decoder.collection.takes.index(shot.take), at + shot.frames
        self._left_at[camera] = end
        shown = {
            name: round(float(term[camera, at:end].sum()), 3) + 0.0 for name, term in brief.terms.items()
        }
        terms = {name: value for name, value in shot.terms.items() if name not in _UNUSED_TERMS}
        return Switch(camera, at, end, terms, {"opening": shot.notes.get("opening", {}), "evidence": shown})

    def _request(self, at: int, totals: NDArray[np.float64]) -> Request:
        collection, rate, due = self._decoder.collection, self._event.rate, at - self._first
        best, lengths = totals.max(axis=1), np.flatnonzero(np.isfinite(totals).any(axis=0))
        anchors = [
            int(collection.touching(int(c), due, due + 1).start) for c in np.flatnonzero(np.isfinite(best))
        ]
        rested = np.minimum((at - self._left_at) / float(rate) / _RESTED_S, 1)
        steps = (math.ceil(frame / rate * collection.rate_hz) for frame in (at, at + int(lengths[-1])))

        def cut_merit(anchor: int, frames: NDArray[np.int64]) -> NDArray[np.float64]:
            return totals[collection.take_of[anchor], frames] - best[collection.take_of[anchor]]

        return Request(
            int(lengths[0]),
            int(lengths[-1]),
            only=np.isin(np.arange(len(collection)), anchors),
            start_frames=dict.fromkeys(anchors, due),
            evidence={
                "event": np.nan_to_num(best, neginf=0)[collection.take_of],
                "rested": self._brief.rested[at] * (rested - 1)[collection.take_of],
            },
            cut_merit=cut_merit,
            sound=self._brief.sound[next(steps) : next(steps) + 2],
        )

    def _move_window(self, at: int) -> None:
        decoder, old = self._decoder, self._decoder.history
        self._first, decoder.collection = at, self._event.aligned(at, at + self._frames)
        history = History.start(decoder.collection, None)
        for seen in old.recent:  # so that the new steps know how they stand to these shots
            history = history.following(seen)
        decoder.history = replace(history, context=old.context)
