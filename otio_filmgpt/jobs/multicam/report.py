"""What the user is told about a multi-camera cut."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.arrays import runs
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.jobs.multicam.event import Event
from otio_filmgpt.jobs.multicam.rig import Device
from otio_filmgpt.jobs.multicam.soundscape import smoothed
from otio_filmgpt.jobs.multicam.switching import Switch

_MOST_RANGES = 5


def sync_report(event: Event, wide: int | None) -> dict[str, object]:
    """For the timeline's metadata: each file's place as data, and the same as lines to print."""
    rows, lines = [], []
    for file in event.rig.files:
        clock, name = event.clocks[file], event.rig.label(file)
        offset_s = round(clock.start_s + event.origin_s, 4) + 0.0
        drift_ppm = round((1 / clock.stretch - 1) * 1e6, 1) + 0.0
        rows.append(
            {
                "name": name,
                "path": str(file.path),
                "offset_s": offset_s,
                "drift_ppm": drift_ppm,
                "method": clock.method,
                "confidence": round(clock.confidence, 3),
            }
        )
        drift = f", drift {drift_ppm:+g} ppm" if drift_ppm else ""
        lines.append(
            f"{name}: offset {offset_s:+.3f} s ({clock.method}{drift}), confidence {clock.confidence:.2f}"
        )
    wide_name = None if wide is None else event.rig.cameras[wide].name
    for frames, end in zip(event.trim, ("starts", "ends"), strict=True):
        if frames:
            lines.append(
                f"the cut {end} with the wide camera, without {float(frames / event.rate):.2f} s in which "
                "nobody speaks. --no-wide-on-intro keeps that"
            )
    if recorders := ", ".join(mic.name for mic in event.rig.recorders):
        lines.append(
            f"sound: {recorders}, in place of the cameras'. If that is one person's, give it as --mic"
        )
    return {"sync": rows, "wide": wide_name, "summary": [*lines, f"wide camera: {wide_name or 'none'}"]}


def warn_of_compromises(
    event: Event,
    switches: Sequence[Switch],
    played: Sequence[Device],
    shortest: int,
    longest: int,
    doubtful: NDArray[np.bool_],
    reporter: Reporter,
) -> None:
    """Name each stretch where the footage left no good choice."""
    heard = np.full(event.frames, not played)
    for span in (span for mic in played for span in event.spans(mic) if span.file.programme):
        heard[span.first : span.end] = True
    rolling = event.rolling.sum(axis=0) > 0
    faulty = rolling & (event.usable.sum(axis=0) == 0)
    # The pauses between doubtful phrases are no reason to name each.
    doubts = runs(smoothed(smoothed(doubtful, reach := round(2 * event.rate)) > 0, reach) == 1)
    problems = {
        "neither sound nor movement tells who speaks. Name microphones with --mic, or check the wide or "
        "guessed shots": [(a, b) for a, b in doubts if b - a > reach],
        "no camera was recording, so the picture has a gap": runs(~rolling),
        "no microphone was recording": [(a, b) for a, b in runs(~heard) if b - a > 1],
        "no camera has a usable picture, so the least bad is shown": runs(faulty),
        "no other camera could be shown, so a shot is shorter than min-shot": [
            (each.first, each.end) for each in switches if each.end - each.first < shortest
        ],
        "no other camera could be shown, so a shot is longer than max-shot": [
            (each.first, each.end) for each in switches if each.end - each.first > longest
        ],
    }
    for problem, ranges in problems.items():
        if ranges:
            named = [
                f"{float(a / event.rate):.1f}-{float(b / event.rate):.1f} s" for a, b in ranges[:_MOST_RANGES]
            ]
            more = f" and {len(ranges) - _MOST_RANGES} more" * (len(ranges) > _MOST_RANGES)
            reporter.warn(f"{problem} at {', '.join(named)}{more}")
