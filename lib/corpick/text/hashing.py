"""Hashes that identify duplicate pairs, and copies of held-out sentences."""

import functools
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.native import _text
from corpick.native.strings import Column, to_buffers, to_strings
from corpick.text.unicode import normalise_nfc, prepare_lowercasing

_END_OF_PUNCTUATION = 0x20000  # later planes contain ideographs, tags and private characters


def compute_pair_ids(source: Column, target: Column) -> pa.Array:
    """Return 32 hex digits for each pair. Stores persist these ids, so their definition is frozen.

    They are the MurmurHash3_x64_128 digest (seed 0) of `source TAB target` in UTF-8, where each
    side is `" ".join(unicodedata.normalize("NFC", side).split())`.
    """
    return to_strings(_text.compute_pair_ids(normalise_nfc(source), normalise_nfc(target)))


def parse_id_digits(ids: Column, start: int, stop: int) -> NDArray[np.int64]:
    """Return each id's hex digits `start:stop` as an integer. Disjoint ranges are independent."""
    data, offsets = to_buffers(ids)
    digits = data[offsets[0] : offsets[-1]].reshape(-1, 32)[:, start:stop]
    values = np.zeros(len(digits), np.int64)
    for digit in digits.T:
        values = 16 * values + (digit & 15) + 9 * (digit >> 6)  # "a" is 0x61, and "0" is 0x30
    return values


def argsort_ids(ids: Column) -> NDArray[np.int64]:
    """Return the indices that sort `ids`. An integer prefix saves most string comparisons."""
    keys = pa.table({"start": parse_id_digits(ids, 0, 12), "id": ids})
    order = pc.sort_indices(keys, [("start", "ascending"), ("id", "ascending")])
    return order.to_numpy().astype(np.int64)


def ids_to_uniform(ids: Column) -> NDArray[np.float64]:
    """Return a uniform number in [0, 1) for each id, independent of the ids' sort order."""
    return parse_id_digits(ids, 20, 32) / 16**12


def compute_leak_keys(column: Column) -> NDArray[np.int64]:
    """Return a hash of each sentence that ignores case, punctuation, symbols and spacing.

    A sentence with no letter or digit is hashed with its punctuation and symbols.
    """
    return _text.compute_leak_keys(prepare_lowercasing(column), _build_ignored_mask())


@functools.cache
def _build_ignored_mask() -> NDArray[np.bool_]:
    categories = map(unicodedata.category, map(chr, range(_END_OF_PUNCTUATION)))
    return np.array([name[0] in "PSZ" or name in ("Cc", "Cf") for name in categories])
