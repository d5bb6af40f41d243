"""Slides and screens are content, and trim says what it leaves out."""

import re
from fractions import Fraction

import numpy as np
import pytest

from otio_filmgpt import Multicam, Trim
from otio_filmgpt.media.drawing import Framing, Place, covered_lens
from otio_filmgpt.media.encode import write_video
from tests.support.edits import picture_clips, span_s
from tests.support.footage import SIZE_PX, make_bars, make_take, speech
from tests.support.multicam_events import WIDE, film, items, on_screen, staged
from tests.support.screens import SCREENS, clapperboard, screen

RATE = 8


def talk(path, middle, seconds=30, sound=None):
    """A speaker for 3 s, then `middle` for `seconds`, then the speaker for 3 s. None is a frozen camera."""
    live = list(Place(0).take(Framing(), np.arange(6 * RATE) / RATE, SIZE_PX))
    held = [live[3 * RATE - 1] if middle is None else middle] * (seconds * RATE)
    return write_video(path, [*live[: 3 * RATE], *held, *live[3 * RATE :]], Fraction(RATE), sound=sound)


def speaking(seconds):
    """Phrases of 5 s, with pauses long enough to end each."""
    stage = staged(seconds, [(0, at, at + 5) for at in np.arange(0.5, seconds - 5, 6.6)])
    return stage.microphone(np.random.default_rng(0), 0, echo_s=0.1)[None]


def kept_s(result):
    return [span_s(clip) for clip in picture_clips(result.timeline)]


@pytest.mark.parametrize("kind", SCREENS)
def test_a_screen_is_kept_without_a_word_said(tmp_path, kind):
    result = Trim(sources=[talk(tmp_path / "a.mp4", screen(kind, 0, SIZE_PX), 10)]).run()
    assert sum(end - start for start, end in kept_s(result)) >= 15.4


@pytest.mark.parametrize(("kind", "start_s"), [("slate", 5), ("light", 0), ("sparse dark", 0)])
def test_a_dead_still_slate_at_the_head_goes_and_a_title_slide_stays(tmp_path, kind, start_s):
    head = clapperboard(SIZE_PX) if kind == "slate" else screen(kind, 0, SIZE_PX)
    frames = [*[head] * (5 * RATE), *Place(0).take(Framing(), np.arange(4 * RATE) / RATE, SIZE_PX)]
    path = write_video(tmp_path / "a.mp4", frames, Fraction(RATE), sound=speech([(1, 3.5)], 9))
    assert kept_s(Trim(sources=[path]).run()) == [pytest.approx((start_s, 9), abs=0.3)]


@pytest.mark.parametrize("kind", ["light", "code", "photograph"])
def test_a_talk_over_a_still_is_kept_whole(tmp_path, kind):
    still = (
        next(Place(4).take(Framing(), np.zeros(1), SIZE_PX))
        if kind == "photograph"
        else screen(kind, 0, SIZE_PX)
    )
    result = Trim(sources=[talk(tmp_path / "a.mp4", still, sound=speaking(36))]).run()
    assert kept_s(result) == [(0, 36)]
    assert all("roughcut" in warning for warning in result.warnings)


def test_a_short_remark_at_the_edge_of_a_still_leaves_no_hole(tmp_path):
    sound = speech([(2.3, 3.6), *((at, at + 0.4) for at in np.arange(6, 11, 0.6))], 16)
    assert kept_s(Trim(sources=[talk(tmp_path / "a.mp4", None, 10, sound)]).run()) == [(0, 16)]


def test_speech_under_a_lens_cap_goes_and_is_named(tmp_path, filmgpt):
    path = talk(tmp_path / "a.mp4", next(covered_lens(1, SIZE_PX)), sound=speaking(36))
    result = filmgpt("trim", path, "-o", tmp_path / "a.otio")
    assert sum(clip.duration().to_seconds() for clip in picture_clips(tmp_path / "a.otio")) < 10
    (warning,) = (line for line in result.stderr.splitlines() if "left out speech" in line)
    named_s = [(float(a), float(b)) for a, b in re.findall(r"([\d.]+) to ([\d.]+) s", warning)]
    assert str(path) in warning and pytest.approx((13.7, 18.7), abs=0.4) in named_s
    assert float(re.search(r"([\d.]+) s of that has speech", result.stdout)[1]) > 18


def test_trim_says_how_much_it_left_out_and_why(tmp_path, filmgpt):
    sources = talk(tmp_path / "frozen.mp4", None, 10), make_bars(tmp_path / "bars.mp4", 5, RATE)
    line = filmgpt("trim", *sources, "-o", tmp_path / "a.otio").stdout.splitlines()[-2]
    kept = sum(clip.duration().to_seconds() for clip in picture_clips(tmp_path / "a.otio"))
    assert float(re.match(r"left out ([\d.]+) s of 21.0 s: ", line)[1]) == pytest.approx(21 - kept, abs=0.06)
    assert float(re.search(r"([\d.]+) s frozen picture", line)[1]) == pytest.approx(10, abs=1)
    assert "5.0 s black, bars or a card" in line
    clean = filmgpt("trim", make_take(tmp_path / "good.mp4", 3), "-o", tmp_path / "b.otio")
    assert "left out nothing of 3.0 s" in clean.stdout


@pytest.mark.parametrize(("kind", "cameras"), [("light", ["speaker"]), ("code", ["speaker", "wide"])])
def test_multicam_shows_each_new_slide_and_goes_back_to_the_speaker(tmp_path, kind, cameras):
    rng, stage = np.random.default_rng(0), staged(48, [(0, 0.5, 47.5)])
    close = stage.microphone(rng, 0)
    paths = [film(tmp_path / "speaker.mp4", 0, 48, close, rate=RATE)]
    if "wide" in cameras:
        paths += [film(tmp_path / "wide.mp4", 0, 48, stage.microphone(rng, None), rate=RATE, framing=WIDE)]
    pages = [page for n in range(3) for page in [screen(kind, n, SIZE_PX)] * (16 * RATE)]
    paths += [write_video(tmp_path / "slides.mp4", pages, Fraction(RATE), sound=close[None])]
    timeline = Multicam(cameras=paths).run().timeline
    assert on_screen(timeline, 17, 20) == on_screen(timeline, 33, 36) == {"slides"}
    assert "slides" not in on_screen(timeline, 0, 1)
    assert sum(i.end_s - i.start_s for i in items(timeline.tracks[0]) if i.camera == "speaker") > 16
