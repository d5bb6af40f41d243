"""Finding moments in the footage by describing them."""

import json
import warnings
from typing import TypedDict

from otio_filmgpt.core.options import option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import Words
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.options import SourceOptions
from otio_filmgpt.model.options import ModelOptions
from otio_filmgpt.timeline.footage import chosen_sources


class Found(TypedDict):
    path: str
    start: float  # seconds from the file's first frame
    end: float
    score: float


# The `json` option hides a deprecated method of pydantic's.
with warnings.catch_warnings(action="ignore", category=UserWarning):

    class Search(SourceOptions, ModelOptions):
        """List the usable stretches of footage that show what the text says, the best first."""

        arguments = ("text", "sources")
        text: Words = option(..., "What the picture should show.", "TEXT")
        json: bool = option(False, "Print a JSON list of path, start, end and score.")  # type: ignore[assignment]

        def run(self, reporter: Reporter | None = None) -> list[Found]:
            """With no match, the list is empty and there is a warning."""
            from otio_filmgpt.footage.matching import Matcher, no_match

            reporter, model = reporter or Reporter(), self.open_model()
            collection = Collection.load(chosen_sources(self, None, reporter), model, reporter)
            matches = Matcher(collection, self.text_model, reporter).search(self.text)
            if not matches:
                reporter.warn(no_match(self.text))
            return [
                Found(
                    path=str(match.take.info.path),
                    start=round(float(match.range_s[0]), 6),
                    end=round(float(match.range_s[1]), 6),
                    score=round(match.score, 2),
                )
                for match in matches
            ]

        def printed(self, found: list[Found]) -> str:
            if self.json:
                return json.dumps(found, indent=2) + "\n"
            return "".join(
                "{score:5.1f}  {start:8.2f} to {end:8.2f} s  {path}\n".format(**row) for row in found
            )
