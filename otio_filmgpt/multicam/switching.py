"""The paper's section 5.3: the decoder, allowed only the frames that are due on the event's clock."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.decoding.decoder import Decoder
from otio_filmgpt.decoding.shot import Request, Shot
from otio_filmgpt.decoding.stretches import runs
from otio_filmgpt.multicam.lookahead import Lookahead

_MOST_REGRET = 5.0  # nats that FilmGPT may give up for the sake of one shot's rhythm and grammar
_RESTED_S = 20.0
_RESTED_MERIT = 1.5  # for a camera that has been off screen so long, or else two would share the whole event


@dataclass(frozen=True)
class Brief:
    """What the decoder is held to. Lengths are frames."""

    allowed: NDArray[np.bool_]  # [cameras, frames]
    terms: Mapping[str, NDArray[np.float32]]  # each [cameras, frames]
    moments: NDArray[np.float32]  # [frames]
    paces_s: NDArray[np.float64]  # [frames]
    sound: NDArray[np.float32]  # [steps, sound width]
    shortest: int
    longest: int


@dataclass(frozen=True)
class Switch:
    camera: int
    first: int
    end: int
    shot: Shot  # of the camera's aligned take


def switch(decoder: Decoder, brief: Brief) -> list[Switch]:
    """The cut. The decoder's collection holds one aligned take for each camera."""
    merit = sum(brief.terms.values(), np.zeros(brief.allowed.shape, np.float32))
    switches: list[Switch] = []
    with decoder.reporter.progress("Choosing cameras", int(brief.allowed.any(axis=0).sum())) as advance:
        for start, end in runs(brief.allowed.any(axis=0)):
            part = np.s_[..., start:end]
            ahead = Lookahead(
                merit[part], brief.allowed[part], brief.moments[part], brief.shortest, brief.longest
            )
            at = start
            while at < end:
                totals = np.stack([ahead.totals(at - start, camera) for camera in range(len(merit))])
                last = switches[-1] if at > start else None
                if last:
                    totals[last.camera] += ahead.staying(brief.moments[at])
                new = _next(decoder, brief, at, totals - totals.max(), switches)
                if last and last.camera == new.camera:
                    switches[-1] = replace(last, end=new.end)
                else:
                    switches.append(new)
                advance(new.end - at)
                at = new.end
    return switches


def _next(
    decoder: Decoder, brief: Brief, at: int, totals: NDArray[np.float64], earlier: list[Switch]
) -> Switch:
    """`totals` [cameras, lengths] is how far each choice falls short of the best."""
    collection, history = decoder.collection, decoder.history
    totals = np.where(totals >= -_MOST_REGRET, totals, -np.inf)
    best, lengths = totals.max(axis=1), np.flatnonzero(np.isfinite(totals).any(axis=0))
    cameras = np.flatnonzero(np.isfinite(best))
    anchors = [int(collection.touching(camera, at, at + 1).start) for camera in cameras]
    only = np.zeros(len(collection), bool)
    only[anchors] = True
    left_at = {each.camera: each.end for each in earlier[-50:]}
    away_s = (at - np.array([left_at.get(camera, -math.inf) for camera in range(len(best))])) / float(
        decoder.rate
    )
    step = anchors[0] - collection.first_step[cameras[0]]

    def cut_merit(anchor: int, frames: NDArray[np.int64]) -> NDArray[np.float64]:
        return totals[collection.take_of[anchor], frames] - best[collection.take_of[anchor]]

    request = Request(
        int(lengths[0]),
        int(lengths[-1]),
        only=only,
        start_frames=dict.fromkeys(anchors, at),
        evidence={
            "event": np.nan_to_num(best, neginf=0)[collection.take_of],
            "rested": (_RESTED_MERIT * (np.minimum(away_s / _RESTED_S, 1) - 1))[collection.take_of],
        },
        cut_merit=cut_merit,
        sound=brief.sound[step : step + math.ceil(lengths[-1] / decoder.rate * collection.rate_hz) + 2],
    )
    # The clock alone keeps a frame from coming twice, and a shot may start within the step that one ended in.
    context = replace(
        history.context, cursor=replace(history.context.cursor, pace_s=float(brief.paces_s[at]))
    )
    decoder.history = replace(history, free=np.ones_like(history.free), context=context)
    shot = decoder.candidates(request)[0]
    decoder.accept(shot, request.sound)
    camera, end = collection.takes.index(shot.take), at + shot.frames
    shown = {name: round(float(term[camera, at:end].sum()), 3) + 0.0 for name, term in brief.terms.items()}
    return Switch(
        camera, at, end, replace(shot, notes={"opening": shot.notes.get("opening", {}), "evidence": shown})
    )
