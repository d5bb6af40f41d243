"""Our version of the paper's Table 1: `python -m otio_filmgpt_export.evaluation.ablation DATA`."""

import tempfile
from pathlib import Path

import click

from otio_filmgpt.model.folder import BUNDLED, Model
from otio_filmgpt.model.profile import load_profile
from otio_filmgpt_export.corpus.bundled import split_tables
from otio_filmgpt_export.evaluation.ordering import ordering
from otio_filmgpt_export.rebuild import bundled_corpus, train_network


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--steps", default=250, show_default=True, help="On the labelled tables, for each row.")
def main(data: Path, steps: int) -> None:
    """Train a small model for each row, and print its three-shot ordering on the held-out tables."""
    full = load_profile("compact")
    silent = full.changed(training={"sound_dropout": 1.0})
    unweighted = silent.changed(training={"cut_weight": 1})
    cuts_only = unweighted.changed(layout={"opening": [], "relations": False, "echo_shots": 0})
    base = cuts_only.changed(layout={"mark_cuts": False})
    corpus, test = bundled_corpus(data, full, BUNDLED), split_tables(data, full)[1].labelled
    labelled = corpus[:1]
    # The profile, its material, and the rows that it gives: a name, and whether the test has context.
    runs = [
        (base, labelled, {"Base": False}),
        (cuts_only, labelled, {"+ cut token": False}),
        (unweighted, labelled, {"+ opening and relation tokens": False}),
        (silent, labelled, {"+ cut-weighted loss": False, "+ context": True}),
        (full, labelled, {"+ sound": True}),
        (full, corpus, {"+ more data": True}),
    ]
    click.echo("| Model | Acc@1 | Acc@3 |\n|---|---|---|")
    for profile, material, rows in runs:
        share = labelled[0].share / sum(kind.share for kind in material)
        with tempfile.TemporaryDirectory() as folder:
            train_network(profile, material, round(steps / share), Path(folder))
            for name, context in rows.items():
                figures = ordering(Model(Path(folder)).scorer, test, context=context, sound=profile is full)
                cells = (
                    "{0:.1%} ({1[0]:.1%} to {1[1]:.1%})".format(f["mean"], f["interval"])
                    for f in figures.values()
                )
                click.echo(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
