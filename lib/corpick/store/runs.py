"""Published runs: committing one, adding files to it, and publishing an earlier one again."""

import json
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from corpick.io.filesystem.paths import copy_atomic, write_atomic
from corpick.store import manifest as manifests
from corpick.store.checksums import IntegrityError, compute_checksum
from corpick.store.delta import logs, schemas, tables, versions
from corpick.store.directory import Store
from corpick.store.inventory import DELTA_LOG
from corpick.store.lease import format_current_time
from corpick.store.manifest import STAGES_FILE, StageRecord, StageRecords, get_run_directory
from corpick.store.replicas import PUBLIC_FILES, SUMMARY_FILE, claim_copies, refresh_copies
from corpick.store.snapshot import open_run, verify_stage_outputs
from corpick.store.stage_results import PublishResult
from corpick.store.summary import Summary, decode_summary


def prepare_next_run(store: Store) -> tuple[int, Path]:
    """Return the next run's number and its directory, cleared of any interrupted attempt."""
    number = max(store.lease.manifest.runs, default=0) + 1
    while True:
        directory = get_run_directory(store.root, number)
        paths = [directory / name for name in (*PUBLIC_FILES, STAGES_FILE)]
        store.lease.require_held()
        store.inventory.remove_under(directory)
        if not any(path.exists() for path in paths):
            store.inventory.claim_all(paths)
            return number, directory
        number += 1  # a user's file has the name of one of the run's files


def commit_run(store: Store, records: StageRecords, keep_runs: int) -> None:
    """Publish the run of `records`, whose directory must be complete except for the summary."""
    publish_record = records["publish"]
    summary = publish_record.get_result(PublishResult).summary
    directory = get_run_directory(store.root, number := summary["run"])
    store.lease.require_held()
    write_atomic(directory / SUMMARY_FILE, json.dumps(summary, indent=2, ensure_ascii=False) + "\n")
    publish_record.files, publish_record.checksums = {}, {}
    names = claim_copies(store, directory)
    for name in names:
        publish_record.set_file(name, f"runs/{number}/{name}", compute_checksum(directory / name))
    store.inventory.remove_files(directory / name for name in PUBLIC_FILES if name not in names)
    manifests.write_stages(store.root, number, records)
    runs = [*store.lease.manifest.runs, number][-keep_runs:]
    store.lease.commit_manifest(stages=records, runs=runs, journal={})


def roll_back_to_run(store: Store, run_number: int, keep_runs: int) -> Summary:
    """Republish run `run_number` under a new number, restore its state, and return its summary."""
    records = open_run(store.root, run_number).records
    for stage, record in records.items():
        # The run's files get new checksums below, so their contents are verified first.
        if failures := verify_stage_outputs(store.root, record, read_contents=stage == "publish"):
            raise IntegrityError(
                f"Run {run_number} is damaged, and cannot be published again: {failures[0]}. "
                "Restore that from a backup, or choose another run. `corpick status` lists the "
                "damage of each."
            )
    new_number, directory = prepare_next_run(store)
    for name in PUBLIC_FILES:
        if store.inventory.has_file(source := get_run_directory(store.root, run_number) / name):
            copy_atomic(source, directory / name)
    result = records["publish"].get_result(PublishResult)
    result.summary.update(run=new_number, time=format_current_time(), rollback_of=run_number)
    records["publish"].set_result(result)
    commit_run(store, records, keep_runs)
    sync_with_manifest(store)
    return decode_summary(result.summary)


def add_run_files(store: Store, texts: dict[str, str]) -> None:
    """Write `texts`, by file name, to the published run's directory and to its replicas."""
    number, published = store.lease.manifest.runs[-1], store.records["publish"]
    directory = get_run_directory(store.root, number)
    store.inventory.claim_all(parent / name for parent in (directory, store.root) for name in texts)
    # A file is unlisted while it is replaced, so that a kill causes no checksum mismatch.
    other_files = {name: path for name, path in published.files.items() if name not in texts}
    _amend_publish_record(store, number, replace(published, files=other_files))
    published = deepcopy(published)
    for name, text in texts.items():
        write_atomic(directory / name, text)
        published.set_file(name, f"runs/{number}/{name}", compute_checksum(directory / name))
    _amend_publish_record(store, number, published)
    for name, text in texts.items():
        write_atomic(store.root / name, text)


def _amend_publish_record(store: Store, run_number: int, published: StageRecord) -> None:
    store.commit_stage("publish", published)
    records = manifests.read_stages(store.root, run_number) | {"publish": published}
    manifests.write_stages(store.root, run_number, records)


def sync_with_manifest(store: Store) -> None:
    """Make the tables and replicas match the manifest. After a kill, the next run completes it."""
    records = deepcopy(store.records)
    for record in records.values():
        for name, table in record.tables.items():
            path = store.get_table_path(name)
            if logs.get_latest_version(path) > table.version:
                store.lease.require_held()
                if not versions.verify_table(path, table):
                    restored_version = versions.restore_version(path, table.version)
                    record.tables[name] = replace(table, version=restored_version)
    if records != store.records:
        store.lease.commit_manifest(stages=records)
    # A table that no stage writes any longer, such as `extras`, must not keep its old rows.
    for name in schemas.SCHEMAS.keys() - {"selected", *store.snapshot.tables}:
        path = store.get_table_path(name)
        if store.inventory.owns(path / DELTA_LOG) and logs.get_latest_version(path) >= 0:
            tables.commit_parts(store, name, [])
    refresh_copies(store)
