"""The rule that finds pairs whose target is a copy of the source."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.dedup.normalised_text import combine_hashes, hash_letters
from corpick.native.strings import Column
from corpick.screening.base import Pairs, Rule, Vector
from corpick.screening.matching import confirm_candidates
from corpick.screening.samples import DomainData
from corpick.text.hashing import compute_leak_keys
from corpick.text.language_codes import get_base_language
from corpick.text.tokeniser import UNSPACED_LETTER

_MIN_SHARED_WORDS = 3
_MIN_OVERLAP = 0.75
"""A target nearly copies its source if they share _MIN_SHARED_WORDS distinct words, and those are
_MIN_OVERLAP of the longer side."""
_WORD = re.compile(r"[^\W\d_]{2,}")


class Untranslated(Rule):
    description = "the target is a copy of the source"

    def fit(self, domain: DomainData, pool: pa.Table) -> None:
        # Between variants of one language, most correct translations are copies.
        self._is_disabled = len(set(map(get_base_language, domain.languages))) == 1

    def score(self, pairs: Pairs) -> Vector:
        return np.zeros(len(pairs)) if self._is_disabled else is_untranslated(*pairs.columns)


def is_untranslated(source: Column, target: Column) -> Vector:
    """Flag rows where `target` equals `source`, except for case, punctuation, or 1 word in 4.

    A pair passes if that one word is translated, and the shared words are mostly names.
    """
    source_rows, source_words = _hash_distinct_words(source)
    target_rows, target_words = _hash_distinct_words(target)
    _, common_indices, _ = np.intersect1d(source_words, target_words, True, return_indices=True)
    overlap = np.bincount(source_rows[common_indices], minlength=len(source))
    counts = [np.bincount(rows, minlength=len(source)) for rows in (source_rows, target_rows)]
    is_near_copy = (overlap >= _MIN_SHARED_WORDS) & (overlap >= _MIN_OVERLAP * np.maximum(*counts))
    both_differ = is_near_copy & (overlap < np.minimum(*counts))
    is_near_copy &= ~confirm_candidates(both_differ, _is_overlap_mostly_names, [source, target])
    return is_near_copy | (compute_leak_keys(source) == compute_leak_keys(target))


def _is_overlap_mostly_names(source: str, target: str) -> bool:
    """Return whether most words common to `source` and `target` contain a capital letter."""
    shared_words = set(_WORD.findall(source)) & set(_WORD.findall(target))
    return 2 * sum(word != word.lower() for word in shared_words) > len(shared_words)


def _hash_distinct_words(column: Column) -> tuple[Vector, Vector]:
    """Return the row index, and a hash of row and word, for each distinct word in `column`."""
    spaced_texts = pc.replace_substring_regex(column, f"{UNSPACED_LETTER}{{1,2}}", r" \0 ")
    word_lists = pc.utf8_split_whitespace(spaced_texts)
    words = pc.list_flatten(word_lists)
    vocabulary = pc.unique(words)
    keys = hash_letters(vocabulary)[pc.index_in(words, vocabulary).to_numpy()]
    is_word = keys != hash_letters(pa.array([""]))
    rows = pc.list_parent_indices(word_lists).to_numpy()[is_word]
    hashes, first_indices = np.unique(combine_hashes(rows, keys[is_word]), return_index=True)
    return rows[first_indices], hashes
