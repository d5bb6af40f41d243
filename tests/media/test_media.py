from fractions import Fraction

import av
import numpy as np
import opentimelineio as otio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.rates import exact_rate, timecode_frames
from otio_filmgpt.media.frames import read_frames
from otio_filmgpt.media.probe import probe
from otio_filmgpt.media.sound import sound_blocks
from tests.support.footage import NTSC, NTSC_FILM, SIZE_PX, make_take, speech, stamp_of

UNEVEN_TICKS = np.cumsum([0, *np.random.default_rng(0).choice([1, 1, 1, 2, 5], 300)]).tolist()


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    return probe(make_take(tmp_path_factory.mktemp("uneven") / "a.mp4", rate=30, ticks=UNEVEN_TICKS))


def test_probe_reads_what_the_camera_wrote(tmp_path):
    tags = {"creation_time": "2024-05-01T10:00:00Z", "location": "+48.8584+002.2945/"}
    info = probe(make_take(tmp_path / "a.mov", 2, NTSC, timecode="10:01:00;02", sound=2, tags=tags))
    assert (info.rate, info.frames, info.sound_channels) == (NTSC, 60, (2,))
    assert (info.drop_frame, info.timecode_frame) == (True, 10 * 107_892 + 1800)
    assert info.created.isoformat() == "2024-05-01T10:00:00+00:00"
    assert info.location_deg == (48.8584, 2.2945)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, UNEVEN_TICKS[-1]), min_size=1, max_size=12).map(sorted))
def test_a_frame_is_the_picture_on_screen_at_its_time(uneven, numbers):
    fast = list(read_frames(uneven, numbers, SIZE_PX[1]))
    assert [stamp_of(frame) for frame in fast] == (
        np.searchsorted(UNEVEN_TICKS, numbers, "right") - 1
    ).tolist()
    np.testing.assert_array_equal(fast, list(read_frames(uneven, numbers, SIZE_PX[1], skip_unused=False)))


@pytest.mark.parametrize("suffix", [".mkv", ".ts", ".mov"])
def test_frames_are_exact_whatever_the_containers_clock(tmp_path, suffix):
    info = probe(make_take(tmp_path / f"a{suffix}", 2, NTSC_FILM))
    assert (info.rate, info.frames) == (NTSC_FILM, 48)
    assert [stamp_of(frame) for frame in read_frames(info, range(48), SIZE_PX[1])] == list(range(48))


def test_rotated_footage_is_read_upright(tmp_path):
    upright = next(read_frames(probe(make_take(tmp_path / "a.mp4", 0.2)), [0], SIZE_PX[1]))
    with av.open(str(tmp_path / "phone.mp4"), "w") as container:
        stream = container.add_stream("libx264", 25, width=SIZE_PX[1], height=SIZE_PX[0])
        stream.set_display_rotation(-90)
        container.mux(
            stream.encode(av.VideoFrame.from_ndarray(np.rot90(upright).copy(), "rgb24")) + stream.encode()
        )
    info = probe(tmp_path / "phone.mp4")
    assert (info.rotation_deg, info.display_size_px) == (-90, SIZE_PX)
    assert np.abs(next(read_frames(info, [0], SIZE_PX[1])).astype(int) - upright).mean() < 8


@pytest.mark.parametrize(("track_rate", "expected"), [(50, "10:00:00:20"), (25, "10:00:00:40")])
def test_timecode_counts_the_pictures_own_frames(tmp_path, track_rate, expected):
    with av.open(str(tmp_path / "a.mov"), "w") as container:
        # The writer gives a timecode track the rate of the stream that it is tagged on.
        streams = [
            container.add_stream("mjpeg", rate, width=64, height=64, pix_fmt="yuvj420p")
            for rate in (50, track_rate)
        ]
        streams[1].metadata["timecode"] = "10:00:00:20"
        for stream in streams * 5:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8), "rgb24")))
    info = probe(tmp_path / "a.mov")
    assert (info.rate, info.timecode) == (50, expected)


def test_sound_is_on_the_pictures_clock(tmp_path):
    info = probe(make_take(tmp_path / "a.mp4", 3, sound=speech([(1.5, 2.0)], 3)))
    loud = np.flatnonzero(np.abs(np.concatenate(list(sound_blocks(info)))) > 0.05) / 16_000
    assert (loud[0], loud[-1]) == pytest.approx((1.5, 2.0), abs=0.02)


def test_a_playlist_in_disguise_is_not_followed(tmp_path):
    make_take(tmp_path / "private.mp4", 1)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(MediaError):
        probe(tmp_path / "list.mp4")


@settings(derandomize=True)
@given(
    st.integers(0, 2_000_000),
    st.sampled_from([(NTSC, True), (2 * NTSC, True), (NTSC, False), (Fraction(25), False)]),
)
def test_timecode_agrees_with_opentimelineio(frame, counting):
    rate, drop = counting
    assert (
        timecode_frames(otio.opentime.RationalTime(frame, float(rate)).to_timecode(float(rate), drop), rate)
        == frame
    )


def test_rates_as_people_write_them():
    assert {exact_rate(text) for text in ("23.98", "23.976", "24000/1001", 23.976023)} == {NTSC_FILM}
    assert [exact_rate(text) for text in ("24", "12.5", "29.97", "59.94")] == [
        24,
        Fraction(25, 2),
        NTSC,
        2 * NTSC,
    ]
    for text in ("fast", "0", "-25", "1/0", "nan"):
        with pytest.raises(FilmGPTError, match="frame rate"):
            exact_rate(text)
