"""Finding moments in the footage by describing them, or by what is said in them."""

import json
import math
import warnings
from collections.abc import Iterator
from typing import NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.text.highlights import mentions
from otio_filmgpt.analysis.text.spelling import spelled
from otio_filmgpt.core.options import option
from otio_filmgpt.core.recording import File
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import Words
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.options import SourceOptions, thorough_option
from otio_filmgpt.footage.reader import GLANCE_S
from otio_filmgpt.footage.shoot import load_as_needed
from otio_filmgpt.footage.transcripts import SpeechOptions
from otio_filmgpt.jobs.roughcut.heard import hear, probed
from otio_filmgpt.model.options import ModelOptions
from otio_filmgpt.timeline.footage import chosen_sources

_LEAST_SHARE = 0.6  # of the text's telling words, so that one of two is not enough

_SURE_LOG_ODDS = 2.0  # a match that looks less usable than this at a glance is read before it is listed


class Found(TypedDict):
    path: str
    start: float  # seconds from the file's first frame
    end: float
    score: float
    said: NotRequired[str]  # only where speech was searched


def _in_each_file(recording: File, start_s: float, end_s: float, score: float) -> Iterator[Found]:
    """A stretch that runs from one chapter into the next is a row for each, since a row names a file."""
    for part in recording.files:
        at_s = float(part.at_s)
        last_s = float(part.end_s) if recording.parts else math.inf  # a lone file may play at another rate
        start, end = round(max(start_s - at_s, 0.0), 6), round(min(end_s, last_s) - at_s, 6)
        if start < end:
            yield Found(path=str(part.file.path), start=start, end=end, score=round(score, 2))


# The `json` option hides a deprecated method of pydantic's.
with warnings.catch_warnings(action="ignore", category=UserWarning):

    class Search(SpeechOptions, SourceOptions, ModelOptions):
        """List the stretches that show the text's subject, or in which it is said, the best first."""

        arguments = ("text", "sources")
        text: Words = option(..., "What the picture should show, or the words to find.", "TEXT")
        spoken: bool = option(False, "Search what is said instead of the picture, and list the sentences.")
        thorough: bool = thorough_option()
        json: bool = option(False, "Print a JSON list of path, start, end and score.")  # type: ignore[assignment]

        def run(self, reporter: Reporter | None = None) -> list[Found]:
            """With no match, the list is empty and there is a warning."""
            reporter = reporter or Reporter()
            return self._said(reporter) if self.spoken else self._shown(reporter)

        def _said(self, reporter: Reporter) -> list[Found]:
            sources, found = chosen_sources(self, None, reporter), list[Found]()
            rolls, speech = hear(sources, files := probed(sources, False, reporter), self, reporter)
            texts = [spelled(speech.text(sentence), speech.language) for sentence in speech.sentences]
            wanted = spelled(self.text, speech.language)
            for sentence, text, share in zip(
                speech.sentences, texts, mentions(texts, wanted) if wanted else (), strict=False
            ):
                # The very words, in their order, come before a sentence that only has them all.
                if (score := share + (f" {wanted} " in f" {text} ")) >= _LEAST_SHARE:
                    first, last = speech.words[sentence[0]], speech.words[sentence[-1]]
                    file = rolls[first.take].recording.file
                    # A host may play a lone file at another rate.
                    scale = 1.0 if file.parts else float(files[file.path].duration_s / file.duration_s)
                    rows = _in_each_file(file, scale * first.start_s, scale * last.end_s, float(score))
                    found += (row | {"said": speech.text(sentence)} for row in rows)
            if not found:
                reporter.warn(f"nobody is heard to say {self.text!r}")
            return sorted(found, key=lambda row: -row["score"])

        def _shown(self, reporter: Reporter) -> list[Found]:
            from otio_filmgpt.footage.matching import Matcher, no_match

            def in_doubt(collection: Collection) -> NDArray[np.bool_]:
                matcher = Matcher(collection, self.text_model, reporter, hopeful=True)
                near = collection.around(matcher.clear(matcher.scores(self.text)), GLANCE_S / 2)
                return near & collection.around(collection.unread & (collection.usable < _SURE_LOG_ODDS), 1)

            model = self.open_model()
            sources = [source for source in chosen_sources(self, None, reporter) if not source.is_sound]
            if self.thorough:
                collection = Collection.load(sources, model, reporter)
            else:
                collection = load_as_needed(sources, model, reporter, in_doubt, with_sound=False)
            matches = Matcher(collection, self.text_model, reporter, hopeful=True).search(self.text)
            if not matches:
                reporter.warn(no_match(self.text))
            return [
                row
                for match in matches
                for row in _in_each_file(
                    match.take.info, float(match.range_s[0]), float(match.range_s[1]), match.score
                )
            ]

        def printed(self, found: list[Found]) -> str:
            if self.json:
                return json.dumps(found, indent=2) + "\n"
            line = "{score:5.1f}  {start:8.2f} to {end:8.2f} s  {path}" + "  {said}" * self.spoken + "\n"
            return "".join(line.format(**row) for row in found)
