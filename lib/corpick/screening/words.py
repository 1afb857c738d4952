"""Splitting texts into words and normalising them, for rules that look words up."""

import re
import unicodedata
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csc_array

from corpick.native.strings import Column

_STRIP_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_MIN_PART_LENGTH, _MAX_PART_LENGTH = 4, 30
_NON_ASCII_DIGIT = re.compile(r"[^\D0-9]")


class EncodedWords(NamedTuple):
    """Texts split at spaces, hyphens and apostrophes, without the punctuation around each word."""

    rows: NDArray[np.int64]
    """For each word, the index of its text."""
    word_ids: NDArray[np.int32]
    """For each word, its index in `vocabulary`."""
    vocabulary: pa.Array

    def build_presence_matrix(self, text_count: int) -> csc_array:
        """Return a text-by-vocabulary matrix, with 1 where the text has the word."""
        ones, shape = np.ones(len(self.rows), np.int32), (text_count, len(self.vocabulary))
        return csc_array((ones, (self.rows, self.word_ids)), shape).sign()

    def count_copies(
        self, other_words: EncodedWords
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Count each word's occurrences that are, and are not, in that row of `other_words`."""
        size = len(self.vocabulary)
        shared_ids = pc.index_in(other_words.vocabulary, self.vocabulary).fill_null(size).to_numpy()
        other_keys = other_words.rows * (size + 1) + shared_ids[other_words.word_ids]
        other_keys = np.sort(np.append(other_keys, 2**62))
        keys = self.rows * (size + 1) + self.word_ids
        is_copied = other_keys[np.searchsorted(other_keys, keys)] == keys
        copied_counts = np.bincount(self.word_ids[is_copied], minlength=size)
        return copied_counts, np.bincount(self.word_ids, minlength=size) - copied_counts


def encode_words(column: Column) -> EncodedWords:
    texts = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    for separator in "-'":
        texts = pc.replace_substring(texts, separator, " ")
    token_lists = pc.ascii_split_whitespace(texts)
    tokens = pc.list_flatten(token_lists).dictionary_encode()
    words = pc.replace_substring_regex(tokens.dictionary, r"^[\pP\pS]+|[\pP\pS]+$", "")
    words = words.dictionary_encode()
    word_ids = words.indices.to_numpy()[tokens.indices.to_numpy()]
    return EncodedWords(pc.list_parent_indices(token_lists).to_numpy(), word_ids, words.dictionary)


def fold_text(text: str) -> str:
    """Return `text` without case, and without the accents that inflection adds, as in "Bücher"."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return unicodedata.normalize("NFC", letters.translate(_STRIP_ACCENTS))


def normalise_digits(text: str) -> str:
    """Return `text` with ASCII digits: `12` for `١٢`, `१२` or `１２`."""
    return _NON_ASCII_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text)


def is_in_vocabulary(word: str, vocabulary: frozenset[str]) -> bool:
    """Return whether `vocabulary` contains `word`, its stem, or a compound prefix or suffix."""
    lengths = range(_MIN_PART_LENGTH, min(len(word), _MAX_PART_LENGTH))
    prefixes = (word[:length] for length in lengths if length > 4 or len(word) - length <= 2)
    suffixes = (word[-length:] for length in lengths if len(word) - length >= 3)
    return not vocabulary.isdisjoint(chain([word], prefixes, suffixes))
