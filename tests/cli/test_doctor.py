"""`filmgpt doctor` finds each planted fault, and says how to mend it."""

import json
import shutil
from importlib import metadata

import pytest

from otio_filmgpt.model.folder import BUNDLED, GRAPH
from tests.support import fake_resolve_desk

installation = fake_resolve_desk.installation


@pytest.fixture
def faults(filmgpt, tmp_path):
    def run(*arguments, folder=tmp_path):
        lines = filmgpt("doctor", "--folder", folder, *arguments, status=1).stdout.splitlines()
        return "\n".join(line for line in lines if line.startswith("FAULT"))

    return run


def test_a_sound_installation(filmgpt, installation):
    report = filmgpt("doctor", "--folder", installation.fusion).stdout
    assert "provider: CPUExecutionProvider" in report and "starts the engine" in report


def test_no_menu_is_no_fault(filmgpt, tmp_path):
    assert "filmgpt resolve install" in filmgpt("doctor", "--folder", tmp_path).stdout


def test_a_damaged_model(faults, tmp_path):
    model = shutil.copytree(BUNDLED, tmp_path / "model")
    (model / GRAPH).write_bytes((model / GRAPH).read_bytes()[:1000])
    found = faults("--model", model)
    assert f"model: {model / GRAPH}" in found and "export it again" in found


def test_a_cache_that_cannot_be_written(faults, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FILMGPT_CACHE", str(tmp_path / "file" / "cache"))
    assert "Set FILMGPT_CACHE" in faults()


def test_two_builds_of_onnx_runtime(faults, monkeypatch):
    builds = {"onnxruntime": ["onnxruntime", "onnxruntime-gpu"]}
    monkeypatch.setattr(metadata, "packages_distributions", lambda: builds)
    assert "pip uninstall onnxruntime onnxruntime-gpu" in faults()


@pytest.mark.parametrize(
    ("file", "text", "advice"),
    [
        (
            "engine.json",
            json.dumps({"python": "/moved/python", "environment": {}}),
            "filmgpt resolve install",
        ),
        ("engine.json", "{", "filmgpt resolve install"),
        ("otio_filmgpt_resolve/menu.py", "", "filmgpt resolve install"),
        ("settings.txt", "[Assemble]\nsead = 1", "Did you mean seed"),
    ],
)
def test_a_broken_menu(faults, installation, file, text, advice):
    (installation.home / file).write_text(text)
    assert advice in faults(folder=installation.fusion)
