"""Writing down what is said."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from otio_filmgpt.analysis.speech.subtitles import FORMATS
from otio_filmgpt.analysis.speech.transcript import Transcript
from otio_filmgpt.analysis.speech.writers import WRITERS, as_data, as_script, check_suffix, write_text
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import folded
from otio_filmgpt.core.options import option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import AbsolutePath
from otio_filmgpt.footage.transcripts import SpeechOptions, subtitles_beside, transcripts
from otio_filmgpt.timeline.recordings import recordings
from otio_filmgpt.timeline.write import check_not_input, keep_replaced


class Transcribe(SpeechOptions):
    """Write down what is said: a script to edit, subtitles, or each word with its time."""

    arguments = ("sources",)
    sources: list[AbsolutePath] = option(
        ..., "Video or sound files, folders, or OTIO collections or timelines.", "SOURCE", min_length=1
    )
    output: AbsolutePath | None = option(
        None, "Where to write it: .txt, .srt, .vtt or .json. Otherwise the script is printed.", "OUT"
    )

    def run(self, reporter: Reporter | None = None) -> dict[Path, Transcript]:
        reporter = reporter or Reporter()
        if self.output:
            check_suffix(self.output)
        files = [recording.file for recording in recordings(self.sources, None, reporter)]
        paths = [info.path for info in files]
        targets = self._targets(paths)
        inputs = [*self.sources, *paths, *filter(None, map(subtitles_beside, paths))]
        for target in targets:
            check_not_input(target, inputs)
        found = transcripts(files, self, reporter)
        if not any(transcript.words for transcript in found.values()):
            raise FilmGPTError(
                f"no speech was heard in {paths[0] if len(paths) == 1 else 'any of the sources'}"
            )
        for path in (path for path in paths if not found[path].words):
            reporter.warn(f"no speech was heard in {path}")
        for target, its in targets.items():
            if said := {path: found[path] for path in its if found[path].words}:
                _write(_text(said, target.suffix.lower(), headed=len(its) > 1), target, reporter)
        return found

    def printed(self, found: dict[Path, Transcript]) -> str:
        said = {path: transcript for path, transcript in found.items() if transcript.words}
        if not self.output:
            return _text(said, ".txt", headed=len(found) > 1)
        return "".join(
            f"{target}: {count} word{'s' * (count != 1)}\n"
            for target, its in self._targets(found).items()
            if (count := sum(len(found[path].words) for path in its))
        )

    def _targets(self, paths: Collection[Path]) -> dict[Path, list[Path]]:
        """Each file to write, with its recordings. Subtitles have one clock, so each gets its own."""
        if not (output := self.output):
            return {}
        if len(paths) == 1 or output.suffix.lower() not in FORMATS:
            return {output: list(paths)}
        seen, targets = Counter[str](), {}
        for path in paths:
            seen[name := folded(path.stem)] += 1
            again = f".{seen[name]}" * (seen[name] > 1)
            targets[output.with_stem(f"{output.stem}.{path.stem}{again}")] = [path]
        return targets


def _text(said: Mapping[Path, Transcript], suffix: str, headed: bool) -> str:
    if suffix == ".json":
        data = [
            {"path": str(path), "language": transcript.language, "sentences": as_data(transcript.sentences())}
            for path, transcript in said.items()
        ]
        return json.dumps(data, indent=1, ensure_ascii=False) + "\n"
    if headed:
        return "\n".join(f"# {path.name}\n{as_script(each.sentences())}" for path, each in said.items())
    (transcript,) = said.values()
    return WRITERS[suffix](transcript.sentences())


def _write(text: str, path: Path, reporter: Reporter) -> None:
    """A script is there to be edited, so one that is replaced is kept."""
    is_other = path.is_file() and path.read_bytes().splitlines() != text.encode().splitlines()
    kept = keep_replaced(path) if is_other else None
    write_text(text, path)
    if kept:
        reporter.warn(f"{path.name} was replaced. The earlier file is kept as {kept}")
