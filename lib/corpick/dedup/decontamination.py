"""Test-set contamination: which dev or test sentence a text is a copy or a near copy of."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.dedup.near_duplicates import find_nearest_copy
from corpick.io.rows import is_blank
from corpick.native.strings import Column
from corpick.text.hashing import compute_leak_keys

SIDES = ("source", "target")


@dataclass(frozen=True)
class HeldOutIndex:
    """The sentences of the dev and test sets, in both languages.

    Each search returns, for each row, the held-out sentence that it copies or nearly copies, or
    null.
    """

    sentences: pa.Array
    keys: NDArray[np.int64]
    """The leak key of each of `sentences`, in ascending order."""

    @classmethod
    def from_tables(cls, tables: Iterable[pa.Table]) -> HeldOutIndex:
        """Index the distinct sentences of both sides of `tables`."""
        chunks = [chunk for pairs in tables for side in SIDES for chunk in pairs[side].chunks]
        sentences = pc.unique(pa.chunked_array(chunks, pa.string())).sort()
        sentences = sentences.filter(~is_blank(sentences))
        keys = compute_leak_keys(sentences)
        order = np.argsort(keys, kind="stable")
        return cls(sentences.take(order), keys[order])

    def find_exact_copies(self, *keys: NDArray[np.int64]) -> pa.Array:
        """Search for exact copies only. `keys` has the rows' leak keys for one or both sides."""
        indices = (
            np.where(np.isin(side_keys, self.keys), np.searchsorted(self.keys, side_keys), -1)
            for side_keys in keys
        )
        return pc.coalesce(*map(self._take_sentences, indices))

    def find_pair_leaks(self, pairs: pa.Table) -> pa.Array:
        """Search both sides of `pairs`, reusing its leak key columns if it has them."""
        has_keys = "source_key" in pairs.column_names
        keys = (
            np.asarray(pairs[f"{side}_key"]) if has_keys else compute_leak_keys(pairs[side])
            for side in SIDES
        )
        return pc.coalesce(
            self.find_exact_copies(*keys), *(self._find_near_copies(pairs[side]) for side in SIDES)
        )

    def find_line_leaks(self, lines: Column) -> pa.Array:
        """Search monolingual `lines` and their tab-separated fields, as a line may be a pair."""
        line_leaks = self._find_text_leaks(lines)
        tab_rows = np.flatnonzero(pc.match_substring(lines, "\t"))
        fields = pc.split_pattern(lines.take(tab_rows), "\t")
        field_leaks = self._find_text_leaks(pc.list_flatten(fields))
        leak_indices = np.flatnonzero(pc.is_valid(field_leaks))
        rows = tab_rows[np.asarray(pc.list_parent_indices(fields))[leak_indices]]
        first_leaks = pc.index_in(np.arange(len(lines)), pa.array(rows))
        return pc.coalesce(field_leaks.take(leak_indices).take(first_leaks), line_leaks)

    def _find_text_leaks(self, texts: Column) -> pa.Array:
        return pc.coalesce(
            self.find_exact_copies(compute_leak_keys(texts)), self._find_near_copies(texts)
        )

    def _find_near_copies(self, texts: Column) -> pa.Array:
        if not len(self.sentences):
            return pa.nulls(len(texts), pa.string())
        return self._take_sentences(find_nearest_copy(texts, self.sentences))

    def _take_sentences(self, indices: NDArray[np.int64]) -> pa.Array:
        return self.sentences.take(pa.array(indices, mask=indices < 0))
