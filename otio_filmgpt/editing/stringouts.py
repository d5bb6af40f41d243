"""Stringouts (the paper's section 5.2): short groups of shots that belong together."""

import numpy as np
import opentimelineio as otio

from otio_filmgpt.decoding.decoder import JUMP_CUT, Decoder, report_faults
from otio_filmgpt.decoding.shot import Request, Shot
from otio_filmgpt.editing.cutting import CuttingJob
from otio_filmgpt.editing.job import option
from otio_filmgpt.errors import FilmGPTError
from otio_filmgpt.model import Model
from otio_filmgpt.reporter import Reporter
from otio_filmgpt.timeline.build import build_timeline

_SIZES = (2, 3, 4)
_GAP_S = 1
_DRAFTS = 6


class Stringouts(CuttingJob):
    """Make varied groups of two to four shots that play well together, a second apart on one timeline."""

    temperature = 0.35  # a group is too short to recover from an unlikely cut
    count: int = option(8, "How many groups.", "N", ge=1, le=1000)

    def edit(self, model: Model, reporter: Reporter) -> otio.schema.Timeline:
        collection = self.collection(model, reporter)
        decoder = self.decoder(collection, self.timeline_rate(collection), reporter)
        groups = self.groups(decoder)
        if not groups:
            raise FilmGPTError("a stringout needs two usable shots, and the footage has fewer")
        if len(groups) < self.count:
            reporter.warn(f"the footage ran out after {len(groups)} of {self.count} stringouts")
        report_faults((shot for group in groups for shot in group), reporter)
        items: list[Shot | int] = []
        for number, group in enumerate(groups, 1):
            for shot in group:
                shot.notes["stringout"] = number
            items += [*group, round(_GAP_S * decoder.rate)]
        return build_timeline(self.timeline_name, items[:-1], decoder.rate, collection.details)

    def groups(self, decoder: Decoder) -> list[list[Shot]]:
        """Each group starts from an empty context. Spent footage and the variety term carry over."""
        rng, groups = np.random.default_rng(self.seed), []
        for _ in range(self.count):
            group = _best_group(decoder, self.request(decoder), int(rng.choice(_SIZES)))
            if not group:
                break
            groups.append(group)
        return groups


def _best_group(decoder: Decoder, request: Request, size: int) -> list[Shot]:
    """A first shot is only as good as what can follow it, so draft a group from each of several."""
    start, drafts = decoder.history.restarted(), []
    decoder.history = start
    for first in decoder.candidates(request)[:_DRAFTS]:
        decoder.history = start
        decoder.accept(first)
        group = [first]
        while len(group) < size and (options := decoder.candidates(request)):
            if options[0].notes.get(JUMP_CUT) and len(group) >= min(_SIZES):
                break
            decoder.accept(options[0])
            group.append(options[0])
        if len(group) >= min(_SIZES):
            drafts.append((group, decoder.history))
    if not drafts:
        return []
    group, decoder.history = max(drafts, key=lambda draft: _merit(draft[0]))
    return group


def _merit(group: list[Shot]) -> tuple[int, float]:
    jumps = sum(bool(shot.notes.get(JUMP_CUT)) for shot in group)
    return -jumps, float(np.mean([shot.score - shot.terms.get("chance", 0) for shot in group]))
