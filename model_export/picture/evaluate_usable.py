"""How much junk `trim` removes and how much good footage it keeps, beside a rule on camera motion."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.compact import CompactTokenizer
from otio_filmgpt.analysis.picture.picture_codes import by_step, smooth
from otio_filmgpt.analysis.picture.picture_measures import SHORT_SIDE_PX, Frame, as_table, measure
from otio_filmgpt.footage.stretches import usable_stretches
from otio_filmgpt.media.frames import read_frames, sample_frames, sample_numbers
from otio_filmgpt.media.probe import probe
from otio_filmgpt_export.picture import trials
from otio_filmgpt_export.picture.chance import Rng, pick
from otio_filmgpt_export.picture.footage import (
    SAMPLE_RATE_HZ,
    SOURCE_SHORT_SIDE_PX,
    STEP_RATE_HZ,
    Take,
    parse_ranges,
    read_table,
)

TRIAL_S = 5.5
TRIALS_PER_KIND = 16
EDGE_S = 0.5
REAL_PATTERNS = ("bmx_avcintra_*", "cover_art_stream*", "nle_export_*", "prores_proxy_*", "imf_j2k_*")
Ranges = list[tuple[float, float]]


@dataclass(frozen=True)
class Trial:
    frames: list[Frame]  # at `trials.RATE_HZ`
    junk_s: tuple[float, float]
    style: str
    kind: str


@dataclass(frozen=True)
class Judged:
    usable: NDArray[np.float32]  # [steps]
    unrest: NDArray[np.floating]  # [steps] camera speed plus jitter, for the motion rule
    good: Ranges
    junk: Ranges
    good_kind: str = ""
    junk_kind: str = ""

    def kept(self, ranges: Ranges, edge_s: float, unrest_limit: float | None) -> NDArray[np.bool_]:
        """Whether each step within `ranges` is kept: by the tokenizer or, given a limit, by the rule."""
        kept = kept_steps(self.usable if unrest_limit is None else unrest_limit - self.unrest)
        time_s = (np.arange(len(kept)) + 0.5) / STEP_RATE_HZ
        return kept[[any(start + edge_s <= at < end - edge_s for start, end in ranges) for at in time_s]]


def kept_steps(log_odds: NDArray[np.floating]) -> NDArray[np.bool_]:
    kept = np.zeros(len(log_odds), bool)
    for start, end in usable_stretches(log_odds, STEP_RATE_HZ):
        kept[start:end] = True
    return kept


def evaluate_usable(tokenizer: CompactTokenizer, data: Path, pool: list[Take]) -> dict[str, object]:
    made = list(_made(tokenizer, pool))
    rows = read_table(data / "rushes" / "LABELS.tsv")
    junk = {
        f"rushes/{row['file']}": parse_ranges(row["junk_ranges"]) for row in rows if row["class"] == "junk"
    }
    real = {
        t.name: Judged(*_read(tokenizer, data / t.name), t.good_ranges_s, junk.get(t.name, [])) for t in pool
    }
    paths = [path for pattern in REAL_PATTERNS for path in (data / "camera_files").glob(pattern)]
    patterns = [Judged(*_read(tokenizer, path), [], [(0, np.inf)]) for path in paths]
    # The rule gets the limit that suits these very trials best.
    limit = max(np.geomspace(0.05, 5, 30), key=lambda at: sum(_shares(made, 0, at)[key] for key in _KEYS))
    return {
        "made": _shares(made, 0),
        "made, motion rule": _shares(made, 0, limit),
        "made, edges ignored": _shares(made, EDGE_S),
        "junk removed by kind": {
            kind: _shares([t for t in made if t.junk_kind == kind], 0)["junk removed"] for kind in trials.JUNK
        },
        "good kept by kind": {
            kind: _shares([t for t in made if t.good_kind == kind], 0)["good kept"] for kind in trials.GOOD
        },
        "real": _shares(list(real.values()), EDGE_S),
        "real, motion rule": _shares(list(real.values()), EDGE_S, limit),
        "real rushes": _shares([real[take.name] for take in pool if not take.is_film], EDGE_S),
        "real bars and black": _shares(patterns, 0),
    }


_KEYS = ("junk removed", "good kept")


def _shares(takes: list[Judged], edge_s: float, unrest_limit: float | None = None) -> dict[str, float]:
    removed = ~np.concatenate([take.kept(take.junk, edge_s, unrest_limit) for take in takes])
    kept = np.concatenate([take.kept(take.good, edge_s, unrest_limit) for take in takes])
    figures: dict[str, float] = {}
    for key, right in zip(_KEYS, (removed, kept), strict=True):
        if len(right):
            figures |= {key: round(float(right.mean()), 3), f"{key.split()[0]} s": len(right) / STEP_RATE_HZ}
    return figures


def _read(tokenizer: CompactTokenizer, path: Path) -> tuple[NDArray[np.float32], NDArray[np.floating]]:
    frames = list(sample_frames(probe(path), SAMPLE_RATE_HZ, SHORT_SIDE_PX))
    measures = as_table(b"".join(row for _, row in measure(frames)))
    velocity = np.column_stack([measures[name] for name in ("right", "down", "roll_rad")]) * SAMPLE_RATE_HZ
    jitter = np.diff(velocity, axis=0, prepend=velocity[:1])
    unrest = by_step(np.linalg.norm(velocity, axis=1) + np.linalg.norm(jitter, axis=1)).mean(1, keepdims=True)
    return tokenizer.encode(frames).usable, smooth(unrest, np.full(len(unrest), 0.4))[:, 0]


def _made(tokenizer: CompactTokenizer, pool: list[Take]) -> Iterator[Judged]:
    rng = np.random.default_rng(1)  # the misses of seed 0 have been studied
    with tempfile.TemporaryDirectory() as folder:
        for trial in made_trials(rng, pool, TRIALS_PER_KIND, list(trials.GOOD)):
            path = Path(folder, "trial.mp4")
            trials.write_take(path, trial.frames, int(rng.integers(len(trials.ENCODERS))))
            start_s, end_s = trial.junk_s
            good = [(0, start_s), (end_s, len(trial.frames) / trials.RATE_HZ)]
            yield Judged(*_read(tokenizer, path), good, [trial.junk_s], trial.style, trial.kind)


def trial_frames(take: Take, first: int, length_s: float) -> list[Frame]:
    info = probe(take.data / take.name)
    numbers = sample_numbers(info, trials.RATE_HZ)[first:][: int(length_s * trials.RATE_HZ)]
    return list(read_frames(info, numbers.tolist(), SOURCE_SHORT_SIDE_PX))


def made_trials(rng: Rng, pool: list[Take], per_kind: int, styles: list[str]) -> Iterator[Trial]:
    """Junk at the head, in the middle or at the tail of a good stretch, or in place of all of it."""
    spans = [(take, *span) for take in pool for span in take.good_ranges_s if span[1] - span[0] >= TRIAL_S]
    shoots = sorted({take.shoot for take, _, _ in spans})
    for kind, variant in product(trials.JUNK, range(per_kind)):
        shoot, style = rng.choice(shoots), str(rng.choice(styles))
        take, first_s, last_s = pick(rng, [span for span in spans if span[0].shoot == shoot])
        frames = trial_frames(take, int(rng.uniform(first_s, last_s - TRIAL_S) * trials.RATE_HZ), TRIAL_S)
        frames = trials.filtered(frames, (frames[0].shape[1], frames[0].shape[0]), trials.GOOD[style])

        count, length = len(frames), int(rng.uniform(1.2, 2.4) * trials.RATE_HZ)
        start = pick(rng, (0, (count - length) // 2, (count - length) // 2, count - length))
        start, end = (0, count) if variant % 7 == 6 and kind != "exposure" else (start, start + length)
        frames[start:end] = trials.spoiled(frames[start:end], kind, variant)
        yield Trial(frames, (start / trials.RATE_HZ, end / trials.RATE_HZ), style, kind)
