"""How near sentences are in meaning, by a small English sentence encoder from the hub."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.runtime import open_session

MODEL = "Xenova/all-MiniLM-L6-v2"
_MOST_TOKENS = 256


def nearness(sentences: Sequence[str], query: str) -> NDArray[np.float64]:
    """[sentences]: the cosine of each with the query."""
    session, tokenizer = _encoder()
    vectors = []
    for text in (query, *sentences):  # in eight bits, a batch would change each sentence's vector
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        (states,) = session.run(
            None, {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}
        )
        vectors.append(states[0].mean(axis=0, dtype=float))
    units = np.array(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)
    return units[1:] @ units[0]


@cache
def _encoder() -> tuple[Any, Any]:
    """The hub is asked only the first time."""
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from tokenizers import Tokenizer

        graph, vocabulary = (
            kept
            if isinstance(kept := try_to_load_from_cache(MODEL, file), str)
            else hf_hub_download(MODEL, file)
            for file in ("onnx/model_quantized.onnx", "tokenizer.json")
        )
        tokenizer = Tokenizer.from_file(vocabulary)
    except Exception as error:  # the hub's client and tokenizers share no narrower base
        need = 'pip install ".[speech]"' if isinstance(error, ImportError) else f"{MODEL} from the hub"
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise FilmGPTError(
            f"query: matching by meaning needs {need} ({reason}). Or give exact-words"
        ) from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    return open_session(Path(graph)), tokenizer
