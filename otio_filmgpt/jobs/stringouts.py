"""Stringouts (the paper's section 5.2): short groups of shots that belong together."""

from dataclasses import replace

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.jobs.job import option
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.options import ShortlistJob
from otio_filmgpt.search.section import JUMP_CUT, Decoder, report_faults
from otio_filmgpt.search.shot import Request, Shot
from otio_filmgpt.timeline.to_otio import build_timeline

_SIZES = (2, 3, 4)
_GAP_S = 1
_DRAFTS = 5
_VARIETY = 0.5  # going back to a set-up is one of the idioms
_PARTNER_S = 1.5
_LONE_ANGLE_COST = 6.0  # nats, for opening on a place that has no other angle to cut to
_REOPENING_COST = 2.0  # for each shot that earlier groups took from the opening take
_SHOT_WORTH = 1.35


class Stringouts(ShortlistJob):
    """Make varied groups of two to four shots that play well together, a second apart on one timeline."""

    temperature = 0.35  # a group is too short to recover from an unlikely cut
    count: int = option(8, "How many groups.", "N", ge=1, le=1000)

    def edit_s(self, model: Model) -> float:
        return self.shots_s(self.count * max(_SIZES), model)

    def edit(self, model: Model, reporter: Reporter) -> otio.schema.Timeline:
        collection = self.collection(model, reporter)
        decoder = self.decoder(collection, self.timeline_rate(collection), reporter)
        groups = self.groups(decoder)
        if not groups:
            raise FilmGPTError("a stringout needs two usable shots, and the footage has fewer")
        shots = [shot for group in groups for shot in group]
        self.verify_shots(shots, decoder.rate, reporter)
        if len(groups) < self.count:
            reporter.warn(f"the footage ran out after {len(groups)} of {self.count} stringouts")
        report_faults(shots, reporter)
        items: list[Shot | int] = []
        for number, group in enumerate(groups, 1):
            for shot in group:
                shot.notes["stringout"] = number
            items += [*group, round(_GAP_S * decoder.rate)]
        return build_timeline(self.timeline_name, items[:-1], decoder.rate, collection.details)

    def groups(self, decoder: Decoder) -> list[list[Shot]]:
        """Each group starts from an empty context. Spent footage and the variety term carry over."""
        rng, groups = np.random.default_rng(self.seed), []
        # From an empty context FilmGPT has no montage habit to correct, so it needs less help to stay.
        decoder.style = replace(decoder.style, variety=_VARIETY, cohesion=1.0)
        collection, partners = decoder.collection, _other_angles(decoder.collection)
        for _ in range(self.count):
            free_steps = np.add.reduceat(decoder.history.free.astype(int), collection.first_step[:-1])
            covered = partners[:, free_steps >= _PARTNER_S * collection.rate_hz].any(axis=1)
            coverage = np.where(covered, 0.0, -_LONE_ANGLE_COST)[collection.take_of]
            coverage -= _REOPENING_COST * decoder.history.take_uses
            if not (group := _best_group(decoder, self.request(decoder), coverage, int(rng.choice(_SIZES)))):
                break
            groups.append(group)
        return groups


def _other_angles(collection: Collection) -> NDArray[np.bool_]:
    """[takes, takes]: whether two takes show one place from different set-ups, judged by their middles."""
    looks = collection.look[(collection.first_step[:-1] + collection.first_step[1:]) // 2]
    tokenizer, rows = collection.model.picture, []
    for look in looks:
        place, setup = tokenizer.compare(looks, look)
        rows.append(place & ~setup & (tokenizer.place_doubt(looks, look) < 1))
    return np.array(rows)


def _best_group(decoder: Decoder, request: Request, coverage: NDArray, size: int) -> list[Shot]:
    """A first shot is only as good as what can follow it, so draft from several and keep the best part."""
    start, drafts = decoder.history.restarted(), []
    decoder.history = start
    firsts = decoder.candidates(replace(request, evidence={**request.evidence, "coverage": coverage}))
    for first in _one_a_take(firsts)[:_DRAFTS]:
        decoder.history = start
        decoder.accept(first)
        group = [first]
        while len(group) < size and (options := decoder.candidates(request)):
            if len(group) > 1 and any(map(_leaves, [*group[1:], options[0]])):
                break  # the scene is over, and what follows belongs to another group
            decoder.accept(options[0])
            group = [*group, options[0]]
            drafts.append((group, decoder.history))
    if not drafts:
        return []
    group, decoder.history = max(drafts, key=lambda draft: _merit(draft[0]))
    return group


def _leaves(shot: Shot) -> bool:
    opening = shot.notes.get("opening")
    return isinstance(opening, dict) and opening.get("place", "same") != "same"


def _one_a_take(shots: list[Shot]) -> list[Shot]:
    return [shot for at, shot in enumerate(shots) if all(shot.take is not other.take for other in shots[:at])]


def _merit(group: list[Shot]) -> tuple[int, float]:
    """A group is as weak as its least likely cut, and a longer one is worth a little risk."""
    jumps = sum(bool(shot.notes.get(JUMP_CUT)) for shot in group)
    links = [shot.terms.get("follow", 0) + shot.terms.get("scene", 0) for shot in group]
    scores = [
        shot.score - shot.terms.get("chance", 0) - link for shot, link in zip(group, links, strict=True)
    ]
    return -jumps, float(np.mean(scores)) + min(links[1:]) + _SHOT_WORTH * len(group)
