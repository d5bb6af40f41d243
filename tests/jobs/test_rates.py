"""High-rate takes: natively, slowed, and conformed in Resolve, checked by the number drawn in each frame."""

import pytest

from otio_filmgpt import Assemble, Trim
from tests.support import fake_resolve_desk
from tests.support.footage import make_take
from tests.support.shoots import rows, shown, stamps_of

installation = fake_resolve_desk.installation
DEAD = range(180, 270)


@pytest.fixture(scope="module")
def fast(tmp_path_factory):
    """420 frames at 120 fps, with the lens covered for those of `DEAD`. Gives the number seen in each."""
    path = tmp_path_factory.mktemp("fast") / "fast.mov"
    make_take(path, 3.5, 120, place=7, timecode="10:00:00:00", dead_s=[(1.5, 2.25)], sound=2)
    return path, stamps_of(path)


@pytest.mark.parametrize(("slow_motion", "step"), [(False, 5), (True, 1)])
def test_a_moment_shows_its_frames_and_the_junk_is_missed(fast, slow_motion, step):
    options = {"sources": [fast[0]], "slow_motion": slow_motion}
    must = f"{fast[0]}@10:00:02:67-10:00:03:17"
    timeline = Assemble.parse(options | {"must": [must], "shots": 2}).run().timeline
    assert timeline.global_start_time.rate == 24
    clips = shown(timeline, fast[1])
    assert list(range(307, 377, step)) in clips
    assert [clip.enabled for clip in timeline.audio_tracks()[0].find_clips()] == [not slow_motion] * 2
    selects = shown(Trim.parse(options).run().timeline, fast[1])
    for frames in (*clips, *selects):
        assert frames == list(range(frames[0], frames[-1] + 1, step))
        assert set(frames).isdisjoint(DEAD)
    assert selects[0][0] == 0
    assert selects[-1][-1] >= 420 - step


def test_slowed_footage_fills_more_time_than_it_took_and_is_not_used_twice(fast, tmp_path):
    options = {"sources": [fast[0]], "slow_motion": True, "rate": 25}
    Assemble.parse(options | {"must": [f"{fast[0]}@0.5-1"], "shots": 1, "output": tmp_path / "a.otio"}).run()
    timeline = Assemble.parse(options | {"after": tmp_path / "a.otio", "duration": 4}).run().timeline
    frames = [number for clip in shown(timeline, fast[1]) for number in clip]
    assert frames[:60] == list(range(60, 120))
    assert len(set(frames)) == len(frames) == 160


def test_the_timeline_takes_the_commonest_rate_up_to_60_and_only_fast_takes_slow(fast, rushes, tmp_path):
    other = make_take(tmp_path / "fast too.mp4", 1, 120, place=8)
    timeline = Trim(sources=[fast[0], other, rushes / "take_1.mp4"], slow_motion=True).run().timeline
    assert timeline.global_start_time.rate == 25
    assert [row.frames for row in rows(timeline)[-2:]] == [120, 200]
    assert (
        "no take is fast enough" in Trim(sources=[rushes / "take_1.mp4"], slow_motion=True).run().warnings[0]
    )


@pytest.mark.parametrize(("fps", "step"), [(120, 5), (24, 1)])
def test_in_resolve_the_rate_of_clip_attributes_is_honoured(fast, installation, fps, step):
    app, (clip,) = fake_resolve_desk.project_with([fast[0]], "free 19", fps=24)
    clip.fps = float(fps)
    clip.AddMarker(307, "Blue", "Splash", "", 70)
    installation.settings.write_text(
        f"[Assemble]\nduration = {(70 // step + 24) / 24}\n[Continue Timeline]\nduration = 3\n"
    )
    app = fake_resolve_desk.choose(app, installation, "Assemble")
    if step == 1:
        app = fake_resolve_desk.choose(app, installation, "Continue Timeline")
    shots = fake_resolve_desk.rows(app.project.timelines[-1])
    assert (307, 70 // step) in [(first, frames) for _, first, _, frames in shots]
    frames = [fast[1][first + step * n] for _, first, _, length in shots for n in range(length)]
    assert len(set(frames)) == len(frames) == 70 // step + 24 + 72 * (step == 1)
    assert set(frames).isdisjoint(DEAD)
