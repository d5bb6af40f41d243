"""What the editor chose in the media pool, as the sources that a job reads."""

from fractions import Fraction

import pytest

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.resolve.footage import chosen_clips, write_collection
from otio_filmgpt.resolve.pool import Pool
from otio_filmgpt.timeline.sources import read_sources
from tests.support import fake_resolve_desk
from tests.support.fake_resolve.facts import facts
from tests.support.fake_resolve.pool import Clip
from tests.support.fake_resolve_desk import direct, project_with
from tests.support.footage import NTSC

shoot = fake_resolve_desk.shoot


@pytest.fixture
def offered(tmp_path):
    def read(app):
        pool, reporter, path = Pool(direct(app)), Reporter(), tmp_path / "footage.otio"
        write_collection(pool, chosen_clips(pool, reporter), path, reporter)
        return read_sources([path], None, reporter), "\n".join(reporter.warnings)

    return read


def test_the_open_bin_and_those_below_it_with_their_logging(shoot, offered):
    app, (_,) = project_with([shoot["film"]])
    day = app.pool.AddSubFolder(app.pool.root, "Day 2")
    app.project.current = app.pool.CreateEmptyTimeline("A timeline")
    day.clips += [Clip(app, "A multicam clip"), Clip(app, "logo.png", "/art/logo.png")]
    app.pool.AddSubFolder(day, "B camera")
    clip = app.pool.add(shoot["pal"], facts(shoot["pal"]))
    clip.metadata, clip.flags = {"Keywords": "vows, kiss", "Location": "Chapel"}, ["Green"]
    clip.AddMarker(50, "Red", "Ring", "", 25)
    app.pool.current, app.pool.selected = day, day.clips[:1]
    (source,), warnings = offered(app)

    assert (source.path, source.marks_s) == (shoot["pal"], None)
    details = [source.details[key] for key in ("bin", "keywords", "location", "flags", "fps")]
    assert details == ["Day 2/B camera", ["vows", "kiss"], "Chapel", ["Green"], "25"]
    assert source.details["markers"] == [
        {"color": "Red", "name": "Ring", "note": "", "start_s": 2, "duration_s": 1}
    ]
    assert warnings == "skipped what is not a video or sound file: A multicam clip, logo.png"


@pytest.mark.parametrize(
    ("fps", "frames", "marks", "expected"),
    [
        (29.97, 150, {"in": 30}, (30, 150)),
        (29.97, 150, {"out": 59}, (0, 60)),
        (29.97, 149, {}, (0, 149)),  # Resolve would freeze on a frame that it does not count
        (24, 150, {"in": 24, "out": 47}, (24, 48)),  # Clip Attributes changes the speed, not the frames
        (59.94, 300, {"in": 61, "out": 120}, (31, 60)),  # a proxy at half the rate
    ],
)
def test_marks_are_frames_of_the_file(shoot, offered, fps, frames, marks, expected):
    app, (clip,) = project_with([shoot["drop"]])
    clip.fps, clip.frames, clip.marks = float(fps), frames, marks
    (source,), _ = offered(app)
    assert source.marks_s == tuple(frame / NTSC for frame in expected)


def test_marks_as_timecodes_cross_midnight(shoot, offered):
    app, (clip,) = project_with([shoot["pal"]], "free 18")
    clip.timecode, clip.mark_timecodes = "23:59:58:00", {"in": "23:59:59:00", "out": "00:00:01:24"}
    assert offered(app)[0][0].marks_s == (1, 4)


def test_a_subclip_is_a_range_of_its_whole_clip(shoot, offered):
    app, (whole, part) = project_with([shoot["pal"]] * 2)
    part.timecode, part.frames, part.marks = "10:20:31:12", 50, {"in": 5}
    app.pool.selected = [part]
    (source,), _ = offered(app)
    assert (source.marks_s, source.details["id"]) == ((Fraction(30, 25), 3), whole.id)

    app.pool.current.clips.remove(whole)
    with pytest.raises(FilmGPTError, match="None of the clips"):
        offered(app)


@pytest.mark.parametrize("original", [None, b"an essence that FFmpeg does not know"])
def test_an_offline_or_unreadable_original_is_read_through_its_proxy(shoot, offered, tmp_path, original):
    app, (clip,) = project_with([shoot["pal"]])
    clip.path, clip.proxy = str(tmp_path / "A001.mxf"), clip.path
    if original:
        (tmp_path / "A001.mxf").write_bytes(original)
    (source,), _ = offered(app)
    assert (source.path, source.details["id"]) == (shoot["pal"], clip.id)


def test_an_empty_bin_says_what_to_do(offered):
    with pytest.raises(FilmGPTError, match="Select clips"):
        offered(project_with([])[0])
