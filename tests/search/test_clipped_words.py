"""The check for a cut inside a word is true to the frame, wherever in its step a shot starts."""

import pytest

from otio_filmgpt import Assemble
from tests.support.edits import picture_clips
from tests.support.footage import make_take, speech


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    sound = speech([(1.0, 2.04), (4.16, 5.0)], 8)
    return make_take(tmp_path_factory.mktemp("talk") / "talk.mp4", 8, sound=sound)


@pytest.mark.parametrize(
    ("moment", "clips_a_word"),
    [("2.2-3.6", False), ("4.2-6", True), ("3.2-4.24", True), ("0.72-2.24", False)],
    ids=["starts just after", "starts just inside", "ends just inside", "ends just after"],
)
def test_a_moment_is_blamed_only_if_its_own_frames_clip_a_word(talk, moment, clips_a_word):
    result = Assemble(sources=[talk], must=[f"{talk}@{moment}"], shots=1).run()
    (clip,) = picture_clips(result.timeline)
    assert ("cut inside a word" in clip.metadata["filmgpt"]) == clips_a_word
    assert any("inside a word" in warning for warning in result.warnings) == clips_a_word
