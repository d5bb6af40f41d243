"""Multi-camera figures on staged events: `python -m benchmarks.multicam talk|music|sync|hour FOLDER`.

Events are built in FOLDER and kept there. The switcher was tuned on other seeds and voices.
"""

import os
import pickle
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import click
import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray

from benchmarks.multicam_staging import conversation, looped_camera, voice
from otio_filmgpt.analysis.speech.voice import TICK_HZ, measure
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import QuietReporter
from otio_filmgpt.footage.listening import index_sound
from otio_filmgpt.jobs.multicam.job import Multicam
from otio_filmgpt.media.probe import probe
from otio_filmgpt.media.sound import sound_blocks
from otio_filmgpt.model.folder import Model
from tests.support.multicam_events import CLOSE, RATE_HZ, WIDE, Stage, items, recorded
from tests.support.songs import play

Shots = list[tuple[str, float, float]]  # camera, start, end
Truth = TypeVar("Truth")
SEED = int(os.environ.get("SEED", "1000"))
# Voices, bleed and noise in dB, seconds of echo, and whether there is a wide camera.
TALKS = [
    (["piper:john", "piper:ljspeech"], -10, -55, 0.5, True),
    (["en-us+m7", "en-gb-x-rp+f5", "en-029+m1"], -7, -50, 0.6, True),
    (["en-gb-x-gbclan+m4", "en-us+f1"], -14, -46, 0.3, False),
]
TALK_S, SONG_S, HOUR_S = 200, 90, 3600


def kept(folder: Path, build: Callable[[], Truth]) -> Truth:
    if not (folder / "truth.pickle").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "truth.pickle").write_bytes(pickle.dumps(build()))
    return pickle.loads((folder / "truth.pickle").read_bytes())


def cut(*cameras: Path, **options: Any) -> otio.schema.Timeline:
    return Multicam(cameras=list(cameras), **options).run(QuietReporter()).timeline


def shots_of(timeline: otio.schema.Timeline) -> Shots:
    shots = (list(clips) for _, clips in groupby(items(timeline.tracks[0]), lambda item: item.camera))
    return [(clips[0].camera, clips[0].start_s, clips[-1].end_s) for clips in shots]


def loudest_microphone(folder: Path, timeline: otio.schema.Timeline, level_gains: bool) -> Shots:
    """The baseline: the close camera that is loudest over 0.3 s, held for a second. It is given the sync."""
    rows = {row["name"]: row for row in timeline.metadata["filmgpt"]["sync"] if row["name"] != "wide"}
    power = np.zeros((len(rows), round(timeline.duration().to_seconds() * TICK_HZ)))
    for line, (name, row) in zip(power, rows.items(), strict=True):
        own = 10 ** (measure(sound_blocks(probe(next(folder.glob(f"{name}.*"))))).level_db / 10)
        part = line[round(row["offset_s"] * TICK_HZ) :][: len(own)]
        part += np.convolve(own / (np.percentile(own, 98) if level_gains else 1), np.ones(30), "same")[
            : len(part)
        ]
    cuts = [(0, 0)]
    for tick in np.flatnonzero(power.max(axis=0) > power.max() / 1000):
        if (camera := int(power[:, tick].argmax())) != cuts[-1][0] and tick - cuts[-1][1] >= TICK_HZ:
            cuts.append((camera, int(tick)))
    ends = [*(tick for _, tick in cuts[1:]), power.shape[1]]
    return [(list(rows)[c], tick / TICK_HZ, end / TICK_HZ) for (c, tick), end in zip(cuts, ends, strict=True)]


def score_talk(stage: Stage, shots: Shots) -> Counter[str]:
    """Counts, in ticks or in events. Person n's close-up is the camera `pn`."""
    ticks = round(stage.seconds * TICK_HZ)
    speaking, close = np.zeros((2, stage.people, ticks), bool)
    wide = np.zeros(ticks, bool)
    for who, start_s, end_s in stage.turns:
        speaking[who, round(start_s * TICK_HZ) : round(end_s * TICK_HZ)] = True
    for camera, start_s, end_s in shots:
        row = wide if camera == "wide" else close[int(camera[1:])]
        row[round(start_s * TICK_HZ) : round(end_s * TICK_HZ)] = True
    speech, in_close_up = speaking.sum(axis=0) > 0, (speaking & close).any(axis=0)
    return Counter(
        speech=int(speech.sum()),
        on_screen=int((in_close_up | speech & wide).sum()),
        close_up=int(in_close_up.sum()),
        interjections=len(stage.interjections),
        taken=sum(
            any(camera == f"p{who}" and start_s - 0.5 < cut_s < end_s + 0.5 for camera, cut_s, _ in shots)
            for who, start_s, end_s in stage.interjections
        ),
        cuts=len(shots) - 1,
        in_pauses=sum(not speech[min(round(cut_s * TICK_HZ), ticks - 1)] for _, cut_s, _ in shots[1:]),
    )


def talk_line(name: str, count: Counter[str]) -> str:
    return (
        f"{name}: of {count['speech'] / TICK_HZ:.0f} s of speech {count['on_screen'] / count['speech']:.1%} "
        f"on screen, {count['close_up'] / count['speech']:.1%} in close-up; cuts to {count['taken']} of "
        f"{count['interjections']} interjections; {count['in_pauses']} of {count['cuts']} cuts in pauses"
    )


def stage_talk(folder: Path, number: int) -> Stage:
    names, bleed_db, noise_db, echo_s, has_wide = TALKS[number]
    rng = np.random.default_rng(SEED + number)
    stage = conversation(rng, TALK_S, list(map(voice, names)), 20)
    for who in [*range(stage.people), *[None] * has_wide]:
        sound = stage.microphone(rng, who, rng.uniform(-14, 6), bleed_db, noise_db, echo_s)
        sound = recorded(sound, rng.uniform(0, 1.5) * (who != 0), TALK_S)
        name, place, framing = ("wide", 9, WIDE) if who is None else (f"p{who}", 6 + who, CLOSE)
        looped_camera(folder / f"{name}.mov", sound, place, framing)
    return stage


def talk(root: Path) -> None:
    totals: dict[str, Counter[str]] = {}
    for number, (names, *_) in enumerate(TALKS):
        folder = root / f"talk_{number}"
        stage = kept(folder, lambda: stage_talk(folder, number))  # noqa: B023
        timeline = cut(folder)
        # The cut may start with the wide camera, a moment after the event does.
        late_s = next(i.source_s - i.start_s for i in items(timeline.tracks[0]) if i.camera == "p0")
        own = [(camera, start_s + late_s, end_s + late_s) for camera, start_s, end_s in shots_of(timeline)]
        print(talk_line(" and ".join(names), score_talk(stage, own)))
        for name, shots in {
            "FilmGPT": own,
            "loudest microphone": loudest_microphone(folder, timeline, False),
            "loudest, gains levelled": loudest_microphone(folder, timeline, True),
        }.items():
            totals[name] = totals.get(name, Counter()) + score_talk(stage, shots)
    print(*(talk_line(*total) for total in totals.items()), sep="\n")


def stage_song(folder: Path, number: int) -> NDArray[np.float64]:
    rng = np.random.default_rng(SEED + 20 + number)
    tempos = rng.uniform(75, 160) * np.array([1, rng.choice([1, 1.15])])
    song = play(0.5, [(SONG_S / 2, tempos[0], 0.6), (SONG_S / 2, tempos[1], 1)], SEED + number)
    stage = Stage(SONG_S, 1)
    stage.say(0, 0, song.samples)
    for camera in range(3):
        sound = stage.microphone(rng, None, rng.uniform(-8, 4), -6, -45, 0.8)
        sound = recorded(sound, rng.uniform(0, 4) * camera, SONG_S)
        looped_camera(folder / f"p{camera}.mov", sound, 6 + camera, CLOSE if camera else WIDE)
    return song.beats_s


def music(root: Path) -> None:
    errors_s: dict[str, list[float]] = {"FilmGPT": [], "loudest microphone": []}
    for number in range(4):
        folder = root / f"song_{number}"
        beats_s, timeline = kept(folder, lambda: stage_song(folder, number)), cut(folder)  # noqa: B023
        for name, shots in zip(
            errors_s, [shots_of(timeline), loudest_microphone(folder, timeline, True)], strict=True
        ):
            errors_s[name] += [np.abs(beats_s - start_s).min() for _, start_s, _ in shots[1:]]
    for name, own_s in errors_s.items():
        print(f"{name}: {np.mean(np.array(own_s) <= 2 / 25):.1%} of {len(own_s)} cuts are on a beat")


def sync(root: Path) -> None:
    """Cameras of different events, which `talk` and `music` have built, must be refused."""
    folders = sorted(folder for pattern in ("talk_*", "song_*") for folder in root.glob(pattern))
    pairs = [(a / "p0.mov", b / "p1.mov") for a in folders for b in folders if a != b]
    refused = 0
    for pair in pairs:
        try:
            cut(*pair)
        except FilmGPTError as error:
            refused += "cannot sync" in str(error)
    print(f"{refused} of {len(pairs)} unrelated pairs were refused")


def stage_hour(folder: Path) -> tuple[Stage, dict[str, tuple[float, float]]]:
    rng = np.random.default_rng(SEED + 30)
    stage = conversation(rng, HOUR_S + 20, [voice("en-gb+m6"), voice("en-us+f5")], 100)
    clocks = {"p0": (0.0, 0.0), "p1": (rng.uniform(2, 9), 50.0), "wide": (rng.uniform(2, 9), -50.0)}
    for who, (name, (start_s, drift_ppm)) in zip((0, 1, None), clocks.items(), strict=True):
        sound = stage.microphone(rng, who, rng.uniform(-12, 6))
        sound = recorded(sound, start_s, start_s + HOUR_S, drift_ppm)[: HOUR_S * RATE_HZ]
        looped_camera(
            folder / f"{name}.mov", sound, 9 if who is None else 6 + who, WIDE if who is None else CLOSE
        )
    stage.dry = stage.dry[:, :0]
    return stage, clocks


def hour(root: Path) -> None:
    folder, output = root / "hour", root / "hour.otio"
    is_new = not (folder / "truth.pickle").exists()
    stage, clocks = kept(folder, lambda: stage_hour(folder))
    index_sound([probe(folder / f"{name}.mov") for name in clocks], [], Model(), QuietReporter())
    if is_new:  # a child's peak memory would count this process's
        sys.exit("The event is built. Run this again to cut it.")
    start_s = time.monotonic()
    command = [sys.executable, "-m", "otio_filmgpt", "multicam", str(folder), "-o", str(output)]
    usage = os.wait4(subprocess.Popen(command).pid, 0)[2]
    print(
        f"cut in {time.monotonic() - start_s:.1f} s, with {usage.ru_utime + usage.ru_stime:.1f} s of CPU and "
        f"{usage.ru_maxrss / 1024:.0f} MB, at a load of {os.getloadavg()[0]:.1f}"
    )
    timeline = otio.adapters.read_from_file(str(output))
    for kind, tracks in (("picture", timeline.video_tracks()), ("sound", timeline.audio_tracks())):
        errors_s = [
            clocks[item.path.stem][0]
            + (item.source_s + into_s) / (1 + clocks[item.path.stem][1] * 1e-6)
            - item.start_s
            - into_s
            for track in tracks
            for item in items(track)
            for into_s in (0, item.end_s - item.start_s)
        ]
        print(f"{kind}: {len(errors_s) // 2} clips, at worst {25 * np.abs(errors_s).max():.2f} frames out")
    print(talk_line("the hour", score_talk(stage, shots_of(timeline))))


_PARTS = {part.__name__: part for part in (talk, music, sync, hour)}


@click.command()
@click.argument("part", type=click.Choice(list(_PARTS)))
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
def main(part: str, folder: Path) -> None:
    os.environ.setdefault("FILMGPT_CACHE", str(folder / "cache"))
    _PARTS[part](folder)


if __name__ == "__main__":
    main()
