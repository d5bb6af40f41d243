"""Checks that use each part for real. One that fails raises an error which says how to mend it."""

import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path

import av
import numpy as np
import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import cache_folder
from otio_filmgpt.core.runtime import PROVIDERS, chosen_device, device_fault
from otio_filmgpt.media.hardware import hardware_decoder
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.sequence import ShotTokens
from otio_filmgpt.resolve import settings
from otio_filmgpt.resolve.installation import Installation
from otio_filmgpt_resolve import engine
from otio_filmgpt_resolve.api import Failure

_REPAIR = "pip install --force-reinstall"
_DECODERS = ("h264", "hevc", "prores", "dnxhd", "aac")
_ADAPTERS = {
    "filmgpt": "otio-filmgpt",
    "cmx_3600": "otio-cmx3600-adapter",
    "fcp_xml": "otio-fcp-adapter",
    "AAF": "otio-aaf-adapter",
}


def examine(model_folder: Path | None, installation: Installation) -> Iterator[tuple[str, bool, str]]:
    """Each check's subject, whether it passed, and what it found."""
    checks: dict[str, Callable[[], str]] = {
        "engine": _engine,
        "decoders": _decoders,
        "model": lambda: _model(model_folder),
        "provider": _provider,
        "video decoding": _video_decoding,
        "cache": _cache,
        "OpenTimelineIO": _adapters,
        "Resolve menu": lambda: _menu(installation),
    }
    for subject, check in checks.items():
        try:
            yield subject, True, check()
        except (FilmGPTError, Failure, OSError) as error:
            yield subject, False, str(error)


def _engine() -> str:
    version = metadata.version("otio-filmgpt")
    return f"otio-filmgpt {version} on Python {platform.python_version()}, {sys.executable}"


def _decoders() -> str:
    if missing := [name for name in _DECODERS if name not in av.codecs_available]:
        raise FilmGPTError(
            f"this PyAV cannot decode {', '.join(missing)}. Run: {_REPAIR} --only-binary av av"
        )
    return f"PyAV {av.__version__} with {', '.join(_DECODERS)}"


def _model(folder: Path | None) -> str:
    """Tokenize a second of noise, and score it as a shot."""
    try:
        model = Model(folder)
        vocabulary, side_px = model.sequencer.vocabulary, model.picture.short_side_px
        shape = (model.profile.picture.rate_hz * model.picture.samples_per_step, side_px, side_px, 3)
        codes = model.picture.encode(np.random.default_rng(0).integers(0, 256, shape, np.uint8)).codes
        silence = model.sequencer.sound_by_step(
            np.zeros((0, model.profile.sound.width), np.float32), np.arange(len(codes))
        )
        shot = ShotTokens(vocabulary.unknown[: vocabulary.opening_length], vocabulary.steps(codes), silence)
        model.scorer.score_shots(model.scorer.start(model.description.pace_s), [shot])
    except FilmGPTError as error:
        remedy = "Train or export it again" if folder else f"Run: {_REPAIR} otio-filmgpt"
        raise FilmGPTError(f"{str(error).rstrip('.')}. {remedy}") from error
    provider = model.scorer.graph.session.get_providers()[0]
    return f"{model.profile.name} profile in {model.folder}, which scored a test shot on {provider}"


def _provider() -> str:
    """The GPU build lists CUDA and TensorRT even where neither works, so each is tried."""
    builds = sorted(set(metadata.packages_distributions().get("onnxruntime", [])))
    if len(builds) > 1:
        raise FilmGPTError(
            f"{' and '.join(builds)} overwrite each other. "
            f"Run: pip uninstall {' '.join(builds)}, then pip install otio-filmgpt"
        )
    faults = (f"; not {device}: {fault}" for device in PROVIDERS if (fault := device_fault(device)))
    return PROVIDERS[chosen_device("auto")] + "".join(faults)


def _video_decoding() -> str:
    codecs = [name for name in _DECODERS if hardware_decoder("auto", name)]
    return f"{' and '.join(codecs)} on the GPU" if codecs else "on the CPU, since no hardware decoder opens"


def _cache() -> str:
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise FilmGPTError(
            f"{folder} cannot be written ({error.strerror}). Set FILMGPT_CACHE to a folder that can"
        ) from error
    size_mb = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
    return f"{folder}, {size_mb:.0f} MB"


def _adapters() -> str:
    found = otio.adapters.available_adapter_names()
    if missing := [package for name, package in _ADAPTERS.items() if name not in found]:
        raise FilmGPTError(f"an adapter is missing. Run: {_REPAIR} {' '.join(missing)}")
    return f"{otio.__version__} with the adapters {', '.join(_ADAPTERS)}"


def _menu(installation: Installation) -> str:
    if not installation.exists:
        return "not installed. To add it, run: filmgpt resolve install"
    if stale := installation.stale_files():
        raise FilmGPTError(f"{stale[0]} is missing or from another version. {engine.REINSTALL}")
    settings.read(installation.settings)
    with engine.start(
        installation.home, "--version", stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as run:
        said = run.communicate()[0].decode(errors="replace").strip()
    if run.returncode or not said.endswith(metadata.version("otio-filmgpt")):
        raise FilmGPTError(f"it starts another or a broken engine ({said[-200:]}). {engine.REINSTALL}")
    return (
        f"{installation.menu} starts the engine. If Resolve lists no entries, restart it. "
        "Before 21.1 it also needs a 64-bit Python 3 installed for the whole system, "
        "and from 21.1 only Studio runs Python"
    )
