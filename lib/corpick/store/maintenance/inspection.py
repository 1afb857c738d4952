"""Finds the damaged files of a whole store, and writes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from corpick.store import checksums, migrations, replicas
from corpick.store import manifest as manifests
from corpick.store.checksums import ALTERED, Checksum, IntegrityFailure, verify_files
from corpick.store.delta import versions
from corpick.store.delta.parts import parse_crc32
from corpick.store.inventory import Inventory

_WORKING_STATE = 0
"""The pseudo run number of the manifest's current stage records."""


class RequiredFiles:
    """The files that the kept runs and the working state need."""

    def __init__(self, root: Path, manifest: manifests.Manifest) -> None:
        self.by_run: dict[int, dict[Path, Checksum | None]] = {}
        self.unreadable: dict[int, list[IntegrityFailure]] = {}
        """By run: the failures of `stages.json` or of Delta logs, which leave `by_run` partial."""
        self.files: dict[Path, Checksum | None] = {}
        get_table_files = cache(versions.get_expected_files)  # runs share table versions
        runs = {number: manifests.try_read_stages(root, number) for number in manifest.runs}
        for number, (records, failures) in {_WORKING_STATE: (manifest.stages, []), **runs}.items():
            files: dict[Path, Checksum | None] = {}
            for stage, record in records.items():
                files |= record.get_expected_files(root)
                files |= replicas.get_selected_part(root, record) if stage == "publish" else {}
                for name, version in record.tables.items():
                    table_files, log_failures = get_table_files(root / "tables" / name, version)
                    files |= table_files
                    failures += log_failures
            self.by_run[number], self.unreadable[number] = files, failures
            self.files |= files


@dataclass
class IntegrityReport:
    latest: list[IntegrityFailure]
    """The failures of the published run and the working state, which a run repairs."""
    earlier: dict[int, list[IntegrityFailure]]
    """The failures of the other kept runs, by run number."""


def verify_store(root: Path, read_contents: bool = False) -> IntegrityReport:
    """Check the store `root`. `read_contents` also reads remote, cached and unchecksummed files.

    A concurrent run replaces and removes files as it publishes, so the check is then retried.
    """
    while True:
        state = _read_store_state(root)
        try:
            report = _verify_store_once(root, read_contents)
            if not (report.latest or report.earlier) or _read_store_state(root) == state:
                return report
        except FileNotFoundError:
            if _read_store_state(root) == state:
                raise


def _read_store_state(root: Path) -> object:
    """Return a value that changes whenever the set of required files does."""
    manifest = manifests.read_manifest(root)
    record = manifest.stages.get("publish")
    return manifest.runs, manifest.stages, record and replicas.has_outdated_copies(root, record)


def _verify_store_once(root: Path, read_contents: bool) -> IntegrityReport:
    manifest, latest = manifests.read_or_recover_manifest(root)
    required = RequiredFiles(root, manifest)
    failures = {failure.path: failure for failure in verify_files(required.files, read_contents)}
    for path, checksum in required.files.items() if read_contents else ():
        is_unchecked = path not in failures and not (checksum and checksum.crc32)
        if is_unchecked and not migrations.is_legacy_file_intact(path):
            failures[path] = IntegrityFailure(path, ALTERED)
    by_run = {
        number: required.unreadable[number] + [failures[path] for path in failures if path in files]
        for number, files in required.by_run.items()
    }
    latest += by_run.pop(_WORKING_STATE)
    if manifest.runs:
        latest += by_run.pop(manifest.runs[-1])
        if replicas.has_outdated_copies(root, record := manifest.stages["publish"]):
            unwritten_part = replicas.get_selected_part(root, record)
            latest = [failure for failure in latest if failure.path not in unwritten_part]
        else:
            latest += replicas.find_stale_copies(root, record, read_contents)
    if read_contents:  # a missing cache file is not a failure, as it is rebuilt on demand
        latest += [failure for failure in _verify_cached_files(root) if failure.path.exists()]
    earlier = {number: run_failures for number, run_failures in by_run.items() if run_failures}
    return IntegrityReport(list(dict.fromkeys(latest)), earlier)


def _verify_cached_files(root: Path) -> Iterator[IntegrityFailure]:
    """Yield failures in the caches of `translate`, `route`, `compare` and `validate`."""
    for path in sorted(Inventory(root).list_files(root)):
        if path.name == checksums.CHECKSUMS_FILE:
            yield from checksums.verify_directory(path.parent)
        elif path.suffix == ".json" and path.parent.name.startswith(("neural", "compare-")):
            if checksums.try_read_json(path) is None:
                yield IntegrityFailure(path, ALTERED)
        elif path.match("compare-*/alignments/*.parquet") and path.exists():
            checksum = Checksum(path.stat().st_size, parse_crc32(path.name))
            yield from verify_files({path: checksum}, read_contents=True)
