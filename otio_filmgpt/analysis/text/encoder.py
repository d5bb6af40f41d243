"""Pictures and texts as unit vectors in one space."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image, ImageOps

from otio_filmgpt.analysis.text.converted import (
    CPU_PICTURE_GRAPH,
    PICTURE_GRAPH,
    SETTINGS,
    TEXT_GRAPH,
    TOKENIZER,
    Settings,
)
from otio_filmgpt.core.runtime import Device, all_threads, chosen_device, device_key, open_session
from otio_filmgpt.core.stored import entry_path, fetch_arrays, store_arrays

Arrays = dict[str, NDArray[Any]]


class Encoder:
    """The picture and text networks each load when first used, so cached footage needs only the second."""

    def __init__(self, folder: Path, device: Device = "cpu") -> None:
        self.folder, self._device = folder, device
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
        if (arrays := fetch_arrays(self._entry(key))) is None:
            arrays = make()
            store_arrays(self._entry(key), arrays)
        return arrays

    def _entry(self, key: object) -> Path:
        return entry_path(self.folder / "vectors", (key, device_key(self._device)))

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer  # of the `text` extra

        return Tokenizer.from_file(str(self.folder / TOKENIZER))

    @cached_property
    def _picture_tower(self) -> onnxruntime.InferenceSession:
        graph = CPU_PICTURE_GRAPH if chosen_device(self._device) == "cpu" else PICTURE_GRAPH
        return open_session(self.folder / graph, all_threads(), self._device)

    @cached_property
    def _text_tower(self) -> onnxruntime.InferenceSession:
        return open_session(self.folder / TEXT_GRAPH, all_threads(), self._device)
