"""Resolve's objects as the other modules need them. Its API reports failure by a false result."""

from typing import Any, Dict, Iterator, List, Tuple

BIN = "FilmGPT"
Record = Dict[str, Any]  # crosses to or from the engine as JSON


class Failure(Exception):
    """Its message is written for the editor."""


class Cancelled(Exception):
    """The editor stopped the job."""


def must(result: Any, action: str) -> Any:
    if not result:
        raise Failure(f"Resolve could not {action}.")
    return result


def offers(owner: Any, method: str) -> bool:
    """`hasattr` is true of every name on Resolve's objects."""
    return method in dir(owner)


def bins(folder: Any, path: Tuple[str, ...] = ()) -> Iterator[Tuple[Tuple[str, ...], Any]]:
    """`folder` and every bin below it, each with the names that lead to it."""
    yield path, folder
    for child in folder.GetSubFolderList() or []:
        yield from bins(child, (*path, child.GetName()))


def own_bin(pool: Any) -> Any:
    """Resolve would add a second bin of the same name."""
    root = pool.GetRootFolder()
    found = [folder for folder in root.GetSubFolderList() or [] if folder.GetName() == BIN]
    return found[0] if found else must(pool.AddSubFolder(root, BIN), f"add the {BIN} bin")


def timeline_names(project: Any) -> List[str]:
    return [project.GetTimelineByIndex(n + 1).GetName() for n in range(int(project.GetTimelineCount()))]


def tracks(timeline: Any) -> Iterator[Tuple[str, int]]:
    for kind in ("video", "audio"):
        for number in range(1, int(timeline.GetTrackCount(kind)) + 1):
            yield kind, number


def contents(timeline: Any) -> Dict[Tuple[str, int, int, int], Any]:
    """Each item by its kind, track, start and end. Frames count from the timeline's start."""
    origin = timeline.GetStartFrame()
    return {
        (kind, number, int(item.GetStart() - origin), int(item.GetEnd() - origin)): item
        for kind, number in tracks(timeline)
        for item in timeline.GetItemListInTrack(kind, number) or []
    }
