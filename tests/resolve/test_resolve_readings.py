"""The menu where Resolve behaves otherwise than expected: the editor is never left with nothing."""

from pathlib import Path

import opentimelineio as otio
import pytest

from tests.resolve.test_resolve_menu import OLDEST_PYTHON, planned, with_timeline
from tests.support import fake_resolve_desk
from tests.support.fake_resolve.app import DISPUTED
from tests.support.fake_resolve_desk import assert_sound_follows_picture, choose, project_with, rows

installation, shoot = fake_resolve_desk.installation, fake_resolve_desk.shoot


def run(app, installation, label):
    """Also gives the newest saved edit, which the outcome must name."""
    app.editor.answers = [{"shots": "4", "pace": "1"}] * (label != "Self-test")
    installation.settings.write_text(f"[{label}]\nshots = 4\npace = 1\n" * (label != "Self-test"))
    app = choose(app, installation, label, *filter(None, [OLDEST_PYTHON]))
    file = max(installation.timelines.iterdir(), key=lambda path: path.stat().st_mtime_ns)
    assert f"{file.name}\nTo import it, choose File > Import > Timeline." in app.console
    return app, otio.adapters.read_from_file(str(file))


def doubts(timeline):
    return {frame: each["note"] for frame, each in timeline.markers.items() if each["color"] == "Fuchsia"}


@pytest.mark.parametrize("other_reading", [False, True])
def test_the_menu_and_self_test_under_both_readings(shoot, installation, other_reading):
    app, _ = project_with(shoot.values(), "free 19", fps=25)
    if other_reading:
        vars(app).update({name: not getattr(app, name) for name in DISPUTED}, empty_selection=[])
    app.page = "deliver"
    app, _ = run(app, installation, "Self-test")
    assert "passed" in app.console and "Warning" not in app.console

    app, saved = run(app, installation, "Assemble")
    first = rows(app.project.current)
    assert [row[:2] for row in first] == [row[:2] for row in planned(saved)]
    assert len({row[0] for row in first}) > 1, "a clip that the script selected became the only footage"
    app, _ = run(app, installation, "Continue Timeline")
    timeline = app.project.current
    assert timeline.name == "FilmGPT Assemble - FilmGPT"
    assert app.console.count("Warning") == app.console.count("Warning: The sound has no gains or fades") == 1
    assert rows(timeline)[:4] == first and len(rows(timeline)) == 8 and len(app.project.timelines) == 4
    assert len(timeline.tracks["video"]) == 1 < len(timeline.tracks["audio"])
    assert_sound_follows_picture(timeline, shoot)


@pytest.mark.parametrize("imports_clips_again", [False, True])
def test_the_otio_is_imported_where_appending_fails(shoot, installation, imports_clips_again):
    app, clips = project_with(shoot.values(), fps=50)
    before = rows(with_timeline(app, clips[:2]))
    app.refused, app.imports_clips_again = {"AppendToTimeline"}, imports_clips_again
    app, saved = run(app, installation, "Continue Timeline")

    original, made = app.project.timelines
    assert rows(original) == rows(made)[:2] == before
    assert len(rows(made)) == 6 and [row[:3] for row in rows(made)[2:]] == planned(saved)[2:]
    assert (made.name, doubts(made), app.project.current) == ("Cut <b>1</b> - FilmGPT", {}, made)
    assert "imported from the .otio" in app.editor.messages[0] and "grades" in app.editor.messages[0]


def test_an_import_gets_the_raw_clip_on_its_own_timecode(shoot, installation, tmp_path):
    app, (clip,) = project_with([shoot["film"]], fps=23.976)
    (raw := tmp_path / "A001.braw").touch()
    clip.path, clip.proxy, clip.timecode = str(raw), clip.path, "07:00:00:00"
    appended = rows(run(app, installation, "Assemble")[0].project.current)
    app.refused = {"AppendToTimeline"}
    (made,) = run(app, installation, "Assemble")[0].project.timelines
    assert rows(made) == appended and appended[0][0] == raw and not doubts(made)


def test_a_resolve_that_slips_a_frame_fails_the_self_test_and_the_timeline_says_where(installation):
    app, _ = project_with([])
    app.slip, app.inclusive, app.imports_clips_again = 1, True, True
    app, _ = run(app, installation, "Self-test")

    (kept,) = app.project.timelines
    assert kept.name == "FilmGPT Self-test (unconfirmed)" and "self-test failed" in app.editor.messages[0]
    assert "should start on frame 7" in doubts(kept)[0] and "frames long" not in doubts(kept)[0]
    assert len(rows(kept)) == 4 and len(app.pool.bin_of(kept).clips) == 5


def test_an_import_that_comes_in_offline_is_kept_and_marked(shoot, installation):
    app, _ = project_with(shoot.values())
    app.refused, app.imports_offline = {"AppendToTimeline"}, True
    app, _ = run(app, installation, "Assemble")

    (kept,) = app.project.timelines
    assert kept.name == "FilmGPT Assemble (unconfirmed)" and "fuchsia marker" in app.editor.messages[0]
    assert list(doubts(kept)) == [row[2] for row in rows(kept)]
    assert all("offline" in note for note in doubts(kept).values())


def test_where_resolve_makes_nothing_the_otio_is_left(shoot, installation):
    app, _ = project_with(shoot.values())
    app.refused = {"AppendToTimeline", "ImportTimelineFromFile"}
    app, saved = run(app, installation, "Assemble")

    assert "No timeline was made" in app.editor.messages[0]
    assert str(installation.timelines) in app.editor.messages[0]
    assert not app.project.timelines and [each.name for each in app.pool.root.bins] == ["Day 1"]
    assert len(planned(saved)) == 4 and all(Path(row[0]).is_file() for row in planned(saved))
