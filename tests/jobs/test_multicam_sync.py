"""Sync, checked by the event's own time, which is drawn into every frame."""

import numpy as np
import pytest

from otio_filmgpt import FilmGPTError, Multicam
from otio_filmgpt.media.sound import probe_sound
from tests.support.footage import NTSC, NTSC_FILM, stamp_at
from tests.support.multicam_events import film, items, recorded, staged, write_wave
from tests.support.songs import play


def room(seconds, seed):
    """Two people, and a function that gives a new microphone's sound."""
    script = [(turn % 2, start_s, start_s + 2.2) for turn, start_s in enumerate(np.arange(0, seconds, 2.5))]
    stage, rng = staged(seconds, script, seed), np.random.default_rng(seed)
    return lambda owner=None: stage.microphone(rng, owner, rng.uniform(-12, 3), noise_db=-48)


@pytest.fixture(scope="module")
def hear():
    return room(20, 7)


def cut(*cameras, **options):
    return Multicam(cameras=list(cameras), angles=True, **options).run()


def assert_in_sync(timeline, within_s=0.04):
    """The last clip of each file, on every angle, shows the moment that it is placed at."""
    last = {item.path: item for track in timeline.video_tracks()[1:] for item in items(track)}
    assert len(last) >= 2
    for item in last.values():
        assert stamp_at(item.path, item.source_s) / 100 == pytest.approx(item.start_s, abs=within_s), (
            item.path
        )


def reported(timeline, field):
    return {row["name"]: row[field] for row in timeline.metadata["filmgpt"]["sync"]}


def test_sound_places_late_restarted_and_mixed_rate_cameras(tmp_path, hear):
    sound, default = hear(1), "01:00:00:00"
    film(tmp_path / "a.mov", 0, 11, hear(0), timecode=default)
    # The second file has the earlier name, and overlaps only a camera that is itself still to be placed.
    film(tmp_path / "b/2.mov", 1.13, 7, sound, rate=NTSC, place=1, timecode=default)
    film(tmp_path / "b/1.mov", 12.31, 18, sound, rate=NTSC, place=1, timecode=default)
    film(tmp_path / "c.mov", 6.07, 17, hear(), place=2, timecode=default)
    timeline = cut(tmp_path, rate=25).timeline
    assert_in_sync(timeline)
    offsets_s = {"a": 0, "b/2.mov": 1.13, "b/1.mov": 12.31, "c": 6.07}
    assert reported(timeline, "offset_s") == pytest.approx(offsets_s, abs=0.02)
    shots = items(timeline.tracks[0])
    assert [item.start_s for item in shots] == [0, *(item.end_s for item in shots[:-1])]
    with pytest.raises(FilmGPTError, match="timecode is missing, a default"):
        cut(tmp_path, sync="timecode")
    with pytest.raises(FilmGPTError, match="recorded at the same time"):
        cut(tmp_path, offset=["b/2.mov=1.13", "b/1.mov=2"])


def test_timecode_passes_midnight_at_mixed_rates_with_a_recorder(tmp_path, hear):
    film(tmp_path / "a.mov", 0, 4, timecode="23:59:58:00")
    film(tmp_path / "b.mov", 2.5, 5, rate=50, place=1, timecode="00:00:00:25")
    write_wave(tmp_path / "sound.wav", [recorded(hear(), 1, 5)], time_reference_s=24 * 3600 - 1)
    timeline = cut(tmp_path).timeline
    assert_in_sync(timeline, 0.025)
    assert reported(timeline, "offset_s") == {"a": 0, "b": 2.5, "sound.wav": 1}
    assert set(reported(timeline, "method").values()) == {"timecode"}
    assert [(item.start_s, item.source_s) for item in items(timeline.audio_tracks()[0])] == [(1, 0)]


def test_timecode_at_ntsc_rates_runs_slow_and_so_does_its_recorder(tmp_path, hear):
    film(tmp_path / "a.mov", 0, 3, rate=NTSC_FILM, timecode="14:00:00:00")
    film(tmp_path / "b.mov", 1.001, 3, rate=NTSC, place=1, timecode="14:00:01:00")
    write_wave(tmp_path / "r.wav", [recorded(hear(), 0, 3)], time_reference_s=14 * 3600 * 1.001 + 0.5)
    assert reported(cut(tmp_path).timeline, "offset_s") == pytest.approx({"a": 0, "b": 1.001, "r.wav": 0.5})


def test_sound_overrules_timecode_that_was_never_jammed(tmp_path, hear):
    film(tmp_path / "a.mov", 0, 7, hear(0), timecode="10:15:00:00")
    film(tmp_path / "b.mov", 1, 7, hear(1), place=1, timecode="10:15:03:00")
    result = cut(tmp_path)
    assert_in_sync(result.timeline)
    assert any("contradicts the timecode" in warning for warning in result.warnings)
    assert reported(cut(tmp_path, sync="timecode").timeline, "offset_s")["b"] == 3


def test_unrelated_sound_is_refused_by_name_until_its_offset_is_given(tmp_path, hear):
    film(tmp_path / "a.mp4", 0, 6, hear(0))
    film(tmp_path / "b.mp4", 1, 6, hear(1), place=1)
    film(tmp_path / "stray.mp4", 2, 9, room(9, 8)(), place=2)
    with pytest.raises(FilmGPTError, match=r"^cannot sync stray with (a, b|b, a): .*\nGive --offset stray="):
        cut(*sorted(tmp_path.iterdir()))
    result = cut(tmp_path)  # which does not name it
    assert list(reported(result.timeline, "offset_s")) == ["a", "b"]
    assert any(warning.startswith("cannot sync stray with") for warning in result.warnings)
    assert_in_sync(cut(tmp_path, offset=["stray=2"]).timeline)
    assert_in_sync(
        cut(tmp_path / "stray.mp4", tmp_path / "a.mp4", tmp_path / "b.mp4", offset=["a=-2", "b=-1"]).timeline
    )


def test_another_song_at_the_same_tempo_is_refused(tmp_path):
    songs = [play(0, [(12, 120, 1)], seed).samples for seed in (1, 2)]
    film(tmp_path / "a.mp4", 0, 12, songs[0], rate=5)
    film(tmp_path / "b.mp4", 3.4, 12, songs[0], rate=5, place=1)
    assert reported(cut(tmp_path).timeline, "offset_s")["b"] == pytest.approx(3.4, abs=0.01)
    with pytest.raises(FilmGPTError, match=r"cannot sync other\.wav"):
        cut(tmp_path / "a.mp4", tmp_path / "b.mp4", master=write_wave(tmp_path / "other.wav", [songs[1]]))


def test_drift_is_measured_and_taken_out_and_a_hole_is_named(tmp_path):
    hear, drift_ppm = room(220, 9), 250
    write_wave(tmp_path / "one.wav", [hear(0)])
    write_wave(tmp_path / "two.wav", [recorded(hear(1), 0, 219, drift_ppm)])
    far = hear()
    film(tmp_path / "a.mp4", 0, 6, far)
    film(tmp_path / "b.mp4", 212, 218, far, place=1)
    result = cut(tmp_path)
    assert reported(result.timeline, "drift_ppm")["two.wav"] == pytest.approx(drift_ppm, abs=30)
    pieces = items(next(track for track in result.timeline.audio_tracks() if track.name == "two"))
    assert len(pieces) > 1
    assert [item.start_s for item in pieces[1:]] == [item.end_s for item in pieces[:-1]]
    for item in pieces:
        heard_s = (item.source_s + item.end_s - item.start_s) / (1 + drift_ppm * 1e-6)
        assert heard_s == pytest.approx(item.end_s, abs=0.04)
    assert any(
        "no camera was recording" in warning and "6.0-212.0 s" in warning for warning in result.warnings
    )


def test_a_split_recording_runs_on_without_a_hole(tmp_path):
    for part, span_s in enumerate([(0, 1.301), (1.301, 2.636), (2.636, 4)]):
        film(tmp_path / f"a/{part}.mp4", *span_s, rate=NTSC)
    film(tmp_path / "b.mp4", 0, 1, place=1)
    with pytest.raises(FilmGPTError, match="it has no sound"):
        cut(tmp_path)
    timeline = cut(tmp_path, sync="start", rate=25).timeline
    assert_in_sync(timeline, 0.045)  # a frame, and the stamp's own rounding
    shots = items(timeline.tracks[0])
    assert [item.start_s for item in shots] == [0, *(item.end_s for item in shots[:-1])]
    for item in shots:
        assert (
            item.source_s + item.end_s - item.start_s
            <= item.clip.available_range().duration.to_seconds() + 1e-6
        )


@pytest.mark.parametrize(("restarts_s", "break_s"), [((6, 7), 0), ((11, 10), 3)])
def test_cameras_that_all_change_file_at_once_stay_in_sync(tmp_path, hear, restarts_s, break_s):
    for place, (stop_s, restart_s) in enumerate(zip((6, 7), restarts_s, strict=True)):
        sound = hear(place)
        film(tmp_path / f"{place}/first.mp4", 0, stop_s, sound, rate=5, place=place)
        film(tmp_path / f"{place}/second.mp4", restart_s, restart_s + 6, sound, rate=5, place=place)
    offsets_s = reported(cut(tmp_path).timeline, "offset_s")
    found_s = [offsets_s[f"{place}/second.mp4"] + break_s for place in (0, 1)]
    assert found_s == pytest.approx(restarts_s, abs=0.04)


def test_real_cameras_are_cut_in_step(shared_data):
    timeline = cut(shared_data / "multicam/webcam_seated_board_4cam", sync="start").timeline
    shots = items(timeline.tracks[0])
    assert len({item.camera for item in shots}) > 1 and shots[-1].end_s == 9.5
    assert all(abs(item.source_s - item.start_s) < 1e-6 for item in shots)


def test_a_field_recorders_time_reference_is_read(shared_data):
    info = probe_sound(shared_data / "camera_files/sounddevices_bwf_A101_3.WAV")
    assert info.time_reference_s * 48_000 == 2191661476
