"""Made takes for the usable head: good footage, re-shot by a made camera, spoiled in places, then encoded."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import av
import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from otio_filmgpt.analysis.picture.picture_measures import Frame
from otio_filmgpt.analysis.picture.steps import read_steps
from otio_filmgpt_export.picture import camera, cards, drawings, faults, grading
from otio_filmgpt_export.picture.camera import TICKS_PER_SAMPLE
from otio_filmgpt_export.picture.chance import Rng, Size, frame_size, log_uniform, pick
from otio_filmgpt_export.picture.footage import SAMPLE_RATE_HZ, Sampler, shrink

SHORT_SIDE_PX = 160
SHORTEST, LONGEST = 24, 88  # samples
# Each fault of the picture, and the most samples that it takes to set in.
FAULTS = {
    "focus": (faults.lost_focus, 5),
    "exposure": (faults.bad_exposure, 12),
    "cap": (faults.lens_cap, 2),
    "cover": (faults.covered_lens, 3),
    "hand": (faults.hand, 4),
    "drift": (faults.drift, 14),
    "slate": (faults.slate, 3),
    "signal": (faults.no_signal, 0),
    "bars": (faults.bars, 0),
}
KINDS = (
    *FAULTS,
    *camera.BAD_MOVES,
    "focus",
    "ramp",
    "ramp",
    "slate",
    "whip",
    "jolts",
    "frozen",
    "frozen",
    "floor",
)


@dataclass(frozen=True)
class Clip:
    steps: bytes  # packed, as the engine reads them
    usable: NDArray[np.float32]  # [samples] 1, 0, or NaN where a fault is half-way in
    kinds: NDArray[np.str_]  # [samples] the fault, or how the good footage was shot


Labelled = tuple[list[Frame], NDArray[np.float32], NDArray[np.str_]]


def make_clip(rng: Rng, sampler: Sampler, frame_graph: InferenceSession) -> Clip:
    frames, usable, kinds = _as_shot(rng, sampler) if rng.random() < 0.1 else _remade(rng, sampler)
    return Clip(b"".join(read_steps(frame_graph, frames)), usable, kinds)


def _as_shot(rng: Rng, sampler: Sampler) -> Labelled:
    """Untouched footage, with the noise of its own camera and encoder."""
    while len(frames := sampler.stretch(rng)) < SHORTEST:
        pass
    frames = frames[max(0, rng.integers(-SHORTEST, len(frames) - SHORTEST)) :][:LONGEST]
    return list(map(shrink, frames)), np.ones(len(frames), np.float32), np.full(len(frames), "as shot")


def _remade(rng: Rng, sampler: Sampler) -> Labelled:
    samples, size = int(rng.integers(SHORTEST + 8, LONGEST - 16)), frame_size(rng, SHORT_SIDE_PX)
    move = pick(rng, (*camera.GOOD_MOVES, *["static"] * 7, "pan"))
    sources = _source(rng, sampler, size, samples)
    quiet = (
        rng.random() < 0.05
    )  # a locked-off view of nothing that moves, which only sensor noise keeps alive
    if quiet:
        move, sources = "static", sources[:1] * samples
    elif rng.random() < 0.17:  # an edited source: the picture changes for good reason
        for cut in np.sort(rng.integers(6, samples - 6, pick(rng, (1, 1, 2, 3)))).tolist():
            sources[cut:] = _source(rng, sampler, size, samples - cut)
    elif rng.random() < 0.17:
        sources = list(drawings.with_lively_subject(rng, sources, sampler.frame(rng)))
    poses = camera.good_move(rng, move, (samples + 1) * TICKS_PER_SAMPLE)
    poses[:, 2] += pick(rng, (0, 0, rng.uniform(0, 0.55)))
    usable, kinds = np.ones(samples, np.float32), np.full(samples, move, "U12")

    spans = [(pick(rng, KINDS), start, end) for start, end in _junk_spans(rng, samples)]
    for kind, start, end in spans:
        usable[start:end], kinds[start:end] = 0, kind
        if kind in (*camera.BAD_MOVES, "floor"):
            _knock(rng, kind, poses, start, end)
        if kind == "floor":
            sources[start:end] = [faults.bare_surface(rng, (size[0] * 2, size[1] * 2))] * (end - start)
    frames = _shoot(rng, sources, size, poses)
    if rng.random() < 0.1:  # something is shown to the camera, which is no slate
        shown = faults.in_hand(rng, size, cards.held_prop(rng, size, sampler.frame(rng)))
        start, end = pick(rng, (0, samples // 3)), pick(rng, (2 * samples // 3, samples))
        frames[start:end] = map(shown, frames[start:end], _strengths(rng, start, end, samples, 4).tolist())
    elif rng.random() < 0.05:  # a shot over a shoulder, or past something near the lens
        near, strength = faults.hand(rng, size), rng.uniform(0.5, 0.7)
        frames = [near(frame, strength) for frame in frames]
    for kind, start, end in spans:
        if kind in FAULTS:
            maker, slowest = FAULTS[kind]
            fault, strengths = maker(rng, size), _strengths(rng, start, end, samples, slowest)
            frames[start:end] = map(fault, frames[start:end], strengths.tolist())
            usable[start:end][strengths < (0.35 if kind == "exposure" else 0.6)] = np.nan
        elif kind == "ramp":
            stops = _ramp_stops(rng, start, end, samples)
            frames[start:end] = map(grading.expose, frames[start:end], stops.tolist())
            usable[start:end][np.abs(stops) < 0.5] = np.nan
    frames = _record(rng, frames)
    for kind, start, end in spans:
        if kind == "frozen":
            frames[start:end] = [frames[start]] * (end - start)
            usable[start] = np.nan
    frames = [shrink(frame) for frame in _through_encoder(rng, frames, size)]
    if quiet or rng.random() < 0.15:  # the faint noise that is left when a large frame is scaled down
        sigma = log_uniform(rng, 0.25, 1.5)
        for sample in np.flatnonzero(kinds != "frozen"):
            frames[sample] = grading.add_noise(rng, frames[sample], sigma, coloured=False)
    return frames, usable, kinds


def _source(rng: Rng, sampler: Sampler, size: Size, samples: int) -> list[Frame]:
    """A drawing, or real frames played to and fro at their own speed, faster, or with frames repeated."""
    if rng.random() < 0.13:
        return list(drawings.animation(rng, size, samples))
    frames = sampler.stretch(rng)
    last, speed = len(frames) - 1, pick(rng, (1, 1, 1, 1, 1, 2, 1.5, 0.75, 0.5))
    played = (rng.integers(max(1, last - samples)) + np.arange(samples) * speed).astype(int)
    return [frames[index] for index in last - np.abs(played % (2 * last) - last)]


def _junk_spans(rng: Rng, samples: int) -> list[tuple[int, int]]:
    """None, the whole take, or stretches at its head, in its middle and at its tail."""
    draw = rng.random()
    if draw < 0.27:
        return [(0, samples)] if draw < 0.11 else []
    spans: list[tuple[int, int]] = []
    start = pick(rng, (0, int(rng.integers(6, samples - 8))))
    while start < samples - 4 and (not spans or rng.random() < 0.7):
        spans.append((start, min(samples, start + round(log_uniform(rng, 6, 36)))))
        start = spans[-1][1] + pick(rng, (0, *rng.integers(14, 40, 4).tolist()))
    return spans


def _knock(rng: Rng, kind: str, poses: camera.Poses, start: int, end: int) -> None:
    """Add a bad move to the path. Afterwards the camera stays where it was left, or jumps back."""
    first, last = start * TICKS_PER_SAMPLE, end * TICKS_PER_SAMPLE
    if kind == "floor":
        path = camera.wobble(rng, last - first, log_uniform(rng, 0.04, 0.8), 0.2, 3)
    else:
        path = camera.bad_move(rng, kind, last - first)
    if end - start >= 16 and rng.random() < 0.6:  # a calm moment amid it, which is of no use either
        calm = int(rng.integers(4, min(16, end - start - 9))) * TICKS_PER_SAMPLE
        at = int(rng.integers(4 * TICKS_PER_SAMPLE, len(path) - calm - 4 * TICKS_PER_SAMPLE))
        path = np.insert(path, [at] * calm, path[at], 0)[: len(path)]
        path += camera.wobble(rng, len(path), log_uniform(rng, 0.05, 0.3), 0.3, 3)
    poses[first:last] += path
    poses[last:, :2] += path[-1, :2] * pick(rng, (0, 1))


def _strengths(rng: Rng, start: int, end: int, samples: int, slowest: int) -> NDArray[np.float64]:
    ramp = min(pick(rng, (0, rng.uniform(0, slowest))), (end - start) * 0.6) + 1
    index = np.arange(start, end)
    rising = (index - start + 1) / ramp if start else np.ones(len(index))
    falling = (end - index) / ramp if end < samples else np.ones(len(index))
    return np.clip(np.minimum(rising, falling), 0, 1)


def _ramp_stops(rng: Rng, start: int, end: int, samples: int) -> NDArray[np.float64]:
    """Exposure that settles, runs away, swells and returns, jumps for a while, or hunts both ways."""
    share = np.linspace(0, 1, end - start)
    shapes = [np.sin(np.pi * share), np.sin(share * (end - start) * rng.uniform(0.4, 1.2))]
    if end - start < samples:
        shapes += [1 - share, share] if start else [1 - share] * 3
    if 2 * (end - start) < samples:
        shapes += [np.full(end - start, 0.75)] * 2
    return pick(rng, shapes) * pick(rng, (rng.uniform(1.4, 3), -rng.uniform(2, 4.5)))


def _shoot(rng: Rng, sources: list[Frame], size: Size, poses: camera.Poses) -> list[Frame]:
    shutter_ticks = pick(rng, (0, 0.5, 1.3, 2.6))
    grade, gentle_px = grading.any_grade(rng, sources[0]), pick(rng, (0, 0, 0, rng.uniform(0.3, 0.7)))
    surround, style = None, pick(rng, ("shallow focus", "low key", *[""] * 7))
    if style:
        distance = grading.radius(size[::-1], (rng.uniform(0.3, 0.7), 0.55))
        surround = (distance - rng.uniform(0.18, 0.35)) * rng.uniform(5, 12)
    drift_stops = camera.wobble(rng, len(poses), pick(rng, (0, 0, 0, 0.25)), 0.1, 0.6)[::TICKS_PER_SAMPLE, 0]
    frames = []
    for sample, source in enumerate(sources):
        frame = camera.expose(source, size, poses[sample * TICKS_PER_SAMPLE :], shutter_ticks)
        if surround is not None:
            outer = grading.blur(frame, 4) if style == "shallow focus" else grading.expose(frame, -4.5)
            frame = grading.blend(frame, outer, surround)
        frames.append(grading.expose(grade(grading.blur(frame, gentle_px)), drift_stops[sample]))
    return frames


def _record(rng: Rng, frames: list[Frame]) -> list[Frame]:
    """What a recorder adds to good and bad pictures alike."""
    if rng.random() < 0.5:
        sigma, coloured = log_uniform(rng, 0.7, 6), rng.random() < 0.5
        frames = [grading.add_noise(rng, frame, sigma, coloured) for frame in frames]
    if rng.random() < 0.12:
        upright = frames[0].shape[1] > frames[0].shape[0] and rng.random() < 0.4
        share = rng.uniform(0.08, 0.34 if upright else 0.2)
        frames = [grading.add_bars(frame, share, upright) for frame in frames]
    return frames


def _through_encoder(rng: Rng, frames: Iterable[Frame], size: Size) -> Iterator[Frame]:
    file = io.BytesIO()
    options = {
        "crf": str(rng.integers(12, 28)),
        "preset": pick(rng, ("ultrafast", "superfast", "veryfast")),
        "g": str(pick(rng, (4, 8, 16, 80, 80))),
    }
    codec = pick(rng, ("libx264", "libx264", "mpeg2video"))
    if codec == "mpeg2video":
        options = dict.fromkeys(("qmin", "qmax"), str(rng.integers(2, 6))) | {"g": options["g"]}
    with av.open(file, "w", format="mp4") as container:
        # Declared at three times its rate, so that the encoder spends bits as it would on real video.
        stream = container.add_stream(codec, 3 * SAMPLE_RATE_HZ, options | {"threads": "1"})
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = size
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    file.seek(0)
    with av.open(file, "r") as container:
        scaler = av.video.reformatter.VideoReformatter()
        for decoded in container.decode(video=0):
            yield np.asarray(scaler.reformat(decoded, format="rgb24", threads=1).to_ndarray(), np.uint8)
