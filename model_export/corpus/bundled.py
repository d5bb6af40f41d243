"""The bundled model's material, and which films are kept out of it."""

from dataclasses import dataclass
from pathlib import Path

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.profile import Profile
from otio_filmgpt_export.corpus.films import film_reel
from otio_filmgpt_export.corpus.reel import Reel
from otio_filmgpt_export.corpus.tables import read_table
from otio_filmgpt_export.corpus.windows import Material

LABELLED_TABLE = Path("annotations", "ada", "shots.tsv")
TEST_TABLE_FILMS = ("CompanyMen", "Inside_Job")
TEST_FILM_PREFIX = "tears-of-steel"
TEST_LENGTHS_EVERY = 5


@dataclass(frozen=True)
class Tables:
    labelled: list[Reel]  # with shot sizes
    places: list[Reel]  # with places only
    lengths: list[Reel]  # with lengths only

    def materials(self) -> list[Material]:
        shares = ((self.labelled, 0.5), (self.places, 0.05), (self.lengths, 0.4))
        return [Material(reels, share, labelled=True) for reels, share in shares if reels]


def split_tables(data: Path, profile: Profile) -> tuple[Tables, Tables]:
    """The tables to train on, and those to test on."""
    folder = data / "annotations"
    ada = read_table(data / LABELLED_TABLE, profile)
    forrest = read_table(folder / "studyforrest" / "locations.tsv", profile)
    features = read_table(folder / "hollywood-shot-lengths" / "cutting.csv", profile)
    labelled = [reel for reel in ada if (reel.codes != UNKNOWN).any()]
    bare = [reel for reel in ada if (reel.codes == UNKNOWN).all() and reel.film not in TEST_TABLE_FILMS]
    held = features[::TEST_LENGTHS_EVERY]
    kept = [reel for index, reel in enumerate(features) if index % TEST_LENGTHS_EVERY]
    return (
        Tables([reel for reel in labelled if reel.film not in TEST_TABLE_FILMS], forrest, kept + bare),
        Tables([reel for reel in labelled if reel.film in TEST_TABLE_FILMS], [], held),
    )


def film_paths(data: Path, *, test: bool) -> list[Path]:
    return [
        path
        for path in sorted((data / "films").glob("*.mp4"))
        if path.name.startswith(TEST_FILM_PREFIX) == test
    ]


def film_reels(data: Path, model: Model, reporter: Reporter, *, test: bool) -> list[Reel]:
    return [film_reel(path, model, reporter) for path in film_paths(data, test=test)]
