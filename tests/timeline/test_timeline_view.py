"""What a viewer sees of a timeline, and continuing one."""

from fractions import Fraction
from pathlib import Path

import opentimelineio as otio
import pytest

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.timeline.from_otio import uses, view
from otio_filmgpt.timeline.merge import continued
from tests.support.timelines import clip, dissolve, gap, shown, span, timeline, track

HERE = Path()


def test_upper_tracks_cover_lower_ones_except_where_they_are_empty_or_off():
    muted = track(clip("muted", 0, 100))
    muted.enabled = False
    title = otio.schema.Clip("title", otio.schema.GeneratorReference("", "Text"), span(0, 10))
    made = timeline(
        track(clip("a", 100, 30), gap(10), clip("b", 0, 20)),
        track(gap(10), clip("over", 7, 5), clip("off", 0, 10, enabled=False), gap(10), title),
        muted,
        track(clip("sound", 0, 500), kind="Audio"),
    )
    assert shown(made, HERE) == [
        ("a", 0, 10, 100),
        ("over", 10, 5, 7),
        ("a", 15, 15, 115),
        (None, 30, 5, 0),
        ("title", 35, 5, 0),
        ("b", 40, 20, 0),
    ]


def test_nested_trims_and_speeds_multiply():
    nested = otio.schema.Stack("", [track(clip("a", 100, 20, speed=2), clip("b", 0, 40))], span(10, 10))
    nested.effects.append(otio.schema.LinearTimeWarp(time_scalar=2))
    made = timeline(track(clip("first", 0, 5), nested))
    assert shown(made, HERE) == [("first", 0, 5, 0), ("a", 5, 5, 120), ("b", 10, 5, 0)]
    assert [part.speed for part in view(made, HERE)] == [1, 4, 2]


def test_a_transition_is_a_cut_but_its_handles_are_used():
    made = timeline(track(clip("a", 10, 20), dissolve(3, 4), clip("b", 50, 20)))
    assert shown(made, HERE) == [("a", 0, 20, 10), ("b", 20, 20, 50)]
    spans = [[time_s * 25 for time_s in use.source] for use in uses(made.tracks, HERE)]
    assert spans == [[10, 34], [47, 70]]


def test_rounded_and_exact_spellings_of_a_rate_are_one_clock():
    made = timeline(track(clip("a", 86_400, 24, rate=23.976), clip("b", 0, 24, rate=24_000 / 1001)))
    assert shown(made, HERE, Fraction(24_000, 1001)) == [("a", 0, 24, 86_400), ("b", 24, 24, 0)]


def test_a_clip_with_no_length_is_named():
    with pytest.raises(FilmGPTError, match="lost has no length"):
        view(timeline(track(otio.schema.Clip("lost"))), HERE)


def linked(name, group, frames=10):
    made = clip(name, 0, frames)
    made.metadata["Resolve_OTIO"] = {"Link Group ID": group}
    return made


def added():
    return timeline(track(linked("new", 1)), track(linked("new", 1), kind="Audio"))


def test_added_shots_follow_the_longest_track_with_links_of_their_own():
    existing = timeline(
        track(linked("a", 1)), track(gap(5), clip("b", 0, 10)), track(linked("a", 1, 30), kind="Audio")
    )
    before = existing.to_json_string()
    result = continued(existing, HERE, added())
    assert existing.to_json_string() == before
    assert shown(result, HERE) == [*shown(existing, HERE), (None, 15, 15, 0), ("new", 30, 10, 0)]
    new = [each for each in result.find_clips() if each.name == "new"]
    assert [each.parent() for each in new] == [result.tracks[0], result.tracks[2]]
    assert [
        (c.range_in_parent().start_time.value, c.metadata["Resolve_OTIO"]["Link Group ID"]) for c in new
    ] == [(30, 2)] * 2


@pytest.mark.parametrize("trimmed", ["track", "stack"])
def test_a_trim_keeps_to_the_clips_that_it_had(trimmed):
    existing = timeline(track(clip("a", 0, 20), clip("b", 0, 20)))
    (existing.tracks[0] if trimmed == "track" else existing.tracks).source_range = span(5, 20)
    result = continued(existing, HERE, added())
    assert shown(result, HERE) == [("a", 0, 15, 5), ("b", 15, 5, 0), ("new", 20, 10, 0)]
    assert result.duration().value == 30


def test_a_closing_fade_does_not_dissolve_into_the_new_shot():
    result = continued(timeline(track(clip("a", 0, 20), dissolve(5, 0))), HERE, added())
    assert [(use.clip.name, use.record_s * 25) for use in uses(result.tracks[0], HERE)] == [
        ("a", 0),
        ("new", 20),
    ]
