"""What `roughcut --query` keeps of an interview on many subjects. Subtitles stand in for Whisper."""

import re
from collections import Counter
from pathlib import Path

import click
import yaml

from benchmarks.quality.roughcut import TEXTS, kept_spans
from otio_filmgpt import FilmGPTError, Roughcut
from tests.support.timelines import Quiet
from tests.support.voices import talk

QUERIES = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--split", type=click.Choice(list(QUERIES)), default="test")
def main(folder: Path, split: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    spoken = talk(re.split(r"(?<=[.?]) ", " ".join(TEXTS[split]["talks"])))
    path = spoken.write(folder / f"subjects_{split}.wav", subtitles=True)
    for exact_words in (False, True):
        counts = Counter[str]()
        for query, signs in QUERIES[split].items():
            job = Roughcut(sources=[path], query=query, exact_words=exact_words, levels=False)
            try:
                spans_s = kept_spans(job.run(Quiet()).timeline)
            except FilmGPTError as error:
                if not str(error).startswith("query: nobody"):
                    raise
                spans_s = []
            wanted = {each for each in spoken.utterances if any(sign in each.text for sign in signs)}
            kept = {
                e for e in spoken.utterances if any(a < (e.start_s + e.end_s) / 2 < b for a, b in spans_s)
            }
            if wanted:
                counts.update(queries=1, met=bool(kept & wanted), wanted=len(wanted), kept=len(kept))
                counts["right"] += len(kept & wanted)
            else:
                counts.update(absent=1, refused=not kept)
        click.echo(
            f"{'words' if exact_words else 'meaning'}: queries met {counts['met']}/{counts['queries']}; "
            f"wanted sentences kept {counts['right']}/{counts['wanted']}, among {counts['kept']}; "
            f"absent subjects refused {counts['refused']}/{counts['absent']}"
        )


if __name__ == "__main__":
    main()
