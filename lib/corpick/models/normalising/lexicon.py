"""Statistics of the source language's words, from the pool, the domain and a dictionary.

They are stored in sorted tables, which are memory-mapped on load.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpick.metrics.formulas import FloatArray
from corpick.models.ngram.backoff import LanguageModel, sum_by_line
from corpick.models.ngram.storage import load_model, save_model
from corpick.native import _ngrams
from corpick.native.mapped import filter_by_phrases, load_rows, save_rows
from corpick.native.strings import Column, from_texts, to_buffers

LEXICON_FILES = "words.arrow", "similar.arrow", "source.lm"
_REPEAT = re.compile(r"(.)\1+")


class WordStatistics(NamedTuple):
    """A word's counts in-domain and in a sample of the pool, and what is known of it."""

    domain: int = 0
    pool: int = 0
    listed: bool = False
    """Whether the dictionary has it."""
    copied: bool = False
    """Whether most sentence pairs that have the word leave it untranslated."""

    @property
    def total_count(self) -> int:
        return self.domain + self.pool

    @property
    def is_known(self) -> bool:
        return self.listed or self.domain > 1 or self.pool > 2


def collapse_repeats(word: str) -> str:
    return _REPEAT.sub(r"\1", word)


def compute_delete_keys(word: str) -> set[str]:
    """Return `word`'s index keys, shared by words within about one edit, ignoring repeats."""
    collapsed = collapse_repeats(word)
    deletions = (collapsed[:index] + collapsed[index + 1 :] for index in range(len(collapsed)))
    return {collapsed, *deletions} - {""}


@dataclass(frozen=True)
class Lexicon:
    """The table `words` has a `word` and its `WordStatistics`. `similar` has `key` and `word`."""

    words: pa.RecordBatch
    similar: pa.RecordBatch
    language_model: LanguageModel

    @classmethod
    def load(cls, get_path: Callable[[str], Path]) -> Lexicon:
        words, similar, model = map(get_path, LEXICON_FILES)
        return cls(load_rows(words), load_rows(similar), load_model(model))

    def iter_file_writers(self) -> Iterator[tuple[str, Callable[[Path], object]]]:
        yield LEXICON_FILES[0], partial(save_rows, self.words)
        yield LEXICON_FILES[1], partial(save_rows, self.similar)
        yield LEXICON_FILES[2], partial(save_model, self.language_model)

    def look_up_words(self, words: Iterable[str]) -> dict[str, WordStatistics]:
        """Return the `WordStatistics` of each of `words` that is in the lexicon."""
        rows = filter_by_phrases(self.words, from_texts(list(words)))
        keys, *fields = rows.to_pydict().values()
        return dict(zip(keys, map(WordStatistics, *fields, strict=True), strict=True))

    def find_candidates(self, keys: Iterable[str]) -> dict[str, list[str]]:
        """Return the correction candidates for each of `keys` that is in the index."""
        candidates = defaultdict(list)
        rows = filter_by_phrases(self.similar, from_texts(list(keys))).to_pydict()
        for key, word in zip(*rows.values(), strict=True):
            candidates[key].append(word)
        return candidates

    def score_lines(self, lines: Column) -> FloatArray:
        """Return the base-10 log probability of each of the tokenised `lines`."""
        text, vocabulary = to_buffers(lines), to_buffers(self.language_model.vocabulary)
        scores = _ngrams.score_lines((self._native_model, 1.0), vocabulary, text)
        return sum_by_line(scores.astype(np.float64), lines)

    @cached_property
    def _native_model(self) -> _ngrams.Model:
        return self.language_model.to_native()
