"""Probing must find damage by itself, since a large shoot is decoded only in part."""

from functools import cache

import av
import numpy as np
import pytest

from benchmarks.campaign_files import MEDIA, write_media
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.media.probe import probe
from otio_filmgpt.media.sound import sound_blocks
from tests.support.footage import make_take, speech


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    folder = tmp_path_factory.mktemp("codecs")
    return cache(lambda name: write_media(folder / name, name, 0))


def packets(path):
    with av.open(str(path)) as container:
        return [(each.pos, each.size, each.is_keyframe) for each in container.demux(video=0) if each.size]


def zeroed(path, start, count, folder):
    data = path.read_bytes()
    (copy := folder / path.name).write_bytes(data[:start] + bytes(count) + data[start + count :])
    return copy


@pytest.mark.parametrize("name", MEDIA)
def test_lost_packets_are_found_and_a_whole_file_passes(media, tmp_path, name):
    path = media(name)
    assert probe(path).frames == 125
    places = packets(path)
    assert not probe(path).damaged
    holed = zeroed(path, places[53][0], places[70][0] - places[53][0], tmp_path)
    if name == "mpeg2.mxf":
        with pytest.raises(MediaError, match=r"damaged|cut short"):
            probe(holed)
    elif name == "mjpeg.avi":  # the later pictures are misnumbered
        assert probe(holed).damaged == ((53, probe(holed).frames),)
    else:
        ((start, end),) = probe(holed).damaged
        assert 45 <= start <= 53 and 70 <= end <= 75


@pytest.mark.parametrize("name", ["h264_indexed_first.mov", "h264.mkv", "vp9.webm", "mjpeg.avi", "mpeg2.mxf"])
def test_a_file_whose_header_promises_more_is_cut_short(media, tmp_path, name):
    (tmp_path / name).write_bytes(media(name).read_bytes()[: packets(media(name))[75][0]])
    with pytest.raises(MediaError, match="cut short"):
        probe(tmp_path / name)


def test_a_recording_that_was_never_closed_is_used(media, tmp_path):
    path, eager = tmp_path / "a.mkv", {"flush_packets": "1", "cluster_time_limit": "500"}
    with av.open(str(media("h264.mkv"))) as old, av.open(str(path), "w", container_options=eager) as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in (each for each in old.demux(video=0) if each.size):
            packet.stream = stream
            new.mux(packet)
        (left := tmp_path / "left.mkv").write_bytes(path.read_bytes())
    assert 25 <= probe(left).frames < 125


def test_a_lost_sector_inside_an_hevc_picture_is_found(media, tmp_path):
    at, size, _ = [each for each in packets(media("hevc.mov")) if each[2]][2]
    assert size > 700
    ((start, end),) = probe(zeroed(media("hevc.mov"), at + 100, 520, tmp_path)).damaged
    assert 45 <= start <= 50 and end == 75


@pytest.mark.parametrize("name", ["h264.mts", "mjpeg.avi"])
def test_a_camera_may_pad_its_packets_with_zeros(media, tmp_path, name):
    with av.open(str(media(name))) as source, av.open(str(tmp_path / name), "w") as padded:
        stream = padded.add_stream_from_template(source.streams.video[0])
        stream.time_base = source.streams.video[0].time_base
        for old in (each for each in source.demux(video=0) if each.size):
            new = av.Packet(bytes(old) + bytes(2048))
            new.stream, new.time_base, new.pts, new.dts = stream, old.time_base, old.pts, old.dts
            new.is_keyframe, new.duration = old.is_keyframe, old.duration
            padded.mux(new)
    assert (info := probe(tmp_path / name)).pictures == 125 and not info.damaged


@pytest.mark.parametrize("name", ["mjpeg.avi", "prores.mov"])
def test_a_picture_whose_own_tables_are_wrong_is_found(media, tmp_path, name):
    data, (at, _, _) = bytearray(media(name).read_bytes()), packets(media(name))[61]
    if name == "mjpeg.avi":
        data[data.index(b"\xff\xc4", at) + 20] = 200  # a count of Huffman codes
    else:
        data[at + 8 + int.from_bytes(data[at + 8 : at + 10]) + 8] = 200  # the first slice's size
    (tmp_path / name).write_bytes(data)
    assert probe(tmp_path / name).damaged == ((61, 62),)


def test_streams_that_begin_late_in_a_transport_stream_are_passed_over(media, tmp_path, filmgpt):
    def packet(pid):
        header = bytes([0, 0, 0, 0, 0x47, 0x40 | pid >> 8, pid & 255, 0x10])
        return (header + bytes([0, 0, 1, 0xC0, 0, 178, 0x80, 0, 0])).ljust(192, b"\xff")

    padding = (
        bytes([0, 0, 0, 0, 0x47, 0x1F, 0xFF, 0x10]).ljust(192, b"\xff") * 40_000
    )  # past what opening reads
    late = b"".join(map(packet, range(0x300, 0x340)))
    data = media("h264.mts").read_bytes()
    half = len(data) // 384 * 192
    (path := tmp_path / "a.mts").write_bytes(data[:half] + padding + late + padding + data[half:])
    assert probe(path).frames == 125
    assert "skipped" not in filmgpt("trim", path, "-o", tmp_path / "a.otio").stderr


def test_no_real_file_is_called_damaged(shared_data):
    suffixes = (".mp4", ".mov", ".mts", ".mxf", ".avi")
    paths = [path for path in shared_data.rglob("*") if path.suffix.lower() in suffixes]
    assert len(paths) > 50
    assert not any(probe(path).damaged for path in paths)


def test_sound_read_in_runs_equals_sound_read_a_frame_at_a_time(tmp_path, monkeypatch):
    info = probe(make_take(tmp_path / "a.mkv", 3, rate=5, sound=speech([(0.5, 2.5)], 3)))
    joined = np.concatenate(list(sound_blocks(info)))
    monkeypatch.setattr("otio_filmgpt.media.sound._Run.has_room_for", lambda *_: False)
    np.testing.assert_array_equal(joined, np.concatenate(list(sound_blocks(info))))
    assert np.abs(joined).max() > 0.1
