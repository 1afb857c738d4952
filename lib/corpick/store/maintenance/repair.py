"""Repairs a store's files where no stage rebuild is needed."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from corpick.io.filesystem.paths import copy_atomic, is_local
from corpick.store.checksums import ALTERED, IntegrityError, IntegrityFailure, verify_files
from corpick.store.delta import logs, versions
from corpick.store.directory import Store
from corpick.store.maintenance.inspection import RequiredFiles, verify_store
from corpick.store.replicas import get_public_files


def repair_store(store: Store) -> None:
    """Repair Delta logs, and restore files from replicas. Other damage needs a stage's rebuild."""
    for name, version in store.snapshot.tables.items():
        _, log_failures = versions.get_expected_files(store.get_table_path(name), version)
        if log_failures:
            store.lease.require_held()
            logs.repair_log(store.get_table_path(name))
    restore_from_replicas(store, RequiredFiles(store.root, store.lease.manifest))


@contextmanager
def remove_altered_on_failure(store: Store) -> Iterator[None]:
    """If the block reads a damaged remote file, delete the altered files of the latest result.

    A run compares only the sizes of remote files before it starts, so it can repair a missing
    file but not an altered one.
    """
    try:
        yield
    except IntegrityError:
        if not is_local(store.root):
            failures = verify_store(store.root, read_contents=True).latest
            store.lease.require_held()
            altered_paths = (failure.path for failure in failures if failure.reason == ALTERED)
            store.inventory.remove_files(filter(store.inventory.owns, altered_paths))
        raise


def restore_from_replicas(store: Store, required: RequiredFiles) -> list[IntegrityFailure]:
    """Restore damaged `required` files from files of equal checksum. Returns the fixed failures.

    The published run's files have replicas. Also, a rebuilt stage usually writes the same bytes,
    which then repair the earlier runs that shared its damaged file.
    """
    publish_record, repaired_failures = store.records.get("publish"), []
    replicas = get_public_files(store.root, publish_record) if publish_record else {}
    paths_by_checksum = defaultdict(list)
    for path, checksum in {**required.files, **replicas}.items():
        paths_by_checksum[checksum].append(path)
    for failure in verify_files(required.files):
        checksum = required.files[failure.path]
        candidates = paths_by_checksum[checksum] if checksum and checksum.crc32 else []
        for source in candidates:
            if not verify_files({source: checksum}, read_contents=True):
                store.lease.require_held()
                copy_atomic(source, store.inventory.claim(failure.path))
                repaired_failures.append(failure)
                break
    return repaired_failures
