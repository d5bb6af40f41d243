"""Whether three-part briefs come out in order: `python -m benchmarks.search_broll RUSHES [first|test]`."""

import random
from fnmatch import fnmatch
from itertools import groupby
from pathlib import Path

import click

from benchmarks.search import queries
from otio_filmgpt import Broll

AROLL, BRIEFS = "talk_book_intro.mp4", 8
_HEADS = ("talk_", "face_", "webcam")  # takes that B-roll may rightly leave out as talking heads


@click.command()
@click.argument("rushes", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("part", default="first", type=click.Choice(["first", "test"]))
def main(rushes: Path, part: str) -> None:
    subjects = [row for row in queries(part) if row[1] and not row[1][0].startswith(_HEADS)]
    random.Random(0).shuffle(subjects)
    in_order, right_s, total_s = 0, 0.0, 0.0
    for number in range(BRIEFS):
        takes_of = dict(subjects[3 * number :][:3])
        brief = "Start with {}, then {}. End with {}.".format(*takes_of)
        timeline = Broll(aroll=rushes / AROLL, sources=[rushes], brief=brief).run().timeline
        shown = []
        for clip in timeline.video_tracks()[1].find_clips():
            visual, length_s = clip.metadata["filmgpt"]["visual"], clip.duration().to_seconds()
            is_right = any(fnmatch(Path(clip.name).stem, each) for each in takes_of.get(visual, []))
            shown += [visual] * is_right
            right_s, total_s = right_s + is_right * length_s, total_s + length_s
            if not is_right:
                print(f"wrong: {clip.name} for {visual!r}")
        in_order += [visual for visual, _ in groupby(shown)] == list(takes_of)
    print(f"briefs with right takes of all three subjects, in order: {in_order} of {BRIEFS}")
    print(f"B-roll from a right take: {right_s:.0f} of {total_s:.0f} s")


if __name__ == "__main__":
    main()
