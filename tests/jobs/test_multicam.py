"""Who is on screen, and the timeline that says so."""

import itertools
import re
import shutil

import numpy as np
import opentimelineio as otio
import pytest
import yaml

from otio_filmgpt import FilmGPTError, Multicam
from otio_filmgpt.analysis.speech.transcript import Sentence, Word
from otio_filmgpt.analysis.speech.writers import as_srt
from otio_filmgpt.core.reporter import QuietReporter
from otio_filmgpt.media.sound import probe_sound, sound_blocks
from otio_filmgpt.model.folder import BUNDLED, CONVERSATION, DESCRIPTION
from otio_filmgpt.search.lookahead import Lookahead
from tests.support.footage import stamp_at
from tests.support.multicam_events import (
    WIDE,
    Stage,
    cough,
    film,
    items,
    laugh,
    on_screen,
    recorded,
    staged,
    syllables,
    write_wave,
)
from tests.support.songs import play

SECONDS = 32
# Ann and Bob take turns, fall silent at 17 s, and speak at once from 25 s.
SCRIPT = [(0, 2, 8), (1, 8.5, 13), (0, 13.5, 17), (1, 21.5, 28), (0, 25, 30.5)]


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    """Bob's microphone is so much hotter that it is the louder one even while Ann speaks."""
    folder, stage, rng = tmp_path_factory.mktemp("talk"), staged(SECONDS, SCRIPT), np.random.default_rng(1)
    stage.say(1, 4.5, cough(rng), interjects=True)
    stage.say(0, 10, laugh(rng, 1.6, 115), interjects=True)
    sounds = [stage.microphone(rng, *setting) for setting in ((0, -14), (1, 4), (None, 0))]
    film(folder / "event/ann.mp4", 0, SECONDS, sounds[0], place=1, dead_s=[(15, 16.2)])
    film(folder / "event/bob.mp4", 1.2, SECONDS, sounds[1], place=2)
    film(folder / "event/room.mp4", 0, SECONDS, sounds[2], place=3, framing=WIDE)
    write_wave(folder / "lavs.wav", [recorded(sound, 0, SECONDS) for sound in (sounds[1], sounds[0])])
    for part, span_s in enumerate([(0, 12), (12, SECONDS)]):
        write_wave(folder / f"ann_lav/{part}.wav", [recorded(sounds[0], *span_s)])
    write_wave(folder / "mix.wav", [recorded(sounds[0] + 0.2 * sounds[1], 0, SECONDS)])
    return folder


def cut(talk, **options):
    return Multicam(cameras=[talk / "event"], **options).run().timeline


def lengths_s(timeline):
    return [round(item.end_s - item.start_s, 3) for item in items(timeline.tracks[0])]


@pytest.mark.parametrize("seed", range(3))
def test_the_speaker_is_shown_and_an_interjection_is_not(talk, seed):
    timeline = cut(talk, seed=seed)
    assert timeline.metadata["filmgpt"]["wide"] == "room"
    assert on_screen(timeline, 2, 8) - {"room"} == {"ann"}
    assert on_screen(timeline, 8.5, 13) - {"room"} == {"bob"}
    for span_s in [(0, 1), (15, 16.2), (18, 21), (25.5, 27.5), (31, 32)]:
        assert on_screen(timeline, *span_s) == {"room"}, span_s
    assert any(8 <= item.start_s <= 8.5 for item in items(timeline.tracks[0]))
    assert min(lengths_s(timeline)) >= 1


def test_every_clip_shows_the_frame_that_is_due_over_unbroken_sound(talk, filmgpt, tmp_path):
    said = filmgpt("multicam", talk / "event", "-o", tmp_path / "cut.otio", "--angles").stdout
    assert re.search(r"bob: offset \+1\.(18|19|20)\d s \(audio\), confidence 1\.00", said)
    timeline = otio.adapters.read_from_file(str(tmp_path / "cut.otio"))
    shots = items(timeline.tracks[0])
    assert [item.start_s for item in shots] == [0, *(item.end_s for item in shots[:-1])]
    assert shots[-1].end_s == SECONDS
    for item in {item.camera: item for item in shots}.values():
        assert stamp_at(item.path, item.source_s) == round(100 * item.start_s)
    sounds = {t.name: [(i.start_s, i.end_s, i.source_s) for i in items(t)] for t in timeline.audio_tracks()}
    assert sounds == {"ann": [(0, 32, 0)], "bob": [(1.2, 32, 0)], "room": [(0, 32, 0)]}
    angles = [item for track in timeline.video_tracks()[1:] for item in items(track)]
    enabled = sorted((i.start_s, i.end_s, i.path, i.source_s) for i in angles if i.clip.enabled)
    assert enabled == [(i.start_s, i.end_s, i.path, i.source_s) for i in shots]
    assert sum(item.end_s - item.start_s for item in angles) == pytest.approx(3 * SECONDS - 1.2)


@pytest.mark.parametrize("suffix", [".edl", ".xml", ".aaf"])
def test_other_formats_take_recorders(talk, tmp_path, suffix):
    mics = [f"ann={talk / 'lavs.wav'}:2", f"bob={talk / 'lavs.wav'}:1"]
    timeline = cut(talk, mic=mics, output=tmp_path / f"cut{suffix}")
    back = otio.adapters.read_from_file(
        str(tmp_path / f"cut{suffix}"), **{"rate": 25} if suffix == ".edl" else {}
    )
    assert len(back.video_tracks()[0].find_clips()) == len(timeline.tracks[0])
    assert suffix == ".edl" or {clip.name for clip in back.audio_tracks()[0].find_clips()} == {"lavs.wav"}


def test_the_same_seed_gives_the_same_cut_whatever_is_cached(talk, cache):
    first = otio.adapters.write_to_string(cut(talk))
    for entry in (cache / "heard").iterdir():
        entry.write_bytes(entry.read_bytes()[:100])
    assert otio.adapters.write_to_string(cut(talk)) == first


def test_shots_keep_to_their_limits(talk):
    assert all(2 <= length_s <= 3 for length_s in lengths_s(cut(talk, min_shot=2, max_shot=3)))


def test_the_wide_camera_can_be_held_back(talk):
    habits = {"wide_on_intro": False, "wide_on_silence": False, "wide_on_crosstalk": False}
    timeline = cut(talk, wide="room", wide_frequency="off", **habits)
    assert "room" not in on_screen(timeline, 0, 13) | on_screen(timeline, 18.5, SECONDS)
    assert "ann" not in on_screen(timeline, 15, 16.2)


def test_a_higher_wide_frequency_gives_more_of_it(talk):
    def wide_s(frequency):
        cuts = (cut(talk, wide_frequency=frequency, seed=seed) for seed in range(3))
        return sum(i.end_s - i.start_s for each in cuts for i in items(each.tracks[0]) if i.camera == "room")

    assert wide_s("low") < wide_s("high")


def test_a_change_delay_holds_the_last_speaker(talk):
    timeline = cut(talk, change_delay=0.8, wide_frequency="off")
    to_bob = next(item for item in items(timeline.tracks[0]) if item.camera == "bob")
    assert to_bob.start_s == pytest.approx(8.5 + 0.8, abs=0.1)


def test_a_pin_overrules_all_else(talk):
    timeline = cut(talk, pin=["bob=3-0:06", "1=15-15.4"])
    assert (on_screen(timeline, 3, 6), on_screen(timeline, 15, 15.4)) == ({"bob"}, {"ann"})


def test_channels_and_split_files_are_microphones(talk):
    # Crossed on purpose: only the microphones can be what decides.
    timeline = cut(talk, mic=[f"bob={talk / 'ann_lav'}", f"ann={talk / 'lavs.wav'}:1"], wide_frequency="off")
    assert (on_screen(timeline, 3, 8), on_screen(timeline, 8.5, 13)) == ({"bob"}, {"ann"})
    split, channel = map(items, timeline.audio_tracks())
    assert [(i.path.name, i.start_s, i.end_s) for i in split] == [("0.wav", 0, 12), ("1.wav", 12, 32)]
    assert [dict(each) for each in channel[0].clip.metadata["Resolve_OTIO"]["Channels"]] == [
        {"Source Channel ID": 0, "Source Track ID": 0}
    ]


def test_a_recorder_among_the_cameras_is_heard_in_their_place_while_it_runs(talk, tmp_path):
    mix = np.concatenate(list(sound_blocks(probe_sound(talk / "mix.wav"))))
    recorder = write_wave(tmp_path / "ZOOM0001.WAV", [recorded(mix, 0, 24)])
    timeline = Multicam(cameras=[*sorted((talk / "event").iterdir()), recorder]).run().timeline
    heard = {
        t.name: [(i.start_s, i.end_s) for i in items(t) if i.clip.enabled] for t in timeline.audio_tracks()
    }
    assert heard == {"ZOOM0001": [(0, 24)], "ann": [(24, 32)], "bob": [(24, 32)], "room": [(24, 32)]}
    below = items(timeline.audio_tracks()[1])
    assert [(i.start_s, i.source_s, i.clip.enabled) for i in below] == [(0, 0, False), (24, 24, True)]
    assert [on_screen(timeline, *span_s) - {"room"} for span_s in [(2, 8), (8.5, 13)]] == [{"ann"}, {"bob"}]


def test_a_master_is_the_only_sound(talk):
    (track,) = cut(talk, master=talk / "mix.wav").audio_tracks()
    assert [(i.path.name, i.start_s, i.end_s) for i in items(track)] == [("mix.wav", 0, SECONDS)]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--wide", "carl"], "no camera named carl. The cameras are ann, bob, room"),
        (["--pin", "bob=0-3"], "not recording"),
        (["--pin", "bob=50-60"], "holds no frame"),
        (["--pin", "bob=3-6", "--pin", "ann=5-7"], "overlaps"),
        (["--pin", "bob"], "Write it like"),
        (["--offset", "bob=nan"], "offset"),
        (["--mic", "ann={}/lavs.wav:3"], "only 2 channels"),
        (["--master", "{}/none.wav"], "does not exist"),
        (["--min-shot", "3", "--max-shot", "2"], "longer than"),
    ],
)
def test_mistakes_are_explained(talk, filmgpt, tmp_path, arguments, complaint):
    typed = [argument.format(talk) for argument in arguments]
    assert (
        complaint in filmgpt("multicam", talk / "event", "-o", tmp_path / "a.otio", *typed, status=1).stderr
    )
    assert not list(tmp_path.iterdir())


def test_one_camera_is_not_enough(talk):
    for cameras in ([talk / "event/ann.mp4"], [talk / "event/ann.mp4"] * 2):
        with pytest.raises(FilmGPTError, match=r"two cameras|same footage"):
            Multicam(cameras=cameras).run()


def test_a_monologue_gets_relief(tmp_path):
    stage, rng = (
        staged(34, [(0, start_s, start_s + 3.6) for start_s in range(1, 30, 4)]),
        np.random.default_rng(2),
    )
    for who, gain_db in ((0, -10), (None, 6)):
        film(tmp_path / f"{who}.mp4", 0, 34, stage.microphone(rng, who, gain_db), rate=5, place=who or 4)
    shots = items(Multicam(cameras=[tmp_path], rate=25, wide_on_intro=False).run().timeline.tracks[0])
    relief = [item for item in shots if item.camera == "None" and 2 < item.start_s < 31]
    assert relief and sum(item.end_s - item.start_s for item in relief) < 12


def test_movement_shows_the_speaker_where_all_share_one_mix(tmp_path):
    stage = staged(16, [(0, 0.2, 5), (1, 5.5, 11), (0, 11.5, 15.8)])
    mix = stage.microphone(np.random.default_rng(3), None)
    for who, gain in ((0, 1), (1, 0.4)):
        moving_s = [(start_s, end_s) for speaker, start_s, end_s in stage.turns if speaker == who]
        film(tmp_path / f"p{who}.mp4", 0, 16, gain * mix, rate=12, place=1 + who, moving_s=moving_s)
    timeline = Multicam(cameras=[tmp_path]).run().timeline
    assert [on_screen(timeline, *span_s) for span_s in [(1, 4.5), (6, 10.5), (12, 15)]] == [
        {"p0"},
        {"p1"},
        {"p0"},
    ]


def test_music_is_cut_on_the_beat_and_follows_the_solo(tmp_path):
    song, stage, rng = play(0.3, [(20, 104, 1)], seed=5), Stage(20, 3), np.random.default_rng(4)
    stage.say(2, 0, song.samples * 0.5)
    for who, start_s in enumerate((2, 12)):
        stage.say(who, start_s, syllables(rng, 6, 220))
    for who in (0, 1):
        film(tmp_path / f"p{who}.mp4", 0, 20, stage.microphone(rng, who, -8 * who, -8), rate=5, place=1 + who)
    timeline = Multicam(cameras=[tmp_path], rate=25, pace="fast").run().timeline
    shots = items(timeline.tracks[0])
    assert len(shots) >= 3
    assert all(np.abs(song.beats_s - item.start_s).min() <= 2 / 25 for item in shots[1:])
    for camera, start_s in (("p0", 2), ("p1", 12)):
        own = [item for item in shots if item.camera == camera]
        assert sum(max(0, min(i.end_s, start_s + 6) - max(i.start_s, start_s)) for i in own) > 4


@pytest.mark.parametrize("seed", range(12))
def test_looking_ahead_finds_the_best_of_all_cuts(seed):
    rng, frames = np.random.default_rng(seed), 9
    merit, moment = rng.normal(size=(3, frames)), -rng.random(frames)
    allowed = np.ones((3, frames), bool)
    allowed[seed % 3, rng.integers(frames) :][:3] = False
    shortest = int(rng.integers(1, 4))
    longest = shortest + int(rng.integers(2, 5))
    best = -np.inf
    for shown in map(np.array, itertools.product(range(3), repeat=frames)):
        cuts = np.flatnonzero(shown[1:] != shown[:-1]) + 1
        edges = [0, *cuts.tolist(), frames]
        if all(shortest <= b - a <= longest for a, b in itertools.pairwise(edges)):
            at = (shown, np.arange(frames))
            best = max(best, merit[at].sum() + moment[cuts].sum() if allowed[at].all() else -np.inf)
    ahead = Lookahead(merit, allowed, moment, shortest, longest)
    assert max(ahead.totals(0, camera).max() for camera in range(3)) == pytest.approx(best)


def test_the_cut_stays_wide_and_says_so_where_movement_does_not_go_with_the_speech(tmp_path):
    stage = staged(14, [(0, 0.5, 3), (1, 3.6, 7.5), (0, 8.2, 9.6), (1, 10.2, 13.4)])
    mix = stage.microphone(np.random.default_rng(3), None)
    for name, moving_s in (("p0", [(5, 6.6), (11.5, 12.4)]), ("p1", [(1.6, 2.2)]), ("wide", [(0, 14)])):
        film(tmp_path / f"{name}.mp4", 0, 14, mix, rate=8, place=len(moving_s) + len(name), moving_s=moving_s)
    result = Multicam(cameras=[tmp_path], wide="wide", max_shot=5).run()
    assert on_screen(result.timeline, 0, 14) == {"wide"}
    assert any("neither sound nor movement tells who speaks" in warning for warning in result.warnings)


def test_a_wide_camera_that_rolls_a_little_late_still_opens_and_closes(tmp_path):
    stage, rng = staged(12, [(0, 2, 6), (1, 6.5, 10)]), np.random.default_rng(5)
    for who in (0, 1):
        film(tmp_path / f"p{who}.mp4", 0, 12, stage.microphone(rng, who), rate=5, place=1 + who)
    film(tmp_path / "wide.mp4", 0.4, 11.6, stage.microphone(rng, None), rate=5, framing=WIDE)
    timeline = Multicam(cameras=[tmp_path], rate=25).run().timeline
    shots = items(timeline.tracks[0])
    assert [item.camera for item in shots] == ["wide", "p0", "p1", "wide"]
    assert (shots[0].start_s, shots[1].source_s - shots[1].start_s) == pytest.approx((0, 0.4), abs=0.11)
    assert any("starts with the wide camera" in line for line in timeline.metadata["filmgpt"]["summary"])


def test_natural_reactions_show_the_listener_and_a_model_without_weights_for_talk_cuts_alike(talk, tmp_path):
    def listener_s(timeline):
        alone = [("bob", 2, 8), ("ann", 8.5, 13), ("bob", 13.5, 17), ("ann", 21.5, 25), ("bob", 28, 30.5)]
        shots = items(timeline.tracks[0])
        return sum(
            max(0, min(i.end_s, b) - max(i.start_s, a)) for i in shots for c, a, b in alone if i.camera == c
        )

    natural = cut(talk, reactions="natural")
    assert listener_s(cut(talk, reactions="off")) < 0.2 and listener_s(natural) > 1
    old = shutil.copytree(BUNDLED, tmp_path / "old", ignore=shutil.ignore_patterns(CONVERSATION))
    description = yaml.safe_load((old / DESCRIPTION).read_text())
    del description["weights"]
    (old / DESCRIPTION).write_text(yaml.safe_dump(description | {"format": 1}, sort_keys=False))
    assert lengths_s(cut(talk, reactions="natural", model=old)) == lengths_s(natural)


def test_subtitles_beside_any_camera_move_cuts_and_a_flight_log_does_not(talk, tmp_path):
    event, reporter = shutil.copytree(talk / "event", tmp_path / "event"), QuietReporter()

    def cuts_s(name, spans_s, late_s=0.0):
        sentences = [Sentence(a - late_s, b - late_s, (Word("Indeed.", a, b),)) for a, b in spans_s]
        (event / name).write_text(as_srt(sentences))
        job = Multicam(cameras=[event], reactions="natural", pace=2, speech_model="/nowhere")
        timeline = job.run(reporter).timeline
        (event / name).unlink()
        return lengths_s(timeline)

    spans_s = [(2, 4), (4, 6.5), (6.5, 8), (8.5, 10.5), (10.5, 13), (13.5, 17), (21.5, 23.5), (23.5, 30.5)]
    without = lengths_s(cut(talk, reactions="natural", pace=2))
    assert cuts_s("ann.srt", spans_s) == pytest.approx(cuts_s("bob.srt", spans_s, late_s=1.2), abs=0.1)
    assert cuts_s("ann.srt", spans_s) != without
    assert cuts_s("room.srt", [(18, 19), (19, 20), (20, 21)]) == without
    assert any("did without" in warning and "room.srt" in warning for warning in reporter.warnings)
