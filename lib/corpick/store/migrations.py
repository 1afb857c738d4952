"""Support for the store formats of earlier releases.

Readers convert records and tables in memory, so there is no migration to interrupt. A writer that
holds the lease commits a manifest of the current format, and does not modify the kept runs.
Opening a model imports this module, so table libraries are imported only where they are used.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpick.store.fingerprints import compute_fingerprint, has_matching_hash

if TYPE_CHECKING:
    import pyarrow.dataset as ds

    from corpick.store.directory import Store

REBUILD_REASON = "an earlier release wrote it in another format, so it is built again, once"
"""Why a stage whose record has no fingerprint is rebuilt."""
LEGACY_SELECTED_PART = "tables/selected/part-format1.parquet"
"""The replica of the selection after a rollback to a run of format 1, which has no checksum."""
LEGACY_MODEL_FILES = {
    "model.json": ["model.json", "phrases.arrow", "casing.arrow"],
    "facts.json": ["facts.json", "features.arrow", "mixed.lm"],
}
"""The files of the cached models of format 1, which have no listing, by their metadata file."""

type RawRecords = dict[str, dict[str, Any]]
"""Stage records by stage name, as parsed JSON."""


def migrate_records(records: RawRecords) -> RawRecords:
    """Convert `records` to the current format. An empty fingerprint makes their stages rebuild.

    `stages.json` has no format field, but only the records of format 1 have `facts`.
    """
    for stage, record in records.items():
        if "facts" in record:
            keys = ("generation", "state", "seconds", "tables", "files", "warnings")
            result = _convert_result(stage, record["facts"], record["memory"])
            record = {key: record[key] for key in keys} | {"fingerprint": "", "result": result}
            records[stage] = record
        if stage == "read" and not record["fingerprint"]:
            record["result"] = {"corpora": {}}  # without a state, every corpus counts as changed
    return records


def _convert_result(stage: str, facts: dict[str, Any], memory: dict[str, Any]) -> dict[str, Any]:
    """Return the result of `stage`, or {} if no command reads it without rerunning the stage."""
    match stage:
        case "ingest":
            return facts
        case "score":
            return facts | {"pool_pairs": memory["pool"]}
        case "evaluate":
            return facts | {"final": memory["final"]}
        case "publish":
            return {"summary": facts, "changes": memory["changes"]}
    return {}


def migrate_run(records: RawRecords) -> RawRecords:
    """As `migrate_records`, for a published run.

    Earlier releases recorded the pool's privacy filters only in the summary's settings.
    """
    records = migrate_records(records)
    if "pattern_digests" not in (ingest := records["ingest"]["result"]):
        screen = records["publish"]["result"]["summary"]["settings"]["screen"]
        if patterns := screen.get("patterns"):
            ingest["pattern_digests"] = list(map(compute_fingerprint, patterns))
        if screen.get("personal_data"):
            ingest["excludes_personal_data"] = True
    return records


def migrate_table(name: str, table: ds.Dataset) -> ds.Dataset:
    """Return `table` with the columns that format 1 lacks: null, except for `selected.place`."""
    import pyarrow as pa
    import pyarrow.dataset as ds

    from corpick.store.delta.schemas import get_schema

    new_fields = [field for field in get_schema(name) if field.name not in table.schema.names]
    if name == "selected" and new_fields:
        rows = table.to_table().sort_by([("batch", "ascending"), ("position", "ascending")])
        return ds.dataset(rows.append_column("place", pa.arange(1, len(rows) + 1)))
    return table.replace_schema(pa.schema([*table.schema, *new_fields])) if new_fields else table


def is_legacy_file_intact(path: Path) -> bool:
    """Verify `path`, which has no checksum in format 1, by its name's hash or by decoding it."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    if path.parent.name == "models":
        return has_matching_hash(path)
    with path.open("rb") as file, suppress(pa.ArrowException, OSError):
        for batch in pq.ParquetFile(file).iter_batches():
            batch.validate(full=True)
        return True
    return False


def get_hadoop_checksum_paths(paths: Iterable[Path]) -> set[Path]:
    """Return the paths of the checksum files that Spark wrote beside `paths` in format 1."""
    return {path.with_name(f".{path.name}.crc") for path in paths}


def find_legacy_selected_parts(
    table: Path, parts: Iterable[Path], files_by_run: Iterable[Collection[Path]]
) -> set[Path]:
    """Return the `parts` that a kept run of format 1 may need, as it did not record its own."""
    has_parts = (any(path.parent == table for path in files) for files in files_by_run)
    if table.name != "selected" or all(has_parts):
        return set()
    return {path for path in parts if not path.name.startswith("part-run")}


def purge_log_statistics(store: Store) -> None:
    """Remove the column statistics from the Delta logs of format 1, as they contain sentences."""
    from corpick.store.delta import logs, schemas

    if any(not record.fingerprint for record in store.records.values()):
        for table in map(store.get_table_path, schemas.SCHEMAS):
            store.lease.require_held()
            if store.inventory.owns(table / "_delta_log"):
                logs.drop_statistics(table)
