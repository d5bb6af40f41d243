"""The search against slow, obvious readings of what it should do."""

import shutil
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import yaml

from otio_filmgpt import Assemble
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.index import index
from otio_filmgpt.footage.source import Source
from otio_filmgpt.model.folder import BUNDLED, DESCRIPTION, Model
from otio_filmgpt.model.profile import load_profile
from otio_filmgpt.model.vocabulary import CUT
from otio_filmgpt.search.follow import best_of_each
from otio_filmgpt.search.options import PaceOptions, usual_section
from otio_filmgpt.search.search import search
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.state import State
from otio_filmgpt_export.folder import load_network
from otio_filmgpt_export.reference import LiteralDecoder, log_probs
from tests.support.edits import picture_clips
from tests.support.footage import make_take
from tests.support.networks import exported, random_network

FEATURES = [["size"], ["content"], ["camera"], ["motion"], ["light"]]
PRINTED = load_profile("compact").changed(
    layout={"relations": False, "opening": [], "step": FEATURES, "echo_shots": 0},
    network={"width": 16, "layers": 2, "heads": 2, "window": 40, "sound_every": 1},
    decoding={"score": "likelihood", "choice": "greedy", "beam": 4, "anchor_steps": 2},
)


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    network = random_network(PRINTED)
    return network, exported(network, tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    paths = [make_take(folder / f"{place}.mp4", 4, 24, place=place, sound=1) for place in range(3)]
    return list(index(paths, Model(), Reporter()).values())


def recoded(takes, model, values, seed):
    """The takes with random codes below `values`, and every step usable."""
    rng = np.random.default_rng(seed)
    pictures = [
        replace(
            t.picture,
            codes=rng.integers(values, size=t.picture.codes.shape, dtype=np.int16),
            usable=0 * t.picture.usable,
        )
        for t in takes
    ]
    return Collection(
        [(replace(t, picture=p), [Source(t.info.path)]) for t, p in zip(takes, pictures, strict=True)], model
    )


@pytest.mark.parametrize(
    ("values", "seed"),
    [(3, 0), (3, 1), (2, 2), (1, 3)],
    ids=["varied", "varied again", "many alike", "all alike"],
)
def test_the_search_makes_the_literal_algorithms_edit(printed, takes, values, seed):
    network, model = printed
    collection = recoded(takes, model, values, seed)
    shots = search(State.start(collection, Fraction(4), 3.0), [Section(2, 7, shots=6)]).shots
    fast = [(collection.takes.index(shot.take), shot.start_frame // 6, shot.frames) for shot in shots]
    assert len(fast) == 6
    assert fast == LiteralDecoder(network, collection.takes, 3.0, 2, 7).generate(6)


def cuts(state):
    return tuple((shot.take, shot.start_frame, shot.frames) for shot in state.shots)


def test_going_back_to_a_state_makes_the_same_draws_again(takes):
    start = State.start(recoded(takes, Model(), 3, 0), Fraction(24), 1.0, seed=5)
    two = replace(usual_section(start), shots=2)
    middle = search(start, [two])
    search(middle, [replace(two, shots=3)])
    assert cuts(search(middle, [two])) == cuts(search(start, [replace(two, shots=4)]))
    assert all(shot.why.terms["chance"] for shot in middle.shots)


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_enough_beam_finds_the_best_of_all_edits(printed, takes, seed):
    start, section = (
        State.start(recoded(takes, printed[1], 3, seed), Fraction(4), 3.0),
        Section(2, 7, shots=3),
    )
    every = [start]
    for _ in range(3):
        every = [state.after(shot) for state in every for shot in section.candidates(state)]
    assert len(every) == 4**3
    assert search(start, [section], width=64).score == pytest.approx(max(state.score for state in every))


def test_a_model_weighs_the_terms_and_one_of_format_1_gets_the_defaults(rushes, tmp_path):
    folder = shutil.copytree(BUNDLED, tmp_path / "model")
    described = yaml.safe_load((folder / DESCRIPTION).read_text())

    def actions(description):
        (folder / DESCRIPTION).write_text(yaml.safe_dump(description, sort_keys=False))
        clips = picture_clips(Assemble(sources=[rushes], shots=4, model=folder).run().timeline)
        return [clip.metadata["filmgpt"]["terms"]["action"] for clip in clips]

    first_format = {name: value for name, value in described.items() if name != "weights"} | {"format": 1}
    assert any(actions(first_format)) and actions(first_format) == actions(described)
    assert not any(actions(described | {"weights": {"action": 0}}))


def test_sampling_varies_with_the_seed_and_greedy_choice_does_not(printed, takes):
    collection = recoded(takes, printed[1], 3, 0)

    def edits(choice):
        states = (State.start(collection, Fraction(4), 3.0, seed) for seed in range(4))
        options = PaceOptions(choice=choice, min_shot=0.5, max_shot=1.75)
        return {cuts(search(state, [replace(usual_section(state, options), shots=3)])) for state in states}

    assert len(edits("greedy")) == 1
    assert len(edits("sample")) > 1


def test_terms_are_those_of_the_uncached_network_on_the_shots_that_were_cut(takes):
    model = Model()
    network, collection = load_network(model), recoded(takes, model, 3, 0)
    state, edit = State.start(collection, Fraction(24), 1.5), []
    section = replace(usual_section(state), shortest=6, longest=48, shots=1, constraints=())
    for _ in range(4):
        before, state = state, search(state, [section])
        shot = state.shots[-1]
        edit.append(state.recent[-1].tokens(model, before.recent))

        inflated = np.exp(log_probs(network, edit, 1.5)[-1, CUT])
        odds = inflated / (1 - inflated) / model.profile.training.cut_weight
        assert shot.why.cut_chance == pytest.approx(odds / (1 + odds), abs=1e-3)

        offered = np.unique(before.openings(np.flatnonzero(before.free)), axis=0)
        unheard = replace(edit[-1].first(1), sound=before.context.cursor.sound[-1:])
        chances = log_probs(network, [*edit[:-1], unheard], 1.5)[before.context.cursor.tokens :]
        place, setup, *codes = (
            chances[slot, token] - np.log(np.mean(offered[:, slot] == token))
            for slot, token in enumerate(unheard.opening)
        )
        weights = state.weights
        follow = (
            weights.follow_place * place + weights.follow_setup * setup + weights.follow_codes * sum(codes)
        )
        assert shot.why.terms["follow"] == pytest.approx(follow, abs=1e-2)


def test_each_opening_is_stood_for_by_its_best_anchor():
    rng = np.random.default_rng(0)
    strings, prior = rng.integers(3, size=(80, 3)).repeat(3, axis=0), rng.integers(4, size=240).astype(float)
    slow = {max(np.flatnonzero((strings == string).all(axis=1)), key=prior.__getitem__) for string in strings}
    assert sorted(best_of_each(strings, prior)) == sorted(slow)
