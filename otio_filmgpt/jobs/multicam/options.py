"""The options of a multi-camera job."""

from typing import Literal, Self

from pydantic import model_validator

from otio_filmgpt.core.options import option
from otio_filmgpt.core.values import AbsolutePath, Pace, Seconds
from otio_filmgpt.footage.options import FilterOptions, verify_option
from otio_filmgpt.footage.transcripts import SpeechOptions
from otio_filmgpt.jobs.multicam.sync import Method
from otio_filmgpt.jobs.multicam.values import Mic, Offset, Pin, SoundFile, Time
from otio_filmgpt.search.conversation import Reactions


class MulticamOptions(SpeechOptions, FilterOptions):
    cameras: list[AbsolutePath] = option(
        ...,
        "A file or a folder of files for each camera, or one folder that holds them all.",
        "CAMERA",
        min_length=1,
    )
    sync: Method = option("auto", "How to sync. auto takes timecode where it is real, and sound otherwise.")
    offset: list[Offset] = option(
        [], "A camera or file starts this long after the first camera.", "CAMERA=SECONDS"
    )
    mic: list[Mic] = option(
        [],
        "The microphone of a camera's person: a file, FILE:CHANNEL, or a folder of split files.",
        "CAMERA=FILE",
    )
    master: SoundFile | None = option(None, "A finished mix, or a camera, to be the only sound.", "FILE")
    reactions: Reactions | None = option(
        None,
        "How much the listener is shown. By default low, or natural with a model that was tuned on a show.",
    )
    wide: str = option("auto", "The camera that shows everyone: its name, auto or none.", "CAMERA")
    wide_frequency: Literal["off", "low", "medium", "high"] = option(
        "medium", "How often to go wide for relief."
    )
    wide_on_intro: bool = option(True, "Open and close on the wide camera.")
    wide_on_silence: bool = option(True, "Go wide when nobody speaks, unless reactions are natural.")
    wide_on_crosstalk: bool = option(True, "Go wide when people speak at once, unless reactions are natural.")
    min_shot: Seconds = option(1.0, "The shortest shot.", "SECONDS")
    max_shot: Seconds | None = option(
        None, "The longest shot. By default 20 s in talk, and 12 s in music.", "SECONDS"
    )
    change_delay: Time = option(
        0.0, "Cut this long after a new speaker starts. At 0, FilmGPT chooses.", "SECONDS", ge=0, le=5
    )
    pin: list[Pin] = option(
        [], "Show this camera over a range of the cut, as cam2=1:10-1:25.", "CAMERA=RANGE"
    )
    pace: Pace | None = option(
        None, "The typical shot, as far as the reactions allow: slow, medium, fast or seconds.", "P"
    )
    content: Literal["auto", "speech", "music"] = option(
        "auto", "auto takes any passage with a beat for music."
    )
    follow: Literal["auto", "sound", "picture"] = option(
        "auto", "What shows who is speaking or playing: microphone levels, movement, or auto for both."
    )
    transcribe: bool = option(False, "Find where sentences end with Whisper, unless there are subtitles.")
    tighten: bool = option(False, "Take pauses of over a second out of every track, down to a breath.")
    angles: bool = option(False, "Add every camera on a track of its own, disabled where unused.")
    verify: bool = verify_option()
    thorough: bool = option(False, "Decode all of every camera of a long event, instead of what is needed.")

    @model_validator(mode="after")
    def _limits_agree(self) -> Self:
        if self.max_shot and self.min_shot > self.max_shot:
            raise ValueError("min-shot is longer than max-shot")
        return self
