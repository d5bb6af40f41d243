"""Work on several processes over loopback, one of which is killed midway."""

import os
import socket
import subprocess
import sys
import time
import wave
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext

import distributed
import numpy as np
import pytest
import yaml

from otio_filmgpt.core import stored
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.footage import cluster
from otio_filmgpt.jobs.index import Index
from otio_filmgpt.model.folder import WEIGHTS
from otio_filmgpt.model.profile import load_profile
from tests.support.finished import lengths_about, write_edit
from tests.support.footage import make_take

# Given a file's name, it stops in the middle of its first take and makes that file.
WORKER = """
import asyncio, pathlib, sys, time
import distributed
from otio_filmgpt.analysis.picture.compact import CompactTokenizer

def stall(*_):
    pathlib.Path(sys.argv[2]).touch()
    time.sleep(300)

async def work():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    async with distributed.Worker(sys.argv[1], nthreads=2, **loopback) as worker:
        await worker.finished()

if sys.argv[2:]:
    CompactTokenizer.tokens = stall
asyncio.run(work())
"""
# Three runs of torchrun, whose processes share one import of torch.
LAUNCHER = """
import multiprocessing, sys
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
from torch.distributed.run import main

multiprocessing.set_forkserver_preload(["torch._dynamo", "otio_filmgpt_export.teaching"])
for folder in ("killed", "killed", "whole"):
    print("---", flush=True)
    try:
        main([*sys.argv[1:], "-o", folder])
    except ChildFailedError:
        print("failed", flush=True)
"""
# The second process dies once, after a checkpoint. Tracing a graph would take most of the run.
TRAINER = """
import os, pathlib, signal
from otio_filmgpt.cli.main import main
from otio_filmgpt_export import folder, training

def draw_or_die(sequencer, corpus, seeds, draw=training.draw_batch):
    if seeds[1:] == (52, 1) and not os.path.exists("died"):
        pathlib.Path("died").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return draw(sequencer, corpus, seeds)

training.draw_batch, folder.export_graph = draw_or_die, lambda _, path: path.touch()
main(standalone_mode=False)
"""


@pytest.fixture(scope="module")
def scheduler():
    with distributed.LocalCluster(
        n_workers=0, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as local:
        yield local


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def entries(cache):
    return {path.relative_to(cache): path for path in cache.rglob(f"*{stored.SUFFIX}")}


def test_two_workers_one_killed_midway_make_the_local_index(scheduler, filmgpt, tmp_path, monkeypatch):
    (card := tmp_path / "card").mkdir()
    for place in range(4):
        make_take(card / f"take_{place}.mp4", 2, place=place, sound=place % 2 or None)
    (card / "broken.mp4").write_bytes(b"not a movie")
    write_wave(card / "recorder.wav")
    stalled, address = tmp_path / "stalled", scheduler.scheduler_address
    monkeypatch.setenv("FILMGPT_CACHE", str(tmp_path / "local"))
    local = filmgpt("index", card)

    with ExitStack() as stack:

        def worker(*arguments):
            own = os.environ | {"FILMGPT_CACHE": str(tmp_path / "workers own")}
            process = subprocess.Popen([sys.executable, "-c", WORKER, address, *arguments], env=own)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        doomed, _ = worker(stalled), worker()
        wait_until(lambda: len(scheduler.scheduler.workers) == 2)
        killing = stack.enter_context(ThreadPoolExecutor()).submit(
            lambda: (wait_until(stalled.exists), doomed.kill())
        )
        monkeypatch.setenv("FILMGPT_CACHE", str(tmp_path / "shared"))
        spread = filmgpt("index", card, "--scheduler", address)
        killing.result()
        assert len(scheduler.scheduler.workers) == 1

        with pytest.raises(FilmGPTError, match=r"on a worker, .* is not a model folder"):
            Index(sources=[card], scheduler=address, model=card).run()
        with monkeypatch.context() as patch:  # as if the cache were on this machine's own disk
            patch.setattr(cluster, "_marker", lambda: nullcontext(tmp_path / "unshared" / "marker"))
            assert "Set FILMGPT_CACHE" in filmgpt("index", card, "--scheduler", address, status=1).stderr

    assert spread.stdout == local.stdout.replace(str(tmp_path / "local"), str(tmp_path / "shared"))
    assert yaml.safe_load(spread.stdout)["indexed"] == 4
    assert f"skipped {card / 'broken.mp4'}" in spread.stderr
    ours, theirs = entries(tmp_path / "local"), entries(tmp_path / "shared")
    assert len(ours) > 8
    assert {name: stored.fetch(path) for name, path in ours.items()} == {
        name: stored.fetch(path) for name, path in theirs.items()
    }
    assert not (tmp_path / "workers own").exists()


def write_wave(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, 16_000, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(0).integers(-999, 999, 64_000, np.int16).tobytes())


def test_an_address_with_no_scheduler_is_an_error(filmgpt, rushes, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_S", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # and never listens
        for address in (f"127.0.0.1:{ours.getsockname()[1]}", "nonsense://127.0.0.1"):
            said = filmgpt("index", rushes, "--scheduler", address, status=1).stderr
            assert "cannot reach a Dask scheduler" in said


def test_without_dask_the_command_says_what_to_install(filmgpt, rushes, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert ".[cluster]" in filmgpt("index", rushes, "--scheduler", "unused", status=1).stderr


def test_torchrun_with_one_of_two_processes_killed_resumes_to_the_same_weights(tmp_path):
    profile = load_profile("compact").changed(
        network={"width": 16, "layers": 1, "heads": 2, "window": 64}, training={"context": 64, "batch": 2}
    )
    (tiny := tmp_path / "tiny.yaml").write_text(yaml.safe_dump(profile.model_dump(), sort_keys=False))
    (script := tmp_path / "trainer.py").write_text(TRAINER)
    edit = write_edit(tmp_path / "edit.otio", lengths_about(1.2, 100))

    launch = ["--nproc-per-node=2", "--rdzv-backend=c10d", "--start-method=forkserver", "--run-path"]
    loopback = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    arguments = ["train", edit, "--profile", tiny, "--steps", "56"]
    run = subprocess.run(
        [sys.executable, "-c", LAUNCHER, *launch, *loopback, script, *arguments],
        capture_output=True,
        text=True,
        timeout=300,
        cwd=tmp_path,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("held_out") == 2
    killed, resumed, whole = yaml.safe_load_all(run.stdout)
    assert killed == "failed" and resumed["resumed"] and "resumed" not in whole
    assert whole["processes"] == 2
    assert whole["held_out"]["loss_after"] < whole["held_out"]["loss_before"]
    assert (tmp_path / "killed" / WEIGHTS).read_bytes() == (tmp_path / "whole" / WEIGHTS).read_bytes()
