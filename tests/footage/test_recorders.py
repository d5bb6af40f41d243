"""A separate recorder's sound, and timecode that was recorded as sound."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from otio_filmgpt import Assemble, Multicam, Roughcut, Transcribe, Trim
from otio_filmgpt.core.edit import Clip, Edit, with_camera_sound
from otio_filmgpt.core.recording import Recording
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.footage.recordings import as_recordings, with_sound_files
from otio_filmgpt.footage.source import Source
from otio_filmgpt.jobs.broll.aroll import read_aroll
from otio_filmgpt.media.sound import probe_sound, sound_blocks
from otio_filmgpt.timeline import resolve_keys
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.to_otio import to_otio
from otio_filmgpt.timeline.urls import media_path
from tests.support import fake_resolve_desk
from tests.support.crews import ltc
from tests.support.footage import NTSC, NTSC_FILM, make_take
from tests.support.multicam_events import RATE_HZ, film, items, recorded, staged, write_wave
from tests.support.voices import needs_voices, talk

TEN_S = 36_000
installation = fake_resolve_desk.installation


def room(seconds, seed):
    """A near microphone, and a camera's far one."""
    rng = np.random.default_rng(seed)
    stage = staged(seconds, [(0, at_s, at_s + rng.uniform(1, 1.4)) for at_s in range(0, seconds, 2)], seed)
    return stage.microphone(rng, 0), stage.microphone(rng, None, noise_db=-48)


@pytest.fixture(scope="module")
def scene():
    return room(24, 3)


def heard(timeline, enabled=True):
    return [
        item for track in timeline.audio_tracks() for item in items(track) if item.clip.enabled == enabled
    ]


def lead_s(timeline, sound):
    """How far into the recorder's file the take begins, as this sound clip has it."""
    picture = next(i for i in items(timeline.tracks[0]) if i.start_s <= sound.start_s < i.end_s)
    return sound.source_s - picture.source_s - (sound.start_s - picture.start_s)


@pytest.mark.parametrize("job", [Trim, lambda **options: Assemble(shots=3, split_edits=False, **options)])
def test_the_recorder_is_heard_and_the_cameras_sound_is_disabled_beside_it(tmp_path, scene, job):
    film(tmp_path / "a.mp4", 3.37, 9.37, scene[1])
    film(tmp_path / "b.mp4", 14.5, 20.5, scene[1], place=1)
    film(tmp_path / "wild.mp4", 1.6, 7.8, room(8, 4)[1], place=2)
    write_wave(tmp_path / "sound/T01.WAV", [recorded(scene[0], 1, 24)])
    write_wave(tmp_path / "sound/T02.WAV", [room(12, 5)[0]])
    result = job(sources=[tmp_path]).run()
    timeline, starts_s = result.timeline, {"a": 2.37, "b": 13.5}
    for picture in items(timeline.tracks[0]):
        (sound,) = (item for item in heard(timeline) if item.start_s == picture.start_s)
        muted = [item.path for item in heard(timeline, False) if item.start_s == picture.start_s]
        assert sound.end_s == picture.end_s
        if picture.path.stem == "wild":
            assert (sound.path, muted) == (picture.path, [])
        else:
            assert (sound.path.name, muted) == ("T01.WAV", [picture.path])
            assert lead_s(timeline, sound) == pytest.approx(starts_s[picture.path.stem], abs=0.04)
    assert "no recorder's sound was matched to wild.mp4" in result.warnings
    assert "no take was matched to T02.WAV, so that sound is not used" in result.warnings
    assert not heard(job(sources=[tmp_path], exclude=["folder:sound"]).run().timeline, False)


def test_the_camera_is_heard_until_a_late_recorder_rolls(tmp_path, scene):
    film(tmp_path / "a.mp4", 0, 9, scene[1])
    late = write_wave(tmp_path / "late.wav", [recorded(scene[0], 2, 20)] * 3)
    timeline = Trim(sources=[tmp_path / "a.mp4", late]).run().timeline
    spans = sorted((item.start_s, item.end_s, item.path.name) for item in heard(timeline))
    assert spans == [(0, 2, "a.mp4"), *[(2, 9, "late.wav")] * 3]
    assert [resolve_keys.channels(item.clip) for item in heard(timeline)[:3]] == [[(0, n)] for n in range(3)]


def test_timecode_places_a_silent_take_and_is_doubted_where_the_sound_differs(tmp_path, scene):
    film(tmp_path / "mute.mov", 2, 5, timecode="10:00:02:00")
    film(tmp_path / "elsewhere.mov", 0, 5, room(5, 4)[1], place=1, timecode="10:00:08:00")
    film(tmp_path / "unjammed.mov", 15, 20, scene[1], place=2, timecode="10:00:13:00")
    write_wave(tmp_path / "T01.WAV", [scene[0]], TEN_S)
    result = Trim(sources=[tmp_path]).run()
    recorders = [item for item in heard(result.timeline) if item.path.suffix == ".WAV"]
    assert [lead_s(result.timeline, item) for item in recorders] == pytest.approx([2, 15], abs=0.04)
    assert any("T01.WAV is not used for" in w and "elsewhere.mov" in w for w in result.warnings)
    assert any("contradicts the timecode of" in w and "unjammed.mov" in w for w in result.warnings)


def test_a_take_that_two_unrelated_files_claim_gets_neither(tmp_path, scene):
    film(tmp_path / "a.mp4", 8, 13, scene[1])
    write_wave(tmp_path / "one.wav", [scene[0]])
    write_wave(
        tmp_path / "two.wav", [np.concatenate([room(9, 6)[0], recorded(scene[0], 8, 13), room(9, 7)[0]])]
    )
    result = Trim(sources=[tmp_path]).run()
    assert [item.path.name for item in heard(result.timeline)] == ["a.mp4"]
    assert any("one.wav and" in warning and "neither is used" in warning for warning in result.warnings)


def test_one_phrase_in_common_is_no_match(tmp_path, scene):
    film(tmp_path / "a.mp4", 8, 16, scene[1], rate=5)
    other = room(20, 6)[0]
    other[4 * RATE_HZ : 9 * RATE_HZ] = recorded(scene[0], 8, 13)
    write_wave(tmp_path / "other.wav", [other])
    assert [item.path.name for item in heard(Trim(sources=[tmp_path]).run().timeline)] == ["a.mp4"]


@needs_voices
def test_the_recorder_is_what_is_transcribed_and_cut(tmp_path):
    lines = ["We opened the bakery in the spring.", "The oven came from an old mill."]
    said = talk([3.0, lines[0], 2.5, lines[1], 1.0])
    said.write(tmp_path / "boom.wav", subtitles=True)
    hiss = np.random.default_rng(0).normal(0, 0.002, len(said.sound)).astype(np.float32)
    film(tmp_path / "a.mp4", 2, said.seconds, 0.3 * said.sound + hiss)
    ((path, transcript),) = Transcribe(sources=[tmp_path]).run().items()
    assert path.name == "a.mp4" and transcript.words[0].start_s == pytest.approx(1, abs=0.15)
    timeline = Roughcut(sources=[tmp_path]).run().timeline
    assert [item.path.name for item in heard(timeline)] == ["boom.wav"] * 2
    assert [lead_s(timeline, item) for item in heard(timeline)] == pytest.approx([2, 2], abs=0.04)
    assert [item.path.name for item in heard(timeline, False)] == ["a.mp4"] * 2


@pytest.mark.parametrize(
    ("start", "rate", "spelled_s"),
    [
        ("10:00:07:12", 24, TEN_S + 7.5),
        ("23:59:59:20", 25, 86_399.8),
        ("10:00:07:12", NTSC_FILM, TEN_S + 7.5),
        ("10:00:07:15", NTSC, TEN_S + 7.5),
        ("10:00:07;15", NTSC, TEN_S + 7.4715),
    ],
)
def test_timecode_is_read_from_a_channel_at_every_rate(tmp_path, scene, start, rate, spelled_s):
    buzz = ltc(start, 3, rate, late_s=0.013)
    info = probe_sound(write_wave(tmp_path / "a.wav", [0.01 * buzz, -buzz, scene[0][: len(buzz)]]))
    assert info.programme == [(0, 0), (0, 2)]  # the first has only caught some of it
    assert float(info.ltc.stamp.spelled_s) == pytest.approx(spelled_s + 0.013, abs=0.002)
    assert info.ltc.stamp.is_slow == (rate != round(rate) and ";" not in start)


def test_cameras_are_synced_by_timecode_in_their_sound_and_its_buzz_is_left_out(tmp_path, scene):
    event, quiet = tmp_path / "event", np.zeros(5 * RATE_HZ, np.float32)
    make_take(event / "a.mp4", 5, sound=np.stack([recorded(scene[1], 1, 6), ltc("10:00:01:00", 5)]))
    make_take(
        event / "b.mp4", 5, place=1, sound=np.stack([quiet, ltc("10:00:02:10", 5)]), timecode="00:00:00:00"
    )
    write_wave(event / "boom.wav", [recorded(scene[0], 0, 9)], TEN_S)
    switched = Multicam(cameras=[event]).run().timeline
    offsets_s = {row["name"]: row["offset_s"] for row in switched.metadata["filmgpt"]["sync"]}
    assert offsets_s == pytest.approx({"a": 0, "b": 1.4, "boom.wav": -1}, abs=0.005)
    trimmed = Trim(sources=[event]).run().timeline
    assert [lead_s(trimmed, item) for item in heard(trimmed)] == pytest.approx([1, 2.4], abs=0.02)
    for timeline in (switched, trimmed):
        clips = (item.clip for enabled in (True, False) for item in heard(timeline, enabled))
        assert {place for clip in clips for place in resolve_keys.channels(clip)} == {(0, 0)}
    Trim(sources=[event / "b.mp4"], preview=tmp_path / "cut.mp4").run()
    with av.open(tmp_path / "cut.mp4") as preview:
        assert max(np.abs(frame.to_ndarray()).max() for frame in preview.decode(audio=0)) < 0.02


def test_channels_in_opposite_phase_do_not_cancel(tmp_path, scene):
    near = scene[0][: 3 * RATE_HZ]
    info = media_info(make_take(tmp_path / "a.mp4", 3, sound=np.stack([near, -near])))
    assert np.concatenate(list(sound_blocks(info))).std() == pytest.approx(near.std(), rel=0.1)


def test_a_recorder_whose_clock_drifts_is_heard_and_cut_in_sync(tmp_path):
    near, far = room(150, 8)
    take = make_take(tmp_path / "a.mp4", 140, 1, sound=recorded(far, 5, 145)[None])
    boom = write_wave(tmp_path / "boom.wav", [recorded(near, 0, 149, 280)])
    (info,) = with_sound_files([media_info(take)], [Source(boom)], Reporter()).values()
    short = media_info(film(tmp_path / "short.mp4", 0, 9, far, rate=1))
    as_recordings([short, probe_sound(boom)], [], reporter := Reporter(), cuts_sound=True)
    assert reporter.warnings == [f"no take covers 140 s of {boom}. For those words, give it by itself"]
    last = np.concatenate(list(sound_blocks(info)))[138 * RATE_HZ :][:4000]
    late_s = np.correlate(recorded(near, 142.9, 143.35), last).argmax() / RATE_HZ - 0.1
    assert abs(late_s) < 0.015  # its microphone is up to 12 ms nearer
    whole = Clip(Recording(info), Range(Fraction(0), Fraction(140)), Fraction(0))
    pieces = heard(to_otio(with_camera_sound(Edit(Fraction(50), (whole,))), "drift"))
    assert len(pieces) > 1 and [i.start_s for i in pieces[1:]] == [i.end_s for i in pieces[:-1]]
    for item in pieces:
        assert item.source_s / 1.00028 - 5 == pytest.approx(item.start_s, abs=0.025)


def test_an_aroll_is_heard_through_its_recorder(tmp_path, scene):
    aroll = film(tmp_path / "talk.mp4", 2, 7, scene[1], rate=5)
    boom = write_wave(tmp_path / "boom.wav", [scene[0]])
    timeline = read_aroll(aroll, Fraction(25), Fraction, [Source(boom)], Reporter())
    assert [(item.path, item.source_s) for item in heard(timeline)] == [(boom, 2)]


@needs_voices
def test_j_and_l_cuts_are_made_over_a_recorder_too(tmp_path):
    for number, line in enumerate(["We opened the bakery in spring.", "The oven came from a ship."]):
        said = talk([1.5, line, 1.5], seed=number)
        said.write(tmp_path / f"{number}.mp4", subtitles=True, place=number)
        said.write(tmp_path / f"boom {number}.wav")
    cuts = [Roughcut(sources=[tmp_path], seed=seed).run().timeline for seed in range(3)]
    assert [item.path.name for item in heard(cuts[0])] == ["boom 0.wav", "boom 1.wav"]
    assert any(items(cut.tracks[0])[1].start_s != heard(cut)[1].start_s for cut in cuts)


@pytest.mark.parametrize("suffix", [".xml", ".aaf"])
def test_other_formats_play_the_recorder_and_not_the_buzz(tmp_path, scene, suffix):
    make_take(tmp_path / "a.mp4", 4, sound=np.stack([ltc("10:00:01:00", 4), recorded(scene[1], 1, 5)]))
    boom = write_wave(tmp_path / "boom.wav", [recorded(scene[0], 0, 9)], TEN_S)
    Trim(sources=[tmp_path], output=(cut := tmp_path / f"cut{suffix}")).run()
    clips = [
        clip for track in read_timeline(cut, None, Reporter()).audio_tracks() for clip in track.find_clips()
    ]
    assert [media_path(clip, tmp_path) for clip in clips if clip.enabled] == [boom]


@pytest.mark.parametrize("edition", ["free 19", "studio 21"])
def test_resolves_menu_plays_a_recorder_that_is_among_the_chosen_clips(
    tmp_path, scene, installation, edition
):
    film(tmp_path / "a.mp4", 3.37, 9.37, scene[1])
    write_wave(tmp_path / "T01.WAV", [recorded(scene[0], 1, 24)])
    app, _ = fake_resolve_desk.project_with([tmp_path / "a.mp4", tmp_path / "T01.WAV"], edition, fps=25)
    app.editor.answers = [{}]
    (made,) = fake_resolve_desk.choose(app, installation, "Trim Takes").project.timelines
    (picture,) = made.tracks["video"][0].items
    (sound,) = (item for track in made.tracks["audio"] for item in track.items if item.enabled)
    assert Path(sound.clip.path).name == "T01.WAV"
    lead_s = sound.first / float(sound.clip.fps) - picture.first / float(picture.clip.fps)
    assert lead_s == pytest.approx(2.37, abs=0.05)
