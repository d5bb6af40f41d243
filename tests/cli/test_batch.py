"""`filmgpt run`."""

import json
import multiprocessing
import shutil
import threading
import time

import opentimelineio as otio
import pytest

from otio_filmgpt.cli.run.paths import PathMap
from otio_filmgpt.model.folder import BUNDLED
from tests.support.multicam_events import film

TEMPLATE = "job: multicam\ncameras: [a.mp4, b.mp4]\nsync: start\n"


@pytest.fixture(scope="module")
def cameras(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cameras")
    for place, name in enumerate("abc"):
        film(folder / f"{name}.mp4", 0, 3, place=place)
    return folder


@pytest.fixture
def run(filmgpt):
    return lambda *arguments, status=0: json.loads(filmgpt("run", *arguments, status=status).stdout)


def statuses(summary):
    return [row["status"] for row in summary["jobs"]]


def urls(path):
    return {clip.media_reference.target_url for clip in otio.adapters.read_from_file(str(path)).find_clips()}


def test_a_template_goes_on_past_a_failed_episode(cameras, tmp_path, run):
    episodes = [shutil.copytree(cameras, tmp_path / f"ep{number}") for number in (1, 2, 3)]
    (episodes[0] / "b.mp4").write_text("not video")
    (template := tmp_path / "show.filmgpt").write_text(TEMPLATE + "output: cuts/{episode}.otio\n")
    summary = run(
        template, *episodes, tmp_path / "ep4", "--jobs", 2, "--summary", tmp_path / "s.json", status=3
    )
    assert statuses(summary) == ["failed", "done", "done", "failed"]
    assert (summary["done"], summary["failed"]) == (2, 2) and "camera b" in summary["jobs"][0]["error"]
    assert [row["name"] for row in summary["jobs"][1]["sync"]] == ["a", "b"]
    assert json.loads((tmp_path / "s.json").read_text()) == summary
    assert all(url.startswith(str(episodes[2])) for url in urls(episodes[2] / "cuts/ep3.otio"))
    assert statuses(run(template, *episodes[1:])) == ["skipped", "skipped"]


def test_only_an_unchanged_job_is_skipped(cameras, tmp_path, run):
    def add_a_camera(folder):
        shutil.copy2(cameras / "c.mp4", folder / "event")

    def replace_a_camera(folder):
        shutil.copy2(cameras / "c.mp4", folder / "event/b.mp4")

    def append(path):
        path.write_text(path.read_text() + "\n")

    job = "job: multicam\ncameras: event\nsync: start\nmodel: model\n"
    changes = {
        "nothing": lambda folder: (folder / "event/notes.txt").write_text("not footage"),
        "added": add_a_camera,
        "replaced": replace_a_camera,
        "option": lambda folder: (folder / "job.filmgpt").write_text(job + "seed: 1\n"),
        "model": lambda folder: append(folder / "model/model.yaml"),
        "no output": lambda folder: (folder / "job.otio").unlink(),
        "empty output": lambda folder: (folder / "job.otio").write_text(""),
    }
    for name in changes:
        shutil.copytree(cameras, tmp_path / name / "event", ignore=shutil.ignore_patterns("c.mp4"))
        shutil.copytree(BUNDLED, tmp_path / name / "model")
        (tmp_path / name / "job.filmgpt").write_text(job)
    assert run(tmp_path)["done"] == len(changes)
    for name, change in changes.items():
        change(tmp_path / name)
    assert statuses(run(*(tmp_path / name for name in changes))) == [
        "skipped",
        *["done"] * (len(changes) - 1),
    ]


def test_paths_are_mapped_to_this_machine_and_away_from_it(cameras, tmp_path, run):
    (job := tmp_path / "job.filmgpt").write_text(
        TEMPLATE.replace("a.mp4, b.mp4", r"'Z:\Show\a.mp4', z:/show/b.mp4")
    )
    assert statuses(run(job, status=1)) == ["failed"]
    run(job, "--path-map", rf"Z:\Show={cameras}", "--path-map", f"{cameras}=/Volumes/show")
    assert urls(tmp_path / "job.otio") <= {"/Volumes/show/a.mp4", "/Volumes/show/b.mp4"}
    assert PathMap("/mnt/show", "/x").applied("/mnt/show2/a.mp4") is None


def test_bad_jobs_and_bad_commands_have_their_own_exit_codes(cameras, tmp_path, run, filmgpt):
    (tmp_path / "a.filmgpt").write_text("job: multicam\ncameras: [")
    for name in "bc":
        (tmp_path / f"{name}.filmgpt").write_text(TEMPLATE + "output: same.otio\n")
    errors = [row["error"] for row in run(tmp_path, status=1)["jobs"]]
    assert "line" in errors[0] and "does not exist" in errors[1] and "already the result" in errors[2]
    filmgpt("run", tmp_path, "--path-map", "nothing", status=2)
    filmgpt("run", cameras, status=2)


def test_a_job_whose_process_dies_does_not_stop_the_next(cameras, tmp_path, run):
    episodes = [shutil.copytree(cameras, tmp_path / name) for name in ("one", "two")]
    (template := tmp_path / "show.filmgpt").write_text(TEMPLATE)
    before = set(multiprocessing.active_children())

    def kill_the_first_worker():
        while not (started := set(multiprocessing.active_children()) - before):
            time.sleep(0.01)
        started.pop().kill()

    threading.Thread(target=kill_the_first_worker, daemon=True).start()
    summary = run(template, *episodes, status=3)
    assert statuses(summary) == ["failed", "done"] and "process died" in summary["jobs"][0]["error"]
