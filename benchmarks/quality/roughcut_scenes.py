"""Scenes for two, each cut from four takes with slates, of which two have a fluffed line."""

from collections import Counter
from pathlib import Path

import click
import numpy as np
from pydantic import TypeAdapter

from benchmarks.quality.roughcut import TEXTS
from otio_filmgpt import Roughcut
from otio_filmgpt.footage.transcripts import DEFAULT_SPEECH_MODEL
from tests.support.scenes import NAMES, Filmed, faults, film, placed, screenplay
from tests.support.timelines import Quiet

_TAKES = TypeAdapter(dict[str, Filmed])
_VOICES = {"tuning": ("piper:ljspeech", "en-us", "en-us"), "test": ("en-us+f3", "piper:john", "en-gb-x-rp")}


def shoot(folder: Path, lines: list[str], split: str, number: int) -> dict[str, Filmed]:
    """In every other scene both people are on the microphone, so only the picture says whose single it is."""
    if not (truth := folder / "truth.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        rng, takes = np.random.default_rng(number), {}
        fluffs = rng.permutation(np.array([None, None, *rng.integers(len(lines), size=2)]))
        for take, person in enumerate([None, *sorted([0, 1, int(rng.integers(2))])]):
            how = {"off_mic_db": 9 * (number % 2), "fluffs": fluffs[take], "place": number}
            path = folder / f"C{take:04}.mp4"
            takes[path.name] = film(path, lines, _VOICES[split], person, 4 * number + take, **how)
        (folder / "script.txt").write_text(screenplay(lines), "utf-8")
        truth.write_bytes(_TAKES.dump_json(takes))
    return _TAKES.validate_json(truth.read_bytes())


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--split", type=click.Choice(list(TEXTS)), default="test")
@click.option("--speech-model", default=DEFAULT_SPEECH_MODEL)
def main(folder: Path, split: str, speech_model: str) -> None:
    counts, wrong = Counter[str](), Counter[str]()
    for number, text in enumerate(TEXTS[split]["scenes"], 100 * (split == "test")):
        own, lines = folder.absolute() / f"scene_{number}", text.split(" | ")
        takes = shoot(own, lines, split, number)
        job = Roughcut(
            sources=[own], script=own / "script.txt", speech_model=speech_model, output=own / "cut.otio"
        )
        timeline = job.run(Quiet()).timeline
        found, shots = faults(timeline, takes, len(lines)), placed(timeline.video_tracks()[0])
        said = [line.split(": ") for line in list(timeline.metadata["filmgpt"]["summary"])[:-1]]
        whose = {name: who.split()[-1] for who, names in said for name in names.split(", ")}
        known = sum(
            whose.get(n) == ("everyone" if t.person is None else NAMES[t.person]) for n, t in takes.items()
        )
        used = {name for name, *_ in shots}
        wrong.update(found)
        counts.update(scenes=1, right=not found, takes=len(takes), known=known, shots=len(shots))
        counts.update(loyal=len(used) == len({takes[name].person for name in used}))
        click.echo(f"{own.name}: {len(shots)} shots, {known} takes known {', '.join(found)}")
    click.echo(
        f"scenes with no fault {counts['right']}/{counts['scenes']} {dict(wrong)}; "
        f"one take of each set-up {counts['loyal']}; "
        f"takes whose subject is known {counts['known']}/{counts['takes']}; "
        f"{counts['shots']} shots"
    )


if __name__ == "__main__":
    main()
