"""FilmGPT: gives OTIO's EDL, XML and AAF writers what they need for a timeline that FilmGPT cut or linked.

Any other timeline, and any other format, passes through untouched. `-H filmgpt=False` turns it off.
"""

import os
from pathlib import Path
from typing import Any

import opentimelineio as otio

_FINISH = "filmgpt_finish"


def hook_function(in_timeline: Any, argument_map: dict[str, Any] | None = None) -> Any:
    """Runs before the write, and again after it with the same map."""
    arguments = argument_map or {}
    target = arguments.get("_filepath")
    if not isinstance(target, str | os.PathLike) or not isinstance(in_timeline, otio.schema.Timeline):
        return in_timeline
    path = Path(target)
    if _FINISH in arguments:
        arguments.pop(_FINISH)(path)
        return in_timeline
    if (
        path.suffix.lower() not in (".edl", ".xml", ".aaf")
        or str(arguments.get("filmgpt")).lower() == "false"
    ):
        return in_timeline
    if not any("filmgpt" in clip.media_reference.metadata for clip in in_timeline.find_clips()):
        return in_timeline

    from otio_filmgpt.core.reporter import Reporter
    from otio_filmgpt.timeline.read import as_timeline
    from otio_filmgpt.timeline.write import DRAFTERS, format_of
    from otio_filmgpt_adapters.messages import as_otio_errors

    with as_otio_errors():
        draft = DRAFTERS[format_of(path)](as_timeline(in_timeline.deepcopy()), Reporter())
    arguments[_FINISH] = draft.finish
    return draft.timeline
