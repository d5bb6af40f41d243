"""Shoots with known answers, and a timeline read as plain numbers."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import opentimelineio as otio

from otio_filmgpt.media.drawing import Framing, Place
from otio_filmgpt.media.encode import write_video
from tests.support.footage import SIZE_PX, make_take, speech, stamp_of, stamped

MORNING = datetime(2025, 6, 14, 9)


@dataclass(frozen=True)
class Row:
    name: str
    first: int  # the file's frame
    at: int  # timeline frames, as is the length
    frames: int


def rows(timeline, track=None):
    """The enabled clips of the first video track, by OTIO's own arithmetic."""
    rate = timeline.global_start_time.rate
    return [
        Row(
            Path(clip.media_reference.target_url).name,
            round(
                (clip.source_range.start_time - clip.available_range().start_time).to_seconds()
                * clip.available_range().start_time.rate
            ),
            round(clip.range_in_parent().start_time.to_seconds() * rate),
            round(clip.duration().to_seconds() * rate),
        )
        for clip in (timeline.video_tracks()[0] if track is None else track).find_clips()
        if clip.enabled
    ]


def stamps_of(path):
    """The number drawn in each frame, by plain PyAV."""
    with av.open(str(path)) as container:
        return [stamp_of(frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def shown(timeline, stamps):
    """The number on screen at each frame of each clip, as a player works it out from the timeline."""
    clips = []
    for clip in timeline.video_tracks()[0].find_clips():
        speed = Fraction(clip.effects[0].time_scalar).limit_denominator(100) if clip.effects else 1
        head = clip.available_range().start_time
        first = (clip.source_range.start_time - head).value_rescaled_to(head)
        step = speed * Fraction(head.rate) / Fraction(clip.duration().rate)
        clips.append([stamps[round(first) + int(n * step)] for n in range(round(clip.duration().value))])
    return clips


def unbroken_frames(timeline):
    """The picture's length, which must have no gap."""
    shots = rows(timeline)
    assert [row.at for row in shots] == np.cumsum([0, *(row.frames for row in shots[:-1])]).tolist()
    return shots[-1].at + shots[-1].frames


def repeats_a_frame(shots):
    """For takes at the timeline's rate."""
    shown = [(row.name, row.first + frame) for row in shots for frame in range(row.frames)]
    return len(set(shown)) < len(shown)


def without_shots(timeline, numbers):
    """A copy with these shots of the first video track, and their linked sound, lifted out."""
    copy = timeline.deepcopy()
    links = [
        copy.video_tracks()[0][number].metadata["Resolve_OTIO"].get("Link Group ID") for number in numbers
    ]
    for track in copy.tracks:
        for number, item in enumerate(list(track)):
            link = item.metadata.get("Resolve_OTIO", {}).get("Link Group ID")
            if number in numbers if track.kind == "Video" else link and link in links:
                track[number] = otio.schema.Gap(duration=item.duration())
    return copy


def dated_take(path, when, place, seconds=6, rate=5, tag="creation_time"):
    """`when` is written as it is, and called UTC if it has no zone, as cameras do."""
    stamp = when.isoformat() + "Z" * (when.tzinfo is None)
    return make_take(path, seconds, rate, place=place, tags={tag: stamp})


def uneven_day(folder, seed, takes=(1, 1, 1, 1, 16), seconds=6):
    """So many takes of each event, under shuffled names. Gives each file's event and time."""
    rng, truth = np.random.default_rng(seed), {}
    names = iter(rng.permutation(sum(takes)))
    when = MORNING
    for event, count in enumerate(takes):
        when += timedelta(minutes=int(rng.integers(30, 150)))
        for _ in range(count):
            when += timedelta(seconds=seconds + int(rng.integers(5, 300)))
            name = f"C{next(names):04}.mp4"
            dated_take(folder / name, when, int(rng.integers(10**6)), seconds)
            truth[name] = (event, when)
    return truth


def interview(path, answer_s, whip_s, seconds, place=0, rate=15):
    """Someone speaks in words and short pauses through `answer_s`. The camera whips round during `whip_s`."""
    rng, words, at_s = np.random.default_rng(place), [], answer_s[0]
    while at_s < answer_s[1] - 0.8:
        words.append((at_s, at_s + rng.uniform(0.2, 0.5)))
        at_s = words[-1][1] + rng.choice([0.08, 0.15, 0.3, 0.6], p=[0.4, 0.3, 0.2, 0.1])
    words.append((min(at_s, answer_s[1] - 0.3), answer_s[1]))
    scene = Place(place)

    def picture(number):
        time_s = number / rate
        turned = 2.5 * (np.clip(time_s, *whip_s) - whip_s[0])
        (frame,) = scene.take(Framing(zoom=2, x=turned), np.array([time_s]), SIZE_PX)
        if whip_s[0] <= time_s < whip_s[1]:
            frame = np.mean([np.roll(frame, shift, 1) for shift in range(0, 90, 3)], axis=0).astype(np.uint8)
        return stamped(frame, number)

    frames = map(picture, range(round(seconds * rate)))
    return write_video(Path(path), frames, Fraction(rate), sound=speech(words, seconds))
