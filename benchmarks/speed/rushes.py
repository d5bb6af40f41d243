"""Real takes, enlarged to 1080p and encoded as a camera would. Half are locked off and half are handheld."""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import av
import numpy as np

from benchmarks.quality.voices import LINES
from benchmarks.speed.footage import Format, repeat
from otio_filmgpt.media.probe import probe
from otio_filmgpt.media.sound import sound_blocks
from tests.support.voices import RATE_HZ, talk

_LOCKED_OFF = ("tripod_bottles", "talk_book_intro")
_HANDHELD = (
    *("phone_chair", "handheld_hikers", "gopro_walk_01", "phone_rug"),
    *("handheld_drone_takeoff", "broll_butterfly", "kit_10", "handheld_desk_book"),
)
_GRAIN_LEVELS, _GRAINS = 3, 7
# The quickest encoding that still has a camera's arithmetic coding, B-frames and deblocking.
_CAMERA = "cabac=1:8x8dct=1:deblock=0,0:bframes=2:b-pyramid=none"
LONG_GOP = Format("libx264", {"preset": "ultrafast", "g": "25", "b": "20M", "x264-params": _CAMERA})


def stage_rushes(folder: Path, rushes: Path, form: Format) -> None:
    folder.mkdir(parents=True)
    for name in (*_LOCKED_OFF, *_HANDHELD):
        with av.open(str(rushes / f"{name}.mp4")) as source, av.open(str(folder / f"{name}.mp4"), "w") as out:
            video = out.add_stream(form.encoder, form.rate, dict(form.options))
            assert isinstance(video, av.VideoStream)
            video.width, video.height, video.pix_fmt = *form.size_px, form.pixels
            sounds = {own.index: out.add_stream_from_template(own) for own in source.streams.audio}
            grains, count = _grains(form), 0
            for packet in source.demux(*source.streams.video, *source.streams.audio):
                assert packet.stream
                if packet.stream.type == "audio":
                    if packet.size:
                        packet.stream = sounds[packet.stream.index]
                        out.mux(packet)
                    continue
                for frame in packet.decode():
                    assert isinstance(frame, av.VideoFrame)
                    while count <= (frame.time or 0) * form.rate:
                        planes = frame.reformat(*form.size_px, form.pixels).to_ndarray()
                        luma = planes[: video.height]
                        np.minimum(luma, 255 - 2 * _GRAIN_LEVELS, out=luma)
                        luma += next(grains)
                        out.mux(video.encode(av.VideoFrame.from_ndarray(planes, form.pixels)))
                        count += 1
            out.mux(video.encode())


def stage_day(folder: Path, takes: Path, minutes: int) -> None:
    """The locked-off takes are looped. The handheld ones are copied, since a loop would flatter `search`."""
    left_s = 30 * minutes
    for name in _LOCKED_OFF:
        _lengthened(takes / f"{name}.mp4", folder / f"{name}.mp4", left_s // len(_LOCKED_OFF))
    for number, name in enumerate(cycle(_HANDHELD)):
        if left_s <= 0:
            break
        left_s -= _lengthened(takes / f"{name}.mp4", folder / f"{name}_{number // len(_HANDHELD)}.mp4")


def stage_interview(folder: Path, loop: Path, minutes: int) -> None:
    """A made voice talks for three quarters of the time, over a real picture."""
    lines = [each for line in LINES for each in (line, 1.5 if len(line) % 3 else 0.4)]
    sound = np.resize(talk(lines, "piper:ljspeech").sound, 60 * minutes * RATE_HZ)
    repeat(loop, folder / "whole.mp4", 60 * minutes, sound)
    repeat(loop, folder / "tenth.mp4", 6 * minutes, sound)


def _lengthened(take: Path, path: Path, seconds: int = 0) -> int:
    info = probe(take)
    seconds = seconds or int(info.duration_s)
    sound = np.resize(np.concatenate([*sound_blocks(info)]), seconds * RATE_HZ) if info.programme else None
    repeat(take, path, seconds, sound)
    return seconds


def _grains(form: Format) -> Iterator[np.ndarray]:
    """Grain spends the bits, as a sensor's does."""
    width, height = form.size_px
    shape = _GRAINS, height // 2, width // 2
    grains = np.random.default_rng(0).integers(0, 2 * _GRAIN_LEVELS + 1, shape, np.uint8)
    return cycle(grains.repeat(2, 1).repeat(2, 2))
