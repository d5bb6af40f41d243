"""Every example in the manual runs, on tiny footage.

What needs a GPU, a cluster, a download, the data set or minutes of work is only parsed, by the real program.
"""

import ast
import importlib
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import av
import click
import pytest
import yaml
from click.testing import CliRunner

import otio_filmgpt
from otio_filmgpt.cli import manual as options_page
from otio_filmgpt.cli.main import main
from otio_filmgpt.core.options import Options
from otio_filmgpt.jobs import catalogue
from otio_filmgpt.model.profile import Profile, load_profile
from otio_filmgpt.resolve import entries, settings
from tests.analysis import test_planner
from tests.support import text_models
from tests.support.edits import assert_sound_edit, picture_clips
from tests.support.manual import PAGES, ROOT, SHELLS, calls, examples, spans
from tests.support.manual_files import Props

text_model, serve = text_models.text_model, test_planner.serve

# The takes are 8 s long, and the tiny text model knows few words.
SMALLER = {
    "@1:02-1:10": "@0:02-0:04",
    "hands at work": "harbour",
    "the oven": "harbour",
    "COMMAND": "assemble",
}
KINDS = {
    "source": ("sources", "footage"),
    "interview": ("aroll",),
    "timeline": ("timeline", "after", "keep"),
    "camera": ("cameras",),
    "recording": ("mic", "master"),
    "song": ("music",),
    "model": ("model",),
    "script": ("script",),
}
ONLY_PARSED = re.compile(
    r"^transcribe |--(data|scheduler|transnet|profile paper|target tensorrt|device (cuda|tensorrt|coreml))\b"
)
_done = set()


@pytest.fixture(scope="module")
def props(tmp_path_factory, rushes):
    return Props(tmp_path_factory.mktemp("props"), rushes)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    result = CliRunner().invoke(main, ["demo", "-o", str(tmp_path_factory.mktemp("demo"))])
    assert result.exit_code == 0, result.output
    return yaml.safe_load(result.stdout)


@pytest.fixture
def desk(props, tmp_path, monkeypatch, filmgpt, request):
    """An empty folder that is also the home folder."""
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return Desk(props, tmp_path, filmgpt, request.getfixturevalue)


class _ParsedError(Exception):
    pass


class Desk:
    """A method for each program and each language of the examples."""

    def __init__(self, props, folder, run, fixture):
        self.props, self.folder, self.run, self.fixture, self.inline = props, folder, run, fixture, False

    def shell(self, script):
        if self.inline and script.split()[0] in main.list_commands(click.Context(main)):
            script = f"filmgpt {script}"
        for folder in re.findall(r"(\S+)/\*/", script):
            self.props.make("event", f"{folder}/1")
        for redirected in re.findall(r"> ?([\w/.]+)", script):
            Path(redirected).parent.mkdir(exist_ok=True)
        for variables, words in calls(script, self.folder):
            if repr((variables, words)) not in _done:
                with pytest.MonkeyPatch.context() as patch:
                    for name, value in variables.items():
                        patch.setenv(name, self.small(value))
                    getattr(self, words[0].rstrip("3"))([self.small(word) for word in words[1:]])
                _done.add(repr((variables, words)))

    def small(self, word):
        """Absolute paths move into the folder."""
        for large, small in SMALLER.items():
            word = word.replace(large, small)
        return re.sub(r"(^|=)/", lambda match: f"{match[1]}{self.folder}/", word)

    def provide(self, job, values):
        """Make the files that these options name."""
        for kind, names in KINDS.items():
            for value in (values[name] for name in names if values.get(name)):
                named = value if isinstance(value, list | tuple) else [value]
                if job in ("train", "evaluate") and kind == "source":
                    kind = "film"
                if kind == "source" and (values.get("spoken") or job == "roughcut"):
                    kind = "interview"
                for path in named:
                    is_event = kind == "camera" and len(named) == 1
                    self.props.make("event" if is_event else kind, re.sub(r"^\w+=|:\d+$", "", str(path)))

    def filmgpt(self, words, run=True):
        command, rest = main, words
        while isinstance(command, click.Group) and rest and rest[0][0] != "-":
            command, rest = command.get_command(click.Context(command), rest[0]), rest[1:]
            assert command, f"there is no command {words}"
        if {"--help", "--version"} & set(rest) or isinstance(command, click.Group):
            return self.run(*words, "--help")
        try:
            values = command.make_context(command.name, list(rest)).params
        except click.MissingParameter:  # a sentence may name a command without what it works on
            assert self.inline, words
            return self.run(*words, "--help")
        if command.name in ("evaluate", "export") and self.inline and not rest:
            return self.run(*words, "--help")
        if not run or ONLY_PARSED.search(" ".join(words)):
            return self.parse_only(words)
        self.provide(command.name, values)
        return self.run(*words, *self.stand_ins(command.name, values))

    def stand_ins(self, job, values):
        """Further options, which win over the example's own."""
        more = ["--steps", 1] if job == "train" else []
        if job in ("search", "broll") or (values.get("query") and job != "roughcut"):
            more += ["--text-model", self.fixture("text_model")]
        if values.get("planner"):
            more += ["--planner", self.fixture("serve")(test_planner.plan("harbour")).url]
        if job == "demo":  # it draws only what is missing
            shutil.copytree(Path(self.fixture("demo")["edit"]).parent, "filmgpt-demo")
        if job == "cache":
            self.fixture("monkeypatch").setenv("FILMGPT_CACHE", str(self.folder / "cache"))
        for path in values["paths"] if job == "run" else ():
            self.props.make("job" if path.suffix else "event", path)
        return more

    def parse_only(self, words):
        """Stop once the job's own types have accepted every value."""
        parse = Options.parse.__func__

        def parse_and_stop(description, values):
            parse(description, values)
            raise _ParsedError

        with pytest.MonkeyPatch.context() as patch, pytest.raises(_ParsedError):
            patch.setattr(Options, "parse", classmethod(parse_and_stop))
            self.run(*words)

    def otioconvert(self, words):
        if "-i" in words:
            source = Path(words[words.index("-i") + 1])
            self.props.make("job" if source.suffix == ".filmgpt" else "source", source)
        self.provide("", dict(word.split("=", 1) for word in words if "=" in word))
        if self.inline and "-o" not in words:
            words = [*words, "-o", "out.otio"]
        self.console("otioconvert", words)
        assert Path(words[words.index("-o") + 1]).stat().st_size

    def otiopluginfo(self, words):
        self.console("otiopluginfo", words)

    def console(self, name, words):
        self.fixture("monkeypatch").setattr(sys, "argv", [name, *words])
        importlib.import_module(f"opentimelineio.console.{name}").main()

    def python(self, words):
        if words[:2] == ["-m", "venv"]:
            return venv.main([*words[2:], "--without-pip"])
        if words[:2] in (["-m", "pip"], ["-m", "pytest"]):
            return getattr(self, words[1])(words[2:])
        if words[:2] == ["-m", "otio_filmgpt"]:
            return self.filmgpt(words[2:])
        if words[0] == "-m":
            module = importlib.import_module(words[1])
            if hasattr(module, "__path__"):
                module = importlib.import_module(f"{words[1]}.__main__")
            script, rest = module.main, words[2:]
        else:
            self.fixture("monkeypatch").syspath_prepend((ROOT / words[0]).parent)
            script, rest = runpy.run_path(ROOT / words[0])["main"], words[1:]
        for word in (word for word in rest if word.split("/")[0].isupper()):  # a placeholder, like DATA
            if word.endswith("_PYTHON"):
                Path(word).symlink_to(sys.executable)
            else:
                Path(word).mkdir(parents=True, exist_ok=True)
        assert isinstance(script, click.Command), f"cannot parse {words}: its `main` is not a click command"
        return script.make_context(words[0], rest)

    def torchrun(self, words):
        parsed = pytest.importorskip("torch.distributed.run").parse_args(words)
        assert (parsed.module, parsed.training_script) == (True, "otio_filmgpt")
        self.filmgpt(parsed.training_script_args, run=False)

    def dask(self, words):
        script = pytest.importorskip(f"distributed.cli.dask_{words[0]}").main
        script.make_context(words[0], words[1:])

    def pip(self, words):
        extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
        match = re.fullmatch(r"install (?:-e |--editable )?\.(?:\[(.*)])?", " ".join(words))
        assert match and set(filter(None, (match[1] or "").split(","))) <= set(extras), words

    def pytest(self, words):
        for path in (word.partition("::")[0] for word in words if word.startswith("tests")):
            assert (ROOT / path).exists()

    def bash(self, words):
        subprocess.run([shutil.which("bash"), "-n", ROOT / words[0]], check=True)

    def python_block(self, text):
        for call in ast.walk(ast.parse(text)):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") in otio_filmgpt.__all__:
                values = {each.arg: eval(ast.unparse(each.value), {"Path": Path}) for each in call.keywords}
                self.provide("", values)
        exec(text, {})

    def py_block(self, text):
        """A module, which tests/cli/test_package.py installs and runs."""
        ast.parse(text)

    def yaml_block(self, text):
        values = yaml.safe_load(text)
        if "job" not in values:  # a part of a profile
            Profile.model_validate(load_profile("paper").model_dump() | values)
            return
        self.provide(values["job"], values)
        Path("job.filmgpt").write_text(text)
        self.run("run", "job.filmgpt", *["."] * ("{episode}" in text))

    def ini_block(self, text):
        (path := Path("settings.txt")).write_text(text)
        for label, texts in settings.read(path).items():
            entry = entries.ENTRIES[label]
            catalogue()[entry.job].parse(settings.values(entry, texts) | {"sources": ["."]})


@pytest.mark.skipif(not shutil.which("bash"), reason="the examples are read by bash")
@pytest.mark.parametrize("example", [each for page in PAGES for each in examples(page)], ids=str)
def test_the_example_runs(example, desk):
    desk.inline = example.inline
    if example.language in SHELLS:
        desk.shell(example.text)
    elif example.language != "text":  # what a command prints
        getattr(desk, f"{example.language}_block")(example.text)


@pytest.mark.parametrize(
    "script",
    [
        "ffmpeg -i a.mov b.mov",
        "filmgpt cut rushes -o cut.otio",
        "filmgpt assemble rushes -o cut.otio --length 20",
        "filmgpt assemble rushes",
        "filmgpt assemble rushes -o cut.otio --device cuda --pace brisk",
        "python -m benchmarks.multicam opera events",
        "pip install '.[everything]'",
    ],
)
def test_a_wrong_example_would_fail(desk, script):
    with pytest.raises((AssertionError, click.UsageError)):
        desk.shell(script)


def test_the_demo_draws_footage_and_cuts_round_its_junk(demo):
    shots, clips = demo["shots"], picture_clips(demo["edit"])
    assert [clip.name for clip in clips] == shots
    assert sum(clip.duration().value for clip in clips) == 20 * 24
    assert "lens_cap.mp4" not in shots
    assert all(clip.source_range.start_time.value >= 24 for clip in clips if "pan" in clip.name)
    assert_sound_edit(clips)
    assert shots[0].endswith("_wide.mp4")
    assert all(shot in Path(demo["report"]).read_text("utf-8") for shot in shots)
    with av.open(demo["preview"]) as preview:
        assert preview.streams.video[0].frames == 20 * 24


def test_the_page_of_figures_names_every_benchmark():
    scripts = [path for path in ROOT.glob("benchmarks/**/*.py") if "\ndef main(" in path.read_text("utf-8")]
    names = {".".join(path.relative_to(ROOT).with_suffix("").parts) for path in scripts}
    named = re.findall(r"-m (benchmarks[\w.]+)", (ROOT / "docs/figures.md").read_text("utf-8"))
    assert {name.removesuffix(".__main__") for name in names} == set(named)


def test_the_page_of_options_is_current():
    written = (ROOT / "docs/options.md").read_text("utf-8")
    assert written == options_page.page(), "run: python -m otio_filmgpt.cli.manual > docs/options.md"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere_and_named_options_exist(page):
    for line, link in (*spans(page, "link_open"), *spans(page, "image")):
        path, _, anchor = (link.attrGet("href") or link.attrGet("src")).partition("#")
        if "://" not in path:
            target = page.parent / (path or page.name)
            assert target.exists(), (line, path)
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else []
            assert anchor in ["", *(re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings)], (
                line
            )
    scripts = [*ROOT.glob("benchmarks/**/*.py"), *ROOT.glob("model_export/**/*.py")]
    known = options_page.page() + " --help " + "".join(script.read_text("utf-8") for script in scripts)
    for line, code in spans(page, "code_inline"):
        if option := re.match(r"--[a-z-]+", code.content):
            assert re.search(rf"{option[0]}(?![a-z-])", known), (line, option[0])
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text("utf-8")
