"""UIManager, and an editor who uses its windows."""

from collections import defaultdict
from functools import partial
from types import SimpleNamespace

_COMMON = {"ID", "Weight", "ToolTip", "MinimumSize", "MaximumSize"}
_PROPERTIES = {
    "Window": {"WindowTitle", "Geometry"},
    "VGroup": set(),
    "HGroup": set(),
    "Label": {"Text"},
    "Button": {"Text", "Checkable", "Checked"},
    "CheckBox": {"Text", "Checked"},
    "ComboBox": {"CurrentIndex"},
    "LineEdit": {"Text", "PlaceholderText", "ReadOnly"},
    "TextEdit": {"PlainText", "PlaceholderText", "ReadOnly"},
}


class Editor:
    def __init__(self):
        self.answers = []  # for each dialog in turn, its fields' new values. None closes it
        self.meanwhile = None  # called once the job shows progress
        self.cancels = False
        self.dialogs, self.statuses, self.messages, self.pages = [], [], [], []  # what was shown


class Element:
    def __init__(self, editor, kind, properties, children=()):
        self.__dict__.update(editor=editor, kind=kind, children=list(children), choices=[], shown=False)
        self.__dict__.update(ID=None, Text="", PlainText="", Checked=False, Checkable=False, ReadOnly=False)
        self.__dict__["On"] = defaultdict(SimpleNamespace)
        for name, value in properties.items():
            setattr(self, name, value)

    def __setattr__(self, name, value):
        assert name in _COMMON | _PROPERTIES[self.kind], f"a {self.kind} has no {name}"
        assert self.kind != "Label" or "<" not in str(value), "a label would render this as markup"
        if name == "Text" and self.ReadOnly:
            self.editor.statuses.append(value)
            meanwhile, self.editor.meanwhile = self.editor.meanwhile, None
            if meanwhile:
                meanwhile()
        self.__dict__[name] = value
        if name == "Checkable":
            self.Checked = self.editor.cancels

    @property
    def CurrentText(self):
        return self.choices[self.CurrentIndex]

    @property
    def value(self):
        return getattr(
            self,
            {"CheckBox": "Checked", "ComboBox": "CurrentText", "TextEdit": "PlainText"}.get(
                self.kind, "Text"
            ),
        )

    def enter(self, value):
        if self.kind == "ComboBox":
            self.CurrentIndex = self.choices.index(value)
        else:
            setattr(self, {"CheckBox": "Checked", "TextEdit": "PlainText"}.get(self.kind, "Text"), value)

    def AddItems(self, choices):
        self.choices.extend(choices)

    def GetItems(self):
        items = {self.ID: self} if self.ID else {}
        for child in self.children:
            assert not items.keys() & child.GetItems().keys(), "two elements share an ID"
            items.update(child.GetItems())
        return items

    def Show(self):
        self.__dict__["shown"] = True

    def Hide(self):
        self.__dict__["shown"] = False


class Dispatcher:
    def __init__(self, manager):
        self.editor, self.windows, self.running = manager.editor, [], False

    def AddWindow(self, properties, children):
        self.windows.append(Element(self.editor, "Window", properties, children))
        return self.windows[-1]

    def RunLoop(self):
        (window,) = [window for window in self.windows if window.shown]
        items, self.running = window.GetItems(), True
        self.editor.messages += [item.PlainText for item in items.values() if item.ReadOnly]
        fields = {
            name: item
            for name, item in items.items()
            if item.kind not in ("Window", "Button") and not item.ReadOnly
        }
        answer = {}
        if fields:
            self.editor.dialogs.append({name: item.value for name, item in fields.items()})
            answer = self.editor.answers.pop(0)
        for name, value in (answer or {}).items():
            fields[name].enter(value)
        if answer is None:
            window.On[window.ID].Close({"who": window.ID})
        else:
            window.On["OK"].Clicked({"who": "OK"})
        assert not self.running, "the script would hang"

    def ExitLoop(self):
        self.running = False


class Fusion:
    def __init__(self, app):
        self.app = app

    @property
    def UIManager(self):
        if not self.app.studio and self.app.version >= (19, 1):
            self.app.advertising = True
            return None
        editor = self.app.editor
        return SimpleNamespace(
            editor=editor, **{kind: partial(Element, editor, kind) for kind in _PROPERTIES}
        )
