"""What a menu entry runs."""

import traceback
import uuid
from pathlib import Path
from typing import Any, List

from . import engine
from .api import Cancelled, Failure
from .host import Host
from .page import Page
from .windows import Windows, has_windows

CANCEL = "Cancel"
SIGNAL = "cancel"  # each entry has a process of its own, so Cancel tells the others by this file


def run(entry: str, home_folder: str, resolve: Any, fusion: Any, bmd: Any) -> None:
    """`home_folder` holds these modules, the settings and the log. The rest are Resolve's globals."""
    home, title = Path(home_folder), f"FilmGPT: {entry}"
    signal = home / SIGNAL
    if entry == CANCEL:
        signal.write_text(uuid.uuid4().hex)
        return
    display: Any = Windows(title, fusion, bmd) if has_windows(resolve) else Page(title, home)
    footnotes: List[str] = []  # said however the run ends
    try:
        signal.touch()
        earlier = signal.read_text()
        with Host(resolve) as host:
            answers = {name: getattr(host, name) for name in dir(host) if not name.startswith("_")}
            answers.update(progress=display.progress, can_ask=lambda: isinstance(display, Windows))
            answers.update(ask=lambda **dialog: display.ask(**dialog))
            answers.update(footnote=lambda text: footnotes.append(text))
            outcome = engine.serve(
                home, entry, answers, lambda: display.poll() or signal.read_text() != earlier
            )
        text, must_be_seen = outcome["text"], outcome["must_be_seen"]
    except Cancelled:
        text, must_be_seen = "Cancelled.", False
    except Failure as failure:
        text, must_be_seen = str(failure), True
    except Exception:  # Resolve would show it only in the Console, which is usually closed
        text, must_be_seen = f"FilmGPT met an unexpected error.\n\n{traceback.format_exc()}", True
    text = "\n\n".join([text, *footnotes])
    # The Console's encoding is unknown.
    print(f"{title}: {text}".encode("ascii", "backslashreplace").decode())
    display.close(text, must_be_seen)
