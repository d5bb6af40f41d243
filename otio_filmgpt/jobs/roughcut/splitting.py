"""What a rough cut knows of its recordings, for J- and L-cuts."""

from pathlib import Path

from otio_filmgpt.core.split_edits import Handles
from otio_filmgpt.core.time import Range, within, without
from otio_filmgpt.jobs.roughcut.pieces import Cutter


def handles(cutter: Cutter) -> dict[Path, Handles]:
    found: dict[Path, Handles] = {}
    for take in cutter.speech.takes:
        roll, words = cutter.roll(take), cutter.speech.words[take.start : take.stop]
        info, known = roll.recording.picture, found.get(roll.path, Handles((), ()))
        lost = within([Range.of(*frames, info.rate) for frames in info.damaged], [roll.marks]) if info else []
        found[roll.path] = Handles(
            [*known.voices_s, *((word.start_s, word.end_s) for word in words)],
            [*known.spare, *(Range(*part) for part in without([roll.marks], lost))],
        )
    return found
