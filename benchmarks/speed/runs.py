"""Timing whole processes, and the rows of the speed table."""

import os
import pickle
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import click

from otio_filmgpt.core import stored

# A child's peak memory starts at its parent's, so a small process stands between them.
_MEASURE = """
import os, subprocess, sys, time
started_s = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - started_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(bool(status))
"""
_SCAN = """
import sys, scenedetect
for path in sys.argv[1:]:
    scenedetect.detect(path, scenedetect.ContentDetector())
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_s: float | None = None
    memory_mb: float | None = None


@dataclass(frozen=True)
class Row:
    work: str
    run: Run
    against: Run | None = None
    target: float | None = None  # the greatest ratio that meets it

    def __str__(self) -> str:
        run, against = self.run, self.against
        ratio = against and run.seconds / against.seconds
        cpu_ratio = against and against.cpu_s and run.cpu_s and run.cpu_s / against.cpu_s
        missed = ratio and self.target and ratio > self.target
        cells = (
            self.work,
            f"{self.run.seconds:.2f}" if self.run.seconds < 10 else f"{self.run.seconds:.1f}",
            f"{self.run.cpu_s:.1f}" if self.run.cpu_s else "",
            f"{self.run.memory_mb:.0f}" if self.run.memory_mb else "",
            *(f"{each:.{2 if each >= 0.1 else 3}f}" if each else "" for each in (ratio, cpu_ratio)),
            f"{self.target:g}{', **missed**' if missed else ''}" if self.target else "",
        )
        return f"| {' | '.join(cells)} |"


HEADER = "| Work | Seconds | CPU seconds | Peak MB | Ratio | Of CPU | Target |\n|---|---|---|---|---|---|---|"


class Desk:
    """Runs programs with a cache of its own, which starts empty unless it is `kept`."""

    def __init__(self, folder: Path, *, kept: bool = False) -> None:
        self.folder, self.cache, self.cut = folder, folder / "cache", folder / "cut.otio"
        folder.mkdir(parents=True, exist_ok=True)
        if not kept:
            self.forget()

    def forget(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)

    def forget_footage(self) -> None:
        """Converted models stay, and so do the vectors of words, which are small."""
        for kind in ("takes", "media", "heard", "words"):
            shutil.rmtree(self.cache / kind, ignore_errors=True)
        for entry in self.cache.glob("image-text/*/vectors/*"):
            if "key_of" in (stored.fetch_arrays(entry) or ()):
                entry.unlink()

    def python(self, *arguments: object) -> Run:
        command = [sys.executable, "-S", "-c", _MEASURE, sys.executable, *map(str, arguments)]
        # An installed package is compiled once, so an editable one must be allowed to be.
        environment = os.environ | {"FILMGPT_CACHE": str(self.cache), "PYTHONDONTWRITEBYTECODE": ""}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise click.ClickException(f"{arguments} failed:\n{done.stderr[-2000:]}")
        seconds, cpu_s, memory = map(float, done.stdout.split())
        return Run(seconds, cpu_s, memory / (1e6 if sys.platform == "darwin" else 1e3))

    def filmgpt(self, *arguments: object) -> Run:
        return self.python("-m", "otio_filmgpt", *arguments)

    def job(self, *arguments: object, output: Path | None = None) -> Run:
        return self.filmgpt(*arguments, "-o", output or self.cut)

    def otioconvert(self, *arguments: object) -> Run:
        return self.python("-m", "opentimelineio.console.otioconvert", *arguments)

    def peer(self, folder: Path) -> Run:
        """Of a folder, or of one file. It is one process, so that starting counts only once."""
        files = [path for path in (folder, *sorted(folder.glob("[!.]*"))) if path.is_file()]
        return self.python("-c", _SCAN, *files)

    def resolve(self, label: str, files: list[Path]) -> Run:
        """The installed menu script, against the tests' stand-in for Resolve, which answers at once."""
        from otio_filmgpt.core.reporter import Reporter
        from otio_filmgpt.resolve.installation import Installation
        from tests.support.fake_resolve import fuscript
        from tests.support.fake_resolve_desk import project_with

        installation, state = Installation(self.folder / "Fusion"), self.folder / "resolve.pickle"
        with patch.dict(os.environ, FILMGPT_CACHE=str(self.cache)):  # the menu keeps the installer's
            installation.install(Reporter())
        app = project_with(files)[0]
        app.editor.answers = [{}]  # Run, with the defaults
        state.write_bytes(pickle.dumps(app, 4))
        run = self.python("-S", fuscript.__file__, state, installation.menu / f"{label}.py")
        if not pickle.loads(state.read_bytes()).project.timelines:
            raise click.ClickException(f"the menu's {label} made no timeline")
        return run


def built(folder: Path, build: Callable[..., object], *arguments: object) -> Path:
    """`build(folder, *arguments)`, in another process, unless an earlier run did just that."""
    stamp = folder / ".built"
    if not stamp.exists() or stamp.read_text() != repr(arguments):
        shutil.rmtree(folder, ignore_errors=True)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(build, folder, *arguments).result()
        stamp.write_text(repr(arguments))
    return folder
