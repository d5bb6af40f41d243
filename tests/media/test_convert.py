"""A picture reads alike however a camera stored it."""

from fractions import Fraction

import av
import numpy as np
import pytest

from otio_filmgpt.analysis.picture.compact import CompactTokenizer
from otio_filmgpt.media.convert import converter
from otio_filmgpt.media.drawing import Framing, Place, covered_lens
from otio_filmgpt.media.encode import write_video
from otio_filmgpt.media.frames import read_frames, sample_frames
from otio_filmgpt.media.probe import probe
from otio_filmgpt.model.folder import BUNDLED
from otio_filmgpt_export.picture.variants import PLAIN, VARIANTS, Variant, write_variant

SIZE_PX, RATE_HZ = (256, 144), 8
REGRADED = ("HLG", "HLG, bright", "log", "letterboxed", "pillarboxed")


@pytest.fixture(scope="module")
def place():
    return Place(0)


@pytest.fixture(scope="module")
def picture(place):
    return next(place.take(Framing(), np.zeros(1), SIZE_PX))


def first_frame(path):
    return next(read_frames(probe(path), [0], 128)).astype(int)


@pytest.fixture(scope="module")
def spoiled_take(place):
    """Good for 2 s, swung about for 1.5 s, covered for 1 s, then good again."""
    frames = list(place.take(Framing(), np.arange(52) / RATE_HZ, SIZE_PX))
    frames[16:28] = [np.roll(frames[n], (50 * n, 37 * n * n), (0, 1)) for n in range(16, 28)]
    frames[28:36] = covered_lens(8, SIZE_PX)
    return frames


@pytest.mark.parametrize("name", VARIANTS)
def test_the_same_steps_are_kept_however_a_take_is_stored(tmp_path, spoiled_take, name):
    path = write_variant(tmp_path / "a.mp4", spoiled_take, RATE_HZ, VARIANTS[name])
    kept = CompactTokenizer(BUNDLED, 4).encode(sample_frames(probe(path), RATE_HZ, 128)).usable >= 0
    assert kept[:7].all() and not kept[9:18].any() and kept[19:].all()


@pytest.mark.parametrize("name", [name for name in VARIANTS if name not in REGRADED])
def test_what_the_tags_describe_is_undone(tmp_path, picture, name):
    plain, stored = (
        first_frame(write_variant(tmp_path / "a.mp4", [picture] * 2, RATE_HZ, variant))
        for variant in (PLAIN, VARIANTS[name])
    )
    assert np.abs(stored - plain).mean() < (6 if name == "PQ" else 4)  # PQ's highlights are squeezed


@pytest.mark.parametrize("turns", range(4))
def test_a_mirrored_picture_is_upright_at_each_angle(tmp_path, picture, turns):
    variant = Variant(
        lambda frame: np.rot90(np.fliplr(frame), -turns), rotation_deg=90 * turns, mirrored=True
    )
    plain, stored = (
        first_frame(write_variant(tmp_path / "a.mp4", [picture] * 2, RATE_HZ, way))
        for way in (PLAIN, variant)
    )
    assert np.abs(stored - plain).mean() < 4


def test_interlaced_movement_leaves_no_comb(tmp_path, picture):
    moving = [picture, np.roll(picture, 40, 1)]
    plain, woven = (
        first_frame(write_variant(tmp_path / "a.mp4", moving, RATE_HZ, variant))
        for variant in (PLAIN, VARIANTS["interlaced"])
    )
    assert np.abs(woven - plain).mean() < 4


@pytest.mark.parametrize(("transfer_code", "level"), [(0, 0), (0.3800, 108), (0.5807, 232), (0.7518, 252)])
def test_pq_levels_land_where_the_standard_puts_them(tmp_path, picture, transfer_code, level):
    """Black, a grey card (26 nits), a white card (203 nits) and a highlight (1,000 nits)."""
    flat = np.full(picture.shape, round(transfer_code * 65535), np.uint16)
    variant = Variant(**{**vars(VARIANTS["PQ"]), "redraw": lambda frame: flat})
    assert (
        np.abs(first_frame(write_variant(tmp_path / "a.mp4", [picture], RATE_HZ, variant)) - level).max() <= 3
    )


def test_passing_over_rows_gives_nearly_the_same_picture_when_the_size_changes_too(tmp_path, place):
    sizes_px = ((1920, 1082), (3840, 2160), (1280, 720))
    paths = [
        write_video(tmp_path / f"{size[0]}.mp4", place.take(Framing(), np.zeros(1), size), Fraction(25))
        for size in sizes_px
    ]
    info, errors = probe(paths[0]), []
    fast, slow = converter(info, 128), converter(info, 128, every_row=True)
    for path in paths:
        with av.open(path) as container:
            frame = next(container.decode(video=0))
        errors.append(np.abs(fast(frame).astype(int) - slow(frame)).mean())
    assert 0 < errors[0] < 1 and 0 < errors[1] < 1 and errors[2] == 0
