"""Extra columns in batches of `PAIR_SCHEMA`. A batch has only those that its rows have."""

from collections.abc import Iterable, Mapping
from itertools import islice

import pyarrow as pa

from corpick.io.schema_inference.header import MAX_LISTED_NAMES

_COLUMN_NAMES_KEY = b"names"


def get_extra_key(name: str) -> str:
    """Return the batch key of column `name`: case-insensitive as in SQL, and collision-free."""
    return f"+{name.lower()}"


def append_extra_columns(
    batch: pa.RecordBatch, columns: Mapping[str, pa.Array], all_names: Iterable[str] = ()
) -> pa.RecordBatch:
    """Return `batch` with `columns` appended. `all_names` are the file's columns, for messages."""
    for name, column in columns.items():
        batch = batch.append_column(get_extra_key(name), column)
    listing = ", ".join(islice(all_names, MAX_LISTED_NAMES)).encode(errors="replace")
    return batch.replace_schema_metadata({_COLUMN_NAMES_KEY: listing} if listing else None)


def format_column_names(batch: pa.RecordBatch) -> str:
    """Return the names of the columns of the file that `batch` was read from, for a message."""
    return (batch.schema.metadata or {}).get(_COLUMN_NAMES_KEY, b"no named columns").decode()
