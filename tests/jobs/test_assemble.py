import json
import re
import shutil
from itertools import pairwise

import numpy as np
import opentimelineio as otio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otio_filmgpt import Assemble
from otio_filmgpt.analysis.picture.compact import CompactTokenizer
from tests.support.edits import assert_sound_edit, picture_clips, span_s
from tests.support.footage import (
    NTSC,
    NTSC_FILM,
    SIZE_PX,
    make_bars,
    make_lens_cap,
    make_take,
    speech,
    stamp_at,
    stamp_of,
)


def test_real_rushes_make_a_watchable_cut(shared_data, tmp_path, filmgpt):
    dead = [make_lens_cap(tmp_path / "A017.mp4", 12), make_bars(tmp_path / "A018.mp4", 12)]
    filmgpt("assemble", shared_data / "rushes", *dead, "--shots", 30, "-o", tmp_path / "cut.otio")
    clips = picture_clips(tmp_path / "cut.otio")
    names = [clip.name for clip in clips]
    assert len(clips) == 30
    assert_sound_edit(clips)
    assert not {path.name for path in dead} & set(names)
    setups = [re.sub(r"^(bedroom|face_silent).*", r"\1", name) for name in names]
    assert all(first != second for first, second in pairwise(setups))
    assert len(set(names)) >= 10
    lengths_s = [clip.duration().to_seconds() for clip in clips]
    assert 2 <= np.median(lengths_s) <= 6
    assert 0.3 <= np.std(np.log(lengths_s)) <= 0.9


def test_the_timeline_has_the_shape_that_resolve_imports(rushes, tmp_path, filmgpt):
    result = filmgpt("assemble", rushes, "--shots", 8, "-o", tmp_path / "cut.otio")
    assert "8 clips" in result.stdout
    schemas = set(re.findall(r'"OTIO_SCHEMA": "(\w+)', (tmp_path / "cut.otio").read_text()))
    assert schemas <= {
        "Timeline",
        "Stack",
        "Track",
        "Clip",
        "Gap",
        "ExternalReference",
        "Marker",
        "Effect",
        "TimeRange",
        "RationalTime",
    }
    timeline = otio.adapters.read_from_file(str(tmp_path / "cut.otio"))
    video, sound = timeline.tracks
    assert timeline.name == "cut"
    assert sound.duration() == video.duration()
    for picture in video:
        below = sound.child_at_time(picture.range_in_parent().start_time)
        assert picture.media_reference.target_url == str(rushes / picture.name)
        assert {"follow", "cut", "usable"} <= set(picture.metadata["filmgpt"]["terms"])
        if int(picture.name[5]) % 2:
            assert isinstance(below, otio.schema.Gap)
        else:
            assert below.source_range == picture.source_range
            assert below.range_in_parent() == picture.range_in_parent()
            assert (
                below.metadata["Resolve_OTIO"]["Link Group ID"]
                == picture.metadata["Resolve_OTIO"]["Link Group ID"]
            )


@pytest.mark.parametrize(
    ("rate", "timecode", "first_frame", "variable"),
    [
        (NTSC_FILM, "01:00:00:00", 86_400, False),
        (25, "10:00:00:05", 900_005, False),
        (NTSC, "00:09:59;20", 17_972, False),
        (30, None, 0, True),
    ],
    ids=["23.976", "25", "29.97 drop-frame", "variable"],
)
def test_in_and_out_points_are_the_frames_that_were_scored(
    tmp_path, monkeypatch, rate, timecode, first_frame, variable
):
    ticks = np.cumsum([0, *np.random.default_rng(1).choice([1, 1, 2, 3], 110)]).tolist() if variable else None
    paths = [
        make_take(tmp_path / f"{place}.mov", 6, rate, place=place, timecode=timecode, ticks=ticks)
        for place in (0, 3)
    ]
    shown, read = [], CompactTokenizer.read

    def watched(self, frames):
        frames = list(frames)
        rows, columns = (
            np.arange(full) * size // full for full, size in zip(SIZE_PX[::-1], frames[0].shape, strict=False)
        )
        shown.append([stamp_of(frame[rows][:, columns]) for frame in frames[:: self.samples_per_step]])
        return read(self, frames)

    monkeypatch.setattr(CompactTokenizer, "read", watched)
    clips = picture_clips(Assemble(sources=paths, shots=3, pace=1.5).run().timeline)
    assert len(clips) == 3
    assert_sound_edit(clips)
    scored = shown[0]  # the number drawn in the first frame of each step; both takes have the same timing
    step_frames = [int(step * rate / 4) for step in range(len(scored))]
    for clip in clips:
        assert clip.available_range().start_time.value == first_frame
        path, (start_s, end_s) = clip.media_reference.target_url, span_s(clip)
        first, end = clip.metadata["filmgpt"]["scored_frames"]
        last_step = int(np.searchsorted(step_frames, end)) - 1
        assert stamp_at(path, start_s) == scored[step_frames.index(first)]
        assert scored[last_step] <= stamp_at(path, end_s - 1 / rate) <= [*scored, np.inf][last_step + 1]
        assert step_frames[last_step] < round(end_s * rate) <= end


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.integers(0, 1000),
    st.floats(0.1, 30),
    st.sampled_from([None, "23.976", "30", "59.94"]),
    st.sampled_from(["fast", "medium", "slow"]),
)
def test_any_duration_is_met_to_the_frame(rushes, seed, duration_s, rate, pace):
    job = Assemble(sources=[rushes], duration=duration_s, rate=rate, pace=pace, seed=seed)
    clips, frame_rate = picture_clips(job.run().timeline), job.rate or 25
    assert_sound_edit(clips)
    assert {clip.source_range.duration.rate for clip in clips} == {float(frame_rate)}
    assert sum(clip.source_range.duration.value for clip in clips) == round(duration_s * frame_rate)


def test_footage_that_runs_out_is_used_well_and_not_padded(rushes):
    assert Assemble(sources=[rushes], duration=43).run().timeline.duration().to_seconds() == 43
    result = Assemble(sources=[rushes], duration=100).run()
    assert_sound_edit(picture_clips(result.timeline))
    assert 43 <= result.timeline.duration().to_seconds() <= 48
    assert any("ran out" in warning for warning in result.warnings)


def test_the_same_seed_gives_the_same_edit_whatever_is_cached(rushes, tmp_path, monkeypatch):
    def edit(seed):
        return json.loads(
            Assemble(sources=sorted(rushes.iterdir())[:3], shots=5, seed=seed).run().timeline.to_json_string()
        )

    monkeypatch.setenv("FILMGPT_CACHE", str(tmp_path))
    cold = edit(0)
    assert edit(0) == cold
    assert edit(1) != cold


def test_pace_and_limits_shape_the_shots(rushes):
    def lengths_s(**options):
        timelines = (
            Assemble(sources=[rushes], shots=6, seed=seed, **options).run().timeline for seed in range(3)
        )
        return [clip.duration().to_seconds() for timeline in timelines for clip in picture_clips(timeline)]

    assert np.median(lengths_s(pace="fast")) < 2.2 < 4 < np.median(lengths_s(pace="slow"))
    assert all(2 <= length_s <= 2.5 for length_s in lengths_s(min_shot=2, max_shot=2.5))


def test_it_can_stop_at_a_number_of_takes(rushes):
    names = [clip.name for clip in picture_clips(Assemble(sources=[rushes], takes=4).run().timeline)]
    assert (len(set(names)), len(set(names[:-1]))) == (4, 3)


def test_one_setup_in_two_files_is_never_cut_together_until_nothing_else_is_left(tmp_path):
    twins = [make_take(tmp_path / f"same_{n}.mp4", 8 + n, place=0) for n in range(2)]
    other = make_take(tmp_path / "other.mp4", 12, place=3)
    names = [
        c.name[:4] for c in picture_clips(Assemble(sources=[*twins, other], shots=5, pace=1.2).run().timeline)
    ]
    assert all(first != second for first, second in pairwise(names))
    result = Assemble(sources=twins, shots=3, pace=1.2).run()
    assert any("jump cut at shots 2, 3" in warning for warning in result.warnings)


def test_no_cut_falls_inside_a_word_until_there_is_no_pause(tmp_path):
    words_s = [(0.4 + 1.3 * n, 1.3 + 1.3 * n) for n in range(7)]
    paths = [
        make_take(tmp_path / f"{place}.mp4", 10, place=place, sound=speech(words_s, 10)) for place in (0, 3)
    ]
    for seed in range(4):
        cuts_s = [
            t
            for clip in picture_clips(Assemble(sources=paths, shots=4, pace=2, seed=seed).run().timeline)
            for t in span_s(clip)
        ]
        assert len(cuts_s) == 8
        assert not [cut_s for cut_s in cuts_s for start_s, end_s in words_s if start_s < cut_s < end_s]
    # Pauses come every 1.3 s, so no shot of 0.65 s can both start and end in one.
    result = Assemble(sources=paths, shots=9, min_shot=0.64, max_shot=0.64).run()
    heard = [clip for clip in result.timeline.audio_tracks()[0].find_clips() if clip.enabled]
    assert not [
        t for clip in heard for t in span_s(clip) for start_s, end_s in words_s[1:] if start_s < t < end_s
    ]
    assert len(heard) < 9 and any("is disabled, since no pause" in warning for warning in result.warnings)


def test_after_continues_a_timeline_at_its_pace_and_leaves_it_alone(rushes, tmp_path, filmgpt):
    first, second = tmp_path / "first.otio", tmp_path / "second.otio"
    filmgpt("assemble", rushes, "--shots", 7, "--min-shot", 0.8, "--max-shot", 1.2, "-o", first)
    saved, before = first.read_bytes(), picture_clips(first)
    filmgpt("assemble", rushes, "--after", first, "--duration", 12, "-o", second)
    clips = picture_clips(second)
    assert first.read_bytes() == saved
    assert [clip.to_json_string() for clip in clips[:7]] == [clip.to_json_string() for clip in before]
    assert sum(clip.duration().value for clip in clips[7:]) == 300
    assert np.median([clip.duration().to_seconds() for clip in clips[7:]]) < 2
    assert clips[6].name != clips[7].name
    assert_sound_edit(clips)
    filmgpt("assemble", rushes, "--after", first, "-o", first, status=1)
    assert first.read_bytes() == saved


def test_a_copy_of_a_take_is_the_same_take(rushes, tmp_path):
    shutil.copy(rushes / "take_0.mp4", tmp_path / "copy.mp4")
    result = Assemble(sources=[rushes / "take_0.mp4", tmp_path / "copy.mp4"], duration=15).run()
    assert result.timeline.duration().to_seconds() <= 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--shots", "0"], "shots"),
        (["--duration", "soon"], "not a length of time"),
        (["--shots", "3", "--duration", "5"], "not both"),
        (["--pace", "brisk"], "slow, medium, fast"),
        (["--rate", "0"], "frame rate"),
        (["--model", "nowhere"], "not a model folder"),
        (["missing.mov"], "missing.mov"),
    ],
)
def test_bad_input_gets_a_clear_error_and_no_output(rushes, tmp_path, filmgpt, arguments, message):
    assert message in filmgpt("assemble", rushes, *arguments, "-o", tmp_path / "cut.otio", status=1).stderr
    assert not list(tmp_path.iterdir())


def test_nothing_but_junk_is_an_error(tmp_path, filmgpt):
    result = filmgpt("assemble", make_lens_cap(tmp_path / "a.mp4", 3), "-o", tmp_path / "cut.otio", status=1)
    assert "usable" in result.stderr
