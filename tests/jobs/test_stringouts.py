from itertools import groupby, pairwise

import opentimelineio as otio

from otio_filmgpt import Stringouts
from tests.support.edits import assert_sound_edit, picture_clips


def test_stringouts_are_different_groups_of_two_to_four_shots(rushes, tmp_path, filmgpt):
    filmgpt("stringouts", rushes, "--count", 4, "--pace", "fast", "-o", tmp_path / "groups.otio")
    track = otio.adapters.read_from_file(str(tmp_path / "groups.otio")).tracks[0]
    groups = [
        tuple(clip.name for clip in run)
        for is_gap, run in groupby(track, lambda item: isinstance(item, otio.schema.Gap))
        if not is_gap
    ]
    assert len(set(groups)) == len(groups) == 4
    assert all(2 <= len(group) <= 4 for group in groups)
    assert all(first != second for group in groups for first, second in pairwise(group))
    assert_sound_edit(picture_clips(tmp_path / "groups.otio"))


def test_too_little_footage_gives_fewer_groups_and_says_so(rushes):
    result = Stringouts(sources=sorted(rushes.iterdir())[:2], count=20).run()
    assert any("of 20 stringouts" in warning for warning in result.warnings)
    assert_sound_edit(picture_clips(result.timeline))
