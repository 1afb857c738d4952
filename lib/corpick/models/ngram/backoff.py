"""A back-off n-gram model as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.native import _ngrams
from corpick.native.strings import Column, from_texts, to_buffers

UNKNOWN_ID, END_ID = 0, 2
"""The ids of `<unk>` and `</s>`. Every vocabulary begins with `SPECIAL_TOKENS`."""
SPECIAL_TOKENS = from_texts(["<unk>", "<s>", "</s>"])


class Ngrams(NamedTuple):
    """The n-grams of one order, sorted by (context, word). Logarithms are base 10, as in ARPA.

    `context` is the row, in the order below, of the n-gram without its last word. Unigrams have
    context 0, and one row for each word of the vocabulary. The highest order's back-offs are 0.
    """

    context: NDArray[np.uint32]
    word: NDArray[np.uint32]
    log_probability: NDArray[np.float32]
    log_backoff: NDArray[np.float32]


@dataclass(frozen=True)
class LanguageModel:
    """A model that contains each n-gram's prefix and suffix. See also `build_vocabulary`."""

    vocabulary: pa.Array
    orders: tuple[Ngrams, ...]

    @classmethod
    def from_native(cls, vocabulary: pa.Array, orders: Sequence[tuple[Any, ...]]) -> Self:
        """Wrap the C++ arrays. The highest order gets zero back-offs, allocated lazily."""
        *lower_orders, top_order = map(Ngrams._make, orders)
        top_order = top_order._replace(log_backoff=np.zeros(len(top_order.word), np.float32))
        return cls(vocabulary, (*lower_orders, top_order))

    def to_native(self) -> _ngrams.Model:
        """Return a C++ view of the model, without copying its arrays."""
        return _ngrams.Model(to_buffers(self.vocabulary), self.orders)


def build_vocabulary(words: Column) -> pa.Array:
    """Return `SPECIAL_TOKENS`, then the other unique `words` in byte order, for linear merging."""
    unique_words = pc.unique(words).cast(pa.string())
    regular_words = unique_words.filter(pc.invert(pc.is_in(unique_words, SPECIAL_TOKENS)))
    return pa.concat_arrays([SPECIAL_TOKENS, regular_words.sort()])


def sum_by_line(scores: NDArray[np.float64], lines: Column) -> NDArray[np.float64]:
    """Sum `scores` by line. Its last axis has an entry for each word and each `</s>`."""
    sizes = _ngrams.count_line_words(to_buffers(lines)).astype(np.int64) + 1
    return np.add.reduceat(scores, sizes.cumsum() - sizes, axis=-1)
