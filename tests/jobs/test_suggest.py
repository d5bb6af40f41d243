"""Suggestions, over several rounds."""

import shutil

import opentimelineio as otio
import pytest

from otio_filmgpt import Suggest
from otio_filmgpt.timeline.write import write_timeline
from tests.support.edits import assert_sound_edit, span_s
from tests.support.footage import make_take
from tests.support.timelines import Quiet, clip, gap, played, saved, span, timeline, track


@pytest.fixture
def edit(rushes, tmp_path):
    """Two shots of 2 s, from takes 0 and 1."""
    clips = [clip(f"take_{n}.mp4", 25, 50, rushes / f"take_{n}.mp4", span(0, 200)) for n in (0, 1)]
    made = timeline(track(*clips), track(clips[0].deepcopy(), kind="Audio"))
    made.global_start_time = otio.opentime.RationalTime(90_000, 25)
    return saved(made, tmp_path / "edit.otio")


def suggest(path, sources, **options):
    return Suggest(timeline=path, sources=sources, **options).run(Quiet())


def offers(result, since=None):
    """The new picture clips, by rank."""
    old = {each.metadata["filmgpt"]["says"] for each in offers(since)} if since is not None else set()
    clips = [each for each in result.find_clips() if "suggestion" in each.metadata.get("filmgpt", {})]
    new = [each for each in clips if each.metadata["filmgpt"]["says"] not in old]
    return sorted(new, key=lambda each: each.metadata["filmgpt"]["suggestion"])


def start_frame(each):
    return each.range_in_parent().start_time.rescaled_to(25).value


def delete(clips):
    for each in clips:
        holder = each.parent()
        holder[list(holder).index(each)] = otio.schema.Gap(duration=each.duration())


def test_alternatives_are_stacked_after_an_unchanged_edit(edit, rushes, tmp_path, filmgpt):
    before, twin = edit.read_bytes(), make_take(tmp_path / "twin.mp4", 4, place=3)
    filmgpt("suggest", edit, rushes, twin, "--count", 9, "-o", out := tmp_path / "next.otio")
    result = otio.adapters.read_from_file(str(out))
    clips, tracks = offers(result), result.video_tracks()
    assert edit.read_bytes() == before
    assert played(out)[:2] == played(edit)
    # Six set-ups, less the one that is on screen.
    assert sorted(each.name.replace("twin", "take_3") for each in clips) == [
        f"take_{n}.mp4" for n in (0, 2, 3, 4, 5)
    ]
    assert [tracks.index(each.parent()) for each in clips] == [0, 1, 2, 3, 4]
    assert [(start_frame(each), each.enabled) for each in clips] == [(100, True)] + [(100, False)] * 4
    assert_sound_edit([each for own in tracks for each in own.find_clips()])
    heard = [each for own in result.audio_tracks() for each in own.find_clips() if start_frame(each) == 100]
    assert sorted((each.name, each.enabled) for each in heard) == [
        (f"take_{n}.mp4", clips[0].name == f"take_{n}.mp4") for n in (0, 2, 4)
    ]


def test_what_is_rejected_does_not_return(edit, rushes, tmp_path):
    seen = []
    for _ in range(4):
        result = suggest(edit, [rushes], count=2, max_shot=1.5).timeline
        assert all(start_frame(each) == 100 for each in offers(result))
        seen += [each.deepcopy() for each in offers(result)]
        delete([each for each in result.find_clips() if start_frame(each) == 100])
        result.metadata.clear()  # as an editor's round trip would
        saved(result, edit)
    assert len(seen) == 8
    assert_sound_edit(seen)
    assert len({each.name for each in seen[:4]}) == 4  # nor its look, while there are others


def test_rejections_survive_xml_and_a_renamed_file(edit, rushes, tmp_path):
    take = shutil.copy2(rushes / "take_3.mp4", tmp_path / "a.mp4")
    first = suggest(edit, [take], count=1, max_shot=2).timeline
    (rejected,) = (each.deepcopy() for each in offers(first))
    delete(offers(first))
    write_timeline(first, tmp_path / "back.xml", Quiet())
    (second,) = offers(
        suggest(tmp_path / "back.xml", [take.rename(tmp_path / "b.mp4")], count=1, max_shot=2).timeline
    )
    assert span_s(second)[0] >= span_s(rejected)[1] or span_s(second)[1] <= span_s(rejected)[0]


def test_what_is_kept_and_trimmed_is_the_context(edit, rushes):
    first = suggest(edit, [rushes], min_shot=2).timeline
    best, kept, _ = offers(first)
    best.enabled, kept.enabled = False, True
    kept.source_range = otio.opentime.TimeRange(kept.source_range.start_time, span(0, 30).duration)
    result = suggest(saved(first, edit), [rushes], count=9).timeline
    second = offers(result, first)
    assert {start_frame(each) for each in second} == {130}
    assert kept.name not in {each.name for each in second}
    assert "take_1.mp4" in {each.name for each in second}  # no longer a jump cut


@pytest.mark.parametrize("at", ["01:00:01:05", "00:00:01:05", "1.2"])
def test_over_a_shot_the_suggestions_are_silent_cutaways(edit, rushes, at):
    result = suggest(edit, [rushes / "take_2.mp4", rushes / "take_4.mp4"], at=at, count=2, shots=2).timeline
    clips = offers(result)
    assert start_frame(clips[0]) == 30
    assert result.video_tracks().index(clips[0].parent()) == 1
    assert [each.name for each in result.video_tracks()[0]] == ["take_0.mp4", "take_1.mp4"]
    assert [each.name for own in result.audio_tracks() for each in own.find_clips() if each.enabled] == [
        "take_0.mp4"
    ]


def test_in_a_gap_the_suggestions_stop_at_the_next_shot(rushes, tmp_path):
    shots = [clip("a", 0, 50, rushes / f"take_{n}.mp4") for n in (0, 1)]
    path = saved(timeline(track(shots[0], gap(18), shots[1])), tmp_path / "gap.otio")
    result = suggest(path, [rushes], at="2").timeline
    assert [each.duration().value for each in offers(result)] == [18] * 3
    assert result.duration().value == 118


def test_several_shots_in_each_from_an_empty_timeline(rushes, tmp_path):
    result = suggest(
        saved(timeline(track()), tmp_path / "new.otio"), [rushes], count=2, shots=3, max_shot=2
    ).timeline
    assert [len(own.find_clips()) for own in result.video_tracks()] == [3, 3]
    assert_sound_edit(offers(result))


def test_bad_input(edit, rushes, filmgpt, tmp_path):
    out = tmp_path / "out.otio"
    assert "not a time" in filmgpt("suggest", edit, rushes, "--at", "soon", "-o", out, status=1).stderr
    assert "one of the inputs" in filmgpt("suggest", edit, rushes, "-o", edit, status=1).stderr
    assert "nothing to suggest" in filmgpt("suggest", edit, edit, "-o", out, status=1).stderr
    assert "start at 01:00:04:00" in filmgpt("suggest", edit, rushes, "--at", "9:00", "-o", out).stderr
