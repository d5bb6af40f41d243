"""OTIO bundles, which hold a timeline with its media: zipped (.otioz) or as a folder (.otiod)."""

import hashlib
import mimetypes
import os
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path, PurePosixPath

import opentimelineio as otio
from opentimelineio.adapters import file_bundle_utils as layout

from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.files import atomic, cache_folder
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.footage.discover import RAW_SUFFIXES
from otio_filmgpt.media.container import open_media
from otio_filmgpt.timeline import limits
from otio_filmgpt.timeline.formats import native
from otio_filmgpt.timeline.urls import anchor_urls, media_path, spellings, url_of

_MAX_EXPANSION = 20  # bundles store media uncompressed, and video hardly shrinks in any case
_DATE_STEP_NS = 2 * 10**9  # the coarsest that a disk keeps
_STILL_SUFFIXES = frozenset({".cin", ".dng", ".dpx", ".exr", ".psd", ".tga"})  # which systems may not know


def read_folder(path: Path) -> otio.core.SerializableObject:
    timeline = native.read(path / layout.BUNDLE_PLAYLIST_PATH)
    anchor_urls(timeline, path)
    return timeline


def read_zip(path: Path) -> otio.core.SerializableObject:
    """The media is unpacked into the cache, once, under names of our making."""
    with zipfile.ZipFile(path) as bundle:
        # Python's bzip2 and LZMA readers expand a block whole, whatever size the bundle states.
        if {each.compress_type for each in bundle.infolist()} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise FilmGPTError("it is compressed in a way that bundles are not")
        limits.check_size(bundle.getinfo(layout.BUNDLE_PLAYLIST_PATH).file_size, limits.MAX_FILE_BYTES)
        with bundle.open(layout.BUNDLE_PLAYLIST_PATH) as content:  # in parts, since the size may be a lie
            timeline = native.parse(b"".join(iter(lambda: content.read(1 << 20), b"")))
        media = {m.filename: m for m in bundle.infolist() if m.filename != layout.BUNDLE_PLAYLIST_PATH}
        if sum(member.file_size for member in media.values()) > _MAX_EXPANSION * path.stat().st_size:
            raise FilmGPTError(f"its media unpacks to more than the limit of {_MAX_EXPANSION} times its size")
        identity = identify(path)
        for clip in timeline.find_clips():
            if name := next((name for name in spellings(url_of(clip)) if name in media), None):
                key = hashlib.sha256(repr((identity, name)).encode()).hexdigest()[:16]
                plain_name = PurePosixPath(name.replace("\\", "/").replace(":", "_")).name
                file = cache_folder() / "bundles" / key / plain_name
                _unpack(bundle, media[name], file, path.stat().st_mtime_ns)
                clip.media_reference.target_url = str(file)
    return timeline


def _unpack(bundle: zipfile.ZipFile, member: zipfile.ZipInfo, file: Path, modified_ns: int) -> None:
    """Unpack the file unless it is already there. It gets the bundle's date, so a later change shows."""
    if file.is_file():
        status = file.stat()
        if status.st_size == member.file_size and abs(status.st_mtime_ns - modified_ns) < _DATE_STEP_NS:
            return
    try:
        with atomic(file) as draft:
            with bundle.open(member) as packed, draft.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
            os.utime(draft, ns=(modified_ns, modified_ns))
    except OSError as error:
        raise FilmGPTError(
            f"its media cannot be unpacked into {cache_folder()} ({error.strerror})"
        ) from error


def _is_media(file: Path) -> bool:
    """Only media is bundled, since a stranger's timeline could name any private file of the user's."""
    real = file.resolve()
    kind = mimetypes.guess_type(real.name)[0] or ""
    if real.suffix.lower() in RAW_SUFFIXES | _STILL_SUFFIXES or kind.startswith(
        ("video/", "audio/", "image/")
    ):
        return True
    with suppress(MediaError), open_media(real):
        return True
    return False


def write_zip(timeline: otio.schema.Timeline, path: Path, reporter: Reporter) -> None:
    """OTIO's own writer refuses two files of one name, as camera cards have, and names with % or #."""
    timeline = timeline.deepcopy()
    names: dict[Path, str] = {}
    for clip in timeline.find_clips():
        if (file := media_path(clip, Path.cwd())) and (file in names or _is_media(file)):
            name, copies = f"{layout.BUNDLE_DIR_NAME}/{file.name}", 1
            while file not in names and name.casefold() in map(str.casefold, names.values()):
                copies += 1
                name = f"{layout.BUNDLE_DIR_NAME}/{file.stem}_{copies}{file.suffix}"
            clip.media_reference.target_url = names.setdefault(file, name)
        elif url_of(clip) or isinstance(clip.media_reference, otio.schema.ImageSequenceReference):
            reporter.warn(
                f"{path.name} has no media for {clip.name}, which is offline, not media, or an image sequence"
            )
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as bundle:
        text = otio.core.serialize_json_to_string(timeline)
        # A bare ZipInfo has a fixed date, so the same edit gives the same bytes.
        bundle.writestr(zipfile.ZipInfo(layout.BUNDLE_VERSION_FILE), layout.BUNDLE_VERSION)
        bundle.writestr(zipfile.ZipInfo(layout.BUNDLE_PLAYLIST_PATH), text, zipfile.ZIP_DEFLATED)
        for file, name in names.items():
            bundle.write(file, name)
