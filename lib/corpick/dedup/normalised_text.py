"""Hashes of normalised text: letters only, without case, punctuation, digits or placeholders."""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.native.strings import Column
from corpick.text.hashing import compute_leak_keys

_PLACEHOLDER_OR_DIGITS = "|".join(
    [
        r"%[A-Z_]{2,}%?",  # %NAME%
        r"%(\(\w+\)|\d+\$)?[-+#]?[\d.*]*(hh|ll|[hlLqz])?[a-zA-Z@]",  # %s, %1$d, %(name).2f
        r"\{[\w.:!]*\}|\{\{ *[\w.]+ *\}\}",  # {0}, ${name}, {{ name }}
        r"\$\(\w+\)",
        r"\p{Nd}+",
    ]
)
"""Placeholders and digits. Any remainder, such as the `%` of `%1`, is punctuation."""

_HASH_MULTIPLIER = np.int64(0x1E3779B97F4A7C15)  # multiplying by it permutes the 64-bit integers


def hash_letters(column: Column) -> NDArray[np.int64]:
    """Return a hash of the letters outside placeholders in each row of `column`."""
    texts = pc.replace_substring_regex(column, _PLACEHOLDER_OR_DIGITS, "")
    # The prefix stops `compute_leak_keys` from hashing the punctuation of texts with no letter.
    return compute_leak_keys(pc.utf8_replace_slice(texts, 0, 0, "x"))


def combine_hashes(left: NDArray[np.int64], right: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return an order-sensitive hash of `left` and `right`, row by row."""
    return left * _HASH_MULTIPLIER + right
