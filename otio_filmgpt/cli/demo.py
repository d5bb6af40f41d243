"""A first edit, from footage drawn on the spot."""

from fractions import Fraction
from itertools import chain, product
from pathlib import Path

import numpy as np

from otio_filmgpt.core.options import Options, option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import AbsolutePath
from otio_filmgpt.jobs.assemble.job import Assemble
from otio_filmgpt.media.drawing import Framing, Place, covered_lens
from otio_filmgpt.media.encode import write_video

_RATE = 24
_TAKE_S = 7
_PLACES = {"valley": 1, "town": 2, "coast": 3}
_FRAMINGS = {"wide": Framing(), "pan": Framing(1.7, -0.4, pan=0.04), "close": Framing(4.0, 0.2, -0.02)}


class Demo(Options):
    """Draw a small shoot, with some junk in it, and cut it to 20 seconds, with a report and a preview."""

    output: AbsolutePath = option(
        Path("filmgpt-demo"),
        "The folder for the footage and the edit, or the edit's own .otio path.",
        "DIR",
        validate_default=True,
    )

    def run(self, reporter: Reporter) -> dict[str, object]:
        edit = self.output if self.output.suffix == ".otio" else self.output / "demo.otio"
        footage = edit.with_name(f"{edit.stem}-footage")
        times_s = np.arange(_TAKE_S * _RATE) / _RATE
        takes = {"lens_cap": covered_lens(len(times_s))}
        places = {name: Place(seed) for name, seed in _PLACES.items()}
        # Undated takes are cut in the order of their names, so they are numbered as a camera would.
        shoot = product(places.items(), _FRAMINGS.items())
        for number, ((place, scene), (name, framing)) in enumerate(shoot, 1):
            head = covered_lens(_RATE if name == "pan" else 0)
            takes[f"{number:02}_{place}_{name}"] = chain(head, scene.take(framing, times_s))
        paths = {footage / f"{name}.mp4": frames for name, frames in takes.items()}
        with reporter.progress("Drawing footage", len(paths)) as advance:
            for path, frames in paths.items():
                if not path.exists():
                    write_video(path, frames, Fraction(_RATE))
                advance(1)
        report, preview = (edit.with_name(f"{edit.stem}-{name}") for name in ("report.html", "preview.mp4"))
        job = Assemble(sources=list(paths), duration=20, pace=2, output=edit, report=report, preview=preview)
        timeline = job.run(reporter).timeline
        shots = [clip.name for clip in timeline.video_tracks()[0]]
        return {"edit": str(edit), "report": str(report), "preview": str(preview), "shots": shots}
