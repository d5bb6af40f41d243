"""What is read from the frames of each step, packed as the cache holds it."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from otio_filmgpt.analysis.picture import picture_codes as codes
from otio_filmgpt.analysis.picture.picture_measures import (
    MEASURES,
    SAMPLES_PER_STEP,
    Frame,
    as_table,
    measure,
)

LOOK_WIDTH = 96  # of the place's vector and of the set-up's
READING = np.dtype(
    [
        ("log_head_share", np.float32),
        ("content", np.float32, len(codes.CONTENTS)),
        ("light", np.float32, len(codes.LIGHTS)),
        ("card", np.float32),
        ("place", np.float32, LOOK_WIDTH),
        ("setup", np.float32, LOOK_WIDTH),
        ("slate", np.float32),
    ]
)
"""The frame graph's outputs. An older graph lacks the last, which tells a slate from a slide."""
STEP = np.dtype([("reading", READING), ("measures", MEASURES, SAMPLES_PER_STEP)])


def read_steps(frame_graph: InferenceSession, frames: Iterable[Frame]) -> Iterator[bytes]:
    """One packed `STEP` for each step. The last is shorter if the frames end part-way through it."""
    step = b""
    for sample, (picture, row) in enumerate(measure(frames), 1):
        if not step:
            outputs = frame_graph.run(None, {"frame": picture[None]})
            step = b"".join(output.tobytes() for output in outputs).ljust(READING.itemsize, b"\0")
        step += row
        if sample % SAMPLES_PER_STEP == 0:
            yield step
            step = b""
    if step:
        yield step


def unpacked(packed: bytes) -> tuple[NDArray[np.void], NDArray[np.void]]:
    """The measures [samples] and the frame graph's readings [steps] of a run of steps."""
    lacking = -len(packed) % STEP.itemsize
    steps = np.frombuffer(packed + bytes(lacking), STEP)
    return as_table(steps["measures"].tobytes()[: -lacking or None]), steps["reading"]
