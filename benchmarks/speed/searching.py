"""What `search` loses by going by glances: `python -m benchmarks.speed.searching RUSHES`.

The real takes are so small that they would be read whole, so they are made to count as large.
"""

from fnmatch import fnmatch
from pathlib import Path
from unittest.mock import patch

import click

from benchmarks.search import queries
from otio_filmgpt.core.reporter import QuietReporter
from otio_filmgpt.jobs.search import Search


@click.command()
@click.argument("rushes", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def main(rushes: Path) -> None:
    for thorough in (True, False):
        first, silent = [], []
        for words, patterns in [*queries("first"), *queries("test")]:
            with patch("otio_filmgpt.footage.index.SMALL_COST_S", 0):
                found = Search(text=words, sources=[rushes], thorough=thorough).run(QuietReporter())
            if patterns:
                first.append(bool(found) and any(fnmatch(Path(found[0]["path"]).stem, p) for p in patterns))
            else:
                silent.append(not found)
        click.echo(
            f"{'--thorough' if thorough else 'by glances'}: the right take first for {sum(first)} of "
            f"{len(first)}, and nothing for {sum(silent)} of {len(silent)} absent subjects"
        )


if __name__ == "__main__":
    main()
