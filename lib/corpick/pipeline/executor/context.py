"""The workspace that a run's stages share, and each stage's `Context`: its restricted view."""

from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import pyarrow as pa

from corpick.dedup.decontamination import HeldOutIndex
from corpick.dedup.domain_text import DomainText
from corpick.native import count_usable_cores
from corpick.pipeline.executor.inputs import Inputs
from corpick.pipeline.executor.stage import ProgressReporter, Stage
from corpick.settings.schema import Settings
from corpick.spark.distributed import Cluster, Rows
from corpick.spark.session import start_spark_async
from corpick.spark.stored_rows import StoredRows
from corpick.spark.workers import add_artifact
from corpick.store.delta.parts import Part, PartWriter
from corpick.store.delta.schemas import get_schema
from corpick.store.delta.tables import commit_parts, create_part_writer
from corpick.store.directory import Store
from corpick.store.fingerprints import compute_fingerprint
from corpick.store.manifest import StageRecord
from corpick.store.snapshot import Snapshot
from corpick.store.stage_results import StageResult


@dataclass
class Workspace:
    """The state that all stages of one run share: `inputs`, `store` and the Spark cluster."""

    inputs: Inputs
    store: Store
    progress: ProgressReporter
    is_purge: bool = False
    """Whether this run is `--rebuild` with `keep_runs = 1`, which must drop the published run."""
    shared_pool: Snapshot | None = None
    """The store of `pool.shared`."""
    _cluster_future: Future[Cluster] | None = None

    def start_spark(self) -> Future[Cluster]:
        """Start Spark in the background, so that the driver can work while the JVM starts."""
        if self._cluster_future is None:
            properties = self.inputs.project.settings.spark
            self._cluster_future = start_spark_async(properties, self.inputs.worker_paths)
        return self._cluster_future

    def release_caches(self) -> None:
        """Unpersist the cached rows, if Spark has started."""
        if (future := self._cluster_future) and future.done() and not future.exception():
            future.result().release_caches()


class UndeclaredInputError(AssertionError):
    """A bug in a `Stage` declaration: its fingerprint would miss changes of `resource`."""

    def __init__(self, stage: str, resource: str) -> None:
        super().__init__(f"The stage {stage} uses {resource}, which it does not declare.")


class _DeclaredSettings:
    """A view of the settings, or of their section `prefix`, that allows only `keys`."""

    def __init__(self, stage: str, values: Any, keys: Collection[str], prefix: str = "") -> None:
        self._stage, self._values, self._keys, self._prefix = stage, values, keys, prefix

    def __getattr__(self, name: str) -> Any:
        key, value = self._prefix + name, getattr(self._values, name)
        if key in self._keys:
            return value
        if any(allowed_key.startswith(f"{key}.") for allowed_key in self._keys):
            return _DeclaredSettings(self._stage, value, self._keys, f"{key}.")
        raise UndeclaredInputError(self._stage, f"the setting {key}")


class Context:
    """A stage's access to the run. `stages` lists its transitive dependencies, and then itself.

    `record` enters the manifest when the stage ends. A refresh starts from the previous record.
    """

    def __init__(self, workspace: Workspace, stages: Sequence[Stage], record: StageRecord) -> None:
        self._workspace, self._stage, self._upstream = workspace, stages[-1], stages[:-1]
        self._setting_keys = {key for stage in stages for key in stage.setting_keys}
        project = workspace.inputs.project
        settings = _DeclaredSettings(self._stage.name, project.settings, self._setting_keys)
        self.settings, self.languages = cast(Settings, settings), project.languages
        self.record, self.is_first_run = record, not (record.tables or record.files)
        self.store, self.shared_pool = workspace.store, workspace.shared_pool
        self.progress, self.thread_count = workspace.progress, count_usable_cores()

    @property
    def inputs(self) -> Inputs:
        reads_files = self._stage.reads_pool or "domain.train" in self._stage.setting_keys
        self._require_declared(reads_files, "the project's files")
        return self._workspace.inputs

    @property
    def held_out(self) -> HeldOutIndex:
        self.require_settings("the held-out sets", "domain.dev", "domain.test")
        return self._workspace.inputs.domain.held_out

    @property
    def raw_domain(self) -> DomainText:
        """The in-domain text as read from its files, without normalisation."""
        self.require_settings("the domain's text", "domain.train")
        return self._workspace.inputs.domain

    @property
    def workspace(self) -> Workspace:
        self._require_declared(self._stage.uses_workspace, "the whole workspace")
        return self._workspace

    @property
    def cluster(self) -> Cluster:
        return self._workspace.start_spark().result()

    def load[T](self, build: Callable[..., T], *arguments: object) -> T:
        """Return `build(inputs, *arguments)`, which is called only once in a run."""
        return self._workspace.inputs.load(build, *arguments)

    def require_settings(self, resource: str, *keys: str) -> None:
        """Assert that the settings `keys`, from which `resource` is derived, are declared."""
        self._require_declared(self._setting_keys.issuperset(keys), resource)

    def get_result[R: StageResult](self, result_type: type[R]) -> R:
        stage, snapshot = result_type.stage, self._get_snapshot()
        self._require_declared(stage in snapshot.records, f"the result of {stage}")
        return snapshot.get_result(result_type)

    def get_previous_result[R: StageResult](self, result_type: type[R]) -> R | None:
        """Return this stage's result from before the refresh, or None in a first run."""
        return None if self.is_first_run else self.record.get_result(result_type)

    def list_parts(self, table: str) -> list[Part]:
        """Return the parts of `table`. An output table has none until it is first written."""
        if table in self._stage.output_tables and table not in self.record.tables:
            return []
        snapshot = self._get_snapshot()
        self._require_declared(table in snapshot.tables, f"the table {table}")
        return snapshot.list_parts(table)

    def open_tables(self, *tables: str) -> StoredRows:
        return StoredRows(self.cluster, **{table: self.list_parts(table) for table in tables})

    def read_table(self, table: str) -> pa.Table:
        """Return all rows of `table`, which must fit in the driver's memory."""
        no_rows = get_schema(table).empty_table()
        return pa.concat_tables([no_rows, *(part.read_rows() for part in self.list_parts(table))])

    def fingerprint_tables(self, *tables: str) -> str:
        """Return a fingerprint that changes with any row of `tables`."""
        names = [part.name for table in tables for part in self.list_parts(table)]
        return compute_fingerprint(names)

    def get_file(self, name: str) -> Path:
        """Return the file `name` of this stage, a direct dependency or a frozen upstream stage."""
        snapshot = self._get_snapshot(*(stage.name for stage in self._upstream if stage.frozen))
        is_declared = any(name in record.files for record in snapshot.records.values())
        self._require_declared(is_declared, f"the file {name}")
        return snapshot.get_file(name)

    def add_artifact(self, name: str) -> str:
        """Send the file `name` to the executors, and return its name for `get_artifact_path`."""
        return add_artifact(self.cluster.context, self.get_file(name))

    def add_stage_artifacts(self) -> dict[str, str]:
        """Send this stage's files to the executors, and return artifact names by stored name."""
        files, get_copy = self.record.files.items(), self._get_snapshot().get_local_copy
        return {name: add_artifact(self.cluster.context, get_copy(path)) for name, path in files}

    def create_writer(self, table: str) -> PartWriter:
        self._require_declared(table in self._stage.output_tables, f"the table {table} to write")
        return create_part_writer(self.store, table, self.list_parts(table))

    def commit_table(self, table: str, parts: Iterable[Part]) -> None:
        self.record.tables[table] = commit_parts(self.store, table, list(parts))

    def write_table(self, table: str, rows: Rows | pa.Table | list[dict[str, Any]]) -> None:
        """Replace the contents of `table` with `rows`. Executors write distributed `rows`."""
        writer = self.create_writer(table)

        def write_part(partition: pa.Table) -> Part | None:
            return writer.write_part(partition) if len(partition) else None

        if isinstance(rows, list):
            rows = pa.Table.from_pylist(rows, get_schema(table))
        parts = rows.map_and_collect(write_part) if isinstance(rows, Rows) else [write_part(rows)]
        self.commit_table(table, filter(None, parts))

    def save_file(self, name: str, write: Callable[[Path], object]) -> None:
        """Call `write(path)`, and store the resulting file as this stage's file `name`."""
        self.record.set_file(name, *self.store.add_model(name, write))

    def add_warning(self, message: str) -> None:
        """Show `message` when the stage ends, and in every later run that keeps its result."""
        if message not in self.record.warnings:
            self.record.warnings.append(message)

    def _get_snapshot(self, *extra_stages: str) -> Snapshot:
        """Return the records of this stage, of its declared dependencies and of `extra_stages`."""
        names = self._stage.dependencies
        if self._stage.uses_workspace:
            names = [stage.name for stage in self._upstream]
        records = {name: self.store.records[name] for name in (*names, *extra_stages)}
        return Snapshot(self.store.root, records | {self._stage.name: self.record})

    def _require_declared(self, is_declared: bool, resource: str) -> None:
        if not is_declared:
            raise UndeclaredInputError(self._stage.name, resource)
