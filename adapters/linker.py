"""FilmGPT: relinks offline clips by name, and fills slots with the shots that suit their neighbours.

Arguments: `footage` (a folder, or a collection of footage), and optionally `model`, `device`, `text_model`,
`seed` and `verify`.
A slot is a clip without media that is named `filmgpt` or `filmgpt: some words`, or marked in its metadata.
"""

from typing import Any

import opentimelineio as otio

from otio_filmgpt_adapters.messages import as_otio_errors

_STATE = "filmgpt_linking"


def link_media_reference(
    in_clip: otio.schema.Clip, media_linker_argument_map: dict[str, Any]
) -> otio.core.MediaReference:
    """A slot depends on the clips around it, so the first clip of a timeline links them all."""
    from otio_filmgpt_adapters.linking import Linking

    with as_otio_errors():
        if _STATE not in media_linker_argument_map:  # OTIO passes one map to all the calls of a read
            media_linker_argument_map[_STATE] = Linking(dict(media_linker_argument_map))
        media_linker_argument_map[_STATE].link_around(in_clip)
    return in_clip.media_reference
