"""Why a shot was chosen or rejected, in an editor's words."""

from collections.abc import Mapping
from typing import Any

from otio_filmgpt.core.edit import CLIPPED_WORD, JUMP_CUT

_FEATURES = ("size", "content", "camera", "motion", "light")
_WORDING = {"camera": "{} camera", "motion": "{} movement"}
_UNSAID = ("unknown", "no size")
# A term's name, the value in nats from which it counts in the shot's favour, and how to say each case.
_VERDICTS = (
    ("follow", 0.0, "FilmGPT finds it a likely next shot", "FilmGPT finds it a less usual next shot"),
    ("usable", -2.0, "the picture is clean", "the picture is only just usable"),
    ("action", -1.0, "it is among the take's livelier moments", "it is a quiet moment of the take"),
    ("cut", -0.5, "its length suits the rhythm", "the footage or a limit set its length"),
    ("match", -0.5, "it is among the best matches for the words", "it is a weaker match for the words"),
    ("variety", -0.1, "its set-up is new to the edit", "it returns to a set-up already used"),
)


def explain(clip_metadata: Mapping[str, Any]) -> str:
    """A few sentences, or nothing for a clip that FilmGPT did not judge."""
    ours = clip_metadata.get("filmgpt", {})
    terms, opening = dict(ours.get("terms", {})), ours.get("opening", {})
    description = [
        _WORDING.get(name, "{}").format(opening[name])
        for name in _FEATURES
        if opening.get(name, "unknown") not in _UNSAID
    ]
    reasons = [good if terms[name] >= bar else poor for name, bar, good, poor in _VERDICTS if name in terms]
    if ours.get("rejected") and "says" not in ours:
        reasons = ["rejected: it is unusable, or too short or too near unusable picture to keep"]
    sentences = [
        str(ours.get("says", "")),  # a job's own sentence
        f"stringout {ours['stringout']}" if "stringout" in ours else "",
        "it is a moment that must be there" if ours.get("must") else "",
        f"event {ours['event']} of the day" if "event" in ours else "",
        ", ".join(description),
        "; ".join(reasons),
        *(f"no shot was left that avoids a {fault}" for fault in (JUMP_CUT, CLIPPED_WORD) if ours.get(fault)),
        "scores: " * bool(terms) + ", ".join(f"{name} {value:.1f}" for name, value in terms.items()),
    ]
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in sentences if text)
