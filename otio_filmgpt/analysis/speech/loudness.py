"""How loud a stretch of sound is by ITU-R BS.1770, as FFmpeg's meter finds it, and where it holds speech."""

from contextlib import suppress
from typing import NamedTuple

import av
import numpy as np

from otio_filmgpt.analysis.speech.silero import Silero
from otio_filmgpt.media.excerpts import Stereo
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ

SILENT_LUFS = -100.0
_GATE_LUFS = -70.0  # the meter passes over anything below this
_TICK_HZ = 20
_PAUSE_S = 0.5  # a shorter one is part of the speech
_LEAST_SPEECH_S = 0.25
_KNOCK_SAMPLES = SAMPLE_RATE_HZ // 100
_HEARD_LUFS = -14.0  # the voice detector gets everything at this loudness, so it finds faint speech too


class Loudness(NamedTuple):
    lufs: float
    peak_db: float  # leaving aside a knock or a click
    speech_s: list[tuple[float, float]]  # from the head of the stretch


def measure(sound: Stereo) -> Loudness:
    if (peak := float(np.abs(sound).max(initial=0))) < 10 ** (SILENT_LUFS / 20):
        return Loudness(SILENT_LUFS, SILENT_LUFS, [])
    # At full scale, the meter's gate cannot hide a faint recording. Its blocks need 0.4 s of sound.
    scale_db, full = 20 * float(np.log10(peak)), sound / peak
    held = np.quantile(np.abs(full).max(axis=0), max(0.99, 1 - _KNOCK_SAMPLES / full.shape[1]))
    peak_db = scale_db + 20 * float(np.log10(max(held, 1e-3)))
    own_lufs = lufs(np.tile(full, -(-SAMPLE_RATE_HZ // 2 // sound.shape[1])))
    # The sides may cancel if they are added.
    louder = full[int(np.square(full).sum(axis=1).argmax())]
    (detector := Silero()).hear(louder * np.float32(10 ** ((_HEARD_LUFS - own_lufs) / 20)))
    voiced = detector.chances_at(np.arange(0, len(louder), SAMPLE_RATE_HZ / _TICK_HZ)) > 0.5
    spans_s: list[tuple[float, float]] = []
    for start_s, end_s in (
        np.flatnonzero(np.diff(np.r_[False, voiced, False])).reshape(-1, 2) / _TICK_HZ
    ).tolist():
        spans_s.append(
            (spans_s.pop()[0] if spans_s and start_s - spans_s[-1][1] < _PAUSE_S else start_s, end_s)
        )
    return Loudness(
        own_lufs + scale_db, peak_db, [span for span in spans_s if span[1] - span[0] >= _LEAST_SPEECH_S]
    )


def lufs(sound: Stereo) -> float:
    """The integrated loudness."""
    graph, result = av.filter.Graph(), _GATE_LUFS
    source = graph.add_abuffer(format="fltp", sample_rate=SAMPLE_RATE_HZ, layout="stereo")
    graph.link_nodes(source, graph.add("ebur128", "metadata=1"), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(sound, np.float32), "fltp", "stereo")
    frame.sample_rate, frame.pts = SAMPLE_RATE_HZ, 0
    graph.push(frame)
    with suppress(av.BlockingIOError):  # it gives the sound back in tenths of a second, each with a reading
        while True:
            result = float(graph.pull().metadata.get("lavfi.r128.I", result))
    return result
