"""Time `transcribe` against faster-whisper: `python -m benchmarks.speed.transcribing FOLDER PEER_PYTHON`.

faster-whisper requires the plain ONNX Runtime, so it needs an environment of its own. Converting its model,
in half precision as its makers do, needs the `train` extra.
"""

import shutil
from pathlib import Path

import click
import numpy as np

from benchmarks.quality.voices import errors, made_talks, plain
from benchmarks.speed.runs import Desk, Run
from tests.support.voices import RATE_HZ, Talk

_START = "import os, sys; os.execv(sys.argv[1], sys.argv[1:])"
_PEER = """
import sys, wave, numpy, faster_whisper
model, sound, output = sys.argv[1:]
samples = numpy.frombuffer(wave.open(sound).readframes(-1), "<i2").astype("f") / 32768
segments, _ = faster_whisper.WhisperModel(model).transcribe(samples)
with open(output, "w", encoding="utf-8") as file:
    file.writelines(segment.text for segment in segments)
"""


def _row(name: str, run: Run, true: list[str], script: Path) -> str:
    wrong = errors(true, plain(script.read_text("utf-8"))) / len(true)
    return f"{name}: {run.seconds:.0f} s, {run.cpu_s:.0f} CPU s, {run.memory_mb:.0f} MB, {wrong:.1%} wrong"


def _ours(desk: Desk, sound: np.ndarray, model: str) -> Run:
    """The model is converted beforehand, on the first few seconds."""
    shutil.rmtree(desk.cache / "words", ignore_errors=True)
    for name, samples in (("start", sound[: 5 * RATE_HZ]), ("talk", sound)):
        path = Talk(samples, ()).write(desk.folder / f"{name}.wav")
        run = desk.job("transcribe", path, "--speech-model", model, output=desk.folder / "ours.txt")
    return run


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("peer_python", type=click.Path(exists=True, dir_okay=False), required=False)
@click.option("--model", default="openai/whisper-base")
@click.option("--copies", default=1, help="How many times over the ten minutes are played.")
def main(folder: Path, peer_python: str | None, model: str, copies: int) -> None:
    desk, talks = Desk(folder, kept=True), [*made_talks(folder).values()] * copies
    sound = np.concatenate([each.sound for each in talks])
    true = [word for each in talks for word in plain(each.transcript.words)]
    print(f"{len(sound) / RATE_HZ:.0f} s of sound, {len(true)} words, {model}")
    print(_row("transcribe", ours := _ours(desk, sound, model), true, folder / "ours.txt"))
    if peer_python:
        converted = folder / model.replace("/", "-")
        options = ("--quantization", "float16", "--copy_files", "tokenizer.json", "--force")
        desk.python(
            "-m", "ctranslate2.converters.transformers", "--model", model, "--output_dir", converted, *options
        )
        peer = desk.python(
            "-c", _START, peer_python, "-c", _PEER, converted, folder / "talk.wav", folder / "peer.txt"
        )
        print(_row("faster-whisper", peer, true, folder / "peer.txt"))
        cpu = (ours.cpu_s or 0) / (peer.cpu_s or 1)
        print(f"ratio: {ours.seconds / peer.seconds:.2f} of the time, and {cpu:.2f} of the CPU")


if __name__ == "__main__":
    main()
