"""`filmgpt run`: many job files, or one template over many episodes, with nobody watching."""

import json
import os
import queue
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from otio_filmgpt.cli.run.job_file import JOB_SUFFIX, load_job
from otio_filmgpt.cli.run.paths import PathMap, map_text
from otio_filmgpt.cli.run.record import results_of
from otio_filmgpt.cli.run.worker import INTERRUPTION, Outcome, Worker, failure
from otio_filmgpt.core.errors import INTERRUPTED, FilmGPTError
from otio_filmgpt.core.files import absolute, atomic, folded
from otio_filmgpt.jobs import Job
from otio_filmgpt.report.side_files import check_side_file, writing

ALL_FAILED, SOME_FAILED = 1, 3  # click takes 2 for a mistake on the command line
_EPISODE = "{episode}"


@dataclass
class _Task:
    file: Path
    episode: Path | None
    job: Job | None = None
    outcome: Outcome | None = None

    def row(self) -> Outcome:
        output = self.job and self.job.output
        named = {"job": self.file, "episode": self.episode, "output": output}
        outcome = self.outcome or failure(INTERRUPTION)
        return {name: path and str(path) for name, path in named.items()} | outcome


def _read_maps(_context: click.Context, _parameter: click.Parameter, typed: Sequence[str]) -> list[PathMap]:
    pairs = [text.partition("=")[::2] for text in typed]
    if not all(map(all, pairs)):
        raise click.BadParameter("write it like /Volumes/show=/mnt/show")
    return [PathMap(*pair) for pair in pairs]


@click.command()
@click.argument("paths", nargs=-1, required=True, type=Path, metavar="JOB.filmgpt... [EPISODE_FOLDER]...")
@click.option("-o", "--output", metavar="OUT", help=f"In place of the job's own. It may hold {_EPISODE}.")
@click.option(
    "-j", "--jobs", "workers", default=1, type=click.IntRange(1), metavar="N", help="Run N at once."
)
@click.option(
    "--path-map",
    "maps",
    multiple=True,
    callback=_read_maps,
    metavar="FROM=TO",
    help="Read a job's paths under FROM from TO. If FROM is here, write TO in the timelines instead.",
)
@click.option("--force", is_flag=True, help="Also run jobs that are up to date, or edited by hand.")
@click.option(
    "--summary", type=click.Path(dir_okay=False, path_type=Path), help="Also write the summary here."
)
def run(
    paths: Sequence[Path],
    output: str | None,
    workers: int,
    maps: list[PathMap],
    force: bool,
    summary: Path | None,
) -> None:
    """Run job files, and print a summary as JSON. A job that is up to date is skipped.

    With episode folders, each job file is a template that runs once in each of them: its relative paths count
    from the episode, and {episode} stands for the folder's name. Folders alone are searched for job files.

    Exits with 0 if no job failed, 1 if all did, 3 if some did, and 2 for a mistake on the command line.
    """
    if summary:
        check_side_file(summary.absolute(), "summary", (), _is_summary)
    tasks = _tasks([absolute(path) for path in paths])
    writers: dict[str, _Task] = {}
    for task in tasks:
        try:
            task.job = _load(task, output, maps)
            for result in results_of(task.job):
                if (other := writers.setdefault(folded(os.path.realpath(result)), task)) is not task:
                    raise FilmGPTError(f"{result} is already the result of {other.episode or other.file}")
        except FilmGPTError as error:
            task.outcome = failure(str(error))
    finished = _run_all(tasks, workers, maps, force)
    rows = [task.row() for task in tasks]
    counts = {
        status: sum(row["status"] == status for row in rows) for status in ("done", "skipped", "failed")
    }
    text = json.dumps(counts | {"jobs": rows}, indent=2)
    click.echo(text)
    if summary:
        with writing(summary), atomic(summary) as draft:
            draft.write_text(text + "\n")
    if counts["failed"]:
        raise SystemExit(
            INTERRUPTED if not finished else ALL_FAILED if counts["failed"] == len(rows) else SOME_FAILED
        )


def _is_summary(path: Path) -> bool:
    """An empty file counts, since a script may have made one for us to fill."""
    with path.open("rb") as file:
        head = file.read(32)
    return not head or head.split()[:2] == [b"{", b'"done":']


def _tasks(paths: list[Path]) -> list[_Task]:
    """A path that is not there is a task that fails, so that the others still run."""
    paths = list(dict.fromkeys(paths))
    folders = [path for path in paths if path.is_dir() or not (path.exists() or path.suffix)]
    if files := [path for path in paths if path not in folders]:
        episodes: Sequence[Path | None] = folders or [None]
        return [_Task(file, episode) for episode in episodes for file in files]
    tasks = []
    for folder in folders:
        if not (found := sorted(folder.rglob(f"[!.]*{JOB_SUFFIX}"))):
            raise click.UsageError(f"there is no {JOB_SUFFIX} file in {folder}, and no template was given")
        tasks += [_Task(file, None) for file in found]
    return tasks


def _load(task: _Task, output: str | None, maps: list[PathMap]) -> Job:
    folder = task.episode or task.file.parent
    if task.episode and not folder.is_dir():
        raise FilmGPTError(f"there is no folder {folder}")

    def rewritten(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(rewritten, value))
        if isinstance(value, dict):
            return {key: rewritten(item) for key, item in value.items()}
        if isinstance(value, str):
            return map_text(value.replace(_EPISODE, folder.resolve().name), maps)
        return value

    changes = {"output": str(Path(output).expanduser().absolute())} if output else {}
    job = load_job(task.file, changes, folder=folder, rewrite=rewritten)
    return job if job.output else job.model_copy(update={"output": folder / f"{task.file.stem}.otio"})


def _run_all(tasks: list[_Task], count: int, maps: list[PathMap], force: bool) -> bool:
    """Gives each task its outcome, in the order given. False if the user interrupted."""
    idle: queue.LifoQueue[Worker] = queue.LifoQueue()
    workers = [Worker(maps, force) for _ in range(min(count, len(tasks)))]
    for worker in workers:
        idle.put(worker)

    def work(task: _Task) -> None:
        if task.outcome is None and task.job:
            worker, start_s = idle.get(), time.monotonic()
            try:
                task.outcome = worker.run(task.job) | {"elapsed_s": round(time.monotonic() - start_s, 2)}
            finally:
                idle.put(worker)
        row = task.row()
        lines = [": ".join(filter(None, [row["status"], row["episode"] or row["job"], row.get("error")]))]
        click.echo("\n  warning: ".join(lines + row.get("warnings", [])), err=True)

    pool = ThreadPoolExecutor(len(workers))
    try:
        list(pool.map(work, tasks))
    except KeyboardInterrupt:
        for worker in workers:
            worker.stop()
        return False
    finally:
        pool.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()
    return True
