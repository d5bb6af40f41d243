"""Sorting takes into reels."""

from collections import defaultdict
from datetime import timedelta
from itertools import takewhile
from pathlib import Path
from typing import Literal

import numpy as np

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.capture import EPOCH, ClockCorrection, capture_times, has_date
from otio_filmgpt.footage.collection import Collection

ReelKind = Literal["day", "folder", "bin"]
_NEW_DAY = timedelta(hours=4)  # a party that runs past midnight stays with its day


def sorted_into_reels(
    collection: Collection, kind: ReelKind | None, clocks: list[ClockCorrection], reporter: Reporter
) -> dict[str, list[int]]:
    """The takes' numbers by the name of their reel. Reels and takes are both in order of capture."""
    if not (kind or clocks or any(has_date(take.info) for take in collection.takes)):
        return {"": list(range(len(collection.takes)))}  # the order that they were given in is all there is
    captured, reels = capture_times(collection, clocks, reporter), defaultdict(list)
    if kind == "bin" and not any("bin" in details for details in collection.details.values()):
        reporter.warn("only Resolve knows bins, so the reels are by folder")
        kind = "folder"
    folders = _folder_names([take.info.path.parent for take in collection.takes])
    for number in np.argsort(captured.start_s, kind="stable").tolist():
        day = EPOCH + timedelta(seconds=captured.start_s[number]) - _NEW_DAY
        names = {
            None: "",
            "day": day.date().isoformat() if captured.dated[number] else "undated",
            "folder": folders[number],
            "bin": str(collection.details[collection.takes[number]].get("bin") or "Master"),
        }
        reels[names[kind]].append(number)
    return reels


def _folder_names(folders: list[Path]) -> list[str]:
    """With as much of each path as tells them apart, since every card has a folder named CLIP or DCIM."""
    levels = zip(*(folder.parts for folder in folders), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return ["/".join(folder.parts[shared:]) or folder.name for folder in folders]
