"""The rule that limits the number of translations of one sentence."""

import numpy as np
import pyarrow as pa

from corpick.dedup.normalised_text import combine_hashes
from corpick.screening.base import Pairs, Rule, Vector

MAX_TRANSLATIONS = 5
MAX_OFFERED_TRANSLATIONS = 50
"""A sentence with more translations was paired at random, as a page footer is by a crawler. The
aligner was trained on those pairs, so it cannot identify the correct one."""


class ManyTranslations(Rule):
    """Pairs with equal keys on both sides count once, and share their verdict."""

    description = "one of its sentences is paired with too many others"
    matched_description = "the sentence"
    input_columns = ("sentence", "sentence_key", "translation_key", "passed")
    group_sides = ("target", "source")

    def score(self, pairs: Pairs) -> Vector:
        sentence_keys, translation_keys, passed = map(np.asarray, pairs.columns[1:])
        pair_keys = combine_hashes(sentence_keys, translation_keys)
        offered_keys = sentence_keys[np.unique(pair_keys, return_index=True)[1]]
        keys, counts = np.unique(offered_keys, return_counts=True)
        rows = np.flatnonzero(passed)[np.unique(pair_keys[passed], return_index=True)[1]]
        rows = rows[np.lexsort((rows, sentence_keys[rows]))]
        ranks = np.arange(len(rows)) - np.searchsorted(sentence_keys[rows], sentence_keys[rows])
        excess = np.isin(pair_keys, pair_keys[rows[ranks >= MAX_TRANSLATIONS]])
        return passed & (excess | np.isin(sentence_keys, keys[counts > MAX_OFFERED_TRANSLATIONS]))

    def get_matched_texts(self, pairs: Pairs, failed: Vector) -> pa.Array:
        return pairs["sentence"].filter(failed)
