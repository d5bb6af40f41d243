"""Pictures and texts as unit vectors in one space."""

import hashlib
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image, ImageOps

from otio_filmgpt.files import atomic
from otio_filmgpt.runtime import open_session
from otio_filmgpt.text.converted import PICTURE_GRAPH, SETTINGS, TEXT_GRAPH, TOKENIZER, Settings

Arrays = dict[str, NDArray[Any]]


class Encoder:
    """Each tower loads when first used, so a search of footage seen before loads only one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings = Settings.model_validate_json((folder / SETTINGS).read_bytes())

    def picture(self, frame: NDArray[np.uint8]) -> NDArray[np.float32]:
        """From RGB [height, width, 3] of any size. CLIP sees the middle square, and SigLIP all of it."""
        image, size = Image.fromarray(frame), (self.settings.side_px,) * 2
        square = ImageOps.fit(image, size) if self.settings.kind == "clip" else image.resize(size)
        return self._picture_tower.run(None, {"pixels": np.asarray(square)})[0]

    def text(self, words: str) -> NDArray[np.float32]:
        encoded = self._tokenizer.encode(words.lower().encode(errors="replace").decode())
        last = np.array([sum(encoded.attention_mask) - 1], np.int64)
        return self._text_tower.run(None, {"tokens": np.array(encoded.ids, np.int64), "last": last})[0]

    def cached(self, key: object, make: Callable[[], Arrays]) -> Arrays:
        """Vectors are kept beside the graphs that made them. A damaged entry is made again."""
        if (arrays := self.stored(key)) is None:
            arrays = make()
            with atomic(self._entry(key)) as draft:
                np.savez(draft, allow_pickle=False, **arrays)
        return arrays

    def stored(self, key: object) -> Arrays | None:
        try:
            with np.load(self._entry(key)) as arrays:
                return dict(arrays)
        except Exception:  # numpy and zipfile raise whatever the damage happens to cause
            return None

    def _entry(self, key: object) -> Path:
        return self.folder / "vectors" / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.npz"

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer  # of the `text` extra

        return Tokenizer.from_file(str(self.folder / TOKENIZER))

    @cached_property
    def _picture_tower(self) -> onnxruntime.InferenceSession:
        return open_session(self.folder / PICTURE_GRAPH, _threads())

    @cached_property
    def _text_tower(self) -> onnxruntime.InferenceSession:
        return open_session(self.folder / TEXT_GRAPH, _threads())


def _threads() -> int:
    """Every core, unless the usual variable says fewer. ONNX Runtime does not read it itself."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdecimal() else 0
