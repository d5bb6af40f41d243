"""Whether B-roll starts on its word: `python -m benchmarks.quality.broll DATA [SET]`."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatch
from fractions import Fraction
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import av
import click
import numpy as np

from otio_filmgpt import Broll
from otio_filmgpt.analysis.speech.transcript import Spoken
from otio_filmgpt.analysis.speech.writers import write_sentences
from otio_filmgpt.core.files import cache_folder
from otio_filmgpt.media.encode import write_video
from tests.support.timelines import Quiet, clip, saved, timeline, track
from tests.support.voices import talk

_MENTION = re.compile(r"(.*)\[(?:(an?|the|my|his|her|our|one) )?(.*)\|(.*)\](.*)")
_SHOTS_S: dict[str, dict[str, dict[str, tuple[float, float]]]] = {
    "tune": {},
    "first": {
        "films/big-buck-bunny.mp4": {"sky": (5, 12), "stream": (16.6, 20.1), "bird": (20.4, 27.4)}
        | {"burrow": (28, 34), "rabbit": (52.5, 60), "flowers": (68.4, 73.6), "apple": (96, 104)}
        | {"squirrels": (153.8, 160.2)},
        "films/tears-of-steel-opening-silent.mp4": {"rocket": (9, 18), "couple": (25.2, 33)}
        | {"brain": (57, 64), "city": (70, 73.9)},
        "films/elephants-dream-opening.mp4": {"old_man": (55.2, 62)},
    },
    "second": {
        "films/big-buck-bunny.mp4": {"grass": (305.3, 309.4), "log": (360.2, 363), "peach": (422.1, 424.5)}
        | {"squirrel": (404.6, 408.4), "spikes": (450, 454.4), "credits": (506, 512)},
        "films/tears-of-steel-opening-silent.mp4": {"newspaper": (79, 81.7), "sniper": (82.1, 84.6)},
        "films/tears-of-steel-battle-excerpt.mp4": {"tower": (6.6, 9)},
        "films/tears-of-steel-bridge-dialogue.mp4": {"scientists": (0, 4.8), "houses": (9.7, 12.1)},
        "films/elephants-dream-opening.mp4": {"wall": (18.3, 21.4), "cables": (31.6, 36)},
        "films/sintel-trailer.mp4": {"snow": (5.8, 8.8), "dragon": (32.6, 35.2), "desert": (36.2, 40.6)},
        "films/sol-levante-excerpt.mp4": {"orb": (0, 5)},
        "multicam/desk_hands_2cam/cam1.mp4": {"mouse": (0, 8)},
        "camera_files/flir_phone_vfr.mp4": {"thermal": (0, 11)},
        "camera_files/iphone6_rot_gps.mov": {"game": (0, 4)},
    },
    "test": {
        "films/big-buck-bunny.mp4": {"butterfly": (81, 84.3), "trunk": (290, 294.4), "bow": (324.1, 326.4)}
        | {"boulder": (352, 353.8)},
        "films/tears-of-steel-opening-silent.mp4": {"skyline": (19, 23.4)},
        "films/tears-of-steel-battle-excerpt.mp4": {"robot": (9.4, 12.6), "ruins": (41.6, 45.5)},
        "films/elephants-dream-opening.mp4": {"boy": (50.5, 54.9)},
        "films/sintel-trailer.mp4": {"alley": (19, 21.2)},
        "multicam/webcam_hands_then_board_4cam/cam1.mp4": {"waving": (1, 5.5)},
        "camera_files/cover_art_stream.mp4": {"bars": (0, 2)},
    },
}
_VOICES = {
    "tune": ["en-us", "en-gb", "en-us+f3"],
    "first": ["en-gb-x-rp", "en-us+f2", "en-029", "en-us+m7"],
    "second": ["en-us+m3", "en-gb+f4", "en-gb-x-rp+m2", "en-us+f5"],
    "test": ["en-us+m1", "en-gb+f2", "en-gb-x-rp+f3", "en-us+m4"],
}
_RATE, _PAUSE_S, _DROPPED_S = 25, 0.6, 1.0


def shots_of(data: Path, part: str) -> Path:
    """A folder of single shots, which stand in for B-roll."""
    (folder := cache_folder() / f"benchmark-broll-{part}").mkdir(parents=True, exist_ok=True)
    for film, takes_s in _SHOTS_S[part].items():
        for name, (start_s, end_s) in takes_s.items():
            if not (path := folder / f"{name}.mp4").exists():
                with av.open(str(data / film)) as old:
                    rate = Fraction(str(old.streams.video[0].average_rate or _RATE)).limit_denominator(1001)
                    write_video(path, _pictures(old, start_s, end_s), rate)
    return folder


def _pictures(film: av.container.InputContainer, start_s: float, end_s: float) -> Iterator[np.ndarray]:
    film.seek(int(max(start_s - 10, 0) * av.time_base))
    for frame in film.decode(video=0):
        if (time_s := frame.time or 0) >= end_s:
            return
        if time_s >= start_s:
            yield np.ascontiguousarray(np.rot90(frame.to_ndarray(format="rgb24"), frame.rotation // 90))


def staged(sentences: list[str], voice: str, folder: Path, subtitles: bool) -> tuple[Path, list, list[float]]:
    """A timeline with a jump cut after every third sentence, its mentions, and the times of its joins.

    A sentence is spoken in two parts that meet at its mention, whose time is therefore exact. Subtitles time
    only whole sentences.
    """
    script, parts = [], []
    for number, sentence in enumerate(sentences):
        found = _MENTION.fullmatch(sentence)
        halves = [found[1] + (found[2] or ""), found[3] + found[5]] if found else [sentence]
        pause_s = _PAUSE_S + _DROPPED_S * (number % 3 == 0 < number)
        script += [pause_s, halves[0], *([0, halves[1]] if found else [])]
        parts.append((len(halves), found))
    spoken = talk(script, voice, snr_db=25)
    utterances, cues, mentions, joins_s = iter(spoken.utterances), [], [], []
    for number, (count, found) in enumerate(parts):
        own = [next(utterances) for _ in range(count)]
        cues.append(Spoken(own[0].start_s, own[-1].end_s, sum((each.words for each in own), ())))
        joins_s += [own[0].start_s - _DROPPED_S - _PAUSE_S / 2] * (number % 3 == 0 < number)
        if found:
            mentions.append((own[1].start_s - _DROPPED_S * len(joins_s), found[3], found[4].split()))
    path = spoken.write(folder / "talk.wav")
    if subtitles:
        write_sentences(cues, path.with_suffix(".srt"))
    ends = [round(time_s * _RATE) for time_s in (-_DROPPED_S, *joins_s, spoken.seconds - 0.1)]
    spans = [(a + round(_DROPPED_S * _RATE), b - a - round(_DROPPED_S * _RATE)) for a, b in pairwise(ends)]
    picture = track(*(clip("talk", *span) for span in spans))
    sound = track(*(clip("talk", *span, path) for span in spans), kind="Audio")
    cuts_s = (np.cumsum([frames for _, frames in spans[:-1]]) / _RATE).tolist()
    return saved(timeline(picture, sound), folder / "talk.otio"), mentions, cuts_s


def scored(job: Broll, mentions: list, cuts_s: list[float]) -> Counter:
    made = job.run(Quiet()).timeline
    shots = [
        (span.start_time.to_seconds(), span.end_time_exclusive().to_seconds(), each)
        for each in made.video_tracks()[1].find_clips()
        for span in [each.range_in_parent()]
    ]
    runs = groupby(enumerate(shots), lambda pair: pair[1][2].metadata["filmgpt"].get("visual"))
    firsts = [(words, *next(own)[1]) for words, own in runs if words]
    counts, right = Counter(mentions=len(mentions), cutaways=len(firsts), joins=len(cuts_s)), set[float]()
    for at_s, words, takes in mentions:
        near = {
            start_s
            for _, start_s, _, each in firsts
            if abs(start_s - at_s) <= 1 and any(fnmatch(Path(each.name).stem, take) for take in takes)
        }
        counts["met"], right = counts["met"] + bool(near), right | near
        if not near and not job.brief:
            print(f"  missed {words!r} at {at_s:.1f} s")
    for words, start_s, _, each in firsts:
        if start_s not in right and not job.brief:
            print(f"  stray {each.name} for {words!r} at {start_s:.1f} s")
    counts["right"] = len(right)
    counts["hidden"] = sum(any(a - 1e-6 <= cut_s <= b + 1e-6 for a, b, _ in shots) for cut_s in cuts_s)
    return counts


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("part", default="test", type=click.Choice(list(_SHOTS_S)))
@click.option("--speech-model", help="Hear the words with this Whisper, instead of reading subtitles.")
@click.option("--baseline/--no-baseline", default=True)
def main(data: Path, part: str, speech_model: str | None, baseline: bool) -> None:
    rows = [row.split("\t") for row in Path(__file__).with_name("broll_scripts.tsv").read_text().splitlines()]
    options: dict[str, Any] = {
        "sources": [data / "rushes", *([shots_of(data, part)] if _SHOTS_S[part] else [])]
    }
    options |= {"speech_model": speech_model} if speech_model else {}
    totals: dict[str, Counter] = {
        "on the word": Counter(),
        "evenly spread, from a brief of the true subjects": Counter(),
    }
    for number, (_, own) in enumerate(groupby((r for r in rows if r[0] == part), lambda row: row[1])):
        with tempfile.TemporaryDirectory() as folder:
            voice = _VOICES[part][number % len(_VOICES[part])]
            aroll, mentions, cuts_s = staged([row[2] for row in own], voice, Path(folder), not speech_model)
            briefs = [None, ". ".join(words for _, words, _ in mentions)][: 1 + baseline]
            for total, brief in zip(totals.values(), briefs, strict=False):
                total += scored(Broll(aroll=aroll, brief=brief, **options), mentions, cuts_s)
    for name, n in totals.items():
        if n:
            print(
                f"{name}: {n['met']} of {n['mentions']} mentions get a right take within 1 s; "
                f"{n['right']} of {n['cutaways']} cutaways are so; "
                f"{n['hidden']} of {n['joins']} joins are hidden"
            )


if __name__ == "__main__":
    main()
