from dataclasses import replace

import numpy as np
import pytest
import yaml

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.weights import Weights
from otio_filmgpt_export.corpus.bundled import split_tables
from otio_filmgpt_export.corpus.tables import read_table
from otio_filmgpt_export.evaluation.next_shot import in_tables
from otio_filmgpt_export.evaluation.ordering import hits
from otio_filmgpt_export.fit_weights import next_shot_weights

COLUMNS = """film start_ms end_ms FieldSize CameraAngle CameraMovementDirection ImageIntrinsicMovement
ImageContent Setting Scene"""


@pytest.fixture
def table(tmp_path):
    """Ten scenes, each a long shot and then a conversation in shots and reverse shots."""
    rows, at_ms = [COLUMNS.split()], 0
    for scene in range(10):
        for size, length_ms in [("long shot", 6000), *[("medium closeup", 2500), ("closeup", 2000)] * 2]:
            content = "location" if size == "long shot" else "person"
            rows.append(
                [
                    "film",
                    at_ms,
                    at_ms := at_ms + length_ms,
                    size,
                    "straight-angle",
                    "",
                    1,
                    content,
                    f"interior (room {scene})",
                    scene,
                ]
            )
    (tmp_path / "shots.tsv").write_text("\n".join("\t".join(map(str, row)) for row in rows))
    return tmp_path / "shots.tsv"


def test_a_table_gives_lengths_and_relations(table):
    model = Model()
    (reel,) = read_table(table, model.profile)
    assert np.diff(reel.starts)[:3].tolist() == [24, 10, 8]
    openings = [
        model.sequencer.vocabulary.describe(shot.opening) for shot in reel.shots(model.sequencer, range(6))
    ]
    assert [opening["place"] for opening in openings] == ["new", "same", "same", "same", "same", "new"]
    assert [opening["setup"] for opening in openings] == [
        "new",
        "new",
        "new",
        "before last",
        "before last",
        "new",
    ]
    moved = reel.shots(model.sequencer, [3, 5, 4])[-1]
    assert model.sequencer.vocabulary.describe(moved.opening)["place"] == "before last"


def test_evaluate_orders_a_plain_film_better_than_chance(table, filmgpt):
    figures = yaml.safe_load(filmgpt("evaluate", table).stdout)
    ordering = figures["ordering"]["filmgpt"]
    assert ordering["acc@1"]["n"] == 48
    assert ordering["acc@1"]["mean"] > 0.3
    assert figures["next shot size"]["filmgpt_bits"]["mean"] < np.log2(9)
    assert figures["shot length"]["log_normal_bits"]["n"] == 30


def test_the_decoder_finds_a_tables_next_shot_and_cannot_where_shots_are_alike(table):
    model = Model()
    (reel,) = read_table(table, model.profile)
    ranked = in_tables(model, [reel], table)["share ranked above it"]
    assert ranked["filmgpt"]["n"] == ranked["uniform"]["n"] == 48
    assert ranked["filmgpt"]["mean"] < 0.35
    # Each shot is of a place of its own, with no labels. The true one is listed first, which must not help.
    views = np.arange(len(reel))[:, None].repeat(2, axis=1)
    alike = replace(reel, codes=np.full_like(reel.codes, UNKNOWN), views=views)
    assert in_tables(model, [alike], table)["share ranked above it"]["filmgpt"]["mean"] == 0.5


def test_weights_fitted_on_a_film_find_its_next_shots_better_than_their_opposites(table):
    model = Model()
    reels, ranked = read_table(table, model.profile), []
    fitted = next_shot_weights(model, reels, table)
    for sign in (1, -1):
        weights = Weights(**{name: sign * weight for name, weight in fitted.items()})
        weighed = Model(description=model.description.model_copy(update={"weights": weights}))
        ranked.append(in_tables(weighed, reels, table)["share ranked above it"]["filmgpt"]["mean"])
    assert ranked[0] < 0.2 < 0.5 < ranked[1]


def test_ties_score_as_if_broken_at_random():
    assert hits(np.zeros(6)) == (pytest.approx(1 / 6), 0.5)
    assert hits(np.array([1.0, 2, 1, 1, 0, 0])) == (0, pytest.approx(2 / 3))


def test_no_test_film_is_trained_on(shared_data):
    training, test = split_tables(shared_data, Model().profile)
    held = {reel.film for reel in test.labelled + test.lengths}
    assert {"CompanyMen", "Inside_Job"} < held
    assert len(test.lengths) == 27
    assert not held & {reel.film for material in training.materials() for reel in material.reels}
