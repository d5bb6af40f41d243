"""Whisper on CTranslate2: the words in up to 30 s of sound, each with its time."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from otio_filmgpt.analysis.speech.mel import log_mel
from otio_filmgpt.analysis.speech.transcript import UNSPACED, Word
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.runtime import all_threads

SIDE_BY_SIDE = 2  # windows. The decoder gains little from more threads for one
_STATE_HZ = 50
_MOST_TOKENS_HZ = 25  # more than anybody says in a second, in any script: it stops a loop early
# Whisper leaves fillers out, unless the text before had some. Such a text also makes it skip whole sentences.
_UNTIDY = {"en": " Um, so, uh, I was, I was thinking. Hmm, it's, er, well... Sorry. It's fine."}
_OPENS_WORD = re.compile(rf"\s|(?=\w)[{UNSPACED}]")


class Whisper:
    def __init__(self, folder: Path) -> None:
        threads = all_threads() or min(os.cpu_count() or 1, 8)
        windows = min(SIDE_BY_SIDE, threads)
        self._model = ctranslate2.models.Whisper(
            str(folder), compute_type="int8", inter_threads=windows, intra_threads=threads // windows
        )
        self._tokenizer: Any = Tokenizer.from_file(str(folder / "tokenizer.json"))
        marks = map(
            self._tokenizer.id_to_token, json.loads((folder / "config.json").read_bytes())["lang_ids"]
        )
        self.languages = [str(mark)[2:-2] for mark in marks] if self._model.is_multilingual else ["en"]

    def check_language(self, language: str) -> None:
        if language not in self.languages:
            known = " ".join(sorted(self.languages))
            raise FilmGPTError(
                f"language: the speech model has no language {language}. Its codes are: {known}"
            )

    def encode(self, samples: NDArray[np.float32]) -> Any:
        mel = log_mel(samples * (0.5 / max(np.abs(samples).max(), 1e-6)), self._model.n_mels)
        return self._model.encode(
            ctranslate2.StorageView.from_array(np.ascontiguousarray(mel[None], np.float32))
        )

    def language_chances(self, states: Any) -> dict[str, float]:
        if not self._model.is_multilingual:
            return {"en": 1.0}
        return {mark.strip("<|>"): chance for mark, chance in self._model.detect_language(states)[0]}

    def words(self, states: Any, seconds: float, language: str, untidy: bool = False) -> list[Word]:
        task = (language, "transcribe") if self._model.is_multilingual else ()
        start = self._marks("startoftranscript", *task)
        before = self._tokenizer.encode(_UNTIDY.get(language, "") * untidy, add_special_tokens=False).ids
        prompt = [
            *(self._marks("startofprev") if before else ()),
            *before,
            *start,
            *self._marks("notimestamps"),
        ]
        longest = min(448, 2 * round(len(prompt) + 10 + _MOST_TOKENS_HZ * seconds))  # it gives half of this
        (result,) = self._model.generate(states, [prompt], beam_size=1, max_length=longest)
        (end,) = self._marks("endoftext")
        if not (tokens := [token for token in result.sequences_ids[0] if token < end]):
            return []
        (aligned,) = self._model.align(states, start, [tokens], round(2 * _STATE_HZ * seconds))
        rows, columns = np.array(aligned.alignments).T
        times_s = (
            columns[np.searchsorted(rows, range(len(tokens) + 1)).clip(max=len(rows) - 1)] / _STATE_HZ
        ).tolist()
        chances = aligned.text_token_probs
        return [
            Word(text, times_s[first], times_s[last], round(float(np.mean(chances[first:last])), 3))
            for text, first, last in self._split(tokens)
        ]

    def _marks(self, *names: str) -> list[int]:
        return [self._tokenizer.token_to_id(f"<|{name}|>") for name in names]

    def _split(self, tokens: Sequence[int]) -> Iterator[tuple[str, int, int]]:
        """Each word's text, its first token, and the end of its tokens less any punctuation after it."""
        text, first, last, done = "", 0, 0, 0
        for upto in range(1, len(tokens) + 1):
            piece = self._tokenizer.decode(tokens[done:upto])
            if piece.endswith("\ufffd") and upto - done < 4:  # a character may take several tokens
                continue
            is_said = any(map(str.isalnum, piece))
            if last > first and _OPENS_WORD.match(piece) and (is_said or piece.strip() in "\"'“‘¿¡«($£€"):  # noqa: RUF001
                yield "".join(text.split()), first, last
                text, first = "", done
            text, last, done = text + piece.replace("\ufffd", ""), upto if is_said else last, upto
        if last > first:
            yield "".join(text.split()), first, last
