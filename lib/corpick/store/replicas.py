"""The published run's replicas for other programs: `tables/selected` and the top-level files."""

from contextlib import ExitStack
from pathlib import Path
from shutil import copyfileobj

from corpick.io.filesystem.paths import open_atomic
from corpick.store.checksums import ExpectedFiles, IntegrityFailure, try_read_json, verify_files
from corpick.store.delta import tables, versions
from corpick.store.directory import Store
from corpick.store.inventory import DELTA_LOG, Inventory
from corpick.store.manifest import StageRecord, get_run_directory
from corpick.store.migrations import LEGACY_SELECTED_PART
from corpick.store.snapshot import SELECTION_FILE, verify_stage_files

SUMMARY_FILE, REPORT_FILE = "summary.json", "report.html"
COMPARISON_FILE, VALIDATION_FILE = "compare.json", "validation.json"
_SYSTEMS = ("baseline", "selected", "random", "top", "pool")
_DATA_FILES = (SELECTION_FILE, *(f"translations/test.{name}.txt" for name in _SYSTEMS))
PUBLIC_FILES = (*_DATA_FILES, COMPARISON_FILE, VALIDATION_FILE, REPORT_FILE, SUMMARY_FILE)
"""The files that a run may have, in the order in which their replicas are replaced."""


def get_selected_part(root: Path, published: StageRecord) -> ExpectedFiles:
    """Return a run's one file in `tables/selected`, or none if the run has no checksums."""
    if not (checksum := published.checksums.get(published.files[SELECTION_FILE])):
        return {}
    name = f"part-run{_get_run_number(published)}-{checksum.crc32}.parquet"
    return {root / "tables/selected" / name: checksum}


def get_public_files(root: Path, published: StageRecord) -> ExpectedFiles:
    return {root / name: published.checksums.get(path) for name, path in published.files.items()}


def has_outdated_copies(root: Path, published: StageRecord) -> bool:
    """Whether the replicas are still an earlier run's, as they are just after a run's commit."""
    summary = try_read_json(root / SUMMARY_FILE)
    return isinstance(summary, dict) and summary.get("run") in range(1, _get_run_number(published))


def find_stale_copies(
    root: Path, published: StageRecord, read_contents: bool = False
) -> list[IntegrityFailure]:
    """Return the replicas that do not match `published`, the record of the stage `publish`."""
    number, inventory = _get_run_number(published), Inventory(root)
    directory, reason = get_run_directory(root, number), f"is not that of run {number}"
    summary_path, table = root / SUMMARY_FILE, root / "tables/selected"
    if has_outdated_copies(root, published):
        return [IntegrityFailure(summary_path, reason)]
    files, part = dict(get_public_files(root, published)), get_selected_part(root, published)
    failures = verify_files({summary_path: files.pop(summary_path, None)}, read_contents=True)
    failures += verify_files({**files, **part}, read_contents)
    for name in PUBLIC_FILES:
        is_unlisted = name not in published.files and (root / name).exists()
        if is_unlisted and inventory.owns(root / name) and not inventory.has_file(directory / name):
            failures.append(IntegrityFailure(root / name, reason))
    latest_names = versions.list_latest_files(table)
    if latest_names is None or (part and latest_names != [path.name for path in part]):
        failures.append(IntegrityFailure(table / DELTA_LOG, f"lacks the selection of run {number}"))
    return failures


def refresh_copies(store: Store) -> None:
    """Replace stale replicas, unless the published run's files are damaged.

    All are written to temporary files first, and then renamed consecutively, the summary last.
    """
    root, publish_record = store.root, store.records.get("publish")
    if not publish_record or not find_stale_copies(root, publish_record):
        return
    if verify_stage_files(root, publish_record, read_contents=True):
        return
    directory = get_run_directory(root, number := _get_run_number(publish_record))
    names = claim_copies(store, directory)
    with ExitStack() as exit_stack:
        for name in reversed(names):
            with (directory / name).open("rb") as file:
                copyfileobj(file, exit_stack.enter_context(open_atomic(root / name)))
        [part] = get_selected_part(root, publish_record) or [root / LEGACY_SELECTED_PART]
        tables.commit_file(store, directory / SELECTION_FILE, part, f"run {number}")
        store.lease.require_held()
        obsolete_paths = [root / name for name in PUBLIC_FILES if name not in names]
        store.inventory.remove_files(filter(store.inventory.owns, obsolete_paths))


def claim_copies(store: Store, run_directory: Path) -> list[str]:
    """Record a run's replicas in the inventory, and return the names of the run's files."""
    names = [name for name in PUBLIC_FILES if store.inventory.has_file(run_directory / name)]
    log_directory = store.get_table_path("selected") / DELTA_LOG
    store.inventory.claim_all([log_directory, *(store.root / name for name in names)])
    return names


def _get_run_number(published: StageRecord) -> int:
    return published.result["summary"]["run"]
