"""FilmGPT's conversation weights, and the section that a job cuts talk with."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.source import Source
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.talk import Phrase, Talk
from otio_filmgpt.model.timing import chances_of_cuts
from otio_filmgpt.search.conversation import Conversation
from otio_filmgpt.search.search import search
from otio_filmgpt.search.state import State

CHANGES_S = (3.1, 6.4, 8.9)
TALK = Talk([Phrase(0, 0.3, 2.7), Phrase(1, 3.1, 6.0), Phrase(0, 6.4, 8.5), Phrase(1, 8.9, 11.7)], 12)


def test_a_cut_is_likeliest_just_before_a_new_speaker_and_the_quick_sum_agrees_with_the_full_one():
    scorer = Model().conversation.scorer
    quick, full = (chances_of_cuts(scorer, TALK.vectors(), stride) for stride in (4, 1))
    ahead_s = np.array(CHANGES_S)[:, None] - np.arange(1, len(quick) + 1) / 4
    just_before = ((ahead_s > 0) & (ahead_s < 0.5)).any(axis=0)
    assert quick[just_before].mean() > 3 * quick[~just_before].mean()
    assert np.corrcoef(quick, full)[0, 1] > 0.95


def test_a_section_cuts_to_each_speaker_from_any_frame(rushes):
    paths, rate, model = sorted(rushes.glob("take_*"))[:2], Fraction(25), Model()
    footage = Collection.load([Source(path) for path in paths], model, Reporter())
    conversation = Conversation(model, rate, TALK, [{0}, {1}], "low", at_frame=50)

    def anywhere(_, slot):
        yield replace(slot, footage=np.ones(len(footage), bool))

    section = conversation.section(footage.takes.index, 25, 100).ruled(anywhere)
    shots = search(State.start(footage, rate, 3.0), [section]).shots
    assert [footage.takes.index(shot.take) for shot in shots] == [0, 1, 0, 1]
    assert [shot.at_frame / 25 - 2 for shot in shots[1:]] == pytest.approx(
        np.subtract(CHANGES_S, 0.2), abs=0.25
    )
    assert shots[-1].until_frame == 50 + 12 * 25
