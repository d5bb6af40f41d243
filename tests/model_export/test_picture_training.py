"""The data behind the picture tokenizer: splits, labels and made junk."""

import numpy as np
import pytest

pytest.importorskip("cv2", reason="needs the train extra")

from otio_filmgpt.analysis.picture.compact import FRAME_GRAPH
from otio_filmgpt.analysis.picture.picture_codes import SIZES
from otio_filmgpt.analysis.picture.steps import unpacked
from otio_filmgpt.core.runtime import open_session
from otio_filmgpt.model.folder import BUNDLED
from otio_filmgpt_export.picture import trials
from otio_filmgpt_export.picture.backbone import indices
from otio_filmgpt_export.picture.cards import TRAINING_PATTERNS
from otio_filmgpt_export.picture.clips import make_clip
from otio_filmgpt_export.picture.drawings import animation
from otio_filmgpt_export.picture.evaluate_usable import Judged
from otio_filmgpt_export.picture.footage import DEVELOPMENT, LABELS, read_table, takes


class DrawnSampler:
    def stretch(self, rng):
        return np.array(list(animation(rng, (256, 144), 32)))

    def frame(self, rng):
        return self.stretch(rng)[0]


def test_nothing_that_is_measured_is_trained_on(shared_data):
    trained, measured = ({take.name for take in takes(shared_data, s)} for s in (DEVELOPMENT, ("test",)))
    assert not trained & measured and not set(TRAINING_PATTERNS) & set(trials.PATTERNS)
    assert {row["file"] for row in read_table(LABELS / "training_frames.tsv")} <= trained
    assert {row["file"] for row in read_table(LABELS / "test_frames.tsv")} <= measured


def test_each_imagenet_class_has_one_shot_size():
    rows = read_table(LABELS / "class_sizes.tsv")
    assert tuple(row["size"] for row in rows) == SIZES[:-1]
    assert sorted(index for row in rows for index in indices(row["classes"])) == list(range(1000))


def test_made_takes_repeat_with_their_seed():
    graph = open_session(BUNDLED / FRAME_GRAPH)
    first, again, other = (
        make_clip(np.random.default_rng(seed), DrawnSampler(), graph) for seed in (3, 3, 4)
    )
    assert first.steps == again.steps != other.steps
    assert len(unpacked(first.steps)[0]) == len(first.usable) == len(first.kinds)


@pytest.mark.parametrize("kind", trials.JUNK)
def test_each_trial_junk_changes_the_picture_and_keeps_its_shape(kind):
    frames = list(animation(np.random.default_rng(1), (256, 144), 4))
    for variant in range(4):
        junk = np.array(trials.spoiled(frames, kind, variant))
        assert junk.shape == np.shape(frames) and np.abs(junk[-1] - frames[-1].astype(int)).max() > 50


def test_scoring_uses_the_stretches_that_trim_keeps():
    # The two good steps at 2 s are too short a stretch to keep.
    usable = np.array([1] * 6 + [-1, -1, 1, 1, -1, -1], np.float32)
    judged = Judged(usable, np.zeros(12), good=[], junk=[])
    assert judged.kept([(1, 3)], 0, None).tolist() == [True] * 2 + [False] * 6
    assert judged.kept([(1, 3)], 0.5, None).tolist() == [False] * 4
