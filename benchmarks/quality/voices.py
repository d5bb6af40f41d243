"""Measure hearing: `python -m benchmarks.quality.voices detectors DATA FOLDER`, or `words DATA FOLDER`.

Thresholds were chosen on other sentences and voices, the meetings named trn, and the music. One fault was
found with Piper's LJSpeech voice, on other sentences, and the radio interview's pauses were looked at.
"""

import csv
import pickle
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
from numpy.typing import NDArray

from otio_filmgpt import Transcribe
from otio_filmgpt.analysis.speech.transcript import Span, Transcript, Utterance, Word
from otio_filmgpt.analysis.speech.voice import TICK_HZ, Contour, measure, phrases, pitched, words
from otio_filmgpt.footage.transcripts import DEFAULT_SPEECH_MODEL
from otio_filmgpt.media.sound import probe_sound, sound_blocks
from tests.support.voices import RATE_HZ, Talk, in_room, talk

DETECTORS: dict[str, Callable[[Contour], NDArray[np.bool_]]] = {
    "level and pitch": pitched,
    "Silero alone": lambda sound: sound.speech > 0.5,
    "shipped": words,
}
_Labelled = tuple[NDArray[np.float32], list[Span]]  # a sound, and where it is speech
FILLERS = ("um", "uh", "er", "hmm")
_FILLER = re.compile(r"u+[hm]+|e+r+m*|h+m+|m+|a+h+|e+h+")
LINES = """My uncle drove the last bus through the village.
The kitchen is the only warm room in the house.
We painted the doors blue because it was cheap.
Nobody expected the concert to sell out so quickly.
A good carpenter measures everything at least twice.
She taught herself to swim in the canal.
The museum closes early during the winter months.
I spent my first wages on a pair of boots.
They carried the piano up the hill in the rain.
Our customers notice when we change the smallest thing.
The doctor told me to find a quieter job.
It was dark by the time we reached the border.
He never spoke about the war to any of us.
The market used to stretch all the way to the church.
You can tell a lot about people from their shoes.
We borrowed a camera and filmed the whole journey.
The island has more sheep than it has people.
My daughter wants to study the weather.
After the fire we had to begin again from nothing.
The machine is older than anyone who works here.
I still get nervous before the curtain goes up.
Somebody left a basket of eggs outside the gate.
The map showed a lake that was no longer there.
We listen to the radio while the cheese is cooling.
Her letters arrived every week without fail.
The team lost every match in its first season.
Most of these trees were planted by my grandmother.
It is easier to mend a sail than to make one.
The new owners have promised to keep the garden open.
I remember the smell of paper in the print room.
When the tide goes out you can walk to the castle.
The students built the telescope in their spare time.
We never found out who paid for the repairs.
A stranger showed me how to hold the brush.
The night train gets in just before the sun comes up.
That was the moment when I knew we would stay.""".splitlines()
ROOMS = (("piper:ljspeech", 25, 0.3), ("piper:cori", 12, 0.5))  # voice, dB above the noise, and echo


def made_talks(folder: Path) -> dict[Path, Talk]:
    """Five minutes for each voice, with retakes, false starts and fillers. They are made only once."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (kept := folder / "talks.pickle").exists():
        made = [
            talk(_script(np.random.default_rng(seed)), voice, snr_db=snr_db, echo=echo, seed=seed)
            for seed, (voice, snr_db, echo) in enumerate(ROOMS, 10)
        ]
        kept.write_bytes(pickle.dumps({each.write(folder / f"{n}.wav"): each for n, each in enumerate(made)}))
    return pickle.loads(kept.read_bytes())


def _script(rng: np.random.Generator) -> Iterator[str | float]:
    for line in rng.permutation(LINES).tolist():
        start = " ".join(line.split()[: rng.integers(2, 6)]) + ","
        before = ([], [line], [line, line], [start], [start, line])[rng.integers(5)]
        for phrase in [f"{rng.choice(FILLERS)},"] * (rng.random() < 0.5) + before + [line]:
            yield from (phrase, float(rng.uniform(0.3, 1.3)))


def plain(said: Sequence[Word] | str) -> list[str]:
    """Words without case, punctuation or fillers, in one spelling."""
    text = said if isinstance(said, str) else " ".join(word.text for word in said)
    found = re.findall(r"[\w']+", text.lower().replace("bour", "bor"))
    return [word for word in found if not _FILLER.fullmatch(word)]


def errors(true: Sequence[str], heard: Sequence[str]) -> int:
    """The fewest words to change, add or drop."""
    row = list(range(len(heard) + 1))
    for number, word in enumerate(true, 1):
        above, row = row, [number]
        for at, other in enumerate(heard):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[-1] + 1))
    return row[-1]


def _sound(path: Path) -> NDArray[np.float32]:
    return np.concatenate(list(sound_blocks(probe_sound(path))))


def _during(transcript: Transcript, true: Utterance) -> list[Utterance]:
    return [each for each in transcript.utterances if each.start_s < true.end_s and each.end_s > true.start_s]


def _tally(talks: dict[Path, Talk], found: dict[Path, Transcript]) -> str:
    count = Counter[str]()
    for path, said in talks.items():
        count["errors"] += errors(true := plain(said.transcript.words), plain(found[path].words))
        count["words"] += len(true)
        texts = [plain(each.words) for each in said.utterances]
        for each, text, before, after in zip(
            said.utterances, texts, [[], *texts], [*texts[1:], []], strict=False
        ):
            its = _during(found[path], each)
            heard = [word for utterance in its for word in utterance.words]
            is_apart = all(len(_during(said.transcript, utterance)) == 1 for utterance in its)
            if not text:
                count.update(fillers=1, apart=bool(its) and is_apart, misheard=bool(plain(heard)))
                count["written"] += bool(heard) and not plain(heard)
            elif text[:2] in (before[:2], after[:2]):
                count.update(attempts=1, own=is_apart and errors(text, plain(heard)) <= len(text) / 3)
    return (
        f"{count['errors'] / count['words']:.1%} of {count['words']} words wrong; {count['own']} of "
        f"{count['attempts']} attempts apart, with their own words; of {count['fillers']} fillers, "
        f"{count['apart']} apart, {count['written']} written as fillers and {count['misheard']} as words"
    )


def _retaken(data: Path, folder: Path, model: str) -> dict[Path, Talk]:
    """Real speech in which each utterance is played twice. The truth is what was heard in the original."""
    sources = [data / "speech" / name for name in ("radio_interview.mp3", "pauses.mp4")]
    talks = {}
    for path, transcript in Transcribe(sources=sources, speech_model=model).run().items():
        sound, script = _sound(path), list[object]()
        for each in (each for each in transcript.utterances if len(each.words) > 1):
            script += [(sound[round(each.start_s * RATE_HZ) : round(each.end_s * RATE_HZ)], each.text)] * 2
        said = talk(script, pause_s=0.5, snr_db=35, echo=0)
        talks[said.write(folder / f"retaken_{path.stem}.wav")] = said
    return talks


@click.group()
def main() -> None:
    pass


_FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@main.command()
@click.argument("data", type=_FOLDER)
@click.argument("folder", type=_FOLDER)
def detectors(data: Path, folder: Path) -> None:
    """The meetings' turns run through short pauses, so there each detector's are bridged too."""
    meetings, talks = data / "speech" / "meetings", made_talks(folder).values()
    turns = list(csv.DictReader((meetings / "turns.tsv").read_text("utf-8").splitlines(), delimiter="\t"))

    def meeting(path: Path) -> _Labelled:
        its = ((float(row["start_s"]), float(row["length_s"])) for row in turns if row["file"] == path.name)
        return _sound(path), [(start_s, start_s + length_s) for start_s, length_s in its]

    groups: dict[str, list[_Labelled]] = {
        "meetings, held out": [meeting(path) for path in meetings.glob("*.opus") if "trn" not in path.name],
        "meetings, tuned on": [meeting(path) for path in meetings.glob("trn*.opus")],
        "made voices": [(t.sound, [(each.start_s, each.end_s) for each in t.utterances]) for t in talks],
    } | {f"music, {path.stem}": [(_sound(path), [])] for path in sorted((data / "music").glob("*.ogg"))}
    for group, sounds in groups.items():
        contours = [measure(np.array_split(sound, len(sound) // RATE_HZ)) for sound, _ in sounds]
        truths = [np.zeros(len(contour.speech), bool) for contour in contours]
        for truth, (_, spans_s) in zip(truths, sounds, strict=True):
            for start_s, end_s in spans_s:
                truth[round(start_s * TICK_HZ) : round(end_s * TICK_HZ)] = True
        true = np.concatenate(truths)
        print(f"{group}: {true.sum() / TICK_HZ:.0f} s of speech, {(~true).sum() / TICK_HZ:.0f} s without")
        for name, detect in DETECTORS.items():
            found = np.concatenate([phrases(detect(c)) if "meet" in group else detect(c) for c in contours])
            missed = (true & ~found).sum() / max(1, true.sum())
            print(f"  {name}: {missed:.1%} missed, {found[~true].mean():.1%} of the rest taken for speech")


@main.command("words")
@click.argument("data", type=_FOLDER)
@click.argument("folder", type=_FOLDER)
@click.option("--model", default=DEFAULT_SPEECH_MODEL)
@click.option("--once", is_flag=True, help="The baseline: nothing is heard a second time.")
def heard_words(data: Path, folder: Path, model: str, once: bool) -> None:
    groups = {"made voices": made_talks(folder), "real speech, played twice": _retaken(data, folder, model)}
    tunes = [data / "music" / name for name in ("hungarian_dance.ogg", "vibe_ace.ogg")]
    rooms = [Talk(in_room(np.zeros(60 * RATE_HZ), db), ()).write(folder / f"room_{db}.wav") for db in (0, 40)]
    with ExitStack() as stack:
        if once:
            stack.enter_context(
                patch("otio_filmgpt.analysis.speech.recognition._letters", return_value=10**6)
            )
            stack.enter_context(patch("otio_filmgpt.footage.transcripts._VERSION", "once"))
        sources = [*(path for talks in groups.values() for path in talks), *tunes, *rooms]
        found = Transcribe(sources=sources, speech_model=model).run()
    for group, talks in groups.items():
        print(f"{group}: {_tally(talks, found)}")
    print(
        f"instrumental music and empty rooms: {sum(len(found[path].words) for path in tunes + rooms)} words"
    )


if __name__ == "__main__":
    main()
