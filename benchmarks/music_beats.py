"""Score the beat finder on recorded songs: `python -m benchmarks.music_beats FOLDER`.

FOLDER holds songs as Frets on Fire keeps them: `song.ogg` and `guitar.ogg`, which are mixed, and
`notes.mid`, whose one tempo gives the true beats. Debian's `fretsonfire-songs-*` packages have eight.
"""

import re
from pathlib import Path

import click
import numpy as np

from otio_filmgpt.analysis.music.beats import bass_level, beat_times_s
from otio_filmgpt.analysis.speech.voice import measure
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ, probe_sound, sound_blocks

NEAR_S = 2 / 25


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


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def main(folder: Path) -> None:
    for notes in sorted(folder.rglob("notes.mid")):
        print(score(notes.parent))


if __name__ == "__main__":
    main()
