"""J- and L-cuts: what they may never do, and that they reach each editor."""

from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks.quality.split_edits import tables
from otio_filmgpt import Assemble, Order, Roughcut
from otio_filmgpt.core.split_edits import NEAR_START, NEAR_STOP
from otio_filmgpt.timeline.clock import origin_s
from otio_filmgpt.timeline.from_otio import uses
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.resolve_keys import LINK, said_of
from otio_filmgpt.timeline.write import write_timeline
from tests.support import fake_resolve_desk
from tests.support.edits import assert_sound_edit, picture_clips
from tests.support.fake_resolve_desk import choose, project_with, rows, sound_rows
from tests.support.timelines import Quiet, gap, info_of, saved
from tests.support.voices import needs_voices, talk

pytestmark, installation = needs_voices, fake_resolve_desk.installation
LINES = ["We opened the bakery in spring.", "The oven came from a ship.", "Our flour is milled in town."]
LINES += ["Nobody here sleeps past four."]


@pytest.fixture(scope="module")
def talks(tmp_path_factory):
    """Each take's voices, by its path. The last has a filler just before its line."""
    folder, voices_s = tmp_path_factory.mktemp("talks"), {}
    for number, line in enumerate(LINES):
        spoken = talk([1.5, *["Um,", 0.5] * (number == 3), line, 1.5], seed=number)
        path = spoken.write(folder / f"talk_{number}.mp4", True, place=number, timecode=f"0{number}:00:10:00")
        voices_s[path] = [(each.start_s, each.end_s) for each in spoken.utterances]
    return voices_s


@pytest.fixture(scope="module")
def rough(talks):
    made = Roughcut(sources=list(talks)).run(Quiet()).timeline
    assert played(made, "Video") != played(made, "Audio")
    return made


def played(timeline, kind):
    """The file, first source frame, start and length of each enabled clip, at 25 fps."""
    parts = (part for track in timeline.tracks if track.kind == kind for part in uses(track, Path()))
    found = {
        (p.path, 25 * (p.source_s - origin_s(p.clip, info_of(p.path))), 25 * p.record_s, 25 * p.duration_s)
        for p in parts
    }
    return sorted(found, key=lambda row: row[2])


def on_the_timeline(row, voices_s):
    """The frames of the timeline over which this clip holds a voice."""
    path, first, at, frames = row
    spans = ((max(25 * a, first), min(25 * b, first + frames)) for a, b in voices_s.get(path, ()))
    return [(round(a - first + at, 3), round(b - first + at, 3)) for a, b in spans if b - a > 0.5]


def assert_in_sync(timeline, voices_s):
    """No gap and no frame twice; a talker is silent, or heard in sync; and no word is cut into."""
    pictures, sounds = played(timeline, "Video"), played(timeline, "Audio")
    assert_sound_edit(picture_clips(timeline))
    assert all(one[2] + one[3] == other[2] for one, other in pairwise(pictures))
    heard = [(row[0], row[1] - row[2], span) for row in sounds for span in on_the_timeline(row, voices_s)]
    for path, ahead, (a, b) in heard:
        assert any(abs(25 * (end_s - start_s) - (b - a)) < 1 for start_s, end_s in voices_s[path]), (
            path,
            ahead,
        )
    for path, first, at, frames in (row for row in pictures if row[0] in voices_s):
        under = [(who, ahead, (max(a, at), min(b, at + frames))) for who, ahead, (a, b) in heard]
        under = [(who, ahead) for who, ahead, (a, b) in under if b - a > 0.5]
        assert under == [(path, first - at)] * len(on_the_timeline((path, first, at, frames), voices_s))


@pytest.mark.parametrize("seed", range(8))
def test_a_rough_cut_moves_only_its_picture_cuts(talks, seed):
    split, straight = (
        Roughcut(sources=list(talks), seed=seed, split_edits=on).run(Quiet()).timeline for on in (True, False)
    )
    assert played(split, "Audio") == played(straight, "Audio") == played(straight, "Video")
    assert split.duration() == straight.duration()
    assert_in_sync(split, talks)


@pytest.mark.parametrize("suffix", [".otio", ".xml", ".aaf", ".edl"])
def test_they_read_back_from_each_format(rough, tmp_path, suffix):
    write_timeline(rough, path := tmp_path / f"cut{suffix}", reporter := Quiet())
    back = read_timeline(path, Fraction(25))
    assert "sound" not in reporter.said.replace("the gains and fades of sound", "")
    assert [played(back, kind) for kind in ("Video", "Audio")] == [
        played(rough, k) for k in ("Video", "Audio")
    ]
    for item in ElementTree.parse(path).iter("clipitem") if suffix == ".xml" else ():
        assert [link.findtext("mediatype") for link in item.findall("link")] == ["video", "audio"]
        assert len({link.findtext("clipindex") for link in item.findall("link")}) == 1


def test_they_land_from_resolve_s_menu(talks, rough, installation):
    app, _ = project_with(list(talks), "free 19", fps=25, drop_frame=False)
    (timeline,) = choose(app, installation, "Rough Cut").project.timelines
    assert rows(timeline) == played(rough, "Video")
    assert sound_rows(timeline, "mono") == played(rough, "Audio")
    assert "unconfirmed" not in timeline.name


def test_order_parts_shots_that_were_split_in_a_pause(talks, rough, tmp_path):
    result = Order(timeline=saved(rough, tmp_path / "cut.otio")).run(Quiet())
    assert not result.warnings
    shots = [{(path, first, n) for path, first, _, n in played(t, "Video")} for t in (rough, result.timeline)]
    assert shots[0] == shots[1]
    assert played(result.timeline, "Audio") == played(result.timeline, "Video")
    assert_in_sync(result.timeline, talks)


@pytest.fixture(scope="module")
def assemble(talks, rushes):
    talkers = list(talks)
    sources = [talkers[0], rushes / "take_4.mp4", *talkers[1:3], rushes / "take_5.mp4", talkers[3]]
    return lambda **options: (
        Assemble(sources=sources, **{"duration": 13, "pace": 2} | options).run(Quiet()).timeline
    )


@pytest.fixture(scope="module")
def over_words(assemble):
    """An assembly in which a voice runs under a cutaway."""
    cuts = (assemble(seed=seed) for seed in range(20))
    return next(cut for cut in cuts if any(map(is_over_words, picture_clips(cut))))


def is_over_words(clip):
    return clip.metadata["filmgpt"].get("split_over_words")


def test_an_assembly_splits_around_speech_unless_told_not_to(talks, assemble, over_words):
    assert_in_sync(over_words, talks)
    split, straight = assemble(), assemble(split_edits=False)
    assert played(split, "Audio") == played(straight, "Audio")
    assert set(played(straight, "Audio")) <= set(played(straight, "Video"))
    assert split.duration() == straight.duration()


def test_a_split_assembly_can_be_ordered_shortened_and_filled(talks, assemble, over_words, tmp_path):
    path = saved(over_words, tmp_path / "cut.otio")
    assert_in_sync(Order(timeline=path).run(Quiet()).timeline, talks)
    assert_in_sync(shorter := assemble(keep=path, duration=9), talks)
    assert shorter.duration().to_seconds() == 9

    holed, pictures = over_words.deepcopy(), picture_clips(over_words)
    lost = next(filter(is_over_words, pictures))
    for each in holed.find_clips():
        if said_of(each).get(LINK) == said_of(lost).get(LINK):
            each.parent()[each.parent().index(each)] = gap(each.duration().value)
    filled = assemble(keep=saved(holed, tmp_path / "holed.otio"))
    assert all(set(played(holed, kind)) <= set(played(filled, kind)) for kind in ("Video", "Audio"))
    assert sum(frames for *_, frames in played(filled, "Video")) == 13 * 25
    assert_sound_edit(picture_clips(filled))


def test_the_offsets_are_those_of_the_sitcom(shared_data):
    assert tables(shared_data) == [NEAR_START, NEAR_STOP]
