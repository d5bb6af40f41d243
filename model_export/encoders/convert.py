"""Converting the encoders that a profile names into graphs that the engine can run."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from safetensors import SafetensorError

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import atomic
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.stored import is_intact
from otio_filmgpt.model.encoders.converted import GRAPH, SOURCE, converted_folder
from otio_filmgpt.model.profile import Profile
from otio_filmgpt_export.encoders import titok, whisper
from otio_filmgpt_export.encoders.checkpoint import Checkpoint, is_folder
from otio_filmgpt_export.onnx_graph import write_graph

_ENCODERS: dict[str, tuple[Callable[[Checkpoint], titok.TiTok | whisper.SoundStates], tuple[str, ...]]] = {
    "titok": (titok.TiTok, titok.PREFIXES),
    "whisper": (whisper.SoundStates, whisper.WHISPER_PREFIXES),
    "audio-flamingo-3": (whisper.SoundStates, whisper.FLAMINGO_PREFIXES),
}


def convert_encoders(profile: Profile, reporter: Reporter) -> list[Path]:
    """The graph of each such encoder, made unless the cache already holds it."""
    named = (
        (profile.picture.tokenizer, profile.picture.weights),
        (profile.sound.encoder, profile.sound.weights),
    )
    return [_converted(kind, weights or "", reporter) for kind, weights in named if kind in _ENCODERS]


def _converted(kind: str, weights: str, reporter: Reporter) -> Path:
    folder, (build, prefixes) = converted_folder(kind, weights), _ENCODERS[kind]
    done = (folder / SOURCE).read_text() if is_intact(folder) else None
    # A folder's files may have been replaced. The hub is asked only once, so that later runs work offline.
    if done and not Path(weights).is_dir():
        return folder / GRAPH
    try:
        checkpoint = Checkpoint.find(weights, prefixes)
    except Exception as error:  # the hub's client raises its HTTP library's errors beside its own
        advice = "" if is_folder(weights) else ". Download it, and name its folder as `weights` in a profile"
        raise FilmGPTError(f"cannot fetch {weights} ({_first_line(error)}){advice}") from error
    if (digest := _digest(checkpoint)) == done:
        return folder / GRAPH
    with reporter.progress(f"Converting {weights}", 1) as advance, atomic(folder) as draft:
        try:
            encoder = build(checkpoint)
        except (KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
            raise FilmGPTError(f"{weights} is not a checkpoint of {kind} ({_first_line(error)})") from error
        draft.mkdir()  # a graph of over 2 GB keeps its weights in a second file
        write_graph(encoder, encoder.example(), {}, ["output"], draft / GRAPH)
        (draft / SOURCE).write_text(digest)
        shutil.rmtree(folder, ignore_errors=True)
        advance(1)
    is_intact(folder)  # the first asking records the checksums
    return folder / GRAPH


def _digest(checkpoint: Checkpoint) -> str:
    digest = hashlib.sha256()
    for path in checkpoint.files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".partition("\n")[0]
