"""Files from real cameras and editors, against the values that FFprobe gives for them."""

import csv
from fractions import Fraction

import opentimelineio as otio
import pytest

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.rates import STANDARD_RATES
from otio_filmgpt.media.probe import probe


@pytest.fixture(scope="module")
def folder(shared_data):
    return shared_data / "camera_files"


@pytest.fixture(scope="module")
def rows(folder):
    with (folder / "FACTS.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture(scope="module")
def pairs(folder, rows):
    """Each picture file's row, with its reference in the collection that the adapter reads."""
    clips = otio.adapters.read_from_file(str(folder), "filmgpt")
    references = {clip.name: clip.media_reference for clip in clips}
    assert set(references) == {row["file"] for row in rows if row["video"] != "-"}
    return [(row, references[row["file"]]) for row in rows if row["video"] != "-"]


def test_stated_values_are_exact(pairs):
    for row, reference in pairs:
        facts, (codec, size, *_) = reference.metadata["filmgpt"], row["video"].split()
        given = {name: value for name, value in row.items() if value != "-"}
        if row["file"].endswith(".mts"):  # the header gives its first keyframe, and two pictures precede that
            row = row | {"video_start_s": float(row["video_start_s"]) - 2 / 25}
        assert {
            "file": row["file"],
            "video": (facts["codec"], f"{facts['width_px']}x{facts['height_px']}"),
            "pictures": facts["pictures"],
            "rotation": facts["rotation_deg"],
            "aspect": Fraction(facts["pixel_aspect"]),
            "interlaced": facts["interlaced"],
            "timecode": facts["timecode"],
            "start": facts["start_s"],
            "sound streams": len(facts["sound_channels"]),
        } == {
            "file": row["file"],
            "video": (codec, size),
            "pictures": int(row["frames_decoded"]),
            "rotation": int(given.get("rotation", 0)),
            "aspect": Fraction(given.get("sar", "1:1").replace(":", "/")),
            "interlaced": row["field_order"] in ("tt", "bb"),
            "timecode": given.get("timecode"),
            "start": pytest.approx(float(row["video_start_s"]), abs=1e-4),
            "sound streams": row["streams"].count("a:"),
        }


def test_rates_are_ones_to_edit_at_and_lengths_agree(pairs):
    for row, reference in pairs:
        facts, available = reference.metadata["filmgpt"], reference.available_range
        rate, nominal = Fraction(facts["rate"]), Fraction(row["r_frame_rate"])
        average = nominal if row["avg_frame_rate"] == "0/0" else Fraction(row["avg_frame_rate"])
        assert Fraction(facts["average_rate"]) == average, row["file"]
        if facts["interlaced"]:  # the nominal rate may count fields
            assert rate == average, row["file"]
        elif nominal in STANDARD_RATES or nominal == average:
            assert rate == nominal, row["file"]
        else:
            assert abs(rate - average) < 1, row["file"]
        # A transport stream only estimates its length, so there the pictures are counted.
        length_s = (
            facts["pictures"] / rate if row["file"].endswith(".mts") else Fraction(row["video_duration_s"])
        )
        assert abs(available.duration.value - length_s * rate) < 1, row["file"]
        start = otio.opentime.from_timecode(facts["timecode"], float(rate)).value if facts["timecode"] else 0
        assert available.start_time.value == start, row["file"]


def test_sound_files_are_not_taken_for_footage(folder, rows):
    sounds = [row["file"] for row in rows if row["video"] == "-"]
    assert sounds
    for name in sounds:
        with pytest.raises(MediaError, match="has no picture"):
            probe(folder / name)
