"""Cuts of real timings: `python -m benchmarks.quality.conversation PART DATA FOLDER`.

Events are built in FOLDER and kept there. Their voices are synthetic, and reach the job through staged
microphones with bleed, echo and noise.
"""

import csv
import lzma
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from fractions import Fraction
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import click
import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray

from benchmarks.multicam import Shots, shots_of
from benchmarks.multicam_staging import looped_camera
from otio_filmgpt.analysis.speech.transcript import Sentence, Word
from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.analysis.speech.writers import as_srt
from otio_filmgpt.cli.model_commands import Train
from otio_filmgpt.cli.run.record import QuietReporter
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.jobs.multicam.job import Multicam
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.talk import Phrase, Talk
from otio_filmgpt_export.corpus.conversations import Part, episodes
from otio_filmgpt_export.evaluation.conversation import before_each_speaker, f1
from otio_filmgpt_export.evaluation.edits import uniform
from tests.support.multicam_events import CLOSE, RATE_HZ, WIDE, Stage, film, syllables
from tests.support.shows import directed, write_show

CAMERAS = 4
MEETING_S = 120


def seated(talk: Talk) -> Talk:
    """The cast shared among the close cameras, with those who answer each other seldom on one."""
    order = [phrase.person for phrase in sorted(talk.phrases, key=lambda phrase: phrase.start_s)]
    answers, seats = Counter(map(frozenset, pairwise(order))), dict[int, int]()
    for who, _ in Counter(order).most_common():
        clashes = [
            sum(answers[frozenset((who, o))] + 0.01 for o in seats if seats[o] == s) for s in range(CAMERAS)
        ]
        seats[who] = int(np.argmin(clashes))
    return Talk([phrase._replace(person=seats[phrase.person]) for phrase in talk.phrases], talk.seconds)


def stage(folder: Path, talk: Talk, one_mix: bool = False, moving: Talk | None = None) -> Path:
    """Person n is on the camera `pn`. Their picture moves only when `moving` has them speak."""
    if (folder / "wide.mov").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    rng, room = np.random.default_rng(0), Stage(talk.seconds, len(talk.speaking()))
    for who in range(room.people):
        voice = syllables(rng, 40, 110 + 35 * who)
        for start, end in runs(talk.speaking()[who]):
            first, count = rng.integers(len(voice)), (end - start) * RATE_HZ // TICK_HZ
            room.say(who, start / TICK_HZ, voice.take(first + np.arange(count), mode="wrap"))
    mix = room.microphone(rng, None)
    for camera in [*range(room.people), None]:
        sound = mix if one_mix or camera is None else room.microphone(rng, camera, rng.uniform(-10, 4))
        name, place, framing = ("wide", 9, WIDE) if camera is None else (f"p{camera}", 4 + camera, CLOSE)
        if moving and camera is not None:
            spans_s = [(a, b) for who, a, b in moving.phrases if who == camera]
            film(folder / f"{name}.mov", 0, talk.seconds, sound, rate=5, place=place, moving_s=spans_s)
        else:
            looped_camera(folder / f"{name}.mov", sound, place, framing)
    return folder


def subtitles(talk: Talk) -> str:
    """A cue for each sentence. The data has the times of words but not their text, so each is "la"."""
    sentences, words, ends_s = [], list[Word](), set(talk.sentence_ends_s)
    for _, start_s, end_s in talk.phrases:
        words.append(Word("la." if end_s in ends_s else "la", start_s, end_s))
        if end_s in ends_s:
            sentences.append(Sentence(words[0].start_s, end_s, tuple(words)))
            words = []
    return as_srt(sentences)


def cut(folder: Path, model: Model | None = None, **options: Any) -> tuple[Shots, list[str]]:
    reporter, job = (
        QuietReporter(),
        Multicam(cameras=[folder], sync="start", rate=Fraction(25), wide="wide", **options),
    )
    timeline: otio.schema.Timeline = job.cut(model or Model(), reporter).timeline
    return shots_of(timeline), reporter.warnings


def cuts_of(shots: Shots) -> NDArray[np.float64]:
    return np.array([start_s for _, start_s, _ in shots[1:]])


def shares(talks: Sequence[Talk], cuts: Sequence[Shots]) -> str:
    speech = shown = wide = total = 0
    for talk, shots in zip(talks, cuts, strict=True):
        speaking = talk.speaking(CAMERAS)
        for camera, start_s, end_s in shots:
            part = speaking[:, round(start_s * TICK_HZ) : round(end_s * TICK_HZ)]
            speech, total = speech + part.any(axis=0).sum(), total + part.shape[1]
            shown += part.any(axis=0).sum() if camera == "wide" else part[int(camera[1:])].sum()
            wide += part.shape[1] * (camera == "wide")
    lengths_s = [end_s - start_s for shots in cuts for _, start_s, end_s in shots]
    return (
        f"{len(lengths_s)} shots of {np.median(lengths_s):.1f} s, {wide / total:.1%} wide, "
        f"speaker on screen for {shown / speech:.1%} of {speech / TICK_HZ:.0f} s"
    )


def sitcom(data: Path, root: Path, part: Part, count: int) -> None:
    shows = list(islice(episodes(data, part), 0, 48, 48 // count))
    talks, real_s = [seated(show.talk) for show in shows], [show.cuts_s for show in shows]
    folders = [stage(root / show.name, talk) for show, talk in zip(shows, talks, strict=True)]
    pace_s = float(np.median(np.concatenate([np.diff(each) for each in real_s])))
    baseline = f1([before_each_speaker(show.talk) for show in shows], real_s)
    print(
        f"{sum(map(len, real_s))} real cuts, {pace_s:.1f} s apart. Before each new speaker: F1 {baseline:.3f}"
    )
    natural = {"reactions": "natural", "pace": pace_s}
    settings: dict[str, dict[str, Any]] = {
        "natural": natural,
        "natural, uniform scores": natural | {"model": uniform(Model())},
        "low": {},
        "natural, with subtitles": natural,
    }
    for name, options in settings.items():
        cuts = []
        for show, folder in zip(shows, folders, strict=True):
            with ExitStack() as stack:
                if "subtitles" in name:
                    (beside := folder / "wide.srt").write_text(subtitles(show.talk), encoding="utf-8")
                    stack.callback(beside.unlink)
                cuts.append(cut(folder, **options)[0])
        print(f"{name}: F1 {f1(list(map(cuts_of, cuts)), real_s):.3f}, {shares(talks, cuts)}", flush=True)


def meetings(data: Path, part: Part, count: int) -> dict[str, Talk]:
    """Minutes from the middle of each, with their overlaps and interjections."""
    with lzma.open(data / "conversations" / "meeting_turns.tsv.xz", "rt") as file:
        rows = list(csv.reader(file, delimiter="\t"))[1:]
    talks = {}
    for name in sorted({row[0] for row in rows})[7 * (part == "test") + 3 :: 19][:count]:
        spans = [(who, float(a) - 400, float(a) + float(n) - 400) for m, a, n, who in rows if m == name]
        spans = [(who, max(a, 0), min(b, MEETING_S)) for who, a, b in spans if b > 0 and a < MEETING_S]
        people = sorted({who for who, *_ in spans})
        talks[name] = Talk([Phrase(people.index(who) % CAMERAS, a, b) for who, a, b in spans], MEETING_S)
    return talks


def lips(data: Path, root: Path, part: Part, count: int) -> None:
    """With microphones; on one mix where speakers move; and on one mix where people move at other times."""
    talks = meetings(data, part, count)
    for kind in ("microphones", "lips", "fidgets"):
        made = []
        for name, talk in talks.items():
            backwards = Talk(
                [Phrase(who, MEETING_S - b, MEETING_S - a) for who, a, b in talk.phrases], MEETING_S
            )
            moving = {"lips": talk, "fidgets": backwards}.get(kind)
            made.append(cut(stage(root / f"{name}-{kind}", talk, bool(moving), moving)))
        warned = sum(any("who speaks" in warning for warning in warnings) for _, warnings in made)
        print(
            f"{kind}: {shares(list(talks.values()), [shots for shots, _ in made])}; {warned} warned",
            flush=True,
        )


def styles(data: Path, root: Path, part: Part, count: int) -> None:
    """Tunes on made-up directors' cuts of some episodes, and cuts one more."""
    shows = list(islice(episodes(data, part), 0, 48, 48 // count))
    talks = [seated(show.talk) for show in shows]
    *earlier, new = [stage(root / show.name, talk) for show, talk in zip(shows, talks, strict=True)]
    for wide, reactions, lead_s in ((0.1, 0.05, 0.6), (0.5, 0.05, -0.4), (0.1, 0.45, 0.1)):
        folder = root / f"style-{wide}-{reactions}"
        taught = [directed(talk, wide, reactions, lead_s) for talk in talks[:-1]]
        timelines = [
            write_show(folder / f"{e.name}.otio", e, shots) for e, shots in zip(earlier, taught, strict=True)
        ]
        result = Train(sources=timelines, output=folder / "model", steps=1).run(QuietReporter())
        shots = cut(new, Model(folder / "model"))[0]
        changes_s = before_each_speaker(talks[-1], 0)
        leads_s = changes_s - cuts_of(shots)[np.abs(changes_s[:, None] - cuts_of(shots)).argmin(axis=1)]
        print(f"taught: {shares(talks[:-1], taught)}, {lead_s} s early\n{result and result['conversation']}")
        print(
            f"cut:    {shares(talks[-1:], [shots])}, {np.median(leads_s[abs(leads_s) < 1]):.2f} s early",
            flush=True,
        )


_PARTS = {part.__name__: part for part in (sitcom, lips, styles)}


@click.command()
@click.argument("part", type=click.Choice(list(_PARTS)))
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option(
    "--validation", is_flag=True, help="Use the episodes and meetings that settings were chosen on."
)
@click.option("--count", default=6, show_default=True, help="Episodes or meetings.")
def main(part: str, data: Path, folder: Path, validation: bool, count: int) -> None:
    _PARTS[part](data, folder, "validation" if validation else "test", count)


if __name__ == "__main__":
    main()
