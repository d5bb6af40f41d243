"""B-roll from a brief, with no language model."""

import wave
from fractions import Fraction
from itertools import groupby

import numpy as np
import opentimelineio as otio
import pytest

from otio_filmgpt import Broll
from otio_filmgpt.analysis.text.brief import read_brief
from otio_filmgpt.search.propose import propose
from tests.support import text_models
from tests.support.edits import assert_sound_edit
from tests.support.footage import make_take, speech
from tests.support.timelines import Quiet, clip, saved, span, timeline, track

text_model = text_models.text_model
_WORDS_S = [(start, start + 0.5) for start in np.arange(0.2, 19, 0.8)]


@pytest.fixture(scope="module")
def interview(tmp_path_factory):
    return make_take(
        tmp_path_factory.mktemp("aroll") / "interview.mp4", 20, 5, place=6, sound=speech(_WORDS_S, 20)
    )


@pytest.fixture
def broll(rushes, text_model):
    def run(aroll, brief, sources=(rushes,), **options):
        job = Broll(
            aroll=aroll, sources=list(sources), brief=brief, text_model=str(text_model), rate=25, **options
        )
        return job.run(Quiet())

    return run


def cutaways(result):
    """The place, first frame and end frame of each shot on the top track."""
    clips = result.video_tracks()[-1].find_clips()
    assert_sound_edit(clips)
    ranges = [each.range_in_parent() for each in clips]
    return [
        (
            int(each.name[5]),
            round(own.start_time.to_seconds() * 25),
            round(own.end_time_exclusive().to_seconds() * 25),
        )
        for each, own in zip(clips, ranges, strict=True)
    ]


def places(result):
    return [place for place, _ in groupby(place for place, *_ in cutaways(result))]


def cut_down(interview, tmp_path, *pieces):
    clips = [clip("interview", start, frames, interview) for start, frames in pieces]
    made = timeline(track(*clips), track(*(each.deepcopy() for each in clips), kind="Audio"))
    return made, saved(made, tmp_path / "aroll.otio")


@pytest.mark.parametrize(
    ("brief", "expected"),
    [
        ("Start with the castle, then the harbour. End on a meadow.", [2, 0, 3]),
        ("meadow, castle and harbour", [3, 2, 0]),
    ],
)
def test_three_subjects_come_in_the_order_of_the_brief(
    interview, rushes, text_model, filmgpt, tmp_path, brief, expected
):
    filmgpt(
        "broll",
        interview,
        rushes,
        "--brief",
        brief,
        "--text-model",
        text_model,
        "--rate",
        25,
        "-o",
        out := tmp_path / "b.otio",
    )
    result = otio.adapters.read_from_file(str(out))
    assert places(result) == expected
    assert [[each.name for each in own] for own in (result.video_tracks()[0], *result.audio_tracks())] == [
        ["interview.mp4"]
    ] * 2
    assert result.duration().to_seconds() == 20
    assert sum(end - start for _, start, end in cutaways(result)) == pytest.approx(250, abs=40)
    edges_s = [edge / 25 for _, *edges in cutaways(result) for edge in edges]
    assert not any(start + 0.1 < edge_s < end - 0.1 for edge_s in edges_s for start, end in _WORDS_S)


def test_jump_cuts_get_scarce_footage_first_and_the_aroll_is_untouched(interview, broll, tmp_path):
    made, path = cut_down(interview, tmp_path, (0, 150), (150, 150), (320, 80), (420, 75))
    result = broll(path, "the castle", cover=0.6)
    shots = cutaways(result.timeline)
    for cut in (300, 380):  # the cut at 150 loses no time, so it does not jump
        assert any(start + 10 <= cut <= end - 10 for _, start, end in shots), shots
    assert not any("jump cut" in warning for warning in result.warnings)
    for before, after in zip(made.tracks, result.timeline.tracks, strict=False):
        assert before.is_equivalent_to(after)


def test_marked_ranges_are_filled_exactly_and_a_missing_subject_leaves_its_range_bare(
    interview, broll, tmp_path
):
    made, path = cut_down(interview, tmp_path, (0, 200), (250, 200))
    made.tracks.markers.append(otio.schema.Marker("Chapter 1", span(0, 400)))
    made.tracks.markers.extend(otio.schema.Marker("B-roll", span(start, 60)) for start in (20, 170, 300))
    result = broll(saved(made, path), "a canyon; an elephant; the market")
    assert cutaways(result.timeline) == [(4, 20, 80), (1, 300, 360)]
    said = "\n".join(result.warnings)
    assert "'an elephant'" in said and "jump cut still shows at 00:00:08:00" in said


def test_one_typed_range_is_shared_and_each_shot_hears_the_aroll(interview, broll, monkeypatch):
    heard = []
    monkeypatch.setattr(
        "otio_filmgpt.search.section.propose", lambda *given: heard.append(given[2]) or propose(*given)
    )
    result = broll(interview, "canyon, then market", over=["01:00:02:00-8"])
    assert cutaways(result.timeline) == [(4, 50, 125), (1, 125, 200)]
    assert heard and all(sound[:, 1].mean() > 0.5 for sound in heard)  # speech, which these takes do not have


def test_no_talking_head_unless_asked_for(interview, broll, rushes, text_model, filmgpt, tmp_path):
    arguments = ("broll", interview, rushes, "--text-model", text_model, "-o", tmp_path / "b.otio", "--brief")
    assert "there is no B-roll to lay" in filmgpt(*arguments, "a webcam", status=1).stderr
    assert places(broll(interview, "someone talking").timeline) == [text_models.HEAD_PLACE]


def test_neither_the_arolls_own_file_nor_what_the_brief_rules_out(interview, broll, rushes):
    assert places(broll(rushes / "take_0.mp4", "harbour, then castle").timeline) == [2]
    assert places(broll(interview, "The market. The castle. No canyon or market.").timeline) == [2]


@pytest.mark.parametrize(("beside_nats", "frames"), [(1, range(45, 70)), (-9, range(20, 30))])
def test_a_brief_match_runs_on_only_into_what_is_like_it(interview, broll, monkeypatch, beside_nats, frames):
    def scores(self, _):
        nats = np.where(self.collection.take_of == 2, beside_nats, -9).astype(np.float32)
        nats[self.collection.steps_of(2)][12:16] = 7
        return nats

    monkeypatch.setattr("otio_filmgpt.footage.matching.Matcher.scores", scores)
    shots = cutaways(broll(interview, "castle", over=["2-6"], min_shot=0.8).timeline)
    assert sum(end - start for _, start, end in shots) in frames


def test_a_voice_over_is_covered_from_end_to_end(broll, tmp_path):
    with wave.open(str(path := tmp_path / "voice.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes((speech(_WORDS_S, 9)[0] * 32767).astype("<i2").tobytes())
    result = broll(path, "harbour, market, castle").timeline
    assert cutaways(result) == [(0, 0, 75), (1, 75, 150), (2, 150, 225)]
    assert [
        (each.name, Fraction(each.duration().value)) for own in result.audio_tracks() for each in own
    ] == [("voice.wav", 225)]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--brief", "..., then"], "names nothing to show"),
        (["--brief", "castle", "--over", "5"], "not a range"),
        (["--brief", "castle", "--over", "30-40"], "holds none of the A-roll"),
    ],
)
def test_bad_input(interview, rushes, filmgpt, tmp_path, arguments, said):
    assert said in filmgpt("broll", interview, rushes, "-o", tmp_path / "b.otio", *arguments, status=1).stderr


@pytest.mark.parametrize(
    ("brief", "visuals", "avoid"),
    [
        (
            "First a small, red car, then a man and his dog, and finally gulls.",
            ["a small, red car", "a man and his dog", "gulls"],
            [],
        ),
        ("Open on the sea and end with shots of 1,000 boats", ["the sea", "1,000 boats"], []),
        ("1. first aid\n2) a 2.5 m wave\n- showers", ["first aid", "a 2.5 m wave", "showers"], []),
        (
            "Hands kneading, interleaved with her face. No cars, buses or trains",
            ["Hands kneading", "her face"],
            ["cars", "buses", "trains"],
        ),
        ("streets without people; don't show logos", ["streets"], ["people", "logos"]),
        ("Caf\u00e9s -> \u6d77", ["Caf\u00e9s", "\u6d77"], []),
    ],
)
def test_a_briefs_clauses_are_the_plan(brief, visuals, avoid):
    plan = read_brief(brief)
    assert (plan.visuals, plan.avoid) == (visuals, avoid)
