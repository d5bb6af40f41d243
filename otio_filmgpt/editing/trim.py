"""Trimming (the paper's section 5.1): every usable stretch of each take."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import opentimelineio as otio

from otio_filmgpt.decoding.decoder import Decoder, Style
from otio_filmgpt.decoding.shot import Shot
from otio_filmgpt.decoding.stretches import usable_stretches
from otio_filmgpt.decoding.terms import usable_term
from otio_filmgpt.editing.job import FootageJob, option
from otio_filmgpt.errors import FilmGPTError
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.take import Take
from otio_filmgpt.model import Model
from otio_filmgpt.reporter import Reporter
from otio_filmgpt.timeline.build import build_timeline
from otio_filmgpt.tokens.speech import TICK_HZ

_WORD_REACH_S = 1.0  # how much good picture an edge gives up to reach a pause

Span = tuple[int, int]  # a take's frames, end exclusive


class Trim(FootageJob):
    """Keep every usable stretch of each take, in order, and drop the junk."""

    keep_rejected: bool = option(False, "Keep the rejected footage in its place, as disabled clips.")

    def edit(self, model: Model, reporter: Reporter) -> otio.schema.Timeline:
        collection = self.collection(model, reporter)
        rate, shots = self.timeline_rate(collection), []
        for number, take in enumerate(collection.takes):
            if model.profile.decoding.score == "terms":
                spans = usable_spans(collection, number)
            else:
                spans = self._likeliest_span(collection, number, rate, reporter)
            kept = _shots(collection, number, spans, rate)
            if not kept:
                reporter.warn(f"nothing usable in {take.info.path}")
            if self.keep_rejected:
                rejected = _shots(collection, number, _without(collection.marks[take], spans), rate)
                kept += [replace(shot, notes={"rejected": True}) for shot in rejected]
            shots += sorted(kept, key=lambda shot: shot.start_frame)
        if not shots:
            raise FilmGPTError("no take has a usable stretch")
        return build_timeline(self.timeline_name, shots, rate, collection.details)

    def _likeliest_span(
        self, collection: Collection, number: int, rate: Fraction, reporter: Reporter
    ) -> list[Span]:
        """Without a usable head, the paper's way: decode one shot with the take as the whole collection."""
        decoder = Decoder(collection, rate, Style(collection.model.description.pace_s), self.seed, reporter)
        request = decoder.request(longest_s=float(collection.takes[number].info.duration_s))
        shots = decoder.candidates(replace(request, only=collection.take_of == number))
        return [(shot.start_frame, shot.end_frame(rate)) for shot in shots[:1]]


def usable_spans(collection: Collection, number: int) -> list[Span]:
    """The usable stretches within the user's marks. An edge at junk moves inwards, out of any word."""
    take, first = collection.takes[number], collection.first_step[number]
    spans = []
    for start, end in usable_stretches(take.picture.usable, collection.rate_hz):
        span = _between_words(
            take, int(collection.frame[first + start]), int(collection.end_frame[first + end - 1])
        )
        spans += [(max(span[0], low), min(span[1], high)) for low, high in collection.marks[take]]
    return [(start, end) for start, end in spans if start < end]


def _between_words(take: Take, start: int, end: int) -> Span:
    if not len(take.in_word):
        return start, end
    reach = np.arange(min(round(_WORD_REACH_S * take.info.rate), (end - start) // 3) + 1)

    def first_pause(frames: np.ndarray) -> int:
        ticks = np.minimum(frames * float(TICK_HZ / take.info.rate), len(take.in_word) - 1).astype(int)
        return int(frames[take.in_word[ticks].argmin()])

    return first_pause(start + reach) if start else 0, first_pause(
        end - reach
    ) if end < take.info.frames else end


def _without(whole: list[Span], parts: list[Span]) -> list[Span]:
    """What is left of `whole`. Each of `parts` lies within one of its spans."""
    edges = sorted(edge for span in (*whole, *parts) for edge in span)
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def _shots(collection: Collection, number: int, spans: list[Span], rate: Fraction) -> list[Shot]:
    take, shots = collection.takes[number], []
    for start, end in spans:
        if frames := math.floor((end - start) * rate / take.info.rate):
            usable = usable_term(collection.usable[collection.touching(number, start, end)]).mean()
            shots.append(Shot(take, start, frames, {"usable": float(usable)}))
    return shots
