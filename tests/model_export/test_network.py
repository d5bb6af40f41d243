import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from otio_filmgpt.model.profile import load_profile
from otio_filmgpt.model.sequence import Sequencer
from otio_filmgpt.model.vocabulary import BEGIN, CUT, END
from otio_filmgpt_export.corpus.reel import BAND_SHOTS, Reel
from otio_filmgpt_export.corpus.windows import Material, draw_batch, window
from otio_filmgpt_export.loss import PADDING, cut_weighted_loss, cut_weights, token_losses
from otio_filmgpt_export.reference import log_probs
from tests.support.networks import exported, random_network, random_shots

# Sound at half the picture's rate, and windows far shorter than the sequences below.
PROFILE = load_profile("compact").changed(
    network={"width": 32, "layers": 2, "window": 24, "sound_every": 1}, sound={"rate_hz": 2, "window": 3}
)
SEQUENCER = Sequencer(PROFILE)
HEAD = 1 + SEQUENCER.vocabulary.opening_length


@pytest.fixture(scope="module")
def network():
    return random_network(PROFILE)


@pytest.fixture(scope="module")
def scorer(network, tmp_path_factory):
    return exported(network, tmp_path_factory.mktemp("model")).scorer


def first_difference(a, b):
    return int(np.flatnonzero(np.abs(a - b).max(axis=1) > 1e-6)[0])


def test_no_output_depends_on_a_later_token(network):
    shots = random_shots(SEQUENCER, [5, 9, 4])
    before = log_probs(network, shots, 3.0)
    start = HEAD + 5  # of the second shot
    for slot in range(HEAD - 1):
        opening = shots[1].opening.copy()
        first = SEQUENCER.vocabulary.first[slot]
        opening[slot] = first + (opening[slot] == first)
        after = log_probs(network, [shots[0], replace(shots[1], opening=opening), shots[2]], 3.0)
        assert first_difference(before, after) == start + 1 + slot
    for step in range(9):
        steps = shots[1].steps.copy()
        steps[step] = SEQUENCER.vocabulary.unknown[-1]
        after = log_probs(network, [shots[0], replace(shots[1], steps=steps), shots[2]], 3.0)
        assert first_difference(before, after) == start + HEAD + step


def test_no_output_depends_on_when_the_shot_will_end(network):
    shots = random_shots(SEQUENCER, [5, 9])
    shorter = log_probs(network, [shots[0], shots[1].first(3)], 3.0)
    np.testing.assert_allclose(shorter, log_probs(network, shots, 3.0)[: len(shorter)], atol=1e-4)


@pytest.mark.parametrize(("step", "first_to_hear"), [(0, 1), (2, HEAD + 2), (4, HEAD + 4)])
def test_sound_is_heard_from_its_own_step_on_and_not_by_the_cut_before_it(network, step, first_to_hear):
    shots = random_shots(SEQUENCER, [4, 6])
    sound = shots[1].sound.copy()
    sound[step] += 3
    after = log_probs(network, [shots[0], replace(shots[1], sound=sound)], 3.0)
    assert first_difference(log_probs(network, shots, 3.0), after) == HEAD + 4 + first_to_hear


def test_a_cut_hears_what_the_token_before_it_heard():
    inputs = SEQUENCER.sequence(SEQUENCER.start(None), random_shots(SEQUENCER, [3, 4, 1, 2, 5]))
    cuts = np.flatnonzero(inputs.tokens == CUT)
    assert len(cuts) == 4
    assert (inputs.sound_at[cuts] == inputs.sound_at[cuts - 1]).all()


def test_one_layer_sees_exactly_its_window():
    profile = PROFILE.changed(network={"layers": 1})
    network, (shot,) = random_network(profile), random_shots(SEQUENCER, [60])
    steps = shot.steps.copy()
    steps[10] = SEQUENCER.vocabulary.unknown[-1]
    moved = np.abs(log_probs(network, [shot], None) - log_probs(network, [replace(shot, steps=steps)], None))
    assert np.flatnonzero(moved.max(axis=1) > 1e-6).tolist() == list(range(HEAD + 10, HEAD + 10 + 24))


def test_loss_weights_match_values_worked_by_hand():
    targets = torch.tensor([[9, 9, CUT, 9, 9, 9, 9, 9, CUT, 9, CUT, 9, PADDING]])
    assert cut_weights(targets, 4).tolist() == [[1, 1, 4, 3, 2, 1, 1, 1, 4, 3, 4, 3, 0]]
    paper = cut_weights(torch.tensor([[CUT] + [9] * 33]), 32)
    assert paper.tolist() == [[*range(32, 0, -1), 1, 1]]


def test_loss_matches_a_value_worked_by_hand():
    logits = torch.tensor([0.05, 0.05, 0.2, 0.4, 0.3]).log().expand(1, 3, 5)
    targets, unknown = torch.tensor([[3, CUT, 4]]), torch.tensor([4])
    # Token 4 is unknown, so it costs only the chance that there was no cut.
    assert token_losses(logits, targets, unknown)[0, 2].item() == pytest.approx(-math.log(0.8))
    by_hand = -(1 * math.log(0.4) + 3 * math.log(0.2) + 2 * math.log(0.8)) / 6
    assert cut_weighted_loss(logits, targets, unknown, 3).item() == pytest.approx(by_hand)


def test_a_whole_film_runs_from_begin_to_end():
    inputs, targets = window(SEQUENCER, random_shots(SEQUENCER, [2, 3]), None, ends=True)
    assert inputs.tokens[0] == BEGIN
    assert targets[:-1].tolist() == inputs.tokens[1:].tolist()
    assert targets[-2:].tolist() == [CUT, END]


def test_training_drops_sound_four_times_in_ten():
    sequencer = Sequencer(PROFILE.changed(training={"batch": 600, "context": 16}))
    reel = Reel(
        "film",
        np.zeros((40, 5), np.int16),
        np.arange(0, 41, 4),
        np.ones((20, 4)),
        np.zeros((10, BAND_SHOTS, 2), np.int8),
    )
    heard = draw_batch(sequencer, [Material([reel])], (0,))["sound"].any(axis=(1, 2))
    assert 0.55 < heard.mean() < 0.65


@pytest.mark.parametrize("run_tokens", [1024, 16], ids=["whole", "in parts"])
def test_cached_onnx_agrees_with_uncached_torch_far_past_the_window(network, scorer, run_tokens, monkeypatch):
    monkeypatch.setattr(scorer.graph, "run_tokens", run_tokens)
    edit = random_shots(SEQUENCER, [5, 1, 33, 8, 2, 7, 40, 3])
    candidates = random_shots(SEQUENCER, [30, 1, 6], seed=1)
    context = scorer.start(2.0)
    for count in range(len(edit) + 1):
        rows = [SEQUENCER.segment(context.cursor, shot) for shot in candidates]
        for shot, fast in zip(candidates, scorer.log_probs(context, rows), strict=True):
            np.testing.assert_allclose(
                fast, log_probs(network, [*edit[:count], shot], 2.0)[-len(fast) :], atol=2e-3
            )
        context = scorer.extend(context, edit[count : count + 1])
    assert context.cursor.tokens > 6 * PROFILE.network.window


def test_every_length_scored_in_one_pass_equals_that_length_scored_alone(scorer):
    context = scorer.extend(scorer.start(None), random_shots(SEQUENCER, [6, 3]))
    (shot,) = random_shots(SEQUENCER, [9], seed=2)
    (scores,) = scorer.score_shots(context, [shot])
    alone = scorer.score_sequences(context, [[shot.first(steps)] for steps in range(1, 10)])
    np.testing.assert_allclose(np.cumsum(scores.tokens)[HEAD - 1 :] + scores.cuts, alone, atol=2e-3)
