from itertools import pairwise

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt import Order
from otio_filmgpt.jobs.order.blocks import Blocks
from tests.support.footage import make_take


def frames(start, length):
    return TimeRange(RationalTime(start, 25), RationalTime(length, 25))


def clip(path, start=0, length=50):
    return otio.schema.Clip(str(path), otio.schema.ExternalReference(str(path)), frames(start, length))


def timeline_of(*tracks):
    timeline = otio.schema.Timeline("cut", global_start_time=RationalTime(0, 25))
    timeline.tracks.extend(otio.schema.Track(children=items, kind=kind) for kind, items in tracks)
    return timeline


def layout(track):
    return [
        (c.name, c.source_range.start_time.value, c.range_in_parent().start_time.value)
        for c in track.find_clips()
    ]


def test_order_parts_jump_cuts_and_keeps_every_clip_in_sync(tmp_path, filmgpt):
    a, b = (make_take(tmp_path / f"{place}.mp4", 8, place=place, sound=1) for place in (0, 3))
    spans = [(a, 0, 40), (a, 100, 50), (b, 0, 60), (b, 100, 45)]
    given = timeline_of(
        ("Video", [clip(*s) for s in spans]),
        ("Audio", [clip(*s) for s in spans]),
        ("Audio", [clip("song.wav", 0, 195)]),
    )
    otio.adapters.write_to_file(given, str(tmp_path / "in.otio"))
    before = (tmp_path / "in.otio").read_bytes()
    filmgpt("order", tmp_path / "in.otio", "-o", tmp_path / "out.otio")
    video, sound, music = otio.adapters.read_from_file(str(tmp_path / "out.otio")).tracks
    names = [c.name for c in video]
    assert all(first != second for first, second in pairwise(names))
    assert sorted(
        (c.name, c.source_range.start_time.value, c.source_range.duration.value) for c in video
    ) == [(str(p), s, n) for p, s, n in spans]
    assert layout(sound) == layout(video)
    assert [c.source_range for c in music] == [frames(0, 195)]
    assert (tmp_path / "in.otio").read_bytes() == before


def test_dissolves_and_split_sound_hold_shots_together_and_fades_stay_fades(tmp_path):
    def transition():
        return otio.schema.Transition(in_offset=RationalTime(5, 25), out_offset=RationalTime(5, 25))

    video = [transition(), clip("a"), transition(), clip("b"), clip("c"), clip("d"), clip("e"), transition()]
    sound = [clip("a"), clip("b"), clip("c", 0, 60), clip("d", 10, 40), clip("e")]
    given = timeline_of(("Video", video), ("Audio", sound))
    given.tracks.markers.append(otio.schema.Marker("on e", frames(210, 1)))
    blocks = Blocks(given, tmp_path)
    assert blocks.starts_s == [0, 4, 8]
    result = blocks.reordered([2, 0, 1], 25)
    kinds = [item.name or type(item).__name__ for item in result.tracks[0]]
    assert kinds == ["e", "Transition", "Gap", "Transition", "a", "Transition", "b", "c", "d"]
    assert layout(result.tracks[1]) == [
        ("e", 0, 0),
        ("a", 0, 50),
        ("b", 0, 100),
        ("c", 0, 150),
        ("d", 10, 210),
    ]
    assert result.tracks.markers[0].marked_range == frames(10, 1)
    assert [at for _, _, at in layout(result.tracks[0])] == [0, 50, 100, 150, 200]


def test_offline_shots_are_named_and_an_empty_timeline_is_refused(tmp_path, filmgpt):
    otio.adapters.write_to_file(
        timeline_of(("Video", [clip("x.mov"), clip("y.mov", 0, 20)])), str(tmp_path / "in.otio")
    )
    assert any(
        "2 of 2 shots are offline" in warning
        for warning in Order(timeline=tmp_path / "in.otio").run().warnings
    )
    otio.adapters.write_to_file(timeline_of(("Video", [])), str(tmp_path / "empty.otio"))
    assert (
        "0 shots" in filmgpt("order", tmp_path / "empty.otio", "-o", tmp_path / "out.otio", status=1).stderr
    )
