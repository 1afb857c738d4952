"""Near copies: lines that contain a sentence, are a long substring of it, or differ by few edits.

docs/held-out.md gives the rule. It needs no tokens, and is the same for every language.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.dedup.character_classes import build_character_table
from corpick.native import _near_duplicates
from corpick.native.strings import Buffers, Column, to_buffers, to_strings
from corpick.text.unicode import decode_entities, normalise_nfc


def find_nearest_copy(lines: Column, sentences: Column) -> NDArray[np.int64]:
    """Return, for each line, the index in `sentences` of which it is the nearest copy, or -1.

    The run time depends only on `len(lines)`, for up to tens of thousands of `sentences`.
    """
    return _near_duplicates.find_nearest(
        _normalise_texts(lines), _normalise_texts(sentences), build_character_table()
    )


def is_near_copy(lines: Column, sentences: Column) -> NDArray[np.bool_]:
    """Return whether each of `lines` is an exact or near copy of any of `sentences`."""
    return find_nearest_copy(lines, sentences) >= 0


def find_near_copies(sentences: Column, lines: Column, max_count: int) -> list[NDArray[np.int64]]:
    """Return, for each sentence, the indices of its first `max_count` near copies in `lines`."""
    matches = _near_duplicates.find_duplicates(
        _normalise_texts(lines), _normalise_texts(sentences), build_character_table(), max_count
    )
    return np.split(matches[:, 1], np.searchsorted(matches[:, 0], np.arange(len(sentences))))[1:]


def group_near_copies(source: Column, target: Column) -> NDArray[np.int64]:
    """Return a group number for each pair, which near copies on either side share.

    It does not depend on the order of the rows. A chain of near copies, each a little further from
    the first, is split into several groups, and so a few near copies are separated.
    """
    pairs = pa.table({"size": pc.binary_length(source), "source": source, "target": target})
    order = pc.sort_indices(pairs, [(name, "ascending") for name in pairs.column_names])
    sides = (_normalise_texts(side.take(order)) for side in (source, target))
    representatives = _near_duplicates.cluster_pairs(
        next(sides), next(sides), build_character_table()
    )
    groups = np.empty(len(representatives), np.int64)
    groups[order.to_numpy()] = np.unique(representatives, return_inverse=True)[1]
    return groups


def _normalise_texts(column: Column) -> Buffers:
    return to_buffers(decode_entities(to_strings(normalise_nfc(column))))
