"""How well `roughcut` keeps, drops and finds what was said. Whisper hears it all, with no subtitles."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import partial
from itertools import product
from pathlib import Path

import click
import numpy as np
import opentimelineio as otio
import yaml

from benchmarks.quality.roughcut_material import (
    GOOD,
    PARTS,
    Part,
    good_parts,
    made_talk,
    prompts,
    samples_of,
    spliced,
)
from benchmarks.quality.voices import errors, plain
from otio_filmgpt import Roughcut
from otio_filmgpt.analysis.speech.transcript import Transcript, joined
from otio_filmgpt.analysis.text.spelling import spelled
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.footage.transcripts import DEFAULT_SPEECH_MODEL, SpeechOptions, transcripts
from otio_filmgpt.media.sound import probe_sound
from tests.support.edits import span_s
from tests.support.timelines import Quiet
from tests.support.voices import Talk

Spans = list[tuple[float, float]]
TEXTS = yaml.safe_load(Path(__file__).with_name("roughcut_texts.yaml").read_bytes())
_MEETING = "speech/meetings/{}.opus".format
REAL = {
    "tuning": {
        "talks": ["speech/radio_interview.mp3", "rushes/talk_book_intro.mp4", "speech/pauses.mp4"],
        "meetings": [*map(_MEETING, ("trn03", "trn05", "trn06", "tst00", "dev00", "dev01"))],
    },
    "test": {
        "talks and films": [
            *("rushes/talk_webcam_plaid.mp4", "films/tears-of-steel-bridge-dialogue.mp4"),
            *("films/elephants-dream-opening.mp4", "films/sintel-trailer.mp4"),
        ],
        "meetings": [*map(_MEETING, ("trn01", "trn02", "trn04", "trn07", "trn08", "trn09", "tst01"))],
    },
}
_SLACK_S = 0.03  # a made phrase's ends are this uncertain
_NEVER_SAID = "The committee will meet again after the holidays."


def kept_spans(timeline: otio.schema.Timeline) -> Spans:
    return [span_s(clip) for clip in timeline.audio_tracks()[0].find_clips() if clip.enabled]


def by_level(sound: np.ndarray) -> Spans:
    """The baseline, as auto-editor does it by default: frames above 4% of the peak, and 0.2 s around them."""
    peaks = np.abs(sound[: len(sound) // 640 * 640]).reshape(-1, 640).max(axis=1)
    return [
        (a / 25, b / 25) for a, b in runs(np.convolve(peaks > 0.04 * peaks.max(), np.ones(11), "same") > 0)
    ]


def share_kept(part: Part, spans: Spans) -> float:
    start_s, end_s = part.start_s + _SLACK_S, part.end_s - _SLACK_S
    return sum(max(0, min(b, end_s) - max(a, start_s)) for a, b in spans) / (end_s - start_s)


def scored(parts: list[Part], spans: Spans, sound: np.ndarray, show: bool) -> Counter[str]:
    """A pause within a sentence may be shortened, so only its sound within 20 dB of its loudest must stay."""
    counts, hundredths = Counter[str](), sound[: len(sound) // 160 * 160].reshape(-1, 160).std(axis=1)
    kept, voiced = np.zeros((2, len(hundredths)), bool)
    for start_s, end_s in spans:
        kept[round(start_s * 100) : round(end_s * 100)] = True
    for part in parts:
        own = slice(round((part.start_s + _SLACK_S) * 100), round((part.end_s - _SLACK_S) * 100))
        voiced[own] = hundredths[own] > max(0.1 * hundredths[own].max(), 2 * np.percentile(hundredths, 5))
        for start_s, end_s in part.spare_s:
            voiced[round((part.start_s + start_s) * 100) : round((part.start_s + end_s) * 100) + 1] = False
        is_right = kept[own][voiced[own]].all() if part.kind == GOOD else share_kept(part, spans) < 0.1
        counts.update({part.kind: 1, f"{part.kind} right": int(is_right)})
        if show and not is_right:
            click.echo(f"  wrong: {part}")
    edges = [at for span in spans for time_s in span if 0 < (at := round(time_s * 100)) < len(voiced) - 4]
    clipped = [at for at in edges if voiced[max(at - 4, 0) : at].any() and voiced[at : at + 4].any()]
    if show and clipped:
        click.echo(f"  clipped at {clipped}")
    return counts + Counter(cuts=len(edges), clipped=len(clipped))


def summary(counts: Counter[str]) -> str:
    faults = [kind for kind in ("filler", "false start", "repeat", "retake", "aside") if counts[kind]]
    each = ", ".join(f"{kind} {counts[f'{kind} right']}/{counts[kind]}" for kind in faults)
    removed, total = (sum(counts[kind + end] for kind in faults) for end in (" right", ""))
    return (
        f"good sentences whole {counts['good right']}/{counts[GOOD]}; cuts in words {counts['clipped']}/"
        f"{counts['cuts']}; faults removed {removed}/{total} ({each})"
    )


def stored(path: Path, make: Callable[[], tuple[Talk, list[Part]]]) -> tuple[Path, list[Part]]:
    if not (truth := path.with_suffix(".json")).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        spoken, parts = make()
        spoken.write(path)
        truth.write_bytes(PARTS.dump_json(parts))
    return path, PARTS.validate_json(truth.read_bytes())


def made_talks(folder: Path, split: str) -> Iterator[tuple[Path, list[Part]]]:
    voices = TEXTS[split]["voices"]
    for number, text in enumerate(TEXTS[split]["talks"]):
        what = re.split(r"(?<=[.?]) ", text), voices[number % len(voices)], number + 100 * (split == "test")
        yield stored(folder / f"{split}_{number}.wav", partial(made_talk, *what))


def transcript_of(path: Path, model: str) -> Transcript:
    return transcripts([probe_sound(path)], SpeechOptions(speech_model=model), Quiet())[path]


def real_talks(folder: Path, paths: list[Path], model: str) -> Iterator[tuple[Path, list[Part]]]:
    """The sentences are model-labelled: they are those of the transcript before anything was spliced in."""
    for seed, path in enumerate(paths):
        if parts := good_parts(transcript_of(path, model)):
            yield stored(folder / f"{path.stem}.wav", partial(spliced, samples_of(path), parts, seed))


def script_for(parts: list[Part], seed: int, changed: bool) -> list[tuple[Part, str]]:
    """Four sentences in five, moved in pairs. If `changed`, numbers are in words and some lines differ."""
    rng = np.random.default_rng(seed)
    good = [part for part in parts if part.kind == GOOD and rng.random() < 0.8]
    blocks = [good[at : at + 2] for at in range(0, len(good), 2)]
    lines = []
    for part in (part for at in rng.permutation(len(blocks)) for part in blocks[at]):
        words = [spelled(word, "en") if changed and word[0].isdigit() else word for word in part.text.split()]
        if changed and len(words) > 5 and rng.random() < 1 / 3:
            at = int(rng.integers(1, len(words) - 1))
            words[at : at + 1] = [[], ["that"], ["really", words[at]]][rng.integers(3)]
        lines.append((part, " ".join(words)))
    return lines


def found_lines(
    path: Path, parts: list[Part], lines: list[tuple[Part, str]], script: Path, model: str, show: bool
) -> Counter[str]:
    if not (texts := [text for _, text in lines]):
        return Counter()
    script.write_text("\n".join([*texts[:3], _NEVER_SAID, *texts[3:]]), "utf-8")
    try:
        result = Roughcut(sources=[path], script=script, speech_model=model).run(Quiet())
    except FilmGPTError:  # it found none
        click.echo(f"  refused: {texts}\n" * show, nl=False)
        return Counter(lines=len(lines), scripts=1)
    spans, sound = kept_spans(result.timeline), samples_of(path)
    played = list(dict.fromkeys(part for span in spans for part in parts if share_kept(part, [span]) > 0.1))
    checked = {part: scored([part], spans, sound, False)["good right"] for part in played}
    whole = [part for part in played if checked[part]]
    cuts = scored(parts, spans, sound, False)
    blocks = SequenceMatcher(None, [part for part, _ in lines], whole, autojunk=False).get_matching_blocks()
    strays = [part for part in played if part not in dict(lines)]
    if show:
        click.echo("".join(f"  missed: {line}\n" for line in lines if line[0] not in whole), nl=False)
        click.echo("".join(f"  stray: {part}\n" for part in strays), nl=False)
    named = any(_NEVER_SAID in warning and "never said" in warning for warning in result.warnings)
    return Counter(
        lines=len(lines),
        found=sum(b.size for b in blocks),
        strays=len(strays),
        named=named,
        scripts=1,
        cuts=cuts["cuts"],
        clipped=cuts["clipped"],
    )


def script_summary(counts: Counter[str]) -> str:
    return (
        f"lines from the right place {counts['found']}/{counts['lines']}; other phrases let in "
        f"{counts['strays']}; unsaid lines named {counts['named']}/{counts['scripts']}; "
        f"cuts in words {counts['clipped']}/{counts['cuts']}"
    )


def misheard(path: Path, parts: list[Part], model: str) -> Counter[str]:
    """The words of the good sentences, and the fewest changes that would mend what was heard in them."""
    counts, words = Counter[str](), transcript_of(path, model).words
    for part in (part for part in parts if part.kind == GOOD):
        heard = joined(word for word in words if word.end_s > part.start_s and word.start_s < part.end_s)
        true, found = (plain(spelled(text, "en")) for text in (part.text, heard))
        counts.update(words=len(true), misheard=errors(true, found))
    return counts


def measure(talks: Iterator[tuple[Path, list[Part]]], model: str, show: bool) -> None:
    ours, baseline, script = Counter[str](), Counter[str](), Counter[str]()
    for seed, (path, parts) in enumerate(talks):
        click.echo(f"{path.name}: {parts[-1].end_s:.0f} s\n" * show, nl=False)
        timeline, sound = Roughcut(sources=[path], speech_model=model).run(Quiet()).timeline, samples_of(path)
        ours += scored(parts, kept_spans(timeline), sound, show) + misheard(path, parts, model)
        baseline += scored(parts, by_level(sound), sound, False)
        script += found_lines(
            path, parts, script_for(parts, seed, True), path.with_suffix(".txt"), model, show
        )
    click.echo(f"roughcut: {summary(ours)}\nby level: {summary(baseline)}\nscript: {script_summary(script)}")
    click.echo(f"words that differ from the sentences' text: {ours['misheard']}/{ours['words']}")


def paper_edits(paths: list[Path], script: Path, model: str, show: bool) -> None:
    """Three for each untouched recording, of its own transcript."""
    counts = Counter[str]()
    for path, seed in product(paths, range(3)):
        parts = good_parts(transcript_of(path, model))
        counts += found_lines(path, parts, script_for(parts, seed, False), script, model, show)
    click.echo(f"paper edits: {script_summary(counts)}")


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option(
    "--data", type=click.Path(exists=True, path_type=Path), help="Use its real speech, not made voices."
)
@click.option("--prompts", "packages", type=click.Path(exists=True, path_type=Path), help="Use read speech.")
@click.option("--split", type=click.Choice(list(TEXTS)), default="test")
@click.option("--speech-model", default=DEFAULT_SPEECH_MODEL)
@click.option("--show", is_flag=True, help="Print each mistake.")
def main(
    folder: Path, data: Path | None, packages: Path | None, split: str, speech_model: str, show: bool
) -> None:
    folder = folder.absolute()
    if not data:
        read = (
            stored(folder / f"prompts_{n}.wav", partial(prompts, packages, n)) for n in range(3) if packages
        )
        measure(read if packages else made_talks(folder, split), speech_model, show)
        return
    for kind, names in REAL[split].items():
        click.echo(kind.capitalize())
        paths = [data.absolute() / name for name in names]
        measure(real_talks(folder, paths, speech_model), speech_model, show)
        paper_edits(paths, folder / "paper_edit.txt", speech_model, show)


if __name__ == "__main__":
    main()
