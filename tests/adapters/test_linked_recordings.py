"""The linker and EDLs on a crew's cards: chapters, a recorder, and timecode on a sound channel."""

import shutil

import numpy as np
import opentimelineio as otio
import pytest

from otio_filmgpt import Trim
from otio_filmgpt.timeline import resolve_keys
from otio_filmgpt.timeline.read import read_timeline
from tests.support.crews import ltc
from tests.support.footage import make_take, stamp_at
from tests.support.multicam_events import film, items, recorded, staged, write_wave


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    sound = staged(14, [(0, 0.3, 13.7)], 1).microphone(np.random.default_rng(1), 0)
    for chapter, span_s in enumerate([(1, 3), (3, 5), (5, 12)], 1):
        film(folder / f"GH0{chapter}0007.MP4", *span_s, sound)
    write_wave(folder / "ZOOM0001.WAV", [recorded(sound, 0, 14)])
    return folder


def linked(path, footage):
    arguments = {"media_linker_name": "filmgpt", "media_linker_argument_map": {"footage": footage}}
    return otio.adapters.read_from_file(str(path), **arguments)


def filled(footage, path):
    timeline = otio.schema.Timeline()
    for kind in (otio.schema.TrackKind.Video, otio.schema.TrackKind.Audio):
        timeline.tracks.append(track := otio.schema.Track(kind=kind))
        length = otio.opentime.TimeRange(*(otio.opentime.RationalTime(n, 25) for n in (0, 75)))
        track.append(otio.schema.Clip("filmgpt", source_range=length))
    otio.adapters.write_to_file(timeline, str(path))
    timeline = linked(path, footage)
    return [items(track)[0] for track in timeline.tracks]


def test_a_slot_lies_in_one_chapter_over_the_recorders_sound(card, tmp_path):
    picture, sound = filled(card, tmp_path / "slots.otio")
    assert (picture.path.name, sound.path.name) == ("GH030007.MP4", "ZOOM0001.WAV")
    assert 0 <= picture.source_s <= 4
    assert sound.source_s == pytest.approx(stamp_at(picture.path, picture.source_s) / 100, abs=0.04)


def test_a_sound_slot_does_not_play_timecode(tmp_path):
    room = np.random.default_rng(0).normal(0, 0.01, len(buzz := ltc("10:00:00:00", 5)))
    take = make_take(tmp_path / "a.mov", 5, sound=np.float32([room, buzz]))
    assert resolve_keys.channels(filled(take.parent, tmp_path / "slots.otio")[1].clip) == [(0, 0)]


def test_a_recorders_file_is_relinked_with_the_takes(card, tmp_path):
    old = shutil.copytree(card, tmp_path / "old")
    before = Trim(sources=[old], output=tmp_path / "cut.otio").run().timeline
    new = old.rename(tmp_path / "new")
    write_wave(new / "day 2/ZOOM0001.WAV", [np.zeros(16_000)])
    after = linked(tmp_path / "cut.otio", new)
    assert "ZOOM0001.WAV" in {clip.name for clip in after.find_clips()}
    for was, clip in zip(before.find_clips(), after.find_clips(), strict=True):
        assert (clip.media_reference.target_url, clip.source_range) == (str(new / was.name), was.source_range)


@pytest.mark.parametrize("name", ["cut.edl", "cut.premiere.edl"])
def test_an_edl_plays_the_recorder_and_holds_no_paths_for_premiere(card, tmp_path, name):
    made = Trim(sources=[card], output=(path := tmp_path / name)).run().timeline
    back = read_timeline(path, None)
    was, now = ([(c.name, c.source_range) for c in t.audio_tracks()[0].find_clips()] for t in (made, back))
    assert was == now and {name for name, _ in now} == {"ZOOM0001.WAV"}
    assert (str(card) in path.read_text()) == (name == "cut.edl")
