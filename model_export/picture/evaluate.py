"""Measures a picture tokenizer on the test shoots, each figure beside a simple baseline."""

import time
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.compact import CompactTokenizer
from otio_filmgpt.analysis.picture.picture_codes import CAMERAS, FEATURES, SIZES
from otio_filmgpt.analysis.picture.picture_measures import SHORT_SIDE_PX
from otio_filmgpt.analysis.picture.tokens import PictureTokens
from otio_filmgpt.media.frames import sample_frames
from otio_filmgpt.media.probe import probe
from otio_filmgpt_export.picture import camera
from otio_filmgpt_export.picture.evaluate_usable import evaluate_usable
from otio_filmgpt_export.picture.footage import (
    LABELS,
    SAMPLE_RATE_HZ,
    STEP_RATE_HZ,
    Take,
    read_table,
    shrink,
    takes,
)

FIXED_CAMERA_SHOOTS = ("blueroom", "webcam_room", "plaid", "bottles")
SHARED_SETUPS = {
    "rushes/blueroom_02.mp4": "rushes/blueroom_01.mp4",
    "rushes/blueroom_04.mp4": "rushes/blueroom_03.mp4",
}
NEIGHBOURS_S = 4  # frames of one file that lie closer than this are too easy a pair
Row = dict[str, str]


def evaluate(data: Path, folder: Path) -> dict[str, object]:
    tokenizer = CompactTokenizer(folder, STEP_RATE_HZ)
    pool = {take.name: take for take in takes(data, ("test",))}
    tokens, spent_s = {}, 0.0
    for name in pool:
        frames = list(sample_frames(probe(data / name), SAMPLE_RATE_HZ, SHORT_SIDE_PX))
        started_s = time.thread_time()
        tokens[name] = tokenizer.encode(frames)
        spent_s += time.thread_time() - started_s
    rows = read_table(LABELS / "test_frames.tsv")
    return {
        "ms per step": round(1000 * spent_s / sum(len(take.usable) for take in tokens.values()), 1),
        "usable": evaluate_usable(tokenizer, data, list(pool.values())),
        **{feature: _feature_figures(feature, rows, tokens) for feature in ("size", "content", "light")},
        "camera": _camera_figures(tokenizer, [t for t in pool.values() if t.shoot in FIXED_CAMERA_SHOOTS]),
        **_relation_figures(tokenizer, rows, pool, tokens),
    }


def _step(row: Row) -> int:
    return round(float(row["time_s"]) * STEP_RATE_HZ)


def _share(hits: NDArray[np.bool_]) -> float:
    return round(float(hits.sum() / max(1, len(hits))), 3)


def _feature_figures(feature: str, rows: list[Row], tokens: dict[str, PictureTokens]) -> dict[str, object]:
    rows, column = [row for row in rows if row[feature]], list(FEATURES).index(feature)
    truth = np.array([FEATURES[feature].index(row[feature]) for row in rows])
    read = np.array([tokens[row["file"]].codes[_step(row), column] for row in rows])
    commonest = np.full_like(truth, Counter(truth.tolist()).most_common(1)[0][0])
    figures: dict[str, object] = {
        "frames": len(rows),
        "exact": _share(read == truth),
        "exact, commonest class": _share(commonest == truth),
    }
    if feature == "size":
        # "No size" is last in the list, yet no neighbour of "extreme long".
        scale = np.append(np.arange(len(SIZES) - 1), 2 * len(SIZES))
        near = np.abs(scale[read] - scale[truth]) <= 1
        people = np.array([row["content"] in ("person", "group") for row in rows])
        figures |= {
            "within one": _share(near),
            "within one, commonest class": _share(np.abs(scale[commonest] - scale[truth]) <= 1),
            "frames of people": int(people.sum()),
            "within one, people": _share(near[people]),
            "within one, the rest": _share(near[~people]),
        }
    return figures


def _camera_figures(tokenizer: CompactTokenizer, fixed: list[Take]) -> dict[str, object]:
    """Each move, made over each take from a fixed camera."""
    rng, hits = np.random.default_rng(0), {}
    for code, name in enumerate(CAMERAS):
        read = []
        for take in fixed:
            frames, size = take.frames[8:40], (take.frames.shape[2], take.frames.shape[1])
            ticks = len(frames) * camera.TICKS_PER_SAMPLE
            poses = camera.good_move(rng, "handheld" if name == "loose" else name, ticks)
            views = zip(frames, poses[:: camera.TICKS_PER_SAMPLE], strict=True)
            tokens = tokenizer.encode(shrink(camera.view(frame, size, pose)) for frame, pose in views)
            read.append(tokens.codes[:, list(FEATURES).index("camera")])
        hits[name] = np.concatenate(read) == code
    every = np.concatenate(list(hits.values()))
    by_move = {name: _share(hit) for name, hit in hits.items()}
    return {"steps": len(every), "exact": _share(every), "chance": round(1 / len(CAMERAS), 3), **by_move}


def _relation_figures(
    tokenizer: CompactTokenizer, rows: list[Row], pool: dict[str, Take], tokens: dict[str, PictureTokens]
) -> dict[str, object]:
    rows = [row for row in rows if row["place"] or not pool[row["file"]].is_film]
    looks = np.array([tokens[row["file"]].look[_step(row)] for row in rows])
    said = np.array([tokenizer.compare(looks, look) for look in looks])  # [frames, 2, frames]
    frames = [pool[row["file"]].frame_at(float(row["time_s"])) // 64 for row in rows]
    colours = np.array([np.bincount((f @ [16, 4, 1]).ravel(), minlength=64) / f[..., 0].size for f in frames])
    figures: dict[str, object] = {}
    for column, name in enumerate(("same place", "same set-up")):
        pairs = [
            (truth, said[i, column, j], np.minimum(colours[i], colours[j]).sum())
            for (i, first), (j, second) in combinations(enumerate(rows), 2)
            if (truth := _truth(first, second, pool)[column]) is not None
        ]
        same, predicted, overlap = (np.array(values) for values in zip(*pairs, strict=True))
        # The baseline gets the limit with the best F1 score on these very pairs.
        guesses = [overlap >= limit for limit in np.linspace(0.3, 0.98, 69)]
        best = max(guesses, key=lambda guess: (guess & same).sum() / (guess.sum() + same.sum()))
        figures[name] = {
            "pairs": len(same),
            "true pairs": int(same.sum()),
            "precision": _share(same[predicted]),
            "recall": _share(predicted[same]),
            "precision, colour histogram": _share(same[best]),
            "recall, colour histogram": _share(best[same]),
        }
    return figures


def _truth(first: Row, second: Row, pool: dict[str, Take]) -> tuple[bool | None, bool | None]:
    """Whether two frames share a place and a set-up; None where that is unknown, or too easy to count."""
    a, b = pool[first["file"]], pool[second["file"]]
    if a.shoot != b.shoot or first["place"] != second["place"]:
        return False, False
    if a.name == b.name and abs(_step(first) - _step(second)) < NEIGHBOURS_S * STEP_RATE_HZ:
        return None, None
    if a.is_film:
        return True, first["setup"] == second["setup"] if first["setup"] and second["setup"] else None
    if a.name == b.name:
        return None, True if a.shoot in FIXED_CAMERA_SHOOTS else None
    # The webcams were moved between some events and left alone between others.
    known = a.shoot == "blueroom" or (
        a.name.startswith("multicam") and Path(a.name).parent == Path(b.name).parent
    )
    return True, SHARED_SETUPS.get(a.name, a.name) == SHARED_SETUPS.get(b.name, b.name) if known else None
