"""Installing the menu, its settings, and how a job joins it."""

import sys
import time
from pathlib import Path
from typing import Literal

import pytest

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.jobs import catalogue
from otio_filmgpt.jobs.assemble.job import Assemble
from otio_filmgpt.report.explain import explain
from otio_filmgpt.resolve import settings
from otio_filmgpt.resolve.bridge import serve
from otio_filmgpt.resolve.entries import ENTRIES, Entry
from otio_filmgpt.resolve.installation import Installation, user_fusion_folder
from otio_filmgpt_resolve.host import Host
from otio_filmgpt_resolve.windows import Windows
from tests.support import fake_resolve_desk
from tests.support.fake_resolve import windows
from tests.support.fake_resolve_desk import choose, project_with

installation, shoot = fake_resolve_desk.installation, fake_resolve_desk.shoot


@pytest.mark.parametrize(
    ("platform", "folder"),
    [
        ("darwin", "Library/Application Support/Blackmagic Design/DaVinci Resolve/Fusion"),
        ("win32", "Roaming/Blackmagic Design/DaVinci Resolve/Support/Fusion"),
        ("linux", ".local/share/DaVinciResolve/Fusion"),
    ],
)
def test_each_system_has_its_folder(monkeypatch, tmp_path, platform, folder):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setenv("APPDATA", str(tmp_path / "Roaming"))
    assert user_fusion_folder(platform) == tmp_path / folder


def test_installing_again_and_uninstalling_keep_what_is_the_users(filmgpt, tmp_path):
    installed = Installation(tmp_path)
    filmgpt("resolve", "install", "--folder", tmp_path)
    listed = {path.stem for path in (tmp_path / "Scripts").rglob("*.py")}
    assert listed == {*ENTRIES, "Self-test", "Settings", "Cancel"}
    (installed.menu / "Mine.py").write_text("print('mine')")
    (installed.menu / "Assemble.py").rename(installed.menu / "Retired.py")
    installed.settings.write_text("[Assemble]\nshots = 7\n")

    filmgpt("resolve", "install", "--folder", tmp_path)
    assert {path.stem for path in installed.menu.iterdir()} == listed | {"Mine"}
    assert "keep-rejected =" in installed.settings.read_text()
    filmgpt("resolve", "uninstall", "--folder", tmp_path)
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} == {"Mine.py", "settings.txt"}
    assert settings.read(installed.settings)["Assemble"] == {"shots": "7"}


def test_installing_leaves_unreadable_settings_alone(filmgpt, installation):
    installation.settings.write_text("[Assemble]\nshots 7\n")
    assert "line  2" in filmgpt("resolve", "install", "--folder", installation.fusion).stderr
    assert installation.settings.read_text() == "[Assemble]\nshots 7\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_settings_read_alike_from_any_editor(tmp_path, encoding, newline):
    model = r"C:\new\50% #1; $(Zoë)"
    path = tmp_path / "settings.txt"
    path.write_text(f"[Assemble]\nduration = 1:30\nmin-shot=2\nmodel = {model}\n", encoding, newline=newline)
    assert settings.read(path) == {"Assemble": {"duration": "1:30", "min_shot": "2", "model": model}}


@pytest.mark.parametrize(
    ("text", "advice"),
    [(b"[Assemble]\nshotz = 1", "mean shots"), (b"[Trim]", "mean Trim Takes"), (b"# caf\xe9 ", "UTF-8")],
)
def test_a_slip_in_the_settings_is_named(tmp_path, text, advice):
    (tmp_path / "settings.txt").write_bytes(text)
    with pytest.raises(FilmGPTError, match=advice):
        settings.read(tmp_path / "settings.txt")


def test_an_outdated_menu_says_so(installation):
    with (installation.home / "otio_filmgpt_resolve" / "api.py").open("a") as module:
        module.write("# an earlier version\n")
    assert "resolve install" in choose(project_with([])[0], installation, "Assemble").editor.messages[0]


def test_closing_the_dialog_changes_nothing(shoot, installation):
    app, _ = project_with(shoot.values())
    app.editor.answers, before = [None], installation.settings.read_bytes()
    app = choose(app, installation, "Assemble")
    assert app.editor.dialogs and not app.editor.statuses and not app.project.timelines
    assert installation.settings.read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="uses xdg-open")
def test_the_settings_entry_opens_the_file(installation, tmp_path, monkeypatch):
    opener, opened = tmp_path / "xdg-open", tmp_path / "opened"
    opener.write_text(f'#!/bin/sh\nprintf %s "$1" > {opened}\n')
    opener.chmod(0o755)
    opened.touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    choose(project_with([], "free 19")[0], installation, "Settings")
    deadline_s = time.monotonic() + 10
    while not opened.read_text() and time.monotonic() < deadline_s:
        time.sleep(0.01)
    assert opened.read_text() == str(installation.settings)


def test_a_new_job_needs_only_a_row(shoot, installation, tmp_path, monkeypatch):
    ran = []

    class Montage(Assemble):
        at: str | None = option(None, "Where.")
        words: list[str] = option([], "What to look for.")
        mood: Literal["calm", "wild"] = option("calm", "How it feels.")
        loud: bool = option(True, "With sound.")

        def cut(self, model, reporter):
            ran.append(self)
            return super().cut(model, reporter)

    monkeypatch.setitem(catalogue(), "montage", Montage)
    monkeypatch.setitem(ENTRIES, "Montage", Entry("montage", timeline="after", playhead="at"))
    installation.install(Reporter())
    assert (installation.menu / "Montage.py").exists()
    app, _ = project_with(shoot.values())
    app.pool.CreateEmptyTimeline("Empty")
    app.editor.answers = [{"words": 'a "cake"\n100% rings', "mood": "wild", "loud": False, "shots": "1"}]
    host, dialog = (
        Host(app),
        Windows("", windows.Fusion(app), type("bmd", (), {"UIDispatcher": windows.Dispatcher})),
    )
    answers = {
        "footnote": lambda text: None,
        "can_ask": lambda: True,
        "ask": dialog.ask,
        "progress": dialog.progress,
        "outcome": dialog.close,
    }
    serve(
        "Montage",
        installation,
        tmp_path,
        lambda name, **given: (answers.get(name) or getattr(host, name))(**given),
    )

    (job,) = ran
    assert (job.at, job.words, job.mood, job.loud) == (
        "01:00:01:00",
        ['a "cake"', "100% rings"],
        "wild",
        False,
    )
    assert app.editor.dialogs[0]["loud"] is True and not app.editor.messages
    assert len(app.project.current.tracks["video"][0].items) == 1
    remembered = settings.read(installation.settings)["Montage"]
    assert settings.values(ENTRIES["Montage"], remembered)["words"] == job.words


def test_a_markers_reasons_follow_the_scores():
    labels = {"size": "close-up", "content": "person", "camera": "pan", "light": "night"}
    shot = {"opening": labels, "jump cut": True, "role": "closing"}
    good = explain({"filmgpt": shot | {"terms": {"follow": 1.0, "usable": -0.1, "people": 0.0}}})
    poor = explain({"filmgpt": shot | {"terms": {"follow": -6.0, "usable": -4.0, "orientation": -5.0}}})
    assert good == (
        "Closes the cut. A pan, clean picture, a natural next shot. No shot was left that avoids a jump cut."
    )
    assert "A pan. But the picture is only just usable; its frame is a different shape" in poor
    assert explain({}) == ""
