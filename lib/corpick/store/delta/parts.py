"""A table's Parquet files, read and written by the Python worker that processes their rows.

Each part's name has a key that identifies its rows. A refresh writes only the parts whose keys
are new, and the driver's commit adds them to the table. The name ends in the file's CRC-32.
"""

import hashlib
import re
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from corpick.io.filesystem.paths import is_local, parse_path
from corpick.store import checksums
from corpick.store.delta.schemas import get_schema

_DICTIONARY_COLUMNS = ["corpus", "file", "reason", "source_words", "target_words", "refresh"]
_DICTIONARY_COLUMNS += ["batch", "ranking", "weight"]
_UNCOMPRESSED_COLUMNS = ["pair_id", "source_key", "target_key"]
_UNCOMPRESSED_COLUMNS += ["score", "perplexity", "ced", "priority"]
PART_NAMES = "part-*-{}????????-????????.parquet"
"""The template of the parts' names, for `Inventory.reserve_names`."""


class Part(NamedTuple):
    path: str
    size: int
    row_count: int

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def key(self) -> str:
        return self.name.split("-")[1]

    @property
    def checksum(self) -> checksums.Checksum:
        return checksums.Checksum(self.size, parse_crc32(self.name))

    def read_rows(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Return `columns`, by default all. Raises IntegrityError if the file is damaged."""
        try:
            with self.open() as file:
                return pq.ParquetFile(file, pre_buffer=False).read(columns, use_threads=False)
        except pa.ArrowException, OSError:
            expected = {parse_path(self.path): self.checksum}
            checksums.require_intact(checksums.verify_files(expected, read_contents=True))
            raise

    def open(self) -> pa.NativeFile:
        """Open the part, verifying it if remote. The driver verifies local parts on listing."""
        if is_local(self.path):
            return pa.memory_map(self.path)
        data = (path := parse_path(self.path)).read_bytes()
        if self.checksum.crc32 not in (None, checksums.compute_crc32([data])):
            checksums.require_intact([checksums.IntegrityFailure(path, checksums.ALTERED)])
        return pa.BufferReader(data)


@dataclass(frozen=True)
class PartWriter:
    """Writes rows of `table` into `directory`. It works on the driver and on executors."""

    directory: str
    table: str
    existing: Mapping[str, Part] = field(default_factory=dict)
    """The parts that the table had before this refresh, by key."""
    token: str = "0" * 8
    """The result of `Inventory.reserve_names` for `directory` and `PART_NAMES`."""

    def write_part(self, rows: pa.Table, key: str | None = None) -> Part:
        """Write `rows` unless a part with `key` exists. `key` defaults to a hash of the rows."""
        sink = pa.BufferOutputStream()
        pq.write_table(cast_to_schema(rows, self.table), sink, **get_parquet_options(self.table))
        data = sink.getvalue()
        key = key or hash_buffers(data)
        if key in self.existing:
            return self.existing[key]
        # Each task attempt gets a unique name. Garbage collection removes failed attempts' files.
        attempt_id, crc32 = self.token + uuid.uuid4().hex[:8], checksums.compute_crc32([data])
        path = f"{self.directory}/part-{key}-{attempt_id}-{crc32}.parquet"
        with parse_path(path).open("wb") as file:
            file.write(memoryview(data))
        return Part(path, data.size, len(rows))


def parse_crc32(part_name: str) -> str | None:
    match = re.search(r"-([0-9a-f]{8})\.parquet$", part_name)
    return match[1] if match else None


def open_for_arrow(path: str) -> Any:
    """Open `path` for reading. A local file is memory-mapped, which avoids a copy in Python."""
    return pa.memory_map(path) if is_local(path) else parse_path(path).open("rb")


def get_parquet_options(table: str, extras: Sequence[str] = ()) -> dict[str, Any]:
    """Return Parquet writer options for `table` with the additional columns `extras`."""
    names = [*get_schema(table).names, *extras]
    # Hashes and floats do not compress.
    compression = {name: "none" if name in _UNCOMPRESSED_COLUMNS else "snappy" for name in names}
    return {
        "use_dictionary": _DICTIONARY_COLUMNS,
        "write_statistics": _DICTIONARY_COLUMNS,
        "compression": compression,
    }


def cast_to_schema(rows: pa.Table, table: str) -> pa.Table:
    """Return `rows` with exactly the columns and types of `table`, in one chunk."""
    schema = get_schema(table)
    return rows.select(schema.names).cast(schema).combine_chunks()


def hash_buffers(*buffers: Any) -> str:
    """Return a 128-bit hexadecimal hash of the concatenated `buffers`."""
    digest = hashlib.sha256()
    for buffer in buffers:
        digest.update(buffer)
    return digest.hexdigest()[:32]
