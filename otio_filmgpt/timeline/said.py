"""What is said in someone's timeline, on its own clock."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.analysis.speech.transcript import Transcript, Utterance
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.recording import MediaInfo, SoundInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.transcripts import SpeechOptions, transcripts
from otio_filmgpt.timeline.from_otio import Segment, uses
from otio_filmgpt.timeline.played import sound_clock, sound_info


def said_in(
    timeline: otio.schema.Timeline, folder: Path, options: SpeechOptions, reporter: Reporter
) -> Transcript:
    """The words that its enabled sound clips play. Where several tracks hear a voice, the first counts."""
    heard = {clip for track in timeline.audio_tracks() for clip in track.find_clips()}
    parts = [use for use in uses(timeline.tracks, folder) if use.clip in heard and use.speed > 0]
    files: dict[Path, MediaInfo | SoundInfo] = {}
    for path in dict.fromkeys(part.path for part in parts if part.path):
        try:
            files[path] = sound_info(path)
        except MediaError as error:
            reporter.warn(f"the sound of {path} is left out: {error}")
    found, kept = transcripts(list(files.values()), options, reporter), list[Utterance]()
    for part in parts:
        if part.path in files:
            for each in _played(found[files[part.path].path], part, files[part.path]):
                middle_s = (each.start_s + each.end_s) / 2
                if not any(other.start_s <= middle_s <= other.end_s for other in kept):
                    kept.append(each)
    language = next((each.language for each in found.values() if each.words), None)
    return Transcript(tuple(sorted(kept, key=lambda each: each.start_s)), language)


def _played(transcript: Transcript, part: Segment, info: MediaInfo | SoundInfo) -> Iterator[Utterance]:
    """A word is played if its middle is."""
    if (clock := sound_clock(part, info)) is None:
        return
    start_s, speed, first_s, last_s = map(float, (*clock, part.record_s, part.end_s))

    def at_s(file_s: float) -> float:
        return min(max(first_s + (file_s - start_s) / speed, first_s), last_s)

    for utterance in transcript.utterances:
        words = tuple(
            replace(word, start_s=at_s(word.start_s), end_s=at_s(word.end_s))
            for word in utterance.words
            if first_s < at_s((word.start_s + word.end_s) / 2) < last_s
        )
        if words:
            yield Utterance(at_s(utterance.start_s), at_s(utterance.end_s), words)
