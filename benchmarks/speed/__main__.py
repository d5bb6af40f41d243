"""The speed table: `python -m benchmarks.speed RUSHES FOLDER`. Ratios are to each group's first row."""

from collections.abc import Callable, Iterator
from pathlib import Path

import click

from benchmarks.speed.footage import H264, Format, long_gop, stage_event, stage_takes
from benchmarks.speed.library import TAKE_S, stage_library
from benchmarks.speed.runs import HEADER, Desk, Row, Run, built
from benchmarks.speed.rushes import LONG_GOP, stage_day, stage_interview, stage_rushes
from tests.support.timelines import clip, saved, timeline, track

PEER = "PySceneDetect"
ASSEMBLE = ("assemble", "--duration", 30)
_INTRA = {
    "ProRes 422 LT": Format("prores_ks", {"profile": "lt"}, pixels="yuv422p10le", loop_s=1),
    "DNxHR SQ": Format("dnxhd", {"profile": "dnxhr_sq"}, pixels="yuv422p", loop_s=1),
    "all-intra H.264": Format("libx264", long_gop(100, 1), loop_s=1),
}
_HEVC = {"preset": "ultrafast", "g": "25", "b": "60M", "x265-params": "log-level=error"}
_HEAVY = {
    "10-bit 4K HEVC": Format("libx265", _HEVC, (3840, 2160), "yuv420p10le", loop_s=2),
    "1080p at 120 fps": Format("libx264", long_gop(50, 120), rate=120, loop_s=2),
}


def real(root: Path, minutes: int, rushes: Path) -> Iterator[Row]:
    """Each job from an empty cache."""
    takes, desk = built(root / "long-GOP", stage_rushes, rushes, LONG_GOP), Desk(root / "desk")
    folder = built(root / f"{minutes} minutes", stage_day, takes, minutes)
    peer, other, talk = desk.peer(folder), desk.folder / "other.otio", takes / "talk_book_intro.mp4"
    so_far = saved(timeline(track(clip("own", 0, 75, folder / "kit_10_0.mp4"))), desk.folder / "so_far.otio")
    slots = saved(timeline(track(*(clip("filmgpt", 0, 75) for _ in range(2)))), desk.folder / "slots.otio")
    link = ("-i", slots, "-m", "filmgpt", "-M", f"footage={folder}", "-o", other)
    brief, query = ("--brief", "bottles on a table, then hikers"), ("--shots", 1, "--query", "hikers")
    yield Row(f"**{PEER} on {minutes} minutes of real takes**", peer, peer)
    yield Row(
        "The first `search` of all, of one short take", desk.filmgpt("search", "a bee", takes / "kit_10.mp4")
    )
    rows: list[tuple[str, Callable[[], Run], float]] = [
        ("`trim`", lambda: desk.job("trim", folder), 0.4),
        ("`suggest`", lambda: desk.job("suggest", so_far, folder), 0.2),
        ("The linker, with two slots", lambda: desk.otioconvert(*link), 0.2),
        ("`broll`", lambda: desk.job("broll", talk, folder, *brief), 0.33),
        ("`assemble --shots 1 --query`", lambda: desk.job("assemble", folder, *query), 0.33),
        ("`search`", lambda: desk.filmgpt("search", "a butterfly", folder), 0.33),
    ]
    for work, run, target in rows:
        desk.forget_footage()
        yield Row(work, run(), peer, target)
    yield Row("Then `search` for other words", desk.filmgpt("search", "a chair", folder), peer)
    desk.forget_footage()
    yield Row("`assemble --duration 30`", desk.job(*ASSEMBLE, folder), peer, 0.12)
    yield Row("Then the same again", desk.job(*ASSEMBLE, folder), peer)
    yield Row("Then with another seed", desk.job(*ASSEMBLE, folder, "--seed", 7), peer)


def intra(root: Path, _minutes: int, _rushes: Path) -> Iterator[Row]:
    """The pictures are drawn, since the same frames are decoded whatever they show."""
    folder, desk = built(root / "all-intra", stage_takes, _INTRA["ProRes 422 LT"], 2, 65), Desk(root / "desk")
    yield Row(f"**{PEER} on 130 s of ProRes 422 LT**", peer := desk.peer(folder), peer)
    yield Row("`trim`", desk.job("trim", folder), peer, 0.4)


def talk(root: Path, minutes: int, rushes: Path) -> Iterator[Row]:
    """The picture is a loop, so the peer scans a tenth of it, and its time is multiplied by ten."""
    loop = built(root / "long-GOP", stage_rushes, rushes, LONG_GOP) / "talk_book_intro.mp4"
    folder, desk = built(root / "interview", stage_interview, loop, minutes * 2), Desk(root / "desk")
    tenth = desk.peer(folder / "tenth.mp4")
    peer = Run(10 * tenth.seconds, 10 * (tenth.cpu_s or 0), tenth.memory_mb)
    yield Row(f"**{PEER} on an interview of {minutes * 2} minutes**", peer, peer)
    desk.job("transcribe", loop, output=desk.folder / "talk.txt")  # converts the model
    yield Row("`roughcut`, with transcription", desk.job("roughcut", folder / "whole.mp4"), peer, 0.35)
    yield Row("Then `--duration 300`", desk.job("roughcut", folder / "whole.mp4", "--duration", 300), peer)


def cameras(root: Path, minutes: int, _rushes: Path) -> Iterator[Row]:
    folder, desk = built(root / "event", stage_event, minutes * 20) / "cameras", Desk(root / "desk")
    yield Row(f"**{PEER} on three drawn cameras, {minutes} minutes in all**", peer := desk.peer(folder), peer)
    yield Row("`multicam` by lips", desk.job("multicam", folder, "--follow", "picture"), peer, 0.5)
    desk.forget()
    yield Row("`multicam` with microphones", desk.job("multicam", folder), peer, 0.33)
    yield Row("Then the same again", desk.job("multicam", folder), peer)


def library(root: Path, _minutes: int, _rushes: Path) -> Iterator[Row]:
    """Ten minutes should be cut in under 30 s and 1 GB."""
    folder = built(root / "five hours", stage_library, 5 * 3600 // TAKE_S)
    desk, cards, other = Desk(folder, kept=True), folder / "footage", folder / "other.otio"
    long_cut = desk.job("assemble", cards, "--duration", 600)
    yield Row("**Five indexed hours in 500 files:** `assemble --duration 600`", long_cut)
    yield Row("`assemble --duration 30`", desk.job(*ASSEMBLE, cards))
    yield Row("`suggest`", desk.job("suggest", desk.cut, cards, output=other))
    yield Row("`trim`", desk.job("trim", cards, output=other))


def indexed(root: Path, minutes: int, _rushes: Path) -> Iterator[Row]:
    event, desk = built(root / "event", stage_event, minutes * 20), Desk(root / "desk")
    folder, peer = event / "cameras", desk.peer(event / "cameras")
    yield Row(f"**{PEER} on three drawn cameras, {minutes} minutes in all**", peer, peer)
    yield Row("`index` with 720p proxies", desk.filmgpt("index", event / "with_proxies"), peer, 0.33)
    desk.forget()
    yield Row("`index`", desk.filmgpt("index", folder), peer, 0.9)
    for job in ("assemble", "trim", "stringouts", "multicam"):
        yield Row(f"Then `{job}`", desk.job(job, folder), peer, 0.02)


def formats(root: Path, minutes: int, _rushes: Path) -> Iterator[Row]:
    """A fifteenth as much intra-only footage, and a thirtieth as much of the heavy kinds."""
    for name, form in (_INTRA | _HEAVY).items():
        seconds = minutes * (2 if name in _INTRA else 1)
        folder, desk = built(root / name, stage_takes, form, 2, seconds), Desk(root / "desk")
        peer = desk.peer(folder)
        yield Row(f"**{PEER} on {2 * seconds} s of {name}**", peer, peer)
        yield Row("`index`", desk.filmgpt("index", folder), peer, 0.33 if name in _INTRA else 0.9)
        yield Row("Then `trim`", desk.job("trim", folder), peer)


def interfaces(root: Path, _minutes: int, _rushes: Path) -> Iterator[Row]:
    folder, desk = built(root / "small", stage_takes, H264, 4, 8), Desk(root / "desk")
    peer, job, other = desk.peer(folder), desk.folder / "job.filmgpt", desk.folder / "other.otio"
    job.write_text(f"job: assemble\nshots: 6\nsources: {folder}\n")
    call = f"import otio_filmgpt; otio_filmgpt.Assemble(sources=[{str(folder)!r}], shots=6).run()"
    link = ("-m", "filmgpt", "-M", f"footage={folder}")
    six, files = ("assemble", folder, "--shots", 6), sorted(folder.glob("*.mov"))
    extras = ("--report", desk.folder / "a.html", "--preview", desk.folder / "a.mp4")
    rows: dict[str, Callable[[], Run]] = {
        "`assemble --shots 6`, empty cache": lambda: desk.job(*six),
        "The same again": lambda: desk.job(*six),
        "The same from Python": lambda: desk.python("-c", call),
        "The same through `otioconvert`": lambda: desk.otioconvert("-i", job, "-o", other),
        "The same with `--report` and `--preview`": lambda: desk.job(*six, *extras),
        "Resolve's Assemble entry": lambda: desk.resolve("Assemble", files),
        "`trim`": lambda: desk.job("trim", folder, output=other),
        "`stringouts`": lambda: desk.job("stringouts", folder, output=other),
        "`suggest`": lambda: desk.job("suggest", desk.cut, folder, output=other),
        "`order`": lambda: desk.job("order", desk.cut, output=other),
        "`multicam --sync start`": lambda: desk.job("multicam", folder, "--sync", "start", output=other),
        "The media linker": lambda: desk.otioconvert("-i", desk.cut, *link, "-o", other),
        "`search`, converting the model": lambda: desk.filmgpt("search", "a drawing", folder),
        "`search` again": lambda: desk.filmgpt("search", "a cartoon", folder),
        "`broll`": lambda: desk.job(
            "broll", files[0], *files[1:], "--brief", "coloured shapes", output=other
        ),
    }
    yield Row(f"**{PEER} on four 1080p takes of 8 s**", peer, peer)
    yield from (Row(work, run(), peer) for work, run in rows.items())


def scale(root: Path, minutes: int, _rushes: Path) -> Iterator[Row]:
    files = minutes * 500 // 3
    folder = built(root / "library", stage_library, files)
    desk, cards = Desk(folder, kept=True), sorted((folder / "footage").iterdir())
    hours, other = files * TAKE_S / 3600, folder / "other.otio"
    for name, job in (("assemble", ASSEMBLE), ("suggest", ("suggest", desk.cut)), ("trim", ("trim",))):
        output = desk.cut if name == "assemble" else other
        large = desk.job(*job, *cards, output=output)
        small = desk.job(*job, *cards[: max(1, len(cards) // 10)], output=output)
        yield Row(f"**`{name}` over {hours / 10:g} indexed hours in {files // 10:,} files**", small, small)
        yield Row(f"Over {hours:g} hours in {files:,} files", large, small, 10)


def paper(_root: Path, _minutes: int, _rushes: Path) -> Iterator[Row]:
    from benchmarks.speed.paper import rows

    for (work, ours_s, baseline_s), target in zip(rows(), (1 / 20, 1 / 2), strict=False):
        yield Row(f"**{work}: eager torch**", Run(baseline_s), Run(baseline_s))
        yield Row("Ours", Run(ours_s), Run(baseline_s), target)


USUAL = (real, intra, talk, cameras, library)
GROUPS = {group.__name__: group for group in (*USUAL, indexed, formats, interfaces, scale, paper)}


@click.command()
@click.argument("rushes", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--minutes", default=30, show_default=True, help="Of footage. The interview has twice as many.")
@click.option(
    "--only", multiple=True, type=click.Choice(list(GROUPS)), help="These groups, and not the first five."
)
def main(rushes: Path, folder: Path, minutes: int, only: tuple[str, ...]) -> None:
    """FOLDER keeps the footage for later runs, and needs 25 GB, or 35 for every group."""
    click.echo(HEADER)
    for name in only or [group.__name__ for group in USUAL]:
        for row in GROUPS[name](folder, minutes, rushes):
            click.echo(row)


if __name__ == "__main__":
    main()
