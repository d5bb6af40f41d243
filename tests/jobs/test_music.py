"""assemble --music."""

from pathlib import Path

import numpy as np
import opentimelineio as otio
import pytest

from otio_filmgpt import Assemble, FilmGPTError
from otio_filmgpt.model.scorer import Scorer
from tests.support import fake_resolve_desk
from tests.support.shoots import Row, repeats_a_frame, rows, unbroken_frames, without_shots
from tests.support.songs import arrange, play

installation = fake_resolve_desk.installation
FRAMES = 650


@pytest.fixture(scope="module")
def song(tmp_path_factory):
    """26 s: a beatless intro, a quiet slow part and a loud fast one."""
    played = play(4, [(11, 92, 0.25), (11, 138, 1)], 60)
    return played.write(tmp_path_factory.mktemp("song") / "song é.wav"), played.beats_s


def on_beats(timeline, beats_s, from_frame=0):
    cuts = np.array([row.at - from_frame for row in rows(timeline)])
    return (np.abs(cuts[cuts > 95, None] - beats_s * 25).min(axis=1) <= 2).tolist()


def test_cuts_fall_on_beats_and_the_picture_ends_with_the_song(rushes, song, filmgpt, tmp_path):
    filmgpt("assemble", rushes, "--music", song[0], "--pace", "fast", "-o", path := tmp_path / "cut.otio")
    timeline = otio.adapters.read_from_file(str(path))
    hits = on_beats(timeline, song[1])
    assert len(hits) >= 8
    assert np.mean(hits) >= 0.9
    assert (
        np.mean(on_beats(Assemble(sources=[rushes], duration=26, pace="fast").run().timeline, song[1])) < 0.8
    )
    assert unbroken_frames(timeline) == FRAMES
    assert not repeats_a_frame(rows(timeline))
    music, camera = timeline.audio_tracks()
    assert rows(timeline, music) == [Row(song[0].name, 0, 0, FRAMES)]
    assert {clip.enabled for clip in camera.find_clips()} == {False}


@pytest.mark.parametrize(("style", "seed"), [("rock", 500), ("ballad in three", 501)])
def test_cuts_fall_on_downbeats_and_where_the_song_changes(rushes, tmp_path, style, seed):
    song = arrange(style, seed, sections=2)
    timeline = Assemble(sources=[rushes], music=song.write(tmp_path / "song.wav"), pace=2.5).run().timeline
    cuts_s = np.array([row.at / 25 for row in rows(timeline)[1:]])
    assert len(cuts_s) >= 5
    assert (np.abs(cuts_s[:, None] - song.downbeats_s).min(axis=1) < 0.05).mean() >= 0.7
    assert np.abs(cuts_s - song.changes_s[0]).min() < 0.05


def test_shots_are_shorter_where_the_song_is_louder(rushes, song):
    edits = [
        Assemble(sources=[rushes], music=song[0], pace=1.6, seed=seed).run().timeline for seed in range(2)
    ]
    quiet, loud = (
        [row.frames for edit in edits for row in rows(edit) if (row.at > 350) == late] for late in (0, 1)
    )
    assert np.median(loud) < 0.8 * np.median(quiet)


def test_the_network_hears_the_song_under_silent_takes(rushes, song, monkeypatch):
    heard, extend = [], Scorer.extend

    def listening(scorer, context, shots):
        heard.extend(shot.sound for shot in shots)
        return extend(scorer, context, shots)

    monkeypatch.setattr(Scorer, "extend", listening)
    Assemble(sources=[rushes / "take_1.mp4", rushes / "take_3.mp4"], music=song[0], duration=8).run()
    onsets = np.concatenate(heard)[:, -1]
    assert onsets[2:14].max() < 0.1 < onsets[18:].max()  # the drums enter at step 16


def test_after_a_timeline_the_song_starts_where_that_ends(rushes, song, tmp_path):
    first = Assemble(sources=[rushes], duration=3, output=tmp_path / "first.otio").run().timeline
    job = Assemble(sources=[rushes], music=song[0], duration=14, after=tmp_path / "first.otio", pace=2)
    timeline = job.run().timeline
    assert rows(timeline)[: len(rows(first))] == rows(first)
    assert unbroken_frames(timeline) == 75 + 350
    assert Row(song[0].name, 0, 75, 350) in [
        row for track in timeline.audio_tracks() for row in rows(timeline, track)
    ]
    assert all(on_beats(timeline, song[1], 75))


def test_gaps_in_a_music_cut_are_redone_to_the_song_that_is_there(rushes, song, tmp_path):
    first = Assemble(sources=[rushes], music=song[0], pace=2).run().timeline
    lifted = without_shots(first, range(3, 7))
    otio.adapters.write_to_file(lifted, str(kept := tmp_path / "kept.otio"))
    timeline = Assemble(sources=[rushes], music=song[0], keep=kept, seed=5, pace=2).run().timeline
    assert set(rows(lifted)) < set(rows(timeline)) != set(rows(first))
    assert unbroken_frames(timeline) == FRAMES
    assert np.mean(on_beats(timeline, song[1])) >= 0.8
    assert [
        clip.name for track in timeline.audio_tracks() for clip in track.find_clips() if clip.enabled
    ] == [song[0].name]


def test_too_little_footage_and_no_beat_are_said(rushes, tmp_path):
    drone = play(12, [], 61).write(tmp_path / "drone.wav")
    result = Assemble(sources=[rushes / "take_1.mp4"], music=drone).run()
    assert "no beat was found in drone.wav" in result.warnings[0]
    assert "short of the song's 12 s" in result.warnings[1]
    assert unbroken_frames(result.timeline) <= 200


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"shots": 5}, "the song sets the length"),
        ({"duration": 27}, "the song lasts only 26.00 s"),
        ({"music": "take_1.mp4"}, "take_1.mp4 has no sound"),
        ({"music": "lost.wav"}, "lost.wav cannot be read"),
    ],
)
def test_what_cannot_be_done_is_refused(rushes, song, options, reason, monkeypatch):
    monkeypatch.chdir(rushes)
    with pytest.raises(FilmGPTError, match=reason):
        Assemble.parse({"sources": [rushes], "music": song[0]} | options).run()


def test_in_resolve_the_song_is_imported_onto_the_first_sound_track(rushes, song, installation):
    app, _ = fake_resolve_desk.project_with(sorted(rushes.iterdir()), "free 19", fps=25)
    installation.settings.write_text(f"[Assemble]\nmusic = {song[0]}\n", encoding="utf-8")
    (timeline,) = fake_resolve_desk.choose(app, installation, "Assemble").project.timelines
    assert fake_resolve_desk.rows(timeline, "audio") == [(song[0], 0, 0, FRAMES)]
    assert sum(row[3] for row in fake_resolve_desk.rows(timeline)) == FRAMES
    assert [Path(item.clip.path) for item in timeline.items() if item.kind == "audio" and item.enabled] == [
        song[0]
    ]
