"""trim's reels, handles and whole speech."""

from datetime import timedelta

import opentimelineio as otio
import pytest

from otio_filmgpt import Trim
from tests.support import fake_resolve_desk
from tests.support.fake_resolve.facts import facts
from tests.support.footage import make_take, speech
from tests.support.shoots import MORNING, dated_take, interview, rows

installation = fake_resolve_desk.installation


def trimmed(path, **options):
    """Each select's start and end, and each marker's, in the file's seconds."""
    clips = Trim(sources=[path], **options).run().timeline.video_tracks()[0].find_clips()
    ranges = (
        [clip.source_range for clip in clips],
        [mark.marked_range for clip in clips for mark in clip.markers],
    )
    return (
        [(r.start_time.to_seconds(), r.end_time_exclusive().to_seconds()) for r in each] for each in ranges
    )


def test_a_whip_pan_does_not_cost_the_answer(tmp_path):
    path = interview(tmp_path / "interview.mp4", (1, 8), (4, 5.2), 9, place=80)
    (select,), (marker,) = trimmed(path)
    assert select[0] <= 1 < 8 <= select[1]
    assert marker == pytest.approx((4, 5.2), abs=0.8)
    before, after = next(trimmed(path, whole_speech=False))
    assert before[1] < 4.3 < 5 < after[0]


def test_junk_under_an_aside_or_at_the_head_of_the_file_still_goes(tmp_path):
    words = [(start / 2, start / 2 + 0.35) for start in (*range(12), 18, 19)]
    path = make_take(tmp_path / "a.mp4", 12, 10, dead_s=[(0, 1.5), (8.5, 10)], sound=speech(words, 12))
    (first, second), markers = trimmed(path)
    assert (first[0] >= 1.4, first[1] <= 8.6, second[0] >= 9.9, markers) == (True, True, True, [])


def test_handles_stop_at_the_file_and_join_where_they_meet(tmp_path):
    path = make_take(tmp_path / "a.mp4", 9, 25, dead_s=[(3, 5), (8, 9)])
    (first, second), _ = trimmed(path)
    selects, markers = trimmed(path, handles=0.4)
    assert selects == [pytest.approx((0, first[1] + 0.4)), pytest.approx((second[0] - 0.4, second[1] + 0.4))]
    assert len(markers) == 3
    assert next(trimmed(path, handles=2)) == [(0, 9)]
    everything = Trim(sources=[path], handles=0.4, keep_rejected=True).run().timeline
    assert everything.duration().to_seconds() == 9


@pytest.fixture(scope="module")
def two_days(tmp_path_factory):
    """In order of capture. The third was shot after midnight on the first day."""
    folder = tmp_path_factory.mktemp("days")
    names = {"B/CLIP/z.mp4": 0, "A/CLIP/y.mp4": 2, "B/CLIP/x.mp4": 16, "A/CLIP/w.mp4": 25}
    for camera in "AB":
        (folder / camera / "CLIP").mkdir(parents=True)
    takes = enumerate(names.items())
    return folder, [
        dated_take(folder / name, MORNING + timedelta(hours=hours), n, 2) for n, (name, hours) in takes
    ]


@pytest.mark.parametrize(
    ("kind", "reels"),
    [("day", {"2025-06-14": "zyx", "2025-06-15": "w"}), ("folder", {"B/CLIP": "zx", "A/CLIP": "yw"})],
)
def test_reels_are_in_capture_order_on_one_timeline_and_each_on_its_own(
    two_days, filmgpt, tmp_path, kind, reels
):
    def letters(path):
        return "".join(row.name[0] for row in rows(otio.adapters.read_from_file(str(path))))

    filmgpt("trim", two_days[0], "--reels", kind, "-o", path := tmp_path / "selects.otio")
    assert letters(path) == "".join(reels.values())
    clips = otio.adapters.read_from_file(str(path)).find_clips()
    assert [(mark.name, clip.name[0]) for clip in clips for mark in clip.markers] == [
        (n, r[0]) for n, r in reels.items()
    ]
    assert list(map(letters, sorted(tmp_path.glob("selects-*.otio")))) == list(reels.values())


def test_plain_trim_makes_one_unbroken_timeline(two_days, filmgpt, tmp_path):
    filmgpt("trim", two_days[0], "-o", path := tmp_path / "selects.otio")
    timeline = otio.adapters.read_from_file(str(path))
    assert [item.name for item in timeline.tracks[0]] == [p.name for p in two_days[1]]
    assert list(tmp_path.iterdir()) == [path]


def test_mono_and_stereo_takes_each_get_a_track_of_their_kind(rushes, tmp_path):
    mono = make_take(tmp_path / "mono.mp4", 2, 10, sound=1)
    timeline = Trim(sources=[mono, rushes / "take_0.mp4"]).run().timeline
    found = {
        track.metadata["Resolve_OTIO"]["Audio Type"]: rows(timeline, track)
        for track in timeline.audio_tracks()
    }
    assert found == {"Mono": rows(timeline)[:1], "Stereo": rows(timeline)[1:]}


def test_in_resolve_reels_go_by_bin(two_days, installation):
    app, _ = fake_resolve_desk.project_with([], "free 19", fps=25)
    for name, paths in (("Party", two_days[1][:1:-1]), ("Vows", two_days[1][:2])):
        app.pool.AddSubFolder(app.pool.root, name)
        for path in paths:
            app.pool.add(path, facts(path))
    app.pool.current = app.pool.root
    installation.settings.write_text("[Trim Takes]\nreels = bin\n")
    (timeline,) = fake_resolve_desk.choose(app, installation, "Trim Takes").project.timelines
    shots = fake_resolve_desk.rows(timeline)
    assert [row[0] for row in shots] == two_days[1]
    heads = {marker["name"]: frame for frame, marker in timeline.GetMarkers().items()}
    assert [heads["Vows"], heads["Party"]] == pytest.approx([shots[0][2], shots[2][2]], abs=1)
