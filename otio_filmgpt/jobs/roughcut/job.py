"""A cut of what is said."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Self

from pydantic import model_validator

from otio_filmgpt.analysis.speech.subtitles import FORMATS
from otio_filmgpt.analysis.speech.writers import write_sentences
from otio_filmgpt.analysis.text.retakes import judge
from otio_filmgpt.analysis.text.script import read_script
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import option
from otio_filmgpt.core.rates import commonest_rate
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.split_edits import split_edits_option
from otio_filmgpt.core.values import AbsolutePath, Seconds, Words
from otio_filmgpt.footage.options import FileOptions
from otio_filmgpt.footage.transcripts import SpeechOptions
from otio_filmgpt.jobs import Cut, Job
from otio_filmgpt.jobs.roughcut.easing import eased
from otio_filmgpt.jobs.roughcut.heard import hear, probed
from otio_filmgpt.jobs.roughcut.pieces import Cutter
from otio_filmgpt.jobs.roughcut.scene import scene
from otio_filmgpt.jobs.roughcut.scripted import Scripted
from otio_filmgpt.jobs.roughcut.splitting import with_split_edits
from otio_filmgpt.jobs.roughcut.unscripted import unscripted, with_doubts
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.conversation import Reactions
from otio_filmgpt.timeline.footage import chosen_sources
from otio_filmgpt.timeline.levels import LevelOptions
from otio_filmgpt.timeline.to_otio import to_otio
from otio_filmgpt.timeline.write import check_not_input, check_parent

_SOUND_ONLY_RATE = Fraction(25)


class Roughcut(LevelOptions, SpeechOptions, FileOptions, Job):
    """Cut by what is said: drop dead air, fillers and retakes, or follow a script."""

    arguments = ("sources",)
    script: AbsolutePath | None = option(
        None, "The lines to keep, in order: plain text or a screenplay, as .txt, .docx or .rtf.", "FILE"
    )
    duration: Seconds | None = option(None, "Keep the best whole sentences that fit in this time.", "SECONDS")
    query: Words | None = option(None, "Keep only the sentences about this, and those they lean on.", "TEXT")
    exact_words: bool = option(False, "Match the query's own words, not its meaning. This needs no model.")
    captions: AbsolutePath | None = option(
        None, "Also write subtitles for the cut, as .srt or .vtt.", "FILE.srt"
    )
    reactions: Reactions = option(
        "natural", "In a scene from several set-ups, how much the listener is shown."
    )
    max_pause: Seconds = option(1.0, "A longer pause is dead air, and is cut down to a breath.", "SECONDS")
    keep_rejected: bool = option(
        False, "Keep the words that were dropped, as disabled clips with the reason."
    )
    split_edits: bool = split_edits_option()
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
        sources = chosen_sources(self, self.rate, reporter)
        self._check_captions([source.path for source in sources])
        rolls, speech = hear(sources, probed(sources, self.thorough, reporter), self, reporter)
        rates = [roll.recording.picture.rate for roll in rolls if roll.recording.picture]
        rate = self.rate or (commonest_rate(rates) if rates else _SOUND_ONLY_RATE)
        cutter, verdicts = Cutter(rolls, speech, rate, self.max_pause), judge(speech)
        if self.script:
            script = Scripted.of(lines, speech, verdicts, self.script)
            cutter = eased(cutter, (each.stretch for own in script.readings for each in own))
            staged = scene(script, cutter, model, self.reactions, self.seed, self.split_edits, reporter)
            draft = staged or script.from_one_angle(cutter, reporter)
        else:
            draft = unscripted(cutter, verdicts, self.query, self.exact_words, self.duration)
        if self.keep_rejected:
            draft = draft.with_rejected(in_place=not self.script)
        draft = draft if self.script else with_doubts(draft, verdicts)
        for fault in draft.faults():
            reporter.warn(fault)
        write = partial(write_sentences, cutter.captions(draft.pieces))
        edit = with_split_edits(draft, self.seed) if self.split_edits else draft.edit()
        timeline = to_otio(self.with_levels(edit, reporter), self.timeline_name)
        return Cut(timeline, side_files={self.captions: write} if self.captions else {})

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
