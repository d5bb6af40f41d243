"""The installed menu scripts, run as Resolve runs them, through the real engine."""

import json
import shutil
import time
from fractions import Fraction
from functools import partial
from pathlib import Path

import opentimelineio as otio
import pytest

from otio_filmgpt.jobs.assemble.job import Assemble
from otio_filmgpt.jobs.stringouts import Stringouts
from otio_filmgpt.resolve import settings
from otio_filmgpt.resolve.installation import Installation
from tests.support import fake_resolve_desk
from tests.support.fake_resolve.facts import facts
from tests.support.fake_resolve.pool import Clip
from tests.support.fake_resolve.remote import exact
from tests.support.fake_resolve_desk import assert_sound_follows_picture, choose, project_with, rows, start
from tests.support.footage import NTSC, stamp_at

installation, shoot = fake_resolve_desk.installation, fake_resolve_desk.shoot
OLDEST_PYTHON = shutil.which(
    "python3.6", path=":".join(map(str, Path.home().glob(".pyenv/versions/3.6*/bin")))
)


def planned(timeline):
    """Each shot of a job's own result: its file, first frame and start on the timeline."""
    return [
        (
            Path(clip.media_reference.target_url),
            round(clip.source_range.start_time.value - clip.available_range().start_time.value),
            round(clip.range_in_parent().start_time.rescaled_to(timeline.global_start_time).value),
        )
        for clip in timeline.video_tracks()[0].find_clips()
    ]


def page_of(app, installation):
    page = installation.home / "status.html"
    assert app.editor.pages == [page.as_uri()]
    return page.read_text(encoding="utf-8")


def with_timeline(app, clips):
    timeline = app.pool.CreateEmptyTimeline("Cut <b>1</b>")
    app.pool.AppendToTimeline([{"mediaPoolItem": clip, "startFrame": 10, "endFrame": 41} for clip in clips])
    return timeline


@pytest.mark.parametrize(
    ("edition", "fps", "drop_frame"),
    [("studio 21", 23.976, False), ("free 19", 29.97, True), ("free 18", 25, False)],
)
def test_assemble_lands_the_engines_frames(shoot, installation, edition, fps, drop_frame):
    app, _ = project_with(shoot.values(), edition, fps=fps, drop_frame=drop_frame)
    installation.settings.write_bytes("\ufeff[Assemble]\r\nshots = 6\r\npace = fast\r\n".encode())
    app.editor.answers = [{}]
    app = choose(app, installation, "Assemble")

    (timeline,) = app.project.timelines
    expected = planned(Assemble(sources=list(shoot.values()), shots=6, pace="fast", rate=fps).run().timeline)
    placed = rows(timeline)
    assert [row[:2] for row in placed] == [row[:2] for row in expected]
    assert len({row[0] for row in placed}) >= 3
    assert [row[2] for row in placed] == [0, *(at + frames for _, _, at, frames in placed[:-1])]
    assert all(0 <= got[2] - wanted[2] <= (fps > 24) for got, wanted in zip(placed, expected, strict=True))
    for item in timeline.tracks["video"][0].items[:3]:
        assert stamp_at(item.clip.path, item.first / exact(item.clip.fps)) == item.first
    assert_sound_follows_picture(timeline, shoot)
    reasons = {at: marker for at, marker in timeline.markers.items() if "offers frames" not in marker["note"]}
    assert sorted(reasons) == [row[2] for row in placed]
    assert all("picture" in marker["note"] for marker in reasons.values())
    assert [[clip.name for clip in each.clips] for each in app.pool.root.bins][1:] == [["FilmGPT Assemble"]]
    assert (app.pool.bin_of(timeline).name, app.pool.current.name) == ("FilmGPT", "Day 1")
    assert not app.advertising
    assert "Made the timeline FilmGPT Assemble" in app.console


@pytest.mark.skipif(not OLDEST_PYTHON, reason="Python 3.6 is not installed")
@pytest.mark.parametrize("edition", ["free 18", "free 19"])
def test_trim_keeps_to_marks_on_python_3_6(shoot, tmp_path, filmgpt, edition):
    filmgpt("resolve", "install", "--folder", tmp_path)
    installed = Installation(tmp_path)
    app, (drop, fast) = project_with([shoot["drop"], shoot["fast"]], edition, fps=59.94)
    drop.marks, drop.mark_timecodes = {"in": 20, "out": 109}, {"in": "04:19:00;17", "out": "04:19:03;16"}
    settings.write(installed.settings, {"Trim Takes": {"keep_rejected": "yes"}})
    app.editor.answers = [{}]
    (timeline,) = choose(app, installed, "Trim Takes", OLDEST_PYTHON).project.timelines

    first, *rest = timeline.tracks["video"][0].items
    assert (first.first, first.frames, first.enabled) == (20, 180, True)
    assert [item.enabled for item in rest] == [True, False, True]
    assert [item.first for item in rest] + [fast.frames] == [0] + [item.first + item.frames for item in rest]
    assert rest[1].first <= 120 and rest[2].first >= 180
    assert "Rejected" in timeline.markers[rest[1].start - timeline.origin]["note"]


def test_stringouts_of_the_selection_at_a_rate_from_the_dialog(shoot, installation):
    app, clips = project_with(shoot.values(), fps=24)
    app.pool.selected = clips[2:]
    app.editor.answers = [
        {"count": "<b>two"},
        {"count": "2", "rate": "29.97", "choice": "greedy", "pace": "1"},
    ]
    app = choose(app, installation, "Stringouts")

    assert "count:" in app.editor.messages[0]
    assert app.editor.dialogs[1]["count"] == "<b>two"
    assert set(app.editor.dialogs[0]) == set(Stringouts.model_fields) - {"sources", "output"}
    assert settings.read(installation.settings)["Stringouts"]["choice"] == "greedy"
    (timeline,) = app.project.timelines
    assert (timeline.rate, timeline.origin) == (NTSC, 107892)
    assert timeline.settings["timelineResolutionWidth"] == "3840"
    job = Stringouts(sources=[shoot["drop"], shoot["fast"]], count=2, rate="29.97", choice="greedy", pace=1)
    assert [row[:3] for row in rows(timeline)] == planned(job.run().timeline)
    assert timeline.length() == sum(row[3] for row in rows(timeline)) + 30


def test_continue_adds_to_a_copy_with_raw_clips_read_through_proxies(shoot, installation, tmp_path):
    app, clips = project_with([shoot["drop"], shoot["film"], shoot["pal"]], fps=50)
    clips[0].path, clips[0].proxy = str(tmp_path / "A001.braw"), clips[0].path
    app.pool.current.clips.append(Clip(app, "B002.R3D", tmp_path / "B002.R3D", 25, 100))
    original = with_timeline(app, clips[:2])
    original.tracks["video"][0].locked = True
    original.AddMarker(3, "Green", "mine", "", 1)
    before = rows(original)
    other = app.pool.CreateEmptyTimeline("Cut <b>1</b> - FilmGPT")
    app.project.current = original
    clips[0].AddMarker(55, "Green", "Must be there", "", 1)
    app.editor.answers = [{"shots": "5", "pace": "1"}]
    app.editor.meanwhile = partial(setattr, app.project, "current", other)
    app = choose(app, installation, "Continue Timeline")

    original, other, twin = app.project.timelines
    assert (rows(original), rows(other), list(original.markers)) == (before, [], [3])
    assert (twin.name, app.pool.bin_of(twin).name) == ("Cut <b>1</b> - FilmGPT 2", "FilmGPT")
    placed = rows(twin)
    assert placed[:2] == before and len(placed) == 7 and twin.tracks["video"][0].locked
    assert [row[2] for row in placed[1:]] == [at + frames for _, _, at, frames in placed[:-1]]
    assert tmp_path / "A001.braw" in [row[0] for row in placed[2:]]
    for item in twin.tracks["video"][0].items[2:]:
        end = item.first + item.frames * exact(item.clip.fps) / 50
        assert item.clip.path == str(shoot["pal"]) or item.first >= 41 or end <= 10, "footage is used twice"
    (message,) = app.editor.messages
    assert "B002.R3D" in message and "proxy" in message and "offline" not in message


def test_self_test_passes_and_imports_its_clips_once(installation):
    app = choose(project_with([], fps=24)[0], installation, "Self-test")
    assert [timeline.rate for timeline in app.project.timelines] == [24, NTSC]
    assert [row[1] for row in rows(app.project.current)] == [7, 0, 13, 31]
    assert facts(rows(app.project.current)[2][0])["timecode"] == "04:18:59;25"
    app = choose(app, installation, "Self-test")
    assert ["passed" in message for message in app.editor.messages] == [True, True]
    assert sum(bool(clip.path) for clip in app.pool.bin_of(app.project.current).clips) == 4


def test_the_cancel_button_stops_the_job(shoot, installation):
    app, _ = project_with(shoot.values())
    app.editor.answers, app.editor.cancels = [{}], True
    app = choose(app, installation, "Assemble")
    assert app.editor.statuses and "Cancelled" in app.console
    assert not app.project.timelines and not app.editor.messages


def test_the_cancel_entry_stops_a_job_that_has_no_window(shoot, installation):
    app, _ = project_with(shoot.values(), "free 19")
    finish = start(app, installation, "Assemble")
    deadline_s = time.monotonic() + 30
    while not installation.log.exists() and time.monotonic() < deadline_s:
        time.sleep(0.01)
    choose(app, installation, "Cancel")
    app = finish()
    assert "Cancelled" in app.console and not app.project.timelines


def test_without_windows_an_error_opens_a_page(shoot, installation):
    app, _ = project_with(shoot.values(), "free 19")
    installation.settings.write_text("[Assemble]\npace = <script>\n")
    page = page_of(choose(app, installation, "Assemble"), installation)
    assert "&lt;script&gt;" in page and "<script>" not in page and "settings.txt" in page


@pytest.mark.parametrize(
    ("engine", "advice"),
    [
        ({"python": "/nowhere/python"}, "filmgpt resolve install"),
        ({"environment": {"PYTHONPATH": "../poison"}}, "built for another Python"),
    ],
)
def test_an_engine_that_cannot_start_is_explained(installation, engine, advice):
    path = installation.home / "engine.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | engine))
    assert advice in choose(project_with([])[0], installation, "Assemble").editor.messages[0]


def test_by_hand_an_exported_timeline_limits_the_footage(shoot, tmp_path, filmgpt):
    """The route for the free edition from 21.1, which runs no Python."""
    app, clips = project_with([shoot["drop"], shoot["pal"]])
    selects = app.pool.CreateEmptyTimeline("Selects")
    app.pool.AppendToTimeline([{"mediaPoolItem": clip, "startFrame": 30, "endFrame": 120} for clip in clips])
    selects.Export(str(tmp_path / "selects.otio"), app.EXPORT_OTIO, app.EXPORT_NONE)
    filmgpt("assemble", tmp_path / "selects.otio", "--shots", 2, "--rate", 25, "-o", tmp_path / "cut.otio")

    cut = otio.adapters.read_from_file(str(tmp_path / "cut.otio"))
    assert cut.name == "cut" and len(cut.video_tracks()[0]) == 2
    stamps = {str(shoot["drop"]): (465_729, NTSC), str(shoot["pal"]): (930_762, Fraction(25))}
    for clip in cut.find_clips():
        # File > Import > Timeline links a clip by its bare path, its file's name and its file's timecode.
        stamp, rate = stamps[clip.media_reference.target_url]
        assert clip.name == Path(clip.media_reference.target_url).name
        assert clip.available_range().start_time.value == stamp
        first = clip.source_range.start_time.value - stamp
        assert 30 <= first < first + clip.source_range.duration.value * rate / 25 <= 120
