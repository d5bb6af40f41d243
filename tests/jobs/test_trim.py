import pytest

from otio_filmgpt import Trim
from tests.support.edits import assert_sound_edit, picture_clips, span_s
from tests.support.footage import make_bars, make_take


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    make_take(folder / "a.mp4", 11, dead_s=[(0, 2), (5, 7)])
    make_bars(folder / "b.mp4", 3)
    make_take(folder / "c.mp4", 3, place=3)
    return folder


def test_trim_keeps_every_usable_stretch_and_names_a_take_with_none(card, tmp_path, filmgpt):
    result = filmgpt("trim", card, "-o", tmp_path / "selects.otio")
    clips = picture_clips(tmp_path / "selects.otio")
    assert_sound_edit(clips)
    assert [clip.name for clip in clips] == ["a.mp4", "a.mp4", "c.mp4"]
    for clip, (start_s, end_s) in zip(clips, [(2, 5), (7, 11), (0, 3)], strict=True):
        assert start_s <= span_s(clip)[0] <= start_s + 0.55
        assert end_s - 0.55 <= span_s(clip)[1] <= end_s
    assert f"nothing usable in {card / 'b.mp4'}" in result.stderr


def test_rejected_footage_can_stay_as_disabled_clips(card):
    clips = picture_clips(Trim(sources=[card], keep_rejected=True).run().timeline)
    assert_sound_edit(clips)
    assert [clip.enabled for clip in clips] == [False, True, False, True, False, True]
    assert sum(clip.duration().to_seconds() for clip in clips) == pytest.approx(17)
