"""The files that the campaign damages, and the ways in which it does."""

import random
import re
from pathlib import Path

import av
import numpy as np

from otio_filmgpt.media.drawing import Framing, Place

RATE, SECONDS, _SIZE_PX, _SOUND_HZ = 25, 5, (128, 96), 48_000
_ONE_THREAD = {"x265-params": "log-level=none:pools=none:frame-threads=1:keyint=25"}
# A file's name, its picture's encoder, pixel format and options, and its sound's encoder.
MEDIA: dict[str, tuple[str, str, dict[str, str], str]] = {
    "h264.mp4": ("libx264", "yuv420p", {}, "aac"),
    "h264_indexed_first.mov": ("libx264", "yuv420p", {}, ""),
    "h264.mts": ("libx264", "yuv420p", {}, "ac3"),
    "h264.mkv": ("libx264", "yuv420p", {}, "aac"),
    "hevc.mov": ("libx265", "yuv420p", _ONE_THREAD, ""),
    "prores.mov": ("prores", "yuv422p10le", {}, "pcm_s16le"),
    "mpeg2.mxf": ("mpeg2video", "yuv420p", {}, ""),
    "mjpeg.avi": ("mjpeg", "yuvj420p", {}, ""),
    "vp9.webm": ("libvpx-vp9", "yuv420p", {"deadline": "realtime"}, ""),
}
SONGS = {"song.wav": "pcm_s16le", "song.m4a": "aac", "song.mp3": "libmp3lame", "song.flac": "flac"}
_ODD_VALUES = b"0 -1 0.5 99999 1e308 1e-300 99999999999999999999 NaN null [] {} true x".split()


def write_media(path: Path, like: str, place: int, **options: str) -> Path:
    encoder, pixel_format, settings, sound = MEDIA[like]
    layout = {"fflags": "+bitexact"} | ({"movflags": "faststart"} if "indexed_first" in like else {})
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(place)
    with av.open(str(path), "w", container_options=layout) as container:
        video = container.add_stream(encoder, RATE, options={"g": "25", "threads": "1"} | settings | options)
        assert isinstance(video, av.VideoStream)
        (video.width, video.height), video.pix_fmt = _SIZE_PX, pixel_format
        audio = container.add_stream(sound, _SOUND_HZ, layout="mono") if sound else None
        times_s = np.arange(SECONDS * RATE) / RATE
        for number, pixels in enumerate(Place(place).take(Framing(), times_s, _SIZE_PX)):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = number
            container.mux(video.encode(frame))
            if isinstance(audio, av.AudioStream):
                tone = rng.normal(0, 0.003, (1, _SOUND_HZ // RATE)).astype(np.float32)
                block = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
                block.sample_rate, block.pts = _SOUND_HZ, number * tone.size
                container.mux(audio.encode(block))
        container.mux(video.encode())
        if isinstance(audio, av.AudioStream):
            container.mux(audio.encode())
    return path


def write_song(path: Path) -> Path:
    """Eight seconds of drum beats, two a second."""
    times_s = np.arange(8 * _SOUND_HZ) / _SOUND_HZ
    drum = np.random.default_rng(0).normal(0, 0.2, len(times_s)) * np.exp(-30 * (times_s % 0.5))
    with av.open(str(path), "w", container_options={"fflags": "+bitexact"}) as container:
        audio = container.add_stream(SONGS[path.name], _SOUND_HZ, layout="mono")
        assert isinstance(audio, av.AudioStream)
        block = av.AudioFrame.from_ndarray(drum[None].astype(np.float32), "fltp", "mono")
        block.sample_rate, block.pts = _SOUND_HZ, 0
        container.mux(audio.encode(block) + audio.encode())
    return path


def damaged(data: bytes, rng: random.Random, is_text: bool) -> tuple[bytes, str]:
    """A copy that differs, and what was done to it."""
    ways = ["cut", "zeros", "noise", "bits", "head", "tail", "drop", "repeat"]
    while True:
        way = rng.choice(ways + ["value", "value", "line"] * 3 * is_text)
        if (copy := _changed(data, way, rng)) != data:
            return copy, way


def _changed(data: bytes, way: str, rng: random.Random) -> bytes:
    at = rng.randrange(len(data))
    end = min(len(data), at + rng.choice([1, 16, 512, 4096, len(data) // 2]))
    if way in ("bits", "head", "tail"):  # indexes and headers lie at the ends
        copy, span = bytearray(data), len(data) if way == "bits" else min(len(data), 2048)
        for _ in range(rng.choice([1, 1, 4, 20])):
            copy[rng.randrange(span) * (-1 if way == "tail" else 1)] ^= 1 << rng.randrange(8)
        return bytes(copy)
    if way in ("value", "line"):
        found = list(re.finditer(rb"\d+(\.\d+)?" if way == "value" else rb".*\n", data))
        if not found:
            return data
        at, end = rng.choice(found).span()
        return data[:at] + rng.choice(_ODD_VALUES if way == "value" else [b"", data[at:end] * 2]) + data[end:]
    middle = {"zeros": bytes(end - at), "noise": rng.randbytes(end - at), "repeat": data[at:end] * 2}
    return data[:at] if way == "cut" else data[:at] + middle.get(way, b"") + data[end:]
