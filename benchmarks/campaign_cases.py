"""Each kind of case in the campaign. One returns what became of it, or raises `Failure`."""

import random
import re
import shutil
import signal
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path

import opentimelineio as otio

from benchmarks.campaign_files import MEDIA, SONGS, damaged, write_media, write_song
from benchmarks.campaign_oracle import check_left_out, check_playable, decoded
from benchmarks.campaign_runs import Ending, Failure, Work, command, run, signalled_at_write, warm
from otio_filmgpt.core.checksums import write_checksums
from otio_filmgpt.footage import index
from otio_filmgpt.model.folder import BUNDLED, Model
from otio_filmgpt.search import shortlist
from otio_filmgpt.timeline.token_file import read_token_file

TIMELINES = ("cut.otio", "cut.edl", "cut.xml", "cut.aaf", "cut.otioz")
_EDIT = "out/edit.otio"
_JOB = """\
job: assemble
sources: [footage]
duration: 0:04
rate: 23.976
pace: fast
min-shot: 0.5
seed: 3
exclude:
  - name: Z*
"""

Outputs = dict[str, bytes]


def _assemble(*more: object, source: str = "footage") -> Work:
    return command("assemble", source, "-o", _EDIT, "--shots", 3, "--pace", 1, *more)


def _in_part(work: Work) -> Work:
    """Read this small shoot as a large one is read: a glance at all of it, then chosen stretches."""

    def changed() -> None:
        index.SMALL_COST_S = 0
        shortlist._RATIO, shortlist._LEAST_S, shortlist._WINDOW_S = 0, 5, 3
        work()

    return changed


_JOBS: dict[str, Work] = {
    "assemble": _assemble(),
    "assemble in part": _in_part(_assemble()),
    "side files": _assemble("--report", "out/edit.html", "--preview", "out/edit.mp4"),
    "trim": command("trim", "footage", "-o", "out/edit.edl"),
    "selects": command("trim", "footage", "-o", _EDIT),
    "bundle out": command("assemble", "footage", "-o", "out/edit.otioz", "--shots", 2),
    "bundle in": command("trim", "made/cut.otioz", "-o", "out/edit.xml"),
    "multicam": command("multicam", "footage/a.mp4", "footage/b.mp4", "--sync", "start", "-o", _EDIT),
    "run": command("run", "job.filmgpt", "-o", _EDIT),
}
# For each folder of the cache, the jobs that read it.
_READERS = {
    "takes": ("assemble", "assemble in part"),
    "media": ("assemble", "multicam"),
    "heard": ("multicam",),
    "bundles": ("bundle in",),
    "runs": ("run",),
}


class Campaign:
    """Every case runs in the same folder, so that right outputs are equal byte for byte."""

    def __init__(self, folder: Path) -> None:
        warm()
        self.folder, self.note = folder.resolve(), ""
        self._clean, self._made = cache(self._run_clean), cache(self._make)
        takes = [self.folder / "footage" / name for name in ("a.mp4", "b.mp4")]
        self._known = {write_media(path, "h264.mp4", n): decoded(path) for n, path in enumerate(takes)}
        (self.folder / "job.filmgpt").write_text(_JOB)
        self._made("cut.otioz")

    def kill(self, rng: random.Random) -> str:
        job = rng.choices(list(_JOBS), [4, 4, 4, 2, 0, 2, 2, 2, 1])[0]
        sent = rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
        right, clean = self._clean(job)
        earlier = min(right)
        old = right[earlier] + b"\n"  # still a timeline, but not the one that the job writes
        by_clock, has_earlier, share = job == "run" or rng.random() < 0.5, rng.random() < 0.3, rng.random()
        # A report would show the warning that it was replaced, and `run` leaves an edit by hand alone.
        has_earlier &= job not in ("side files", "run")
        writes = int(re.findall(r"writes: (\d+)", clean.said)[-1])
        self.note = f"{job}, {sent.name} at {share:.2f} of its {'time' if by_clock else 'writes'}"
        for attempt in range(12):  # a run that finishes first is not a kill, so it is tried again, earlier
            self._reset()
            if has_earlier:
                (self.folder / "out" / earlier).write_bytes(old)
            if by_clock:
                ending = run(_JOBS[job], self.folder, (share * clean.wall_s * 0.7**attempt, sent))
            else:
                number = 1 + int(share * writes * 0.9**attempt)
                ending = run(signalled_at_write(_JOBS[job], number, sent), self.folder)
            if ending.status:
                break
        ending.check(*((1, 130) if sent == signal.SIGINT else (-sent,)))
        left = self._outputs()
        if wrong := [name for name, data in left.items() if data not in (right.get(name), old)]:
            raise Failure(f"it left a wrong {wrong[0]}")
        self._same(job, run(_JOBS[job], self.folder))
        if drafts := [path for path in self.folder.glob("out/.*/*") if path.name != ".lock"]:
            raise Failure(f"the next run left {drafts[0]}")
        if has_earlier and old not in map(Path.read_bytes, self.folder.glob("cache/replaced/*/edit.*")):
            raise Failure("the earlier output was lost")
        return "some output, and right" if set(left.values()) - {old} else "no output"

    def media(self, rng: random.Random) -> str:
        name, job = rng.choice(list(MEDIA)), rng.choice(["assemble", "assemble in part", "selects"])
        self._clean(job)
        data = self._damaged(name, rng)
        self._reset(warmed_by=job)
        (path := self.folder / "footage" / f"c_{name}").write_bytes(data)
        try:
            ending = run(_JOBS[job], self.folder).check(0)
            outputs = self._outputs()
            if f"skipped {path}" in ending.said:
                self._same(job, ending)
            shown = check_playable(self.folder / _EDIT, self._known)
            is_in_part = check_left_out(self._edit(), path, ending.said)
            is_missed = f"skipped {path}" not in ending.said and not is_in_part and decoded(path).faults_s
            if rng.random() < 0.25:
                run(_JOBS[job], self.folder).check(0)
                if self._outputs() != outputs:
                    raise Failure("the edit is another once the file is cached")
        finally:
            path.unlink()
        if f"skipped {path}" in ending.said:
            return "named and skipped"
        if is_missed:
            return "damage missed, but outside the edit"
        if not any(clip.media_reference.target_url == str(path) for clip in self._edit().find_clips()):
            return "a stretch named, and the take not chosen" if is_in_part else "not chosen"
        used = "a stretch named, and the rest used" if is_in_part else "used"
        whole = [*self._known.values(), decoded(self.folder / "made" / name)]
        if shown <= {checksum for media in whole for _, checksum in media.pictures}:
            return f"{used}, on unharmed pictures"
        return f"{used}, on changed pictures that FFmpeg decodes without complaint"

    def song(self, rng: random.Random) -> str:
        name = rng.choice(list(SONGS))
        data = self._damaged(name, rng)
        self._reset(warmed_by="assemble")
        (self.folder / name).write_bytes(data)
        return self._judged(command("assemble", "footage", "-o", _EDIT, "--music", name, "--duration", 4))

    def timeline(self, rng: random.Random) -> str:
        name = rng.choice([*TIMELINES, "cut.fgtokens"])
        data, path = self._damaged(name, rng), self.folder / name
        self._reset(warmed_by="assemble")
        path.write_bytes(data)
        if name == "cut.fgtokens":
            ending = run(lambda: read_token_file(path, Model()), self.folder).check()
            return "refused" if ending.status else "still valid"
        jobs = [  # each with the shots that it chooses. The others are the timeline's, whatever that now says
            (_assemble(source=name), slice(None)),
            (_assemble("--after", name), slice(-3, None)),
            (command("order", name, "-o", _EDIT), slice(0)),
        ]
        return self._judged(*rng.choice(jobs))

    def job_file(self, rng: random.Random) -> str:
        data = self._damaged("job.filmgpt", rng)
        self._reset(warmed_by="assemble")
        (self.folder / "typed.filmgpt").write_bytes(data)
        return self._judged(
            lambda: otio.adapters.write_to_file(otio.adapters.read_from_file("typed.filmgpt"), _EDIT)
        )

    def model(self, rng: random.Random) -> str:
        names = sorted(p.name for p in self._model.iterdir() if p.is_file() and p.suffix != ".safetensors")
        path = self._model / rng.choice([*names, *["model.yaml"] * 4])
        self._reset(warmed_by="assemble")
        whole = path.read_bytes()
        data, way = damaged(whole, rng, is_text=path.suffix != ".onnx")
        self.note = f"{path.name}, {way}"
        path.write_bytes(data)
        try:
            outcome = self._judged(_assemble("--model", self._model))
        finally:
            path.write_bytes(whole)
        if outcome != "refused" and path.suffix == ".onnx":
            raise Failure("a damaged graph was used")
        return outcome

    def cache_entry(self, rng: random.Random) -> str:
        kind = rng.choices(list(_READERS), [8, 6, 4, 4, 1])[0]
        job = rng.choice(_READERS[kind])
        self._reset(warmed_by=job)
        entries = sorted(filter(Path.is_file, (self.folder / "cache" / kind).rglob("*")))
        entry = rng.choice(entries)
        data, way = damaged(entry.read_bytes(), rng, is_text=kind in ("media", "runs"))
        if len(entries) > 1 and rng.random() < 0.1:
            data, way = rng.choice([each for each in entries if each != entry]).read_bytes(), "another's"
        self.note = f"{kind} for {job}, {way}"
        entry.write_bytes(data)
        self._same(job, run(_JOBS[job], self.folder))
        return "the same edit"

    def _judged(self, work: Work, chosen: slice = slice(None)) -> str:
        """Damage to text may leave a valid file that says something else. Its edit must still play."""
        if run(work, self.folder).check().status:
            if self._outputs():
                raise Failure("it failed, yet wrote an output")
            return "refused"
        check_playable(self.folder / _EDIT, self._known, chosen)
        return "still valid"

    def _same(self, job: str, ending: Ending) -> None:
        ending.check(0)
        if self._outputs() != self._clean(job)[0]:
            raise Failure(f"its output differs from a clean run's: {ending.said[-500:]}")

    def _edit(self) -> otio.schema.Timeline:
        return otio.core.deserialize_json_from_file(str(self.folder / _EDIT))

    def _outputs(self) -> Outputs:
        return {path.name: path.read_bytes() for path in sorted(self.folder.glob("out/[!.]*"))}

    def _reset(self, warmed_by: str | None = None) -> None:
        if warmed_by:
            self._clean(warmed_by)
        for name in ("out", "cache"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        (self.folder / "out").mkdir()
        if warmed_by:
            shutil.copytree(self.folder / "caches" / warmed_by, self.folder / "cache")

    def _run_clean(self, job: str) -> tuple[Outputs, Ending]:
        self._reset()
        ending = run(signalled_at_write(_JOBS[job], 0, signal.SIGKILL), self.folder).check(0)
        shutil.copytree(self.folder / "cache", self.folder / "caches" / job)
        return self._outputs(), ending

    def _damaged(self, name: str, rng: random.Random) -> bytes:
        is_text = name.endswith((".otio", ".edl", ".xml", ".fgtokens", ".filmgpt"))
        data, way = damaged(self._made(name), rng, is_text)
        self.note = f"{name}, {way}"
        return data

    def _make(self, name: str) -> bytes:
        path = self.folder / "made" / name
        if name in MEDIA:
            return write_media(path, name, 2).read_bytes()
        if name in SONGS:
            return write_song(path).read_bytes()
        if name == "job.filmgpt":
            return _JOB.encode()
        self._reset(warmed_by="assemble")
        if name in TIMELINES:
            run(command("assemble", "footage", "-o", path, "--shots", 2, "--pace", 1), self.folder).check(0)
        else:
            cut = otio.adapters.read_from_string(self._made("cut.otio").decode())
            run(lambda: otio.adapters.write_to_file(cut, str(path)), self.folder).check(0)
        return path.read_bytes()

    @cached_property
    def _model(self) -> Path:
        """As `filmgpt export -o` leaves the bundled one, which would need torch."""
        folder = shutil.copytree(BUNDLED, self.folder / "model", ignore=shutil.ignore_patterns("__*"))
        write_checksums(list(folder.glob("*.onnx")))
        return folder


Case = Callable[[Campaign, random.Random], str]
