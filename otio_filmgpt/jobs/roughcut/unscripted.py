"""The cut with no script: what was said, in order, less what an editor would drop."""

from dataclasses import replace

from otio_filmgpt.analysis.text.retakes import Verdicts, in_spoken_order
from otio_filmgpt.core.edit import Marker
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.time import Range
from otio_filmgpt.jobs.roughcut.draft import RoughDraft
from otio_filmgpt.jobs.roughcut.pieces import Cutter
from otio_filmgpt.jobs.roughcut.shortening import shortened


def unscripted(
    cutter: Cutter, verdicts: Verdicts, query: str | None, exact_words: bool, duration_s: float | None
) -> RoughDraft:
    speech, reasons = cutter.speech, verdicts.reasons
    if not speech.text(kept := in_spoken_order(speech, verdicts)):
        said = speech.text(range(min(len(speech), 20)))
        raise FilmGPTError(f'all that is said is slates and fillers: "{said}"')
    if query or duration_s:
        reasons = reasons | shortened(kept, cutter, query, exact_words, duration_s)
    return RoughDraft(cutter, cutter.in_a_row(at for at in kept if at not in reasons), reasons)


def with_doubts(draft: RoughDraft, verdicts: Verdicts) -> RoughDraft:
    """With a marker on what was kept only because it might matter."""
    cutter, speech, markers = draft.cutter, draft.cutter.speech, []
    wordless = [each for each in speech.phrases if not speech.text(each) and speech.seconds(each) > 1]
    named = {each.start: ("Possible retake", speech.text(each)) for each in verdicts.doubts}
    named |= {each.start: ("No words made out", "") for each in wordless}
    for piece in (piece for piece in draft.pieces if not piece.reason):
        for word in sorted(named.keys() & piece.words):
            (name, note), at_s = named[word], cutter.start_of(piece, word)
            markers.append(Marker(name, Range(at_s, at_s + 1 / cutter.rate), "YELLOW", note))
    return replace(draft, markers=markers)
