"""The in-domain n-grams that a greedy ranker tries to cover, stored with some values for each."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from corpick.native import _coverage
from corpick.native.strings import Column, to_buffers
from corpick.ranking.base import ModelWriters, Vector

_FILE = "wanted.npz"


class TargetNgrams:
    """The n-grams of a text, indexed in order of first occurrence."""

    def __init__(self, text: Column, order: int) -> None:
        self._text, self._order = to_buffers(text), order
        self._index = _coverage.TargetNgrams(self._text, order)
        self.lengths = self._index.get_ngram_lengths()
        self.counts = self._index.count_occurrences(self._text)

    def count_occurrences(self, lines: Column) -> Vector:
        return self._index.count_occurrences(to_buffers(lines))

    def iter_file_writers(self, *values: Vector) -> ModelWriters:
        (data, offsets), rows = self._text, np.array(values, np.float64)
        yield _FILE, partial(np.savez, data=data, offsets=offsets, order=self._order, values=rows)


def load_ngrams(model_files: Mapping[str, str]) -> tuple[_coverage.TargetNgrams, Vector]:
    """Return the n-grams in `model_files`, and a row per argument of `iter_file_writers`."""
    with np.load(model_files[_FILE]) as arrays:
        text = arrays["data"], arrays["offsets"]
        return _coverage.TargetNgrams(text, int(arrays["order"])), arrays["values"]
