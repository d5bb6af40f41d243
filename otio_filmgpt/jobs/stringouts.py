"""Stringouts (the paper's section 5.2): short groups of shots that belong together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.edit import JUMP_CUT, with_camera_sound
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.options import FootageOptions, thorough_option
from otio_filmgpt.jobs import Cut, Job
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.moment_terms import wide
from otio_filmgpt.search.options import PaceOptions, usual_section
from otio_filmgpt.search.search import search
from otio_filmgpt.search.section import Section, one_a_take
from otio_filmgpt.search.shortlist import shortlist
from otio_filmgpt.search.shot import Shot, picture_edit, report_faults
from otio_filmgpt.search.slot import Judge, Slot, Term
from otio_filmgpt.search.state import State
from otio_filmgpt.search.terms import footage_terms, scene, variety
from otio_filmgpt.timeline.footage import load_footage
from otio_filmgpt.timeline.levels import LevelOptions
from otio_filmgpt.timeline.to_otio import to_otio

_SIZES = (2, 3, 4)
_GAP_S = 1
_DRAFTS = 5
_TEMPERATURE = 0.35  # a group is too short to recover from an unlikely cut
_PARTNER_S = 1.5
_SHOT_WORTH = 1.35


class Stringouts(LevelOptions, PaceOptions, FootageOptions, Job):
    """Make varied groups of two to four shots that play well together, a second apart on one timeline."""

    arguments = ("sources",)
    count: int = option(8, "How many groups.", "N", ge=1, le=1000)
    thorough: bool = thorough_option()

    def cut(self, model: Model, reporter: Reporter) -> Cut:
        edit_s = self.count * max(_SIZES) * self.shot_s(model)
        choose = None if self.thorough else partial(shortlist, edit_s=edit_s, options=self)
        collection = load_footage(self, self.rate, model, reporter, choose, edit_s)
        pace_s = self.pace or model.description.pace_s
        state = State.start(collection, self.rate or collection.commonest_rate, pace_s, self.seed)
        if not (groups := _groups(state, usual_section(state, self, temperature=_TEMPERATURE), self.count)):
            raise FilmGPTError("a stringout needs two usable shots, and the footage has fewer")
        shots = [shot.noting(stringout=number) for number, group in enumerate(groups, 1) for shot in group]
        if len(groups) < self.count:
            reporter.warn(f"the footage ran out after {len(groups)} of {self.count} stringouts")
        report_faults(shots, reporter)
        edit = with_camera_sound(picture_edit(shots, collection))
        return Cut(to_otio(self.with_levels(edit, reporter), self.timeline_name), shots, collection)


def _groups(state: State, section: Section, count: int) -> list[Sequence[Shot]]:
    """Each group starts from an empty context. Spent footage and the variety term carry over."""
    rng, groups = np.random.default_rng(state.seed), list[Sequence[Shot]]()
    if section.terms:
        # Going back is an idiom of so short a group.
        terms: tuple[Judge, ...] = (*footage_terms(state.collection), scene, partial(variety, share=0.5))
        section = replace(section, terms=terms)
    opening: list[Judge] = [partial(_coverage, _other_angles(state.collection)), wide(state)]
    for _ in range(count):
        state, at_frame = (
            state.restarted(),
            groups[-1][-1].until_frame + round(_GAP_S * state.rate) if groups else 0,
        )
        firsts = one_a_take(section.ruled(terms=opening, at_frame=at_frame).candidates(state))[:_DRAFTS]
        rest = replace(section, shots=int(rng.choice(_SIZES)) - 1, ends_before=_scene_is_over)
        # A first shot is only as good as what can follow it, so several are tried, each at every length.
        drafts = [search(state.after(first), [rest]).shots[len(state.shots) :] for first in firsts]
        if not (parts := [draft[:end] for draft in drafts for end in range(2, len(draft) + 1)]):
            break
        groups.append(max(parts, key=_merit))
        state = reduce(State.after, groups[-1], state)
    return groups


def _other_angles(collection: Collection) -> NDArray[np.bool_]:
    """[takes, takes]: whether two takes show one place from different set-ups, judged by their middles."""
    looks = collection.middle_looks
    tokenizer, rows = collection.model.picture, []
    for look in looks:
        place, setup = tokenizer.compare(looks, look)
        rows.append(place & ~setup & (tokenizer.place_doubt(looks, look) < 1))
    return np.array(rows)


def _coverage(other_angles: NDArray[np.bool_], state: State, _: Slot) -> Term:
    """A group should open on a fresh take of a place that still has another angle to cut to."""
    collection, weights = state.collection, state.weights
    free_steps = np.add.reduceat(state.free.astype(int), collection.first_step[:-1])
    lone = other_angles[:, free_steps >= _PARTNER_S * collection.rate_hz].sum(axis=1) == 0
    return Term(
        "coverage", shown=-weights.lone_angle * lone[collection.take_of] - weights.reopening * state.take_uses
    )


def _scene_is_over(_: State, slot: Slot, shot: Shot) -> bool:
    """Once a group has two shots, any change of place ends it."""
    places = ((each.why.opening or {}).get("place", "same") for each in (*slot.made, shot))
    return bool(slot.made) and any(place != "same" for place in places)


def _merit(group: Sequence[Shot]) -> tuple[int, float]:
    """A group is as weak as its least likely cut, and a longer one is worth a little risk."""
    links = np.array([shot.why.terms.get("follow", 0) + shot.why.terms.get("scene", 0) for shot in group])
    scores = np.array([shot.score - shot.why.terms.get("chance", 0) for shot in group]) - links
    jumps = sum(JUMP_CUT in shot.why.faults for shot in group)
    return -jumps, float(scores.mean() + links[1:].min()) + _SHOT_WORTH * len(group)
