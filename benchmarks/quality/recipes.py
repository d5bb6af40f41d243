"""Measure cuts around moments, selects and rates on footage with known answers.

python -m benchmarks.quality.recipes FOLDER [FIRST_SEED [PART...]]

Footage is drawn into FOLDER, and kept there for the next run.
"""

from collections import Counter
from pathlib import Path

import click
import numpy as np
import opentimelineio as otio

from otio_filmgpt import Assemble, FilmGPTError, Trim
from otio_filmgpt.core.reporter import QuietReporter
from otio_filmgpt.resolve.footage import chosen_clips, write_collection
from otio_filmgpt.resolve.plan import deliver
from otio_filmgpt.resolve.pool import Pool
from tests.support.fake_resolve_desk import direct, project_with
from tests.support.fake_resolve_desk import rows as resolve_rows
from tests.support.footage import make_take
from tests.support.shoots import (
    interview,
    repeats_a_frame,
    rows,
    shown,
    stamps_of,
    unbroken_frames,
    without_shots,
)
from tests.support.songs import play

RATE = 25


def cut(sources: Path, **options: object) -> otio.schema.Timeline:
    return Assemble.parse({"sources": [sources], "rate": RATE, **options}).run(QuietReporter()).timeline


def pool(folder: Path, takes: int, seconds: int, rate: int) -> Path:
    folder.mkdir(exist_ok=True)
    for place in range(takes):
        if not (path := folder / f"{place}.mp4").exists():
            make_take(path, seconds, rate, place=place)
    return folder


def moments(folder: Path, first_seed: int) -> str:
    footage, counts = pool(folder / "short", 8, 8, RATE), Counter[str]()
    song = play(2, [(18, 110, 1)], first_seed).write(folder / "song.wav")
    for seed in range(first_seed, first_seed + 40):
        rng = np.random.default_rng(seed)
        first_cut = cut(footage, duration=20, seed=seed)
        shots = rows(first_cut)
        lifted = rng.permutation(len(shots))[: (len(shots) + 1) // 2].tolist()
        kept = [row for number, row in enumerate(shots) if number not in lifted] if seed % 2 else []
        names = rng.permutation(
            sorted({path.name for path in footage.iterdir()} - {row.name for row in kept})
        )
        spans = [
            (name, (start := int(rng.integers(120))), start + int(rng.integers(5, 80))) for name in names[:3]
        ]
        options: dict[str, object] = {
            "must": [f"{name}@{start / RATE}-{end / RATE}" for name, start, end in spans]
        }
        options |= {"music": song} if seed % 4 < 2 else {"duration": 20}
        if kept:
            otio.adapters.write_to_file(without_shots(first_cut, lifted), str(folder / "kept.otio"))
            options["keep"] = folder / "kept.otio"
        try:
            timeline = cut(footage, seed=seed + 1, **options)
        except FilmGPTError as error:
            counts["refused, saying why" if "cannot fit" in str(error) else str(error)] += 1
            continue
        counts.update({"edits": 1, "moments": len(spans), "kept": len(kept)})
        counts["kept in place"] += len(set(kept) & set(rows(timeline)))
        counts["exact length, no frame twice"] += unbroken_frames(timeline) == 500 and not repeats_a_frame(
            rows(timeline)
        )
        for label, among in (("moments there", rows(timeline)), ("moments there by chance", shots)):
            counts[label] += sum(
                any(
                    row.name == name and row.first <= start and end <= row.first + row.frames for row in among
                )
                for name, start, end in spans
            )
    return ", ".join(f"{label}: {count}" for label, count in counts.items())


def selects(folder: Path, first_seed: int) -> str:
    counts, takes = Counter[str](), 12
    for seed in range(first_seed, first_seed + takes):
        rng = np.random.default_rng(seed)
        answer_s, whip_s = (
            (rng.uniform(1, 2), rng.uniform(9, 11)),
            rng.uniform(3, 6) + np.array([0, rng.uniform(0.5, 2)]),
        )
        if not (path := folder / f"interview{seed}.mp4").exists():
            interview(path, answer_s, whip_s, 12, seed)
        for whole in (True, False):
            timeline = Trim.parse({"sources": [path], "whole_speech": whole}).run(QuietReporter()).timeline
            spans_s = [
                (row.first / 15, row.first / 15 + row.frames / timeline.global_start_time.rate)
                for row in rows(timeline)
            ]
            counts["whole" if whole else "whole by picture alone"] += any(
                start <= answer_s[0] and answer_s[1] <= end for start, end in spans_s
            )
            marks = [marker.marked_range for clip in timeline.find_clips() for marker in clip.markers]
            counts["whip marked"] += whole and any(
                mark.start_time.to_seconds() <= whip_s.mean() <= mark.end_time_exclusive().to_seconds()
                for mark in marks
            )
    return f"of {takes} answers, " + ", ".join(f"{label}: {count}" for label, count in counts.items())


def rates(folder: Path, first_seed: int) -> str:
    """A range of a 120 fps take in an edit at 24, in which every frame must be the one that is due."""
    if not (path := folder / "fast.mov").exists():
        make_take(path, 8, 120, place=first_seed, timecode="13:07:59:101")
    stamps, counts, trials = stamps_of(path), Counter[str](), 20
    for seed in range(first_seed, first_seed + trials):
        rng = np.random.default_rng(seed)
        start, frames = int(rng.integers(800)), 5 * int(rng.integers(3, 30))
        must = [f"{path}@{start / 120:.5f}-{(start + frames) / 120:.5f}"]
        for name, step in (("natively", 5), ("slowed", 1)):
            clips = shown(cut(path, rate=24, must=must, shots=2, slow_motion=step == 1, seed=seed), stamps)
            counts[name] += list(range(start, start + frames, step)) in clips
        app, (clip,) = project_with([path], fps=24)
        clip.fps = 24.0
        clip.AddMarker(start, "Blue", "", "", frames)
        media = Pool(call := direct(app))
        write_collection(
            media, chosen_clips(media, QuietReporter()), offers := folder / "pool.otio", QuietReporter()
        )
        deliver(cut(offers, rate=24, shots=2, seed=seed), call, media, QuietReporter())
        placed = resolve_rows(app.project.timelines[0])
        counts["conformed in Resolve"] += (start, frames) in [(stamps[row[1]], row[3]) for row in placed]
    return f"of {trials} ranges, " + ", ".join(f"{label}: {count}" for label, count in counts.items())


_PARTS = {part.__name__: part for part in (moments, selects, rates)}


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("first_seed", default=1000)
@click.argument("parts", nargs=-1, type=click.Choice(list(_PARTS)))
def main(folder: Path, first_seed: int, parts: tuple[str, ...]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in parts or _PARTS:
        print(f"{name}\n{_PARTS[name](folder, first_seed)}\n", flush=True)


if __name__ == "__main__":
    main()
