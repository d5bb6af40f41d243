"""Decoding on many threads notices the damage that plain PyAV does on one, and blames no whole file."""

import random
from fractions import Fraction

import av
import numpy as np
import pytest

from benchmarks.campaign_oracle import decoded
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.media.encode import write_video
from otio_filmgpt.media.frames import checked_frames, read_frames
from otio_filmgpt.media.probe import probe
from tests.support.damaging import places, spoil, with_noise
from tests.support.footage import make_take
from tests.support.transcoding import transcode

X265 = {"preset": "ultrafast", "g": "12", "x265-params": "log-level=none:pools=2:frame-threads=1"}
FORMS = {
    "h264.mp4": ("libx264", {"g": "6", "preset": "veryfast", "x264-params": "b-adapt=0"}, "yuv420p"),
    "interlaced.mp4": ("libx264", {"g": "6", "preset": "veryfast", "flags": "+ildct"}, "yuv420p"),
    "hevc.mp4": ("libx265", X265, "yuv420p"),
    "mpeg2.mov": ("mpeg2video", {"bf": "2", "b": "8M"}, "yuv420p"),
    "mpeg4.mp4": ("mpeg4", {"bf": "2", "b": "8M"}, "yuv420p"),
    "dnxhr.mov": ("dnxhd", {"profile": "dnxhr_lb"}, "yuv422p"),
    "prores.mov": ("prores", {}, "yuv422p10le"),
    "mjpeg.mov": ("mjpeg", {}, "yuvj420p"),
}


def passes(path):
    try:
        info = probe(path)
        return list(checked_frames(info, range(info.frames)))[-1] == info.frames - 1
    except MediaError:
        return False


@pytest.fixture(scope="module")
def grainy(tmp_path_factory):
    """Large enough for threads to overtake one another."""
    scene = np.random.default_rng(0).integers(60, 200, (90, 200, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    grain = np.random.default_rng(1).integers(0, 24, (14, 360, 640, 1), np.uint8)
    frames = (scene[:, 3 * n : 3 * n + 640] + grain[n] for n in range(14))
    return write_video(tmp_path_factory.mktemp("grainy") / "a.mp4", frames, Fraction(25))


@pytest.mark.parametrize("name", FORMS)
def test_it_agrees_with_one_thread_wherever_the_damage_lies(grainy, tmp_path, name):
    encoder, options, pixels = FORMS[name]
    path = transcode(grainy, tmp_path / name, encoder, options, pixels=pixels)
    assert passes(path)
    data, rng, verdicts = path.read_bytes(), random.Random(0), []
    for place in places(path) * 2:
        path.write_bytes(with_noise(data, place, rng))
        verdicts.append(passes(path))
        assert verdicts[-1] == (not decoded(path).faults_s), place
    assert not all(verdicts)


@pytest.fixture(scope="module")
def hevc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hevc")
    return transcode(make_take(folder / "drawn.mp4", 3), folder / "a.mp4", "libx265", X265)


def remuxed(source, path, change):
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for number, own in enumerate(each for each in old.demux(video=0) if each.size):
            if data := change(number, own):
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.pts, packet.dts = (
                    stream,
                    own.time_base,
                    own.pts,
                    own.dts,
                )
                packet.is_keyframe, packet.duration = own.is_keyframe, own.duration
                new.mux(packet)
    return path


@pytest.mark.parametrize("only_keyframes", [False, True])
def test_a_cameras_odd_messages_are_not_damage(hevc, tmp_path, only_keyframes):
    message = bytes([40 << 1, 1, 5, 200, 1, 2, 3, 0x80])  # it claims 200 bytes
    framed = len(message).to_bytes(4) + message
    path = remuxed(
        hevc,
        tmp_path / "a.mp4",
        lambda _, packet: bytes(packet) + framed * (packet.is_keyframe >= only_keyframes),
    )
    assert decoded(path).faults_s and passes(path)


@pytest.mark.parametrize("name", ["a.mkv", "a.ts"])
def test_a_recording_may_open_in_the_middle_of_a_group(hevc, tmp_path, name):
    info = probe(remuxed(hevc, tmp_path / name, lambda number, packet: bytes(packet) * (number > 4)))
    assert passes(info.path)
    assert len(list(read_frames(info, range(info.frames), 36, skip_unused=False))) == info.frames


def test_damage_all_over_is_not_taken_for_a_habit(tmp_path):
    path = transcode(make_take(tmp_path / "drawn.mp4", 2), tmp_path / "a.mov", "mjpeg", pixels="yuvj420p")
    data, spoiled, where = path.read_bytes(), bytearray(path.read_bytes()), places(path)
    for frame in (3, 15, 28):
        path.write_bytes(data)
        part = slice(where[frame][0], sum(where[frame]))
        spoiled[part] = spoil(path, frame).read_bytes()[part]
    path.write_bytes(spoiled)
    assert len(decoded(path).faults_s) == 3 and probe(path) and not passes(path)


def test_a_picture_stamped_far_ahead_does_not_stand_in_for_the_rest(tmp_path):
    path = transcode(make_take(tmp_path / "drawn.mp4", 3), tmp_path / "a.ts", *FORMS["h264.mp4"][:2])
    data = bytearray(path.read_bytes())
    header = data.index(b"\0\0\1\xe0", places(path)[20][0])
    data[header + 10] ^= 1  # 47 s, in its timestamp
    path.write_bytes(data)
    assert not passes(path)


def test_a_frame_is_blamed_for_the_later_picture_that_it_is_drawn_from(grainy, tmp_path):
    encoder, options, _ = FORMS["h264.mp4"]
    info = probe(spoil(transcode(grainy, tmp_path / "a.mp4", encoder, options), 4))
    assert list(checked_frames(info, [0, 12])) == [0, 12]
    with pytest.raises(MediaError, match="damaged"):
        list(checked_frames(info, [1]))
