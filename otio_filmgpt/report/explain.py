"""Why a shot was chosen or rejected, in an editor's words. The numbers stay in the clip's metadata.

Of the tokenizer's labels, only the camera's move is right often enough to state. Size, content and light
are not, so neither they nor the terms that rest on them are put into words.
"""

from collections.abc import Mapping
from typing import Any

from otio_filmgpt.core.edit import CLIPPED_WORD, JUMP_CUT

_ROLES = {"opening": "opens the cut", "establishing": "sets the scene", "closing": "closes the cut"}
_MOVES = {"pan": "a pan", "tilt": "a tilt", "push in": "a push in", "pull out": "a pull out"}
# A term is worth a word in the shot's favour from this value up, or against it below this value, in nats.
_MERITS = (
    ("match", -0.5, "among the best matches for the words"),
    ("usable", -2.0, "clean picture"),
    ("action", -1.0, "one of the take's livelier moments"),
    ("whole_action", -0.5, "cut clear of the main movement"),
    ("energy", 0.5, "suits the music's energy"),
    ("follow", 0.0, "a natural next shot"),
)
_FLAWS = (
    ("match", -0.5, "it is a weaker match for the words"),
    ("usable", -2.0, "the picture is only just usable"),
    ("action", -2.5, "it is a quiet moment of the take"),
    ("whole_action", -2.5, "a cut falls in the middle of a movement"),
    ("orientation", -0.1, "its frame is a different shape from the rest"),
    ("variety", -0.1, "it returns to a take or set-up"),
)


def explain(clip_metadata: Mapping[str, Any]) -> str:
    """A few short sentences, or nothing for a clip that FilmGPT did not judge."""
    ours = clip_metadata.get("filmgpt", {})
    terms, opening = dict(ours.get("terms", {})), ours.get("opening", {})
    if ours.get("role") == "opening":
        terms.pop("follow", None)
    merits = [
        _MOVES.get(opening.get("camera"), ""),
        *(words for name, least, words in _MERITS if name in terms and terms[name] >= least),
    ]
    flaws = "; ".join(words for name, least, words in _FLAWS if terms.get(name, 0) < least)
    verdict = [", ".join(filter(None, merits)) or "the best fit here" * bool(terms), flaws and f"but {flaws}"]
    if ours.get("rejected") and "says" not in ours:
        verdict = ["rejected: it is unusable, or too short or too near unusable picture to keep"]
    sentences = [
        str(ours.get("says", "")),  # a job's own sentence
        f"stringout {ours['stringout']}" if "stringout" in ours else "",
        _ROLES.get(ours.get("role"), ""),
        "it is a moment that must be there" if ours.get("must") else "",
        f"event {ours['event']} of the day" if "event" in ours else "",
        *verdict,
        *(f"no shot was left that avoids a {fault}" for fault in (JUMP_CUT, CLIPPED_WORD) if ours.get(fault)),
    ]
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in sentences if text)


def scene_name(clip_metadata: Mapping[str, Any]) -> str:
    """Nothing for a clip that is not part of a planned scene."""
    scene = clip_metadata.get("filmgpt", {}).get("scene")
    return f"Scene {scene}" if scene else ""
