"""Beats of songs that are played here, and of sounds that have none."""

import numpy as np
import pytest

from otio_filmgpt.analysis.music.bars import find_bars
from otio_filmgpt.analysis.music.beats import bass_level, beat_times_s
from otio_filmgpt.analysis.music.sections import section_changes_s
from otio_filmgpt.analysis.music.spectrum import note_powers
from otio_filmgpt.analysis.speech.voice import measure
from otio_filmgpt.media.sound import probe_sound, sound_blocks
from tests.support.footage import speech
from tests.support.songs import RATE_HZ, arrange, play


@pytest.mark.parametrize(("first", "second", "seed"), [(84, 132, 50), (140, 96, 51), (118, 126, 52)])
def test_beats_follow_a_change_of_tempo_and_leave_the_intro_alone(first, second, seed):
    song = play(7, [(16, first, 0.3), (16, second, 1)], seed)
    found_s = beat_times_s(measure([song.samples]))
    near = np.abs(found_s[:, None] - song.beats_s) < 0.03
    assert found_s[0] > 6.9
    assert near.any(axis=1).mean() > 0.95
    assert near.any(axis=0).mean() > 0.9


@pytest.mark.parametrize(("style", "seed"), [("dance", 510), ("hip-hop", 511), ("waltz", 512)])
@pytest.mark.parametrize("late", [0, 0.5])
def test_bars_are_found_even_from_a_pulse_on_the_off_beat(style, seed, late):
    song = arrange(style, seed, sections=2)
    pulse_s = song.beats_s[:-1] + late * np.diff(song.beats_s)
    near = (
        np.abs(find_bars(pulse_s, note_powers([song.samples])).downbeats_s[:, None] - song.downbeats_s) < 0.05
    )
    assert near.any(axis=1).mean() > 0.9
    assert near.any(axis=0).mean() > 0.85


def test_a_plain_beat_has_its_bars_on_the_kick_and_no_sections():
    song = play(0, [(30, 120, 1)], 56)
    notes = note_powers(np.array_split(song.samples, 7))
    assert notes == pytest.approx(note_powers([song.samples]), abs=1e-6)
    downbeats_s = find_bars(beat_times_s(measure([song.samples])), notes).downbeats_s
    assert len(downbeats_s) >= 12
    assert np.abs(downbeats_s[:, None] - song.beats_s[::2]).min(axis=1).max() < 0.05
    assert not len(section_changes_s(downbeats_s, notes))


def test_a_pause_between_two_songs_has_no_beats():
    song = play(0, [(12, 120, 1)], 53).samples
    found_s = beat_times_s(measure([song, np.zeros(6 * RATE_HZ, np.float32), song]))
    assert [
        (found_s < 12).sum() > 20,
        ((found_s > 12) & (found_s < 17.9)).sum(),
        (found_s > 18).sum() > 20,
    ] == [1, 0, 1]


def test_the_kick_tells_the_beat_from_louder_strokes_between():
    time_s = np.arange(16 * RATE_HZ) / RATE_HZ
    noise = np.random.default_rng(55).normal(0, 1, len(time_s))
    on, off = (np.exp(-((time_s + late_s) % 0.5) / 0.04) for late_s in (0, 0.25))
    samples = [
        (noise * (0.002 + 0.05 * on + 0.08 * off) + 0.5 * on * np.sin(2 * np.pi * 60 * time_s)).astype(
            np.float32
        )
    ]
    found_s = beat_times_s(measure(samples), bass_level(samples))
    assert len(found_s) > 25
    assert np.abs((found_s + 0.25) % 0.5 - 0.25).max() < 0.03


def test_words_noise_and_silence_have_none():
    rng = np.random.default_rng(54)
    edges_s = rng.uniform(0.08, 0.5, 100).cumsum().reshape(-1, 2)
    noise = rng.normal(0, 0.1, 20 * RATE_HZ).astype(np.float32)
    for samples in (speech(edges_s, 30)[0], noise, noise * 0, noise[:100]):
        assert not len(beat_times_s(measure([samples])))


@pytest.mark.parametrize("name", ["rushes/talk_book_intro.mp4", "films/tears-of-steel-bridge-dialogue.mp4"])
def test_real_speech_has_none(shared_data, name):
    assert not len(beat_times_s(measure(sound_blocks(probe_sound(shared_data / name)))))
