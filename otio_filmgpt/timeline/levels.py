"""Sound that plays: a gain and fades for each sound clip of an edit."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.loudness import READING_HZ, SILENT_LUFS, Loudness
from otio_filmgpt.core.edit import Clip, Edit, Level
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.options import Options, option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage.loudness import as_one, loudness_of
from otio_filmgpt.timeline import resolve_keys
from otio_filmgpt.timeline.riding import ride

SPEECH_LUFS = -23.0  # EBU R 128
ATMOSPHERE_LU = (-20.0, -10.0)  # the range that it is kept in, against speech
DUCK_DB = -14.0
_MOST_GAIN_DB = 30.0  # Resolve allows no more
_MOST_LIFT_DB = 12.0  # of atmosphere, since faint atmosphere is mostly hiss
_FAINTEST_LUFS = -60.0  # a fainter voice is someone in the background
_CEILING_DB = -3.0
_TOLERANCE_LU = 2.0
_DUCK_RAMP_S, _LEAST_RISE_S, _SONG_FADE_S = Fraction(2, 5), Fraction(1), Fraction(2)

Run = list[Clip]  # clips that play one unbroken stretch of a recording, and so share one gain


class LevelOptions(Options):
    """For a job whose cut is made to be watched."""

    levels: bool = option(
        True, "Bring speech to one loudness, keep other sound below it, and put short fades on joins."
    )

    def with_levels(
        self,
        edit: Edit,
        reporter: Reporter,
        song: Clip | None = None,
        beside: otio.schema.Timeline | None = None,
    ) -> Edit:
        return levelled(edit, reporter, song, beside) if self.levels else edit


def levelled(
    edit: Edit, reporter: Reporter, song: Clip | None = None, beside: otio.schema.Timeline | None = None
) -> Edit:
    """`song` is the edit's music. `beside` is a timeline that the edit will be added to.

    If that timeline's sound is all as it was recorded, so is the edit's, but for fades.
    """
    edit = edit.by_file()
    song = next((clip for clip in edit.clips if clip == song), None)
    heard = [clip for clip in edit.clips if clip.track.is_sound and clip.enabled and clip is not song]
    runs = _runs(heard, edit.rate)
    loudness = [] if beside and _is_as_recorded(beside) else _measured(runs, reporter)
    is_led = song is not None or any(each.speech_s for each in loudness)
    gains_db = [_gain_db(each, is_led) for each in loudness] or [0.0] * len(runs)
    levels = _faded(runs, gains_db, edit.rate)
    _name_the_faint(runs, loudness, gains_db, reporter)
    if song:
        spoken = [
            Range(*(run[0].at_s + Fraction(time_s) / run[0].speed for time_s in span))
            for run, each in zip(runs, loudness, strict=False)
            for span in each.speech_s
        ]
        levels[id(song)] = _song_level(song, spoken if loudness else None, edit.rate, reporter)
    return _with(edit, levels)


def levelled_event(edit: Edit, is_talk: bool, reporter: Reporter) -> Edit:
    """For microphones that play on together. Each track has one gain, and in talk their mix is ridden.

    A gain for each clip would raise a microphone wherever it hears only someone else.
    """
    edit, tracks = edit.by_file(), defaultdict[object, list[Clip]](list)
    for clip in (clip for clip in edit.clips if clip.track.is_sound and clip.enabled):
        tracks[clip.track].append(clip)
    runs = [run for clips in tracks.values() for run in _runs(clips, edit.rate)]
    loudness = _measured(runs, reporter)
    whole = {
        track: as_one([each for run, each in zip(runs, loudness, strict=True) if run[0].track == track])
        for track in tracks
    }
    is_led, shared = any(each.speech_s for each in loudness), [whole[run[0].track] for run in runs]
    gains_db = [_gain_db(each, is_led) for each in shared]
    _name_the_faint(runs, shared, gains_db, reporter)
    if not (is_talk and is_led):
        return _with(edit, _faded(runs, gains_db, edit.rate))
    power = np.zeros(math.ceil(max(clip.end_s for clip in edit.clips) * READING_HZ) + 2)
    voiced = np.zeros(len(power), bool)
    for run, each, gain_db in zip(runs, loudness, gains_db, strict=True):
        first = round(run[0].at_s * READING_HZ)
        own = np.array(each.momentary_lufs)[: len(power) - first]
        power[first : first + len(own)] += 10 ** ((own + gain_db) / 10)
        for start_s, end_s in each.speech_s:
            voiced[first + round(start_s * READING_HZ) : first + round(end_s * READING_HZ)] = True
    usual_lufs, corners = ride(power, voiced)
    # Microphones add up, so their sum is louder than each.
    gains_db = [round(gain_db + min(0.0, SPEECH_LUFS - usual_lufs), 1) for gain_db in gains_db]
    levels = _faded(runs, gains_db, edit.rate)
    if corners:
        times_s, rides_db = np.array(corners).T
        frames = np.rint((times_s + 0.5) / READING_HZ * float(edit.rate))
        for clip in (clip for run in runs for clip in run):
            levels[id(clip)] = _ridden(clip, levels[id(clip)], frames, rides_db, edit.rate)
    return _with(edit, levels)


def _ridden(clip: Clip, level: Level, frames: NDArray, rides_db: NDArray, rate: Fraction) -> Level:
    first, end = round(clip.at_s * rate), round(clip.end_s * rate)
    own = np.unique([first, *frames[(frames > first) & (frames < end)], end]).astype(int)
    gains_db = np.minimum(level.gain_db + np.interp(own, frames, rides_db), _MOST_GAIN_DB).round(1).tolist()
    if len(set(gains_db)) == 1:
        return replace(level, gain_db=gains_db[0])
    return replace(level, keys=tuple(zip(((int(at) - first) / rate for at in own), gains_db, strict=True)))


def _faded(runs: Sequence[Run], gains_db: Sequence[float], rate: Fraction) -> dict[int, Level]:
    """By the identity of each clip."""
    levels = {}
    for run, gain_db in zip(runs, gains_db, strict=True):
        start_s, end_s = run[0].at_s, max(clip.end_s for clip in run)
        for clip in run:
            fade_s = 1 / rate if (clip.end_s - clip.at_s) * rate > 2 else Fraction(0)
            levels[id(clip)] = Level(gain_db, fade_s * (clip.at_s == start_s), fade_s * (clip.end_s == end_s))
    return levels


def _name_the_faint(
    runs: Sequence[Run], loudness: Sequence[Loudness], gains_db: Sequence[float], reporter: Reporter
) -> None:
    faint = {
        run[0].recording.file.path.name: None
        for run, each, gain_db in zip(runs, loudness, gains_db, strict=False)
        if each.speech_s and each.lufs + gain_db < SPEECH_LUFS - _TOLERANCE_LU
    }
    if faint:
        names = ", ".join(list(faint)[:3]) + ", and more" * (len(faint) > 3)
        reporter.warn(
            f"some speech stays quieter than the rest, as it is too faint or would distort: {names}"
        )


def _with(edit: Edit, levels: Mapping[int, Level]) -> Edit:
    return replace(
        edit,
        clips=tuple(
            replace(clip, level=levels[id(clip)]) if id(clip) in levels else clip for clip in edit.clips
        ),
    )


def _is_as_recorded(timeline: otio.schema.Timeline) -> bool:
    clips = [clip for track in timeline.audio_tracks() for clip in track.find_clips() if clip.enabled]
    return bool(clips) and not any(level.gain_db or level.keys for level in map(resolve_keys.level, clips))


def _runs(clips: Sequence[Clip], rate: Fraction) -> list[Run]:
    """A file's streams that play together are one run. So are clips that follow on, give or take a frame."""
    runs, last = list[Run](), dict[object, Run]()
    for clip in sorted(clips, key=lambda clip: clip.at_s):
        run = last.get(key := (clip.recording.file.path, clip.speed))
        if run and clip.at_s <= max(each.end_s for each in run):
            due_s = run[-1].source.start_s + (clip.at_s - run[-1].at_s) * clip.speed
            if abs(clip.source.start_s - due_s) * rate <= Fraction(3, 2):
                run.append(clip)
                continue
        runs.append([clip])
        last[key] = runs[-1]
    return runs


def _measured(runs: Sequence[Run], reporter: Reporter) -> list[Loudness]:
    """Each file is opened once. Sound that cannot be read counts as silence, which keeps its level."""
    by_source = defaultdict[object, list[int]](list)
    channels = [sorted({clip.channels for clip in run}) for run in runs]
    for number, run in enumerate(runs):
        by_source[run[0].recording.file.path, *channels[number]].append(number)
    found = [Loudness(SILENT_LUFS, SILENT_LUFS, [])] * len(runs)
    for numbers in by_source.values():
        file = runs[numbers[0]][0].recording.file
        ranges = [
            Range(runs[n][0].source.start_s, max(clip.source.end_s for clip in runs[n])) for n in numbers
        ]
        try:
            for number, each in zip(numbers, loudness_of(file, channels[numbers[0]], ranges), strict=True):
                found[number] = each if each.lufs > _FAINTEST_LUFS else each._replace(speech_s=[])
        except MediaError as error:
            reporter.warn(f"the sound of {file.path.name} keeps its own level: the file {error}")
    return found


def _gain_db(own: Loudness, is_led: bool) -> float:
    """Where neither speech nor a song leads, as at a concert, other sound may be as loud as speech."""
    if own.lufs <= SILENT_LUFS:
        return 0.0
    wanted_db = SPEECH_LUFS - own.lufs
    if not own.speech_s:
        least_db, most_db = (wanted_db + lu - ATMOSPHERE_LU[1] * (not is_led) for lu in ATMOSPHERE_LU)
        wanted_db = min(max(0.0, least_db), most_db, _MOST_LIFT_DB)
    return round(min(wanted_db, _MOST_GAIN_DB, max(0.0, _CEILING_DB - own.peak_db)), 1) + 0.0


def _song_level(song: Clip, spoken: Sequence[Range] | None, rate: Fraction, reporter: Reporter) -> Level:
    """Alone, a song keeps its own level. With other sound it is as loud as speech, and dips beneath that."""
    frames = round((song.end_s - song.at_s) * rate)
    is_shortened = song.recording.file.duration_s - song.source.end_s > Fraction(1, 4)
    fade_out = min(round(_SONG_FADE_S * rate), frames // 3) * is_shortened
    level = Level(0.0, (song.source.start_s > 0) / rate, fade_out / rate)
    if spoken is None:
        return level
    gain_db = round(min(0.0, SPEECH_LUFS - _measured([[song]], reporter)[0].lufs), 1)
    keys = {min(max(frame, 0), frames): dip_db for frame, dip_db in _dips(spoken, song.at_s, frames, rate)}
    return replace(
        level, gain_db=gain_db, keys=tuple((at / rate, round(gain_db + db, 1)) for at, db in keys.items())
    )


def _dips(
    spoken: Sequence[Range], at_s: Fraction, frames: int, rate: Fraction
) -> Iterator[tuple[int, float]]:
    """Frames of the song, each with its change of gain. It stays down through a short pause."""
    ramp, spans = round(_DUCK_RAMP_S * rate), list[list[int]]()
    for start_s, end_s in sorted(spoken):
        first, end = math.floor((start_s - at_s) * rate), math.ceil((end_s - at_s) * rate)
        if spans and first - spans[-1][1] < 2 * ramp + _LEAST_RISE_S * rate:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([first, end])
    for first, end in spans:
        yield from [(first - ramp, 0.0)] * (first >= ramp)
        yield from ((first, DUCK_DB), (end, DUCK_DB))
        yield from [(end + ramp, 0.0)] * (end + ramp <= frames)
