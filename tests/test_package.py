"""The package as users install it, and the shape of its code."""

import ast
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

from tests.edits import assert_sound_edit, picture_clips

ROOT = Path(__file__).parents[1]
FOLDERS = ("otio_filmgpt", "adapters", "resolve_scripts", "model_export")

# Runs the command with the optional libraries hidden and every way to the network shut.
OFFLINE = """
import runpy, sys
sys.modules.update(dict.fromkeys(["torch", "onnx", "scipy", "cv2", "transformers", "safetensors"]))
def refuse(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event
sys.addaudithook(refuse)
import otio_filmgpt
assert otio_filmgpt.__file__.startswith(sys.argv.pop(1)), otio_filmgpt.__file__
runpy.run_module("otio_filmgpt", run_name="__main__")
"""


def run(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run(*git, *step)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_elsewhere_it_edits_with_no_torch_and_no_network(repository, rushes, tmp_path, origin):
    pip, site, requirement = (sys.executable, "-m", "pip"), tmp_path / "site", f"git+{repository.as_uri()}"
    if origin == "wheel":
        run(*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, repository)
        (requirement,) = tmp_path.glob("*.whl")
    run(*pip, "install", "--no-deps", "--no-build-isolation", "--no-compile", "--target", site, requirement)
    assert sum(path.stat().st_size for path in (site / "otio_filmgpt" / "bundled").iterdir()) < 20e6
    # Without `site`, the checkout's editable install is not found; the libraries still are.
    paths = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    arguments = ("assemble", rushes, "--shots", 5, "-o", "cut.otio")
    run(
        sys.executable,
        "-S",
        "-c",
        OFFLINE,
        site,
        *arguments,
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": paths},
    )
    clips = picture_clips(tmp_path / "cut.otio")
    assert len(clips) == 5
    assert_sound_edit(clips)


def test_the_demo_draws_footage_and_cuts_round_its_junk(tmp_path, filmgpt):
    shots = yaml.safe_load(filmgpt("demo", "-o", tmp_path).stdout)["shots"]
    clips = picture_clips(tmp_path / "demo.otio")
    assert [clip.name for clip in clips] == shots
    assert sum(clip.duration().value for clip in clips) == 20 * 24
    assert "lens_cap.mp4" not in shots
    assert all(clip.source_range.start_time.value >= 24 for clip in clips if "pan" in clip.name)
    assert_sound_edit(clips)


def test_the_engine_imports_neither_torch_nor_the_outer_folders():
    for path in (ROOT / "otio_filmgpt").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        modules = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
        modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        assert not [name for name in modules if name.split(".")[0] == "torch"], path
        if path.relative_to(ROOT).parts[1] not in ("cli", "__main__.py"):
            assert not [name for name in modules if name.startswith(("otio_filmgpt_", "otio_filmgpt.cli"))], (
                path
            )
