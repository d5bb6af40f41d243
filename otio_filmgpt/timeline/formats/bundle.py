"""OTIO bundles, which hold a timeline with its media: zipped (.otioz) or as a folder (.otiod)."""

import hashlib
import shutil
import zipfile
from pathlib import Path, PurePosixPath

import opentimelineio as otio
from opentimelineio.adapters import file_bundle_utils as layout

from otio_filmgpt.errors import FilmGPTError
from otio_filmgpt.files import atomic, cache_folder
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.reporter import Reporter
from otio_filmgpt.timeline import limits
from otio_filmgpt.timeline.formats import native
from otio_filmgpt.timeline.urls import anchor_urls, media_path, spellings, url_of

_MAX_EXPANSION = 20  # bundles store media uncompressed, and video hardly shrinks in any case


def read_folder(path: Path) -> otio.core.SerializableObject:
    timeline = native.read(path / layout.BUNDLE_PLAYLIST_PATH)
    anchor_urls(timeline, path)
    return timeline


def read_zip(path: Path) -> otio.core.SerializableObject:
    """The media is unpacked into the cache, once, under names of our making."""
    with zipfile.ZipFile(path) as bundle:
        limits.check_size(bundle.getinfo(layout.BUNDLE_PLAYLIST_PATH).file_size, limits.MAX_FILE_BYTES)
        timeline = native.parse(bundle.read(layout.BUNDLE_PLAYLIST_PATH))
        media = {m.filename: m for m in bundle.infolist() if m.filename != layout.BUNDLE_PLAYLIST_PATH}
        if sum(member.file_size for member in media.values()) > _MAX_EXPANSION * path.stat().st_size:
            raise FilmGPTError(f"its media unpacks to more than the limit of {_MAX_EXPANSION} times its size")
        identity = identify(path)
        for clip in timeline.find_clips():
            if name := next((name for name in spellings(url_of(clip)) if name in media), None):
                key = hashlib.sha256(repr((identity, name)).encode()).hexdigest()[:16]
                file = (
                    cache_folder()
                    / "bundles"
                    / key
                    / PurePosixPath(name.replace("\\", "/").replace(":", "_")).name
                )
                if not file.is_file():
                    with atomic(file) as draft, bundle.open(name) as packed, draft.open("wb") as unpacked:
                        shutil.copyfileobj(packed, unpacked)
                clip.media_reference.target_url = str(file)
    return timeline


def write_zip(timeline: otio.schema.Timeline, path: Path, reporter: Reporter) -> None:
    """OTIO's own writer refuses two files of one name, as camera cards have, and names with % or #."""
    timeline = timeline.deepcopy()
    names: dict[Path, str] = {}
    for clip in timeline.find_clips():
        if file := media_path(clip, Path.cwd()):
            name, copies = f"{layout.BUNDLE_DIR_NAME}/{file.name}", 1
            while file not in names and name.casefold() in map(str.casefold, names.values()):
                copies += 1
                name = f"{layout.BUNDLE_DIR_NAME}/{file.stem}_{copies}{file.suffix}"
            clip.media_reference.target_url = names.setdefault(file, name)
        elif url_of(clip) or isinstance(clip.media_reference, otio.schema.ImageSequenceReference):
            reporter.warn(
                f"{path.name} has no media for {clip.name}, which is offline or is an image sequence"
            )
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as bundle:
        text = otio.core.serialize_json_to_string(timeline)
        # A bare ZipInfo has a fixed date, so the same edit gives the same bytes.
        bundle.writestr(zipfile.ZipInfo(layout.BUNDLE_VERSION_FILE), layout.BUNDLE_VERSION)
        bundle.writestr(zipfile.ZipInfo(layout.BUNDLE_PLAYLIST_PATH), text, zipfile.ZIP_DEFLATED)
        for file, name in names.items():
            bundle.write(file, name)
