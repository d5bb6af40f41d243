"""Spoken material whose words and times are known. It needs espeak-ng, and Piper needs a download."""

import json
import shutil
import subprocess
import wave
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

from otio_filmgpt.analysis.speech.transcript import Transcript, Utterance, Word
from otio_filmgpt.analysis.speech.writers import write_sentences
from otio_filmgpt.core.runtime import open_session
from tests.support.footage import make_take

RATE_HZ = 16_000
PIPER = {  # by the name that `say` takes
    "piper:ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "piper:john": "en/en_US/john/medium/en_US-john-medium",
    "piper:cori": "en/en_GB/cori/high/en_GB-cori-high",
}
needs_voices = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")


@dataclass(frozen=True)
class Talk:
    sound: np.ndarray  # [samples] at 16 kHz
    # One for each phrase, with exact edges. Word times are exact only where a phrase is one word.
    utterances: tuple[Utterance, ...]

    @property
    def seconds(self):
        return len(self.sound) / RATE_HZ

    @property
    def transcript(self):
        return Transcript(self.utterances, "en")

    def write(self, path, subtitles=False, **take):
        """A .wav, or a take of a drawn place that `make_take` makes. `subtitles` puts an SRT beside it."""
        path = Path(path)
        if path.suffix == ".wav":
            with wave.open(str(path), "wb") as file:
                file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
                file.writeframes((self.sound.clip(-1, 1) * 32767).astype("<i2").tobytes())
        else:
            make_take(path, self.seconds, sound=self.sound[None], **take)
        if subtitles:
            write_sentences(self.utterances, path.with_suffix(".srt"))
        return path


def talk(script, voice="en-us", *, pause_s=0.6, snr_db=30.0, echo=0.2, seed=0):
    """Speak a script in a room. Each item is a phrase, a (voice, phrase), or a pause in seconds.

    `pause_s` lies between phrases that have no pause of their own, and at both ends. In place of a voice,
    a pair may hold the samples of a real recording of its phrase.
    """
    parts, utterances, waiting_s = [], [], None
    for item in script:
        if isinstance(item, int | float):
            waiting_s = (waiting_s or 0) + item
            continue
        who, text = (voice, item) if isinstance(item, str) else item
        parts.append(np.zeros(round((pause_s if waiting_s is None else waiting_s) * RATE_HZ)))
        start_s, waiting_s = sum(map(len, parts)) / RATE_HZ, None
        parts.append(say(text, who) if isinstance(who, str) else who)
        said = np.cumsum([0, *(len(word) + 1 for word in text.split())])
        edges_s = (start_s + said / max(said[-1], 1) * len(parts[-1]) / RATE_HZ).tolist()
        words = tuple(map(Word, text.split(), edges_s, edges_s[1:]))
        utterances.append(Utterance(start_s, start_s + len(parts[-1]) / RATE_HZ, words))
    parts.append(np.zeros(round((pause_s if waiting_s is None else waiting_s) * RATE_HZ)))
    return Talk(in_room(np.concatenate(parts), snr_db, echo, seed), tuple(utterances))


def in_room(dry, snr_db=30.0, echo=0.2, seed=0):
    """With an echo that dies away in a third of a second, and a rumble `snr_db` below `say`'s level."""
    rng, size = np.random.default_rng(seed), 1 << (len(dry) + RATE_HZ).bit_length()
    tail = rng.normal(size=RATE_HZ // 2) * np.exp(-np.arange(RATE_HZ // 2) / RATE_HZ / 0.05)
    wet = np.fft.irfft(np.fft.rfft(dry, size) * np.fft.rfft(tail / np.linalg.norm(tail), size))[: len(dry)]
    slope = 1 / np.hypot(300, np.fft.rfftfreq(size, 1 / RATE_HZ))
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=size)) * slope)[: len(dry)]
    return (dry + echo * wet + noise / noise.std() * 0.06 * 10 ** (-snr_db / 20)).astype(np.float32)


@cache
def say(text, voice="en-us"):
    """[samples] at the level of conversation, with no silence at either end. Do not change them."""
    if voice in PIPER:
        samples, rate_hz = _piper(text, voice)
    else:
        made = subprocess.check_output(["espeak-ng", "-v", voice, "-s", "160", "--stdout", "--", text])
        with wave.open(BytesIO(made)) as file:
            samples, rate_hz = np.frombuffer(made[44:], "<i2").astype(float), file.getframerate()
    loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
    samples = samples[loud[0] : loud[-1]]
    samples = np.fft.irfft(np.fft.rfft(samples), round(len(samples) * RATE_HZ / rate_hz))
    return (0.06 * samples / samples.std()).astype(np.float32)


@cache
def _piper_model(voice):
    from huggingface_hub import hf_hub_download

    graph, settings = (
        Path(hf_hub_download("rhasspy/piper-voices", PIPER[voice] + end)) for end in (".onnx", ".onnx.json")
    )
    return open_session(graph), json.loads(settings.read_bytes())


def _piper(text, voice):
    session, config = _piper_model(voice)
    known, command = config["phoneme_id_map"], ["espeak-ng", "-q", "--ipa", "-v", config["espeak"]["voice"]]
    clauses = subprocess.check_output([*command, "--", text], text=True).strip().splitlines()
    said = ", ".join(map(str.strip, clauses)) + (text[-1] if text[-1] in ".?!" else ",")
    ids = [number for sign in f"^{said}$" if sign in known for number in known[sign] + known["_"]][:-1]
    inputs = {"input": np.array([ids]), "input_lengths": np.array([len(ids)])}
    (samples,) = session.run(None, inputs | {"scales": np.array([0.667, 1, 0.8], np.float32)})
    return samples.ravel(), config["audio"]["sample_rate"]
