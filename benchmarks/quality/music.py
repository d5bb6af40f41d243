"""Measure cuts to music: `python -m benchmarks.quality.music built FOLDER`, or `recorded SONGS`."""

import re
from collections import Counter
from pathlib import Path

import click
import numpy as np
import opentimelineio as otio

from otio_filmgpt import Assemble, Reporter
from otio_filmgpt.analysis.music.beats import bass_level, beat_times_s
from otio_filmgpt.analysis.speech.voice import measure
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ, probe_sound, sound_blocks
from tests.support.footage import make_take
from tests.support.shoots import rows, unbroken_frames
from tests.support.songs import play

RATE = 25
NEAR_S = 2 / RATE


def score(folder: Path) -> str:
    (tempo,) = set(re.findall(rb"\xff\x51\x03(...)", (folder / "notes.mid").read_bytes(), re.DOTALL))
    period_s = int.from_bytes(tempo) / 1e6
    stems = [
        np.concatenate(list(sound_blocks(probe_sound(folder / name)))) for name in ("song.ogg", "guitar.ogg")
    ]
    mix = np.sum([stem[: min(map(len, stems))] for stem in stems], axis=0)
    blocks = np.array_split(mix, len(mix) // SAMPLE_RATE_HZ)
    found_s = beat_times_s(measure(blocks), bass_level(blocks))
    away_s = np.abs((found_s + period_s / 2) % period_s - period_s / 2)
    gaps_s = np.diff(found_s)
    covered = gaps_s[gaps_s < 1.5].sum() * SAMPLE_RATE_HZ / len(mix)
    return (
        f"{folder.name}: {60 / period_s:.0f} a minute; {len(found_s)} beats over {covered:.0%} of the song; "
        f"{(away_s <= NEAR_S).sum()} near a true beat (chance {2 * NEAR_S / period_s:.0%}), "
        f"{((away_s > NEAR_S) & (period_s / 2 - away_s <= NEAR_S)).sum()} midway between two"
    )


class Quiet(Reporter):
    def show(self, warning: str) -> None:
        pass


def cut(sources: Path, **options: object) -> otio.schema.Timeline:
    return Assemble.parse({"sources": [sources], "rate": RATE, **options}).run(Quiet()).timeline


def pool(folder: Path, takes: int, seconds: int, rate: int) -> Path:
    folder.mkdir(exist_ok=True)
    for place in range(takes):
        if not (path := folder / f"{place}.mp4").exists():
            make_take(path, seconds, rate, place=place)
    return folder


def music(folder: Path, first_seed: int) -> str:
    footage, songs = pool(folder / "long", 14, 12, 5), 12
    near: Counter[tuple[str, str, bool]] = Counter()
    lengths_s: dict[str, list[float]] = {"quiet": [], "loud": []}
    ends = 0
    for seed in range(first_seed, first_seed + songs):
        rng = np.random.default_rng(seed)
        intro_s, (slow, fast), gains = rng.uniform(5, 12), rng.uniform(70, 170, 2), rng.permutation([0.3, 1])
        song = play(intro_s, [(25, slow, gains[0]), (25, fast, gains[1])], seed)
        frames = int((intro_s + 50) * RATE)
        edits = {
            "music": cut(footage, music=song.write(folder / "song.wav"), seed=seed),
            "plain": cut(footage, duration=frames / RATE, seed=seed),
        }
        ends += unbroken_frames(edits["music"]) == frames
        for name, timeline in edits.items():
            for row in rows(timeline)[1:]:
                part = int(np.searchsorted([intro_s - 0.1, intro_s + 25], row.at / RATE))
                is_near = bool(np.abs(song.beats_s * RATE - row.at).min() <= 2)
                near[name, ("intro", "first tempo", "second tempo")[part], is_near] += 1
                if name == "music" and part:
                    lengths_s["loud" if gains[part - 1] == 1 else "quiet"].append(row.frames / RATE)
    lines = [
        f"{name}, {part}: {near[name, part, True]} of {near[name, part, True] + near[name, part, False]} cuts"
        for name in ("music", "plain")
        for part in ("intro", "first tempo", "second tempo")
    ]
    medians = ", ".join(f"{name} {np.median(each):.2f} s" for name, each in lengths_s.items())
    return "\n".join([*lines, f"{ends} of {songs} pictures end with the song; median shot {medians}"])


@click.command()
@click.argument("part", type=click.Choice(["built", "recorded"]))
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
def main(part: str, folder: Path) -> None:
    if part == "built":
        folder.mkdir(parents=True, exist_ok=True)
        print(music(folder, 1000))
    else:
        for notes in sorted(folder.rglob("notes.mid")):
            print(score(notes.parent))


if __name__ == "__main__":
    main()
