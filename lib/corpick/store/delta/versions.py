"""Reads and commits the versions of a store's Delta tables with delta-rs, which needs no JVM."""

import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset as ds
from deltalake import CommitProperties, DeltaTable, PostCommitHookProperties, Schema
from deltalake.exceptions import DeltaError
from deltalake.transaction import AddAction, RemoveAction, create_table_with_add_actions
from pyarrow import fs

from corpick.errors import InputError
from corpick.io.filesystem.paths import get_delta_options, is_local
from corpick.store.checksums import ExpectedFiles, IntegrityFailure, require_intact, verify_files
from corpick.store.delta import logs
from corpick.store.delta.parts import Part, hash_buffers
from corpick.store.manifest import TableVersion

TABLE_PROPERTIES = {
    "delta.enableExpiredLogCleanup": "false",
    "delta.deletedFileRetentionDuration": "interval 3650 days",
}
"""A kept run may need a version of any age, so Delta's VACUUM must not remove its files."""
_KEEP_LOG = PostCommitHookProperties(cleanup_expired_logs=False)
_INVALID_PATH = re.compile(r"[][|\\\x00-\x1f]|%[0-9A-Fa-f]{2}")
_INVALID_HDFS_PATH = re.compile(r"[^\w/:.~@+=,-]", re.ASCII)
"""On HDFS, delta-rs percent-encodes the path, and writes the log under the encoded name."""


def require_usable_path(directory: Path) -> None:
    """Reject characters in `directory` that panic delta-rs, which parses it as a URL host."""
    real_path = str(directory.resolve() if is_local(directory) else directory)
    invalid_pattern = _INVALID_HDFS_PATH if real_path.startswith("hdfs://") else _INVALID_PATH
    if match := invalid_pattern.search(real_path):
        raise InputError(
            f"{real_path}: Delta tables cannot be written to a path that holds {match[0]!r}. "
            "Set another directory as the store."
        )


def open_table(table: Path, version: int | None = None) -> DeltaTable:
    return DeltaTable(str(table), version, get_delta_options(table))


def open_dataset(table: Path, version: TableVersion) -> ds.Dataset:
    parts = list_verified_parts(table, version)
    schema = pa.schema(open_table(table, version.version).schema().to_arrow())
    if is_local(table):  # Arrow's own file system needs no callback into Python from its threads
        return ds.dataset([part.path for part in parts], schema, "parquet")
    by_name = {part.name: part for part in parts}
    file_system = fs.PyFileSystem(_RemoteParts(by_name))
    return ds.FileSystemDataset.from_paths([*by_name], schema, ds.ParquetFileFormat(), file_system)


class _RemoteParts(fs.FSSpecHandler):  # type: ignore[misc]
    """An Arrow file system that opens parts by name through `Part.open`, which verifies them."""

    def get_type_name(self) -> str:
        return "corpick"

    def open_input_file(self, path: str) -> pa.NativeFile:
        return self.fs[path].open()


def list_parts(table: Path, version: int) -> list[Part]:
    """Return the data files of `version`, sorted by name."""
    return _list_active_parts(table, open_table(table, version))


def _list_active_parts(table: Path, delta_table: DeltaTable) -> list[Part]:
    actions = delta_table.get_add_actions()
    columns = (actions.column(name).to_pylist() for name in ("path", "size_bytes", "num_records"))
    files = zip(*columns, strict=True)
    return sorted(Part(f"{table}/{unquote(name)}", size, count or 0) for name, size, count in files)


def list_data_files(table: Path, version: int) -> list[str]:
    return [part.name for part in list_parts(table, version)]


def _hash_file_names(names: Iterable[str]) -> str:
    """Stores persist this hash, so its definition must not change."""
    return hash_buffers(repr((sorted(names),)).encode())


def list_latest_files(table: Path) -> list[str] | None:
    """Return the file names of the latest version, or None if the log is unreadable."""
    with suppress(DeltaError):
        if (version := logs.get_latest_version(table)) >= 0:
            return list_data_files(table, version)
    return None


def _read_parts(table: Path, version: TableVersion) -> tuple[list[Part], list[IntegrityFailure]]:
    """Return the parts of `version`, or no parts and the failure of the table's log."""
    reason = "no longer lists the files that corpick wrote"
    try:
        if logs.get_latest_version(table) >= version.version:
            parts = list_parts(table, version.version)
            if _hash_file_names(part.name for part in parts) == version.content:
                return parts, []
    except DeltaError as error:
        reason = f"cannot be read ({str(error).splitlines()[0]})"
    commit_failure = logs.find_corrupt_commit(table, version.version)
    return [], [commit_failure or IntegrityFailure(table / "_delta_log", reason)]


def get_expected_files(
    table: Path, version: TableVersion
) -> tuple[ExpectedFiles, list[IntegrityFailure]]:
    """Return the files of `version`, or no files and the failure of the table's log."""
    parts, failures = _read_parts(table, version)
    return {table / part.name: part.checksum for part in parts}, failures


def verify_table(
    table: Path, version: TableVersion, read_contents: bool = False
) -> list[IntegrityFailure]:
    files, failures = get_expected_files(table, version)
    return failures or verify_files(files, read_contents)


def list_verified_parts(table: Path, version: TableVersion) -> list[Part]:
    """Return the parts of `version`. Raises IntegrityError if one of them or the log is damaged."""
    parts, failures = _read_parts(table, version)
    require_intact(failures or verify_files({table / part.name: part.checksum for part in parts}))
    return parts


def _open_for_writing(table: Path) -> DeltaTable | None:
    """Open the latest version of `table`, or return None. An unreadable log is repaired first."""
    with suppress(DeltaError):
        return open_table(table) if logs.get_latest_version(table) >= 0 else None
    logs.repair_log(table)
    return open_table(table) if logs.get_latest_version(table) >= 0 else None


def restore_version(table: Path, version: int) -> int:
    """Restore `table` to `version`, and return the new version number."""
    if (delta_table := _open_for_writing(table)) and delta_table.version() != version:
        delta_table.restore(version, post_commithook_properties=_KEEP_LOG)
    return logs.get_latest_version(table)


def commit_version(
    table: Path, parts: Sequence[Part], schema: pa.Schema, note: str | None = None
) -> TableVersion:
    """Make `parts` the only data files of `table`, in one commit unless they already are."""
    delta_table, delta_schema = _open_for_writing(table), Schema.from_arrow(schema)
    timestamp = int(time.time() * 1000)
    properties = CommitProperties({"userMetadata": note}) if note else None
    active_parts = _list_active_parts(table, delta_table) if delta_table else []
    names, active_names = {part.name for part in parts}, {part.name for part in active_parts}
    keeps_files = not active_names.isdisjoint(names)
    additions = [
        AddAction(part.name, part.size, {}, timestamp, True, f'{{"numRecords":{part.row_count}}}')
        for part in parts
        if part.name not in active_names
    ]
    # A new schema may need a new protocol version, which only creating the table sets.
    if delta_table is None or (delta_table.schema() != delta_schema and not keeps_files):
        create_table_with_add_actions(
            str(table),
            delta_schema,
            additions,
            "overwrite" if delta_table else "error",
            configuration=TABLE_PROPERTIES,
            storage_options=get_delta_options(table),
            commit_properties=properties,
            post_commithook_properties=_KEEP_LOG,
        )
    elif names != active_names:
        removals = [RemoveAction(name, True, timestamp) for name in sorted(active_names - names)]
        delta_table.create_write_transaction(
            [*additions, *removals] if keeps_files else [*additions],
            "append" if keeps_files else "overwrite",
            delta_schema,
            commit_properties=properties,
            post_commithook_properties=_KEEP_LOG,
        )
    return TableVersion(logs.get_latest_version(table), _hash_file_names(names))
