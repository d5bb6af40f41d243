"""An automatic editor: raw footage in, an OpenTimelineIO cut out.

>>> from otio_filmgpt import Assemble
>>> timeline = Assemble(sources=["rushes"], duration=60).run().timeline  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from otio_filmgpt.editing.assemble import Assemble
    from otio_filmgpt.editing.broll import Broll
    from otio_filmgpt.editing.index import Index
    from otio_filmgpt.editing.job import Result
    from otio_filmgpt.editing.multicam import Multicam
    from otio_filmgpt.editing.order import Order
    from otio_filmgpt.editing.search import Search
    from otio_filmgpt.editing.stringouts import Stringouts
    from otio_filmgpt.editing.suggest import Suggest
    from otio_filmgpt.editing.trim import Trim
    from otio_filmgpt.errors import FilmGPTError
    from otio_filmgpt.reporter import Reporter

_HOMES = {"FilmGPTError": "errors", "Reporter": "reporter", "Result": "editing.job"}
__all__ = [
    "Assemble",
    "Broll",
    "FilmGPTError",
    "Index",
    "Multicam",
    "Order",
    "Reporter",
    "Result",
    "Search",
    "Stringouts",
    "Suggest",
    "Trim",
]


def __getattr__(name: str) -> object:
    """Names load on first use, so that importing a light module does not load FFmpeg and ONNX Runtime."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, f'editing.{name.lower()}')}"), name)
