"""The arguments of every writer."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO

import pyarrow as pa

EXPORT_SCHEMA = pa.schema(
    {
        "pair_id": pa.string(),
        "corpus": pa.string(),
        "file": pa.string(),
        "line": pa.int64(),
        "source": pa.string(),
        "target": pa.string(),
        "score": pa.float64(),
        "batch": pa.int32(),
        "weight": pa.float64(),
    }
)
RecordBatches = Iterable[pa.RecordBatch]
type OutputStreams = list[IO[bytes]]


@dataclass(frozen=True)
class WriterOptions:
    languages: tuple[str, str]
    schema: pa.Schema = EXPORT_SCHEMA
    """The schema of the batches: the columns of `EXPORT_SCHEMA`, then any extra columns."""
    prompt: str = "{text}"
    system: str | None = None
    """`prompt` and `system` are the templates of a chat's user message and system message."""

    @property
    def extra_columns(self) -> list[str]:
        return self.schema.names[len(EXPORT_SCHEMA) :]
