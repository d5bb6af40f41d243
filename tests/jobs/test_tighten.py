"""`multicam --tighten`."""

from itertools import pairwise

import numpy as np
import opentimelineio as otio
import pytest

from otio_filmgpt import Multicam
from tests.support.multicam_events import RATE_HZ, WIDE, Stage, film, items
from tests.support.timelines import Quiet
from tests.support.voices import needs_voices, say

pytestmark = needs_voices
SECONDS, APPLAUSE_S = 34, (22.5, 25.5)
LINES = [
    (0, 3.5, "Welcome back to the show, everybody."),
    (0, 8.5, "Tell us how the whole thing began."),
    (1, 14, "It started with a letter from my sister."),
    (0, 18.7, "Really?"),
    (1, 20.5, "And then we won."),
    (0, 27.5, "Thank you all for listening."),
]


@pytest.fixture(scope="module")
def event(tmp_path_factory):
    folder, stage, rng = tmp_path_factory.mktemp("event"), Stage(SECONDS, 2), np.random.default_rng(0)
    for who, at_s, line in LINES:
        stage.say(who, at_s, say(line, ("en-us", "en-us+f3")[who]))
    applause = np.zeros(SECONDS * RATE_HZ, np.float32)
    applause[slice(*(int(at_s * RATE_HZ) for at_s in APPLAUSE_S))] = rng.normal(0, 0.04, 3 * RATE_HZ)
    sounds = [stage.microphone(rng, who) + applause for who in (0, 1, None)]
    film(folder / "ann.mp4", 0, SECONDS, sounds[0], place=1)
    film(folder / "bob.mp4", 1.2, SECONDS, sounds[1], place=2)
    film(folder / "room.mp4", 0, SECONDS, sounds[2], place=3, framing=WIDE)
    return folder, [(start_s, end_s) for _, start_s, end_s in stage.turns]


def event_times(track):
    """Each clip's range in the cut, and where it starts on the event's clock."""
    return [(i.start_s, i.end_s, i.source_s + 1.2 * (i.path.stem == "bob")) for i in items(track)]


def plays_whole(track, start_s, end_s):
    return any(at_s <= start_s and end_s <= at_s + b - a for a, b, at_s in event_times(track))


def test_dead_air_leaves_every_track_at_once_and_no_word_with_it(event, filmgpt, tmp_path):
    folder, said_s = event
    printed = filmgpt(
        "multicam", folder, "-o", tmp_path / "cut.otio", "--tighten", "--angles", "--wide", "room"
    ).stdout
    timeline = otio.adapters.read_from_file(str(tmp_path / "cut.otio"))
    gone_s, length_s = timeline.metadata["filmgpt"]["dead_air_s"], timeline.duration().to_seconds()
    assert length_s < 26 and length_s + sum(b - a for a, b in gone_s) == pytest.approx(SECONDS)
    assert f"took out {SECONDS - length_s:.1f} s of dead air in {len(gone_s)} places" in printed
    for track in timeline.audio_tracks():
        assert all(plays_whole(track, *span_s) for span_s in [*said_s, APPLAUSE_S])
    for at_s in np.arange(0.02, length_s, 0.2):
        now_s = [s + at_s - a for track in timeline.tracks for a, b, s in event_times(track) if a <= at_s < b]
        assert len(now_s) > 3 and np.ptp(now_s) < 0.041

    shots = items(timeline.tracks[0])
    assert all(one.end_s == other.start_s and one.camera != other.camera for one, other in pairwise(shots))
    assert min(shot.end_s - shot.start_s for shot in shots) >= 0.999
    assert shots[0].camera == shots[-1].camera == "room"


def test_a_pinned_pause_stays(event):
    timeline = Multicam(cameras=[event[0]], tighten=True, pin=["bob=11.5-13.5"]).run(Quiet()).timeline
    assert plays_whole(timeline.audio_tracks()[0], 11.5, 13.5)
    assert any(i.camera == "bob" and i.source_s + 1.2 <= 11.53 for i in items(timeline.tracks[0]))
