"""Writes a store's tables under the lease: the parts first, and then a commit."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow.parquet as pq

from corpick.io.filesystem.paths import copy_atomic, list_files
from corpick.store.delta import logs, versions
from corpick.store.delta.parts import PART_NAMES, Part, PartWriter
from corpick.store.delta.schemas import get_schema
from corpick.store.directory import Store
from corpick.store.inventory import DELTA_LOG
from corpick.store.manifest import TableVersion


def create_part_writer(store: Store, table: str, existing: Iterable[Part] = ()) -> PartWriter:
    """Return a writer for the table named `table`. It reuses the `existing` parts by key."""
    store.lease.require_held()
    directory = store.inventory.claim(store.get_table_path(table) / DELTA_LOG).parent
    token = store.inventory.reserve_names(directory, PART_NAMES)
    return PartWriter(str(directory), table, {part.key: part for part in existing}, token)


def commit_parts(store: Store, table: str, parts: Sequence[Part]) -> TableVersion:
    """Make `parts` the only data files of `table`, and return the resulting version."""
    store.lease.require_held()
    store.inventory.claim(store.get_table_path(table) / DELTA_LOG)
    return versions.commit_version(store.get_table_path(table), parts, get_schema(table))


def commit_file(store: Store, source: Path, destination: Path, note: str) -> None:
    """Copy the Parquet file `source` into a table's directory, as the table's rows and schema.

    `note` is stored as the commit's `userMetadata`.
    """
    copy_atomic(source, store.inventory.claim(destination))
    with source.open("rb") as file:
        parquet = pq.ParquetFile(file)
        part = Part(str(destination), source.stat().st_size, parquet.metadata.num_rows)
        store.lease.require_held()
        versions.commit_version(destination.parent, [part], parquet.schema_arrow, note)


@contextmanager
def clean_up_on_failure(store: Store, table: str) -> Iterator[None]:
    """If the block fails, remove the files that it wrote to `table` and did not commit."""
    directory = store.get_table_path(table)
    old_files, version = set(list_files(directory)), logs.get_latest_version(directory)
    try:
        yield
    except Exception:
        files = store.inventory.list_files(directory) & set(list_files(directory))
        store.lease.require_held()
        if logs.get_latest_version(directory) == version:
            store.inventory.remove_files(files - old_files)
        raise
