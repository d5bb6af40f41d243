"""Long events for the multi-camera benchmarks: speech by espeak-ng or piper, and cheap cameras."""

import json
import subprocess
import wave
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from io import BytesIO
from itertools import cycle
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.runtime import open_session
from otio_filmgpt.media.drawing import Framing
from tests.support.multicam_events import RATE_HZ, Samples, Stage, cough, film, laugh

Voice = Callable[[str], Samples]
_WORDS = (
    "the old harbour|my younger sister|our second album|that little theatre|every engineer|"
    "a travelling circus|the night shift|nobody in the village|his first teacher|the whole committee",
    "never quite understood|kept asking about|finally paid for|had forgotten|was always repairing|"
    "wrote a long letter about|could not afford|secretly admired|walked straight past",
    "the broken piano|those yellow curtains|a box of photographs|the northern railway|eleven wooden chairs|"
    "the price of coffee|an empty lighthouse|last year's budget",
    "before the winter came|for no reason at all|on a wet Thursday|while we were away|until midnight|again|"
    "as far as I remember|in spite of the noise",
)
_REMARKS = ("mm-hm", "yeah", "right", "uh-huh", "oh wow")
_LOOP, _LOOP_S = ".loop-", 8


def _at_our_rate(samples: NDArray, rate_hz: float) -> Samples:
    """Without the silence at its ends, and at the level of conversation."""
    loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
    samples = samples[loud[0] : loud[-1]].astype(np.float32)
    samples = np.fft.irfft(np.fft.rfft(samples), round(len(samples) * RATE_HZ / rate_hz))
    return (0.06 * samples / samples.std()).astype(np.float32)


def espeak(name: str) -> Voice:
    def speak(text: str) -> Samples:
        made = subprocess.run(["espeak-ng", "-v", name, "--stdout", text], capture_output=True, check=True)
        with wave.open(BytesIO(made.stdout)) as file:
            return _at_our_rate(np.frombuffer(made.stdout[44:], "<i2"), file.getframerate())

    return speak


@cache
def piper(name: str) -> Voice:
    from huggingface_hub import hf_hub_download

    graph, settings = (
        Path(hf_hub_download("rhasspy/piper-voices", f"en/en_US/{name}/medium/en_US-{name}-medium{suffix}"))
        for suffix in (".onnx", ".onnx.json")
    )
    session, config = open_session(graph), json.loads(settings.read_bytes())
    known = config["phoneme_id_map"]

    def speak(text: str) -> Samples:
        said = subprocess.check_output(["espeak-ng", "-q", "--ipa", "-v", "en-us", text], text=True).strip()
        ids = [number for sign in f"^{said}.$" if sign in known for number in known[sign] + known["_"]][:-1]
        inputs = {"input": np.array([ids]), "input_lengths": np.array([len(ids)])}
        (samples,) = session.run(None, inputs | {"scales": np.array([0.667, 1, 0.8], np.float32)})
        return _at_our_rate(samples.ravel(), config["audio"]["sample_rate"])

    return speak


def voice(name: str) -> Voice:
    return piper(name.removeprefix("piper:")) if name.startswith("piper:") else espeak(name)


def conversation(rng: np.random.Generator, seconds: float, voices: list[Voice], interjections: int) -> Stage:
    """Turns of one to twelve sentences, some cutting in early, with listeners' remarks, coughs and laughs."""
    stage, at_s, who = Stage(seconds, len(voices)), 2.0, 0
    long_turns = []
    while at_s < seconds - 10:
        began_s = at_s
        for _ in range(rng.choice([1, 1, 1, 2, 2, 3, 4, 6, 12])):
            text = " ".join(rng.choice(part.split("|")) for part in _WORDS[: rng.integers(2, 5)])
            if at_s < seconds - 8:
                at_s = stage.say(who, at_s, voices[who](text) * rng.uniform(0.6, 1.3)) + rng.uniform(0.2, 0.7)
        long_turns += [(who, start_s) for start_s in np.arange(began_s + 2, at_s - 4.5, 5)]
        at_s += rng.choice([-0.6, 0, 0, 0, 0.2, 0.5, 3.0])
        who = (who + int(rng.integers(1, len(voices)))) % len(voices)
    for number, slot in enumerate(rng.permutation(len(long_turns))[:interjections]):
        speaker, start_s = long_turns[slot]
        who = (speaker + int(rng.integers(1, len(voices)))) % len(voices)
        makers = (
            lambda: cough(rng, int(rng.integers(1, 4))),
            lambda: laugh(rng, rng.uniform(0.8, 2), 140),
            lambda who=who: voices[who](rng.choice(_REMARKS)),
            lambda who=who: voices[who]("ha ha ha ha") * 1.5,
        )
        stage.say(who, start_s + rng.random(), makers[number % len(makers)](), interjects=True)
    return stage


def looped_camera(path: Path, sound: Samples, place: int, framing: Framing, rate: int = 25) -> Path:
    """A few seconds of picture, repeated packet by packet under `sound`."""
    loop = film(path.with_name(_LOOP + path.name), 0, _LOOP_S, rate=rate, place=place, framing=framing)
    frames = len(sound) * rate // RATE_HZ
    with av.open(str(loop)) as source, av.open(str(path), "w") as target:
        video = target.add_stream_from_template(source.streams.video[0])
        audio = target.add_stream("pcm_s16le", RATE_HZ, layout="mono")
        pictures = [(bytes(p), p.is_keyframe) for p in source.demux(video=0) if p.size]
        for number, (data, is_key) in zip(range(frames), cycle(pictures), strict=False):
            packet = av.Packet(data)
            packet.stream, packet.is_keyframe, packet.time_base = video, is_key, Fraction(1, rate)
            packet.pts, packet.dts, packet.duration = number, number, 1
            target.mux(packet)
            if number % rate == 0:
                first = number // rate * RATE_HZ
                samples = (sound[None, first : first + RATE_HZ] * 32767).astype(np.int16)
                block = av.AudioFrame.from_ndarray(samples, "s16", "mono")
                block.sample_rate, block.pts = RATE_HZ, first
                target.mux(audio.encode(block))
    return path
