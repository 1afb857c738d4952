"""The rule that finds a phrase which loops, as it may in machine translation output."""

import numpy as np
import pyarrow.compute as pc

from corpick.native.strings import Column
from corpick.screening.base import Pairs, Rule, Vector
from corpick.screening.matching import has_match
from corpick.text.tokeniser import UNSPACED_LETTER

MAX_PHRASE_WORDS = 12


class Repetition(Rule):
    description = "one side repeats a phrase, and the other does not"
    threshold = 2.5
    """A loop has at least 3 words that repeat the preceding ones. "No, no, no" has 2."""
    input_columns = ("source_tokens", "target_tokens")

    def score(self, pairs: Pairs) -> Vector:
        source, target = map(count_repeated_words, pairs.columns)
        maxima, minima = np.maximum(source, target), np.minimum(source, target)
        return maxima * (maxima > 3 * minima)


def count_repeated_words(lines: Column) -> Vector:
    """Return, for each of `lines`, the longest run of words repeating the preceding phrase.

    Punctuation is skipped. A token of Chinese or Japanese counts as half a word.
    """
    token_lists = pc.ascii_split_whitespace(lines)
    tokens = pc.list_flatten(token_lists).dictionary_encode()
    word_ids = tokens.indices.to_numpy()
    is_word = has_match(tokens.dictionary, r"[\pL\pN]")[word_ids]
    rows, word_ids = pc.list_parent_indices(token_lists).to_numpy()[is_word], word_ids[is_word]
    weights = np.where(has_match(tokens.dictionary, UNSPACED_LETTER), 0.5, 1)
    keys, max_counts = rows * len(weights) + word_ids, np.zeros(len(lines))
    for period in range(1, MAX_PHRASE_WORDS + 1):
        repeat_indices = np.flatnonzero(keys[period:] == keys[:-period])
        starts = np.flatnonzero(np.diff(repeat_indices, prepend=-2) > 1)
        lengths = np.diff(starts, append=len(repeat_indices))
        is_loop = lengths >= period
        loops = repeat_indices[starts[is_loop]]
        np.maximum.at(max_counts, rows[loops], lengths[is_loop] * weights[word_ids[loops]])
    return max_counts
