"""The rule that finds pairs whose sides do not translate each other."""

from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from corpick.screening.base import SIDES, Pairs, Rule, Vector
from corpick.screening.matching import has_match
from corpick.text.tokeniser import UNSPACED_LETTER, count_tokens

MAX_ENTRY_SHORTER_WORDS, MAX_ENTRY_LONGER_WORDS = 3, 6
TOKEN_COLUMNS = ("source_tokens", "target_tokens")


class Misaligned(Rule):
    """The score is minus the sum of both directions' alignment scores, and 0 without evidence."""

    description = "the sides do not translate each other"
    threshold = 0.05
    input_columns = (*SIDES, *TOKEN_COLUMNS, "forward", "backward")
    is_similar: Callable[[Pairs], Vector] | None = None
    """The test of `screen.model`, which overrides the aligner since it covers more rare words."""

    def score(self, pairs: Pairs) -> Vector:
        scores = -(pairs["forward"].to_numpy() + pairs["backward"].to_numpy())
        scores[is_dictionary_entry(pairs)] = 0
        if self.is_similar and len(rows := np.flatnonzero(scores > self.threshold)):
            scores[rows[self.is_similar(pairs.take(rows))]] = 0
        return scores


def is_dictionary_entry(pairs: Pairs) -> Vector:
    """Return whether each of `pairs` resembles a dictionary entry, which may use a rare sense."""
    word_counts, is_sentence = [], np.ones(len(pairs), np.bool_)
    for lines in pairs.select(TOKEN_COLUMNS).columns:
        # Two adjacent tokens of kana or ideographs count as one word.
        joined_counts = pc.count_substring_regex(lines, f"{UNSPACED_LETTER} {UNSPACED_LETTER}")
        word_counts.append(count_tokens(lines) - np.asarray(joined_counts, np.int32))
        is_sentence &= has_match(lines, "[.?!。？！]$")
    minima, maxima = np.sort(word_counts, axis=0)
    return (minima <= MAX_ENTRY_SHORTER_WORDS) & (maxima <= MAX_ENTRY_LONGER_WORDS) & ~is_sentence
