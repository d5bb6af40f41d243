"""Indexing ahead of time."""

from pathlib import Path

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import cache_folder
from otio_filmgpt.core.options import option
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import AbsolutePath
from otio_filmgpt.footage.chapters import joined
from otio_filmgpt.footage.discover import sound_files
from otio_filmgpt.footage.index import index, index_file
from otio_filmgpt.footage.listening import index_sound
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.options import ModelOptions
from otio_filmgpt.timeline.sources import read_sources


class Index(ModelOptions):
    """Read footage into the cache now, so that later jobs start at once."""

    arguments = ("sources",)
    sources: list[AbsolutePath] = option(
        ..., "Files, folders, or OTIO collections or timelines.", "SOURCE", min_length=1
    )
    scheduler: str | None = option(
        None, "Spread the files over the workers of this Dask scheduler.", "ADDRESS", min_length=1
    )

    def run(self, reporter: Reporter | None = None) -> dict[str, object]:
        reporter = reporter or Reporter()
        paths = list({source.path: None for source in read_sources(self.sources, None, reporter)})
        infos = (
            self._on_cluster(self.scheduler, paths, reporter)
            if self.scheduler
            else self._here(paths, reporter)
        )
        if not infos:
            raise FilmGPTError("none of the sources holds video that can be read")
        return {
            "indexed": len(infos),
            "skipped": len(paths) - len(infos),
            "seconds": round(float(sum(info.duration_s for info in infos)), 1),
            "cache": str(cache_folder()),
        }

    def _here(self, paths: list[Path], reporter: Reporter) -> list[MediaInfo]:
        model = self.open_model()
        infos = [take.info for take in index(paths, model, reporter, listens=True).values()]
        if infos:
            index_sound(joined(infos), self.sources, model, reporter)
        return infos

    def _on_cluster(self, address: str, paths: list[Path], reporter: Reporter) -> list[MediaInfo]:
        """The device is the workers', so this machine need not have it."""
        from otio_filmgpt.footage.cluster import spread

        sounds = (file for source in self.sources for file in sound_files(source))
        work = dict.fromkeys(sounds, _index_sound_file) | dict.fromkeys(paths, _index_take)
        return list(filter(None, spread(address, work, self.model, self.device, reporter).values()))


def _index_take(path: Path, model: Model, reporter: Reporter) -> MediaInfo | None:
    info = index_file(path, model, reporter).info
    index_sound([info], [], model, reporter)
    return info


def _index_sound_file(path: Path, model: Model, reporter: Reporter) -> MediaInfo | None:
    index_sound([], [path], model, reporter)
    return None
