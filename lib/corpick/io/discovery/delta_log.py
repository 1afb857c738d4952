"""The latest version of a Delta table, read from its log by delta-rs, without a JVM."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from corpick.errors import InputError
from corpick.io.compression import wrap_read_errors
from corpick.io.filesystem.paths import get_delta_options, parse_path


@dataclass(frozen=True)
class DeltaOverlay:
    """The log state that, beyond the data files, decides which rows Spark reads and their order."""

    schema: str
    """The table's schema, which maps the columns' names to those in the files."""
    partition_columns: list[str]
    files: list[tuple[str, int, object]]
    """Each data file's name, modification time and deletion vector."""


@dataclass(frozen=True)
class DeltaLog:
    files: dict[Path, dict[str, str | None]]
    """The data files, each with its values in the partition columns."""
    schema: pa.Schema
    overlay: DeltaOverlay | None
    """None if the files can be read as plain Parquet: no row is hidden, and no column mapped."""


def read_delta_log(directory: Path) -> DeltaLog | None:
    """Return the log of the Delta table in `directory`, or None if it has no `_delta_log`."""
    with wrap_read_errors(str(directory)):
        if not (directory / "_delta_log").is_dir():
            return None
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    try:
        table = DeltaTable(str(directory), storage_options=get_delta_options(directory))
        metadata, actions, schema = table.metadata(), table.get_add_actions(), table.schema()
    except (DeltaError, OSError) as error:
        raise InputError(f"{directory} cannot be read as a Delta table: {error}") from None

    def read_column(name: str) -> Any:
        is_present = name in actions.column_names
        return actions.column(name).to_pylist() if is_present else [None] * actions.num_rows

    names, vectors = read_column("path"), read_column("deletion_vector")
    files = {}
    for name, partition in zip(map(unquote, names), read_column("partition"), strict=True):
        files[parse_path(name) if "://" in name else directory / name] = {
            key: None if value is None else str(value) for key, value in (partition or {}).items()
        }
    is_mapped = metadata.configuration.get("delta.columnMapping.mode", "none") != "none"
    overlay = None
    if any(vectors) or (is_mapped and files):
        # delta-rs writes the keys of a field's metadata in a random order.
        schema_json = json.dumps(json.loads(schema.to_json()), sort_keys=True)
        file_states = sorted(zip(names, read_column("modification_time"), vectors, strict=True))
        overlay = DeltaOverlay(schema_json, metadata.partition_columns, file_states)
    return DeltaLog(files, pa.schema(schema.to_arrow()), overlay)
