"""Each file on a card is taken for what it is: not for its twin, its former self, or nothing."""

import os
import shutil
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from otio_filmgpt import Trim
from otio_filmgpt.footage import cache
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.media.encode import write_video
from otio_filmgpt.media.sound import probe_sound
from tests.support.edits import picture_clips, span_s
from tests.support.footage import make_take
from tests.support.timelines import Quiet
from tests.support.transcoding import transcode

DNXHR = ("dnxhd", {"profile": "dnxhr_lb"})


def shots(*sources):
    clips = picture_clips(Trim(sources=sources).run(Quiet()).timeline)
    return [(Path(clip.media_reference.target_url).name, span_s(clip)) for clip in clips]


@pytest.mark.parametrize("later_s", [0, 60])
def test_takes_of_one_size_that_differ_for_two_seconds_are_both_cut_from(tmp_path, later_s):
    takes = []
    for name, dead_s in (("a", []), ("b", [(2, 4)])):
        drawn = make_take(tmp_path / f"{name}.mp4", 12, dead_s=dead_s)
        takes.append(transcode(drawn, tmp_path / f"{name}.mov", *DNXHR, pixels="yuv422p", size_px=(256, 144)))
    # The drawn takes' encoder carried the difference further. The rest is made the same.
    first, second = (take.read_bytes() for take in takes)
    with av.open(takes[0]) as container:
        start, end = [packet.pos for packet in container.demux()][50:101:50]
    takes[1].write_bytes(first[:start] + second[start:end] + first[end:])
    for take, time_s in zip(takes, (10**9, 10**9 + later_s), strict=True):
        os.utime(take, (time_s, time_s))
    assert cache.copy_at(takes[0]).samples == cache.copy_at(takes[1]).samples
    found = shots(*takes, Path(shutil.copy(takes[0], tmp_path / "copy.mov")))
    assert {name for name, _ in found} == {"a.mov", "b.mov"}
    assert {name for name, (start, end) in found if start < 3 < end} == {"a.mov"}


@pytest.mark.parametrize("records_changes", [True, False])
def test_a_date_corrected_in_place_is_read_though_the_files_time_was_kept(
    tmp_path, monkeypatch, records_changes
):
    if not records_changes:  # as on Windows, where each run of the command also starts afresh
        sampled = cache._sampled.__wrapped__
        monkeypatch.setattr(cache, "_sampled", lambda *seen: sampled(*seen[:3], 0, seen[4]))
    old, new = (datetime(year, 6, 1, tzinfo=UTC) for year in (2019, 2024))
    frames = np.random.default_rng(0).integers(256, size=(20_000, 16, 16, 3), dtype=np.uint8)
    path = write_video(
        tmp_path / "a.mp4", frames, Fraction(25), tags={"creation_time": old.isoformat()}, preset="ultrafast"
    )
    assert media_info(path).created == old
    before, at = cache.copy_at(path), path.read_bytes().rindex(b"mvhd") + 8
    with path.open("r+b") as file:
        file.seek(at)
        file.write(int((new - datetime(1904, 1, 1, tzinfo=UTC)).total_seconds()).to_bytes(4))
    os.utime(path, ns=(before.modified_ns, before.modified_ns))
    assert cache.copy_at(path).samples == before.samples
    assert media_info(path).created == new


def test_footage_of_a_rarer_kind_is_read_or_named(rushes, tmp_path, filmgpt):
    card, take = tmp_path / "card", rushes / "take_1.mp4"
    transcode(take, card / "a.ts", "mpeg2video", {"b": "2M"}).rename(card / "MOV001.TOD")
    transcode(take, card / "title.m2v", "mpeg2video")
    shutil.copy(take, card / "VID_001.insv")
    for name in [*(f"shot.{n}.png" for n in range(95, 125)), "DSC_0001.JPG", "DSC_0002.JPG"]:
        Image.new("RGB", (64, 36), "teal").save(card / name)
    said = filmgpt("trim", card, "-o", tmp_path / "cut.otio").stderr
    used = {Path(clip.media_reference.target_url).name for clip in picture_clips(tmp_path / "cut.otio")}
    assert used == {"MOV001.TOD"}
    skipped = [line.split(": ")[1] for line in said.splitlines() if line.startswith("warning: skipped")]
    names = ("VID_001.insv", "shot.95.png to shot.124.png", "title.m2v")
    assert sorted(skipped) == [f"skipped {card / name}" for name in names]


def test_tags_that_are_not_utf8_do_no_harm_and_rates_are_fractions(tmp_path):
    path = make_take(tmp_path / "a.mp4", 2, Fraction(30000, 1001), sound=1, tags={"title": "caf?!"})
    path.write_bytes(path.read_bytes().replace(b"caf?!", b"caf\xe9!"))
    info = media_info(path)
    assert info == media_info(path) and info.rate == Fraction(30000, 1001)
    values = (info.rate, info.average_rate, info.pixel_aspect, info.start_s, probe_sound(path).start_s)
    assert {type(value) for value in values} == {Fraction}
    assert shots(path)
