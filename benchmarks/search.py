"""How often a search finds the right take: `python -m benchmarks.search RUSHES [SET [MODEL]]`."""

import csv
from fnmatch import fnmatch
from pathlib import Path

import click
import numpy as np

from otio_filmgpt.analysis.text.encoder import Encoder
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.matching import Matcher
from otio_filmgpt.footage.options import DEFAULT_TEXT_MODEL
from otio_filmgpt.footage.take import Take
from otio_filmgpt.media.frames import read_frames
from otio_filmgpt.model.folder import Model
from otio_filmgpt.timeline.sources import read_sources


def queries(part: str) -> list[tuple[str, list[str]]]:
    lines = Path(__file__).with_name("search_queries.tsv").read_text(encoding="utf-8").splitlines()
    rows = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    return [(row["query"], (row["takes"] or "").split()) for row in rows if row["set"] == part]


def middle_frame(take: Take, encoder: Encoder) -> np.ndarray:
    """The baseline: one frame a take, compared with the words as they are."""
    frames = read_frames(take.info, [take.info.frames // 2], encoder.settings.side_px)
    key = ("middle frame", identify(take.info.path))
    return encoder.cached(key, lambda: {"vector": encoder.picture(next(frames))})["vector"]


@click.command()
@click.argument("rushes", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("part", default="test", metavar="[tune|first|test]")
@click.argument("text_model", default=DEFAULT_TEXT_MODEL)
def main(rushes: Path, part: str, text_model: str) -> None:
    reporter = Reporter()
    collection = Collection.load(read_sources([rushes], None, reporter), Model(), reporter)
    matcher, takes = Matcher(collection, text_model, reporter), collection.takes
    middles = np.array([middle_frame(take, matcher.encoder) for take in takes])
    first, baseline, chance, listed, silent = [], [], [], [], []
    for words, patterns in queries(part):
        right = {take for take in takes if any(fnmatch(take.info.path.stem, each) for each in patterns)}
        found = list(dict.fromkeys(match.take for match in matcher.search(words)))
        if patterns:
            first.append(bool(found) and found[0] in right)
            baseline.append(takes[(middles @ matcher.encoder.text(words)).argmax()] in right)
            chance.append(len(right) / len(takes))
            listed += [take in right for take in found]
        else:
            silent.append(not found)
        if not (first if patterns else silent)[-1]:
            print(f"missed: {words!r} gave {found[0].info.path.name if found else 'nothing'}")
    print(
        f"{len(takes)} takes, {len(collection) / collection.rate_hz:.0f} s, {matcher.key_of.max()} key frames"
    )
    print(f"right take first: {sum(first)} of {len(first)}")
    print(f"  one frame a take: {sum(baseline)} of {len(first)}; by chance: {sum(chance):.1f}")
    print(f"listed takes that are right: {sum(listed)} of {len(listed)}")
    print(f"absent subjects that match nothing: {sum(silent)} of {len(silent)}")


if __name__ == "__main__":
    main()
