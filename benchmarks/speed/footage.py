"""Footage for the speed table: a few drawn seconds, encoded as a camera would, then repeated."""

from dataclasses import dataclass, field
from fractions import Fraction
from itertools import cycle
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.files import atomic
from otio_filmgpt.media.container import ratio
from otio_filmgpt.media.drawing import Framing, Place
from tests.support.multicam_events import CLOSE, RATE_HZ, WIDE, Stage, syllables

_SOUND_RATE_HZ = 48_000
_TURNS_S = (2, 3, 5, 8, 12, 20)


@dataclass(frozen=True)
class Format:
    encoder: str
    options: dict[str, str] = field(default_factory=dict)
    size_px: tuple[int, int] = (1920, 1080)
    pixels: str = "yuv420p"
    rate: int = 25
    loop_s: int = 4


def long_gop(megabits: int, rate: int = 25) -> dict[str, str]:
    """A keyframe a second."""
    bits = f"{megabits}M"
    return {"preset": "veryfast", "g": str(rate), "b": bits, "maxrate": bits, "bufsize": f"{megabits * 500}k"}


H264 = Format("libx264", long_gop(20))
PROXY = Format("libx264", long_gop(6), (1280, 720))


def encode_loop(path: Path, form: Format, place: int, framing: Framing) -> Path:
    """Grain spends the bits, as a sensor's does."""
    rng = np.random.default_rng(place)
    times_s = np.arange(form.loop_s * form.rate) / form.rate
    with atomic(path) as draft, av.open(str(draft), "w") as container:
        stream = container.add_stream(form.encoder, form.rate, dict(form.options))
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = *form.size_px, form.pixels
        for pixels in Place(place).take(framing, times_s, (min(960, stream.width), min(540, stream.height))):
            grainy = (pixels + rng.integers(-8, 9, (*pixels.shape[:2], 1))).clip(0, 255).astype(np.uint8)
            frame = av.VideoFrame.from_ndarray(grainy, "rgb24").reformat(*form.size_px, form.pixels)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def repeat(loop: Path, path: Path, seconds: int, sound: NDArray[np.float32] | None = None) -> Path:
    """`sound` is mono at `RATE_HZ`, and becomes stereo AAC at 48 kHz."""
    with av.open(str(loop)) as source, atomic(path) as draft, av.open(str(draft), "w") as target:
        target.metadata["title"] = path.name  # equal files would count as one take
        own = source.streams.video[0]
        video, rate = target.add_stream_from_template(own), round(ratio(own.base_rate))
        audio = None if sound is None else target.add_stream("aac", _SOUND_RATE_HZ, {"aac_coder": "fast"})
        ticks = ratio(own.time_base) * rate
        loop_packets = [
            (bytes(p), p.is_keyframe, round(p.pts * ticks), round(p.dts * ticks))
            for p in source.demux(own)
            if p.pts is not None and p.dts is not None
        ]
        for number, (data, is_key, pts, dts) in zip(range(seconds * rate), cycle(loop_packets), strict=False):
            packet, shift = av.Packet(data), number - number % len(loop_packets)
            packet.stream, packet.is_keyframe, packet.time_base = video, is_key, Fraction(1, rate)
            packet.pts, packet.dts, packet.duration = pts + shift, dts + shift, 1
            target.mux(packet)
            if audio is not None and sound is not None and number % rate == 0:
                first = number // rate * RATE_HZ
                block = av.AudioFrame.from_ndarray(sound[None, first : first + RATE_HZ], "flt", "mono")
                block.sample_rate, block.pts = RATE_HZ, first
                target.mux(audio.encode(block))
        if audio is not None:
            target.mux(audio.encode())
    return path


def stage_event(folder: Path, seconds: int) -> None:
    """Three cameras on two people who take turns, in `cameras`, and again with proxies in `with_proxies`."""
    rng, stage, at_s, who = np.random.default_rng(0), Stage(seconds, 2), 2.0, 0
    while at_s < seconds - max(_TURNS_S):
        at_s = stage.say(who, at_s, syllables(rng, rng.choice(_TURNS_S), 115 + 60 * who)) + rng.uniform(
            0.2, 1
        )
        who = 1 - who
    for name, owner, place, framing in (
        ("host", 0, 6, CLOSE),
        ("guest", 1, 7, CLOSE),
        ("wide", None, 9, WIDE),
    ):
        loop = encode_loop(folder / "loops" / f"{name}.mp4", H264, place, framing)
        camera = repeat(loop, folder / "cameras" / loop.name, seconds, stage.microphone(rng, owner))
        small = encode_loop(loop.with_stem(f"{name}_small"), PROXY, place, framing)
        proxy = repeat(small, folder / "with_proxies" / "Proxy" / loop.name, seconds)
        (proxy.parents[1] / loop.name).unlink(missing_ok=True)
        (proxy.parents[1] / loop.name).hardlink_to(camera)


def stage_takes(folder: Path, form: Format, takes: int, seconds: int) -> None:
    for place in range(takes):
        loop = encode_loop(folder / ".loops" / f"{place}.mov", form, place, Framing())
        repeat(loop, folder / loop.name, seconds)
