"""What recorded the event: cameras and microphones, each with its files."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from pathlib import Path

from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.recording import MediaInfo, SoundInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.chapters import joined
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.conform import Conformed
from otio_filmgpt.footage.discover import sound_files, video_files
from otio_filmgpt.footage.listening import Channel
from otio_filmgpt.footage.options import FilterOptions
from otio_filmgpt.footage.probing import sound_info
from otio_filmgpt.footage.source import Source
from otio_filmgpt.jobs.multicam.values import Mic, SoundFile
from otio_filmgpt.media.sound import SOUND_SUFFIXES
from otio_filmgpt.timeline.footage import passing
from otio_filmgpt.timeline.sources import read_sources

File = MediaInfo | SoundInfo
_ANGLE_FIELDS = ("Angle", "Camera #", "Camera ID")  # of a clip's metadata in Resolve


@dataclass(eq=False)
class Device:
    """A camera or a microphone. Its files follow one another in time."""

    name: str
    path: Path  # as the user gave it
    files: list[File]
    channel: int | None = None  # from 0; None for all of them
    cameras: list["Device"] = field(default_factory=list)  # of a microphone: those that show its owner

    @property
    def channels(self) -> list[Channel]:
        return [(file, self.channel) for file in self.files if file.programme]

    def answers_to(self, typed: str) -> bool:
        return typed.casefold() == self.name.casefold() or _is_named(self.path, typed)


@dataclass
class Rig:
    collection: Collection
    cameras: list[Device]
    mics: list[Device]
    master: Device | None = None
    found: list[Device] = field(default_factory=list)  # in an event's folder, and named by no option

    def set_aside(self, strays: Sequence[File]) -> bool:
        """Take these files out, unless that would leave no event, or lose a device that the user named."""
        emptied = [device for device in self.devices if set(device.files) <= set(strays)]
        named = [camera for mic in self.mics for camera in mic.cameras]
        if any(device not in self.found or device in named for device in emptied):
            return False
        cameras = [camera for camera in self.cameras if camera not in emptied]
        lost_s = sum(file.duration_s for file in strays)
        if len(cameras) < 2 or 2 * lost_s >= sum(file.duration_s for file in self.files):
            return False
        for device in self.devices:
            device.files = [file for file in device.files if file not in strays]
        self.cameras, self.mics = cameras, [mic for mic in self.mics if mic not in emptied]
        return True

    @property
    def recorders(self) -> list[Device]:
        """Sound files that belong to nobody. Where no option says otherwise, they are the event's sound."""
        return [] if self.master or any(mic.cameras for mic in self.mics) else self.mics

    @property
    def devices(self) -> list[Device]:
        return list(dict.fromkeys([*self.cameras, *self.mics, *([self.master] if self.master else [])]))

    @property
    def files(self) -> list[File]:
        return list(dict.fromkeys(file for device in self.devices for file in device.files))

    def label(self, file: File) -> str:
        """How to name a file to the user."""
        camera = next((camera for camera in self.cameras if file in camera.files), None)
        if camera is None:
            return file.path.name
        return camera.name if len(camera.files) == 1 else f"{camera.name}/{file.path.name}"

    def camera(self, typed: str, option: str) -> Device:
        """By its name, the end of its path, or its number from 1."""
        found = [camera for camera in self.cameras if camera.answers_to(typed)]
        if not found and typed.isdecimal() and 1 <= int(typed) <= len(self.cameras):
            found = [self.cameras[int(typed) - 1]]
        if len(found) != 1:
            names = ", ".join(camera.name for camera in self.cameras)
            problem = f"{typed} could be several cameras" if found else f"there is no camera named {typed}"
            raise FilmGPTError(f"{option}: {problem}. The cameras are {names}")
        return found[0]

    def file(self, typed: str, option: str) -> File:
        """The file of this name, or the first of the camera or recorder of this name."""
        found = {device.files[0] for device in self.devices if device.answers_to(typed)}
        found = found or {file for file in self.files if _is_named(file.path, typed)}
        return found.pop() if len(found) == 1 else self.camera(typed, option).files[0]


@dataclass(frozen=True)
class Entries:
    """What the user named, before any of it is read."""

    offers: list[tuple[str, Path, list[Source]]]  # each camera's name, path and files
    recorders: list[Path]
    found: bool  # in an event's folder, rather than named one by one
    excluded: frozenset[Path] = frozenset()  # of the recorders' files

    @property
    def sources(self) -> list[Source]:
        return [source for *_, sources in self.offers for source in sources]


def sort_out(
    paths: Sequence[Path], found: bool, rate: Fraction | None, filters: FilterOptions, reporter: Reporter
) -> Entries:
    """Each path is a camera, a recorder, or a collection of cameras. Filters may take a whole one away."""
    recorders = [
        path
        for path in paths
        if sound_files(path) and not (path.is_dir() and video_files(path, reporter))  # not a camera's card
    ]
    offers = [offer for path in paths if path not in recorders for offer in _offers(path, rate, reporter)]
    recorders += [path for _, path, sources in offers if sources and all(s.is_sound for s in sources)]
    offers = [(name, path, sources) for name, path, sources in offers if path not in recorders]
    sounds = [Source(file) for path in recorders for file in sound_files(path)]
    takes = [source for *_, sources in offers for source in sources]
    passed = {source.path for source in passing([*takes, *sounds], filters, reporter)} if takes else set()
    offers = [
        (name, path, [source for source in sources if source.path in passed])
        for name, path, sources in offers
        if not sources or any(source.path in passed for source in sources)
    ]
    recorders = [path for path in recorders if not passed.isdisjoint(sound_files(path))]
    _need_two(offers)
    return Entries(offers, recorders, found, frozenset({source.path for source in sounds} - passed))


def _need_two(cameras: Sequence[object]) -> None:
    if len(cameras) < 2:
        raise FilmGPTError(f"multicam needs two cameras or more, and found {len(cameras)}")


def gather(entries: Entries, collection: Collection, mics: Sequence[Mic], master: SoundFile | None) -> Rig:
    rig = Rig(collection, _cameras(entries, collection), [])
    _need_two(rig.cameras)
    rig.found = rig.cameras * entries.found
    recording = _Recordings(rig, entries.excluded)
    for mic in mics:
        device = recording.device(mic, "mic")
        rig.mics += [device] * (device not in rig.mics)
        device.cameras += [rig.camera(mic.camera, "mic")] if mic.camera else []
    if master:
        rig.master = recording.device(master, "master")
    known = {part.file.path for file in rig.files for part in file.files}
    paths = [path for path in entries.recorders if known.isdisjoint(sound_files(path))]
    recorders = [recording.device(SoundFile(path=path), "cameras") for path in paths]
    # A split recording's files may each be an entry. The first then stands for them all.
    whole = {
        file.path: file for file in joined(each.files[0] for each in recorders if not each.path.is_dir())
    }
    for device in (each for each in recorders if each.path.is_dir() or each.path in whole):
        device.files = [whole[device.path]] if device.path in whole else device.files
        rig.mics.append(device)
        rig.found += [device] * entries.found
    return rig


def _offers(path: Path, rate: Fraction | None, reporter: Reporter) -> list[tuple[str, Path, list[Source]]]:
    """Each camera's name, path and files. A collection or a timeline holds several cameras."""
    sources = read_sources([path], rate, reporter)
    if path.is_dir() or [source.path for source in sources] == [path]:
        return [(path.name if path.is_dir() else path.stem, path, sources)]
    angles: dict[tuple[str, Path], list[Source]] = {}
    for source in sources:
        fields = source.details.get("metadata")
        labels = [fields.get(name) for name in _ANGLE_FIELDS] if isinstance(fields, dict) else []
        angle = next((str(label) for label in labels if label), None)
        angles.setdefault((angle, path) if angle else (source.path.stem, source.path), []).append(source)
    return [(*key, sources) for key, sources in angles.items()]


def _cameras(entries: Entries, collection: Collection) -> list[Device]:
    """A camera with no readable file is an error if the user named it, and is otherwise left out."""
    cameras: list[Device] = []
    names = [name for name, *_ in entries.offers]
    for name, path, sources in entries.offers:
        # Cameras of one make give their files the same names.
        name = f"{path.parent.name}/{path.name}" if names.count(name) > 1 else name
        numbers: dict[int, None] = {}
        for source in sources:
            with suppress(MediaError):
                numbers |= {} if (number := collection.number_of(source.path)) is None else {number: None}
        if not numbers:
            if entries.found:
                continue
            raise FilmGPTError(f"camera {name} has {'a file that cannot be read' if sources else 'no video'}")
        files: list[File] = [collection.takes[number].info for number in numbers]
        if any(isinstance(collection.takes[number], Conformed) for number in numbers):
            raise FilmGPTError(
                f"camera {name} is set to play at another frame rate, so it cannot keep in sync"
            )
        later = {part.file.path for file in files for part in file.parts[1:]}
        if all(source.path in later for source in sources):
            continue  # chapters that were named one by one, of a recording that another entry begins
        if twin := next((camera for camera in cameras if set(camera.files) & set(files)), None):
            raise FilmGPTError(f"cameras {twin.name} and {name} are the same footage")
        cameras.append(Device(name, path, files))
    return cameras


class _Recordings:
    """Makes one device for each path and channel, however often they are named."""

    def __init__(self, rig: Rig, excluded: frozenset[Path]) -> None:
        self._rig, self._excluded, self._probe = rig, excluded, cache(sound_info)
        self._devices: dict[tuple[Path, int | None], Device] = {}

    def device(self, named: SoundFile, option: str) -> Device:
        path, files = named.path, self._files(named.path, option)
        count = min(sum(file.sound_channels) for file in files)
        if (named.channel or 1) > count:
            has = f"only {count} channel{'s' * (count > 1)}" if count else "no sound"
            raise FilmGPTError(f"{option}: {path} has {has}")
        channel = named.channel - 1 if named.channel and count > 1 else None
        name = path.stem if channel is None else f"{path.stem}:{named.channel}"
        return self._devices.setdefault((path, channel), Device(name, path, files, channel))

    def _files(self, path: Path, option: str) -> list[File]:
        for camera in self._rig.cameras:
            if path == camera.path or (not path.exists() and camera.answers_to(path.name)):
                return camera.files
        own = {file.path: file for camera in self._rig.cameras for file in camera.files}
        if not path.exists():
            raise FilmGPTError(f"{option}: {path} does not exist")
        files: list[File] = []
        for file in sound_files(path) if path.is_dir() else [path]:
            if file in self._excluded:
                continue
            try:
                files.append(own.get(file) or self._probe(file))
            except MediaError as error:
                raise FilmGPTError(f"{option}: {file} {error}") from error
        if not files:
            raise FilmGPTError(f"{option}: {path} holds no file ending in {' '.join(sorted(SOUND_SUFFIXES))}")
        return joined(files)


def _is_named(path: Path, typed: str) -> bool:
    """Whether `typed` is the path or its end, with or without its suffix."""
    parts = Path(os.path.normpath(typed.replace("\\", "/").casefold())).parts
    parts = tuple(part for part in parts if part != "..")
    spellings = (Path(os.path.normpath(str(each).casefold())) for each in (path, path.parent / path.stem))
    return bool(parts) and any(each.parts[-len(parts) :] == parts for each in spellings)
