"""Making FilmGPT's own J- and L-cuts straight again, for a job that moves or drops whole shots."""

from fractions import Fraction
from itertools import pairwise

import opentimelineio as otio
from opentimelineio.opentime import TimeRange

from otio_filmgpt.timeline.clock import clock_rate, time_at
from otio_filmgpt.timeline.from_otio import placed, range_s
from otio_filmgpt.timeline.resolve_keys import LINK, said_of

_Pair = tuple[otio.core.Composable, otio.core.Composable]


def unsplit(
    timeline: otio.schema.Timeline, rate: Fraction, pictures_too: bool = False
) -> otio.schema.Timeline:
    """A copy in which no word has changed. What the editor has trimmed since stays as it is.

    Within a pause, the sound's cut moves to the picture's. Over words it cannot, so the split stays unless
    the picture's cut may move.
    """
    result = timeline.deepcopy()
    sounds = [_by_cut(track) for track in result.audio_tracks()]
    for cut_s, pictures in (each for track in result.video_tracks()[:1] for each in _by_cut(track).items()):
        ours = pictures[1].metadata.get("filmgpt", {})
        if not isinstance(frames := ours.get("split_frames"), int):
            continue
        pairs = [own[cut_s - frames / rate] for own in sounds if cut_s - frames / rate in own]
        are_theirs = all(
            isinstance(sound, otio.schema.Gap) or said_of(sound).get(LINK, 0) == said_of(picture).get(LINK)
            for pair in pairs
            for sound, picture in zip(pair, pictures, strict=True)
        )
        over_words = ours.get("split_over_words")
        rolled, shift_s = ([pictures], -frames / rate) if over_words else (pairs, frames / rate)
        has_room = all(-range_s(one)[1] < shift_s < range_s(other)[1] for one, other in rolled)
        if pairs and are_theirs and has_room and (pictures_too or not over_words):
            for one, other in rolled:
                _roll(one, other, shift_s, rate)
            del ours["split_frames"]
            ours.pop("split_over_words", None)
    return result


def _by_cut(track: otio.schema.Track) -> dict[Fraction, _Pair]:
    return {
        cut_s: (one, other)
        for (one, _), (other, (cut_s, _)) in pairwise(placed(track))
        if all(isinstance(each, otio.schema.Clip | otio.schema.Gap) for each in (one, other))
    }


def _roll(one: otio.core.Item, other: otio.core.Item, shift_s: Fraction, rate: Fraction) -> None:
    one.source_range = TimeRange(one.trimmed_range().start_time, time_at(range_s(one)[1] + shift_s, rate))
    start = other.trimmed_range().start_time
    if isinstance(other, otio.schema.Clip):
        start = time_at(range_s(other)[0] + shift_s, clock_rate(start.rate))
    other.source_range = TimeRange(start, time_at(range_s(other)[1] - shift_s, rate))
