"""How loud a stretch of sound is by ITU-R BS.1770, as FFmpeg's meter finds it, and where it holds speech."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import av
import numpy as np
from av.filter import Graph
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech import voice
from otio_filmgpt.analysis.speech.silero import Silero
from otio_filmgpt.media.excerpts import Stereo
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ

SILENT_LUFS = -100.0
READING_HZ = 10  # of the momentary loudness
_GATE_LUFS = -70.0  # the meter passes over anything below this
_TICK_HZ = 20
_PAUSE_S = 0.5  # a shorter one is part of the speech
_LEAST_SPEECH_S = 0.25
_KNOCK_SAMPLES = SAMPLE_RATE_HZ // 100
_HEARD_LUFS = -14.0  # the voice detector gets everything at this loudness, so it finds faint speech too
_DOUBT_CHANCE = 0.2  # below this, the detector is sure that there is no voice
_CLOSE_DB = 33  # a voice near the microphone stands this far above its pauses. Music and atmosphere do not


class Loudness(NamedTuple):
    lufs: float
    peak_db: float  # leaving aside a knock or a click
    speech_s: list[tuple[float, float]]  # from the head of the stretch
    momentary_lufs: Sequence[float] = ()  # around the middle of each tenth of a second


def measure(sound: Stereo) -> Loudness:
    if (peak := float(np.abs(sound).max(initial=0))) < 10 ** (SILENT_LUFS / 20):
        return Loudness(SILENT_LUFS, SILENT_LUFS, [])
    # At full scale, the meter's gate cannot hide a faint recording. Its blocks need 0.4 s of sound.
    scale_db, full = 20 * float(np.log10(peak)), sound / peak
    held = np.quantile(np.abs(full).max(axis=0), max(0.99, 1 - _KNOCK_SAMPLES / full.shape[1]))
    peak_db = scale_db + 20 * float(np.log10(max(held, 1e-3)))
    own_lufs, momentary = _metered(np.tile(full, -(-SAMPLE_RATE_HZ // 2 // sound.shape[1])))
    # The sides may cancel if they are added.
    louder = full[int(np.square(full).sum(axis=1).argmax())]
    speech_s = _speech_s(louder * np.float32(10 ** ((_HEARD_LUFS - own_lufs) / 20)))
    # A reading covers the 0.4 s before it, so the first three are void.
    centred = np.arange(len(louder) * READING_HZ // SAMPLE_RATE_HZ) + 2
    readings = np.round(np.take(momentary, centred.clip(3, len(momentary) - 1)) + scale_db, 1)
    return Loudness(own_lufs + scale_db, peak_db, speech_s, readings.tolist())


def _speech_s(sound: NDArray[np.float32]) -> list[tuple[float, float]]:
    """Where the detector is in doubt, as over a mumble or words through laughter, pitch and level decide."""
    (detector := Silero()).hear(sound)
    chances = detector.chances_at(np.arange(0, len(sound), SAMPLE_RATE_HZ / _TICK_HZ))
    if (spans_s := _spans_s(chances > voice.VOICE_CHANCE)) or chances.max() < _DOUBT_CHANCE:
        return spans_s
    contour = voice.measure([sound])
    if not len(contour.voicing) or np.ptp(np.percentile(contour.level_db, [5, 98])) < _CLOSE_DB:
        return []
    return _spans_s(voice.pitched(contour)[:: voice.TICK_HZ // _TICK_HZ])


def _spans_s(voiced: NDArray[np.bool_]) -> list[tuple[float, float]]:
    spans_s: list[tuple[float, float]] = []
    for start_s, end_s in (
        np.flatnonzero(np.diff(np.r_[False, voiced, False])).reshape(-1, 2) / _TICK_HZ
    ).tolist():
        spans_s.append(
            (spans_s.pop()[0] if spans_s and start_s - spans_s[-1][1] < _PAUSE_S else start_s, end_s)
        )
    return [span for span in spans_s if span[1] - span[0] >= _LEAST_SPEECH_S]


def lufs(sound: Stereo) -> float:
    """The integrated loudness."""
    return _metered(sound)[0]


def _metered(sound: Stereo) -> tuple[float, list[float]]:
    graph, result, momentary = Graph(), _GATE_LUFS, []
    source = graph.add_abuffer(format="fltp", sample_rate=SAMPLE_RATE_HZ, layout="stereo")
    graph.link_nodes(source, graph.add("ebur128", "metadata=1"), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(sound, np.float32), "fltp", "stereo")
    frame.sample_rate, frame.pts = SAMPLE_RATE_HZ, 0
    graph.push(frame)
    with suppress(av.BlockingIOError):  # it gives the sound back in tenths of a second, each with a reading
        while True:
            said = graph.pull().metadata
            result = float(said.get("lavfi.r128.I", result))
            momentary.append(max(SILENT_LUFS, float(said.get("lavfi.r128.M", SILENT_LUFS))))
    return result, momentary
