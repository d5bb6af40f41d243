"""UIManager windows. A label renders markup, so only our own words go in one."""

from typing import Any, List, Optional

from .api import Cancelled, Record

_ROWS_PER_COLUMN = 12
_COLUMN_PX, _ROW_PX = 460, 34


def has_windows(resolve: Any) -> bool:
    """From 19.1, asking the free edition for UIManager opens an advertisement that fails later calls."""
    return resolve.GetProductName().endswith("Studio") or tuple(resolve.GetVersion()[:2]) < (19, 1)


class Windows:
    def __init__(self, title: str, fusion: Any, bmd: Any) -> None:
        self._title, self._ui = title, fusion.UIManager
        self._dispatcher = bmd.UIDispatcher(self._ui)
        self._progress: Optional[Any] = None

    def ask(self, fields: List[Record], problem: str) -> Record:
        """The text of each field, as the editor left it."""
        ui = self._ui
        rows = [
            ui.HGroup(
                {"Weight": 0},
                [
                    ui.Label({"Text": field["label"], "Weight": 0, "MinimumSize": [130, 0]}),
                    self._control(field),
                ],
            )
            for field in fields
        ]
        columns = [
            ui.VGroup({}, rows[n : n + _ROWS_PER_COLUMN]) for n in range(0, len(rows), _ROWS_PER_COLUMN)
        ]
        buttons = [ui.Button({"ID": "Cancel", "Text": "Cancel"}), ui.Button({"ID": "OK", "Text": "Run"})]
        parts = [ui.HGroup({}, columns), *([self._text(problem)] if problem else [])]
        height_px = _ROW_PX * (min(len(rows), _ROWS_PER_COLUMN) + 2 + 2 * bool(problem))
        window = self._open("Options", [*parts, ui.HGroup({"Weight": 0}, buttons)], len(columns), height_px)
        controls = window.GetItems()
        for field in fields:
            if field["kind"] == "choice":
                controls[field["name"]].AddItems(field["choices"])
                controls[field["name"]].CurrentIndex = field["choices"].index(field["text"])
        if self._wait(window, "Options", ["OK", "Cancel"]) != "OK":
            raise Cancelled
        return {field["name"]: _read(controls[field["name"]], field["kind"]) for field in fields}

    def progress(self, text: str) -> None:
        if self._progress is None:
            # The button stays down and is polled, because an event loop would hold up the engine's requests.
            cancel = self._ui.Button({"ID": "Cancel", "Text": "Cancel", "Checkable": True})
            status = self._ui.LineEdit({"ID": "Status", "ReadOnly": True})
            self._progress = self._open("Progress", [status, cancel], 1, 3 * _ROW_PX)
        self._progress.GetItems()["Status"].Text = text

    def poll(self) -> bool:
        """Whether the editor has cancelled."""
        return self._progress is not None and bool(self._progress.GetItems()["Cancel"].Checked)

    def close(self, text: str, must_be_seen: bool) -> None:
        if self._progress is not None:
            self._progress.Hide()
        if must_be_seen:
            button = self._ui.Button({"ID": "OK", "Text": "OK", "Weight": 0})
            self._wait(self._open("Message", [self._text(text), button], 1.5, 9 * _ROW_PX), "Message", ["OK"])

    def _text(self, text: str) -> Any:
        return self._ui.TextEdit({"ID": "Text", "PlainText": text, "ReadOnly": True})

    def _control(self, field: Record) -> Any:
        common = {"ID": field["name"], "ToolTip": field["help"]}
        if field["kind"] == "switch":
            return self._ui.CheckBox(dict(common, Checked=field["text"] == "yes"))
        if field["kind"] == "choice":
            return self._ui.ComboBox(common)
        common["PlaceholderText"] = field["help"]
        if field["kind"] == "lines":
            return self._ui.TextEdit(dict(common, PlainText=field["text"], MaximumSize=[2000, 2 * _ROW_PX]))
        return self._ui.LineEdit(dict(common, Text=field["text"]))

    def _open(self, name: str, parts: List[Any], columns: float, height_px: int) -> Any:
        geometry = [300, 200, int(columns * _COLUMN_PX), height_px]
        properties = {"ID": name, "WindowTitle": self._title, "Geometry": geometry}
        window = self._dispatcher.AddWindow(properties, [self._ui.VGroup({}, parts)])
        window.Show()
        return window

    def _wait(self, window: Any, name: str, buttons: List[str]) -> str:
        """The button that was pressed, or the window's own name if it was closed."""
        pressed = []

        def leave(event: Record) -> None:
            pressed.append(event["who"])
            self._dispatcher.ExitLoop()

        window.On[name].Close = leave
        for button in buttons:
            window.On[button].Clicked = leave
        self._dispatcher.RunLoop()
        window.Hide()
        return pressed[0] if pressed else name


def _read(control: Any, kind: str) -> str:
    if kind == "switch":
        return "yes" if control.Checked else "no"
    return getattr(control, {"choice": "CurrentText", "lines": "PlainText", "text": "Text"}[kind])
