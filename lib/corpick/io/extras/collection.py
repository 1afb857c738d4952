"""Merging the extra columns of several batches, and deriving types, labels and numbers."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.errors import InputError
from corpick.io.extras.projection import format_column_names, get_extra_key
from corpick.io.extras.types import cast_column, cast_to_string, find_common_type, infer_type
from corpick.io.rows import PAIR_SCHEMA
from corpick.native.strings import Column

_PARSE_FAILURE_REASONS = ("wrong_columns", "malformed", "undecodable", "too_long", "above_header")
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def collect_extra_columns(batches: Sequence[pa.RecordBatch]) -> pa.Table:
    """Return `line` and the extra columns of `batches`. Rejected rows are null, so untyped."""
    columns = {"line": pa.concat_arrays([batch["line"] for batch in batches])}
    for key in sorted({key for batch in batches for key in batch.schema.names[len(PAIR_SCHEMA) :]}):
        chunks = [_mask_rejected_rows(batch, key) for batch in batches]
        types = {chunk.type for chunk in chunks} - {pa.null()}
        # The part files of a Parquet directory may differ in a column's type.
        data_type = find_common_type(map(infer_type, chunks) if len(types) > 1 else types)
        columns[key] = pa.concat_arrays([cast_column(chunk, data_type) for chunk in chunks])
    return pa.table(columns)


def infer_schema(extras: pa.Table) -> pa.Schema:
    """Return the narrowest schema for `extras`, a result of `collect_extra_columns`."""
    return pa.schema({name: infer_type(extras[name]) for name in extras.column_names[1:]})


def merge_schemas(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Return the columns of all `schemas` sorted by name, each with its common type."""
    types: dict[str, list[pa.DataType]] = {}
    for field in (field for schema in schemas for field in schema):
        types.setdefault(field.name, []).append(field.type)
    return pa.schema({name: find_common_type(types[name]) for name in sorted(types)})


def get_labels(extras: pa.Table | pa.RecordBatch, column: str | None) -> Column:
    """Return each row's trimmed corpus or licence in `column`, or null if missing or blank."""
    if column is None or get_extra_key(column) not in extras.column_names:
        return pa.nulls(len(extras), pa.string())
    texts = pc.utf8_trim_whitespace(cast_to_string(extras[get_extra_key(column)]))
    return pc.if_else(pc.equal(texts, ""), None, texts)


def get_batch_labels(batches: Sequence[pa.RecordBatch], column: str | None) -> pa.Array:
    """Return `get_labels` of all `batches`, with null for a row that could not be parsed."""
    reasons = pa.concat_arrays([batch["reason"] for batch in batches])
    labels = pa.concat_arrays([get_labels(batch, column) for batch in batches])
    return pc.if_else(pc.is_in(reasons, pa.array(_PARSE_FAILURE_REASONS)), None, labels)


def _mask_rejected_rows(batch: pa.RecordBatch, key: str) -> pa.Array:
    if key not in batch.schema.names:
        return pa.nulls(len(batch))
    if batch["reason"].null_count == len(batch):
        return batch[key]
    is_rejected = np.asarray(pc.is_valid(batch["reason"]))
    return batch[key].take(pa.array(np.arange(len(batch)), mask=is_rejected))


def require_column(path: str, name: str, batches: Iterable[pa.RecordBatch]) -> None:
    """Raise unless the column `name` is in the first pair's batch, or in an empty first batch."""
    for batch in batches:
        if get_extra_key(name) in batch.schema.names:
            return
        if batch["reason"].null_count or not len(batch):
            raise InputError(
                f"{path}: rank.method needs exactly one column {name} in every corpus, and this "
                f"one has {format_column_names(batch)}. Check the name, or remove the corpus from "
                "pool.paths."
            )


def parse_numbers(texts: Column) -> NDArray[np.float64]:
    """Return `texts` as floats, with NaN for a null, a non-number or the ambiguous 1,234."""
    texts = pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFKC"))
    texts = pc.replace_substring(texts, "\N{MINUS SIGN}", "-")
    numbers = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, None)
    return numbers.cast(pa.float64()).fill_null(np.nan).to_numpy()
