"""Sound that plays: a gain and fades for each sound clip of an edit."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import opentimelineio as otio

from otio_filmgpt.analysis.speech.loudness import SILENT_LUFS, Loudness
from otio_filmgpt.core.edit import Clip, Edit, Level
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.options import Options, option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage.loudness import loudness_of
from otio_filmgpt.timeline import resolve_keys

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
    runs, levels = _runs(heard, edit.rate), dict[int, Level]()
    loudness = [] if beside and _is_as_recorded(beside) else _measured(runs, reporter)
    is_led = song is not None or any(each.speech_s for each in loudness)
    gains_db = [_gain_db(each, is_led) for each in loudness] or [0.0] * len(runs)
    for run, gain_db in zip(runs, gains_db, strict=True):
        start_s, end_s = run[0].at_s, max(clip.end_s for clip in run)
        for clip in run:
            fade_s = 1 / edit.rate if (clip.end_s - clip.at_s) * edit.rate > 2 else Fraction(0)
            levels[id(clip)] = Level(gain_db, fade_s * (clip.at_s == start_s), fade_s * (clip.end_s == end_s))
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
    if song:
        spoken = [
            Range(*(run[0].at_s + Fraction(time_s) / run[0].speed for time_s in span))
            for run, each in zip(runs, loudness, strict=False)
            for span in each.speech_s
        ]
        levels[id(song)] = _song_level(song, spoken if loudness else None, edit.rate, reporter)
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
