"""Samples of the campaign and of the limits. They fork, so each has a process of its own."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.timelines import clip, saved, span, timeline, track

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps on memory are Linux's")


def benchmark(name, *arguments):
    command = [sys.executable, "-m", f"benchmarks.{name}", *map(str, arguments)]
    quiet = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=Path(__file__).parents[2], env=quiet, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


def test_a_sample_of_kills_and_damaged_files():
    lines = benchmark("campaign", "--kills", 3, "--damaged", 10)
    assert sum(int(line.split()[1]) for line in lines) == 13


def test_input_past_a_limit_is_refused_within_the_caps():
    assert len(benchmark("limits", "--skip", "elements.xml", "--skip", "values.fgtokens")) > 20


def test_the_oracle_knows_a_shot_that_cannot_be_played(tmp_path):
    from benchmarks.campaign_files import write_media
    from benchmarks.campaign_oracle import check_playable
    from benchmarks.campaign_runs import Failure

    path = write_media(tmp_path / "a.mp4", "h264_indexed_first.mov", 0)
    data = path.read_bytes()
    path.write_bytes(data[: len(data) * 3 // 4] + bytes(len(data) - len(data) * 3 // 4))

    def check(start, frames):
        made = timeline(track(clip("a", start, frames, path, span(0, 125))))
        check_playable(saved(made, tmp_path / "cut.otio"), {})

    check(0, 25)
    with pytest.raises(Failure):
        check(50, 75)


def test_ctrl_c_while_a_batchs_worker_starts_gives_no_traceback(rushes, tmp_path):
    (job := tmp_path / "a.filmgpt").write_text(f"job: trim\nsources: {rushes}\n")
    with subprocess.Popen(
        [sys.executable, "-m", "otio_filmgpt", "run", job],
        env=os.environ | {"FILMGPT_CACHE": str(tmp_path / "cache")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        psutil = pytest.importorskip("psutil")
        while run.poll() is None and not (
            workers := [
                each for each in psutil.Process(run.pid).children() if "spawn_main" in str(each.cmdline())
            ]
        ):
            time.sleep(0.005)
        time.sleep(0.1)
        workers[0].send_signal(signal.SIGINT)  # the worker hears it first
        time.sleep(0.2)
        os.killpg(run.pid, signal.SIGINT)
        assert b"Traceback" not in run.communicate()[1]
    assert run.returncode == 130
