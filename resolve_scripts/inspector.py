"""What a script can set on a placed item from Resolve 21.1: speed, channels, levels and transitions."""

import json
from typing import Any, Iterator, List, Tuple

from .api import Record


def adjust(part: Any, settings: Record, notes: List[str]) -> Iterator[str]:
    """Gives what is wrong with the item afterwards. A level that is refused is only noted."""
    span = part.GetStart(), part.GetEnd()
    if "speed" in settings:
        done = part.SetSpeed({"Percentage": settings["speed"], "RippleTimeline": False})
        if not done or (part.GetStart(), part.GetEnd()) != span:
            yield "should play at {:g}% for {} frames".format(settings["speed"], int(span[1] - span[0]))
    if "channels" in settings:
        rows = settings["channels"]
        layout = {1: "mono", 2: "stereo"}.get(len(rows), f"adaptive{len(rows)}")
        mapping = {"track_mapping": {"1": {"channel_idx": rows, "mute": False, "type": layout}}}
        if not part.SetSourceAudioChannelMapping(json.dumps(mapping)):
            yield "should play only channel {}".format(" and ".join(map(str, rows)))
    if "volume" in settings and not part.SetProperties({"AudioVolume": settings["volume"]}):
        notes.append("Resolve could not set the volume of every clip.")
    if "fades" in settings and not part.SetFades(settings["fades"]):
        notes.append("Resolve could not set every fade.")


def add_transitions(timeline: Any, parts: List[Tuple[Any, Any, Record]]) -> List[Tuple[int, str]]:
    """`parts` are items, each with its track and settings. Gives a doubt for each that is not as planned."""
    origin, done, doubts = timeline.GetStartFrame(), set(), []
    for track, part, settings in parts:
        for wanted in settings.get("transitions", []):
            if (track, wanted["cut"]) in done:
                continue
            done.add((track, wanted["cut"]))
            options = wanted["options"]
            cut = part.GetStart() if options["position"] == "start" else part.GetEnd()
            start, made = cut - wanted["early"], part.AddTransition(options)
            if (
                not made
                or max(abs(made.GetStart() - start), abs(made.GetDuration() - options["duration"])) > 1
            ):
                at = int(start - origin)
                doubts.append(
                    (at, "A dissolve of {} frames should start at frame {}.".format(options["duration"], at))
                )
    return doubts
