"""Filling slots: the best shot of exactly the slot's length, given the shots on both sides."""

import math
import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.search.options import prime
from otio_filmgpt.search.section import CLIPPED_WORD, JUMP_CUT, Decoder
from otio_filmgpt.search.shot import Request, Shot, Style
from otio_filmgpt.search.state import Seen, seen_tokens
from otio_filmgpt.timeline.clock import seconds, timecode
from otio_filmgpt.timeline.context import read_context, seen_in, spend_timeline
from otio_filmgpt.timeline.from_otio import Viewed, range_s, speed_of, uses, view
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.relink import is_offline
from otio_filmgpt.timeline.to_otio import media_reference, shot_metadata
from otio_filmgpt_adapters.slot_words import Wishes, last_steps

_NAME = re.compile(r"\s*filmgpt\s*(?::(.*))?", re.IGNORECASE | re.DOTALL)
_FALLBACK_RATE = Fraction(24)


def is_slot(clip: otio.schema.Clip) -> bool:
    return bool(_NAME.fullmatch(clip.name) or _mark(clip)) and is_offline(clip)


def fill_slots(
    timeline: otio.schema.Timeline, collection: Collection, wishes: Wishes, seed: int, reporter: Reporter
) -> tuple[list[Shot], Fraction]:
    """In the order that they play. Gives the shots, and the rate that their lengths count in.

    A sound slot gets the sound of the picture slot that it lies under.
    """
    folder, model = Path.cwd(), collection.model
    rate = timeline_rate(timeline) or _FALLBACK_RATE
    heard = {clip for track in timeline.audio_tracks() for clip in track.find_clips()}
    slots = [use for use in uses(timeline.tracks, folder) if is_slot(use.clip)]
    pictures, sounds = ([use for use in slots if (use.clip in heard) == wanted] for wanted in (False, True))
    context = read_context(timeline, folder, model, reporter)
    decoder = Decoder(
        collection, rate, Style(model.description.pace_s, cuts_sound=bool(sounds)), seed, reporter
    )
    decoder.history, told = spend_timeline(decoder.history, timeline, folder), 0
    shots = []
    for slot in sorted(pictures, key=lambda use: use.record_s):
        own = [number for number, (part, _) in enumerate(context) if part.clip is slot.clip]
        hidden = sum(part.record_s < slot.record_s for part, _ in context)
        first, after = (own[0], own[-1] + 1) if own else (hidden, hidden)
        decoder.history = prime(decoder.history, [seen for _, seen in context[told:first]])
        told = max(told, first)
        where = f"the slot at {timecode(round(max(slot.record_s, Fraction(0)) * rate), rate, False)}"
        low_s, high_s = _needed_s(slot)
        # A handle is rounded up to whole frames of the take, so it gets one to spare.
        frames = max(1, math.ceil((high_s - low_s) * rate)) + (low_s < range_s(slot.clip)[0])
        under = [each for each in sounds if (each.record_s, each.end_s) == (slot.record_s, slot.end_s)]
        following = context[after][1] if after < len(context) else None
        requests = wishes.requests(frames, rate, _words(slot.clip), bool(under), where)
        shot = next(filter(None, (_best(decoder, request, following) for request in requests)), None)
        if shot is None:
            reporter.warn(
                f"{where} stays empty: no unused stretch of usable footage lasts {float(frames / rate):.2f} s"
            )
            continue
        for fault in (JUMP_CUT, CLIPPED_WORD):
            if shot.notes.get(fault):
                reporter.warn(f"no other shot was legal, so the rule was relaxed: a {fault} at {where}")
        for use in [slot, *under] if shot.take.info.sound_channels else [slot]:
            _put(shot, use, collection)
        shots.append(shot)
        number = collection.takes.index(shot.take)
        decoder.history = decoder.history.spending(number, shot.start_frame, shot.end_frame(rate) + 1)
        parts = [part for part in view(timeline, folder) if part.clip is not None] if own else []
        for index in own:
            context[index] = parts[index], seen_in(parts[index], shot.take, collection.rate_hz, reporter)
    if any(is_slot(use.clip) for use in sounds):
        reporter.warn(
            "a sound slot stays empty unless it lies exactly under a picture slot whose shot has sound"
        )
    return shots, rate


def _best(decoder: Decoder, request: Request, following: Seen | None) -> Shot | None:
    start = decoder.history
    if following is None or following.take is None:
        return next(iter(decoder.candidates(request)), None)
    # A jump cut reads the same backwards: the slot's last steps must not jump with the next shot's first.
    jumps = start.jumps_with(Seen(following.take, following.steps[::-1]))
    only = ~jumps[last_steps(decoder.collection, request.longest, decoder.rate)]
    only &= True if request.only is None else request.only
    candidates = decoder.candidates(replace(request, only=only)) or [
        replace(shot, notes=shot.notes | {JUMP_CUT: True}) for shot in decoder.candidates(request)
    ]
    model, leads = decoder.collection.model, []
    for shot in candidates:
        decoder.accept(shot)
        opening = seen_tokens(model, following, list(decoder.history.recent)).first(1)
        leads.append(float(model.scorer.score_shots(decoder.history.context, [opening])[0].tokens.sum()))
        decoder.history = start
    judged = (
        replace(shot, terms=shot.terms | {"lead": lead - max(leads)})
        for shot, lead in zip(candidates, leads, strict=True)
    )
    return max(judged, key=lambda shot: shot.score, default=None)


def _needed_s(slot: Viewed) -> tuple[Fraction, Fraction]:
    """The source times that the slot plays, with the handles of any transitions."""
    start_s, length_s = range_s(slot.clip)
    times_s = (*slot.source_span_s, start_s, start_s + length_s * speed_of(slot.clip))
    return min(times_s), max(times_s)


def _put(shot: Shot, slot: Viewed, collection: Collection) -> None:
    clip, info = slot.clip, shot.take.info
    assert clip is not None
    old = clip.trimmed_range()
    handle = math.ceil((seconds(old.start_time) - _needed_s(slot)[0]) * info.rate)
    handle -= speed_of(clip) < 0  # running backwards, it starts on the shot's last frame
    start = RationalTime(info.timecode_frame + shot.start_frame + handle, float(info.rate))
    for marker in clip.markers:
        marked = marker.marked_range
        marker.marked_range = TimeRange(marked.start_time - old.start_time + start, marked.duration)
    details = collection.details[shot.take]
    clip.metadata["filmgpt"] = (
        shot_metadata(shot) | {"filled": clip.name} | ({"source": details} if details else {})
    )
    clip.metadata.get("cmx_3600", {}).pop("reel", None)
    clip.name, clip.media_reference = info.path.name, media_reference(info)
    clip.source_range = TimeRange(start, old.duration)


def _mark(clip: otio.schema.Clip) -> object:
    ours = clip.metadata.get("filmgpt")
    return ours.get("slot") if hasattr(ours, "get") else ours


def _words(clip: otio.schema.Clip) -> str:
    named, mark = _NAME.fullmatch(clip.name), _mark(clip)
    return ((named and named[1]) or (mark if isinstance(mark, str) else "")).strip()
