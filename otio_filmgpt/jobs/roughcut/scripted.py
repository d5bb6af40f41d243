"""A cut that follows a script: its best readings, the others, and what the editor should check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from otio_filmgpt.analysis.text.asides import FILLER
from otio_filmgpt.analysis.text.lines import (
    CLOSE,
    Reading,
    best_readings,
    find_readings,
    in_said_parts,
    is_copied,
)
from otio_filmgpt.analysis.text.retakes import FALSE_START, Verdicts
from otio_filmgpt.analysis.text.script import Line
from otio_filmgpt.analysis.text.speech import Speech, overlap
from otio_filmgpt.core.edit import Marker
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.jobs.roughcut.draft import ANOTHER_TAKE, RoughDraft
from otio_filmgpt.jobs.roughcut.pieces import Cutter, Piece

_MOST_OTHERS = 6  # readings above a line; every take of a long shoot would be a wall of tracks
_NAMED_LINES = 30
_COPIED = 0.9  # the share of its lines that shows a script to be an edited transcript
_LONG_LETTERS = 80  # chance never finds so long a line, however loosely


@dataclass(frozen=True)
class Scripted:
    lines: Sequence[Line]
    readings: Sequence[Sequence[Reading]]  # for each line
    verdicts: Verdicts

    @classmethod
    def of(cls, lines: Sequence[Line], speech: Speech, verdicts: Verdicts, script: Path) -> "Scripted":
        lines = list(in_said_parts(lines, speech))
        readings = find_readings(lines, speech, verdicts.reasons)
        every = (each for own in readings for each in own)
        if not any(
            each.match >= CLOSE or len(speech.letters(each.stretch)) >= _LONG_LETTERS for each in every
        ):
            opening = speech.text(range(min(len(speech), 12)))
            raise FilmGPTError(
                f'script: no line of {script} is said in this footage, which begins "{opening}". '
                "Is it the script for other footage?"
            )
        return cls(lines, readings, verdicts)

    def words(self, reading: Reading) -> list[int]:
        """Less its fillers, and the false starts that it mends itself, unless the line has those too."""
        stretch, reasons = reading.stretch, self.verdicts.reasons
        pairs = self.verdicts.replaced.items() if reading.match < 1 else ()
        mended = {at for worse, better in pairs if worse.start < better.start in stretch for at in worse}
        spare = {
            at for at in stretch if reasons.get(at) in ((FILLER, FALSE_START) if at in mended else (FILLER,))
        }
        return [at for at in stretch if at not in spare] or list(stretch)

    def from_one_angle(self, cutter: Cutter, reporter: Reporter) -> RoughDraft:
        copied = [
            [each for each in own if is_copied(line.text, each, cutter.speech)]
            for line, own in zip(self.lines, self.readings, strict=True)
        ]
        # Whoever edits a transcript has chosen the takes, by deleting those that were worded otherwise.
        is_paper_edit = sum(map(bool, copied)) >= _COPIED * sum(map(bool, self.readings))
        offered = [(is_paper_edit and same) or own for same, own in zip(copied, self.readings, strict=True)]
        best = best_readings(offered, cutter.speech)
        return self.draft(best, [self.words(each) if each else [] for each in best], cutter, reporter)

    def draft(
        self,
        best: Sequence[Reading | None],
        words: Sequence[Sequence[int]],
        cutter: Cutter,
        reporter: Reporter,
    ) -> RoughDraft:
        """From each line's chosen reading, and the words of it that stay."""
        pieces = cutter.in_a_row(kept := [at for own in words for at in own])
        used, others, markers, notes = [each.stretch for each in best if each], list[Piece](), [], []
        starts_s = cutter.starts_s(pieces, [len(own) for own in words])
        for line, own, chosen, at_s in zip(self.lines, self.readings, best, starts_s, strict=True):
            spare = [each for each in own if not any(overlap(each.stretch, other) for other in used)]
            for reading in sorted(spare, key=lambda each: each.faults)[:_MOST_OTHERS]:
                others.append(replace(cutter.piece(reading.stretch), at_s=at_s, reason=ANOTHER_TAKE))
            where = Range(at_s, at_s + 1 / cutter.rate)
            if not chosen:
                fault = "said only in a sound file" if own else "never said"
                notes.append(f'{fault}: "{line.text}"')
                markers.append(Marker(fault.capitalize(), where, "RED", line.text))
            elif chosen.match < CLOSE:
                notes.append(f'"{line.text}" was heard as "{cutter.speech.text(chosen.stretch)}"')
                markers.append(Marker("Not as written", where, "YELLOW", line.text))
        for note in notes[:_NAMED_LINES]:
            reporter.warn(note)
        if len(notes) > _NAMED_LINES:
            reporter.warn(f"{len(notes) - _NAMED_LINES} more such lines each have a marker")
        known = self.verdicts.reasons | {at: ANOTHER_TAKE for other in others for at in other.words}
        reasons = {
            at: known.get(at, "not in the script") for at in set(range(len(cutter.speech))).difference(kept)
        }
        return RoughDraft(cutter, pieces, reasons, markers, others)
