"""Choose, trim and order shots from raw footage, from nothing or after an existing timeline."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from statistics import median
from typing import Self

import opentimelineio as otio
from pydantic import model_validator

from otio_filmgpt.decoding.decoder import Decoder, report_faults
from otio_filmgpt.decoding.shot import Request, Shot
from otio_filmgpt.editing.cutting import CuttingJob, prime
from otio_filmgpt.editing.job import option
from otio_filmgpt.editing.values import AbsolutePath, Seconds
from otio_filmgpt.errors import FilmGPTError
from otio_filmgpt.model import Model
from otio_filmgpt.reporter import Reporter
from otio_filmgpt.timeline.append import continued
from otio_filmgpt.timeline.build import build_timeline
from otio_filmgpt.timeline.context import read_context, spend_timeline
from otio_filmgpt.timeline.read import read_timeline, timeline_rate
from otio_filmgpt.timeline.relink import relink
from otio_filmgpt.tokens.sequence import RHYTHM_SHOTS

DEFAULT_SHOTS = 20
MAX_SHOTS = 10_000


class Assemble(CuttingJob):
    """Cut raw footage into an edit: 20 shots, unless told how many or how long."""

    shots: int | None = option(None, "Stop after this many shots.", "N", ge=1, le=MAX_SHOTS)
    duration: Seconds | None = option(None, "Make the edit exactly this long, as 90 or 1:30.", "SECONDS")
    takes: int | None = option(None, "Stop once this many different files are in the edit.", "N", ge=1)
    after: AbsolutePath | None = option(
        None, "Continue a copy of this timeline. Stops count only what is added.", "TIMELINE"
    )

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if self.shots and self.duration:
            raise ValueError("give shots or duration, not both")
        return self

    def edit(self, model: Model, reporter: Reporter) -> otio.schema.Timeline:
        existing = read_timeline(self.after, self.rate) if self.after else None
        collection = self.collection(model, reporter)
        if existing is None or self.after is None:
            decoder = self.decoder(collection, self.timeline_rate(collection), reporter)
            return self._added(decoder)
        folder = self.after.parent
        relink(existing, [take.info.path for take in collection.takes], reporter)
        context = read_context(existing, folder, model, reporter)
        lengths_s = [float(viewed.duration_s) for viewed, _ in context if viewed.clip is not None][
            -2 * RHYTHM_SHOTS :
        ]
        # One or two clips say little about pace, and are often whole takes that were dropped in.
        pace_s = min(max(median(lengths_s), 0.5), 15.0) if len(lengths_s) >= 3 else None
        decoder = self.decoder(
            collection, timeline_rate(existing) or self.timeline_rate(collection), reporter, pace_s
        )
        decoder.history = spend_timeline(
            prime(decoder.history, [seen for _, seen in context]), existing, folder
        )
        return continued(existing, folder, self._added(decoder))

    def _added(self, decoder: Decoder) -> otio.schema.Timeline:
        shots = self._to_duration(decoder) if self.duration else self._to_count(decoder)
        if not shots:
            raise FilmGPTError(
                "there is no shot to cut: no unused stretch of the footage is usable and long enough. "
                "`filmgpt trim` shows what is usable"
            )
        report_faults(shots, decoder.reporter)
        return build_timeline(self.timeline_name, shots, decoder.rate, decoder.collection.details)

    def _enough_takes(self, shots: list[Shot]) -> bool:
        return self.takes is not None and len({shot.take for shot in shots}) >= self.takes

    def _to_count(self, decoder: Decoder) -> list[Shot]:
        count = self.shots or (MAX_SHOTS if self.takes else DEFAULT_SHOTS)
        shots = decoder.run(
            self.request(decoder), lambda shots: len(shots) >= count or self._enough_takes(shots)
        )
        if shots and len(shots) < count and not self._enough_takes(shots):
            decoder.reporter.warn(f"the footage ran out after {_counted(shots, decoder.rate)}")
        return shots

    def _to_duration(self, decoder: Decoder) -> list[Shot]:
        frames = round((self.duration or 0) * decoder.rate)
        if not frames:
            raise FilmGPTError(f"duration: {self.duration} s is less than one frame")
        shots = fill(decoder, self.request(decoder), frames, self._enough_takes)
        if shots and sum(shot.frames for shot in shots) < frames and not self._enough_takes(shots):
            decoder.reporter.warn(
                f"the footage ran out after {_counted(shots, decoder.rate)}, short of the {self.duration:g} s asked for"
            )
        return shots


def fill(
    decoder: Decoder, request: Request, frames: int, done: Callable[[list[Shot]], bool] = lambda _: False
) -> list[Shot]:
    """Shots that last exactly `frames`, or as near as the footage allows."""
    start, best = decoder.history, None
    # Choosing freely leaves scraps between the shots. If that runs the footage out, try again without.
    for thrifty in (False, True):
        decoder.history = start
        shots = decoder.run(replace(request, remaining=frames, thrifty=thrifty), done)
        filled = sum(shot.frames for shot in shots)
        if best is None or filled > best[0]:
            best = (filled, shots, decoder.history)
        if filled == frames or done(shots):
            break
    assert best is not None
    _, shots, decoder.history = best
    return shots


def _counted(shots: list[Shot], rate: Fraction) -> str:
    return f"{len(shots)} shot{'s' * (len(shots) != 1)} ({float(sum(shot.frames for shot in shots) / rate):.1f} s)"
