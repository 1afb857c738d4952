"""The records that readers yield, and the batches that they are collected into.

Arrays are built from buffers, because `pa.array` imports pandas, which would slow `peek` down.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpick.native import _text
from corpick.native.strings import from_numbers, from_texts, to_buffers

BoolArray = NDArray[np.bool_]
type Cell = tuple[str | None, bool]
"""A value as it is written, and whether the format marks it as text, as JSON's quotes do."""

MAX_LINE_BYTES = 1_000_000
"""A line or a side with more UTF-8 bytes is rejected, and truncated to `PREVIEW_BYTES`."""
PREVIEW_BYTES = 1_000
MAX_UNIT_BYTES = 10_000_000
"""Maximum size of what a parser buffers: an XML unit, a PO entry or a JSON array's element."""

DRAFT_REASONS = frozenset(["draft", "fuzzy"])
"""The reasons for rejection that do not apply to an entry with `drafts = true`."""
NON_PAIR_REASONS = frozenset(["other_language", "untranslatable"])
"""The reasons of rows that the file itself does not mark as pairs in the project's languages."""

PAIR_SCHEMA = pa.schema(
    {"line": pa.int64(), "source": pa.string(), "target": pa.string(), "reason": pa.string()}
)
TEXT_SCHEMA = pa.schema({"line": pa.int64(), "text": pa.string(), "reason": pa.string()})


class PairRecord(NamedTuple):
    """A row of `PAIR_SCHEMA`, with the cells of its extra columns by name."""

    line: int
    source: str
    target: str
    reason: str | None = None
    extra_cells: Mapping[str, Cell] = {}


def format_reason_counts(reasons: Mapping[str, int]) -> str:
    """Format `reasons`, the row count per rejection reason, in descending order of count."""
    counts = ", ".join(f"{count} {reason}" for reason, count in Counter(reasons).most_common())
    if DRAFT_REASONS.isdisjoint(reasons):
        return counts
    return f"{counts}; to take unconfirmed translations, set drafts = true (for peek, --drafts)"


def is_blank(column: pa.Array) -> BoolArray:
    """Return which strings of `column` contain only whitespace and control characters."""
    return _text.flag_blank_rows(to_buffers(column)).view(np.bool_)


def pick_first_reason(**flags_by_reason: BoolArray) -> pa.Array:
    """Return for each row the first key of `flags_by_reason` whose flag is set, or null."""
    flags = np.stack(list(flags_by_reason.values()))
    validity = np.packbits(flags.any(axis=0), bitorder="little")
    buffers = [pa.py_buffer(validity), pa.py_buffer(flags.argmax(axis=0))]
    reason_indices = pa.Array.from_buffers(pa.int64(), flags.shape[1], buffers)
    return from_texts(list(flags_by_reason)).take(reason_indices)


def build_batch(
    schema: pa.Schema, line_numbers: Sequence[int] | NDArray[np.int64], *columns: pa.Array
) -> pa.RecordBatch:
    """Return a batch of `schema` that has `line_numbers` as its first column, then `columns`."""
    return pa.record_batch([from_numbers(np.array(line_numbers, np.int64)), *columns], schema)
