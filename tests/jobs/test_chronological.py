"""assemble --chronological, and the clocks behind it."""

from datetime import timedelta, timezone

import opentimelineio as otio
import pytest

from otio_filmgpt import Assemble, FilmGPTError, Trim
from tests.support.footage import make_take
from tests.support.shoots import MORNING, dated_take, rows, unbroken_frames, uneven_day, without_shots
from tests.support.songs import play


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    """Five events. The last has 16 of the 20 takes."""
    folder = tmp_path_factory.mktemp("day")
    return folder, uneven_day(folder, 70)


def cut(day, **options):
    return Assemble.parse({"sources": [day[0]], "chronological": True, "rate": 25} | options).run()


def events_in_order(day, timeline):
    times = [(day[1][row.name], row.first) for row in rows(timeline)]
    assert times == sorted(times)
    return [event for (event, _), _ in times]


@pytest.mark.parametrize(
    "length", [{"shots": 5}, {"shots": 12}, {"duration": 8}, {"duration": 16}, {"duration": 75}]
)
def test_all_five_events_are_there_in_order(day, length):
    timeline = cut(day, **length).timeline
    events = events_in_order(day, timeline)
    assert set(events) == set(range(5))
    assert (len(events), unbroken_frames(timeline) / 25)["duration" in length] == next(iter(length.values()))


def test_the_long_event_gets_no_more_than_its_share_and_is_shown_to_its_end(day):
    shots = rows(cut(day, duration=16).timeline)
    assert sum(row.frames for row in shots if day[1][row.name][0] == 4) < 0.35 * 400
    by_time = sorted(day[1], key=day[1].get)
    assert by_time.index(rows(cut(day, shots=9).timeline)[-1].name) > 13


def test_events_that_do_not_fit_are_named(day):
    result = cut(day, shots=3)
    assert events_in_order(day, result.timeline) == [0, 2, 4]
    assert sum("has no shot" in warning for warning in result.warnings) == 2


def test_with_a_song_and_moments_given_in_another_order(day, tmp_path):
    by_time = sorted(day[1], key=day[1].get)
    song = play(0, [(24, 120, 1)], 71).write(tmp_path / "song.wav")
    timeline = cut(day, music=song, must=[f"{by_time[-1]}@4-6", f"{by_time[1]}@1-3"]).timeline
    assert set(events_in_order(day, timeline)) == set(range(5))
    assert unbroken_frames(timeline) == 600
    assert {(by_time[-1], 20), (by_time[1], 5)} < {(row.name, row.first) for row in rows(timeline)}


def test_gaps_and_continuations_keep_to_the_time_of_their_neighbours(day, tmp_path):
    first = cut(day, shots=7, pace=1.2).timeline
    otio.adapters.write_to_file(without_shots(first, [1, 2, 5]), str(path := tmp_path / "kept.otio"))
    redone = cut(day, keep=path, seed=1).timeline
    assert set(events_in_order(day, redone)) == set(range(5))
    assert unbroken_frames(redone) == unbroken_frames(first)

    for track in first.tracks:
        del track[2:]
    otio.adapters.write_to_file(first, str(path))
    assert events_in_order(day, cut(day, after=path, shots=3).timeline)[2:] in (
        [2, 3, 4],
        [1, 2, 4],
        [1, 3, 4],
    )


def shoot(folder, other_name, other_time, tag="creation_time"):
    """A camera in local time at three events, and another device two minutes behind it at each."""
    names = []
    for event, minutes in enumerate((0, 100, 235)):
        when = MORNING + timedelta(minutes=minutes)
        names.append(dated_take(folder / f"C{event}.mp4", when, event, 2).name)
        when += timedelta(minutes=2)
        if name := other_name(event, when):
            names.append(dated_take(folder / name, other_time(when), event + 3, 1.6, tag=tag).name)
    return names


def in_order(folder, **options):
    result = Trim.parse({"sources": [folder]} | options).run()
    return [row.name for row in rows(result.timeline)], "\n".join(result.warnings)


def utc(when):
    return when - timedelta(hours=5)


def test_a_phone_in_utc_is_matched_to_the_camera_and_that_is_said(tmp_path):
    names = shoot(tmp_path, lambda event, _: event and f"IMG_{event}.mov", utc)
    found, warnings = in_order(tmp_path)
    assert found == names
    assert "IMG_*.mov is in another zone, so it was moved by +5h" in warnings
    assert in_order(tmp_path, clock=["IMG_*=0"])[0] == [
        "IMG_1.mov",
        "IMG_2.mov",
        "C0.mp4",
        "C1.mp4",
        "C2.mp4",
    ]


def test_an_unknown_device_is_moved_only_on_the_evidence_of_several_events(tmp_path):
    names = shoot(tmp_path, lambda event, _: f"B{event}.mp4", utc)
    assert in_order(tmp_path)[0] == names
    for name in ("B0.mp4", "B1.mp4"):
        (tmp_path / name).unlink()
    assert in_order(tmp_path) == (["B2.mp4", "C0.mp4", "C1.mp4", "C2.mp4"], "")


def test_a_phone_that_states_its_zone_or_names_files_by_local_time(tmp_path):
    zone = timezone(timedelta(hours=5))
    names = shoot(
        tmp_path, lambda event, _: event == 1 and "A.mov", lambda when: when.replace(tzinfo=zone), "date"
    )
    late = MORNING + timedelta(hours=3)
    names.insert(3, dated_take(tmp_path / f"{late:%Y%m%d_%H%M%S}.mp4", utc(late), 9, 2).name)
    assert in_order(tmp_path) == (names, "")


def test_a_clock_that_is_minutes_out_is_corrected_by_hand(tmp_path):
    (tmp_path / "Cam B").mkdir()
    names = shoot(
        tmp_path, lambda event, _: f"Cam B/B{event}.mp4", lambda when: when - timedelta(seconds=200)
    )
    assert in_order(tmp_path)[0] != names
    assert in_order(tmp_path, clock=["cam b=+3m20s"])[0] == names
    for clock, reason in (
        ("Cam C=1h", "no file, folder or bin .* is named Cam C"),
        ("Cam B", "Write it like"),
    ):
        with pytest.raises(FilmGPTError, match=reason):
            in_order(tmp_path, clock=[clock])


def test_undated_files_go_by_name_and_that_is_said(tmp_path):
    dated_take(tmp_path / "C1.mp4", MORNING, 0, 2)
    dated_take(tmp_path / "C3.mp4", MORNING + timedelta(hours=1), 1, 2)
    for place, name in enumerate(("C2.mp4", "a take 10.mp4", "a take 9.mp4"), 2):
        make_take(tmp_path / name, 2, 5, place=place)
    result = Assemble(sources=[tmp_path], chronological=True, shots=5, min_shot=1.5).run()
    assert [row.name for row in rows(result.timeline)] == [
        "C1.mp4",
        "C2.mp4",
        "C3.mp4",
        "a take 9.mp4",
        "a take 10.mp4",
    ]
    assert "undated, so put in order by name: C2.mp4, a take 10.mp4, a take 9.mp4" in result.warnings
