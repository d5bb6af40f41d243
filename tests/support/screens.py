"""Slides and screens, drawn with Pillow's own font."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

WORDS = ("revenue", "grew", "in", "the", "third", "quarter", "while", "costs", "fell", "as", "we", "planned")
PAPER, INK, NIGHT, BLUE = (255, 255, 255), (20, 20, 20), (30, 30, 34), (20, 60, 140)
# Background, ink, lines of text, and the height of a line as a share of the picture's.
SCREENS = {
    "light": (PAPER, INK, 5, 0.055),
    "dark": ((0, 0, 0), PAPER, 5, 0.055),
    "blue": (BLUE, PAPER, 4, 0.06),
    "sparse": (PAPER, INK, 1, 0.08),
    "sparse dark": (NIGHT, PAPER, 1, 0.08),
    "dense": (PAPER, INK, 22, 0.027),
    "code": (NIGHT, None, 36, 0.018),
    "chart": (PAPER, INK, 1, 0.06),
}


def screen(kind, page=0, size_px=(640, 360)):
    paper, ink, lines, share = SCREENS[kind]
    rng, (width, height) = np.random.default_rng(page), (1280, 720)
    image = Image.new("RGB", (width, height), paper)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(share * height)
    if kind == "code":
        draw.rectangle((0, 0, 90, height), (45, 45, 50))
    if kind == "chart":
        for x in range(200, 1100, 150):
            draw.rectangle((x, rng.integers(200, 550), x + 90, 640), BLUE)
    for line in range(lines):
        y = 60 if kind == "chart" else height * (0.5 + (line - lines / 2) * min(2 * share, 0.88 / lines))
        x = 120 + 30 * rng.integers(4) * (ink is None)
        for word in rng.choice(
            WORDS, rng.integers(2, 4) if lines == 1 else round(rng.uniform(0.15, 0.35) / share)
        ):
            draw.text((x, y), word, ink or tuple(rng.integers(110, 240, 3).tolist()), font)
            x += draw.textlength(f"{word} ", font)
    return np.asarray(image.resize(size_px, Image.Resampling.LANCZOS))


def clapperboard(size_px=(640, 360)):
    """It nearly fills the frame, before a grey wall."""
    image = Image.new("RGB", (1280, 720), (110, 112, 118))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(84)
    draw.rectangle((140, 30, 1140, 700), (235, 235, 230))
    for x in range(150, 1050, 200):
        draw.polygon(((x, 30), (x + 100, 30), (x + 170, 110), (x + 100, 190), (x, 190), (x + 70, 110)), INK)
    for row, text in enumerate(("HARBOUR LIGHTS", "SCENE 14    TAKE 3", "ROLL 2    EXT")):
        draw.line((140, 195 + 165 * row, 1140, 195 + 165 * row), INK, 8)
        draw.text((200, 230 + 165 * row), text, INK, font)
    return np.asarray(image.resize(size_px, Image.Resampling.LANCZOS))
