"""Indexing ahead of time."""

from otio_filmgpt.editing.job import ModelOptions, option
from otio_filmgpt.editing.values import AbsolutePath
from otio_filmgpt.errors import FilmGPTError
from otio_filmgpt.files import cache_folder
from otio_filmgpt.footage.index import index
from otio_filmgpt.multicam.listening import index_sound
from otio_filmgpt.reporter import Reporter
from otio_filmgpt.timeline.sources import read_sources


class Index(ModelOptions):
    """Read footage into the cache now, so that later jobs start at once."""

    arguments = ("sources",)
    sources: list[AbsolutePath] = option(
        ..., "Files, folders, or OTIO collections or timelines.", "SOURCE", min_length=1
    )

    def run(self, reporter: Reporter | None = None) -> dict[str, object]:
        reporter = reporter or Reporter()
        paths = {source.path: None for source in read_sources(self.sources, None, reporter)}
        model = self.open_model()
        takes = index(paths, model, reporter)
        if not takes:
            raise FilmGPTError("none of the sources holds video that can be read")
        index_sound([take.info for take in takes.values()], self.sources, model, reporter)
        seconds = round(float(sum(take.info.duration_s for take in takes.values())), 1)
        return {
            "indexed": len(takes),
            "skipped": len(paths) - len(takes),
            "seconds": seconds,
            "cache": str(cache_folder()),
        }
