"""A checkpoint in the hub's layout, on the hub or in a folder. Only safetensors are read."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from safetensors import safe_open
from torch import Tensor

_WHOLE, _INDEX = "model.safetensors", "model.safetensors.index.json"


@dataclass(frozen=True)
class Checkpoint:
    config: dict[str, Any]
    files: list[Path]  # the config, then the shards that hold wanted tensors
    prefixes: tuple[str, ...]

    @classmethod
    def find(cls, name: str, prefixes: tuple[str, ...]) -> "Checkpoint":
        """Fetch only the shards with tensors under `prefixes`: an encoder is a small part of its model."""
        config = _file(name, "config.json")
        try:
            shards = [_file(name, _WHOLE)]
        except (FileNotFoundError, EntryNotFoundError) as no_whole:
            try:
                shard_of = json.loads(_file(name, _INDEX).read_bytes())["weight_map"]
            except (FileNotFoundError, EntryNotFoundError):
                raise no_whole from None
            wanted = {shard for key, shard in shard_of.items() if key.startswith(prefixes)}
            shards = [_file(name, shard) for shard in sorted(wanted)]
        return cls(json.loads(config.read_bytes()), [config, *shards], prefixes)

    def tensors(self) -> dict[str, Tensor]:
        """The wanted tensors in 32 bits, by their whole names."""
        tensors: dict[str, Tensor] = {}
        for shard in self.files[1:]:
            with safe_open(shard, "pt") as file:
                keys = file.keys()
                tensors |= {
                    key: file.get_tensor(key).float() for key in keys if key.startswith(self.prefixes)
                }
        return tensors


def is_folder(name: str) -> bool:
    return Path(name).is_absolute() or Path(name).is_dir()


def _file(name: str, file: str) -> Path:
    if not is_folder(name):
        return Path(hf_hub_download(name, file))
    if not (path := Path(name, file)).is_file():
        raise FileNotFoundError(f"there is no {path}")
    return path
