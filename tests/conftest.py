import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from otio_filmgpt.cli.main import main
from tests.support.footage import make_take


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """One cache for the whole run, never the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FILMGPT_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("FILMGPT_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("the real footage and shot tables are not here; FILMGPT_DATA names their folder")
    return folder


@pytest.fixture(scope="session")
def rushes(tmp_path_factory):
    """Six takes of six places, 8 s each at 25 fps. The even ones have stereo sound. Do not change them."""
    folder = tmp_path_factory.mktemp("rushes")
    for place in range(6):
        make_take(folder / f"take_{place}.mp4", 8, place=place, sound=None if place % 2 else 2)
    return folder


@pytest.fixture
def filmgpt():
    """Run the command in this process. It must exit with `status`; gives `.stdout` and `.stderr`."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
