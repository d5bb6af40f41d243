"""Each shot's first, middle and last frame: `python -m benchmarks.contact_sheet cut.otio sheet.png`."""

from pathlib import Path

import click
import opentimelineio as otio
from PIL import Image, ImageDraw

from otio_filmgpt.media.frames import read_frames
from otio_filmgpt.media.probe import probe

CELL_PX, LABEL_PX, COLUMNS = (128, 80), 24, 4


def contact_sheet(timeline: otio.schema.Timeline) -> Image.Image:
    clips = list(timeline.video_tracks()[0].find_clips())
    width, height = 3 * CELL_PX[0] + 8, CELL_PX[1] + LABEL_PX
    sheet = Image.new("RGB", (COLUMNS * width, -(-len(clips) // COLUMNS) * height))
    for number, clip in enumerate(clips):
        info, span = probe(Path(clip.media_reference.target_url)), clip.source_range
        first = round(span.start_time.value) - info.timecode_frame
        last = first + max(0, round(span.duration.value_rescaled_to(float(info.rate))) - 1)
        left, top = number % COLUMNS * width, number // COLUMNS * height
        for column, frame in enumerate(read_frames(info, [first, (first + last) // 2, last], CELL_PX[0])):
            picture = Image.fromarray(frame)
            picture.thumbnail(CELL_PX)
            sheet.paste(picture, (left + column * CELL_PX[0], top + LABEL_PX))
        opening = ", ".join(clip.metadata.get("filmgpt", {}).get("opening", {}).values())
        start_s, length_s = float(first / info.rate), span.duration.to_seconds()
        label = f"{number + 1}. {clip.name} at {start_s:.1f} s for {length_s:.1f} s"
        ImageDraw.Draw(sheet).multiline_text((left, top), f"{label}\n{opening}", spacing=1)
    return sheet


@click.command()
@click.argument("timeline")
@click.argument("picture")
def main(timeline: str, picture: str) -> None:
    contact_sheet(otio.adapters.read_from_file(timeline)).save(picture)


if __name__ == "__main__":
    main()
