"""A job's timeline as a plan of appends, which the script in Resolve carries out."""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.rates import exact_rate
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.resolve.channel import Call
from otio_filmgpt.resolve.footage import IN_RESOLVE, Exported
from otio_filmgpt.resolve.layout import Layout, LinkedClips, TrackClip, spelled_rate
from otio_filmgpt.resolve.pool import Pool
from otio_filmgpt.timeline.clock import counts_drop_frame, seconds
from otio_filmgpt.timeline.from_otio import placed, range_s, speed_of
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.resolve_keys import said_of, track_type
from otio_filmgpt.timeline.urls import url_of


@dataclass(frozen=True)
class Delivered:
    name: str
    doubts: list[str]  # what did not read back as planned


def deliver(
    timeline: otio.schema.Timeline,
    call: Call,
    pool: Pool,
    reporter: Reporter,
    original: Exported | None = None,
    whole_ranges: bool = False,
    file: Path | None = None,
) -> Delivered:
    """Make the timeline in Resolve. Of an `original`, a copy gets what is new.

    `file` is the saved timeline. It is imported if appending fails, or first if it holds levels that a script
    cannot set.
    """
    project_rate = exact_rate(call("project_rate"))
    rate = timeline_rate(timeline) or project_rate
    has_inspector = call("has_inspector")
    uses = _linked_clips(timeline, rate, has_inspector)
    if not uses:
        raise FilmGPTError("The job added no clip to the timeline.")
    layout = Layout(rate, original, whole_ranges, has_inspector, reporter)
    for number, track in enumerate(timeline.audio_tracks(), 1):
        if kind := track_type(track):
            layout.sound[number] = kind.lower()
    if original and min(uses).at_frame >= original.frames:
        layout.shift_frames = max((end for *_, end in original.spans), default=0) - original.frames
    for use in sorted(uses):
        source = uses[use][0].clip.metadata.get("filmgpt", {}).get("source", {})
        layout.add(use, uses[use], pool.holding(Path(use.url), source.get("id")))
    if not layout.items:
        raise FilmGPTError("Every clip of the edit is less than a frame long in Resolve.")
    for marker in timeline.tracks.markers:
        if not original or not said_of(marker):  # those that Resolve exported are on its copy already
            at_frame = round(seconds(marker.marked_range.start_time) * rate)
            green = {"at_frame": at_frame, "color": "Green", "name": marker.name, "note": marker.comment}
            layout.markers.append(green | {"at_frame": at_frame + layout.shift_frames})
            layout.file_markers.append(green)
    drop_frame = " DF" * counts_drop_frame(timeline, rate)
    plan = {
        "name": timeline.name,
        "on_copy": original is not None,
        "custom_rate": None if rate == project_rate else spelled_rate(rate) + drop_frame,
        "video_tracks": max((track for kind, track in layout.ends if kind == "video"), default=0),
        "sound_tracks": [layout.sound.get(n + 1, "stereo") for n in range(max(layout.sound, default=0))],
        "items": layout.items,
        "markers": layout.markers,
        "file": file and str(file),
        "file_items": layout.file_items,
        "file_markers": layout.file_markers,
        "lost_by_append": layout.lost,
    }
    made = call("place", plan=plan)
    for note in made["notes"] + made["doubts"]:
        reporter.warn(note)
    return Delivered(made["name"], made["doubts"])


def _linked_clips(
    timeline: otio.schema.Timeline, rate: Fraction, has_inspector: bool
) -> dict[LinkedClips, list[TrackClip]]:
    """The clips that Resolve lacks, grouped as it appends them: picture first, then lowest track first."""
    uses = defaultdict(list)
    for kind, tracks in (("video", timeline.video_tracks()), ("audio", timeline.audio_tracks())):
        for number, track in enumerate(tracks, 1):
            around = [None, *track, None]
            for before, (item, (at_s, end_s)), after in zip(around, placed(track), around[2:], strict=False):
                if isinstance(item, otio.schema.Gap) or IN_RESOLVE in item.metadata:
                    continue
                if has_inspector and isinstance(item, otio.schema.Transition):
                    continue
                is_file = isinstance(item, otio.schema.Clip) and url_of(item)
                if not is_file or speed_of(item) <= 0 or (speed_of(item) != 1 and not has_inspector):
                    raise FilmGPTError(
                        f"A script cannot place {item.name or item.schema_name()}: Resolve lets it add only "
                        f"files, {'played forwards' if has_inspector else 'at their own speed before 21.1'}. "
                        "Import the saved edit instead."
                    )
                available = item.media_reference.available_range
                start_s = range_s(item)[0] - (seconds(available.start_time) if available else 0)
                at_frame = round(at_s * rate)
                use = LinkedClips(
                    at_frame, round(end_s * rate) - at_frame, url_of(item), start_s, speed_of(item)
                )
                transitions = [
                    _transition(each, kind, position, at_frame + use.frames * (position == "end"), rate)
                    for each, position in ((before, "start"), (after, "end"))
                    if isinstance(each, otio.schema.Transition) and IN_RESOLVE not in each.metadata
                ]
                uses[use].append(TrackClip(kind, number, item, transitions))
    return uses


def _transition(
    transition: otio.schema.Transition, kind: str, position: str, cut_frame: int, rate: Fraction
) -> dict[str, object]:
    """The options of `AddTransition`, and the `cut` that it lies on, which both its clips share."""
    early, late = (round(seconds(offset) * rate) for offset in (transition.in_offset, transition.out_offset))
    name, category = ("Cross Dissolve", "simple") if kind == "video" else ("Cross Fade +3 dB", "audio")
    alignment = "center" if early and late else "left" if early else "right"
    options = {"type": name, "category": category, "position": position, "alignment": alignment}
    return {"options": options | {"duration": early + late}, "cut": cut_frame, "early": early}
