"""Timelines of every shape, from the engine's plan through the script's calls to the fake."""

import wave
from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import opentimelineio as otio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otio_filmgpt.core.edit import Clip, Edit, Why, with_camera_sound
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.recording import Recording
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage.index import index
from otio_filmgpt.model.folder import Model
from otio_filmgpt.resolve.footage import export_timeline
from otio_filmgpt.resolve.plan import deliver
from otio_filmgpt.resolve.pool import Pool
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.to_otio import gap, to_otio
from otio_filmgpt_resolve.api import Failure
from tests.support import fake_resolve_desk
from tests.support.fake_resolve.app import DISPUTED, EDITIONS, Project
from tests.support.fake_resolve.remote import exact
from tests.support.fake_resolve_desk import assert_sound_follows_picture, direct, project_with, rows

shoot = fake_resolve_desk.shoot
PAL = Fraction(25)


@pytest.fixture(scope="module")
def takes(shoot):
    return dict(zip(shoot, index(shoot.values(), Model(), Reporter()).values(), strict=True))


def cut(takes, *shots, rate=PAL):
    clips, at_s = [], Fraction(0)
    for name, start, frames in shots:
        info = takes[name].info
        source = Range(start / info.rate, start / info.rate + frames / rate)
        clips.append(Clip(Recording(info), source, at_s, why=Why({"usable": 0})))
        at_s = clips[-1].end_s
    drop_frame = any(clip.recording.file.drop_frame and clip.recording.file.rate == rate for clip in clips)
    return to_otio(with_camera_sound(Edit(rate, tuple(clips), drop_frame=drop_frame)), "Cut")


def placed(app, timeline, **options):
    call, reporter = direct(app), Reporter()
    deliver(timeline, call, Pool(call), reporter, **options)
    return app.project.current, reporter.warnings


def test_a_marker_names_its_scene(shoot, takes):
    edit = cut(takes, ("film", 5, 30), ("drop", 9, 40))
    edit.video_tracks()[0][1].metadata["filmgpt"]["scene"] = 2
    timeline, _ = placed(project_with(shoot.values(), fps=25)[0], edit)
    assert [(marker["name"], marker["note"]) for marker in timeline.markers.values()] == [
        (shoot["film"].name, "Clean picture."),
        (f"Scene 2: {shoot['drop'].name}", "Clean picture."),
    ]


@settings(max_examples=60, deadline=None)
@given(
    edition=st.sampled_from(list(EDITIONS)),
    readings=st.fixed_dictionaries(dict.fromkeys(DISPUTED, st.booleans())),
    fps=st.sampled_from([23.976, 24, 25, 29.97, 30, 50, 59.94]),
    shots=st.lists(
        st.tuples(st.sampled_from(["film", "pal", "drop", "fast"]), st.integers(0, 50), st.integers(4, 60)),
        min_size=1,
        max_size=12,
    ),
)
def test_any_mix_of_rates_lands_without_gap_or_drift(shoot, takes, edition, readings, fps, shots):
    app, _ = project_with(shoot.values(), edition, fps=fps)
    vars(app).update(readings)  # also where the version gives the wrong hint
    app.needs_selection &= edition != "free 18"  # which has no call to select a clip
    timeline, warnings = placed(app, cut(takes, *shots, rate=(rate := exact(fps))))

    assert (timeline.name, warnings, len(timeline.tracks["video"])) == ("Cut", [], 1)
    assert app.project.timelines == [timeline]
    items = timeline.tracks["video"][0].items
    assert items[0].start == timeline.origin
    assert all(one.start + one.frames == other.start for one, other in pairwise(items))
    due = timeline.origin
    for item, (name, first, frames) in zip(items, shots, strict=True):
        due += frames
        assert (item.clip.path, item.first) == (str(shoot[name]), first)
        clip_frame = rate / exact(item.clip.fps)  # in timeline frames
        assert 0 <= item.start + item.frames - due < clip_frame
        assert item.frames < frames + clip_frame
    assert_sound_follows_picture(timeline, shoot)


def test_stacked_tracks_gaps_and_a_song_that_is_not_in_the_pool(shoot, takes, tmp_path):
    song = tmp_path / "song.wav"
    with wave.open(str(song), "wb") as file:
        file.setparams((2, 2, 48_000, 0, "NONE", ""))
        file.writeframes(bytes(4 * 48_000 * 5))
    edit = cut(takes, ("film", 5, 30), ("drop", 9, 40))
    above = cut(takes, ("fast", 11, 20)).video_tracks()[0].deepcopy()
    above.insert(0, gap(30 / PAL, PAL))
    above[1].enabled = False
    samples = [otio.opentime.RationalTime(48_000 * n, 48_000) for n in (0, 5, 1, 2)]
    media = otio.schema.ExternalReference(str(song), otio.opentime.TimeRange(*samples[:2]))
    music = otio.schema.Clip("song.wav", media, otio.opentime.TimeRange(*samples[2:]))
    edit.tracks.extend([above, otio.schema.Track("", [gap(7 / PAL, PAL), music], kind="Audio")])
    app, _ = project_with(shoot.values(), fps=24)
    timeline, warnings = placed(app, edit)

    assert (
        rows(timeline) == rows(timeline, "audio") == [(shoot["film"], 5, 0, 30), (shoot["drop"], 9, 30, 40)]
    )
    assert rows(timeline, "video", 2) == [(shoot["fast"], 11, 30, 20)]
    assert not timeline.tracks["video"][1].items[0].enabled
    assert rows(timeline, "audio", 2) == [(song, 24, 7, 50)]  # a sound file counts at the project's rate
    assert sorted(timeline.markers) == [0, 30, 31]
    assert [clip.name for clip in app.pool.bin_of(timeline).clips] == ["song.wav", "Cut"]
    assert not warnings


def test_each_sound_stream_gets_a_track_of_its_own_layout(shoot, tmp_path):
    path = tmp_path / "two microphones.mov"
    with av.open(str(shoot["pal"])) as source, av.open(str(path), "w") as target:
        video = target.add_stream_from_template(source.streams.video[0])
        sounds = [target.add_stream("pcm_s16le", 8000, layout="mono") for _ in range(2)]
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = video
                target.mux(packet)
        for sound in sounds:
            block = av.AudioFrame.from_ndarray(np.zeros((1, 40_000), np.int16), "s16", "mono")
            block.sample_rate, block.pts = 8000, 0
            target.mux(sound.encode(block))
    edit = cut(index([path], Model(), Reporter()), (path, 3, 20), (path, 60, 25))
    edit.audio_tracks()[0][1].enabled = False
    timeline, _ = placed(project_with([path])[0], edit)

    assert [track.layout for track in timeline.tracks["audio"]] == ["mono", "mono"]
    assert rows(timeline) == rows(timeline, "audio", 1) == rows(timeline, "audio", 2)
    assert [[item.enabled for item in track.items] for track in timeline.tracks["audio"]] == [[1, 0], [1, 1]]
    assert len({(item.start, item.link) for item in timeline.items() if item.link}) == 2


def test_a_silent_proxy_does_not_lose_the_clips_sound(shoot, takes):
    app, (clip,) = project_with([shoot["fast"]])
    clip.path, clip.proxy, clip.streams = "/card/A001.braw", clip.path, [2]
    timeline, _ = placed(app, cut(takes, ("fast", 4, 30)))
    assert rows(timeline, "audio") == rows(timeline) and rows(timeline)[0][0].name == "A001.braw"


@pytest.mark.parametrize(
    ("fps", "frames", "whole_ranges", "expected"),
    [
        (12.0, 125, False, (10, 0, 50)),  # slowed: the rhythm holds
        (12.0, 125, True, (10, 0, 104)),  # slowed in a reel of selects: every frame is kept
        (50.0, 125, False, (10, 0, 25)),  # sped up: no frame that was not chosen
        (50.0, 250, False, (20, 0, 50)),  # the same length in other frames, as with a variable rate
    ],
)
def test_a_clip_whose_rate_differs_in_resolve(shoot, takes, fps, frames, whole_ranges, expected):
    app, (clip, _) = project_with([shoot["pal"], shoot["drop"]])
    clip.fps, clip.frames = fps, frames
    timeline, warnings = placed(app, cut(takes, ("pal", 10, 50), ("drop", 0, 20)), whole_ranges=whole_ranges)
    assert [row[1:] for row in rows(timeline)] == [expected, (0, expected[2], 20)]
    assert bool(warnings) == (frames == 125)


@pytest.mark.parametrize("refused", ["AppendToTimeline", "SetSetting", "SetCurrentTimeline"])
def test_an_empty_attempt_is_not_left_behind(shoot, takes, refused):
    app, _ = project_with(shoot.values(), fps=24)
    mine = app.pool.CreateEmptyTimeline("Mine")
    app.refused = {refused}
    if refused == "SetCurrentTimeline":  # the editor's timeline stays current, and must not get the clips
        register = app.pool.register
        app.pool.register = lambda *new: (register(*new), setattr(app.project, "current", mine))[0]
    with pytest.raises(Failure):
        placed(app, cut(takes, ("film", 0, 30)))
    assert (app.project.timelines, app.project.current, app.pool.current.name) == ([mine], mine, "Day 1")
    assert not mine.items()


@pytest.mark.parametrize(
    ("refused", "name", "warning"),
    [
        ({"SetClipsLinked"}, "Cut", "could not link"),
        ({"AddMarker"}, "Cut", "every marker"),
        ({"SetClipEnabled"}, "Cut (unconfirmed)", "should be disabled"),
        ({"GetLeftOffset", "GetSourceStartTime"}, "Cut (unconfirmed)", "should start on frame 9"),
        ({"GetItemListInTrack"}, "Cut (unconfirmed)", "is missing"),
        ({"SetClipEnabled", "DeleteTimelines"}, "Cut (unconfirmed)", "Cut 2 is unfinished"),
    ],
)
def test_a_call_that_fails_does_not_cost_the_timeline(shoot, takes, refused, name, warning):
    app, _ = project_with(shoot.values())
    app.refused, edit = refused, cut(takes, ("film", 9, 30))
    edit.audio_tracks()[0][0].enabled = False
    timeline, warnings = placed(app, edit)
    assert (timeline.name, rows(timeline)) == (name, [(shoot["film"], 9, 0, 30)])
    assert any(warning in each for each in warnings)


def test_a_second_run_shares_the_bin_and_takes_a_new_name(shoot, takes):
    app, _ = project_with(shoot.values())
    names = [placed(app, cut(takes, ("pal", 0, 30)))[0].name for _ in range(2)]
    assert names == ["Cut", "Cut 2"] and [each.name for each in app.pool.root.bins] == ["Day 1", "FilmGPT"]


def test_what_a_script_cannot_place_is_refused(shoot, takes):
    edit, (app, _) = cut(takes, ("pal", 0, 30)), project_with(shoot.values(), "free 19")
    edit.video_tracks()[0][0].effects.append(otio.schema.LinearTimeWarp(time_scalar=0.5))
    with pytest.raises(FilmGPTError, match="own speed"):
        placed(app, edit)
    assert not app.project.timelines


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda app: setattr(app.project, "rendering", True), "rendering"),
        (lambda app: setattr(app, "project", Project(app, 25, False)), "closed"),
        (lambda app: app.project.current.tracks["video"][0].items.pop(), "edited"),
        (lambda app: None, None),
    ],
)
def test_adding_over_a_copy_of_the_current_timeline(shoot, takes, tmp_path, change, complaint):
    app, clips = project_with(shoot.values())
    original = app.pool.CreateEmptyTimeline("Mine")
    app.pool.AppendToTimeline([{"mediaPoolItem": clips[1], "startFrame": 0, "endFrame": 100}])
    call = direct(app)
    exported = export_timeline(call, pool := Pool(call), tmp_path / "mine.otio")
    edit = read_timeline(tmp_path / "mine.otio", None)
    added = cut(takes, ("drop", 2, 30))
    edit.tracks.extend(track.deepcopy() for track in added.tracks)
    change(app)
    if complaint:
        with pytest.raises(Failure, match=complaint):
            deliver(edit, call, pool, Reporter(), exported)
        assert len(app.project.timelines) <= 1
        return
    deliver(edit, call, pool, Reporter(), exported)
    twin = app.project.current
    assert rows(twin) == rows(original) and len(original.items()) == 2
    assert rows(twin, "video", 2) == rows(twin, "audio", 2) == [(shoot["drop"], 2, 0, 30)]
