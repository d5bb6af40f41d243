"""Footage that is decoded only in part. Small files stand in for it, with the thresholds lowered."""

import shutil

import numpy as np
import opentimelineio as otio
import pytest

from otio_filmgpt import Assemble, Broll, Index, Multicam, Search, Stringouts, Suggest, Trim
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.index import index, index_where
from otio_filmgpt.footage.readings import Readings
from otio_filmgpt.media import sound
from otio_filmgpt.media.decoder import PictureDecoder
from otio_filmgpt.media.frames import keyframe_numbers
from otio_filmgpt.media.probe import probe
from otio_filmgpt.model.folder import Model
from tests.support import text_models
from tests.support.edits import assert_sound_edit, picture_clips, span_s
from tests.support.footage import make_take, speech
from tests.support.multicam_events import WIDE, film, on_screen, staged
from tests.support.timelines import clip, saved, timeline, track
from tests.support.transcoding import transcode

text_model = text_models.text_model
SECONDS, DEAD_S = 40, [(0, 26)]
KEYFRAME_A_SECOND = {"g": "8", "preset": "veryfast"}


@pytest.fixture(scope="module")
def shoot(tmp_path_factory):
    """Three takes at 8 fps. Most of the first is a covered lens."""
    folder = tmp_path_factory.mktemp("large")
    for place in range(3):
        drawn = make_take(folder / ".drawn.mp4", SECONDS, 8, place=place, dead_s=DEAD_S * (place == 0))
        tags = {"creation_time": f"2025-06-01T1{place}:00:00Z"}
        transcode(drawn, folder / f"{place}.mp4", "libx264", KEYFRAME_A_SECOND, tags=tags)
    return folder


@pytest.fixture(autouse=True)
def decoded(monkeypatch, tmp_path):
    """The steps that were decoded, by file name."""
    monkeypatch.setenv("FILMGPT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("otio_filmgpt.footage.index.SMALL_COST_S", 0)
    monkeypatch.setattr("otio_filmgpt.search.shortlist._LEAST_S", 30)
    monkeypatch.setattr("otio_filmgpt.search.shortlist._RATIO", 3)
    steps, decode = [], Readings.decode

    def watched(self, wanted, *more):
        for step, reading in zip(wanted, decode(self, wanted, *more), strict=True):
            steps.append((self.pictures.path, step))
            yield reading

    monkeypatch.setattr(Readings, "decode", watched)
    return steps


def cut(sources, **options):
    clips = picture_clips(Assemble(sources=sources, **options).run().timeline)
    assert_sound_edit(clips)
    return [(clip.name, span_s(clip), dict(clip.metadata["filmgpt"]["terms"])) for clip in clips]


def test_a_cut_decodes_a_part_and_is_the_same_whatever_is_cached(shoot, decoded, tmp_path):
    cold = cut([shoot], duration=8)
    assert len(decoded) < 0.45 * 3 * 4 * SECONDS
    assert all(span[0] >= DEAD_S[0][1] for name, span, _ in cold if name == "0.mp4")
    decoded.clear()
    assert cut([shoot], duration=8) == cold
    assert cut([shoot], duration=8, seed=3) != cold
    assert not decoded

    shutil.rmtree(tmp_path / "cache")
    Index(sources=[shoot]).run()
    decoded.clear()
    assert cut([shoot], duration=8) == cold
    cut([shoot], duration=20, pace="fast")
    assert not decoded
    for entry in sorted((tmp_path / "cache" / "takes").iterdir())[::2]:
        entry.unlink()
    assert cut([shoot], duration=8) == cold


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize("b_frames", ["0", "2"])
def test_keyframes_are_where_the_encoder_put_them(shoot, tmp_path, suffix, b_frames):
    options = {"g": "10", "bf": b_frames, "x264-params": "scenecut=0:b-adapt=0:b-pyramid=none"}
    path = transcode(shoot / "1.mp4", tmp_path / f"take{suffix}", "libx264", options, frames=80)
    assert keyframe_numbers(probe(path)) == list(range(0, 80, 10))


def test_a_stretch_read_alone_agrees_with_the_whole_take(shoot, tmp_path):
    path, model = shoot / "0.mp4", Model()
    part = index_where([path], lambda _: [(22 * 8, 32 * 8)], model, Reporter())[path]
    shutil.rmtree(tmp_path / "cache")
    whole, read = index([path], model, Reporter())[path], ~part.unread
    assert np.flatnonzero(read)[[0, -1]].tolist() == [20 * 4, 34 * 4 - 1]
    np.testing.assert_array_equal(part.picture.usable[read] >= 0, whole.picture.usable[read] >= 0)
    np.testing.assert_array_equal(part.picture.action[read][1:], whole.picture.action[read][1:])
    assert ((part.picture.usable >= 0) == (whole.picture.usable >= 0)).mean() > 0.95  # by glances alone


def test_what_must_be_there_is_read_wherever_it_lies(shoot):
    shots = cut([shoot], duration=8, must=[f"{shoot}/2.mp4@1-2.5"], chronological=True)
    assert ("2.mp4", (1, 2.5)) in [shot[:2] for shot in shots]
    assert list(dict.fromkeys(name for name, *_ in shots)) == ["0.mp4", "1.mp4", "2.mp4"]


def test_a_cut_can_be_continued_and_a_long_one_is_filled(shoot, tmp_path):
    Stringouts(sources=[shoot], count=1, output=(first := tmp_path / "first.otio")).run()
    assert len(cut([shoot], after=first, shots=3)) == len(picture_clips(first)) + 3
    assert sum(end - start for _, (start, end), _ in cut([shoot], duration=60)) == pytest.approx(60)


def test_suggestions_and_slots_decode_a_part_and_never_offer_junk(shoot, decoded, tmp_path, monkeypatch):
    monkeypatch.setattr("otio_filmgpt.search.shortlist._WINDOW_S", 5)
    so_far = timeline(track(clip("own", 0, 50, shoot / "1.mp4")))
    slots = saved(timeline(track(clip("filmgpt", 0, 50), clip("filmgpt", 0, 150))), tmp_path / "slots.otio")

    def offers():
        job = Suggest(timeline=saved(so_far, tmp_path / "a.otio"), sources=[shoot], count=2, pace=1.5)
        return [each for own in job.run().timeline.video_tracks() for each in own.find_clips()][1:]

    def filled():
        linker = {"media_linker_name": "filmgpt", "media_linker_argument_map": {"footage": str(shoot)}}
        return list(otio.adapters.read_from_file(str(slots), **linker).find_clips())

    def made(job):
        return [(each.name, span_s(each)) for each in job()]

    cold = []
    for job in (offers, filled):
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        decoded.clear()
        cold.append(shots := made(job))
        assert len(decoded) < 0.75 * 3 * 4 * SECONDS
        assert len(shots) == 2 and all(name != "filmgpt" for name, _ in shots)
        assert all(span[0] >= DEAD_S[0][1] for name, span in shots if name == "0.mp4")
    Index(sources=[shoot]).run()
    assert [made(offers), made(filled)] == cold


def test_words_are_found_at_a_glance_and_only_their_takes_are_read(shoot, decoded, text_model, tmp_path):
    options = {"sources": [shoot], "text_model": str(text_model)}
    (found,) = Search(text="harbour", **options).run()
    assert len(decoded) < 0.25 * 3 * 4 * SECONDS
    assert {name for name, *_ in cut([shoot], shots=1, query="market", text_model=str(text_model))} == {
        "1.mp4"
    }
    (kept,) = picture_clips(Trim(query="harbour", **options).run().timeline)
    assert kept.name == "0.mp4" and DEAD_S[0][1] <= span_s(kept)[0] < DEAD_S[0][1] + 2
    drawn = make_take(tmp_path / "drawn.mp4", 10, 8, place=6)
    aroll = transcode(drawn, tmp_path / "aroll.mp4", "libx264", KEYFRAME_A_SECOND)
    laid = Broll(aroll=aroll, brief="market", **options).run().timeline.video_tracks()[-1].find_clips()
    assert {each.name for each in laid} == {"1.mp4"}
    assert sum(path.name == "2.mp4" for path, _ in decoded) <= SECONDS / 4
    assert sum(path == aroll for path, _ in decoded) < 10

    (slowly,) = Search(text="harbour", thorough=True, **options).run()
    assert found["path"] == slowly["path"] and found["end"] == slowly["end"]
    assert found["start"] >= DEAD_S[0][1] and found["start"] == pytest.approx(slowly["start"], abs=2)
    assert Search(text="harbour", **options).run() == [found]


def test_trim_decides_as_if_thorough_from_fewer_frames(tmp_path, monkeypatch):
    drawn = make_take(tmp_path / "drawn.mp4", 8, 25, dead_s=[(3.2, 3.8)])  # between two keyframes
    path = transcode(
        drawn, tmp_path / "a.mp4", "libx264", {"g": "25", "sc_threshold": "0", "b_strategy": "0"}
    )
    pictures, decode = [], PictureDecoder._frames
    monkeypatch.setattr(
        PictureDecoder, "_frames", lambda *call: pictures.append(len(out := decode(*call))) or out
    )

    def trimmed(**options):
        pictures.clear()
        return list(map(span_s, picture_clips(Trim(sources=[path], **options).run().timeline))), sum(pictures)

    (quick, few), (slow, every) = trimmed(), trimmed(thorough=True)
    assert quick == slow and len(quick) == 2
    assert few < 0.8 * 200 and every >= 200
    assert trimmed() == (quick, 0)


def test_index_decodes_sound_once(tmp_path, monkeypatch):
    path, passes, mixed = make_take(tmp_path / "a.mp4", 3, 5, sound=speech([(1, 2)], 3)), [], sound._mixed
    monkeypatch.setattr(sound, "_mixed", lambda *call: passes.append(call) or mixed(*call))
    Index(sources=[path]).run()
    assert len(passes) == 1
    heard = index([path], Model(), Reporter())[path]
    shutil.rmtree(tmp_path / "cache")
    np.testing.assert_array_equal(heard.sound, index([path], Model(), Reporter())[path].sound)


def test_a_log_gets_one_line_for_each_stage(shoot, filmgpt):
    assert filmgpt("index", shoot / "2.mp4").stderr.splitlines() == ["Checking 1 file", "Indexing 1 file"]


def test_pictures_come_from_a_proxy_unless_it_is_damaged(shoot, decoded, tmp_path):
    original = transcode(shoot / "1.mp4", tmp_path / "card/a.mp4", "libx264", size_px=(512, 288), frames=40)
    proxy = transcode(shoot / "1.mp4", tmp_path / "card/Proxy/a.mp4", "libx264", frames=40)
    timeline = Assemble(sources=[original.parent], shots=1).run().timeline
    assert [clip.media_reference.target_url for clip in picture_clips(timeline)] == [str(original)]
    assert {path for path, _ in decoded} == {proxy}
    data = bytearray(proxy.read_bytes())
    data[len(data) // 2 : len(data) * 3 // 4] = bytes(len(data) * 3 // 4 - len(data) // 2)
    proxy.write_bytes(data)
    assert Assemble(sources=[original.parent], shots=1).run().timeline.find_clips()
    assert decoded[-1][0] == original


def test_multicam_reads_what_it_shows_and_finds_a_fault_between_glances(decoded, tmp_path):
    stage, rng = staged(SECONDS, [(0, 2, 14), (1, 14.5, 26), (0, 26.5, 38)]), np.random.default_rng(1)
    cameras = {"ann": (0, {"dead_s": [(7.5, 8.75)]}), "bob": (1, {}), "room": (None, {"framing": WIDE})}
    for place, (name, (owner, options)) in enumerate(cameras.items()):
        sound = stage.microphone(rng, owner)
        drawn = film(tmp_path / "drawn.mp4", 0, SECONDS, sound, rate=8, place=place + 1, **options)
        transcode(drawn, tmp_path / "event" / f"{name}.mp4", "libx264", KEYFRAME_A_SECOND)
    cold = Multicam(cameras=[tmp_path / "event"]).run().timeline
    assert len(decoded) < 0.65 * 3 * 4 * SECONDS
    assert "ann" not in on_screen(cold, 7.5, 8.75)
    assert on_screen(cold, 15, 25) - {"room"} == {"bob"}
    assert on_screen(cold, 27, 37) - {"room"} == {"ann"}
    Index(sources=[tmp_path / "event"]).run()
    assert Multicam(cameras=[tmp_path / "event"]).run().timeline.is_equivalent_to(cold)
