"""Counting phrases in an aligned corpus: a table of `source_tokens`, `target_tokens` and `links`.

A first pass extracts the phrase pairs, from which the candidates for the phrase table are
chosen. A second pass counts all that their scores depend on. Counts of different corpora add up.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpick.models.phrase_based.table import Phrases
from corpick.native import _phrases
from corpick.native.strings import Buffers, Column, to_buffers, to_strings
from corpick.text.mask_tokens import filter_mask_consistent

ALIGNED_COLUMNS = ("source_tokens", "target_tokens", "links")
_CELL_DTYPE = np.dtype([("slot", "<u4"), ("detail", "<u8"), ("count", "<i8")])


@dataclass(frozen=True)
class PhraseCounts:
    """A sparse vector, indexed as defined by `SlotOffsets` in native/phrases/candidates.h."""

    slot: NDArray[np.uint32]
    detail: NDArray[np.uint64]
    count: NDArray[np.int64]

    def to_bytes(self) -> bytes:
        """Serialise the counts, sorted so that the bytes are independent of the pair order."""
        cells = np.empty(len(self.slot), _CELL_DTYPE)
        cells["slot"], cells["detail"], cells["count"] = self.slot, self.detail, self.count
        return cells[np.lexsort((self.detail, self.slot))].tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> PhraseCounts:
        cells = np.frombuffer(data, _CELL_DTYPE)
        return cls(cells["slot"].copy(), cells["detail"].copy(), cells["count"].copy())


EMPTY_COUNTS = PhraseCounts.from_bytes(b"")


def sum_counts(parts: Sequence[PhraseCounts]) -> PhraseCounts:
    """Return the element-wise sum of `parts`, which must not be empty."""
    if len(parts) == 1:
        return parts[0]
    cells = pa.concat_tables(pa.table(vars(part)) for part in parts)
    sums = cells.group_by(["slot", "detail"], use_threads=False).aggregate([("count", "sum")])
    return PhraseCounts(*(sums[name].to_numpy() for name in ("slot", "detail", "count_sum")))


def extract_phrase_pairs(text: Column | None, corpus: pa.Table) -> pa.Table:
    """Return `source`, `target` and `count`, for sources that occur in `text` (None for all)."""
    allowed = None if text is None else to_buffers(text)
    source, target, count = _phrases.collect_phrase_pairs(allowed, *_get_corpus_buffers(corpus))
    return pa.table({"source": to_strings(source), "target": to_strings(target), "count": count})


def keep_top_translations(phrase_pairs: pa.Table, limit: int) -> pa.Table:
    """Keep the `limit` most frequent targets of each source, breaking ties by byte order."""
    order = [("source", "ascending"), ("count", "descending"), ("target", "ascending")]
    rows = phrase_pairs.sort_by(order)
    source = rows["source"].combine_chunks().dictionary_encode().indices.to_numpy()
    return rows.filter(np.arange(len(rows)) - np.searchsorted(source, source) < limit)


def collect_phrases(*tables: pa.Table) -> Phrases:
    """Return the tables' distinct (`source`, `target`) rows with consistent masks, sorted."""
    sides = ["source", "target"]
    schema = pa.schema([(side, pa.string()) for side in sides])
    rows = pa.concat_tables(table.select(sides).cast(schema) for table in tables)
    rows = filter_mask_consistent(rows.group_by(sides).aggregate([]))
    rows = rows.sort_by([(side, "ascending") for side in sides])
    return Phrases(rows["source"].combine_chunks(), rows["target"].combine_chunks())


class PhraseCandidates:
    """The phrase pairs that a model may contain."""

    def __init__(self, phrases: Phrases) -> None:
        self.phrases = phrases
        self.index = _phrases.Candidates(to_buffers(phrases.source), to_buffers(phrases.target))

    def count_phrases(self, corpus: pa.Table) -> PhraseCounts:
        return PhraseCounts(*self.index.count_corpus(*_get_corpus_buffers(corpus)))


def _get_corpus_buffers(corpus: pa.Table) -> tuple[Buffers, Buffers, Buffers]:
    source, target, links = (to_buffers(corpus[name]) for name in ALIGNED_COLUMNS)
    return source, target, links
