"""The package as users install it, and the shape of its code."""

import ast
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

from otio_filmgpt import jobs
from tests.support.edits import assert_sound_edit, picture_clips

ROOT = Path(__file__).parents[2]
FOLDERS = ("otio_filmgpt", "adapters", "resolve_scripts", "model_export")
LAYERS = (
    *("bundled", "profiles", "core", "media", "analysis", "model", "footage", "search", "timeline", "report"),
    *("jobs", "__init__", "resolve", "cli", "__main__"),
)

# Runs the command with the optional libraries hidden and every way to the network shut.
OFFLINE = """
import runpy, sys
sys.modules.update(dict.fromkeys(["torch", "onnx", "scipy", "cv2", "transformers", "distributed"]))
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
    assert sum(path.stat().st_size for path in (site / "otio_filmgpt" / "bundled").rglob("*")) < 20e6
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


@pytest.fixture(scope="module")
def imports():
    """Each module's installed name, and all that it imports, within functions too."""
    folders = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
    paths = {
        ".".join((package, *path.relative_to(ROOT / folder).with_suffix("").parts)): path
        for package, folder in folders.items()
        for path in (ROOT / folder).rglob("*.py")
    }
    found = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found[module].update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
                for name in (f"{base}.{alias.name}" for alias in node.names):
                    found[module].add(next((m for m in (name, f"{base}.__init__") if m in paths), base))
    return found


def test_each_layer_of_the_engine_imports_only_those_before_it(imports):
    layer = {module: module.split(".")[1] for module in imports if module.startswith("otio_filmgpt.")}
    assert set(layer.values()) == set(LAYERS), "give each part of the engine its place in LAYERS"
    upward = [
        (module, other)
        for module in layer
        for other in imports[module] & layer.keys()
        if LAYERS.index(layer[other]) > LAYERS.index(layer[module])
    ]
    assert not upward


def test_no_modules_import_each_other(imports):
    """But for the commands' calls out to training, which is handed their options."""
    inward = {
        module: {other for other in others if ".cli." not in module or "_export." not in other}
        for module, others in imports.items()
    }
    TopologicalSorter(inward).prepare()  # raises with the cycle
    assert "otio_filmgpt.search.search" in imports["otio_filmgpt.jobs.suggest"]


def test_no_two_public_classes_of_the_engine_share_a_name():
    trees = (ast.parse(path.read_bytes()) for path in (ROOT / "otio_filmgpt").rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert len(names) > 100 and not [name for name, count in names.items() if count > 1 and name[0] != "_"]


def test_only_the_command_reaches_the_outer_folders_and_only_training_reaches_torch(imports):
    for module, others in imports.items():
        package, part = module.split(".")[:2]
        reached = {other.split(".")[0] for other in others} - {package}
        if package == "otio_filmgpt_resolve":  # it runs on Resolve's own Python
            assert reached <= sys.stdlib_module_names, module
        if package != "otio_filmgpt_export":
            assert "torch" not in reached, module
        if part not in ("cli", "resolve"):
            assert not [name for name in reached if name.startswith("otio_filmgpt_")], module


def test_the_architecture_pages_job_needs_only_its_one_file(rushes, tmp_path, filmgpt, monkeypatch):
    (source,) = re.findall(r"```py\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    (tmp_path / "teaser.py").write_text(source)
    monkeypatch.setattr(jobs, "__path__", [*jobs.__path__, str(tmp_path)])
    filmgpt("teaser", rushes, "-o", tmp_path / "cut.otio")
    clips = picture_clips(tmp_path / "cut.otio")
    assert len({clip.name for clip in clips}) == 3
    assert all("livelier" in clip.metadata["filmgpt"]["terms"] for clip in clips)
