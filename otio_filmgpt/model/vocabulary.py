"""Token ids: three special ones, then a range for each slot that ends with its unknown token."""

import math

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.model.profile import LayoutSpec
from otio_filmgpt.model.relations import RELATIONS

BEGIN, END, CUT, FIRST_PLAIN = range(4)


class Vocabulary:
    def __init__(self, layout: LayoutSpec) -> None:
        self.layout = layout
        self._values = RELATIONS | layout.features
        self._counts = {name: v if isinstance(v, int) else len(v) for name, v in self._values.items()}
        self.opening_names = [*(RELATIONS if layout.relations else ()), *layout.opening]
        self._columns = [list(layout.features).index(name) for name in layout.opening]
        slots = [[name] for name in self.opening_names] + layout.step
        sizes = np.array([math.prod(self._counts[name] for name in slot) for slot in slots])
        self.unknown = CUT + np.cumsum(sizes + 1)  # [slots]
        self.first = self.unknown - sizes  # [slots]
        self.size = int(self.unknown[-1]) + 1
        self.opening_length = len(self.opening_names)
        self.opening_size = int(self.first[self.opening_length]) - FIRST_PLAIN  # ids that openings use
        self.step_length = len(layout.step) * layout.repeats

    def opening(self, codes: NDArray, relations: NDArray) -> NDArray[np.int64]:
        """Tokens [n, opening length] for shots that start on steps `codes` [n, columns]."""
        values = codes[:, self._columns]
        if self.layout.relations:
            values = np.concatenate([relations, values], axis=1)
        return self._tokens(values, slice(self.opening_length))

    def relation_tokens(self, relations: NDArray) -> NDArray[np.int64]:
        """The first tokens of an opening, for relation codes [..., relations]."""
        return self._tokens(relations, slice(len(RELATIONS)))

    def _tokens(self, values: NDArray, slots: slice) -> NDArray[np.int64]:
        return np.where(values == UNKNOWN, self.unknown[slots], self.first[slots] + values)

    def steps(self, codes: NDArray) -> NDArray[np.int64]:
        """Tokens [n, step length] for `codes` [n, columns]."""
        features = list(self.layout.features)
        grouped = codes.reshape(len(codes), self.layout.repeats, len(features))
        tokens = []
        for slot, names in enumerate(self.layout.step, self.opening_length):
            parts = [grouped[..., features.index(name)] for name in names]  # each [n, repeats]
            value = np.ravel_multi_index(parts, [self._counts[name] for name in names], mode="clip")
            tokens.append(
                np.where(np.min(parts, axis=0) == UNKNOWN, self.unknown[slot], self.first[slot] + value)
            )
        return np.stack(tokens, axis=-1).reshape(len(codes), self.step_length)

    def describe(self, opening: NDArray) -> dict[str, str]:
        """An opening's tokens in words."""
        words = {}
        for name, value in zip(self.opening_names, opening - self.first[: self.opening_length], strict=True):
            names = self._values[name]
            if value == self._counts[name]:
                words[name] = "unknown"
            else:
                words[name] = str(value) if isinstance(names, int) else names[value]
        return words
