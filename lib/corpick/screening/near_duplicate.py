"""The rule that keeps only the best-ranked of several nearly identical pairs."""

import numpy as np
import pyarrow as pa

from corpick.dedup.normalised_text import combine_hashes
from corpick.screening.base import Pairs, Rule, Vector


class NearDuplicate(Rule):
    """Compares keys that ignore case, punctuation, spacing, digits and placeholders."""

    description = "a better-ranked pair is nearly the same"
    matched_description = "the pair that stayed"
    input_columns = ("pair_id", "sentence_key", "translation_key", "passed")
    group_sides = ("source",)

    def score(self, pairs: Pairs) -> Vector:
        return _find_first_duplicates(pairs) != np.arange(len(pairs))

    def get_matched_texts(self, pairs: Pairs, failed: Vector) -> pa.Array:
        return pairs["pair_id"].take(_find_first_duplicates(pairs)[failed])


def _find_first_duplicates(pairs: Pairs) -> Vector:
    """Map each passed row to the first passed row with its key, and any other row to itself."""
    sentence_keys, translation_keys, passed = map(np.asarray, pairs.columns[1:])
    keys, rows = combine_hashes(sentence_keys, translation_keys), np.arange(len(pairs))
    _, first_indices, inverse = np.unique(keys[passed], return_index=True, return_inverse=True)
    rows[passed] = rows[passed][first_indices[inverse]]
    return rows
