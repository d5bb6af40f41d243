"""Timelines against real files: sources, relinking and context."""

import shutil
from fractions import Fraction

import opentimelineio as otio
import pytest

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.model.folder import Model
from otio_filmgpt.timeline.context import read_context
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.from_otio import view
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.relink import relink
from otio_filmgpt.timeline.sources import read_sources
from otio_filmgpt.timeline.write import write_timeline
from tests.support.footage import make_take, stamp_at
from tests.support.timelines import Quiet, clip, dissolve, played, saved, span, timeline, track

HOUR = 90_000


@pytest.fixture(scope="module")
def cards(tmp_path_factory):
    """Two cards that both hold a C0001, stamped 01:00:00:00 and 02:00:00:00, and one more take."""
    folder = tmp_path_factory.mktemp("cards")
    for hour, card in enumerate("AB", 1):
        (folder / card).mkdir()
        make_take(folder / card / "C0001.MOV", 4, place=hour, timecode=f"0{hour}:00:00:00")
    make_take(folder / "B" / "Café_interview.mov", 4, place=3)
    return folder


@pytest.fixture(scope="module")
def model():
    return Model()


@pytest.mark.parametrize(
    ("start", "available"),
    [
        (HOUR + 50, span(HOUR, 100)),
        (HOUR + 50, None),
        (50, span(0, 100)),
        (50, None),
        (HOUR + 50, span(HOUR + 40, 45)),
        (7 * HOUR + 50, span(7 * HOUR, 100)),
    ],
    ids=["timecode", "timecode alone", "zero", "zero alone", "subclip", "restamped"],
)
def test_a_range_means_the_same_frames_on_every_clock(cards, tmp_path, model, start, available):
    made = timeline(track(clip("a", start, 25, cards / "A" / "C0001.MOV", available)))
    (source,) = read_sources([saved(made, tmp_path / "in.otio")], None, Quiet())
    assert source.marks_s == (2, 3)
    ((_, seen),) = read_context(made, tmp_path, model, Quiet())
    rate_hz = model.profile.picture.rate_hz
    assert seen.steps.tolist() == list(range(2 * rate_hz, 3 * rate_hz))


def test_a_file_that_the_host_plays_slowly_is_marked_and_exported_by_its_frames(cards, tmp_path):
    slow = clip("a", 36_000 + 50, 20, cards / "A" / "C0001.MOV", span(36_000, 100, 10), rate=10)
    made = timeline(track(clip("first", 0, 25, cards / "B" / "C0001.MOV"), slow))
    assert read_sources([saved(made, tmp_path / "in.otio")], None, Quiet())[1].marks_s == (2, Fraction(14, 5))
    made.global_start_time = span(0, 0).start_time
    write_timeline(made, tmp_path / "out.edl", Quiet())
    assert played(tmp_path / "out.edl")[1] == ("C0001.MOV", 1, 2, 50)


def test_context_follows_speed_and_keeps_the_length_of_offline_clips(cards, model):
    path, rate_hz = cards / "B" / "Café_interview.mov", model.profile.picture.rate_hz
    made = timeline(
        track(clip("a", 1, 25, path, speed=2), clip("b", 50, 25, path, speed=0), clip("c", 0, 50))
    )
    fast, frozen, offline = (seen for _, seen in read_context(made, cards, model, Quiet()))
    assert fast.steps.tolist() == list(range(0, 2 * rate_hz, 2))
    assert frozen.steps.tolist() == [2 * rate_hz] * rate_hz
    assert (offline.take, len(offline.steps)) == (None, 2 * rate_hz)


def test_frames_are_spent_under_other_clips_in_dissolves_and_as_sound(cards, model):
    path = cards / "A" / "C0001.MOV"
    collection = Collection.load(read_sources([path], None, Quiet()), model, Quiet())
    made = timeline(
        track(
            clip("a", 0, 10, path),
            dissolve(0, 15),
            clip("b", 0, 20),
            clip("off", 25, 25, path, enabled=False),
        ),
        track(clip("cover", 0, 100)),
        track(clip("sound", HOUR + 75, 25, path), kind="Audio"),
    )
    free = collection.offered & ~collection.steps_within(Existing(made, cards, collection, Quiet()).spent())
    expected = collection.offered & (collection.frame >= 25) & (collection.end_frame <= 75)
    assert expected.any()
    assert free.tolist() == expected.tolist()


def test_sources_are_files_folders_and_pool_items(cards, tmp_path):
    item = otio.schema.Clip("a", otio.schema.ExternalReference(str(cards / "A" / "C0001.MOV")))
    item.metadata["filmgpt"] = {"source": {"bin": "Day 1", "keywords": ["wide"]}}
    pool = otio.schema.SerializableCollection("", [item, clip("gone", 0, 10, r"\\nas\card\gone.mov")])
    paths = [saved(pool, tmp_path / "pool.otio"), cards / "B", cards / "A" / "C0001.MOV"]
    sources = read_sources(paths, None, reporter := Quiet())
    assert [(str(source.path.relative_to(cards).as_posix()), source.marks_s) for source in sources] == [
        ("A/C0001.MOV", None),
        ("B/C0001.MOV", None),
        ("B/Café_interview.mov", None),
        ("A/C0001.MOV", None),
    ]
    assert sources[0].details == {"bin": "Day 1", "keywords": ["wide"]}
    assert "gone.mov: it is offline" in reporter.said
    with pytest.raises(FilmGPTError, match="does not exist"):
        read_sources([tmp_path / "nothing"], None, reporter)


def relinked(made, folder):
    relink(made, [path for path in sorted(folder.rglob("*")) if path.is_file()], reporter := Quiet())
    paths = [part.path and part.path.relative_to(folder).as_posix() for part in view(made, folder)]
    return paths, reporter.said


@pytest.mark.parametrize(
    ("name", "start", "url", "found", "said"),
    [
        ("x", 0, r"D:\Shoot\b\c0001.mov", "B/C0001.MOV", ""),
        ("x", 0, "file://nas/share/A/C0001.MOV", "A/C0001.MOV", ""),
        ("x", 2 * HOUR, "/old/A/C0001.MOV", "B/C0001.MOV", ""),
        ("C0001", HOUR, None, "A/C0001.MOV", ""),
        ("x", 0, "file:///old/Cafe%CC%81_interview.mxf", "B/Café_interview.mov", ""),
        ("C0001.MOV", 0, None, None, "it could be"),
        ("C0001.MOV", 5 * HOUR, None, None, "does not hold"),
        ("Café_interview.mov", 95, None, None, "does not hold"),
        ("Café_interview.mov", 0, "/old/another.mov", None, "no file has its name"),
    ],
)
def test_relinking_never_guesses(cards, name, start, url, found, said):
    paths, warnings = relinked(timeline(track(clip(name, start, 10, url))), cards)
    assert paths == [found]
    assert said in warnings
    assert bool(said) == bool(warnings)


def test_copies_of_one_file_are_no_ambiguity(cards, tmp_path):
    for copy in ("one", "two"):
        shutil.copytree(cards / "A", tmp_path / copy)
    assert relinked(timeline(track(clip("C0001", 0, 10))), tmp_path) == (["one/C0001.MOV"], "")


def test_an_edl_relinks_by_reel_and_by_label_at_another_rate(cards, tmp_path):
    (path := tmp_path / "in.edl").write_text(
        "001 CAFINTER V C 00:00:01:00 00:00:02:00 00:00:00:00 00:00:01:00\n"
        "002 C0001    V C 02:00:02:00 02:00:03:00 00:00:01:00 00:00:02:00\n"
    )
    made = read_timeline(path, Fraction(24_000, 1001))
    assert relinked(made, cards) == (["B/Café_interview.mov", "B/C0001.MOV"], "")
    assert [shot[3] for shot in played(saved(made, tmp_path / "out.otio"))] == [25, 50]


def test_a_shortened_reel_does_not_stand_in_for_a_clips_own_name(cards, tmp_path):
    (path := tmp_path / "in.edl").write_text(
        "001 CAFINTER V C 00:00:01:00 00:00:02:00 00:00:00:00 00:00:01:00\n* FROM CLIP NAME: Caf interior\n"
    )
    assert relinked(read_timeline(path, Fraction(25)), cards)[0] == [None]


def test_continuing_a_moved_edl_keeps_its_frames_and_repeats_none(filmgpt, rushes, tmp_path):
    shutil.copytree(rushes, tmp_path / "old")
    filmgpt("assemble", tmp_path / "old", "--shots", 2, "-o", first := tmp_path / "first.edl")
    before = played(first)
    (tmp_path / "old").rename(tmp_path / "new")
    filmgpt(
        "assemble", tmp_path / "new", "--after", first, "--shots", 3, "-o", out := tmp_path / "a" / "b.xml"
    )
    after = played(out)
    assert (after[:2], len(after)) == (before, 5)
    frames = [(name, frame + n) for name, _, length_s, frame in after for n in range(int(length_s * 25))]
    assert len(frames) == len(set(frames))
    assert (
        stamp_at(tmp_path / "new" / after[0][0], view(read_timeline(out, None), tmp_path)[0].source_s)
        == before[0][3]
    )
