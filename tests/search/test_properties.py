"""What holds for any collection and any options. PROPERTY_EXAMPLES=9 runs nine times as many cases."""

import math
import os
import random
import re
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import opentimelineio as otio
import pytest
from hypothesis import Phase, given, reject, settings
from hypothesis import strategies as st

from otio_filmgpt import Assemble, FilmGPTError, Multicam, Order, Stringouts, Suggest, Trim
from otio_filmgpt.core.rates import exact_rate, timecode_frames
from otio_filmgpt.footage import index
from otio_filmgpt.search import shortlist
from tests.support.footage import NTSC, NTSC_FILM, make_take, speech
from tests.support.songs import play
from tests.support.timelines import Quiet, clip, saved, span


@dataclass(frozen=True)
class Made:
    rate: Fraction
    frames: int
    timecode: str | None = None
    sound: int | None = None
    dead_s: tuple = ()

    @property
    def first(self):
        return timecode_frames(self.timecode, self.rate) if self.timecode else 0


TAKES = {
    "film.mov": Made(NTSC_FILM, 131, "01:00:00:05", sound=2),
    "pal.mp4": Made(Fraction(25), 150, dead_s=((0, 2),)),
    "drop.mov": Made(NTSC, 127, "10:09:58;10", sound=1),
    "fast.mp4": Made(Fraction(100), 230),
    "slow.mp4": Made(Fraction(3), 16),
    "variable.mp4": Made(Fraction(30), 120),
    "blip.mp4": Made(Fraction(50), 31, sound=2),
    "frame.mov": Made(Fraction(24), 1),
}
WORDS_S = [(0.4, 1.1), (1.7, 2.3), (3.0, 3.8)]  # in drop.mov
REFUSALS = "no shot to cut|no take has a usable|needs two usable|nothing to suggest|cannot fit|than one frame"


def cases(count):
    """Failures are not shrunk: that would run hundreds of jobs, and the cases are small already."""
    count *= int(os.environ.get("PROPERTY_EXAMPLES", 1))
    return settings(max_examples=count, deadline=None, derandomize=True, phases=[Phase.generate])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    for place, (name, made) in enumerate(TAKES.items()):
        ticks = [tick for tick in range(made.frames) if name != "variable.mp4" or tick % 7 != 3]
        sound = speech(WORDS_S, float(made.frames / made.rate)) if name == "drop.mov" else made.sound
        options = {"timecode": made.timecode, "dead_s": made.dead_s, "sound": sound, "ticks": ticks}
        make_take(folder / name, rate=made.rate, place=place, **options)
    play(0, [(4, 110, 1)], 0).write(folder / "song.wav")
    return folder


@st.composite
def offers(draw):
    """A file's name and the marked frames, which are often all of it."""
    name = draw(st.sampled_from(list(TAKES)))
    frames = TAKES[name].frames
    start = draw(st.just(0) | st.integers(0, frames // 2))
    return name, start, frames - draw(st.just(0) | st.integers(0, frames - start - 1))


COLLECTIONS = st.lists(offers(), min_size=2, max_size=6)
COMMON = {
    "seed": st.integers(0, 2**32),
    "rate": st.sampled_from([None, "23.976", "25", "29.97", "50", "59.94"]),
}
CUTTING = {
    "pace": st.sampled_from(["fast", "medium", "slow"]) | st.floats(0.25, 3),
    "min_shot": st.floats(0.02, 1.5),
    "max_shot": st.floats(1.5, 4),
    "choice": st.sampled_from(["sample", "greedy"]),
}
STOPS = st.one_of(
    st.fixed_dictionaries({"shots": st.integers(1, 8)}),
    st.fixed_dictionaries({"duration": st.floats(0.05, 12)}),
)


def job(kind, *more, **optional):
    options = st.tuples(st.fixed_dictionaries(COMMON, optional=optional), *more)
    return st.tuples(st.just(kind), options.map(lambda parts: {k: v for p in parts for k, v in p.items()}))


ASSEMBLE = job(Assemble, STOPS, slow_motion=st.booleans(), chronological=st.booleans(), **CUTTING)
STRINGOUTS = job(Stringouts, st.fixed_dictionaries({"count": st.integers(1, 3)}), **CUTTING)
TRIM = job(Trim, handles=st.floats(0, 2), slow_motion=st.booleans(), keep_rejected=st.booleans())


def pool(folder, offered):
    clips = []
    for name, start, end in offered:
        made = TAKES[name]
        whole = span(made.first, made.frames, made.rate)
        clips.append(clip(name, made.first + start, end - start, folder / name, whole, made.rate))
    return [saved(otio.schema.SerializableCollection("pool", clips), folder / "pool.otio")]


def run(kind, **options):
    try:
        return kind(**options).run(Quiet())
    except FilmGPTError as error:
        if re.search(REFUSALS, str(error)):
            reject()
        raise


def frames_of(each):
    """The first and the end frame of the file that a clip plays, exactly."""
    made, used = TAKES[Path(each.media_reference.target_url).name], each.source_range
    assert used.start_time.value.is_integer() and used.duration.value.is_integer() and used.duration.value > 0
    assert used.start_time.rate == float(made.rate)
    warps = (effect for effect in each.effects if isinstance(effect, otio.schema.LinearTimeWarp))
    speed = math.prod(Fraction(warp.time_scalar).limit_denominator(10**6) for warp in warps)
    start = int(used.start_time.value) - made.first
    return start, start + int(used.duration.value) / exact_rate(used.duration.rate) * speed * made.rate


def assert_sound(timeline, offered, rate=None):
    """Whole frames at one rate, within the media and the marks, none twice, with sound in sync below."""
    marked, used = defaultdict(set), defaultdict(list)
    for name, start, end in offered:
        marked[name].update(range(start, end))
    for each in timeline.find_clips():
        start, end = frames_of(each)
        assert marked[each.name].issuperset(range(start, math.ceil(end))), (each.name, start, end)
        if each.parent().kind == otio.schema.TrackKind.Video:
            used[each.name].append((start, end))
    for spans in used.values():
        assert all(first[1] <= second[0] for first, second in pairwise(sorted(spans)))

    def places(tracks):
        """Each clip's file, its frames, and when the file's first frame would play."""
        clips = (each for track in tracks for each in track.find_clips())
        timed = sorted((c.range_in_parent().start_time.to_seconds(), c.name, frames_of(c)) for c in clips)
        return [(name, frames, at_s - frames[0] / TAKES[name].rate) for at_s, name, frames in timed]

    heard = [place for place in places(timeline.video_tracks()) if TAKES[place[0]].sound]
    reach_s = any("split_frames" in each.metadata.get("filmgpt", {}) for each in timeline.find_clips()) * 1
    for (name, frames, zero_s), sound in zip(heard, places(timeline.audio_tracks()), strict=True):
        assert (name, zero_s) == (sound[0], pytest.approx(sound[2]))
        assert all(abs(a - b) <= reach_s * TAKES[name].rate for a, b in zip(frames, sound[1], strict=True))
    rates = {each.source_range.duration.rate for each in timeline.find_clips()}
    assert rates == {float(exact_rate(rate)) if rate else timeline.global_start_time.rate}


def assert_rules_hold(clips, options, is_exact=False):
    """No junk, the limits on length, and no cut inside a word or within a take unless the clip says so."""
    for each in clips:
        made, (start, end) = TAKES[each.name], frames_of(each)
        assert all(start / made.rate > to_s - 0.13 for _, to_s in made.dead_s)
        length_s = each.source_range.duration.to_seconds()
        assert length_s <= options.get("max_shot", math.inf) + each.source_range.duration.rate**-1
        assert is_exact or length_s >= options.get("min_shot", 0) - 1e-6
        if (
            each.name == "drop.mov"
            and not each.effects
            and "cut inside a word" not in each.metadata["filmgpt"]
        ):
            for time_s in (start / made.rate, end / made.rate):
                assert not any(from_s + 0.05 < time_s < to_s - 0.05 for from_s, to_s in WORDS_S)


def shots_of(timeline):
    return list(timeline.video_tracks()[0].find_clips())


@cases(24)
@given(COLLECTIONS, ASSEMBLE)
def test_assemble_keeps_every_constraint_and_its_stop(folder, offered, job):
    kind, options = job
    result = run(kind, sources=pool(folder, offered), **options)
    clips, rate = shots_of(result.timeline), exact_rate(result.timeline.global_start_time.rate)
    assert_sound(result.timeline, offered, options["rate"])
    assert_rules_hold(clips, options, options.get("duration", math.inf) < options.get("min_shot", 0) + 0.05)
    for before, after in pairwise(clips):
        assert before.name != after.name or "jump cut" in after.metadata["filmgpt"]
    made, asked = len(clips), options.get("shots")
    if "duration" in options:
        made, asked = sum(each.duration().value for each in clips), round(options["duration"] * rate)
    assert made <= asked
    assert (made < asked) == any("ran out" in warning for warning in result.warnings)


@cases(20)
@given(COLLECTIONS, STRINGOUTS | TRIM)
def test_stringouts_and_selects_keep_their_constraints(folder, offered, job):
    kind, options = job
    timeline = run(kind, sources=pool(folder, offered), **options).timeline
    assert_sound(timeline, offered, options["rate"])
    if kind is Stringouts:
        assert_rules_hold(shots_of(timeline), options)


@cases(12)
@given(COLLECTIONS, st.fixed_dictionaries(COMMON), st.sampled_from(["after", "keep", "suggest", "order"]))
def test_working_on_an_edit_keeps_its_shots_and_repeats_no_frame(folder, offered, options, how):
    sources = pool(folder, offered)
    first = run(Assemble, sources=sources, shots=3, max_shot=1.5, **options).timeline
    if how == "keep":
        for track in first.tracks:
            track[0] = otio.schema.Gap(duration=track[0].duration())
    path, before = saved(first, folder / "first.otio"), [(c.name, frames_of(c)) for c in shots_of(first)]
    kind, more = {
        "after": (Assemble, {"sources": sources, "after": path, "shots": 2}),
        "keep": (Assemble, {"sources": sources, "keep": path, "duration": 6}),
        "suggest": (Suggest, {"sources": sources, "timeline": path, "count": 1}),
        "order": (Order, {"timeline": path}),
    }[how]
    second = run(kind, seed=options["seed"], **more).timeline
    assert_sound(second, offered, options["rate"])
    assert {(each.name, frames_of(each)) for each in shots_of(second)} >= set(before)


@cases(12)
@given(
    COLLECTIONS,
    st.fixed_dictionaries(COMMON, optional={"chronological": st.booleans()}),
    STOPS,
    st.booleans(),
)
def test_a_range_that_must_be_there_is_whole_with_or_without_music(folder, offered, options, stop, has_song):
    name, start, end = offered[0]
    rate, end = TAKES[name].rate, min(end, start + 20)
    options |= {"music": folder / "song.wav"} if has_song else stop
    must = [f"{folder / name}@{float(start / rate):.5f}-{float(end / rate):.5f}"]
    timeline = run(Assemble, sources=pool(folder, offered), must=must, **options).timeline
    if has_song:
        del timeline.tracks[1]  # the song
    # On a timeline at another rate, the range takes a whole number of the timeline's frames.
    slack = math.ceil(rate / exact_rate(timeline.global_start_time.rate))
    assert_sound(timeline, [*offered, (name, start - slack, end + slack)], options["rate"])
    spans = [frames_of(each) for each in shots_of(timeline) if each.name == name]
    assert any(first <= start and last > end - slack for first, last in spans)


@cases(10)
@given(
    st.dictionaries(st.sampled_from(list(TAKES)[:6]), st.floats(0, 1.5), min_size=2, max_size=3),
    st.fixed_dictionaries(COMMON),
)
def test_multicam_shows_each_camera_at_its_own_time(folder, offsets_s, options):
    offsets_s = offsets_s | {next(iter(offsets_s)): 0}
    typed = [f"{name}={offset_s:.3f}" for name, offset_s in list(offsets_s.items())[1:]]
    cameras = [folder / name for name in offsets_s]
    timeline = run(Multicam, cameras=cameras, sync="start", offset=typed, **options).timeline
    for each in timeline.find_clips():
        made, (start, end) = TAKES[each.name], frames_of(each)
        assert 0 <= start < end <= made.frames
        late_s = each.range_in_parent().start_time.to_seconds() - offsets_s[each.name] - start / made.rate
        assert abs(late_s) <= 1 / made.rate + 1 / each.duration().rate


def assert_the_cache_does_not_show(cache, chance, edit):
    first = edit().timeline.to_json_string()
    entries = sorted(path for path in cache.rglob("*") if path.is_file())
    for entry in chance.sample(entries, math.ceil(len(entries) * chance.random())):
        entry.unlink()
    assert edit().timeline.to_json_string() == first


@cases(4)
@given(
    st.lists(offers(), min_size=2, max_size=3), ASSEMBLE | STRINGOUTS | TRIM, st.integers().map(random.Random)
)
def test_the_same_seed_gives_the_same_edit_whatever_is_cached(folder, offered, job, chance):
    kind, options = job
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FILMGPT_CACHE", str(cache := folder / "cache"))
        assert_the_cache_does_not_show(
            cache, chance, lambda: run(kind, sources=pool(folder, offered), **options)
        )


@cases(2)
@given(st.lists(offers(), min_size=3, max_size=4), ASSEMBLE, st.integers().map(random.Random))
def test_so_does_large_footage_of_which_only_a_shortlist_is_read(folder, offered, job, chance):
    """Between the runs, another job reads what this one did not."""
    kind, options = job
    options = options | {"shots": 1, "duration": None, "pace": 0.5, "min_shot": 0.3, "chronological": False}
    sources, passes = (
        pool(folder, [*offered, *((name, 0, TAKES[name].frames) for name in list(TAKES)[:3])]),
        [],
    )

    def spy(collection, *arguments):
        passes.append(collection.unread.mean())
        return shortlist.shortlist(collection, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FILMGPT_CACHE", str(cache := folder / "large cache"))
        patch.setattr(index, "SMALL_COST_S", 0)
        patch.setattr(shortlist, "_LEAST_S", 2)
        patch.setattr(shortlist, "_WINDOW_S", 2)
        patch.setattr("otio_filmgpt.jobs.assemble.job.shortlist", spy)
        result = run(kind, sources=sources, **options).timeline
        assert 0 < passes[-1] < passes[0]
        assert_sound(result, [(name, 0, made.frames) for name, made in TAKES.items()], options["rate"])
        run(kind, sources=sources, **options | {"thorough": True})
        assert run(kind, sources=sources, **options).timeline.to_json_string() == result.to_json_string()
        assert_the_cache_does_not_show(cache, chance, lambda: run(kind, sources=sources, **options))
