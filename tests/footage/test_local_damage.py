"""Damage costs a take its damaged stretch, whichever check finds it, and no more."""

import numpy as np
import pytest

from benchmarks.campaign_oracle import check_playable
from otio_filmgpt import Assemble, Multicam, Trim
from tests.footage.test_verifying import LONG_GOP, holds, shots
from tests.support.damaging import places, spoil
from tests.support.footage import make_take
from tests.support.timelines import Quiet
from tests.support.transcoding import transcode

SECONDS, FRAME = 16, 304
X264 = {"g": "25", "preset": "veryfast", "crf": "4", "sc_threshold": "0"}
X265 = {"crf": "4", "x265-params": "log-level=none:keyint=25:min-keyint=25:scenecut=0"}
FORMS = {
    "h264.mp4": ("libx264", X264),
    "open.mp4": ("libx264", X264 | {"x264-params": "open-gop=1:b-adapt=0"}),
    "h264.mkv": ("libx264", X264),
    "h264.ts": ("libx264", X264),
    "interlaced.ts": ("libx264", X264 | {"x264-params": "tff=1"}),
    "hevc.mov": ("libx265", X265),
    "mpeg2.mxf": ("mpeg2video", {"g": "12", "bf": "2", "b": "8M"}),
}


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return make_take(tmp_path_factory.mktemp("drawn") / "drawn.mp4", SECONDS)


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("FILMGPT_CACHE", str(tmp_path / "cache"))


def zero_a_sector(path):
    """Within the largest picture near `FRAME`, whose number is returned."""
    sizes = places(path)
    frame = max(range(FRAME - 15, FRAME + 10), key=lambda number: sizes[number][1])
    data, (at, size) = bytearray(path.read_bytes()), sizes[frame]
    assert size > 1200
    data[at + size // 2 : at + size // 2 + 512] = bytes(512)
    path.write_bytes(data)
    return frame


def trimmed(path, **options):
    """[frames] that are kept, and the warnings. Plain PyAV must decode all of them."""
    output, kept = path.with_suffix(".otio"), np.zeros(25 * SECONDS, bool)
    result = Trim(sources=[path], output=output, **options).run(Quiet())
    check_playable(output, {})
    output.unlink()
    for _, first, end in shots(result.timeline, path.parent):
        kept[first:end] = True
    return kept, [warning for warning in result.warnings if str(path) in warning]


@pytest.mark.parametrize("way", ["zeros", "noise"])
@pytest.mark.parametrize("name", FORMS)
def test_only_the_damaged_group_is_left_out_and_it_is_named(drawn, tmp_path, name, way):
    path = transcode(drawn, tmp_path / name, *FORMS[name])
    frame = zero_a_sector(path) if way == "zeros" else spoil(path, FRAME) and FRAME
    kept, (warning,) = trimmed(path)
    start_s, end_s = (float(word) for word in warning.split()[-5::3])
    assert warning.startswith(f"left out part of {path}: it is damaged from")
    assert start_s <= frame / 25 < end_s <= start_s + 1.2
    first, end = round(25 * start_s), round(25 * end_s)
    assert not kept[first:end].any()
    assert kept[25 : first - 7].all() and kept[end + 7 : -25].all()
    again, warnings = trimmed(path)
    assert (again == kept).all() and warnings == [warning]


def test_where_pictures_can_only_be_counted_the_rest_is_lost(drawn, tmp_path):
    path = transcode(drawn, tmp_path / "a.avi", "libx264", X264)
    zero_a_sector(path)
    kept, (warning,) = trimmed(path)
    assert kept[25:240].all() and not kept[300:].any() and warning.endswith("to 16.00 s")


def test_several_stretches_are_left_out_whatever_the_options_ask(drawn, tmp_path):
    path = transcode(drawn, tmp_path / "a.mp4", *LONG_GOP)
    data, whole, where = bytearray(path.read_bytes()), path.read_bytes(), places(path)
    for frame in (4, 154, 379):
        path.write_bytes(whole)
        part = slice(where[frame][0], sum(where[frame]))
        data[part] = spoil(path, frame).read_bytes()[part]
    path.write_bytes(data)
    kept, warnings = trimmed(path, handles=5, keep_rejected=True, report=tmp_path / "a.html")
    assert len(warnings) == 3 and kept.sum() == 400 - 3 * 25 - 4 * 3
    assert "the file is damaged here" in (tmp_path / "a.html").read_text()


def test_a_cut_of_large_footage_is_the_same_after_a_job_that_met_the_damage(drawn, tmp_path, monkeypatch):
    monkeypatch.setattr("otio_filmgpt.footage.index.SMALL_COST_S", 0)
    path = spoil(transcode(drawn, tmp_path / "a.mp4", *LONG_GOP), 204)

    def cut():
        result = Assemble(sources=[path], duration=12).run(Quiet())
        return shots(result.timeline, tmp_path), result.warnings

    cold = cut()
    assert cold[0] and not any(holds(cold[0], path, frame) for frame in range(200, 225))
    trimmed(path)
    assert cut() == cold


def test_a_camera_is_shown_on_both_sides_of_its_damage(drawn, tmp_path):
    path = transcode(drawn, tmp_path / "event" / "a.mp4", "libx264", X264)
    make_take(path.with_name("b.mp4"), 3, place=1)
    frame = zero_a_sector(path)
    cut = shots(Multicam(cameras=[path.parent], sync="start", rate=24).run(Quiet()).timeline, path.parent)
    assert holds(cut, path, 280) and holds(cut, path, 340) and not holds(cut, path, frame)


def test_trim_gives_damage_as_a_reason(drawn, tmp_path, filmgpt):
    zero_a_sector(path := transcode(drawn, tmp_path / "a.mp4", "libx264", X264))
    done = filmgpt("trim", path, "-o", tmp_path / "a.otio")
    assert "of 16.0 s: 1.2 s damaged" in done.stdout + done.stderr
