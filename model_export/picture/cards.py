"""Drawn junk that is sharp and well exposed, so only its meaning gives it away: test patterns and slates."""

from collections.abc import Callable
from functools import cache

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_measures import Frame
from otio_filmgpt_export.picture.chance import Rng, Size, clouds, colour, levels, log_uniform, pick
from otio_filmgpt_export.picture.drawings import texture, word, write

Holder = Callable[[Frame, NDArray[np.float64]], Frame]
"""Holds a board before a frame, this many pixels right and down of its usual place."""

# The evaluation uses others of FFmpeg's patterns.
TRAINING_PATTERNS = ("smptebars", "pal75bars", "testsrc", "testsrc2", "rgbtestsrc", "colorspectrum")
BAR_COLOURS = np.array(
    [[1, 1, 1], [1, 1, 0], [0, 1, 1], [0, 1, 0], [1, 0, 1], [1, 0, 0], [0, 0, 1], [0, 0, 0]]
)
SLATE_FIELDS = ("SCENE", "TAKE", "ROLL", "PROD", "DIRECTOR", "CAMERA", "DATE", "SLATE", "SHOT", "REEL")


@cache
def _ffmpeg_pattern(name: str, size: Size) -> list[Frame]:
    with av.open(f"{name}=size={size[0]}x{size[1]}:rate=2:duration=10", format="lavfi") as container:
        return [np.asarray(frame.to_ndarray(format="rgb24"), np.uint8) for frame in container.decode(video=0)]


def pattern(rng: Rng, size: Size) -> Frame:
    if rng.random() < 0.4:
        source_size = pick(rng, ((320, 180), (320, 240), (640, 360)))
        source = pick(rng, _ffmpeg_pattern(pick(rng, TRAINING_PATTERNS), source_size))
        picture = np.asarray(cv2.resize(source, size, interpolation=cv2.INTER_AREA), np.uint8)
    else:
        picture = _bars(rng, size) if rng.random() < 0.75 else _chart(rng, size)
    if rng.random() < 0.3:
        text_px = size[1] * rng.uniform(0.06, 0.16)
        x, y = (rng.uniform((0.1, 0.05), (0.4, 0.8)) * size).astype(int)
        picture[y : y + round(text_px * 1.3), x : size[0] - x] = 0
        write(picture, pick(rng, (word(rng), _timecode(rng))), (x + 4, y), text_px, (255,) * 3, _face(rng))
    return picture


def _bars(rng: Rng, size: Size) -> Frame:
    """Full-height bars, then bands of other bars, ramps and grey steps below them."""
    width, height = size
    across = np.arange(width) / width
    picture = np.zeros((height, width, 3))
    for band, top in enumerate([0, *np.sort(rng.uniform(0.5, 0.95, pick(rng, (0, 0, 1, 2, 3))))]):
        palette = BAR_COLOURS[: rng.integers(6, 9)] * rng.uniform(160, 255) + rng.uniform(0, 20)
        kind = rng.integers(5) if band else pick(rng, (0, 0, 0, 0, 1, 2))
        if kind == 1:
            palette = rng.permutation(palette)
        elif kind == 2:
            palette = np.linspace(0, 255, pick(rng, (5, 8, 11, 16)))[:: pick(rng, (1, -1)), None]
        elif kind == 3:
            palette = np.linspace(0, 255, width)[:, None]
        elif kind == 4:
            palette = np.array([pick(rng, ((10,) * 3, (20,) * 3, (255,) * 3, colour(rng))) for _ in range(7)])
        picture[round(top * height) :] = palette[(across * len(palette)).astype(int)]
    if rng.random() < 0.15:
        picture[:, : width // 8] = picture[:, -width // 8 :] = rng.uniform(0, 130)
    if rng.random() < 0.12:
        picture = np.asarray(cv2.resize(picture.transpose(1, 0, 2), size, interpolation=cv2.INTER_NEAREST))
    return levels(picture)


def _chart(rng: Rng, size: Size) -> Frame:
    """A line-up card: a grid with bars in a circle, patches in a black frame, or a countdown leader."""
    width, height = size
    centre, radius = (width // 2, height // 2), round(min(size) * rng.uniform(0.35, 0.48))
    kind, ink = rng.integers(3), (pick(rng, (0, 255, 255)),) * 3
    picture = np.full((height, width, 3), rng.integers(60, 170) if kind else 15, np.uint8)
    if kind == 0:
        rows, columns = rng.integers(3, 6), rng.integers(4, 9)
        for row, column in np.ndindex(rows, columns):
            corners = (
                (np.array([[0.08, 0.08], [0.92, 0.92]]) + np.array([column, row])) * size / [columns, rows]
            )
            fill = colour(rng) if row < rows - 1 else (int(240 - 220 * column / columns),) * 3
            cv2.rectangle(picture, corners[0].astype(int).tolist(), corners[1].astype(int).tolist(), fill, -1)
        return picture
    if kind == 1:
        gap = max(6, height // rng.integers(8, 16))
        picture[::gap] = picture[:, ::gap] = ink
        disc = cv2.circle(np.zeros((height, width), np.uint8), centre, radius, 1, -1) > 0
        picture[disc] = _bars(rng, size)[disc]
    else:
        picture[centre[1]] = picture[:, centre[0]] = ink
        corner = centre[0] - radius * 0.4, centre[1] - radius * 0.75
        write(picture, str(rng.integers(2, 10)), corner, radius * 1.4, ink, _face(rng))
    cv2.circle(picture, centre, radius, ink, int(rng.integers(1, 4)), cv2.LINE_AA)
    return picture


def slate(rng: Rng, behind: Frame) -> Frame:
    """A clapperboard held in front of `behind`, or one that fills the frame."""
    return held_slate(rng, behind.shape[1::-1])(behind, np.zeros(2))


def held_slate(rng: Rng, size: tuple[int, ...]) -> Holder:
    width, height = size
    if rng.random() < 0.2:
        whole = _lit(rng, _board(rng, (width, height), sticks=rng.random() < 0.8))
        return lambda behind, shift_px: whole
    # Drawn large and then shrunk, as a lens would show its lettering.
    board = _board(rng, (260, round(260 * rng.uniform(0.6, 1))), sticks=rng.random() < 0.93)
    scale = min(min(size) * rng.uniform(0.55, 1.4), width, height * 260 / len(board)) / 260
    shrunk = cv2.resize(_lit(rng, board), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return _holder(rng, np.asarray(shrunk, np.uint8), size)


def slide(rng: Rng, other: Frame) -> Frame:
    """Good footage that is nearly a slate: a title, lines of text, code, a table or a chart."""
    height, width = 2 * np.array(other.shape[:2])
    paper, ink = pick(
        rng, ((colour(rng, 235), colour(rng, 0, 70)),) * 2 + ((colour(rng, 0, 45), colour(rng, 200)),)
    )
    if rng.random() < 0.2:
        paper, ink = colour(rng, 0, 150), (255, 255, 255)
    page, face, accent = np.full((height, width, 3), paper, np.uint8), _face(rng), colour(rng)
    top, left = round(height * rng.uniform(0.05, 0.45)), round(width * rng.uniform(0.02, 0.25))
    if rng.random() < 0.35:
        page[: top * 2 // 3] = accent
    if rng.random() < 0.5:
        write(page, f"{word(rng)} {word(rng)}", (left, top * 0.15), min(top * 0.5, height / 8), ink, face)
    text_px, spacing = height * log_uniform(rng, 0.02, 0.13), rng.uniform(1.2, 2.2)
    kind = pick(rng, ("text", "text", "text", "code", "table", "chart", "photograph"))
    for y_px in np.arange(top, height * rng.uniform(0.5, 0.95), text_px * spacing)[: 30 * (kind != "chart")]:
        words = " ".join(word(rng).lower() for _ in range(1 + int(rng.uniform(0.05, 0.25) * width / text_px)))
        write(
            page, words.capitalize(), (left, y_px), text_px, colour(rng, 90) if kind == "code" else ink, face
        )
        if kind == "table":
            page[int(y_px), left:-left] = page[top:-left, left :: width // 4] = ink
    if kind == "chart":
        for x_px in range(left, width - left, gap := width // rng.integers(5, 14)):
            page[rng.integers(top, height * 0.8) : height * 9 // 10, x_px : x_px + gap * 2 // 3] = accent
    elif kind == "photograph":
        inset = page[top : height * 9 // 10, width // 2 : width - left // 2]
        inset[:] = cv2.resize(other, inset.shape[1::-1])
    return np.asarray(cv2.resize(page, other.shape[1::-1], interpolation=cv2.INTER_AREA), np.uint8)


def prop(rng: Rng, behind: Frame, other: Frame) -> Frame:
    return held_prop(rng, behind.shape[1::-1], other)(behind, np.zeros(2))


def held_prop(rng: Rng, frame_size: tuple[int, ...], other: Frame) -> Holder:
    """Good footage that is nearly a slate: a page, a patterned box or a screen that shows `other`."""
    width, height = frame_size
    size = round(min(width, height * 1.5) * rng.uniform(0.3, 0.85)), round(height * rng.uniform(0.3, 0.8))
    kind = rng.integers(3)
    if kind == 0:
        face = np.full((size[1], size[0], 3), rng.uniform(110, 250) * rng.normal(1, 0.04, 3)).clip(0, 255)
        face, text_px = levels(face * (1 + 0.1 * clouds(rng, size, 2))), size[1] * rng.uniform(0.07, 0.25)
        for y_px in np.arange(0.1 * size[1], 0.8 * size[1], text_px * 1.3):
            write(
                face,
                f"{word(rng)} {word(rng)}",
                (size[0] * 0.1, y_px),
                text_px,
                colour(rng, 0, 110),
                _face(rng),
            )
    else:
        face = texture(rng, size) if kind == 1 else np.asarray(cv2.resize(other, size), np.uint8)
        cv2.rectangle(face, (0, 0), size, (pick(rng, (10, 230)),) * 3, int(rng.integers(1, 9)))
    return _holder(rng, face, frame_size)


def _holder(rng: Rng, board: Frame, size: tuple[int, ...]) -> Holder:
    board_size = np.array(board.shape[1::-1])
    placing = cv2.getRotationMatrix2D(tuple(board_size / 2), pick(rng, (0, rng.normal(0, 9))), 1)
    placing[:, :2] = placing[:, :2] + rng.normal(0, pick(rng, (0, 0.06)), (2, 2))  # askew
    placing[:, 2] += (size - board_size) * rng.uniform(0.1, 0.9, 2)

    def hold(behind: Frame, shift_px: NDArray[np.float64]) -> Frame:
        picture, moved = behind.copy(), placing + np.column_stack([np.zeros((2, 2)), shift_px])
        cv2.warpAffine(board, moved, size, picture, borderMode=cv2.BORDER_TRANSPARENT)
        return picture

    return hold


def _lit(rng: Rng, board: Frame) -> Frame:
    shading = clouds(rng, (board.shape[1], len(board)), 2) * pick(rng, (0, 0.05, 0.12))
    return levels(board * (pick(rng, (1, rng.uniform(0.55, 1))) + shading))


def _board(rng: Rng, size: Size, sticks: bool) -> Frame:
    width, height = size
    dark, light = (int(rng.integers(0, 50)),) * 3, (int(rng.integers(200, 256)),) * 3
    paper, ink = pick(rng, ((dark, light), (light, dark)))
    board = np.full((height, width, 3), paper, np.uint8)
    top = round(height * rng.uniform(0.13, 0.32)) if sticks else round(height * rng.uniform(0.03, 0.25))
    if sticks:
        y, x = np.mgrid[:top, :width]
        slant = pick(rng, (y, -y, np.abs(y - top / 2), np.abs(y - top / 2))) * pick(rng, (0, 0.6, 1))
        stripe = ((x + slant) / width * rng.uniform(6, 16) + 16).astype(int)
        stripe[top // 2 :] += pick(rng, (0, 1))  # the two sticks need not line up
        palette = np.array([dark, light]) if rng.random() < 0.85 else BAR_COLOURS * 200
        board[:top] = palette[stripe % len(palette)]
    if rng.random() < 0.4:
        cv2.rectangle(board, (0, top), (width - 1, height - 1), ink, int(rng.integers(1, 7)))
    rows, ruled, face = int(rng.integers(2, 6)), not sticks or rng.random() < 0.6, _face(rng)
    row_px, margin = (height - top) / (rows + 0.3), width * rng.uniform(0.02, 0.2)
    for row in range(rows):
        y_px, cells = round(top + row * row_px), pick(rng, (1, 1, 2, 3)) if ruled else 1
        for cell in range(cells):
            x_px = cell * width // cells
            if ruled:
                cv2.rectangle(board, (x_px, y_px), (x_px + width // cells, round(y_px + row_px)), ink)
            field = pick(rng, SLATE_FIELDS)
            text = pick(
                rng, (f"{field} {rng.integers(1, 40)}",) * 3 + (f"{field}: {word(rng)}", _timecode(rng))
            )
            text_px = min(row_px * 0.8, (width - margin) / cells / len(text) * 1.6) * rng.uniform(0.6, 1)
            write(board, text, (x_px + margin / cells, y_px + row_px * 0.15), text_px, ink, face)
    return board


def _timecode(rng: Rng) -> str:
    return ":".join(f"{part:02}" for part in rng.integers(0, 24, 4))


def _face(rng: Rng) -> int:
    return int(rng.integers(6))
