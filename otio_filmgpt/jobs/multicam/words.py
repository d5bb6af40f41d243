"""Where an event's sentences end, from subtitles beside its files or from Whisper."""

from collections.abc import Iterator, Sequence

import numpy as np

from otio_filmgpt.analysis.speech.subtitles import from_cues, misfit
from otio_filmgpt.analysis.speech.transcript import Transcript, ends_sentence
from otio_filmgpt.analysis.speech.voice import utterances_s
from otio_filmgpt.analysis.sync.matching import Clock
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.transcripts import transcripts
from otio_filmgpt.jobs.multicam.event import Event
from otio_filmgpt.jobs.multicam.options import MulticamOptions
from otio_filmgpt.jobs.multicam.rig import Device
from otio_filmgpt.jobs.multicam.soundscape import Soundscape

_SAME_END_S = 0.3  # within which two microphones have heard one sentence end


def sentence_ends_s(
    event: Event, sound: Soundscape, speakers: Sequence[Device], job: MulticamOptions, reporter: Reporter
) -> list[float]:
    """On the timeline's clock. Whisper hears the master, or each speaker's microphone, or the one mix."""
    said = [(transcript, Clock(0)) for transcript in _subtitled(event, sound, job, reporter)]
    if job.transcribe and not said:
        devices = [event.rig.master] if event.rig.master else speakers or sound.mics[:1]
        files = list(dict.fromkeys(file for device in devices for file, _ in device.channels))
        heard = transcripts(files, job, reporter)
        said = [(heard[file.path], event.clocks[file]) for file in files]
    ends_s = np.sort(
        [clock.event_s(word.end_s) for each, clock in said for word in each.words if ends_sentence(word)]
    )
    return ends_s[np.diff(ends_s, prepend=-np.inf) > _SAME_END_S].tolist()


def _subtitled(
    event: Event, sound: Soundscape, job: MulticamOptions, reporter: Reporter
) -> Iterator[Transcript]:
    """The subtitles of every camera and microphone, timed by the voices that all of them hear."""
    for file, part in ((each, part) for each in event.rig.files for part in each.files):
        if not (found := job.subtitles_of(part.file, float(file.duration_s))):
            continue
        clock, voiced_s = event.clocks[file], utterances_s(sound.in_word)
        cues = [(tuple(clock.event_s(np.add(span, float(part.at_s)))), text) for span, text in found.cues]
        if reason := misfit(cues, voiced_s):
            reporter.warn(f"did without {found.name}: {reason}")
        else:
            yield from_cues(cues, voiced_s, found.language)
