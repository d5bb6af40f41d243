"""assemble --must and --keep."""

import opentimelineio as otio
import pytest

from otio_filmgpt import Assemble, FilmGPTError
from otio_filmgpt.cli.run.job_file import load_job
from tests.support import fake_resolve_desk
from tests.support.footage import NTSC, make_take, stamp_at
from tests.support.shoots import repeats_a_frame, rows, unbroken_frames, without_shots
from tests.support.timelines import clip, dissolve, gap, saved, timeline, track

installation = fake_resolve_desk.installation


def cut(rushes, **options):
    return Assemble.parse({"sources": [rushes]} | options).run()


def spans(made):
    return [(row.name, row.first, row.first + row.frames) for row in rows(made)]


@pytest.mark.parametrize("length", [("--shots", 5), ("--duration", 14)])
def test_ranges_are_there_to_the_frame_in_the_order_given(rushes, filmgpt, tmp_path, length):
    musts = ("--must", f"{rushes / 'take_4.mp4'}@1.32-3.08", "--must", "take_1.mp4@0:07.6-0:08")
    filmgpt("assemble", rushes, *musts, *length, "-o", path := tmp_path / "cut.otio")
    made, wanted = otio.adapters.read_from_file(str(path)), [("take_4.mp4", 33, 77), ("take_1.mp4", 190, 200)]
    assert [span for span in spans(made) if span in wanted] == wanted
    assert (len(rows(made)), unbroken_frames(made) / 25)[length[0] == "--duration"] == length[1]
    assert not repeats_a_frame(rows(made))


def test_a_file_a_point_and_overlapping_ranges(rushes):
    must = [
        "take_0.mp4",
        "take_1.mp4@7.96",
        "take_2.mp4@1-3",
        "take_2.mp4@2-4",
        "take_2.mp4@3.5",
        "take_3.mp4@0",
    ]
    whole, end, joined, start = spans(cut(rushes, must=must, shots=4).timeline)
    assert (whole[0], end[::2], joined, start[:2]) == (
        "take_0.mp4", ("take_1.mp4", 200), ("take_2.mp4", 25, 100), ("take_3.mp4", 0),
    )  # fmt: skip
    assert min(end[2] - end[1], start[2]) >= 25


def test_a_moment_by_timecode_in_bad_picture_of_a_file_that_is_not_a_source(rushes, tmp_path):
    extra = make_take(
        tmp_path / "extra@home.mov", 4, NTSC, place=9, timecode="00:00:59;00", dead_s=[(0.5, 3)]
    )
    job = tmp_path / "cut.filmgpt"
    job.write_text(
        f"job: assemble\nsources: {rushes}\nshots: 6\nmust: extra@home.mov@00:00:59:10-00:01:00:12\n"
    )
    (shot,) = [row for row in rows(load_job(job).run().timeline) if row.name == extra.name]
    assert (stamp_at(extra, shot.first / NTSC), shot.frames) == (10, 26)  # 30 frames: two labels are dropped
    (shot,) = [
        row for row in rows(cut(rushes, must=[f"{extra}@2"], shots=2).timeline) if row.name == extra.name
    ]
    assert shot.first < 59 < shot.first + shot.frames


def test_a_scrap_beside_a_moment_is_closed_by_the_moment(rushes):
    assert spans(cut(rushes, must=["take_1.mp4@1-5.8"], duration=5).timeline) == [("take_1.mp4", 25, 150)]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (
            {"must": ["take_0.mp4@0-4", "take_1.mp4@0-3"], "duration": 6},
            "need 4.00 s of take_0.mp4, 3.00 s.* 6.00 s",
        ),
        ({"must": ["take_0.mp4", "take_1.mp4"], "shots": 1}, "2 moments .* cannot fit in 1 shot"),
        ({"must": ["take_0.mp4@7-9"]}, "not within the file, which lasts 8.00 s"),
        ({"must": ["take_0.mp4@3-2"]}, "does not end after it starts"),
        ({"must": ["take_0.mp4@soon"]}, "not a time or a range"),
        ({"must": ["take_9.mp4"]}, "there is no file"),
        ({"keep": "a.otio", "after": "a.otio"}, "give keep or after, not both"),
        ({"keep": "a.otio", "shots": 3}, "the gaps set the length"),
    ],
)
def test_what_cannot_fit_is_refused_with_the_reason(rushes, options, reason):
    with pytest.raises(FilmGPTError, match=reason):
        cut(rushes, **options)


def test_kept_shots_stay_and_the_gaps_are_filled_with_linked_sound(rushes, tmp_path):
    first = cut(rushes, duration=20, pace=2).timeline
    kept = without_shots(first, [0, 2, 3, len(rows(first)) - 1])
    before = saved(kept, path := tmp_path / "kept.otio").read_bytes()
    made = cut(rushes, keep=path, seed=3).timeline
    assert path.read_bytes() == before
    assert set(rows(kept)) < set(rows(made)) != set(rows(first))
    assert unbroken_frames(made) == 500
    assert not repeats_a_frame(rows(made))
    (sound,) = made.audio_tracks()
    assert rows(made, sound) == [row for row in rows(made) if int(row.name[5]) % 2 == 0]
    links = [each.metadata["Resolve_OTIO"]["Link Group ID"] for each in sound.find_clips()]
    assert len(set(links)) == len(links)


@pytest.fixture
def approved(rushes, tmp_path):
    """A shot that fades out, a gap of 2 s, a shot, a disabled shot of 4 s, and a shot."""
    shots = [
        clip("", 50, 50, rushes / f"take_{n}.mp4", otio.opentime.TimeRange(duration=gap(200).duration()))
        for n in (0, 1, 3)
    ]
    rejected = clip("", 0, 100, rushes / "take_5.mp4", shots[0].available_range(), enabled=False)
    made = timeline(track(shots[0], dissolve(5, 0), gap(50), shots[1], rejected, shots[2]))
    made.global_start_time = otio.opentime.RationalTime(0, 25)
    return saved(made, tmp_path / "approved.otio")


def test_a_moment_goes_in_a_gap_that_holds_it_and_a_disabled_shot_is_redone(rushes, approved):
    made = cut(
        rushes, keep=approved, must=["take_2.mp4@0-3", "take_4.mp4@1-3", "take_1.mp4@2.4-3"], duration=14
    ).timeline
    lower, upper = made.video_tracks()
    shots = sorted(rows(made, lower) + rows(made, upper), key=lambda row: row.at)
    assert [row.at for row in shots[1:]] == [row.at + row.frames for row in shots[:-1]]
    assert shots[-1].at + shots[-1].frames == 350
    placed = {(row.name, row.first, row.frames): row.at for row in shots}
    assert [placed[f"take_{n}.mp4", 50, 50] for n in (0, 1, 3)] == [0, 100, 250]
    assert placed["take_2.mp4", 0, 75] in (150, 175)
    assert ("take_4.mp4", 25, 50) in placed
    assert not any(row.name == "take_5.mp4" and row.first < 100 for row in shots)
    assert [type(item).__name__ for item in lower][:4] == [
        "Clip",
        "Transition",
        "Gap",
        "Clip",
    ]  # still a fade
    assert [each.enabled for each in lower.find_clips()].count(False) == 1


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"must": ["take_2.mp4@0-5"]}, "need 5.00 s of take_2.mp4, and the gaps are 2.00 s, 4.00 s"),
        ({"must": ["take_1.mp4@1-3"]}, "shows only part of frames 25 to 74"),
        ({"duration": 11}, "kept shots cannot fit: with their gaps they run to 12.00 s"),
    ],
)
def test_what_the_gaps_cannot_hold_is_refused(rushes, approved, options, reason):
    with pytest.raises(FilmGPTError, match=reason):
        cut(rushes, keep=approved, **options)


def test_in_resolve_flags_and_markers_of_the_chosen_colour_are_moments(rushes, installation):
    app, clips = fake_resolve_desk.project_with(sorted(rushes.iterdir()), "free 19", fps=25)
    clips[5].flags, clips[0].flags = ["Green"], ["Red"]
    clips[1].AddMarker(133, "Green", "Rings", "", 41)
    clips[2].AddMarker(180, "Green", "Kiss", "", 1)
    installation.settings.write_text("[Assemble]\nshots = 3\nmust-colour = green\n")
    (made,) = fake_resolve_desk.choose(app, installation, "Assemble").project.timelines
    rings, kiss, flagged = (
        (path.name, first, first + frames) for path, first, _, frames in fake_resolve_desk.rows(made)
    )
    assert (rings, kiss[0], flagged[0]) == (("take_1.mp4", 133, 174), "take_2.mp4", "take_5.mp4")
    assert kiss[1] < 180 < kiss[2]


def test_in_resolve_gaps_are_filled_on_a_copy_by_clips_slower_than_the_timeline(rushes, installation):
    app, clips = fake_resolve_desk.project_with(sorted(rushes.iterdir()), "free 19", fps=30)
    original = app.pool.CreateEmptyTimeline("Approved")
    app.pool.AppendToTimeline(
        [
            {"mediaPoolItem": each, "startFrame": 0, "endFrame": 50, "recordFrame": original.origin + at}
            for each, at in zip(clips, (0, 60 + 77, 197 + 131), strict=False)
        ]
    )
    before = fake_resolve_desk.rows(original)
    original, made = fake_resolve_desk.choose(app, installation, "Fill Gaps").project.timelines
    shots = fake_resolve_desk.rows(made)
    assert fake_resolve_desk.rows(original) == before
    assert set(before) < set(shots)
    assert [row[2] for row in shots[1:]] == [at + frames for _, _, at, frames in shots[:-1]]


def test_an_edl_that_states_no_rate_is_read_at_that_of_the_footage(rushes, tmp_path):
    (edl := tmp_path / "theirs.edl").write_text(
        "TITLE: theirs\n"
        "001  AX V C 00:00:01:00 00:00:02:24 01:00:00:00 01:00:01:24\n* FROM CLIP NAME: take_3.mp4\n"
    )
    result = cut(rushes, keep=edl, duration=4)
    assert (spans(result.timeline)[0], unbroken_frames(result.timeline)) == (("take_3.mp4", 25, 74), 100)
    assert "read at the footage's 25 fps" in result.warnings[0]
