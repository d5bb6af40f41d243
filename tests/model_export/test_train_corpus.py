"""From films, timelines and tables to reels."""

import os
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import opentimelineio as otio
import pytest
import torch

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.index import index
from otio_filmgpt.media.probe import probe
from otio_filmgpt.model.folder import Model
from otio_filmgpt_export.corpus.cuts import find_cuts
from otio_filmgpt_export.corpus.films import film_reel
from otio_filmgpt_export.corpus.reel import BAND_SHOTS, Reel
from otio_filmgpt_export.corpus.shelf import Shelved, read_shelf, write_shelf
from otio_filmgpt_export.corpus.sources import reels_from
from otio_filmgpt_export.corpus.split import count_shots, hold_out
from tests.support.finished import RATE, write_edit, write_film

FRAMES = (53, 34, 61, 42)  # no cut falls between two steps


def film_cuts_s(path, transnet=None):
    info = probe(path)
    return [float(frame / info.rate) for frame in find_cuts(info, transnet).frames]


@pytest.fixture(scope="module")
def model():
    return Model()


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    shots = [(place, np.ones(frames)) for place, frames in zip((0, 1, 0, 2), FRAMES, strict=True)]
    return write_film(tmp_path_factory.mktemp("films") / "film.mp4", shots)


def made_reel(name, shots, steps=4, seed=0):
    codes = np.random.default_rng(seed).integers(3, size=(shots * steps, 5), dtype=np.int16)
    sound, related = np.zeros((0, 4), np.float32), np.zeros((shots, BAND_SHOTS, 2), np.int8)
    return Reel(name, codes, np.arange(shots + 1) * steps, sound, related)


def test_a_films_cuts_are_found_to_the_frame(film):
    assert film_cuts_s(film) == pytest.approx(np.cumsum(FRAMES[:-1]) / RATE)


def test_shots_keep_their_lengths_and_see_a_return_to_a_set_up(film, model):
    reel = film_reel(film, model, Reporter())
    assert np.diff(reel.starts).tolist() == [8, 5, 10, 7]
    assert reel.related[2, :2, 1].tolist() == [0, 1]


def test_no_step_straddles_a_cut(film, model, monkeypatch):
    take = index([film], model, Reporter())[film]
    take.picture.codes[:, 0] = np.arange(len(take.picture.codes))  # so that each step can be traced
    monkeypatch.setattr("otio_filmgpt_export.corpus.films.index", lambda *_: {film: take})
    reel = film_reel(film, model, Reporter())
    edges_s = np.cumsum([0, *FRAMES]) / RATE
    for shot, steps in enumerate(np.split(reel.codes[:, 0], reel.starts[1:-1])):
        assert edges_s[shot] <= steps.min() / 4 < (steps.max() + 1) / 4 <= edges_s[shot + 1]


def test_black_and_fades_are_left_out_and_part_scenes(model, tmp_path):
    black, fade, full = np.zeros(25), np.linspace(0, 1, 25), np.ones(50)
    shots = [(0, np.r_[black, fade, full]), (1, np.r_[full, fade[::-1], black]), (2, np.r_[fade, full])]
    reel = film_reel(write_film(tmp_path / "fades.mp4", shots), model, Reporter())
    assert np.diff(reel.starts) == pytest.approx([8, 8, 8], abs=1)
    assert reel.scenes.tolist() == [0, 2]


def test_a_real_dialogue_scene_has_its_seven_cuts(shared_data):
    cuts_s = film_cuts_s(shared_data / "films" / "tears-of-steel-bridge-dialogue.mp4")
    assert cuts_s == pytest.approx([5, 7.25, 9.04, 12.04, 16.62, 18.88, 20.75], abs=0.02)


@pytest.mark.parametrize("suffix", [".otio", ".edl"])
def test_offline_clips_give_their_lengths_and_nothing_else(model, tmp_path, suffix):
    (reel,) = reels_from([write_edit(tmp_path / f"cut{suffix}", [1.08, 2, 0.04])], model, RATE, Reporter())
    assert np.diff(reel.starts).tolist() == [4, 8, 1]
    assert (reel.codes == UNKNOWN).all()
    assert (reel.relations(range(3))[1:] == UNKNOWN).all()


def test_a_timelines_shots_hold_their_takes_own_tokens(model, rushes, tmp_path):
    takes = index(sorted(rushes.iterdir())[:2], model, Reporter())
    (reel,) = reels_from([write_edit(tmp_path / "cut.otio", [2, 1], list(takes))], model, None, Reporter())
    first, second = takes.values()
    assert np.array_equal(reel.codes, np.r_[first.picture.codes[:8], second.picture.codes[:4]])
    assert np.array_equal(reel.sound, np.r_[first.sound[:8], np.zeros((4, 4))])


def test_a_token_file_stands_in_for_its_timeline(model, rushes, tmp_path):
    edit = write_edit(tmp_path / "cut.otio", [2, 1, 3], sorted(rushes.iterdir())[:2])
    otio.adapters.write_to_file(otio.adapters.read_from_file(str(edit)), str(tmp_path / "cut.fgtokens"))
    tokens, timeline = reels_from([tmp_path], model, None, Reporter())
    for name in ("codes", "starts", "related", "sound"):
        assert getattr(tokens, name) == pytest.approx(getattr(timeline, name), abs=1e-4)


def test_what_a_folder_holds_besides_edits_is_named_and_passed_over(film, model, tmp_path):
    shutil.copy(film, tmp_path)
    (tmp_path / "broken.mp4").write_bytes(b"not a film")
    (tmp_path / "camera.xml").write_text("<notes/>")
    reporter = Reporter()
    assert [len(reel) for reel in reels_from([tmp_path], model, None, reporter)] == [4]
    assert sorted(Path(warning.split()[1]).name for warning in reporter.warnings) == [
        "broken.mp4:",
        "camera.xml:",
    ]
    with pytest.raises(FilmGPTError, match=r"camera\.xml"):
        reels_from([tmp_path / "camera.xml"], model, None, reporter)


def test_a_table_of_shot_lengths_is_a_source(model, tmp_path):
    (table := tmp_path / "lengths.csv").write_text("One,Two\n1,3\n2,4\n,5\n")
    reels = reels_from([table], model, None, Reporter())
    assert {reel.film: np.diff(reel.starts).tolist() for reel in reels} == {
        "One": [4, 8],
        "Two": [12, 16, 20],
    }


@pytest.mark.parametrize("text", [b"\xff\xfe", b"a\nnan", b"a\n-3", b"a\n1e13", b"FieldSize\nx", b"a\n1,2"])
def test_a_file_that_is_no_table_is_explained(model, tmp_path, text):
    (table := tmp_path / "table.csv").write_bytes(text)
    with pytest.raises(FilmGPTError, match="is not a shot table"):
        reels_from([table], model, None, Reporter())


def test_a_large_corpus_takes_little_memory_and_one_open_file(tmp_path):
    if not (descriptors := Path("/dev/fd")).is_dir():
        pytest.skip("this system does not list open files")
    open_before = len(list(descriptors.iterdir()))
    tracemalloc.start()
    write_shelf(((made_reel(f"film {n}", 20, 400, seed=n), False) for n in range(600)), tmp_path)
    reels = [item.reel for item in read_shelf(tmp_path)[0]]
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < sum(reel.codes.nbytes for reel in reels) / 10
    assert len(list(descriptors.iterdir())) <= open_before + 1
    assert np.array_equal(reels[-1].codes, made_reel("", 20, 400, seed=599).codes)


def test_a_copy_of_a_film_is_not_a_second_film(tmp_path):
    write_shelf([(made_reel(name, 5), False) for name in ("film", "film copy")], tmp_path)
    assert [item.reel.film for item in read_shelf(tmp_path)[0]] == ["film"]


@pytest.mark.parametrize(
    ("sizes", "held_shots"),
    [
        ({"a": [100]}, 15),
        ({"a": [80, 14, 6]}, 15),
        ({"a": [4]}, 2),
        ({"a": [3]}, 0),
        ({"a": [50], "b": [50]}, 50),
        ({"a": [40, 45], "b": [8, 7]}, 15),
        ({name: [10] for name in "abcdefghijklmnopqrst"}, 30),
    ],
)
def test_every_shot_is_learned_or_held_out_and_none_is_both(model, sizes, held_shots):
    reels = [made_reel(film, shots) for film, counts in sizes.items() for shots in counts]
    for number, reel in enumerate(reels):
        reel.codes[:, 0], reel.codes[:, 1] = number, np.arange(len(reel.codes))
    split = hold_out([Shelved(reel, False) for reel in reels], 0.15, model.profile)
    learned = [item.reel for item in split.learned]
    steps = [tuple(row) for reel in learned + split.held for row in reel.codes[:, :2]]
    assert len(set(steps)) == len(steps) == sum(len(reel.codes) for reel in reels)
    assert count_shots(split.held) == held_shots
    if len(sizes) > 1:
        assert not {reel.film for reel in learned} & {reel.film for reel in split.held}


def flash_detector():
    """TransNet V2's tensors, one channel wide, set so that it fires where the next frame's colours differ."""
    weights = {}
    for stage in range(3):
        for cell in range(2):
            name = f"SDDCNN.{stage}.DDCNN.{cell}"
            for gap in (1, 2, 4, 8):
                weights[f"{name}.Conv3D_{gap}.layers.0.weight"] = torch.rand(
                    2, 4 if stage or cell else 3, 1, 3, 3
                )
                weights[f"{name}.Conv3D_{gap}.layers.1.weight"] = torch.rand(1, 2, 3, 1, 1)
            weights |= {
                f"{name}.bn.{part}": torch.ones(4)
                for part in ("weight", "bias", "running_mean", "running_var")
            }
    shapes = {
        "frame_sim_layer.projection": (8, 12),
        "frame_sim_layer.fc": (1, 101),
        "color_hist_layer.fc": (1, 101),
        "fc1": (1, 2 + 3 * 6 * 4),
        "cls_layer1": (1, 1),
    }
    for name, shape in shapes.items():
        weights |= {f"{name}.weight": torch.zeros(shape), f"{name}.bias": torch.zeros(shape[0])}
    weights["color_hist_layer.fc.weight"][0, 51] = weights["fc1.weight"][0, 0] = 1
    weights["cls_layer1.weight"][0, 0], weights["cls_layer1.bias"][0] = -1, 0.8
    return weights


def test_transnet_cuts_after_each_frame_that_it_marks(film, tmp_path):
    torch.save(flash_detector(), tmp_path / "weights.pth")
    assert film_cuts_s(film, tmp_path / "weights.pth") == pytest.approx(np.cumsum(FRAMES[:-1]) / RATE)


def test_transnet_weights_cannot_run_code(film, tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"fc1.weight": Marker()}, tmp_path / "code.pth")
    torch.save({"other": torch.ones(1)}, tmp_path / "other.pth")
    with pytest.raises(FilmGPTError, match="other than tensors"):
        film_cuts_s(film, tmp_path / "code.pth")
    assert not (tmp_path / "ran").exists()
    with pytest.raises(FilmGPTError, match="does not hold TransNet"):
        film_cuts_s(film, tmp_path / "other.pth")
