"""The menu's files in Resolve's Fusion folder."""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import otio_filmgpt_resolve
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.resolve import settings
from otio_filmgpt.resolve.entries import ENTRIES, SELF_TEST, SETTINGS
from otio_filmgpt_resolve import engine, menu, page

_SIGNATURE = "# Written by `filmgpt resolve install`, which replaces it."
# Resolve gives a script no __file__, so each is told where the modules are.
_LAUNCHER = f"""\
{_SIGNATURE}
import sys

HOME = {{home!a}}
sys.path.insert(0, HOME)
from otio_filmgpt_resolve.menu import run

run({{label!a}}, HOME, resolve, fusion, bmd)
"""


def user_fusion_folder(platform: str = sys.platform) -> Path:
    if platform == "win32":
        return Path(os.environ["APPDATA"], "Blackmagic Design", "DaVinci Resolve", "Support", "Fusion")
    if platform == "darwin":
        return Path.home() / "Library/Application Support/Blackmagic Design/DaVinci Resolve/Fusion"
    return Path.home() / ".local/share/DaVinciResolve/Fusion"


@dataclass(frozen=True)
class Installation:
    fusion: Path

    @property
    def menu(self) -> Path:
        return self.fusion / "Scripts" / "Utility" / "FilmGPT"

    @property
    def home(self) -> Path:
        """Outside Scripts, where every module would show as an entry."""
        return self.fusion / "FilmGPT"

    @property
    def settings(self) -> Path:
        return self.home / settings.FILE

    @property
    def log(self) -> Path:
        return self.home / engine.LOG

    @property
    def timelines(self) -> Path:
        return self.home / "Timelines"

    @property
    def exists(self) -> bool:
        return bool(self._launchers())

    def install(self, reporter: Reporter) -> None:
        self.uninstall()
        # Resolve inherits nothing from the shell. The path is not resolved, which would leave a virtualenv.
        environment = {name: os.environ[name] for name in engine.OWN_VARIABLES if name in os.environ}
        description = json.dumps({"python": sys.executable, "environment": environment}, indent=2)
        for path, text in (self._files() | {self.home / engine.DESCRIPTION: description}).items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        try:
            settings.write(self.settings, settings.read(self.settings))
        except FilmGPTError as error:
            reporter.warn(f"the settings were left as they are. {error}")

    def uninstall(self) -> None:
        """The settings and timelines stay, and so does any script that someone else put in the menu."""
        kept_here = (engine.DESCRIPTION, engine.LOG, page.PAGE, menu.SIGNAL)
        for path in [*self._launchers(), *(self.home / name for name in kept_here)]:
            path.unlink(missing_ok=True)
        if self._modules.exists():
            shutil.rmtree(self._modules)
        if self.menu.exists() and not any(self.menu.iterdir()):
            self.menu.rmdir()

    def stale_files(self) -> list[Path]:
        """The menu's files that are missing, or differ from what this version would write."""
        return [path for path, text in self._files().items() if not path.is_file() or _text(path) != text]

    @property
    def _modules(self) -> Path:
        return self.home / otio_filmgpt_resolve.__name__

    def _files(self) -> dict[Path, str]:
        """The modules are copied, so that the menu can still explain itself when the engine has gone."""
        sources = Path(otio_filmgpt_resolve.__file__).parent.glob("*.py")
        return {self._modules / source.name: _text(source) for source in sources} | {
            self.menu / f"{label}.py": _LAUNCHER.format(home=str(self.home), label=label)
            for label in (*ENTRIES, SELF_TEST, SETTINGS, menu.CANCEL)
        }

    def _launchers(self) -> list[Path]:
        return [path for path in self.menu.glob("*.py") if _text(path).startswith(_SIGNATURE)]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
