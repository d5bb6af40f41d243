"""Levels, speed, channels and transitions in Resolve: by script from 21.1, and by import before."""

from dataclasses import replace
from fractions import Fraction

import pytest

from otio_filmgpt.core.edit import Clip, Edit, Level, Track, Why, with_camera_sound
from otio_filmgpt.core.recording import Recording
from otio_filmgpt.core.time import Range
from otio_filmgpt.resolve.plan import deliver
from otio_filmgpt.resolve.pool import Pool
from otio_filmgpt.resolve.saving import save
from otio_filmgpt.timeline.to_otio import to_otio
from tests.support import fake_resolve_desk
from tests.support.fake_resolve_desk import direct, project_with, rows
from tests.support.timelines import Quiet, dissolve, info_of

shoot = fake_resolve_desk.shoot
PAL = Fraction(25)


def shot(path, first, frames, at=0, **more):
    return Clip(Recording(info_of(path)), Range(first / PAL, (first + frames) / PAL), at / PAL, **more)


def placed(shoot, timeline, folder, edition="studio 21", refused=()):
    app, _ = project_with(shoot.values(), edition)
    app.refused, call, reporter = set(refused), direct(app), Quiet()
    deliver(
        timeline,
        call,
        pool := Pool(call),
        reporter,
        file=folder and save(timeline, folder, lambda *_, **__: None, pool, reporter),
    )
    assert len(app.project.timelines) == 1
    return app.project.current, reporter.said


def with_level(shoot, level):
    picture, sound = with_camera_sound(Edit(PAL, (shot(shoot["pal"], 10, 50, why=Why({"usable": 0})),))).clips
    return to_otio(Edit(PAL, (picture, replace(sound, level=level))), "Cut")


@pytest.mark.parametrize(
    ("edition", "refused"), [("studio 21", "ImportTimelineFromFile"), ("free 19", "AppendToTimeline")]
)
def test_gain_and_fades_arrive_by_script_or_by_import(shoot, tmp_path, edition, refused):
    made, said = placed(shoot, with_level(shoot, Level(7.5, 1 / PAL, 3 / PAL)), tmp_path, edition, [refused])
    (sound,) = made.tracks["audio"][0].items
    assert (made.name, sound.volume, sound.fades, said) == ("Cut", 7.5, (1, 3), "")
    assert [marker["color"] for marker in made.markers.values()] == ["Blue"]


def test_a_dip_is_imported_since_no_script_can_set_keyframes(shoot, tmp_path):
    timeline = with_level(shoot, Level(-3, keys=((10 / PAL, -3), (20 / PAL, -17))))
    made, said = placed(shoot, timeline, tmp_path)
    assert (made.tracks["audio"][0].items[0].keys, said) == ({10: -3, 20: -17}, "")
    made, said = placed(shoot, timeline, tmp_path, refused=["ImportTimelineFromFile"])
    assert made.tracks["audio"][0].items[0].volume == -17 and "stays low" in said


@pytest.mark.parametrize(
    ("edition", "refused", "warning"),
    [
        ("free 19", "ImportTimelineFromFile", "no gains or fades"),
        ("studio 21", "SetProperties", "the volume"),
    ],
)
def test_levels_that_do_not_arrive_are_said(shoot, tmp_path, edition, refused, warning):
    made, said = placed(shoot, with_level(shoot, Level(7.5)), tmp_path, edition, [refused])
    assert (made.name, rows(made)) == ("Cut", [(shoot["pal"], 10, 0, 50)]) and warning in said


def test_slow_motion_to_the_end_of_a_file_and_dissolves(shoot):
    clips = shot(shoot["pal"], 10, 30), shot(shoot["pal"], 100, 25, 30, speed=Fraction(1, 2))
    timeline = to_otio(Edit(PAL, clips), "Cut")
    for place, offsets in ((2, (6, 0)), (1, (4, 4)), (0, (0, 5))):
        timeline.tracks[0].insert(place, dissolve(*offsets))
    made, said = placed(shoot, timeline, None)
    (track,) = made.tracks["video"]
    assert [row[1:] for row in rows(made)] == [(10, 0, 30), (100, 30, 50)]
    assert ([item.speed for item in track.items], said) == ([100, 50], "")
    assert [(each.start - made.origin, each.frames) for each in track.transitions] == [
        (0, 5),
        (26, 8),
        (74, 6),
    ]
    for refused, doubt in (("SetSpeed", "should play at 50%"), ("AddTransition", "dissolve of 8 frames")):
        made, said = placed(shoot, timeline, None, refused=[refused])
        assert made.name == "Cut (unconfirmed)" and doubt in said


def test_each_channel_of_a_stream_gets_a_mono_track_from_21_1(shoot):
    picture = shot(shoot["film"], 0, 30)
    sounds = [replace(picture, track=Track(True, row), channels=((0, row),)) for row in (0, 1)]
    timeline = to_otio(Edit(PAL, (picture, *sounds)), "Cut")
    made, said = placed(shoot, timeline, None)
    tracks = [(track.layout, [item.channels for item in track.items]) for track in made.tracks["audio"]]
    assert (tracks, said) == ([("mono", [[1]]), ("mono", [[2]])], "")
    assert "cannot pick a channel" in placed(shoot, timeline, None, "free 19")[1]
