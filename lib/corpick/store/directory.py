"""Opens a store for writing, under its lease."""

import errno
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from corpick.errors import CorpickError, InputError
from corpick.io.filesystem.paths import copy_atomic, is_local, list_files
from corpick.store import manifest as manifests
from corpick.store.checksums import Checksum, IntegrityFailure, compute_checksum
from corpick.store.delta import versions
from corpick.store.fingerprints import write_content_addressed
from corpick.store.inventory import Inventory
from corpick.store.lease import Lease
from corpick.store.snapshot import Snapshot

_LEASE_FILE = re.compile(r"\.?(\d{10}\.json|heartbeat)(\.[0-9a-f]{32}\.draft)?")
_DISK_FULL = re.compile("No space left on device|Disk quota exceeded")


class Store:
    """A leased store. `repaired` lists the manifest's failures, which opening it has repaired."""

    def __init__(self, lease: Lease, repaired: Sequence[IntegrityFailure] = ()) -> None:
        self.root, self.lease, self.repaired = lease.root, lease, repaired
        self.inventory = Inventory(lease.root)

    @property
    def records(self) -> manifests.StageRecords:
        return self.lease.manifest.stages

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.root, self.records)

    def get_table_path(self, name: str) -> Path:
        return self.root / "tables" / name

    def commit_stage(self, stage: str, record: manifests.StageRecord) -> None:
        """Commit `record` as the state of `stage`, and clear the journal."""
        self.lease.commit_manifest(stages=self.records | {stage: record}, journal={})

    def read_journal(self, key: str) -> list[Any]:
        """Return the entries appended under `key` since the last stage was committed."""
        return self.lease.manifest.journal.get(key, [])

    def append_to_journal(self, key: str, entry: Any) -> None:
        """Commit the JSON value `entry` under `key`, and drop the entries of other keys."""
        self.lease.commit_manifest(journal={key: [*self.read_journal(key), entry]})

    def add_model(self, name: str, write: Callable[[Path], object]) -> tuple[str, Checksum]:
        """Store the file that `write` creates, and return its relative path and checksum.

        The path is `name` with a content hash, so executors can cache the file.
        """
        with write_content_addressed(name, write) as temp_path:
            copy_atomic(temp_path, self.inventory.claim(self.root / "models" / temp_path.name))
            return f"models/{temp_path.name}", compute_checksum(temp_path)


@contextmanager
def open_store(root: Path) -> Iterator[Store]:
    """Hold the lease on the store `root`. A new store is removed unless a stage is committed."""
    versions.require_usable_path(root)
    # The user may have no permission to list the parents of a remote store.
    directories = (root / "manifest", root, *root.parents) if is_local(root) else ()
    new_directories = [directory for directory in directories if not directory.exists()]
    try:
        with _report_disk_full(root):
            store = _acquire_store(root)
            is_new = root / "manifest" in new_directories and not store.records
            try:
                yield store
            finally:
                if is_new and not store.records:
                    with suppress(CorpickError, OSError):
                        store.lease.require_held()
                        store.inventory.discard()
                store.lease.release()
    finally:
        for directory in new_directories:
            with suppress(OSError):
                directory.rmdir()


def _acquire_store(root: Path) -> Store:
    try:
        # The store is checked again after the listing, as another run may create it meanwhile.
        if not _is_store(root) and (path := _find_foreign_file(root)) and not _is_store(root):
            raise InputError(
                f"A new store needs a new or empty directory, but {root} contains "
                f"{path.relative_to(root)}. Set `store` to another directory."
            )
        manifest, failures = manifests.read_or_recover_manifest(root)
        if failures:
            with suppress(FileExistsError):  # another run has just recovered it
                manifests.write_manifest(root, replace(manifest, number=manifest.number + 1))
        return Store(Lease(root), failures)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(f"{root}: cannot write to the store: {error.strerror or error}") from None


def _is_store(root: Path) -> bool:
    manifest = manifests.read_manifest(root)
    return bool(manifest.number or manifest.runs) or Inventory(root).exists()


def _find_foreign_file(root: Path) -> Path | None:
    """Return a path under `root` that cannot be left over from a failed or killed first run."""
    inventory = Inventory(root)
    for entry in sorted(root.glob("*")):
        if entry.name in ("manifest", "tables") and entry.is_dir():
            for path in list_files(entry):
                is_lease_file = entry.name == "manifest" and _LEASE_FILE.fullmatch(path.name)
                if not (is_lease_file or inventory.owns(path) or inventory.owns(path.parent)):
                    return path
        elif entry.name != "lost+found":  # which every new ext4 volume has
            return entry
    return None


@contextmanager
def _report_disk_full(root: Path) -> Iterator[None]:
    """Raise CorpickError on a full disk. Python, Spark and delta-rs errors include `strerror`."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or not _DISK_FULL.search(str(error)):
            raise
        raise CorpickError(
            f"The disk is full: that of {root}, or of the temporary directory. The last published "
            "result is intact. Free some space, or lower keep_runs, and run again."
        ) from None
