"""One Arrow record batch as a file, which loads by being mapped into memory."""

from pathlib import Path

import pyarrow as pa

from corpick.native import _phrases
from corpick.native.strings import Column, from_numbers, to_buffers


def save_rows(rows: pa.RecordBatch, path: Path) -> None:
    """Write `rows` to `path` in Arrow's IPC format."""
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, rows.schema) as writer:
        writer.write_batch(rows)


def load_rows(path: Path) -> pa.RecordBatch:
    """Return the batch that `save_rows` wrote to `path`, memory-mapped."""
    with pa.memory_map(str(path)) as file:
        return pa.ipc.open_file(file).get_batch(0)


def filter_by_phrases(rows: pa.RecordBatch, text: Column) -> pa.RecordBatch:
    """Return the `rows` whose first column, which must be sorted, is a phrase of `text`."""
    return rows.take(from_numbers(_phrases.find_phrase_rows(to_buffers(rows[0]), to_buffers(text))))
