"""`filmgpt search`, and `--query` on the editing jobs."""

import json
from fractions import Fraction
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

from otio_filmgpt import Search
from otio_filmgpt.analysis.text.encoder import Encoder
from otio_filmgpt.footage import matching
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.media.drawing import Framing, Place
from otio_filmgpt.media.encode import write_video
from tests.support import text_models
from tests.support.edits import picture_clips, span_s
from tests.support.footage import SIZE_PX, make_take, stamped
from tests.support.timelines import Quiet, clip, saved, timeline, track

text_model = text_models.text_model


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    """The market for 3 s, the castle for 3 s, then the market again."""
    parts = (Place(place).take(Framing(), np.arange(36) / 12, SIZE_PX) for place in (1, 2, 1))
    frames = (stamped(frame, 0) for frame in chain.from_iterable(parts))
    return write_video(tmp_path_factory.mktemp("tour") / "tour.mp4", frames, Fraction(12))


def search(words, sources, text_model, **options):
    return Search(text=words, sources=sources, text_model=str(text_model), **options).run(Quiet())


def test_each_word_finds_its_take(rushes, text_model, filmgpt):
    for word, place in text_models.WORDS.items():
        (found,) = json.loads(
            filmgpt("search", f"the {word}", rushes, "--json", "--text-model", text_model).stdout
        )
        assert list(found) == ["path", "start", "end", "score"]
        assert Path(found["path"]) == rushes / f"take_{place}.mp4"
        assert found["end"] - found["start"] >= 6
    assert "take_2.mp4" in filmgpt("search", "castle", rushes, "--text-model", text_model).stdout


def test_matches_are_ranges_and_the_best_comes_first(tour, text_model):
    (castle,) = search("castle", [tour], text_model)
    assert (castle["start"], castle["end"]) == pytest.approx((3, 6), abs=0.3)
    market = search("market", [tour], text_model)
    assert sorted(found["start"] for found in market) == pytest.approx([0, 6], abs=0.3)
    assert market[0]["score"] >= market[1]["score"]


@pytest.mark.parametrize("small_cost_s", [40, 0])
def test_a_match_runs_on_into_the_next_chapter(text_model, tmp_path, monkeypatch, small_cost_s):
    monkeypatch.setattr("otio_filmgpt.footage.index.SMALL_COST_S", small_cost_s)
    for name, seconds in (("GH010007.MP4", 3), ("GH020007.MP4", 1)):
        make_take(tmp_path / name, seconds, 12, place=2)
    first, last = search("castle", [tmp_path], text_model)
    assert (Path(first["path"]).stem, first["end"]) == ("GH010007", 3)
    assert (Path(last["path"]).stem, last["start"], last["score"]) == ("GH020007", 0, first["score"])


def test_nothing_matching_is_said(rushes, text_model, filmgpt, tmp_path):
    result = filmgpt("search", "an elephant", rushes, "--json", "--text-model", text_model)
    assert json.loads(result.stdout) == []
    assert "no usable footage clearly shows 'an elephant'" in result.stderr
    result = filmgpt(
        "trim",
        rushes,
        "--query",
        "an elephant",
        "--text-model",
        text_model,
        "-o",
        tmp_path / "a.otio",
        status=1,
    )
    assert "the query leaves no footage" in result.stderr
    assert "text:" in filmgpt("search", " ", rushes, status=1).stderr


def test_unusable_footage_never_matches(text_model, tmp_path, monkeypatch):
    take = make_take(tmp_path / "capped.mp4", 6, 12, place=2, dead_s=[(3, 6)])
    assert search("darkness", [take], text_model) == []
    assert search("castle", [take], text_model)[0]["end"] <= 3
    monkeypatch.setattr(Collection, "promising", property(lambda collection: np.ones(len(collection), bool)))
    assert search("darkness", [take], text_model)  # so it is usability that kept it out


def test_frames_are_embedded_only_where_the_picture_changes_and_only_once(
    text_model, tmp_path, monkeypatch, tour
):
    search("market", [tour], text_model)
    stills = [next(Place(place).take(Framing(), np.zeros(1), SIZE_PX)) for place in (0, 3, 0)]
    take = write_video(tmp_path / "held.mp4", [still for still in stills for _ in range(16)], Fraction(4))
    seen, frame = [], Encoder.picture
    monkeypatch.setattr(Encoder, "picture", lambda self, pixels: seen.append(1) or frame(self, pixels))
    search("harbour", [take], text_model)
    assert len(seen) == 2
    search("meadow", [take.rename(tmp_path / "moved.mp4")], text_model)
    assert len(seen) == 2


def test_a_damaged_cache_entry_is_made_again(tour, text_model, cache):
    before = search("castle", [tour], text_model)
    for entry in cache.glob("image-text/*/vectors/*.npz"):
        entry.write_bytes(entry.read_bytes()[:100])
    assert search("castle", [tour], text_model) == before


def test_only_so_many_takes_match(rushes, tour, text_model, monkeypatch):
    monkeypatch.setattr(matching, "_BEHIND_BEST_NATS", 99)
    assert len({found["path"] for found in search("castle", [rushes, tour], text_model)}) == 2
    monkeypatch.setattr(matching, "MAX_TAKES", 1)
    assert len({found["path"] for found in search("castle", [rushes, tour], text_model)}) == 1


@pytest.mark.parametrize("job", ["trim", "assemble"])
def test_a_query_keeps_a_job_to_its_matches_within_the_marks(
    job, rushes, tour, text_model, filmgpt, tmp_path
):
    marked = saved(timeline(track(clip("tour", 48, 60, tour, rate=12))), tmp_path / "marks.otio")
    filmgpt(
        job,
        marked,
        rushes / "take_0.mp4",
        "--query",
        "castle",
        "--text-model",
        text_model,
        "-o",
        tmp_path / "a.otio",
    )
    clips = picture_clips(tmp_path / "a.otio")
    assert {each.name for each in clips} == {"tour.mp4"}
    assert all(span_s(each)[0] >= 4 and span_s(each)[1] <= 6.01 for each in clips)
