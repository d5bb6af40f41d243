"""A typed timecode or file name means what the editor sees."""

import opentimelineio as otio
import pytest

from tests.support import text_models
from tests.support.footage import NTSC
from tests.support.timelines import clip, gap, played, saved, timeline, track

text_model = text_models.text_model


@pytest.mark.parametrize(
    ("rate", "start", "typed", "frame"),
    [
        (NTSC, 107_892, "01:00:10:00", 300),
        (NTSC, 107_892, "01:00:10;00", 300),
        (2 * NTSC, 215_784, "01:00:10:00", 600),
        (NTSC, 108_000, "01:00:10;00", 300),
        (25, 90_000, "01:00:10;00", 250),
    ],
)
def test_a_timecode_counts_as_its_timeline_does(rushes, tmp_path, filmgpt, rate, start, typed, frame):
    first = clip("first", 0, 50, rushes / "take_0.mp4", rate=rate)
    made = timeline(track(first, gap(2 * frame, rate), first.deepcopy()))
    made.global_start_time = otio.opentime.RationalTime(start, float(rate))
    edit, out = saved(made, tmp_path / "edit.otio"), tmp_path / "out.otio"
    filmgpt("suggest", edit, rushes, "--at", typed, "--count", 1, "-o", out)
    result = otio.adapters.read_from_file(str(out))
    clips = result.find_clips()
    offer, *_ = (each for each in clips if "suggestion" in each.metadata.get("filmgpt", {}))
    assert round(offer.range_in_parent().start_time.rescaled_to(float(rate)).value) == frame


@pytest.mark.parametrize("narrowing", [("--query", "castle"), ("--include", "name:take_2")])
def test_a_bare_name_finds_a_source_that_was_narrowed_away(rushes, text_model, tmp_path, filmgpt, narrowing):
    job = ("assemble", rushes, *narrowing, "--text-model", text_model, "--shots", 2)
    filmgpt(*job, "--must", "take_1.mp4@2-4", "-o", out := tmp_path / "cut.otio")
    shots = {name: (frame, length_s) for name, _, length_s, frame in played(out)}
    assert set(shots) == {"take_1.mp4", "take_2.mp4"} and shots["take_1.mp4"] == (50, 2)
