"""`filmgpt train` and `filmgpt export`, as typed."""

import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import yaml
from filelock import FileLock

from otio_filmgpt.cli.model_commands import Train
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.jobs.assemble.job import Assemble
from otio_filmgpt.model.folder import BUNDLED, GRAPH, WEIGHTS, Model
from otio_filmgpt.model.profile import load_profile
from tests.support.edits import picture_clips
from tests.support.finished import lengths_about, write_edit

WORK = ".filmgpt-training"
COMMAND = (sys.executable, "-m", "otio_filmgpt")


@pytest.fixture(scope="module")
def fast_edit(tmp_path_factory, rushes):
    path = tmp_path_factory.mktemp("edits") / "fast.otio"
    return write_edit(path, lengths_about(1.2, 100), sorted(rushes.iterdir()))


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, fast_edit):
    """A folder that held a user's own file before the model came, and what training reported."""
    folder = tmp_path_factory.mktemp("tuned")
    (folder / "notes.txt").write_text("mine")
    return folder, Train(sources=[fast_edit], output=folder).run(Reporter())


@pytest.fixture(scope="module")
def tiny_profile(tmp_path_factory):
    profile = load_profile("compact").changed(
        network={"width": 16, "layers": 1, "heads": 2, "window": 64}, training={"context": 64, "batch": 2}
    )
    path = tmp_path_factory.mktemp("profile") / "tiny.yaml"
    path.write_text(yaml.safe_dump(profile.model_dump(), sort_keys=False))
    return path


@pytest.fixture
def no_graph(monkeypatch):
    """Tracing a graph takes most of a short run. Tests that never edit with their model do without."""
    monkeypatch.setattr("otio_filmgpt_export.folder.export_graph", lambda _, path: path.touch())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_tuning_lowers_the_loss_on_the_end_of_the_only_film(tuned):
    _, result = tuned
    held = result["held_out"]
    assert held["split"].startswith("by time")
    assert (result["shots"], held["shots"]) == (85, 15)
    assert held["loss_after"] < held["loss_before"]


def test_a_model_tuned_on_fast_cuts_cuts_faster_wherever_it_is_moved(tuned, rushes, tmp_path):
    def median_s(model):
        jobs = (Assemble(sources=[rushes], shots=8, model=model, seed=seed) for seed in range(4))
        return np.median(
            [clip.duration().to_seconds() for job in jobs for clip in picture_clips(job.run().timeline)]
        )

    moved = shutil.copytree(tuned[0], tmp_path / "moved")
    assert Model(moved).description.pace_s == pytest.approx(1.2, abs=0.125)
    assert median_s(moved) <= 2 < median_s(None)


def test_the_folder_holds_no_pickle_no_leftovers_and_the_users_own_file(tuned):
    folder, _ = tuned
    suffixes = {path.suffix for path in folder.iterdir()}
    assert suffixes == {".onnx", ".safetensors", ".json", ".yaml", ".sha256", ".txt"}
    assert (folder / "notes.txt").read_text() == "mine"
    assert Model(folder).profile == Model().profile


@pytest.mark.usefixtures("no_graph")
def test_tuning_in_place_keeps_the_earlier_model_and_holds_out_a_whole_film(filmgpt, tuned, tmp_path):
    folder = shutil.copytree(tuned[0], tmp_path / "model")
    before = contents(folder)
    (edits := tmp_path / "edits").mkdir()
    write_edit(edits / "long.otio", lengths_about(6, 60))
    write_edit(edits / "short.edl", lengths_about(6, 10, seed=1))
    run = filmgpt("train", edits, "--model", folder, "-o", folder, "--steps", 2, "--rate", 25)
    result = yaml.safe_load(run.stdout)
    assert (result["held_out"]["split"], result["held_out"]["shots"]) == ("by film: short", 10)
    assert result["pace_s"] == pytest.approx(6, abs=1)
    assert "only their lengths count" in run.stderr
    assert contents(folder / "versions" / "1") | {"notes.txt": b"mine"} == before
    assert (folder / WEIGHTS).read_bytes() != before[WEIGHTS]


@pytest.mark.usefixtures("no_graph")
def test_a_killed_run_resumes_to_the_same_weights_and_only_with_its_own_corpus(
    filmgpt, fast_edit, tiny_profile, tmp_path
):
    def arguments(folder, edit=fast_edit):
        return ["train", str(edit), "-o", str(folder), "--profile", str(tiny_profile), "--steps", "80"]

    killed, whole = tmp_path / "killed", tmp_path / "whole"
    with subprocess.Popen([*COMMAND, *arguments(killed)]) as run:
        while run.poll() is None and not any(killed.glob(f"{WORK}/*.safetensors")):
            time.sleep(0.01)
        run.kill()
    assert not (killed / WEIGHTS).exists()

    other = filmgpt(*arguments(killed, write_edit(tmp_path / "other.otio", lengths_about(3, 20))))
    assert "starts anew" in other.stderr
    assert "resumed" not in yaml.safe_load(other.stdout)

    assert yaml.safe_load(filmgpt(*arguments(killed)).stdout)["resumed"]
    assert not (killed / WORK).exists()
    filmgpt(*arguments(whole))
    assert (killed / WEIGHTS).read_bytes() == (whole / WEIGHTS).read_bytes()


def test_export_restores_a_lost_graph(filmgpt, tmp_path, rushes):
    folder = shutil.copytree(BUNDLED, tmp_path / "model")
    (folder / GRAPH).unlink()
    assemble = ("assemble", rushes, "-o", tmp_path / "cut.otio", "--shots", 2, "--model", folder)
    filmgpt(*assemble, status=1)
    assert yaml.safe_load(filmgpt("export", "--model", folder).stdout)["largest_difference_from_torch"] < 1e-3
    filmgpt(*assemble)


def test_train_refuses_before_it_changes_anything(filmgpt, fast_edit, rushes, tmp_path):
    def refusal(*arguments, output=tmp_path):
        return filmgpt("train", *arguments, "-o", output, status=1).stderr

    assert "does not exist" in refusal(tmp_path / "absent.mp4")
    assert "found no cuts" in refusal(rushes / "take_1.mp4")
    assert "bundled model" in refusal(fast_edit, output=BUNDLED)
    assert "is a file" in refusal(fast_edit, output=fast_edit)
    assert "do not fit the profile" in refusal(fast_edit, "--model", BUNDLED, "--profile", "paper")
    assert not any(tmp_path.iterdir())
    with FileLock(tmp_path / WORK / "lock"):
        assert "another run" in refusal(fast_edit)
    (tmp_path / "model.yaml").write_text("someone: else's")
    assert "not part of a model" in refusal(fast_edit)
    assert contents(tmp_path) == {"model.yaml": b"someone: else's"}


def test_without_torch_the_commands_say_what_to_install(tmp_path):
    script = "import sys; sys.modules['torch'] = None; from otio_filmgpt.cli.main import main; main()"
    run = subprocess.run(
        [sys.executable, "-c", script, "export", "-o", tmp_path], capture_output=True, text=True
    )
    assert run.returncode == 1
    assert ".[train]" in run.stderr
    assert "Traceback" not in run.stderr
