"""Suggest Next Shot and B-Roll, from the menu of the stand-in for Resolve."""

from tests.support import fake_resolve_desk, text_models
from tests.support.fake_resolve_desk import choose, project_with, rows

installation, text_model = fake_resolve_desk.installation, text_models.text_model


def with_timeline(rushes, pieces):
    app, clips = project_with(sorted(rushes.iterdir()), fps=25)
    timeline = app.pool.CreateEmptyTimeline("Cut")
    app.pool.AppendToTimeline(
        [{"mediaPoolItem": clips[take], "startFrame": start, "endFrame": end} for take, start, end in pieces]
    )
    return app, timeline


def test_suggestions_start_at_the_playhead_and_deleted_ones_stay_away(rushes, installation):
    app, original = with_timeline(rushes, [(0, 10, 60), (1, 10, 60)])
    before, offered = rows(original), []
    for _ in range(2):
        app.playhead, app.editor.answers = "01:00:03:00", [{"count": "2", "max_shot": "2"}]
        app = choose(app, installation, "Suggest Next Shot")
        copy = app.project.current
        assert rows(app.project.timelines[0]) == rows(copy) == before
        first, second = (track.items for track in copy.tracks["video"][1:])
        assert [(item.start - copy.origin, item.enabled) for item in first + second] == [
            (75, True),
            (75, False),
        ]
        offered += [item.clip.path for item in first + second]
        for track in (*copy.tracks["video"], *copy.tracks["audio"]):
            track.items[:] = [item for item in track.items if item.start - copy.origin != 75]
    assert len(set(offered)) == 4


def test_broll_fills_the_marked_ranges_without_sound(rushes, installation, text_model):
    app, original = with_timeline(rushes, [(0, 0, 90), (0, 110, 200)])
    for frame in (10, 70):
        original.AddMarker(frame, "Green", "Marker", "", 40)
    app.editor.answers = [{"brief": "a canyon, then the castle", "text_model": str(text_model)}]
    app = choose(app, installation, "B-Roll")
    copy = app.project.current
    assert [(path.name, at, frames) for path, _, at, frames in rows(copy, "video", 2)] == [
        ("take_4.mp4", 10, 40),
        ("take_2.mp4", 70, 40),
    ]
    assert rows(copy) == rows(original)
    assert [rows(copy, "audio", n + 1) for n in range(len(copy.tracks["audio"]))] == [rows(original, "audio")]
    assert "B-roll of \u201ca canyon\u201d" in copy.markers[11]["note"]
