"""What an output may replace, who may read it, and what it gives away."""

import json
import stat
import sys
import zipfile

import av
import opentimelineio as otio
import pytest

from tests.support.footage import make_take
from tests.support.timelines import saved

SUFFIXES = (".otio", ".otioz", ".edl", ".xml", ".aaf")
SIDECAR = '<?xml version="1.0"?>\n<NonRealTimeMeta><Duration value="200"/></NonRealTimeMeta>\n'


def shorten(path):
    edit = otio.adapters.read_from_file(str(path))
    del edit.tracks[0][-1]
    return saved(edit, path).read_bytes()


@pytest.fixture
def run(filmgpt, tmp_path):
    def run(text, *arguments, status=0):
        (job := tmp_path / "job.filmgpt").write_text(text)
        result = filmgpt("run", job, *arguments, status=status)
        return json.loads(result.stdout)["jobs"][0]["status"], result.stderr

    return run


def test_run_leaves_a_hand_edit_unless_forced(rushes, tmp_path, run):
    job = f"job: assemble\nsources: {rushes}\nshots: 3\n"
    run(job)
    made, edited = (output := tmp_path / "job.otio").read_bytes(), shorten(output)
    for text in (job, job + "seed: 1\n"):
        status, said = run(text)
        assert status == "skipped" and str(output) in said and "--force" in said
        assert output.read_bytes() == edited
    assert run(job, "--force")[0] == "done" and output.read_bytes() == made


def test_run_leaves_a_hand_edited_reel(rushes, tmp_path, run):
    job = f"job: trim\nsources: {rushes / 'take_0.mp4'}\nreels: folder\n"
    run(job)
    (reel,) = tmp_path.glob("job-01-*.otio")
    edited = shorten(reel)
    assert run(job + "seed: 1\n")[0] == "skipped" and reel.read_bytes() == edited


def test_run_knows_its_own_cut_after_pruning_and_without_having_finished(
    rushes, tmp_path, run, filmgpt, monkeypatch
):
    monkeypatch.setenv("FILMGPT_CACHE", str(tmp_path / "cache"))
    filmgpt("trim", rushes / "take_0.mp4", "-o", tmp_path / "job.otio")
    filmgpt("cache", "--clear")
    assert run(f"job: trim\nsources: {rushes / 'take_1.mp4'}\n")[0] == "done"


@pytest.mark.parametrize("suffix", [".XML", *SUFFIXES])
def test_a_file_that_is_no_timeline_is_refused_before_any_work(
    rushes, tmp_path, filmgpt, monkeypatch, suffix
):
    monkeypatch.setenv("FILMGPT_CACHE", str(tmp_path / "cache"))
    (sidecar := tmp_path / f"C0001M01{suffix}").write_text(SIDECAR)
    assert "is not a timeline" in filmgpt("assemble", rushes, "-o", sidecar, status=1).stderr
    assert sidecar.read_text() == SIDECAR and not (tmp_path / "cache").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_private_output_and_its_backup_stay_private(rushes, tmp_path, filmgpt, suffix):
    files = [tmp_path / name for name in (f"cut{suffix}", "cut.html", "cut.mp4")]
    sides = ("--report", files[1], "--preview", files[2]) if suffix == ".otio" else ()
    files[0].touch()
    filmgpt("trim", rushes / "take_0.mp4", "-o", files[0], *sides)
    for file in (files := files if sides else files[:1]):
        file.chmod(0o600)
    said = filmgpt("trim", rushes / "take_1.mp4", "-o", files[0], *sides).stderr
    backup = tmp_path / said.partition("is kept as ")[2].splitlines()[0]
    assert {stat.S_IMODE(file.stat().st_mode) for file in (*files, backup)} == {0o600}


def test_only_the_footage_collection_holds_a_position(tmp_path, filmgpt):
    (card := tmp_path / "card").mkdir()
    make_take(card / "home.mp4", 12, tags={"location": "+48.8584+002.2945/"})
    pool = otio.adapters.read_from_file(str(card), "filmgpt")
    assert list(pool[0].media_reference.metadata["filmgpt"]["location_deg"]) == [48.8584, 2.2945]
    pool[0].source_range = otio.opentime.TimeRange(duration=otio.opentime.RationalTime(25, 25))
    by_hand, out = saved(pool, tmp_path / "by_hand.otio"), tmp_path / "out"
    job = ("assemble", card, "--shots", 1, "--include", "location:48.8584,2.2945")
    for suffix in SUFFIXES:
        filmgpt(*job, "-o", out / f"new{suffix}")
    sides = ("--report", out / "cut.html", "--preview", out / "cut.mp4")
    filmgpt(*job, "--after", by_hand, "-o", out / "continued.otio", *sides)
    for file in out.iterdir():
        data = file.read_bytes()
        if file.suffix == ".otioz":  # the takes in it are exact copies
            with zipfile.ZipFile(file) as bundle:
                data = bundle.read("content.otio")
        assert b"48.858" not in data.replace(b"\0", b""), file.name
    with av.open(str(out / "cut.mp4")) as preview:
        assert "location" not in preview.metadata
