"""Reads a snapshot of a run's tables and files, with no JVM and no lease."""

from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow.dataset as ds

from corpick.errors import InputError
from corpick.store import checksums
from corpick.store.delta import versions
from corpick.store.delta.parts import Part
from corpick.store.manifest import StageRecord, TableVersion, read_manifest, read_stages
from corpick.store.migrations import migrate_table
from corpick.store.stage_results import PublishResult, StageResult
from corpick.store.summary import Summary, decode_summary

SELECTION_FILE = "selected.parquet/selected.parquet"
"""The selection is one file, as only a file can be replaced atomically on every file system."""


@dataclass(frozen=True)
class Snapshot:
    """The outputs that `records` lists. Reading a damaged one raises IntegrityError."""

    root: Path
    records: dict[str, StageRecord]

    @property
    def tables(self) -> dict[str, TableVersion]:
        records = self.records.values()
        return {name: version for record in records for name, version in record.tables.items()}

    @property
    def table_names(self) -> list[str]:
        return sorted([*self.tables, *(["selected"] if "publish" in self.records else [])])

    @property
    def summary(self) -> Summary | None:
        """None if the pool was only scored."""
        return self.get_summary() if "publish" in self.records else None

    def get_summary(self) -> Summary:
        """Return the summary of a snapshot that is known to be a published run."""
        return decode_summary(self.get_result(PublishResult).summary)

    def get_result[R: StageResult](self, result_type: type[R]) -> R:
        return self.records[result_type.stage].get_result(result_type)

    def list_parts(self, table: str) -> list[Part]:
        return versions.list_verified_parts(self.root / "tables" / table, self.tables[table])

    def get_file(self, name: str) -> Path:
        """Return a local copy of the stage output `name`."""
        record = next(record for record in self.records.values() if name in record.files)
        return self.get_local_copy(record.files[name])

    def get_local_copy(self, path: str) -> Path:
        """Return a local copy of the stage output at `path`, which is relative to the store."""
        candidates = (record.checksums.get(path) for record in self.records.values())
        return checksums.get_verified_copy(self.root / path, next(filter(None, candidates), None))

    def open_table(self, name: str) -> ds.Dataset:
        if name == "selected":  # its Delta table is a replica, written after the run's commit
            with checksums.diagnose_corruption(self.root):
                return migrate_table(name, ds.dataset(self.get_file(SELECTION_FILE)))
        table = versions.open_dataset(self.root / "tables" / name, self.tables[name])
        return migrate_table(name, table)

    def connect_duckdb(self, *names: str) -> duckdb.DuckDBPyConnection:
        """Return an in-memory database with a view of each table in `names`, by default of all."""
        connection = duckdb.connect()
        for name in names or self.table_names:
            connection.register(name, self.open_table(name))
        return connection


def verify_stage_files(
    root: Path, record: StageRecord, read_contents: bool = False
) -> list[checksums.IntegrityFailure]:
    """Return the failures among the files of `record`, excluding its tables."""
    return checksums.verify_files(record.get_expected_files(root), read_contents)


def verify_stage_outputs(
    root: Path, record: StageRecord, read_contents: bool = False
) -> list[checksums.IntegrityFailure]:
    """Return the failures among the tables and files of `record`."""
    failures = []
    for name, version in record.tables.items():
        failures += versions.verify_table(root / "tables" / name, version, read_contents)
    return failures + verify_stage_files(root, record, read_contents)


def open_run(root: Path, run_number: int) -> Snapshot:
    """Return the snapshot of run `run_number`. Raises InputError if `root` has no such run."""
    if run_number not in (runs := read_manifest(root).runs):
        detail = f"It keeps {', '.join(map(str, runs))}" if runs else "It has published none"
        raise InputError(f"{root} has no run {run_number}. {detail}.")
    return Snapshot(root, read_stages(root, run_number))


def open_snapshot(root: Path) -> Snapshot:
    """Return the published run or, before there is one, the stages that have finished."""
    manifest = read_manifest(root)
    if manifest.runs:
        return open_run(root, manifest.runs[-1])
    if not manifest.stages:
        raise InputError(f"{root} has no result yet. Make one with `corpick run`.")
    return Snapshot(root, manifest.stages)
