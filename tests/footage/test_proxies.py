"""Proxies beside their originals are one take, and takes that only share a name are two."""

import os
import shutil
from fractions import Fraction

import numpy as np
import pytest

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.discover import video_files
from otio_filmgpt.footage.proxies import proxy_for
from otio_filmgpt.media.drawing import Framing, Place
from otio_filmgpt.media.encode import write_video
from otio_filmgpt.media.probe import probe

STAMP = "10:00:00:00"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """One original, and small files that differ from its proxy in one way each."""
    folder, places = tmp_path_factory.mktemp("made"), [Place(0), Place(1)]

    def make(name, size_px=(128, 72), frames=50, rate=25, place=0, timecode=STAMP, look=lambda frame: frame):
        pictures = places[place].take(Framing(), np.arange(frames) / rate, size_px)
        tags = {"timecode": timecode} if timecode else {}
        return write_video(folder / f"{name}.mp4", map(look, pictures), Fraction(rate), tags=tags)

    make("original", (256, 144))
    make("proxy")
    make("smaller", (96, 54))
    make("unstamped", timecode=None)
    make("graded", look=lambda frame: (255 * (frame / 255) ** 2).astype(np.uint8))
    make("two_frames_short", frames=48)
    make("half_rate", frames=24, rate=12)
    make("letterboxed", look=lambda frame: np.pad(frame, ((2, 2), (0, 0), (0, 0))))
    make("longer", frames=75)
    make("later", timecode="10:05:00:00")
    make("elsewhere", place=1)
    (folder / "broken.mp4").write_bytes(b"not a film")
    return folder


@pytest.fixture
def card(made, tmp_path):
    """Lay out {path: which made file}, and give the takes that are found there."""

    def lay(files):
        for name, kind in files.items():
            (tmp_path / "card" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(made / f"{kind}.mp4", tmp_path / "card" / name)
        found = video_files(tmp_path / "card", Reporter())
        return [path.relative_to(tmp_path / "card").as_posix() for path in found]

    return lay


@pytest.mark.parametrize(
    ("original", "proxy"),
    [
        ("PRIVATE/M4ROOT/CLIP/C0001.MP4", "PRIVATE/M4ROOT/SUB/C0001S03.MP4"),
        ("XDROOT/Clip/A001C001_2701025X.MXF", "XDROOT/Sub/A001C001_2701025XS03.MP4"),
        ("DCIM/100GOPRO/GX010001.MP4", "DCIM/100GOPRO/GL010001.LRV"),
        ("DCIM/100GOPRO/GH020001.MP4", "DCIM/100GOPRO/GL020001.LRV"),
        ("GOPR0001.MP4", "GOPR0001.LRV"),
        ("DCIM/DJI_001/DJI_0001_D.MP4", "DCIM/DJI_001/DJI_0001_D.LRF"),
        ("VID_20270102_101500_00_007.mp4", "LRV_20270102_101500_01_007.lrv"),
        ("A001C001_270102AB_CANON.MXF", "A001C001_270102AB_CANON_P.MP4"),
        ("CONTENTS/VIDEO/0001AB.MXF", "CONTENTS/PROXY/0001AB.MOV"),
        ("A001_C001.mov", "Proxy/A001_C001.mp4"),
        ("day 1/Café.mov", "day 1/Proxies/Cafe\u0301_Proxy.mov"),
        ("a.mov", "a_proxy.mp4"),
        ("a.mxf", "a.mp4"),
        ("Footage/day1/a.mov", "Proxies/day1/a.mov"),
        ("Event/Original Media/a.mov", "Event/Transcoded Media/Proxy Media/a.mov"),
    ],
)
def test_each_makers_proxy_is_found_and_is_no_second_take(card, tmp_path, original, proxy):
    assert card({original: "original", proxy: "proxy"}) == [original]
    assert proxy_for(probe(tmp_path / "card" / original)).path == tmp_path / "card" / proxy
    assert proxy_for(probe(tmp_path / "card" / proxy)) is None


@pytest.mark.parametrize(
    ("kind", "is_same_take", "is_frame_for_frame"),
    [
        ("unstamped", True, True),
        ("graded", True, True),
        ("two_frames_short", True, True),
        ("half_rate", True, False),
        ("letterboxed", True, False),
        ("longer", False, False),
        ("later", False, False),
        ("elsewhere", False, False),
        ("original", False, False),
        ("broken", False, False),
    ],
)
def test_what_a_file_holds_decides_and_not_its_name(card, tmp_path, kind, is_same_take, is_frame_for_frame):
    for _ in ("cold", "warm"):
        assert len(card({"Clip/C1.MP4": "original", "Sub/C1S03.MP4": kind})) == 2 - is_same_take
        assert bool(proxy_for(probe(tmp_path / "card/Clip/C1.MP4"))) == is_frame_for_frame


def test_a_proxy_stands_in_for_an_original_that_is_absent_damaged_or_raw(card):
    files = {"GL010001.LRV": "proxy", "b.mov": "broken", "Proxy/b.mov": "proxy"}
    files |= {"c.braw": "broken", "Proxy/c.mp4": "proxy", "Proxies/c_Proxy.mov": "smaller", "d.R3D": "broken"}
    assert card(files) == ["GL010001.LRV", "Proxy/b.mov", "Proxy/c.mp4", "b.mov", "d.R3D"]


def test_a_folder_is_listed_once_until_it_changes(card, made, tmp_path, monkeypatch):
    takes = card({f"Clip/C{number}.MP4": "original" for number in range(20)} | {"Sub/C0S03.MP4": "proxy"})
    infos, listed, listdir = [probe(tmp_path / "card" / take) for take in takes], [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: listed.append(folder) or listdir(folder))
    assert sum(proxy_for(info) is not None for info in infos) == 1
    assert len(listed) <= 1  # the folder above the card, which other tests write to
    shutil.copy(made / "smaller.mp4", tmp_path / "card/Sub/C0_proxy.mp4")
    assert proxy_for(infos[0]).width_px == 96
