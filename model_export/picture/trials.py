"""Trial takes for measuring the usable head. They share no code with the made junk that it trains on:
FFmpeg's filters spoil them at full frame rate, and other encoders compress them."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.filter import Graph
from PIL import Image, ImageDraw, ImageFont

from otio_filmgpt.analysis.picture.picture_measures import Frame

RATE_HZ = 24
ENCODERS = (
    ("mpeg4", {"qmin": "4", "qmax": "4", "g": "12"}),
    ("libvpx-vp9", {"crf": "32", "b": "0", "deadline": "realtime", "cpu-used": "8"}),
)

# Filter chains. The result of each is scaled back to the size that it started with, except in GOOD.
GOOD = {
    "as shot": "null",
    "pan": "crop=iw*0.6:ih*0.7:(iw-ow)*t/6:ih*0.1",
    "walking": "crop=iw*0.8:ih*0.8:iw*0.1+ih*0.025*sin(5.5*t):ih*0.1+ih*0.02*sin(11*t)",
    "night": "colorchannelmixer=rr=0.36:gg=0.4:bb=0.52 noise=alls=5:allf=t",
    "flat log": "hue=s=0.5 colorlevels=romin=0.25:gomin=0.25:bomin=0.25:romax=0.7:gomax=0.7:bomax=0.7",
    "portrait": "crop=ih*9/16:ih scale=216:384",
    "letterbox": "pad=iw:ih*1.4:0:ih*0.2",
    "6 fps": f"fps=6 fps={RATE_HZ}",
}
_BLANK = "drawbox=t=fill:color="
FILTERED_JUNK = {
    "whip pan": ("scroll=h=0.09 avgblur=sizeX=14:sizeY=1", "scroll=v=0.13 dblur=angle=90:radius=9"),
    "swing": (
        "rotate=0.3*sin(6*t) crop=iw*0.6:ih*0.6:iw*0.2*(1+sin(7*t)):ih*0.2*(1+cos(5*t)) tmix=2",
        "crop=iw*0.8:ih*0.8:iw*0.2*random(1):ih*0.2*random(1)",
    ),
    "lost focus": ("avgblur=7", "scale=iw/14:ih/14:flags=area"),
    "exposure": ("fade=in:d=3.5:color=white", "exposure=3", "fade=in:d=6"),
    "covered lens": ("gblur=sigma=40:steps=3 colorchannelmixer=rr=0.7:gg=0.2:bb=0.12 noise=alls=6:allf=t",),
    "lens cap": (
        f"{_BLANK}0x080808 noise=alls=14:allf=t",
        f"{_BLANK}0x702810 vignette=PI/2:0:0 noise=alls=8:allf=t",
    ),
    "floor": ("crop=iw*0.2:ih*0.2:iw*(0.4+0.06*sin(2*t)):ih*(0.78+0.02*sin(3*t))",),
    "flat colour": (f"{_BLANK}black", f"{_BLANK}0x20a040"),
}
PATTERNS = ("smptehdbars", "pal100bars", "yuvtestsrc", "colorchart")
JUNK = (*FILTERED_JUNK, "test pattern", "slate", "frozen")


def filtered(frames: Iterable[Frame], size: tuple[int, int], chain: str) -> list[Frame]:
    graph, tick_s = Graph(), Fraction(1, RATE_HZ)
    source = graph.add_buffer(width=size[0], height=size[1], format=av.VideoFormat("rgb24"), time_base=tick_s)
    steps = [graph.add(*step.split("=", 1)) for step in ["format=yuv444p", *chain.split()]]
    graph.link_nodes(source, *steps, graph.add("buffersink")).configure()
    for number, pixels in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
        frame.pts, frame.time_base = number, tick_s
        graph.push(frame)
    graph.push(None)
    results = []
    while True:
        try:
            results.append(np.asarray(graph.vpull().to_ndarray(format="rgb24"), np.uint8))
        except EOFError:
            return results


def spoiled(frames: list[Frame], kind: str, variant: int) -> list[Frame]:
    """As many frames of junk, of the same size."""
    size = width, height = frames[0].shape[1], frames[0].shape[0]
    if kind == "frozen":
        return frames[:1] * len(frames)
    if kind == "slate":
        return [_slated(frame, number, variant) for number, frame in enumerate(frames)]
    if kind == "test pattern":
        with av.open(PATTERNS[variant % len(PATTERNS)], format="lavfi") as container:
            card = next(container.decode(video=0)).to_ndarray(width=width, height=height, format="rgb24")
        return filtered(
            [np.asarray(card, np.uint8)] * len(frames), size, f"noise=alls={variant % 3 * 5}:allf=t"
        )
    chains = FILTERED_JUNK[kind]
    return filtered(frames, size, f"{chains[variant % len(chains)]} scale={width}:{height}")


def _slated(frame: Frame, number: int, variant: int) -> Frame:
    """A hand-held board whose clapper closes."""
    image = Image.fromarray(frame)
    draw, side = ImageDraw.Draw(image), min(image.size) * (0.75 + 0.1 * (variant % 3))
    left, top = (image.width - side) / 2 + 3 * np.sin(number / 5), image.height / 2 - side * 0.25
    paper, ink = ("#1c1c20", "white") if variant % 2 else ("#e8e8e0", "black")
    draw.rectangle((left, top, left + side, top + side * 0.7), paper, ink)
    for stripe in range(8):
        x, lift = left + stripe * side / 8, stripe * side * max(0.0, 0.03 - number / 1000)
        for y, shade in ((top, stripe), (top - side * 0.1 - lift, stripe + 1)):
            draw.rectangle((x, y, x + side / 8, y + side * 0.1), ("white", "black")[shade % 2])
    text, font = (
        f"Sc. {variant + 3}B   Tk. 2\nRoll A00{variant}\nINT  DAY  SYNC",
        ImageFont.load_default(side / 9),
    )
    draw.multiline_text((left + side * 0.08, top + side * 0.18), text, ink, font)
    return np.asarray(image)


def write_take(path: Path, frames: list[Frame], variant: int) -> None:
    codec, options = ENCODERS[variant % len(ENCODERS)]
    height, width = (side // 2 * 2 for side in frames[0].shape[:2])
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, RATE_HZ, {**options, "threads": "1"})
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = width, height
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame[:height, :width].copy(), "rgb24")))
        container.mux(stream.encode())
