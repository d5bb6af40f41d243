"""--preview, read back frame by frame."""

import shutil
from fractions import Fraction

import av
import numpy as np
import opentimelineio as otio
import pytest

from otio_filmgpt.media.sound import probe_sound, sound_blocks
from otio_filmgpt.report.preview import write_preview
from tests.support.edits import picture_clips
from tests.support.footage import NTSC, NTSC_FILM, make_take, speech, stamp_of
from tests.support.timelines import Quiet, clip, gap, span, timeline, track


def decoded(path):
    with av.open(str(path)) as container:
        return container.streams.video[0].average_rate, [
            frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)
        ]


def test_every_frame_is_the_timelines(rushes, tmp_path, filmgpt):
    drop = make_take(tmp_path / "drop.mov", 6, NTSC, place=6, timecode="00:59:58;00")
    out, movie = tmp_path / "cut.otio", tmp_path / "cut.mp4"
    filmgpt(
        "assemble",
        drop,
        rushes / "take_0.mp4",
        "--shots",
        4,
        "--pace",
        1,
        "--rate",
        24,
        "-o",
        out,
        "--preview",
        movie,
    )
    expected = []
    for each in picture_clips(out):
        first = round((each.source_range.start_time - each.available_range().start_time).value)
        step = (NTSC if each.name == "drop.mov" else Fraction(25)) / 24
        expected += [first + int(number * step) for number in range(round(each.source_range.duration.value))]
    rate, frames = decoded(movie)
    assert len({each.name for each in picture_clips(out)}) == 2
    assert (rate, list(map(stamp_of, frames))) == (24, expected)


def test_tracks_gaps_speeds_and_sound(rushes, tmp_path):
    take, talk = rushes / "take_1.mp4", make_take(tmp_path / "talk.mp4", 3, 5, sound=speech([(2, 2.4)], 3))
    made = timeline(
        track(
            clip("a", 150, 10, take),
            gap(5),
            clip("fast", 20, 5, take, speed=2),
            clip("back", 50, 5, take, speed=-1),
            clip("lost", 0, 5),
        ),
        track(gap(3), clip("over", 100, 2, take), clip("off", 0, 20, take, enabled=False)),
        track(gap(10), clip("heard", 40, 30, talk), kind="Audio"),
        track(clip("muted", 50, 10, talk, enabled=False), kind="Audio"),
    )
    made.global_start_time = otio.opentime.RationalTime(0, 25)
    write_preview(made, movie := tmp_path / "a.mp4", reporter := Quiet())
    stamps = [stamp_of(frame) if frame.max() > 9 else None for frame in decoded(movie)[1]]
    assert stamps == [
        150,
        151,
        152,
        100,
        101,
        *range(155, 160),
        *[None] * 5,
        *range(20, 30, 2),
        *range(50, 45, -1),
        *[None] * 15,
    ]
    assert "lost is black" in reporter.said
    loud_s = np.flatnonzero(np.abs(np.concatenate(list(sound_blocks(probe_sound(movie))))) > 0.05) / 16_000
    assert (loud_s[0], loud_s[-1]) == pytest.approx((0.8, 1.2), abs=0.02)


def test_a_clip_whose_rate_is_overridden_plays_frame_for_frame(rushes, tmp_path):
    slowed = clip("slowed", 160, 10, rushes / "take_1.mp4", span(0, 200, NTSC_FILM), NTSC_FILM)
    write_preview(timeline(track(slowed)), movie := tmp_path / "a.mp4", Quiet())
    assert list(map(stamp_of, decoded(movie)[1])) == list(range(160, 170))


def test_only_an_earlier_preview_is_replaced_and_it_is_not_footage(rushes, tmp_path, filmgpt):
    take = shutil.copy2(rushes / "take_1.mp4", tmp_path / "take.mp4")
    arguments = ("assemble", tmp_path, "--duration", 2, "-o", tmp_path / "cut.otio", "--preview")
    assert "not an earlier preview" in filmgpt(*arguments, take, status=1).stderr
    assert "must end in .mp4" in filmgpt(*arguments, tmp_path / "cut.gif", status=1).stderr
    assert take.read_bytes() == (rushes / "take_1.mp4").read_bytes()
    assert not (tmp_path / "cut.otio").exists()
    filmgpt(*arguments, tmp_path / "cut.mp4")
    assert "Indexing" not in filmgpt(*arguments, tmp_path / "cut.mp4").stderr
