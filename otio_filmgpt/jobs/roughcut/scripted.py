"""A cut that follows a script: its best readings, the others, and what the editor should check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate
from pathlib import Path

from otio_filmgpt.analysis.text.lines import CLOSE, Reading, find_readings
from otio_filmgpt.analysis.text.retakes import FALSE_START, FILLER, Verdicts
from otio_filmgpt.analysis.text.script import Line
from otio_filmgpt.analysis.text.speech import Speech, overlap
from otio_filmgpt.core.edit import Marker
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.jobs.roughcut.pieces import Cutter, Piece

_MOST_OTHERS = 6  # readings above a line; every take of a long shoot would be a wall of tracks
_NAMED_LINES = 30
_ANOTHER = "another take"


@dataclass(frozen=True)
class Scripted:
    lines: Sequence[Line]
    readings: Sequence[Sequence[Reading]]  # for each line
    verdicts: Verdicts

    @classmethod
    def of(cls, lines: Sequence[Line], speech: Speech, verdicts: Verdicts, script: Path) -> "Scripted":
        readings = find_readings(lines, speech)
        if not any(each.match >= CLOSE for own in readings for each in own):
            opening = speech.text(range(min(len(speech), 12)))
            raise FilmGPTError(
                f'script: no line of {script} is said in this footage, which begins "{opening}". '
                "Is it the script for other footage?"
            )
        return cls(lines, readings, verdicts)

    def words(self, reading: Reading) -> list[int]:
        """Less its fillers, and the false starts that it mends itself."""
        stretch, reasons = reading.stretch, self.verdicts.reasons
        pairs = self.verdicts.replaced.items()
        mended = {
            at
            for worse, better in pairs
            if better.start in stretch
            for at in worse
            if worse.start < better.start
        }
        return [
            at
            for at in stretch
            if not (reasons.get(at) == FILLER or (reasons.get(at) == FALSE_START and at in mended))
        ] or list(stretch)

    def reasons(self, kept: Sequence[int], count: int) -> dict[int, str]:
        """Why each of the other words, of `count` in all, is not in the cut."""
        read = {at: _ANOTHER for own in self.readings for reading in own for at in reading.stretch}
        known = read | self.verdicts.reasons
        return {at: known.get(at, "not in the script") for at in set(range(count)).difference(kept)}

    def others(
        self, best: Sequence[Reading | None], pieces: Sequence[Piece], cutter: Cutter
    ) -> Iterator[Piece]:
        """Each line's other readings, starting where the chosen one does."""
        used = [reading.stretch for reading in best if reading]
        for own, at_s in zip(self.readings, self._starts_s(best, pieces, cutter), strict=True):
            spare = [each for each in own if not any(overlap(each.stretch, other) for other in used)]
            for reading in sorted(spare, key=lambda each: each.faults)[:_MOST_OTHERS]:
                yield replace(cutter.piece(reading.stretch), at_s=at_s, reason=_ANOTHER)

    def markers(
        self, best: Sequence[Reading | None], pieces: Sequence[Piece], cutter: Cutter, reporter: Reporter
    ) -> Iterator[Marker]:
        """For each line that was never said, or not as written. The user is warned of each too."""
        notes = []
        for line, reading, at_s in zip(self.lines, best, self._starts_s(best, pieces, cutter), strict=True):
            where = Range(at_s, at_s + 1 / cutter.rate)
            if not reading:
                notes.append(f'never said: "{line.text}"')
                yield Marker("Never said", where, "RED", line.text)
            elif reading.match < CLOSE:
                notes.append(f'"{line.text}" was heard as "{cutter.speech.text(reading.stretch)}"')
                yield Marker("Not as written", where, "YELLOW", line.text)
        for note in notes[:_NAMED_LINES]:
            reporter.warn(note)
        if len(notes) > _NAMED_LINES:
            reporter.warn(f"{len(notes) - _NAMED_LINES} more such lines each have a marker")

    def _starts_s(
        self, best: Sequence[Reading | None], pieces: Sequence[Piece], cutter: Cutter
    ) -> list[Fraction]:
        """Where each line starts in the cut. One that was never said has the place of the next."""
        placed = [(piece, at) for piece in pieces if not piece.reason for at in piece.words]
        counts = [len(self.words(reading)) if reading else 0 for reading in best]
        return [
            cutter.start_of(*placed[first]) if first < len(placed) else pieces[-1].end_s - 1 / cutter.rate
            for first in accumulate(counts[:-1], initial=0)
        ]
