"""A made-up technical director, whose habits are known, and their cuts as timelines."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import opentimelineio as otio

from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.model.talk import Talk

RATE = 25


def directed(talk: Talk, wide_share, listener_share, lead_s) -> list[tuple[str, float, float]]:
    """Cuts `lead_s` before each new speaker and within long turns, to whatever keeps its shares."""
    speaking, edges_s = talk.speaking(), [0.0]
    for last, phrase in pairwise(sorted(talk.phrases, key=lambda phrase: phrase.start_s)):
        age_s = phrase.start_s - lead_s - edges_s[-1]
        if age_s > (1.2 if phrase.person != last.person else 4) and phrase.start_s < talk.seconds - 2:
            edges_s.append(edges_s[-1] + age_s)
    shots, wide_s, missed, speech = [], 0.0, 0, 0
    for start_s, end_s in pairwise([*edges_s, int(talk.seconds) - 0.2]):
        part = speaking[:, round(start_s * TICK_HZ) : round(end_s * TICK_HZ)]
        ranked, speech = np.argsort(-part.sum(axis=1), kind="stable"), speech + part.any(axis=0).sum()
        who = ranked[int(missed < listener_share * speech)]
        camera = "wide" if wide_s < wide_share * start_s else f"p{who}"
        wide_s += (end_s - start_s) * (camera == "wide")
        missed += (part.any(axis=0) & ~part[who]).sum() * (camera != "wide")
        shots.append((camera, shots.pop()[1] if shots and shots[-1][0] == camera else start_s, end_s))
    return shots


def write_show(path: Path, event: Path, shots) -> Path:
    """The cameras in `event` all start together."""
    track = otio.schema.Track("V1")
    for camera, start_s, end_s in shots:
        first, end = (otio.opentime.RationalTime(round(at_s * RATE), RATE) for at_s in (start_s, end_s))
        media = otio.schema.ExternalReference(next(event.glob(f"{camera}.*")).as_uri())
        track.append(otio.schema.Clip(camera, media, otio.opentime.TimeRange(first, end - first)))
    path.parent.mkdir(parents=True, exist_ok=True)
    otio.adapters.write_to_file(otio.schema.Timeline(path.stem, [track]), str(path))
    return path
