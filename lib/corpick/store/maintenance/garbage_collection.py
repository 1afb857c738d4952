"""Removes unreferenced files, so that deleted text is purged when its runs expire."""

from pathlib import Path

from corpick.errors import InputError
from corpick.io.filesystem.paths import list_file_sizes
from corpick.store import migrations
from corpick.store.delta import logs, versions
from corpick.store.delta.schemas import SCHEMAS
from corpick.store.directory import Store
from corpick.store.inventory import DELTA_LOG, is_draft_of
from corpick.store.maintenance.inspection import RequiredFiles
from corpick.store.maintenance.repair import restore_from_replicas
from corpick.store.manifest import get_manifest_path, get_run_directory, verify_stages_file


def vacuum_store(store: Store) -> list[str]:
    """Remove unused files from `store`. Returns a warning per restored file or dropped run."""
    root, inventory, warnings = store.root, store.inventory, _drop_unreadable_runs(store)
    run_numbers, required = store.lease.manifest.runs, RequiredFiles(root, store.lease.manifest)
    for failure in restore_from_replicas(store, required):
        warnings.append(
            f"{failure}. A kept run needs it, so it was restored from an identical file."
        )
    paths = inventory.list_files(root)
    garbage = {path for path in paths if path.parent == root / "models"} - required.files.keys()
    for table in map(store.get_table_path, SCHEMAS):
        if inventory.owns(table / DELTA_LOG):
            garbage |= _find_unused_parts(table, required, paths)
    # Drafts in `manifest/` and in a model's directory may belong to a writer without the lease.
    drafts = (path for path in paths if path.suffix == ".draft")
    garbage |= {path for path in drafts if not path.parent.name.startswith(("manifest", "model-"))}
    garbage |= migrations.get_hadoop_checksum_paths(garbage) & paths
    expired_runs = {run for path in paths for run in path.parents if run.parent == root / "runs"}
    expired_runs -= {get_run_directory(root, number) for number in run_numbers}
    store.lease.require_held()  # so no file listed above is a later holder's
    failed_paths = inventory.remove_files(garbage)
    for directory in expired_runs:
        failed_paths += inventory.remove_under(directory)
    inventory.compact()
    if len(run_numbers) <= 1:  # as after a purge; otherwise the next run retries
        _require_removed(failed_paths)
    return warnings


def _require_removed(failed_paths: list[Path]) -> None:
    if failed_paths:
        raise InputError(
            f"{min(failed_paths)} could not be removed, and may still contain deleted text. Its "
            "directory may be another user's, or a symlink. Remove the file, and rerun the "
            "command."
        )


def _drop_unreadable_runs(store: Store) -> list[str]:
    """Drop runs with a damaged `stages.json`, except the published one. Returns warnings."""
    runs = store.lease.manifest.runs
    errors = {run: failure for run in runs[:-1] for failure in verify_stages_file(store.root, run)}
    if errors:
        store.lease.commit_manifest(runs=[run for run in runs if run not in errors])
    return [f"{failure}, so run {run} is no longer kept." for run, failure in errors.items()]


def _find_unused_parts(table: Path, required: RequiredFiles, recorded: set[Path]) -> set[Path]:
    """Return the unreferenced parts of `table`. Empty if its log is unreadable or offline."""
    parts = {table / name for name in list_file_sizes(table) if name.endswith(".parquet")}
    garbage = parts - required.files.keys()
    if garbage - recorded:  # the table's log also lists the output of Delta's OPTIMIZE
        garbage &= recorded | {table / name for name in logs.list_added_files(table)}
    unreadable_paths = (failure.path for run in required.unreadable.values() for failure in run)
    if not garbage or any(table in path.parents for path in unreadable_paths):
        return set()
    garbage -= migrations.find_legacy_selected_parts(table, garbage, required.by_run.values())
    if (latest_names := versions.list_latest_files(table)) is None:
        return garbage if logs.get_latest_version(table) < 0 else set()
    return garbage - {table / name for name in latest_names}


def delete_cached_models(store: Store) -> None:
    """Delete the caches of `store` before a rebuild, as they may contain deleted text."""
    store.lease.require_held()
    for name in ("models/neural", "routing"):
        _require_removed(store.inventory.remove_under(store.root / name))
    remove_manifest_drafts(store)


def remove_manifest_drafts(store: Store) -> None:
    """Delete temporary manifests of killed runs from `store`, as they contain the summary."""
    directory, inventory = store.root / "manifest", store.inventory
    numbers = range(store.lease.manifest.number + 1)
    for name in (name for name in list_file_sizes(directory) if name.endswith(".draft")):
        targets = (get_manifest_path(store.root, number).name for number in numbers)
        if inventory.owns(directory / name) or any(is_draft_of(name, file) for file in targets):
            inventory.remove_files([directory / name])
