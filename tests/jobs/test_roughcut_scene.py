"""A scene cut from the takes of three set-ups, with subtitles beside them in place of Whisper."""

import pytest

from otio_filmgpt import Roughcut
from tests.support.edits import assert_sound_edit, picture_clips
from tests.support.scenes import faults, film, placed, played, screenplay
from tests.support.voices import needs_voices

pytestmark = needs_voices

LINES = [
    "Where have you put the car keys?",
    "I thought that you had them.",
    "I left them here an hour ago.",
    "No.",
    "Then we shall have to walk.",
    "Look in your other hand.",
]


@pytest.fixture(scope="module")
def shoot(tmp_path_factory):
    """Mara's single has two takes, and she fluffs a line in the later one."""
    folder, voices = tmp_path_factory.mktemp("scene"), ("en-us+f3", "en-us", "en-gb")
    takes = {
        f"{number}.mp4": film(
            folder / f"{number}.mp4", LINES, voices, person, number, fluffs=fluffs, subtitles=True
        )
        for number, (person, fluffs) in enumerate([(None, None), (0, None), (0, 2), (1, None)])
    }
    (folder / "scene.txt").write_text(screenplay(LINES))
    (folder / "plain.txt").write_text("\n".join(LINES))
    return folder, takes


@pytest.mark.parametrize(("script", "reactions"), [("scene", "natural"), ("scene", "off"), ("plain", "low")])
def test_each_line_plays_once_with_lips_in_sync(shoot, script, reactions):
    folder, takes = shoot
    result = Roughcut(sources=[folder], script=folder / f"{script}.txt", reactions=reactions).run()
    timeline = result.timeline
    assert not faults(timeline, takes, len(LINES)) and not result.warnings
    assert_sound_edit(picture_clips(timeline))
    names = ("MARA", "TOM") if script == "scene" else ("voice 1", "voice 2")
    assert list(timeline.metadata["filmgpt"]["summary"])[:3] == [
        "everyone: 0.mp4",
        f"the single of {names[0]}: 1.mp4, 2.mp4",
        f"the single of {names[1]}: 3.mp4",
    ]
    shown = {name for name, *_ in placed(timeline.video_tracks()[0])}
    assert len(shown) > 1 and not {"1.mp4", "2.mp4"} <= shown
    assert len(timeline.video_tracks()) > 3 and not any(map(placed, timeline.video_tracks()[1:]))
    if reactions == "off":
        heard = played(timeline.audio_tracks()[0], takes)
        assert all(takes[name].person in (None, each.person) for name, each, *_ in heard)


def test_a_voice_may_run_under_the_other_single(shoot):
    folder, takes = shoot
    options = {
        "sources": sorted(folder.glob("[123].mp4")),
        "script": folder / "scene.txt",
        "reactions": "off",
    }
    cuts = [Roughcut(**options, seed=seed).run().timeline for seed in range(3)]
    assert not any(faults(timeline, takes, len(LINES)) for timeline in cuts)
    assert any(
        clip.metadata["filmgpt"].get("split_over_words") for cut in cuts for clip in picture_clips(cut)
    )
    straight = Roughcut(**options, split_edits=False).run().timeline
    assert [shot[1] for shot in placed(straight.tracks[0])] == [
        s[1] for s in placed(straight.audio_tracks()[0])
    ]
