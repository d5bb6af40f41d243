"""A cut of what is said."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Self

from pydantic import model_validator

from otio_filmgpt.analysis.speech.subtitles import FORMATS
from otio_filmgpt.analysis.speech.writers import write_sentences
from otio_filmgpt.analysis.text.lines import best_readings
from otio_filmgpt.analysis.text.retakes import Verdicts, in_spoken_order, judge
from otio_filmgpt.analysis.text.script import read_script
from otio_filmgpt.core.edit import CLIPPED_WORD, Edit, Marker
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import option
from otio_filmgpt.core.rates import commonest_rate
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.core.values import AbsolutePath, Seconds, Words
from otio_filmgpt.footage.options import FileOptions
from otio_filmgpt.footage.transcripts import SpeechOptions
from otio_filmgpt.jobs import Cut, Job
from otio_filmgpt.jobs.roughcut.heard import hear, offered, probed
from otio_filmgpt.jobs.roughcut.pieces import Cutter, Piece
from otio_filmgpt.jobs.roughcut.scripted import Scripted
from otio_filmgpt.jobs.roughcut.shortening import shortened
from otio_filmgpt.model.folder import Model
from otio_filmgpt.timeline.to_otio import to_otio
from otio_filmgpt.timeline.write import check_not_input, check_parent

_SOUND_ONLY_RATE = Fraction(25)


class Roughcut(SpeechOptions, FileOptions, Job):
    """Cut by what is said: drop dead air, fillers and retakes, or follow a script."""

    arguments = ("sources",)
    script: AbsolutePath | None = option(
        None, "The lines to keep, in order: plain text or a screenplay, as .txt, .docx or .rtf.", "FILE"
    )
    duration: Seconds | None = option(None, "Keep the best whole sentences that fit in this time.", "SECONDS")
    query: Words | None = option(None, "Keep only the sentences about this, and those they lean on.", "TEXT")
    captions: AbsolutePath | None = option(
        None, "Also write subtitles for the cut, as .srt or .vtt.", "FILE.srt"
    )
    max_pause: Seconds = option(1.0, "A longer pause is dead air, and is cut down to a breath.", "SECONDS")
    keep_rejected: bool = option(
        False, "Keep the words that were dropped, as disabled clips with the reason."
    )
    thorough: bool = option(False, "Decode every frame, to find damage that the files' packets do not show.")

    @model_validator(mode="after")
    def _one_way_to_choose(self) -> Self:
        if self.script and (self.duration or self.query):
            raise ValueError("a script says what to keep, so it cannot go with duration or query")
        return self

    @property
    def inputs(self) -> list[Path]:
        return [*self.sources, *filter(None, [self.script])]

    def cut(self, model: Model, reporter: Reporter) -> Cut:
        lines = read_script(self.script) if self.script else []
        sources = offered(self, self.rate, reporter)
        self._check_captions([source.path for source in sources])
        rolls, speech = hear(sources, probed(sources, self.thorough, reporter), self, reporter)
        rates = [roll.recording.picture.rate for roll in rolls if roll.recording.picture]
        rate = self.rate or (commonest_rate(rates) if rates else _SOUND_ONLY_RATE)
        cutter, verdicts = Cutter(rolls, speech, rate, self.max_pause), judge(speech)
        if self.script:
            found = Scripted.of(lines, speech, verdicts, self.script)
            best = best_readings(found.readings, speech)
            kept = [at for reading in best if reading for at in found.words(reading)]
            reasons = found.reasons(kept, len(speech))
            pieces = self._laid(kept, reasons, cutter)
            edit = cutter.edit(pieces, found.others(best, pieces, cutter))
            edit = replace(edit, markers=tuple(found.markers(best, pieces, cutter, reporter)))
        else:
            if not (kept := in_spoken_order(speech, verdicts)):
                raise FilmGPTError(
                    f'all that is said is slates and fillers: "{speech.text(range(min(len(speech), 20)))}"'
                )
            reasons = verdicts.reasons
            if self.query or self.duration:
                reasons = reasons | shortened(kept, cutter, self.query, self.duration)
            pieces = self._laid([at for at in kept if at not in reasons], reasons, cutter)
            edit = replace(cutter.edit(pieces), markers=_doubts(verdicts, pieces, cutter))
        _warn_of_faults(pieces, cutter, reporter)
        timeline = to_otio(_accounted(edit, pieces, reasons, cutter), self.timeline_name)
        write = partial(write_sentences, cutter.captions(pieces))
        return Cut(timeline, side_files={self.captions: write} if self.captions else {})

    def _laid(self, kept: Sequence[int], reasons: Mapping[int, str], cutter: Cutter) -> list[Piece]:
        pieces = cutter.in_a_row(kept)
        return cutter.with_rejected(pieces, reasons) if self.keep_rejected else pieces

    def _check_captions(self, recordings: Sequence[Path]) -> None:
        if not (path := self.captions):
            return
        if path.suffix.lower() not in FORMATS:
            raise FilmGPTError(f"captions: the name of {path} must end in .srt or .vtt")
        if any(path.resolve().with_suffix("") == each.resolve().with_suffix("") for each in recordings):
            raise FilmGPTError(
                f"captions: {path} is where a recording's own transcript goes. Choose another name"
            )
        check_not_input(path, self.inputs)
        check_parent(path, "captions")


def _doubts(verdicts: Verdicts, pieces: Sequence[Piece], cutter: Cutter) -> tuple[Marker, ...]:
    """For what was kept only because it might matter."""
    speech = cutter.speech
    wordless = [each for each in speech.phrases if not speech.text(each) and speech.seconds(each) > 1]
    named = {each.start: ("Possible retake", each) for each in verdicts.doubts}
    named |= {each.start: ("No words made out", each) for each in wordless}
    return tuple(
        Marker(name, Range(at_s, at_s + 1 / cutter.rate), "YELLOW", speech.text(stretch))
        for piece in pieces
        for at in piece.words
        if at in named and not piece.reason
        for name, stretch in [named[at]]
        for at_s in [cutter.start_of(piece, at)]
    )


def _warn_of_faults(pieces: Sequence[Piece], cutter: Cutter, reporter: Reporter) -> None:
    for piece in (piece for piece in pieces if not piece.reason):
        roll, where = cutter.roll(piece.words), f"{float(piece.at_s):.1f} s into the cut"
        if cutter.is_tight(piece):
            reporter.warn(f"the clip {where} may have a {CLIPPED_WORD}: the speaker made no pause there")
        if roll.recording.picture and cutter.undamaged(piece) != [piece.source]:
            reporter.warn(
                f"the clip {where} has a gap over its sound: the picture of {roll.path} is damaged there"
            )


def _accounted(edit: Edit, pieces: Sequence[Piece], reasons: Mapping[int, str], cutter: Cutter) -> Edit:
    """With a list of the words that were left out, and a line that sums them up."""
    speech, left_out, seconds = cutter.speech, [], defaultdict[str, float](float)
    for reason, numbers in groupby(sorted(reasons), reasons.__getitem__):
        for run in cutter.runs(numbers):
            start_s, end_s = round(speech.words[run.start].start_s, 2), round(speech.words[run[-1]].end_s, 2)
            seconds[reason] += end_s - start_s
            where = {"path": str(cutter.roll(run).path), "start_s": start_s, "end_s": end_s}
            left_out.append(where | {"reason": reason, "words": speech.text(run)})
    offered_s = float(sum(roll.marks.duration_s for roll in cutter.rolls))
    kept_s = float(sum(piece.source.duration_s for piece in pieces if not piece.reason))
    seconds["dead air"] = offered_s - kept_s - sum(seconds.values())
    most_first = sorted(seconds.items(), key=lambda each: -each[1])
    why = "; ".join(f"{length_s:.1f} s {reason}" for reason, length_s in most_first if length_s >= 0.05)
    summary = f"kept {kept_s:.1f} s of {offered_s:.1f} s" + f". Left out {why}" * bool(why)
    return replace(edit, facts={"summary": [summary], "left_out": left_out})
