"""Progress and messages where Resolve offers no windows: a page in the browser that reloads itself."""

import html
import time
import webbrowser
from pathlib import Path

PAGE = "status.html"
_PATIENCE_S = 10  # a job that ends sooner, and well, opens no page


class Page:
    def __init__(self, title: str, home: Path) -> None:
        self._title, self._path = title, home / PAGE
        self._started_s = time.monotonic()
        self._opened = False
        self.progress("Starting")

    def progress(self, text: str) -> None:
        self._write(f"{text}\n\nTo stop, choose Workspace > Scripts > FilmGPT > Cancel.", reload=True)

    def poll(self) -> bool:
        """Whether the editor has cancelled, which a page gives no way to do."""
        if time.monotonic() - self._started_s > _PATIENCE_S:
            self._open()
        return False

    def close(self, text: str, must_be_seen: bool) -> None:
        self._write(text, reload=False)
        if must_be_seen:
            self._open()

    def _write(self, text: str, reload: bool) -> None:
        title = html.escape(self._title)
        refresh = '<meta http-equiv="refresh" content="1">' if reload else ""
        self._path.write_text(
            f'<!doctype html><meta charset="utf-8">{refresh}<title>{title}</title>'
            '<body style="font: 16px/1.5 sans-serif; max-width: 48em; margin: 3em auto">'
            f'<h1>{title}</h1><p style="white-space: pre-wrap">{html.escape(text)}</p>',
            encoding="utf-8",
            errors="replace",
        )

    def _open(self) -> None:
        if not self._opened:
            self._opened = True
            webbrowser.open(self._path.as_uri())
