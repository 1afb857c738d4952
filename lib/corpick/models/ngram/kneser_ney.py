"""Estimating interpolated modified Kneser-Ney models, as lmplz does."""

import pyarrow as pa

from corpick.errors import InputError
from corpick.models.ngram.backoff import LanguageModel, build_vocabulary
from corpick.native import _ngrams
from corpick.native.strings import Column, to_buffers, to_strings


def find_frequent_words(lines: Column, min_count: int) -> pa.Array:
    """Return the words that occur at least `min_count` times in `lines`, in byte order."""
    return to_strings(_ngrams.find_frequent_words(to_buffers(lines), min_count)).sort()


def estimate_model(
    lines: Column, order: int, vocabulary: pa.Array | None = None, threads: int = 1
) -> LanguageModel:
    """Estimate a model of `order` from `lines`, independent of line order and `threads`.

    An order whose counts give no valid discounts, as in a small text, takes 0.5, 1 and 1.5.

    A `vocabulary` is closed: other words are counted as `<unk>` in n-grams of every order, and its
    unseen words get only their share of the uniform distribution. Models estimated with the same
    one are distributions over the same events, so their cross-entropies can be compared.
    """
    if order < 1:
        raise InputError(f"A language model cannot have order {order}. Use 1 or more.")
    words = build_vocabulary(find_frequent_words(lines, 1) if vocabulary is None else vocabulary)
    orders = _ngrams.estimate_model(to_buffers(lines), to_buffers(words), order, threads)
    return LanguageModel.from_native(words, orders)
