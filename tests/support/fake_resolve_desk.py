"""What the Resolve tests share: footage, an installed menu, and reading a fake timeline."""

import json
import pickle
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.resolve.installation import Installation
from otio_filmgpt_resolve.host import Host
from tests.support.fake_resolve import fuscript
from tests.support.fake_resolve.app import Resolve
from tests.support.fake_resolve.facts import facts
from tests.support.footage import NTSC, NTSC_FILM, make_take

_made = {}


@pytest.fixture(scope="session")
def shoot(tmp_path_factory):
    """Four takes of 5 s, by name. The last has its lens covered for the middle second."""
    if not _made:  # each test module that imports this fixture has its own copy of it
        folder = tmp_path_factory.mktemp("shoot")
        takes = {
            "film": (NTSC_FILM, {"sound": 2}),
            "pal": (Fraction(25), {"timecode": "10:20:30:12", "sound": 1}),
            "drop": (NTSC, {"timecode": "04:18:59;25", "sound": 2}),
            "fast": (2 * NTSC, {"timecode": "13:00:59;50", "dead_s": [(2, 3)]}),
        }
        for place, (name, (rate, options)) in enumerate(takes.items()):
            _made[name] = make_take(folder / f"{name} é #1.mov", 5, rate, place=place, **options)
    return _made


@pytest.fixture
def installation(tmp_path):
    installed = Installation(tmp_path / "Zoë's {Fusion}")
    installed.install(Reporter())
    return installed


def project_with(paths, edition="studio 21", **format_):
    app = Resolve(edition, **format_)
    app.pool.AddSubFolder(app.pool.root, "Day 1")
    return app, [app.pool.add(path, facts(path)) for path in paths]


def start(app, installation, label, python=sys.executable):
    """Choose a menu entry. -S leaves the script nothing but the standard library."""
    state = installation.fusion / f"{label}.pickle"
    state.write_bytes(pickle.dumps(app, 4))
    poison = installation.fusion / "poison"
    poison.mkdir(exist_ok=True)
    (poison / "numpy.py").write_text("raise ImportError('built for another Python')")
    command = [python, "-I", "-S", "-B", fuscript.__file__, state, installation.menu / f"{label}.py"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def finish():
        console = process.communicate(timeout=120)[0]
        assert process.returncode == 0, console
        after = pickle.loads(state.read_bytes())
        after.console = console
        return after

    return finish


def choose(app, installation, label, python=sys.executable):
    """The application as the entry leaves it."""
    return start(app, installation, label, python)()


def direct(app):
    """The script's answers without its process, for tests of many layouts."""
    host = Host(app)
    return lambda name, /, **arguments: json.loads(
        json.dumps(getattr(host, name)(**json.loads(json.dumps(arguments))))
    )


def rows(timeline, kind="video", track=1):
    """Each item's file, first source frame, start from the head of the timeline, and length."""
    return [
        (Path(item.clip.path), item.first, item.start - timeline.origin, item.frames)
        for item in timeline.tracks[kind][track - 1].items
    ]


def sound_rows(timeline, layout):
    """The `rows` of every sound track that is mono, or stereo."""
    numbers = [n for n, track in enumerate(timeline.tracks["audio"], 1) if track.layout == layout]
    return [row for number in numbers for row in rows(timeline, "audio", number)]


def assert_sound_follows_picture(timeline, shoot):
    for layout, names in {"mono": ["pal"], "stereo": ["film", "drop"]}.items():
        assert sound_rows(timeline, layout) == [
            row for row in rows(timeline) if row[0] in map(shoot.get, names)
        ]
    links = {item.start: item.link for item in timeline.tracks["video"][0].items}
    assert all(
        item.link and item.link == links[item.start] for item in timeline.items() if item.kind == "audio"
    )
