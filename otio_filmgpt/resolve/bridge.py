"""One run of a menu entry, from the editor's selection to the new timeline."""

import traceback
from functools import partial
from pathlib import Path
from typing import Any

import click

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.footage.transcripts import SpeechOptions
from otio_filmgpt.jobs import Job, catalogue
from otio_filmgpt.resolve import settings
from otio_filmgpt.resolve.channel import Call, ResolveReporter
from otio_filmgpt.resolve.entries import ENTRIES, SELF_TEST, SETTINGS
from otio_filmgpt.resolve.footage import IN_RESOLVE, chosen_clips, export_timeline, write_collection
from otio_filmgpt.resolve.installation import Installation
from otio_filmgpt.resolve.plan import deliver
from otio_filmgpt.resolve.pool import Pool
from otio_filmgpt.resolve.saving import save
from otio_filmgpt.resolve.self_test import self_test
from otio_filmgpt.resolve.words import transcribed
from otio_filmgpt.timeline.from_otio import range_s
from otio_filmgpt_resolve.engine import REINSTALL

_SHOWN_WARNINGS = 30


def serve(label: str, installation: Installation, work: Path, call: Call) -> None:
    """`work` is a folder that the script removes afterwards. The last request is always the outcome."""
    reporter, quiet = ResolveReporter(call), False
    try:
        if installation.stale_files():
            raise FilmGPTError(f"The menu does not match this version of FilmGPT. {REINSTALL}")
        if label == SETTINGS:
            text, quiet = _open_settings(installation), True
        elif label == SELF_TEST:
            text = self_test(call, work, installation.timelines, reporter)
        else:
            text, quiet = _edit(label, installation, work, call, reporter), not reporter.warnings
    except (FilmGPTError, OSError) as error:
        text = str(error)
    except Exception as error:
        traceback.print_exc()
        text = f"FilmGPT met an unexpected error: {error!r}. The details are in {installation.log}"
    warnings = [f"Warning: {warning}" for warning in reporter.warnings]
    if len(warnings) > _SHOWN_WARNINGS:
        warnings[_SHOWN_WARNINGS:] = [f"There are more in {installation.log}"]
    call("outcome", text="\n\n".join([text, *warnings]), must_be_seen=not quiet)


def _open_settings(installation: Installation) -> str:
    if not installation.settings.exists():
        settings.write(installation.settings, {})
    if click.launch(str(installation.settings)):
        raise FilmGPTError(f"No text editor opened. The settings are in {installation.settings}")
    return f"Opened {installation.settings}"


def _edit(label: str, installation: Installation, work: Path, call: Call, reporter: ResolveReporter) -> str:
    entry, pool, collection = ENTRIES[label], Pool(call), work / "footage.otio"
    given: dict[str, Any] = {entry.footage: [collection]}
    original = None
    if entry.timeline:
        given[entry.timeline] = work / "timeline.otio"
        original = export_timeline(call, pool, given[entry.timeline])
        if entry.playhead:
            if not original.playhead:
                raise FilmGPTError("Resolve gives no playhead on this page. Go to the Edit page.")
            given[entry.playhead] = original.playhead
    given["rate"] = original.rate if original else call("project_rate")
    clips = chosen_clips(pool, reporter)
    job = _job(label, given, installation.settings, call)
    if isinstance(job, SpeechOptions):
        job = job.with_transcripts(partial(transcribed, call, pool, reporter))
    write_collection(pool, clips, collection, reporter)
    reporter.status("Choosing shots")
    timeline = job.run(reporter).timeline
    timeline.name = f"{original.name} - FilmGPT" if original else f"FilmGPT {label}"
    if original and range_s(timeline.tracks)[1] * original.rate < original.frames:
        original = None  # it was shortened, so all its clips have moved and are placed anew
        for item in timeline.find_children():
            item.metadata.pop(IN_RESOLVE, None)
        reporter.warn("A shortened timeline is made anew, without the grades and effects of the first.")
    reporter.status("Making the timeline")
    file = save(timeline, installation.timelines, call, pool, reporter)
    made = deliver(timeline, call, pool, reporter, original, entry.whole_ranges, file)
    doubt = " It did not read back as planned: check the shots that have a fuchsia marker."
    return f"Made the timeline {made.name} in the FilmGPT bin.{doubt if made.doubts else ''}"


def _job(label: str, given: dict[str, Any], path: Path, call: Call) -> Job:
    """The job with its options from the dialog, shown until they are valid, or from the settings file."""
    entry, saved = ENTRIES[label], settings.read(path)
    texts, problem, can_ask = saved.get(label, {}), "", call("can_ask")
    while True:
        if can_ask:
            texts = call("ask", fields=settings.dialog_fields(entry, texts), problem=problem)
        try:
            job = catalogue()[entry.job].parse(given | settings.values(entry, texts))
        except FilmGPTError as error:
            if not can_ask:
                raise FilmGPTError(f"{error}\nMend it under [{label}] in {path}") from error
            problem = str(error)
            continue
        if can_ask:
            settings.write(path, settings.read(path) | {label: texts})
        return job
