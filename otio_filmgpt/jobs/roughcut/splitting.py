"""J- and L-cuts for a rough cut or a scene."""

from fractions import Fraction
from pathlib import Path

from otio_filmgpt.core.edit import Clip, Edit
from otio_filmgpt.core.split_edits import REACH_S, Handles, split_edits
from otio_filmgpt.core.time import Range, within, without
from otio_filmgpt.jobs.roughcut.draft import RoughDraft
from otio_filmgpt.jobs.roughcut.pieces import Cutter


def with_split_edits(draft: RoughDraft, seed: int) -> Edit:
    def is_off_screen(speaker: Clip, picture: Clip) -> bool:
        """The picture is the single of someone who says nothing on the other side of the cut."""
        cut_s, reach_s = max(speaker.at_s, picture.at_s), Fraction(REACH_S)
        beside = within([(cut_s - reach_s, cut_s + reach_s)], [(speaker.at_s, speaker.end_s)])
        lines = draft.lines_of.get(picture.recording.file.path)
        return lines is not None and not within(lines, beside)

    return split_edits(draft.edit(), _handles(draft.cutter), seed, is_off_screen=is_off_screen)


def _handles(cutter: Cutter) -> dict[Path, Handles]:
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
