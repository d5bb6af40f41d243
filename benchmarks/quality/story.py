"""The shape of a first cut: `python -m benchmarks.quality.story RUSHES FOLDER`.

Each day has five events, built from real takes. It is cut as a camera would leave it: dated, undated with a
folder for each event, and undated in one folder.
"""

import csv
import shutil
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import combinations, groupby
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from otio_filmgpt import Assemble
from otio_filmgpt.core.reporter import QuietReporter
from otio_filmgpt.footage import index
from tests.support.edits import picture_clips, span_s

_SEEDS, _DAYS = 8, 3
# A shoot is the takes whose names start alike. Each of the first has enough footage to be an event alone.
_LONG = "bedroom kit face blueroom webcam6fps tripod_people tripod_car tripod_bot "
_LONG += "phone_chair talk_book handheld_hikers"
_SHORT = "gopro demo_cups demo_blocks talk_web handheld_drone broll tripod_lab "
_SHORT += "phone_rug handheld_desk webcam_sign"
_LAYOUTS = ("dated", "folders", "one folder")
# Model-labelled: takes from one position. Any other take is a set-up of its own.
_SETUPS = ("bedroom", "face", "blueroom_01 blueroom_02", "blueroom_03 blueroom_04")


class Shown(NamedTuple):
    take: str
    event: int
    start_s: float  # in the take
    end_s: float
    time_s: float  # in the day
    score: float


def _setup(take: str) -> str:
    return next((setup for setup in _SETUPS if take.startswith(tuple(setup.split()))), take)


def _day(rushes: Path, folder: Path, layout: str, seed: int) -> dict[Path, tuple[str, int, float]]:
    """Each file's take, event and time. In one folder, only its place can tell an event, so it has one."""
    rng, truth, time_s = np.random.default_rng(seed), dict[Path, tuple[str, int, float]](), 9 * 3600.0
    long, short = (rng.permutation(shoots.split()).tolist() for shoots in (_LONG, _SHORT))
    for event in range(5):
        time_s += int(rng.integers(1800, 7200))
        for shoot in rng.permutation([long[event], *short[event : event + (layout != "one folder")]]):
            for path in sorted(rushes.glob(f"{shoot}*.mp4")):
                time_s += int(rng.integers(100, 300))
                when = datetime(2025, 6, 14) + timedelta(seconds=time_s)
                name = f"VID_{when:%Y%m%d_%H%M%S}.mp4" if layout == "dated" else f"C{len(truth):04}.mp4"
                copy = folder / (f"event {event}" if layout == "folders" else "") / name
                copy.parent.mkdir(parents=True, exist_ok=True)
                truth[copy if copy.exists() else Path(shutil.copy2(path, copy))] = path.stem, event, time_s
    return truth


def _cut(folder: Path, truth: dict[Path, tuple[str, int, float]], seed: int, edit_s: int) -> Iterator[Shown]:
    job = Assemble(sources=[folder], duration=edit_s, seed=seed)
    for clip in picture_clips(job.run(QuietReporter()).timeline):
        take, event, time_s = truth[Path(clip.media_reference.target_url)]
        score = sum(nats for name, nats in clip.metadata["filmgpt"]["terms"].items() if name != "chance")
        start_s, end_s = span_s(clip)
        yield Shown(take, event, start_s, end_s, time_s + start_s, score)


def _overlap_s(shot: Shown, start_s: float, end_s: float) -> float:
    return max(0, min(shot.end_s, end_s) - max(shot.start_s, start_s))


def _counts(shots: list[Shown], junk_s: dict[str, list[list[float]]]) -> dict[str, float]:
    events_s = Counter[int]()
    for shot in shots:
        events_s[shot.event] += round(100 * (shot.end_s - shot.start_s))
    visits = [event for event, _ in groupby(shot.event for shot in shots)]
    pairs = [(a, b) for a, b in combinations(shots, 2) if _setup(a.take) == _setup(b.take)]
    return {
        "cuts": 1,
        "shots": len(shots),
        "seconds": events_s.total() / 100,
        "steps back within a take or set-up": len({b for a, b in pairs if b.time_s < a.time_s}),
        "returns to an event": len(visits) - len(set(visits)),
        "cuts with the events in order": visits == sorted(visits),
        "cuts with all five events": len(events_s) == 5,
        "cuts with none over 35%": max(events_s.values()) <= 0.35 * events_s.total(),
        "seconds of junk": sum(_overlap_s(shot, *junk) for shot in shots for junk in junk_s[shot.take]),
        "jump cuts": sum(shots.index(b) == shots.index(a) + 1 for a, b in pairs),
        "last shots under 2.5 s": shots[-1].end_s - shots[-1].start_s < 2.499,
    }


@click.command()
@click.argument("rushes", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--seeds", default=_SEEDS)
@click.option("--first-day", default=300, help="No setting was chosen on the days from 300 on.")
@click.option("--duration", "edit_s", default=60)
@click.option("--large", is_flag=True, help="Decode only a shortlist, as of large footage.")
def main(rushes: Path, folder: Path, seeds: int, first_day: int, edit_s: int, large: bool) -> None:
    if large:
        index.SMALL_COST_S = 0
    with (rushes / "LABELS.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader((line for line in file if not line.startswith("#")), delimiter="\t"))
    junk_s = {
        Path(row["file"]).stem: [list(map(float, each.split("-"))) for each in row["junk_ranges"].split(";")]
        if row["class"] == "junk" else []
        for row in rows
    }  # fmt: skip
    for layout in _LAYOUTS:
        totals, shared, behind = dict[str, float](), [], []
        for day in range(first_day, first_day + _DAYS):
            truth = _day(rushes, own := folder / f"{layout} {day}", layout, day)
            first, *others = cuts = [list(_cut(own, truth, seed, edit_s)) for seed in range(seeds)]
            for name, count in (pair for shots in cuts for pair in _counts(shots, junk_s).items()):
                totals[name] = totals.get(name, 0) + count
            for shots in others:
                same_s = sum(
                    _overlap_s(a, b.start_s, b.end_s) for a in first for b in shots if a.take == b.take
                )
                shared.append(same_s / edit_s)
                behind.append(np.mean([s.score for s in first]) - np.mean([s.score for s in shots]))
        click.echo(f"{layout}: " + "; ".join(f"{name} {count:g}" for name, count in totals.items()))
        if shared:
            click.echo(
                f"  other seeds share {np.mean(shared):.0%} of seed 0's frames, "
                f"and trail by {np.mean(behind):.2f} nats a shot"
            )


if __name__ == "__main__":
    main()
