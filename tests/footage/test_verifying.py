"""No job chooses a frame that does not decode, even one that the tokenizer never looks at."""

import shutil
from pathlib import Path

import opentimelineio as otio
import pytest

from otio_filmgpt import Assemble, Broll, Index, Multicam, Stringouts, Suggest, Trim
from otio_filmgpt.footage import verified
from otio_filmgpt.media.decoder import PictureDecoder
from otio_filmgpt.media.frames import sample_numbers
from otio_filmgpt.media.probe import probe
from tests.support import text_models
from tests.support.damaging import spoil
from tests.support.edits import span_s
from tests.support.footage import make_take
from tests.support.timelines import Quiet, clip, saved, timeline, track
from tests.support.transcoding import transcode

text_model = text_models.text_model
LONG_GOP = ("libx264", {"g": "25", "preset": "veryfast", "crf": "12", "x264-params": "b-adapt=0"})
SAMPLES_HZ = 8


@pytest.fixture(scope="module")
def intra(rushes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("intra")
    for place in range(3):
        transcode(rushes / f"take_{place}.mp4", folder / f"take_{place}.mov", "libx264", {"g": "1"})
    return folder


@pytest.fixture
def card(intra, tmp_path):
    return shutil.copytree(intra, tmp_path / "card")


@pytest.fixture
def checked(monkeypatch, tmp_path):
    """The frames that were decoded only to verify them, from an empty cache."""
    monkeypatch.setenv("FILMGPT_CACHE", str(tmp_path / "cache"))
    frames, check = [], verified.checked_frames
    monkeypatch.setattr(verified, "checked_frames", lambda info, at: frames.extend(at) or check(info, at))
    return frames


def shots(edit, folder):
    """The file, first frame and end frame of each picture clip that is of the folder."""
    clips = (each for own in edit.video_tracks() for each in own.find_clips())
    found = [(Path(getattr(each.media_reference, "target_url", "")), each) for each in clips]
    return [(path, *(round(25 * s) for s in span_s(each))) for path, each in found if path.parent == folder]


def holds(cut, path, frame):
    return any(own == path and first <= frame < end for own, first, end in cut)


def unsampled(path, first, end):
    return min(set(range(first + 8, end)) - set(sample_numbers(probe(path), SAMPLES_HZ).tolist()))


@pytest.fixture
def jobs(rushes, tmp_path, text_model):
    own = rushes / "take_5.mp4"
    before = saved(timeline(track(clip("own", 0, 150, own))), tmp_path / "before.otio")
    slot = saved(timeline(track(clip("filmgpt", 0, 50))), tmp_path / "slot.otio")

    def linker(card):
        arguments = {"media_linker_name": "filmgpt", "media_linker_argument_map": {"footage": str(card)}}
        return otio.adapters.read_from_file(str(slot), **arguments)

    made = {
        "assemble": lambda card: Assemble(sources=[card], shots=3),
        "slowed": lambda card: Assemble(sources=[card], shots=2, rate=12.5, slow_motion=True, pace=1),
        "trim": lambda card: Trim(sources=[card]),
        "stringouts": lambda card: Stringouts(sources=[card], count=1),
        "suggest": lambda card: Suggest(timeline=before, sources=[card], count=2),
        "multicam": lambda card: Multicam(cameras=[card], sync="start"),
        "broll": lambda card: Broll(
            aroll=before, sources=[card], brief="harbour, then market", text_model=str(text_model), cover=1
        ),
    }
    return lambda name, card: made[name](card).run().timeline if name in made else linker(card)


@pytest.mark.parametrize(
    "name", ["assemble", "slowed", "trim", "stringouts", "suggest", "multicam", "broll", "linker"]
)
def test_a_cut_with_a_damaged_frame_is_made_again_without_it(jobs, card, capsys, name):
    path, first, end = shots(jobs(name, card), card)[-1]
    spoil(path, frame := unsampled(path, first, end)).touch()
    capsys.readouterr()
    again = shots(jobs(name, card), card)
    said = capsys.readouterr().err
    assert said.count(f"left out part of {path}: it is damaged from {frame / 25:.2f} s") == 1
    assert "Verifying" in said and "skipped" not in said
    assert again and not holds(again, path, frame)
    assert again == shots(jobs(name, card), card)


def test_an_abandoned_cut_leaves_no_warning_or_reel(card, tmp_path):
    spoil(card / "take_1.mov", 10).touch()
    result = Assemble(sources=[card], duration=60).run(Quiet())
    assert sum("ran out" in warning for warning in result.warnings) == 1
    (tmp_path / "out").mkdir()
    Trim(sources=[card], reels="folder", output=tmp_path / "out" / "a.otio").run(Quiet())
    written = [shots(otio.adapters.read_from_file(str(path)), card) for path in tmp_path.glob("out/*.otio")]
    assert len(written) == 2 and not any(holds(cut, card / "take_1.mov", 10) for cut in written)


def test_damage_outside_the_cut_does_not_change_it_whatever_is_cached(card, checked):
    def cut():
        return shots(Assemble(sources=[card], shots=1, max_shot=2).run(Quiet()).timeline, card)

    ((path, first, end),) = cold = cut()
    spoil(path, frame := unsampled(path, end if first < 50 else 0, 200)).touch()
    assert cut() == cold
    trimmed = Trim(sources=[card]).run(Quiet())
    assert not holds(shots(trimmed.timeline, card), path, frame) and "damaged" in trimmed.warnings[0]
    assert cut() == cold


def test_each_frame_is_decoded_once_even_if_its_file_moves(card, checked, tmp_path, filmgpt):
    filmgpt("trim", card, "-o", tmp_path / "a.otio", "--no-verify")
    assert not checked
    kept = shots(Trim(sources=[card]).run(Quiet()).timeline, card)
    assert len(checked) == pytest.approx(sum(end - first for _, first, end in kept) * 17 / 25, abs=6)
    checked.clear()
    Trim(sources=[shutil.copytree(card, tmp_path / "elsewhere")]).run(Quiet())
    assert not checked


def test_indexing_a_long_gop_take_verifies_all_of_it(rushes, checked, tmp_path):
    good, bad = (transcode(rushes / f"take_{n}.mp4", tmp_path / f"{n}.mp4", *LONG_GOP) for n in (0, 1))
    spoil(bad, 101)  # nothing refers to it, and it is not sampled
    assert Index(sources=[good, bad]).run(reporter := Quiet())["skipped"] == 0
    assert reporter.warnings == [f"left out part of {bad}: it is damaged from 4.00 s to 5.00 s"]
    assert shots(Trim(sources=[good]).run(Quiet()).timeline, tmp_path) and not checked


def test_a_later_job_decodes_little_of_a_take_that_is_damaged_late(rushes, checked, tmp_path, monkeypatch):
    path = spoil(transcode(make_take(tmp_path / "drawn.mp4", 24), tmp_path / "a.mp4", *LONG_GOP), 576)
    sent, decode = [], PictureDecoder.decode
    monkeypatch.setattr(
        PictureDecoder, "decode", lambda *given, **named: sent.append(1) or decode(*given, **named)
    )
    Index(sources=[rushes / "take_1.mp4"]).run(Quiet())
    for most in (950, 220):
        sent.clear()
        Index(sources=[path, rushes / "take_1.mp4"]).run(reporter := Quiet())
        assert reporter.warnings == [f"left out part of {path}: it is damaged from 23.00 s to 24.00 s"]
        assert 0 < len(sent) < most


def test_a_bad_copy_of_a_verified_file_is_not_trusted(rushes, checked, tmp_path):
    good = transcode(rushes / "take_0.mp4", tmp_path / "card" / "a.mov", "libx264", {"g": "1", "crf": "5"})
    bad = spoil(Path(shutil.copy2(good, tmp_path)), 44)
    Trim(sources=[good]).run(Quiet())
    reporter = Quiet()
    edit = Trim(sources=[bad, good]).run(reporter).timeline
    assert holds(shots(edit, good.parent), good, 44) and not holds(shots(edit, tmp_path), bad, 44)
    assert reporter.warnings[0].startswith(f"left out part of {bad}")


def test_an_original_is_verified_though_its_proxy_was_indexed(rushes, checked, tmp_path):
    drawn = make_take(tmp_path / ".drawn.mp4", 4)
    original = transcode(drawn, tmp_path / "card" / "a.mp4", *LONG_GOP, size_px=(384, 288))
    transcode(drawn, tmp_path / "card" / "Proxy" / "a.mp4", *LONG_GOP, size_px=(192, 144))
    spoil(original, 50)
    sources, reporter = [original.parent, rushes / "take_1.mp4"], Quiet()
    assert Index(sources=sources).run(reporter)["skipped"] == 0
    cut = shots(Trim(sources=sources).run(reporter).timeline, original.parent)
    assert holds(cut, original, 30) and not holds(cut, original, 50)
    assert reporter.warnings[0] == f"left out part of {original}: it is damaged from 2.00 s to 3.00 s"
