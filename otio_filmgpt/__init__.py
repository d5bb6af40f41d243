"""An automatic editor: raw footage in, an OpenTimelineIO cut out.

>>> from otio_filmgpt import Assemble
>>> timeline = Assemble(sources=["rushes"], duration=60).run().timeline  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from otio_filmgpt.core.errors import FilmGPTError
    from otio_filmgpt.core.reporter import Reporter
    from otio_filmgpt.jobs import Result
    from otio_filmgpt.jobs.assemble import Assemble
    from otio_filmgpt.jobs.broll import Broll
    from otio_filmgpt.jobs.index import Index
    from otio_filmgpt.jobs.multicam import Multicam
    from otio_filmgpt.jobs.order import Order
    from otio_filmgpt.jobs.roughcut import Roughcut
    from otio_filmgpt.jobs.search import Search
    from otio_filmgpt.jobs.stringouts import Stringouts
    from otio_filmgpt.jobs.suggest import Suggest
    from otio_filmgpt.jobs.transcribe import Transcribe
    from otio_filmgpt.jobs.trim import Trim

_HOMES = {"FilmGPTError": "core.errors", "Reporter": "core.reporter", "Result": "jobs"}
__all__ = [
    "Assemble",
    "Broll",
    "FilmGPTError",
    "Index",
    "Multicam",
    "Order",
    "Reporter",
    "Result",
    "Roughcut",
    "Search",
    "Stringouts",
    "Suggest",
    "Transcribe",
    "Trim",
]


def __getattr__(name: str) -> object:
    """Names load on first use, so that importing a light module does not load FFmpeg and ONNX Runtime."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, f'jobs.{name.lower()}')}"), name)
