"""Filling slots: the best shot of exactly the slot's length, given the shots on both sides."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.edit import JUMP_CUT, Clip
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.media.frames import chapters
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.search.options import PaceOptions, usual_section
from otio_filmgpt.search.search import search
from otio_filmgpt.search.shortlist import few_more
from otio_filmgpt.search.shot import RELAXED, Shot
from otio_filmgpt.search.slot import Nats, Slot, Term
from otio_filmgpt.search.state import State
from otio_filmgpt.timeline import resolve_keys
from otio_filmgpt.timeline.clock import seconds, timecode
from otio_filmgpt.timeline.context import context_shot
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.from_otio import Segment, range_s, speed_of, uses, view
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.relink import is_offline
from otio_filmgpt.timeline.to_otio import clip_metadata, media_reference, otio_clip
from otio_filmgpt_adapters.slot_words import SlotWords, last_steps

_NAME = re.compile(r"\s*filmgpt\s*(?::(.*))?", re.IGNORECASE | re.DOTALL)
_FALLBACK_RATE = Fraction(24)
_LEAST_CHOICES = 4  # stretches, since the shots on both sides each rule some out


def is_slot(clip: otio.schema.Clip) -> bool:
    return bool(_NAME.fullmatch(clip.name) or _mark(clip)) and is_offline(clip)


def fill_slots(
    timeline: otio.schema.Timeline, collection: Collection, words: SlotWords, seed: int, reporter: Reporter
) -> Sequence[Shot]:
    """In the order that they play. A sound slot gets the sound of the picture slot that it lies under."""
    folder, rate = Path.cwd(), timeline_rate(timeline) or _FALLBACK_RATE
    heard = {clip for track in timeline.audio_tracks() for clip in track.find_clips()}
    slots = [use for use in uses(timeline.tracks, folder) if is_slot(use.clip)]
    pictures, sounds = ([use for use in slots if (use.clip in heard) == wanted] for wanted in (False, True))
    existing = Existing(timeline, folder, collection, reporter)
    state = State.start(collection, rate, collection.model.description.pace_s, seed).spending(
        existing.spent()
    )
    usual, context, told = usual_section(state, cuts_sound=bool(sounds)), [s for _, s in existing.shots], 0
    silent = np.array([not take.info.has_sound for take in collection.takes])[collection.take_of]
    parts = _visible(timeline)
    for slot in sorted(pictures, key=lambda use: use.record_s):
        own = [number for number, part in enumerate(parts) if part.clip is slot.clip]
        hidden = sum(part.record_s < slot.record_s for part in parts)
        first, after = (own[0], own[-1] + 1) if own else (hidden, hidden)
        state, told = state.following(context[told:first]), max(told, first)
        where = f"the slot at {timecode(round(max(slot.record_s, Fraction(0)) * rate), rate, False)}"
        # A handle is rounded up to whole frames of the take, so it gets one to spare.
        frames = max(1, math.ceil(_needed(slot).duration_s * rate)) + (
            _needed(slot).start_s < range_s(slot.clip)[0]
        )
        under = [each for each in sounds if (each.record_s, each.end_s) == (slot.record_s, slot.end_s)]
        section = usual.ruled(
            _in_one_file,
            partial(words.shown, _words(slot.clip), where),
            partial(_leading_to, context[after] if after < len(context) else None),
            terms=[Term("sound", shown=-state.weights.silence * silent)] if under else [],
            shortest=frames,
            longest=frames,
            shots=1,
        )
        if not (made := search(state, [section]).shots[len(state.shots) :]):
            reporter.warn(
                f"{where} stays empty: no unused stretch of usable footage lasts {float(frames / rate):.2f} s"
            )
            continue
        for fault in (shot := made[0]).why.faults:
            reporter.warn(RELAXED.format(fault=fault, where=where))
        sound = _sound(shot, collection)
        _put(shot, slot, collection)
        for use in under if sound else ():
            _put(shot, use, collection, sound)
        # FilmGPT is told of the shot as it plays, which may be retimed or partly covered.
        spent = state.stretch(shot)._replace(end_frame=shot.end_frame + 1)
        state, parts = (
            replace(state.spending([spent]), shots=(*state.shots, shot)),
            _visible(timeline) if own else parts,
        )
        for index in own:
            context[index] = context_shot(parts[index], shot.take, collection.rate_hz, reporter)
    if any(is_slot(use.clip) for use in sounds):
        reporter.warn(
            "a sound slot stays empty unless it lies exactly under a picture slot whose shot has sound"
        )
    return state.shots


def worth_decoding(
    timeline: otio.schema.Timeline, collection: Collection, words: SlotWords, reporter: Reporter
) -> NDArray[np.bool_]:
    """The [steps] of large footage to read next: enough for all the slots, and for each one's words."""
    folder, lengths_s = Path.cwd(), defaultdict[str, list[float]](list)
    for use in uses(timeline.tracks, folder):
        if is_slot(use.clip):
            for text in {"", _words(use.clip)}:
                lengths_s[text].append(float(_needed(use).duration_s))
    free = ~collection.steps_within(Existing(timeline, folder, collection, reporter).spent())
    wanted = np.zeros(len(collection), bool)
    for text, own in lengths_s.items():
        pacing = PaceOptions.model_construct(min_shot=max(1, *own))
        among = free & words.showing(text) if text else free
        wanted |= few_more(collection, sum(own), pacing, among, 1 if text else _LEAST_CHOICES)
    return wanted


def _visible(timeline: otio.schema.Timeline) -> list[Segment]:
    return [part for part in view(timeline, Path.cwd()) if part.clip is not None]


def _in_one_file(state: State, slot: Slot) -> Iterator[Slot]:
    """A slot is one clip, so its shot cannot run on into a recording's next file."""
    collection, crosses = state.collection, np.zeros(len(state.collection), bool)
    for number, take in enumerate(collection.takes):
        steps, frames = collection.steps_of(number), math.ceil(slot.longest / state.rate * take.info.rate)
        for head, _ in chapters(take.info)[1:]:
            crosses[steps] |= (collection.frame[steps] < head) & (
                collection.end_frame[steps] + frames > head + 1
            )
    yield slot.starting(~crosses)


def _sound(shot: Shot, collection: Collection) -> Clip | None:
    """The one file that is heard throughout the shot: a recorder's if there is one, or else the camera's."""
    picture = shot.clip(collection)
    for sound in (piece for whole in picture.sounds(shot.rate) for piece in whole.by_file(shot.rate)):
        if sound.stands_for and (sound.at_s, sound.end_s) == (picture.at_s, picture.end_s):
            return sound
    return next(picture.by_file(shot.rate)) if shot.take.info.programme else None


def _leading_to(following: ContextShot | None, state: State, slot: Slot) -> Iterator[Slot]:
    """The shot must not jump with the next, and should make the next one likely."""
    if following is None or following.take is None:
        yield slot
        return
    model = state.collection.model

    def lead(shots: Sequence[Shot]) -> Nats:
        afters = map(state.after, shots)
        scores = (
            model.scorer.score_shots(s.context, [following.tokens(model, s.recent).first(1)]) for s in afters
        )
        nats = np.array([float(score.tokens.sum()) for (score,) in scores])
        return nats - nats.max()

    # A jump cut reads the same backwards: the slot's last steps must not jump with the next shot's first.
    jumps = state.jumps_with(ContextShot(following.take, following.steps[::-1]))
    slot = slot.judged(Term("lead", whole=lead))
    yield slot.starting(~jumps[last_steps(state, slot)])
    yield slot.allowing(JUMP_CUT, lambda _: True)


def _needed(slot: Segment) -> Range:
    """The source times that the slot plays, with the handles of any transitions."""
    start_s, length_s = range_s(slot.clip)
    times_s = (*slot.source, start_s, start_s + length_s * speed_of(slot.clip))
    return Range(min(times_s), max(times_s))


def _put(shot: Shot, slot: Segment, collection: Collection, sound: Clip | None = None) -> None:
    """The user's own clip gets the media, so that its effects and markers stay."""
    clip, (path, first) = slot.clip, shot.first_file
    info = next(file for _, file in chapters(shot.take.info) if file.path == path)
    assert clip is not None
    old = clip.trimmed_range()
    handle = math.ceil((seconds(old.start_time) - _needed(slot).start_s) * info.rate)
    handle -= speed_of(clip) < 0  # running backwards, it starts on the shot's last frame
    start, reference = (
        RationalTime(info.timecode_frame + first + handle, float(info.rate)),
        media_reference(info),
    )
    if sound and sound.stands_for:
        made = otio_clip(sound, shot.rate)
        start = made.source_range.start_time + RationalTime(
            round(handle / info.rate * shot.rate), float(shot.rate)
        )
        reference = made.media_reference
    if sound and sound.recording.file.ltc:
        clip.metadata.setdefault(resolve_keys.KEY, {})
        said = resolve_keys.for_clip(None, sound.recording.file.programme)[resolve_keys.KEY]
        clip.metadata[resolve_keys.KEY].update(said)
    for marker in clip.markers:
        marked = marker.marked_range
        marker.marked_range = TimeRange(marked.start_time - old.start_time + start, marked.duration)
    clip.metadata["filmgpt"] = clip_metadata(shot.why, collection.details[shot.take]) | {"filled": clip.name}
    clip.metadata.get("cmx_3600", {}).pop("reel", None)
    clip.name, clip.media_reference = reference.name, reference
    clip.source_range = TimeRange(start, old.duration)


def _mark(clip: otio.schema.Clip) -> object:
    ours = clip.metadata.get("filmgpt")
    return ours.get("slot") if hasattr(ours, "get") else ours


def _words(clip: otio.schema.Clip) -> str:
    named, mark = _NAME.fullmatch(clip.name), _mark(clip)
    return ((named and named[1]) or (mark if isinstance(mark, str) else "")).strip()
