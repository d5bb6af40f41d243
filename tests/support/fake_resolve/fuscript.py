"""Run a menu script as Resolve does. Arguments: a file that holds the pickled application, and the script."""

import os
import pickle
import sys
import webbrowser
from pathlib import Path
from types import SimpleNamespace

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[3]))
    from tests.support.fake_resolve.windows import Dispatcher, Fusion

    state, script = map(Path, sys.argv[1:])
    app = pickle.loads(state.read_bytes())
    del sys.path[0]
    sys.argv = [str(script)]
    # A studio's settings for Resolve's own Python, which kill any other.
    os.environ.update(PYTHONHOME=str(state.parent / "no-python"), PYTHONPATH=str(state.parent / "poison"))
    webbrowser.open = app.editor.pages.append
    names = {"resolve": app, "fusion": Fusion(app), "bmd": SimpleNamespace(UIDispatcher=Dispatcher)}
    exec(compile(script.read_bytes(), str(script), "exec"), dict(names, __name__="__main__"))  # no __file__
    state.write_bytes(pickle.dumps(app, 4))
