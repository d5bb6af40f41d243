"""Passing over packets gives the very pictures that decoding everything does."""

import av
import numpy as np
import pytest

from otio_filmgpt.media import frames
from otio_filmgpt.media.probe import probe
from tests.support.footage import SIZE_PX, make_take, stamp_of
from tests.support.transcoding import transcode

X264, X265 = {"preset": "veryfast", "g": "12"}, {"preset": "ultrafast", "g": "12"}
OPEN = X264 | {"x264-params": "open-gop=1:b-adapt=0:bframes=3", "g": "14"}
FORMS = {
    "closed.mp4": ("libx264", X264),
    "open.mp4": ("libx264", OPEN),
    "open.ts": ("libx264", OPEN),
    "open.mkv": ("libx264", OPEN),
    "no_b_frames.mov": ("libx264", X264 | {"bf": "0"}),
    "all_intra.mp4": ("libx264", X264 | {"g": "1"}),
    "one_keyframe.mp4": ("libx264", X264 | {"g": "9999", "sc_threshold": "0"}),
    "refresh.mp4": ("libx264", X264 | {"intra-refresh": "1"}),
    "hevc.mp4": ("libx265", X265 | {"x265-params": "log-level=error"}),
    "layers.mp4": ("libx265", X265 | {"x265-params": "log-level=error:temporal-layers=3"}),
    "mpeg2.ts": ("mpeg2video", {"g": "12", "bf": "2", "b": "2M"}),
    "h264.avi": ("libx264", OPEN),
    "h264.mxf": ("libx264", OPEN),
    "h264.mpg": ("libx264", OPEN),
    "interlaced.mxf": ("libx264", X264 | {"flags": "+ildct"}),
    "mpeg2.mxf": ("mpeg2video", {"g": "12", "bf": "2", "b": "2M"}),
    "mpeg4.avi": ("mpeg4", {"g": "12", "b": "2M"}),
}
MAY_START_AGAIN = {"refresh.mp4"}  # its keyframes are whole only a dozen frames later


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return make_take(tmp_path_factory.mktemp("drawn") / "a.mp4", 7)


@pytest.fixture
def passes(monkeypatch):
    """Whether each pass over a file skipped. Gaps and groups are shrunk to the size of these files."""
    made, pictures = [], frames._pictures
    monkeypatch.setattr(frames, "_pictures", lambda *given: made.append(given[2].skips) or pictures(*given))
    monkeypatch.setattr(frames, "_SEEK_GAP_S", 2)
    monkeypatch.setattr("otio_filmgpt.media.packets._LONGEST_GROUP", 40)
    return made


def assert_agrees(info, rng, rough=False):
    slow = list(frames.read_frames(info, range(info.frames), SIZE_PX[1], rough=rough, skip_unused=False))
    assert [stamp_of(frame) for frame in slow] == list(range(info.frames))
    for count in (1, 1, 2, 3, 5, 9, 20, 60):
        numbers = np.sort(rng.integers(0, info.frames, count)).tolist()
        among = np.union1d(numbers, rng.integers(0, info.frames, 30)).tolist() if count % 3 == 0 else None
        fast = list(frames.read_frames(info, numbers, SIZE_PX[1], among=among, rough=rough))
        assert len(fast) == count
        assert all(np.array_equal(picture, slow[n]) for n, picture in zip(numbers, fast, strict=True)), (
            numbers
        )


@pytest.mark.parametrize("name", FORMS)
def test_any_frames_are_those_of_a_whole_decode(drawn, tmp_path, passes, name):
    assert_agrees(probe(transcode(drawn, tmp_path / name, *FORMS[name])), np.random.default_rng(0))
    assert all(passes[1:]) or name in MAY_START_AGAIN


@pytest.mark.parametrize("name", ["open.mp4", "hevc.mp4"])
def test_rough_pictures_are_near_the_true_ones_however_they_are_reached(drawn, tmp_path, passes, name):
    info = probe(transcode(drawn, tmp_path / name, *FORMS[name]))
    assert_agrees(info, np.random.default_rng(0), rough=True)
    true, rough = (
        np.array(list(frames.read_frames(info, range(50), 72, rough=r)), int) for r in (False, True)
    )
    assert 0 < np.abs(true - rough).mean() < 3


def test_pictures_stamped_in_the_order_of_decoding_play_in_their_own(drawn, tmp_path):
    source = transcode(drawn, tmp_path / "a.mp4", "libx264", OPEN)
    with av.open(str(source)) as old, av.open(str(path := tmp_path / "b.mp4"), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for number, packet in enumerate(each for each in old.demux(video=0) if each.size):
            packet.stream, packet.pts, packet.dts = stream, number * packet.duration, number * packet.duration
            new.mux(packet)
    info = probe(path)
    assert [stamp_of(each) for each in frames.read_frames(info, range(175), SIZE_PX[1])] == list(range(175))


def test_false_keyframe_flags_cost_only_time(drawn, tmp_path, passes):
    with av.open(str(drawn)) as old, av.open(str(path := tmp_path / "a.mov"), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in old.demux(video=0):
            if packet.size:
                packet.stream, packet.is_keyframe = stream, True
                new.mux(packet)
    assert_agrees(probe(path), np.random.default_rng(1))
