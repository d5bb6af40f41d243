"""Kill the command, and damage its files, at random. See docs/figures.md.

python -m benchmarks.campaign --kills 200 --damaged 1000 --seed 0
"""

import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.campaign_cases import Campaign, Case
from benchmarks.campaign_runs import Failure

# Of every twenty damaged copies.
_DAMAGED: list[Case] = [
    *(Campaign.media, Campaign.timeline, Campaign.job_file, Campaign.model, Campaign.cache_entry),
    *(Campaign.media, Campaign.timeline, Campaign.media, Campaign.song, Campaign.media),
    *(Campaign.media, Campaign.timeline, Campaign.job_file, Campaign.model, Campaign.cache_entry),
    *(Campaign.media, Campaign.timeline, Campaign.media, Campaign.timeline, Campaign.media),
]


def cases(kills: int, damaged: int) -> Iterator[tuple[str, Case]]:
    yield from ((f"kill-{number}", Campaign.kill) for number in range(kills))
    for number in range(damaged):
        case = _DAMAGED[number % len(_DAMAGED)]
        yield f"{case.__name__}-{number}", case


@click.command(help=__doc__)
@click.option("--kills", default=200)
@click.option("--damaged", default=1000)
@click.option("--seed", default=0)
@click.option("--only", multiple=True, metavar="NAME", help="Only this case (media-17), or kind (media).")
def main(kills: int, damaged: int, seed: int, only: tuple[str, ...]) -> None:
    outcomes: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        campaign = Campaign(Path(folder))
        for name, case in cases(kills, damaged):
            if only and name not in only and case.__name__ not in only:
                continue
            try:
                outcomes[case.__name__, case(campaign, random.Random(f"{seed} {name}"))] += 1
            except Failure as failure:
                outcomes[case.__name__, "FAILED"] += 1
                click.echo(f"FAILED {name} ({campaign.note}): {failure}", err=True)
    for (kind, outcome), count in sorted(outcomes.items()):
        click.echo(f"{kind:12}{count:5}  {outcome}")
    raise SystemExit(any(outcome == "FAILED" for _, outcome in outcomes))


if __name__ == "__main__":
    main()
