"""Gains and fades, from the jobs to the preview, the formats and Resolve."""

import wave
from dataclasses import replace
from fractions import Fraction
from xml.etree import ElementTree

import av
import numpy as np
import opentimelineio as otio
import pytest

from otio_filmgpt import Multicam
from otio_filmgpt.analysis.speech.loudness import lufs
from otio_filmgpt.core.edit import MUSIC, Clip, Edit, Level, Track, with_camera_sound
from otio_filmgpt.core.recording import Recording
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage import loudness
from otio_filmgpt.media.excerpts import excerpts
from otio_filmgpt.media.sound import probe_sound, sound_blocks
from otio_filmgpt.report.preview import write_preview
from otio_filmgpt.timeline import resolve_keys
from otio_filmgpt.timeline.levels import levelled
from otio_filmgpt.timeline.played import stereo_mix
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.to_otio import to_otio
from otio_filmgpt.timeline.write import write_timeline
from tests.support.footage import make_take
from tests.support.multicam_events import Stage, film
from tests.support.timelines import Quiet, info_of
from tests.support.voices import needs_voices, talk

HZ, RATE, SHOT_S = 16_000, Fraction(5), 4
LINE = "The ferry leaves the harbour at seven, and comes back in the evening with the post."


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    """Speech as it is found on cards, then a loud street and a quiet room. Each is [channels, samples]."""
    folder = tmp_path_factory.mktemp("takes")
    voice = np.resize(talk([LINE], pause_s=0.2).sound, SHOT_S * HZ)
    voice *= 0.5 / np.abs(voice).max()
    noise = np.random.default_rng(0).normal(size=(2, SHOT_S * HZ))
    sounds = {
        "loud": [voice, voice],
        "faint": [voice / 30],
        "one side": [voice / 4, 0 * voice],
        "opposed": [voice / 8, -voice / 8],
        "street": noise / 10,
        "room": noise / 3000,
    }
    return {
        name: info_of(make_take(folder / f"{name}.mov", SHOT_S, RATE, place=n, sound=np.float32(sound)))
        for n, (name, sound) in enumerate(sounds.items())
    }


@pytest.fixture(scope="module")
def song(tmp_path_factory):
    path = tmp_path_factory.mktemp("song") / "song.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, HZ, 0, "NONE", ""))
        file.writeframes(
            (12_000 * np.sin(2 * np.pi * 7000 * np.arange(20 * HZ) / HZ)).astype("<i2").tobytes()
        )
    return probe_sound(path)


def in_a_row(infos):
    whole = Range(Fraction(0), Fraction(SHOT_S))
    clips = (Clip(Recording(info), whole, Fraction(n * SHOT_S)) for n, info in enumerate(infos))
    return with_camera_sound(Edit(Fraction(25), tuple(clips)))


def heard(path):
    with av.open(str(path)) as container:
        return np.hstack([frame.to_ndarray() for frame in container.decode(audio=0)])


def levels_of(timeline):
    return [resolve_keys.level(clip) for track in timeline.audio_tracks() for clip in track.find_clips()]


def test_the_meter_gives_the_standards_reading_for_its_tone():
    tone = np.sin(2 * np.pi * 997 * np.arange(HZ) / HZ)
    assert lufs(np.stack([tone, 0 * tone])) == pytest.approx(-3.01, abs=0.1)


@needs_voices
def test_speech_shots_in_a_preview_are_equally_loud_and_the_rest_is_below_them(takes, tmp_path):
    edit, readings = in_a_row(takes.values()), []
    for each in (edit, levelled(edit, reporter := Quiet())):
        write_preview(to_otio(each, "cut"), movie := tmp_path / "cut.mp4", reporter)
        shots = np.split(heard(movie)[:, : len(takes) * SHOT_S * HZ], len(takes), axis=1)
        readings.append([lufs(shot) for shot in shots])
    before, (*speech, street, room) = readings
    assert np.ptp(before[:4]) > 25 and before[4] > -23
    assert speech == pytest.approx([-23] * 4, abs=0.7)
    assert street < -32 and before[5] + 5 < room < -43
    assert np.abs(shots[4][:, :80]).max() < np.abs(shots[4]).max() / 4  # it fades in
    assert not reporter.said


@needs_voices
def test_a_knock_does_not_hold_speech_down_and_a_far_voice_is_not_brought_up(tmp_path):
    voice = np.resize(talk([LINE], pause_s=0.2).sound, SHOT_S * HZ)
    near, far = (voice * peak / np.abs(voice).max() for peak in (0.1, 0.002))
    near[HZ : HZ + 8] = 0.8
    infos = [
        info_of(make_take(tmp_path / f"{n}.mov", SHOT_S, RATE, sound=np.float32([sound])))
        for n, sound in enumerate((near, far))
    ]
    timeline = to_otio(levelled(in_a_row(infos), reporter := Quiet()), "cut")
    assert lufs(stereo_mix(timeline, tmp_path, reporter)[:, : SHOT_S * HZ]) == pytest.approx(-23, abs=0.3)
    assert (levels_of(timeline)[1].gain_db, reporter.said) == (12, "")


@needs_voices
def test_microphones_that_play_together_are_levelled_as_their_sum(takes, tmp_path):
    picture = in_a_row([takes["loud"]]).clips[0]
    mics = (replace(picture, track=Track(True, row), channels=((0, row),)) for row in (0, 1))
    timeline = to_otio(levelled(Edit(Fraction(25), (picture, *mics)), Quiet()), "cut")
    assert lufs(stereo_mix(timeline, tmp_path, Quiet())) == pytest.approx(-23, abs=0.3)


@needs_voices
@pytest.mark.parametrize("tighten", [False, True])
def test_multicam_plays_a_quiet_speaker_as_loud_as_the_other(tmp_path, tighten):
    voice, stage = talk([LINE], pause_s=0.2).sound, Stage(14, 2)
    for who, at_s in enumerate((0.5, 8)):
        stage.say(who, at_s, voice[: 5 * HZ] * (0.3, 0.08)[who] / np.abs(voice).max())
    for who in (0, 1):
        sound = stage.microphone(np.random.default_rng(who), who, noise_db=-70)
        film(tmp_path / f"{who}.mov", 0, 14, sound, rate=RATE, place=who)
    timeline = Multicam(cameras=[tmp_path], rate=25, sync="start", tighten=tighten).run().timeline
    mix = stereo_mix(timeline, tmp_path, Quiet())
    assert [lufs(mix[:, : 6 * HZ]), lufs(mix[:, -6 * HZ :])] == pytest.approx([-23, -23], abs=1)
    assert tighten or [len(track) for track in timeline.audio_tracks()] == [1, 1]


def test_real_words_that_the_detector_doubts_are_speech_and_an_instrumental_is_not(shared_data):
    for name, start_s, is_speech in [
        ("speech/meetings/trn07.opus", 15, True),
        ("music/vibe_ace.ogg", 4, False),
    ]:
        source = Range(Fraction(start_s), Fraction(start_s + 4))
        (found,) = loudness.loudness_of(info := probe_sound(shared_data / name), [info.programme], [source])
        assert bool(found.speech_s) == is_speech


@needs_voices
def test_a_song_dips_under_speech_and_fades_out_where_it_is_cut_short(takes, song, tmp_path):
    music = Clip(Recording(song), Range(Fraction(0), Fraction(12)), Fraction(0), MUSIC, ((0, 0),))
    edit = in_a_row([takes["room"], takes["loud"], takes["room"]]).adding([music])
    timeline = to_otio(levelled(edit, Quiet(), music), "cut")
    write_timeline(timeline, path := tmp_path / "cut.premiere.xml", Quiet())
    for each in (timeline, read_timeline(path, None)):
        tenths = stereo_mix(each, tmp_path, Quiet())[0].reshape(-1, HZ // 10)
        song_db = 20 * np.log10(np.abs(np.fft.rfft(tenths))[:, 700])
        assert song_db[[10, 30, 45, 60, 75, 95]] - song_db[0] == pytest.approx(
            [0, 0, -14, -14, -14, 0], abs=1
        )
        assert song_db[110] - song_db[0] == pytest.approx(-6.5, abs=1) and song_db[-1] < song_db[0] - 25
    whole = Clip(Recording(song), Range(Fraction(0), song.duration_s), Fraction(0), MUSIC, ((0, 0),))
    assert levelled(Edit(Fraction(25), (whole,)), Quiet(), whole).clips[0].level == Level()


@needs_voices
@pytest.mark.parametrize("suffix", [".otio", ".premiere.xml", ".xml", ".edl", ".aaf"])
def test_a_format_carries_the_levels_or_says_that_it_does_not(takes, tmp_path, suffix):
    timeline = to_otio(levelled(in_a_row([takes["loud"], takes["faint"]]), Quiet()), "cut")
    write_timeline(timeline, path := tmp_path / f"cut{suffix}", reporter := Quiet())
    assert ("gains and fades" in reporter.said) == (suffix in (".edl", ".aaf"))
    assert ("gain beyond 12 dB" in reporter.said) == (suffix == ".xml")
    assert "effects" not in reporter.said
    if suffix not in (".edl", ".aaf"):
        mixes = [stereo_mix(each, tmp_path, reporter) for each in (timeline, read_timeline(path, None))]
        assert np.abs(mixes[0] - mixes[1]).max() < 1e-3
    if suffix.endswith(".xml"):
        values = ElementTree.parse(path).iterfind(".//parameter[parameterid='level']//value")
        assert max(float(each.text) for each in values) == pytest.approx(3.981, abs=0.001)


@needs_voices
def test_sound_that_runs_on_gets_one_gain_and_no_fade_and_is_measured_once(takes, monkeypatch):
    halves = (Range(Fraction(n), Fraction(n + 2)) for n in (0, 2))
    clips = (Clip(Recording(takes["faint"]), half, half.start_s) for half in halves)
    edit, frame_s = with_camera_sound(Edit(Fraction(25), tuple(clips))), Fraction(1, 25)
    first, second = levels_of(to_otio(made := levelled(edit, Quiet()), "cut"))
    assert (first, second) == (Level(first.gain_db, frame_s, 0), Level(first.gain_db, 0, frame_s))
    monkeypatch.delattr(loudness, "excerpts")
    assert levelled(edit, Quiet()) == made


@needs_voices
@pytest.mark.parametrize("job", ["assemble", "stringouts"])
def test_jobs_set_levels_unless_told_not_to(takes, tmp_path, filmgpt, job):
    folder, path = takes["loud"].path.parent, tmp_path / "cut.otio"
    filmgpt(job, folder, "--rate", 25, "--pace", 2, "-o", path)
    assert any(level.gain_db for level in levels_of(read_timeline(path, None)))
    filmgpt(job, folder, "--rate", 25, "--pace", 2, "--no-levels", "-o", path)
    assert set(levels_of(read_timeline(path, None))) == {Level()}


@needs_voices
def test_assemble_dips_its_song_under_the_camera_sound_that_it_keeps(song, tmp_path, filmgpt):
    arguments = ("--music", song.path, "--camera-sound", "--duration", 6, "--rate", 25)
    take = talk([1.5, "Good morning to you.", 1.5] * 3).write(tmp_path / "talk.mov", rate=RATE)
    filmgpt("assemble", take, *arguments, "-o", path := tmp_path / "cut.otio")
    music, *shots = levels_of(read_timeline(path, None))
    assert music.gain_db - 14 == pytest.approx(min(db for _, db in music.keys))
    assert music.fade_out_s == 2 and any(level.gain_db for level in shots)


@needs_voices
@pytest.mark.parametrize("is_mixed", [False, True])
def test_added_shots_get_gains_only_where_the_timeline_has_some(takes, tmp_path, filmgpt, is_mixed):
    edit = in_a_row([takes["loud"]])
    write_timeline(
        old := to_otio(levelled(edit, Quiet()) if is_mixed else edit, "old"), tmp_path / "old.otio", Quiet()
    )
    arguments = ("--after", tmp_path / "old.otio", "--shots", 1, "-o", tmp_path / "new.otio")
    filmgpt("assemble", takes["street"].path, *arguments)
    kept, added = levels_of(read_timeline(tmp_path / "new.otio", None))
    assert ([kept], added.gain_db < 0, added.fade_in_s > 0) == (levels_of(old), is_mixed, True)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.m4a", "aac"), ("a.ts", "ac3"), ("a.mp3", "mp3"), ("a.ogg", "libopus")],
)
def test_an_excerpt_is_what_decoding_the_whole_file_gives(tmp_path, name, codec):
    times_s = np.arange(6 * 48_000) / 48_000
    with av.open(str(tmp_path / name), "w") as container:
        stream = container.add_stream(codec, 48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.float32([np.sin(200 * times_s**2) / 4]), "fltp", "mono")
        frame.sample_rate, frame.pts = 48_000, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    whole = np.concatenate(list(sound_blocks(info := probe_sound(tmp_path / name))))
    starts = [4, 0, 2, 1]
    ranges = [Range(Fraction(start), Fraction(start + 1)) for start in starts]
    for start, sound in zip(starts, excerpts(info, [[(0, 0)]], ranges), strict=True):
        assert np.abs(sound - whole[start * HZ : (start + 1) * HZ]).max() < 0.02


def test_the_volumes_of_a_real_resolve_export_are_read(shared_data):
    levels = levels_of(otio.adapters.read_from_file(str(shared_data / "timelines" / "resolve_effects.otio")))
    assert {-17, -8.6, 13.9} <= {round(level.gain_db, 1) for level in levels}
    assert (Fraction(96, 24), 0) in [level.keys[0] for level in levels if level.keys]
