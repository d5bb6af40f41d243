"""The shape of a default `assemble`, and revising it."""

from datetime import timedelta
from itertools import groupby, pairwise

import numpy as np
import opentimelineio as otio
import pytest

from otio_filmgpt import Assemble, FilmGPTError, Suggest
from otio_filmgpt.jobs.assemble.reach import Reach
from otio_filmgpt.jobs.assemble.running_order import RunningOrder
from otio_filmgpt.media.drawing import Framing, Place
from otio_filmgpt.media.encode import write_video
from otio_filmgpt.media.frames import read_frames
from otio_filmgpt.media.probe import probe
from tests.support import fake_resolve_desk
from tests.support.edits import picture_clips, span_s
from tests.support.footage import make_take
from tests.support.shoots import MORNING, rows, unbroken_frames, uneven_day, without_shots
from tests.support.songs import arrange, play
from tests.support.timelines import saved

installation = fake_resolve_desk.installation


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    """Five events, of which the third has most of the takes."""
    folder = tmp_path_factory.mktemp("day")
    return folder, uneven_day(folder, 3, takes=(1, 2, 7, 1, 2), seconds=8)


def cut(source, **options):
    return Assemble.parse({"sources": [source], "rate": 25} | options).run()


def frames_of(timeline):
    """Takes are at a fifth of the timeline's rate."""
    return {(row.name, row.first + n) for row in rows(timeline) for n in range(row.frames // 5)}


@pytest.fixture(scope="module")
def first(day):
    return cut(day[0], duration=30)


def test_a_day_is_told_once_through_with_no_event_taking_over_and_a_held_ending(day, first):
    for result in (first, cut(day[0], duration=30, seed=4)):
        shots = rows(result.timeline)
        roles = [clip.metadata["filmgpt"].get("role") for clip in result.timeline.video_tracks()[0]]
        times = [
            (day[1][row.name], row.first)
            for row, role in zip(shots, roles, strict=True)
            if role != "establishing"
        ]
        assert times == sorted(times) and unbroken_frames(result.timeline) == 750
        shares = [
            sum(row.frames for row in own) / 750 for _, own in groupby(shots, lambda r: day[1][r.name][0])
        ]
        assert len(shares) == 5 and max(shares) <= 0.35
        assert shots[-1].frames >= 2.5 * 25 and not result.warnings


def test_the_default_holds_no_noise_and_another_seed_is_another_edit(day, first):
    ours = [clip.metadata["filmgpt"] for clip in first.timeline.video_tracks()[0]]
    assert not any(each["terms"]["chance"] for each in ours)
    assert (ours[0]["role"], ours[0]["scene"], ours[-1]["role"]) == ("opening", 1, "closing")
    other = frames_of(cut(day[0], duration=30, seed=1).timeline)
    assert len(other & frames_of(first.timeline)) < 0.75 * len(other)


def test_undated_folders_are_scenes_and_a_dry_one_gives_its_time_away(rushes, tmp_path):
    for folder, places in {"1 arrival": [0], "2 party": [1, 2, 3, 4]}.items():
        for place in places:
            make_take(tmp_path / folder / f"{place}.mp4", 3 if folder.startswith("1") else 8, 5, place=place)
    result = cut(tmp_path, duration=20)
    names = [row.name for row in rows(result.timeline)]
    assert names == sorted(set(names)) and names[0] == "0.mp4" and unbroken_frames(result.timeline) == 500
    assert not result.warnings


def test_scenes_are_intercut_before_a_jump_cut_is_made_and_that_is_said(tmp_path):
    for number in range(2):
        when = MORNING + timedelta(hours=number)
        make_take(tmp_path / f"VID_{when:%Y%m%d_%H%M%S}.mp4", 20, 5, place=3 * number)
    result = cut(tmp_path, shots=4)
    shots = rows(result.timeline)
    assert all(a.name != b.name for a, b in pairwise(shots))
    assert all(a.first < b.first for a, b in zip(shots, shots[2:], strict=False))
    assert any("intercut. A shorter edit" in warning for warning in result.warnings)


def test_an_upright_take_loses_to_a_level_one_of_its_scene(tmp_path):
    for number, size_px in enumerate([(256, 144), (144, 256), (256, 144), (144, 256), (256, 144)]):
        frames = Place(number).take(Framing(), np.arange(30) / 5, size_px)
        write_video(tmp_path / f"VID_20250614_10{number}000.mp4", frames, 5)
    assert not {row.name[15] for row in rows(cut(tmp_path, shots=2).timeline)} & {"1", "3"}


def test_two_takes_of_one_walk_are_not_cut_together(shared_data, tmp_path):
    info = probe(shared_data / "rushes/gopro_walk_01.mp4")
    for name, start_s in (("a.mp4", 0), ("b.mp4", 4)):
        numbers = [round((start_s + n / 10) * info.rate) for n in range(75)]
        write_video(tmp_path / name, (frame[:144, :254] for frame in read_frames(info, numbers, 144)), 10)
    assert any("jump cut" in warning for warning in cut(tmp_path, shots=2).warnings)


def test_a_whole_action_is_preferred_to_part_of_one(shared_data):
    """The man stands until 5.5 s, and has fallen by 8.5 s."""
    (shot,) = picture_clips(cut(shared_data / "rushes/bedroom_04.mp4", shots=1).timeline)
    assert (
        shot.source_range.start_time.to_seconds() <= 6
        and shot.source_range.end_time_exclusive().to_seconds() >= 8.5
    )


def test_a_shot_avoids_a_moment_of_blur_that_is_too_mild_to_be_junk(shared_data):
    """The camera tilts up fast from 1.5 s to 2.4 s."""
    for seed in range(3):
        timeline = cut(shared_data / "rushes/handheld_drone_takeoff.mp4", duration=4, seed=seed).timeline
        assert all(span_s(clip)[0] >= 2.2 for clip in picture_clips(timeline))


def test_a_brisk_speaker_is_heard_in_whole_sentences(shared_data):
    """After its fifth second the talk has no pause of a quarter of a second."""
    breaths_s = np.array([0.25, 5.3, 9.5, 14.9, 23.3, 26.9, 29.5, 30.8, 38.1, 42.4, 48.3])
    takes = [shared_data / f"rushes/{name}.mp4" for name in ("talk_book_intro", "handheld_drone_takeoff")]
    for seed in range(3):
        result = Assemble(sources=takes, shots=2, seed=seed).run()
        (talk,) = (clip for clip in picture_clips(result.timeline) if clip.name == takes[0].name)
        assert all(np.abs(breaths_s - edge_s).min() < 0.3 for edge_s in span_s(talk))
        assert not [warning for warning in result.warnings if "disabled" in warning]


def test_the_scene_changes_where_the_song_does(tmp_path):
    song = (made := arrange("rock", 5, sections=3)).write(tmp_path / "song.wav")
    for number in range(12):
        make_take(tmp_path / "day" / f"VID_20250614_1{number // 6}0{number % 6}00.mp4", 6, 5, place=number)
    shots = rows(cut(tmp_path / "day", music=song, duration=made.changes_s[0] + 10).timeline)
    (change,) = [b.at for a, b in pairwise(shots) if a.name[14] != b.name[14]]
    assert abs(change - 25 * made.changes_s[0]) <= 2


@pytest.mark.parametrize("suffix", [".otio", ".xml"])
def test_a_deleted_shot_does_not_come_back(day, first, tmp_path, suffix):
    kept = without_shots(first.timeline, [0, 3, 4])
    deleted = frames_of(first.timeline) - frames_of(kept)
    otio.adapters.write_to_file(kept, str(path := tmp_path / f"kept{suffix}"))
    redone = cut(day[0], keep=path).timeline
    assert unbroken_frames(redone) == 750
    new = {(row.name, row.at) for row in rows(redone)} - {(row.name, row.at) for row in rows(kept)}
    again = [row for row in rows(first.timeline) if (row.name, row.at) in new and row in rows(redone)]
    assert new and not again and (suffix == ".xml" or not frames_of(redone) & deleted)


@pytest.mark.parametrize("seconds", [27.5, 18, 4])
def test_a_cut_is_shortened_in_its_order_from_its_own_frames(day, first, tmp_path, seconds):
    before = saved(first.timeline, path := tmp_path / "cut.otio").read_bytes()
    short = cut(day[0], keep=path, duration=seconds).timeline
    assert path.read_bytes() == before and unbroken_frames(short) == round(25 * seconds)
    assert frames_of(short) <= frames_of(first.timeline)
    names, old = ([row.name for row in rows(each)] for each in (short, first.timeline))
    assert names == [name for name in old if name in names] and rows(short)[-1].frames >= 62
    assert seconds < 18 or (names[0], names[-1], len({day[1][name][0] for name in names})) == (
        old[0],
        old[-1],
        5,
    )


def test_shortening_keeps_moments_whole_sound_in_sync_and_the_song_in_place(rushes, tmp_path):
    song = play(0, [(20, 120, 1)], 1).write(tmp_path / "song.wav")
    path = saved(cut(rushes, music=song, must=["take_2.mp4@1-5"]).timeline, tmp_path / "cut.otio")
    short = cut(rushes, keep=path, duration=12).timeline
    music, camera = short.audio_tracks()
    assert [(row.first, row.at, row.frames) for row in rows(short, music)] == [(0, 0, 300)]
    assert any(row.name == "take_2.mp4" and row.first == 25 and row.frames >= 100 for row in rows(short))
    heard = [(clip.source_range, clip.range_in_parent()) for clip in camera.find_clips()]
    assert heard == [
        (c.source_range, c.range_in_parent()) for c in short.tracks[0] if int(c.name[5]) % 2 == 0
    ]
    with pytest.raises(FilmGPTError, match=r"must be there cannot fit: they need 4"):
        cut(rushes, keep=path, duration=3)


def test_in_resolve_a_deleted_shot_is_remembered_and_a_cut_can_be_shortened(rushes, installation):
    app, _ = fake_resolve_desk.project_with(sorted(rushes.iterdir()), "free 19", fps=25)
    installation.settings.write_text("[Assemble]\nduration = 16\n[Fill Gaps]\nduration = 9\n")
    app = fake_resolve_desk.choose(app, installation, "Assemble")
    (made,) = app.project.timelines
    assert any("offers frames" in marker["note"] for marker in made.GetMarkers().values())
    _, short = fake_resolve_desk.choose(app, installation, "Fill Gaps").project.timelines
    assert sum(frames for *_, frames in fake_resolve_desk.rows(short)) == 225


@pytest.mark.parametrize(("hole", "shots"), [([2], 1), ([2, 3, 4], 1), ([2, 3], 3)])
def test_suggestions_fill_a_hole_exactly(day, first, tmp_path, hole, shots):
    old = [rows(first.timeline)[number] for number in hole]
    path = saved(without_shots(first.timeline, hole), tmp_path / "cut.otio")
    made = (
        Suggest(timeline=path, sources=[day[0]], at=str(old[0].at / 25), shots=shots, count=2).run().timeline
    )
    for rank in (1, 2):
        clips = [c for c in made.find_clips() if c.metadata.get("filmgpt", {}).get("suggestion") == rank]
        assert len(clips) >= shots and sum(c.duration().value for c in clips) == sum(
            row.frames for row in old
        )


@pytest.mark.parametrize("seed", range(5))
def test_reach_is_the_most_that_any_chain_of_shots_gives(seed):
    rng, steps = np.random.default_rng(seed), np.arange(9)
    clock_s, setups, lasts_s = np.sort(rng.uniform(0, 12, 9)), rng.integers(3, size=9), rng.uniform(0.5, 4, 9)

    def most(time_s, setup):
        legal = steps[(clock_s >= time_s) & (setups != setup)]
        return max((lasts_s[s] + most(clock_s[s] + lasts_s[s], setups[s]) for s in legal), default=0)

    reach = Reach(RunningOrder(0 * steps, 0 * steps, setups, clock_s, np.ones(9)), steps, lasts_s, lasts_s)
    assert [reach.after(2.0, setup) for setup in range(3)] == pytest.approx([most(2, s) for s in range(3)])
