"""The AAF adapter."""

from fractions import Fraction
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.reporter import Reporter

NOT_FINAL_CUT_X = "Final Cut Pro X XML is not supported. Export OTIO, Final Cut Pro 7 XML, AAF or an EDL"


def read(path: Path, rate: Fraction | None = None) -> otio.core.SerializableObject:
    return otio.adapters.read_from_file(str(path), "AAF", **({"rate": float(rate)} if rate else {}))


def write(timeline: otio.schema.Timeline, path: Path, reporter: Reporter) -> None:
    otio.adapters.write_to_file(timeline, str(path), "AAF")
