"""Kills, Ctrl-C, a full disk, two runs at once, and outputs that would replace inputs."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from otio_filmgpt import Trim
from otio_filmgpt.core.files import atomic
from tests.support.footage import make_take
from tests.support.timelines import Quiet

resource = pytest.importorskip("resource")

DYING_WRITER = """
import os, pathlib, sys
from otio_filmgpt.core.files import atomic
with atomic(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    os._exit(1)
"""


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    return make_take(tmp_path_factory.mktemp("take") / "a.mp4", 2, rate=25, sound=1)


@contextmanager
def full_disk(room_bytes):
    """No file may grow past this."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_write_removes_dead_drafts_and_spares_living_ones(tmp_path):
    with atomic(tmp_path / "living.txt") as draft:
        draft.write_text("whole")
        for _ in range(2):
            subprocess.run([sys.executable, "-c", DYING_WRITER, tmp_path / "cut.otio"], check=False)
        assert sorted(path.name for path in tmp_path.glob("*/[!.]*")) == ["cut.otio", "living.txt"]
    assert (tmp_path / "living.txt").read_text() == "whole" and not (tmp_path / "cut.otio").exists()


@pytest.mark.parametrize(
    "name", ["cut.otio", "cut.otioz", "cut.edl", "cut.xml", "cut.aaf", "cut.html", "cut.mp4"]
)
def test_a_full_disk_leaves_the_earlier_output_and_nothing_else(take, tmp_path, filmgpt, name):
    flag = {"cut.html": "--report", "cut.mp4": "--preview"}.get(name)
    outputs = (flag, tmp_path / name, "-o", tmp_path / "cut.edl") if flag else ("-o", tmp_path / name)
    filmgpt("trim", take, *outputs)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with full_disk(len(before[tmp_path / name]) // 2):
        said = filmgpt("trim", take, *outputs, status=1).stderr
    assert f"cannot write {tmp_path / name}: File too large" in said
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_runs_at_once_share_a_cache_and_an_output(take, tmp_path, monkeypatch):
    job = Trim(sources=[take], output=tmp_path / "out" / "cut.otio")
    job.run(Quiet())
    alone = job.output.read_bytes()
    job.output.unlink()
    monkeypatch.setenv("FILMGPT_CACHE", str(tmp_path / "cache"))
    with ThreadPoolExecutor(3) as pool:
        assert [result.warnings for result in pool.map(job.run, [Quiet() for _ in range(3)])] == [[]] * 3
    assert [path.read_bytes() for path in job.output.parent.iterdir()] == [alone]


def test_no_output_replaces_an_input(take, tmp_path, filmgpt):
    (footage := tmp_path / "footage").mkdir()
    found = shutil.copy(take, footage)
    cut, preview, bundle = tmp_path / "cut.otio", tmp_path / "preview.mp4", tmp_path / "a.otiod"
    filmgpt("trim", footage, "-o", cut, "--preview", preview)
    bundle.mkdir()
    shutil.copy(cut, bundle / "content.otio")
    (tmp_path / "soft.otio").symlink_to(cut)
    (tmp_path / "hard.otio").hardlink_to(cut)
    (tmp_path / "to_footage.otio").symlink_to(found)
    (job := tmp_path / "job.filmgpt").write_text("job: trim\nsources: footage\n")
    new = ("-o", tmp_path / "new.otio")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for arguments in (
        ("trim", cut, "-o", tmp_path / "soft.otio"),
        ("trim", cut, "-o", tmp_path / "hard.otio"),
        ("trim", cut, "-o", footage / ".." / "cut.otio"),
        ("trim", bundle, "-o", bundle / "content.otio"),
        ("trim", footage, "-o", tmp_path / "to_footage.otio"),
        ("trim", footage, *new, "--preview", found),
        ("trim", footage, preview, *new, "--preview", preview),
        ("assemble", footage, *new, "--music", preview, "--preview", preview),
        ("run", job, "--summary", job),
        ("run", job, "--summary", found),
    ):
        assert filmgpt(*arguments, status=1).stderr.startswith("Error: ")
        assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_batch_leaves_no_worker_behind(take, tmp_path, sent):
    for name in "ab":
        (tmp_path / f"{name}.filmgpt").write_text(f"job: trim\nsources: {take}\n")
    (tmp_path / "c.filmgpt").write_text(f"job: trim\nsources: {take}\npreview: c.mp4\n")
    command = [sys.executable, "-m", "otio_filmgpt", "run", tmp_path]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, start_new_session=True, preexec_fn=interruptible) as process:
        assert process.stderr.readline().startswith("done")
        (os.killpg if sent == signal.SIGINT else os.kill)(process.pid, sent)
        summary, said = process.communicate(timeout=60)  # the pipes stay open while any worker lives
    assert "Traceback" not in said
    if sent == signal.SIGINT:
        assert (process.returncode, json.loads(summary)["jobs"][0]["status"]) == (130, "done")


def interruptible():
    signal.signal(signal.SIGINT, signal.SIG_DFL)
