"""Writing pictures and sound as an H.264 file."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.files import atomic

_SOUND_FRAME = 1024
_AAC = {"aac_coder": "twoloop"}  # the default coder of PyAV 19.2 can loop for ever where silence ends


def write_video(
    path: Path,
    frames: Iterable[NDArray[np.uint8]],
    rate: Fraction,
    *,
    sound: NDArray[np.float32] | None = None,
    sample_rate_hz: int = 16_000,
    ticks: Iterable[int] | None = None,
    tags: Mapping[str, str] | None = None,
    preset: str = "veryfast",
) -> Path:
    """`frames` are RGB [height, width, 3] with even sides, and `sound` is [channels, samples].

    `ticks` gives each frame's time in units of 1 / rate, for a variable rate.
    """
    with atomic(path) as draft, av.open(f"file:{draft}", "w") as container:
        container.metadata.update(tags or {})
        video = container.add_stream("libx264", rate, options={"crf": "20", "preset": preset})
        video.codec_context.thread_count = 1  # the same pixels on any machine
        layout = "mono" if sound is None or len(sound) == 1 else "stereo"
        audio = None if sound is None else container.add_stream("aac", sample_rate_hz, _AAC, layout=layout)
        times = iter(ticks) if ticks is not None else None
        for number, pixels in enumerate(frames):
            if not number:
                video.codec_context.height, video.codec_context.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = next(times) if times else number
            container.mux(video.encode(frame))
        container.mux(video.encode())
        if audio is not None and sound is not None:
            for first in range(0, sound.shape[1], _SOUND_FRAME):
                samples = np.ascontiguousarray(sound[:, first : first + _SOUND_FRAME], np.float32)
                block = av.AudioFrame.from_ndarray(samples, "fltp", layout)
                block.sample_rate, block.pts = sample_rate_hz, first
                container.mux(audio.encode(block))
            container.mux(audio.encode())
    return path
