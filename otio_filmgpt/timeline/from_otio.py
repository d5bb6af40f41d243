"""The picture that a viewer sees, and the media that a timeline uses."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.time import Range
from otio_filmgpt.timeline.clock import seconds
from otio_filmgpt.timeline.urls import media_path

_OPAQUE_GENERATORS = re.compile("black|slug|solid|colou?r|bars", re.IGNORECASE)


@dataclass(frozen=True)
class Segment:
    """A stretch of someone's timeline that plays one clip at one speed, however deeply that is nested."""

    clip: otio.schema.Clip | None  # None for a gap
    path: Path | None  # None for a gap, or if the clip is offline
    record_s: Fraction  # from the start of the timeline
    duration_s: Fraction
    source_s: Fraction  # on the clock of the clip's own ranges: see `clock.origin_s`
    speed: Fraction = Fraction(1)  # 0 for a freeze; below 0 it runs back from `source_s`

    @property
    def end_s(self) -> Fraction:
        return self.record_s + self.duration_s

    @property
    def source(self) -> Range:
        """The range of source time that it plays, earliest first even if it runs backwards."""
        other_s = self.source_s + self.duration_s * self.speed
        return Range(min(self.source_s, other_s), max(self.source_s, other_s))

    def between(self, start_s: Fraction, end_s: Fraction) -> "Segment":
        """The part of this segment that plays between these times of the timeline."""
        source_s = self.source_s + (start_s - self.record_s) * self.speed
        return replace(self, record_s=start_s, duration_s=end_s - start_s, source_s=source_s)


def view(timeline: otio.schema.Timeline, folder: Path) -> list[Segment]:
    """Shots and gaps, end to end from 0 to the last picture. A transition is a cut at its edit point."""
    segments, at_s = [], Fraction(0)
    for shot in _played(timeline.tracks, folder, picture_only=True):
        if shot.record_s > at_s:
            segments.append(Segment(None, None, at_s, shot.record_s - at_s, Fraction(0)))
        segments.append(shot)
        at_s = shot.end_s
    return segments


def uses(item: otio.core.Item, folder: Path) -> list[Segment]:
    """Every enabled clip in `item`, covered or not, sound too, with the handles that transitions play."""
    return _played(item, folder, picture_only=False)


def range_s(item: otio.core.Item) -> tuple[Fraction, Fraction]:
    """The start and the length of what an item plays, in its own time. A transition takes no time."""
    if isinstance(item, otio.schema.Transition):
        return Fraction(0), Fraction(0)
    own = item.source_range
    if isinstance(item, otio.core.Composition):
        # OTIO's EDL reader keeps the record start as a negative start of the track. That is no trim.
        if own is None or own.start_time.value < 0:
            return Fraction(0), _content_s(item)
    elif own is None and isinstance(item, otio.schema.Clip):
        own = item.media_reference.available_range
    if own is None:
        raise FilmGPTError(f"{item.name or 'a clip'} has no length: it has no source or available range")
    if own.duration.value < 0:
        raise FilmGPTError(f"{item.name or 'a clip'} has a negative length")
    return seconds(own.start_time), seconds(own.duration)


def placed(items: Iterable[otio.core.Composable]) -> Iterator[tuple[otio.core.Composable, Range]]:
    """Each item of a track, with the range of the track that it takes up."""
    end_s = Fraction(0)
    for item in items:
        start_s, end_s = end_s, end_s + range_s(item)[1]
        yield item, Range(start_s, end_s)


def is_reshaped(item: otio.core.Composition) -> bool:
    """Whether a track or stack is itself trimmed or retimed, which affects every clip inside it."""
    return range_s(item) != (0, _content_s(item)) or speed_of(item) != 1


def _content_s(item: otio.core.Composition) -> Fraction:
    lengths_s = [range_s(child)[1] for child in item] or [Fraction(0)]
    return sum(lengths_s, Fraction(0)) if is_track(item) else max(lengths_s)


def is_track(item: otio.core.Item) -> bool:
    return isinstance(item, otio.schema.Track)


def speed_of(item: otio.core.Item) -> Fraction:
    speed = Fraction(1)
    for effect in item.effects:
        if isinstance(effect, otio.schema.LinearTimeWarp) and effect.enabled:
            speed *= seconds(otio.opentime.RationalTime(effect.time_scalar, 1))
    return speed


def _played(
    item: otio.core.Item,
    folder: Path,
    picture_only: bool,
    before_s: Fraction = Fraction(0),
    after_s: Fraction = Fraction(0),
) -> list[Segment]:
    """What the item plays, with 0 at its first frame. `before_s` and `after_s` add handles."""
    is_sound = is_track(item) and item.kind == otio.schema.TrackKind.Audio
    if not isinstance(item, otio.schema.Clip | otio.core.Composition) or not item.enabled:
        return []
    if picture_only and is_sound:
        return []
    (start_s, length_s), speed = range_s(item), speed_of(item)
    if not length_s:
        return []
    if isinstance(item, otio.schema.Clip):
        whole = Segment(item, media_path(item, folder), Fraction(0), length_s, start_s, speed)
        return [whole.between(-before_s, length_s + after_s)]
    played = []
    for inner in (_in_sequence if is_track(item) else _stacked)(item, folder, picture_only):
        if speed:
            ends_s = sorted((time_s - start_s) / speed for time_s in (inner.record_s, inner.end_s))
        elif inner.record_s <= start_s < inner.end_s:
            ends_s = [Fraction(0), length_s]
        else:
            continue
        first_s, last_s = max(ends_s[0], -before_s), min(ends_s[1], length_s + after_s)
        if first_s < last_s:
            source_s = inner.source_s + (start_s + first_s * speed - inner.record_s) * inner.speed
            played.append(
                Segment(inner.clip, inner.path, first_s, last_s - first_s, source_s, inner.speed * speed)
            )
    return played[::-1] if speed < 0 else played


def _in_sequence(track: otio.schema.Track, folder: Path, picture_only: bool) -> list[Segment]:
    played = []
    children = [None, *track, None]
    for before, (child, (at_s, _)), after in zip(children, placed(track), children[2:], strict=False):
        handles_s = [
            seconds(getattr(other, side))
            if isinstance(other, otio.schema.Transition) and not picture_only
            else Fraction(0)
            for other, side in ((before, "in_offset"), (after, "out_offset"))
        ]
        for part in _played(child, folder, picture_only, *handles_s):
            played.append(replace(part, record_s=part.record_s + at_s))
    return played


def _stacked(stack: otio.core.Composition, folder: Path, picture_only: bool) -> list[Segment]:
    layers = [_played(child, folder, picture_only) for child in stack]
    if not picture_only:
        return [part for layer in layers for part in layer]
    overlays = [[part for part in layer if _is_overlay(part)] for layer in layers]
    return _flattened(overlays + [[part for part in layer if not _is_overlay(part)] for layer in layers])


def _flattened(layers: list[list[Segment]]) -> list[Segment]:
    """What shows of these layers, given lowest first. Splitting them in half keeps many tracks quick."""
    if len(layers) <= 1:
        return layers[0] if layers else []
    return _covered(_flattened(layers[: len(layers) // 2]), _flattened(layers[len(layers) // 2 :]))


def _is_overlay(part: Segment) -> bool:
    """Titles and adjustment clips let the shot beneath them show."""
    assert part.clip is not None
    reference = part.clip.media_reference
    if isinstance(reference, otio.schema.GeneratorReference):
        return not _OPAQUE_GENERATORS.search(reference.generator_kind)
    return part.path is None and part.clip.name.startswith(("Adjustment Clip", "Adjustment Layer", "Text+"))


def _covered(lower: list[Segment], upper: list[Segment]) -> list[Segment]:
    """What shows when `upper` lies over `lower`. All three lists are in order, without overlaps."""
    shown, ends_s = list(upper), [part.end_s for part in upper]
    for part in lower:
        at_s, next_up = part.record_s, bisect_right(ends_s, part.record_s)
        while at_s < part.end_s:
            cover = upper[next_up] if next_up < len(upper) else None
            until_s = min(cover.record_s, part.end_s) if cover else part.end_s
            if at_s < until_s:
                shown.append(part.between(at_s, until_s))
            at_s, next_up = cover.end_s if cover else part.end_s, next_up + 1
    return sorted(shown, key=lambda part: part.record_s)
