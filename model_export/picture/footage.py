"""The real footage: which shoot each file belongs to, the splits, and decoded frames on disk."""

import csv
import hashlib
import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_measures import SAMPLES_PER_STEP, SHORT_SIDE_PX, Frame
from otio_filmgpt.core.files import atomic, cache_folder
from otio_filmgpt.media.frames import sample_frames
from otio_filmgpt.media.probe import probe

STEP_RATE_HZ = 4
SAMPLE_RATE_HZ = STEP_RATE_HZ * SAMPLES_PER_STEP
SOURCE_SHORT_SIDE_PX = 216
LABELS = Path(__file__).parent

# A shoot is the files that share people or a location, so it never spans two splits. Settings are tuned
# on `validation`; the shipped weights then train on `train` and `validation`; `test` is only measured.
SHOOTS: dict[str, dict[str, tuple[str, ...]]] = {
    "test": {
        "tears_of_steel": ("films/tears-of-steel-*",),
        "blueroom": ("rushes/blueroom_*",),
        "webcam_room": ("multicam/webcam_*/*.mp4", "rushes/webcam6fps_*"),
        "phone": ("rushes/phone_*",),
        "plaid": ("rushes/talk_webcam_plaid*",),
        "drone": ("rushes/handheld_drone_*",),
        "butterfly": ("rushes/broll_butterfly*",),
        "bottles": ("rushes/tripod_bottles*",),
    },
    "validation": {
        "sintel": ("films/sintel-*",),
        "book_intro": ("rushes/talk_book_intro*",),
        "lab": ("rushes/tripod_lab_*",),
        "cups": ("rushes/demo_cups*",),
        "desk_book": ("rushes/handheld_desk_book*",),
        "hikers": ("rushes/handheld_hikers*",),
        "sign": ("rushes/webcam_sign*",),
    },
    "train": {
        "bunny": ("films/big-buck-bunny*",),
        "elephants_dream": ("films/elephants-dream-*",),
        "sol_levante": ("films/sol-levante-*",),
        "bedroom": ("rushes/bedroom_*",),
        "face": ("rushes/face_silent_*",),
        "kit": ("rushes/kit_*",),
        "blocks": ("rushes/demo_blocks*",),
        "gopro": ("rushes/gopro_*",),
        "carpark": ("rushes/tripod_carpark*",),
        "people": ("rushes/tripod_people*",),
        "desk_hands": ("multicam/desk_hands_2cam/*.mp4",),
        "selfie": ("camera_files/iphone4s_*",),
        "park": ("camera_files/iphone13pro_*",),
        "street": ("camera_files/iphone14pro_*",),
        "sunset": ("camera_files/phone_rot_late_start*",),
    },
}
DEVELOPMENT = ("train", "validation")


@dataclass(frozen=True)
class Take:
    data: Path
    name: str  # the path below `data`
    shoot: str

    @property
    def is_film(self) -> bool:
        return self.name.startswith("films/")

    @cached_property
    def frames(self) -> NDArray[np.uint8]:
        """[samples, height, width, 3] at `SAMPLE_RATE_HZ`, mapped from a file that is decoded once."""
        path = self.data / self.name
        key = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        cached = cache_folder() / "picture-training" / f"{key}-{SAMPLE_RATE_HZ}-{SOURCE_SHORT_SIDE_PX}.npy"
        if not cached.exists():
            with atomic(cached) as draft:
                np.save(draft, list(sample_frames(probe(path), SAMPLE_RATE_HZ, SOURCE_SHORT_SIDE_PX)))
        return np.load(cached, mmap_mode="r")

    def frame_at(self, time_s: float) -> Frame:
        return np.array(self.frames[np.clip(round(time_s * SAMPLE_RATE_HZ), 0, len(self.frames) - 1)])

    @cached_property
    def good_ranges_s(self) -> list[tuple[float, float]]:
        """The stretches that are labelled usable, or all of a file that no table lists."""
        listed = {f"rushes/{row['file']}": row for row in read_table(self.data / "rushes" / "LABELS.tsv")}
        listed |= {row["file"]: row for row in read_table(LABELS / "film_ranges.tsv")}
        if self.name not in listed:
            return [(0, len(self.frames) / SAMPLE_RATE_HZ)]
        return parse_ranges(listed[self.name]["usable_ranges"])


class Sampler:
    """Draws good footage with every shoot about as likely as another, however long it is."""

    def __init__(self, pool: list[Take]) -> None:
        self.ranges = [(take, *span) for take in pool for span in take.good_ranges_s]
        shoot_s: Counter[str] = Counter()
        for take, start_s, end_s in self.ranges:
            shoot_s[take.shoot] += math.ceil(end_s - start_s)
        chances = np.array([(end - start) / shoot_s[take.shoot] ** 0.7 for take, start, end in self.ranges])
        self.chances = chances / chances.sum()

    def stretch(self, rng: np.random.Generator) -> NDArray[np.uint8]:
        take, start_s, end_s = self.ranges[rng.choice(len(self.ranges), p=self.chances)]
        return take.frames[math.ceil(start_s * SAMPLE_RATE_HZ) : int(end_s * SAMPLE_RATE_HZ)]

    def frame(self, rng: np.random.Generator) -> Frame:
        frames = self.stretch(rng)
        return np.array(frames[rng.integers(len(frames))])


def takes(data: Path, splits: tuple[str, ...]) -> list[Take]:
    return [
        Take(data, path.relative_to(data).as_posix(), shoot)
        for split in splits
        for shoot, patterns in SHOOTS[split].items()
        for pattern in patterns
        for path in sorted(data.glob(pattern))
    ]


def read_table(path: Path) -> list[dict[str, str]]:
    """A tab-separated file whose comment lines start with #."""
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    return list(csv.DictReader(lines, delimiter="\t"))


def parse_ranges(text: str) -> list[tuple[float, float]]:
    spans = [span.split("-") for span in text.split(";") if span != "none"]
    return [(float(start), float(end)) for start, end in spans]


def shrink(frame: Frame) -> Frame:
    """Scale a frame as the engine's decoder does for the tokenizer."""
    scale = SHORT_SIDE_PX / min(frame.shape[:2])
    size = round(frame.shape[1] * scale), round(frame.shape[0] * scale)
    return np.asarray(cv2.resize(frame, size, interpolation=cv2.INTER_AREA), np.uint8)
