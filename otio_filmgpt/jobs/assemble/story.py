"""What a finished assembly says of itself: each shot's scene and part, its markers, and what fell short."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import groupby, pairwise

import numpy as np

from otio_filmgpt.core.edit import Marker
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage.capture import EPOCH
from otio_filmgpt.footage.scenes import Scenes
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.state import State
from otio_filmgpt.timeline.offers import offer

_MORE_FOOTAGE = "A shorter edit or more footage would avoid it"


def with_scenes(state: State, scenes: Scenes, with_events: bool, is_whole: bool) -> list[Shot]:
    """Scenes are numbered only in an edit that `is_whole`, and not added to the editor's own."""
    shots, numbers, stretches = list(state.shots), dict[int, int](), list(map(state.stretch, state.shots))
    times_s = [scenes.time_s(each.take_number, each.start_frame) for each in stretches]
    for at, (take, _, _) in enumerate(stretches):
        if with_events:
            shots[at] = shots[at].noting(event=int(scenes.event_of[take]) + 1)
        if is_whole:
            opens, is_last = scenes.scene_of[take] not in numbers, at == len(shots) - 1
            is_wide = (
                not is_last
                and opens
                and (times_s[at] > times_s[at + 1] or shots[at].why.terms.get("wide") == 0)
            )
            role = "opening" if not at else "closing" if is_last else "establishing" if is_wide else None
            shots[at] = shots[at].noting(
                scene=numbers.setdefault(scenes.scene_of[take], len(numbers) + 1), role=role
            )
    return shots


def scene_markers(shots: Sequence[Shot]) -> Iterator[Marker]:
    """Each lists its shots, so that one which the editor deletes is not chosen again."""
    for scene, group in groupby(shots, lambda shot: shot.why.scene):
        own, name = list(group), f"Scene {scene}" if scene else "FilmGPT"
        where = Range.of(own[0].at_frame, own[0].at_frame + 1, own[0].rate)
        yield Marker(name, where, "GREEN", ". ".join(offer(name, shot) for shot in own))


def warn_of_disorder(state: State, scenes: Scenes, reporter: Reporter) -> None:
    """Moments that the user asked for may stand anywhere."""
    order = [scenes.scene_of[state.stretch(shot).take_number] for shot in state.shots if not shot.why.must]
    if any(later < earlier for earlier, later in pairwise(order)):
        reporter.warn(
            f"the scenes have too few set-ups for this length, so some are intercut. {_MORE_FOOTAGE}"
        )


def left_out(state: State, scenes: Scenes, kept_takes: Sequence[int], reporter: Reporter) -> list[str]:
    """Warns of each event that has no shot, and gives a line for the summary if any other scene has none."""
    shown = [*kept_takes, *(state.stretch(shot).take_number for shot in state.shots)]
    in_order, takes = np.argsort(scenes.start_s, kind="stable"), state.collection.takes
    for event in np.setdiff1d(scenes.event_of, scenes.event_of[shown]):
        first = in_order[scenes.event_of[in_order] == event][0]
        when = f" at {EPOCH + timedelta(seconds=scenes.start_s[first]):%H:%M}" * bool(
            scenes.captured.dated[first]
        )
        reporter.warn(
            f"the event that begins with {takes[first].info.path.name}{when} has no shot. "
            "Make the edit longer, or see whether `filmgpt trim` finds it usable"
        )
    missing = np.setdiff1d(scenes.scene_of, scenes.scene_of[shown])
    names = ", ".join(
        takes[in_order[scenes.scene_of[in_order] == scene][0]].info.path.name for scene in missing[:12]
    )
    count = scenes.scene_of.max() + 1
    return [f"{len(missing)} of {count} scenes are left out: {names}{', ...' * (len(missing) > 12)}"] * bool(
        names
    )
