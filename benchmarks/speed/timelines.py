"""The time to write a timeline of many clips. Ten times as many may cost AAF twelve times as much.

python -m benchmarks.speed.timelines
"""

import sys
import tempfile
import time
from pathlib import Path

import click

from otio_filmgpt.timeline.write import write_timeline
from tests.support.timelines import Quiet, clip, span, timeline, track

_FEW, _MANY, _MOST_RATIO = 200, 2000, 12
_CLIPS_A_FILE = 10


def cpu_s(clips: int, path: Path) -> float:
    """Half the clips are picture and half are its sound. A longer cut draws on more files."""
    files = clips // _CLIPS_A_FILE

    def shots() -> list[object]:
        return [clip("", n % 50, 20, f"/card/C{n % files:04}.mov", span(0, 100)) for n in range(clips // 2)]

    made = timeline(track(*shots()), track(*shots(), kind="Audio"))
    path.unlink(missing_ok=True)
    start_s = time.process_time()
    write_timeline(made, path, Quiet())
    return time.process_time() - start_s


@click.command(help=__doc__)
def main() -> None:
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for path in (Path(folder) / f"cut{suffix}" for suffix in (".aaf", ".xml", ".edl")):
            cpu_s(20, path)  # imports
            few_s, many_s = cpu_s(_FEW, path), cpu_s(_MANY, path)
            ratios.append(many_s / few_s)
            print(f"{path.suffix}: {few_s:.2f} s, then {many_s:.2f} s: {ratios[-1]:.1f} times")
    sys.exit(int(ratios[0] > _MOST_RATIO))


if __name__ == "__main__":
    main()
