"""Identifies corpick's files in a store whose inventory is missing or damaged.

A file is adopted if the manifest, a run, a Delta log or a model's listing records it, or if its
content shows that corpick wrote it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake.exceptions import DeltaError

from corpick.io.filesystem.paths import list_file_sizes, list_files
from corpick.store import manifest as manifests
from corpick.store import migrations
from corpick.store.checksums import CHECKSUMS_FILE, compute_checksum, try_read_json
from corpick.store.delta import logs, versions
from corpick.store.delta.parts import parse_crc32
from corpick.store.delta.schemas import SCHEMAS, get_schema
from corpick.store.fingerprints import has_matching_hash
from corpick.store.inventory import DELTA_LOG
from corpick.store.replicas import PUBLIC_FILES, REPORT_FILE, SUMMARY_FILE
from corpick.store.snapshot import SELECTION_FILE

_HASH = "[0-9a-f]{32}"
_MODEL = rf"models/[\w-]+-{_HASH}\.(arpa|arrow|json|lm|npy|npz|pickle)"
_MODEL_DIRECTORY = rf"runs/\d+/model-(lexicon-)?1|routing/{_HASH}/model-\w+-{_HASH}"
_PART = r"(tables/\w+|runs/\d+/compare-1/alignments)/part-[\w-]+(\.snappy)?\.parquet"
_UUID4 = "[0-9a-f]{12}4[0-9a-f]{3}[89ab][0-9a-f]{15}"
_TEMPORARY = rf"(.+/)?\.{_UUID4}\.draft|runs/\d+/ranges/{_UUID4}"
"""A killed run's partial files. Their content is arbitrary, so only the exact name can be used."""
_JSON_KEYS = {
    rf"models/neural/{_HASH}\.json": {"translations", "long_pairs", "long_sentences"},
    rf"runs/\d+/compare-1/{_HASH}\.json": {"translations", "statistics"},
    r"routing\.json": {"projects", "scored_on", "systems"},
}
_COMPARISON_CACHES = ("compare-1/alignments.json", "compare-1/thesis_gate.json")
_DIRECTORIES = "manifest models routing runs selected.parquet tables translations"


def find_adoptable_files(root: Path) -> set[Path]:
    manifest = manifests.read_manifest(root)
    adopted_paths = {*_iter_run_files(root, manifest), *_iter_table_files(root, manifest.stages)}
    paths = {root / name for name in list_file_sizes(root)}
    paths.update(*(list_files(root / name) for name in _DIRECTORIES.split()))
    for path in paths:
        if path not in adopted_paths and _has_corpick_content(root, path):
            adopted_paths.add(path)
        if re.fullmatch(_MODEL_DIRECTORY, str(path.parent.relative_to(root))):
            adopted_paths.update(map(path.with_name, _list_model_files(path)))
    return adopted_paths | (migrations.get_hadoop_checksum_paths(adopted_paths) & paths)


def _iter_run_files(root: Path, manifest: manifests.Manifest) -> Iterator[Path]:
    """Yield the run files under `root`, including identifiable expired or uncommitted runs."""
    for record in manifest.stages.values():
        yield from record.get_expected_files(root)
    for number in {*manifests.list_run_numbers(root), *manifest.runs}:
        directory = manifests.get_run_directory(root, number)
        is_next = number == max(manifest.runs, default=0) + 1
        if number not in manifest.runs and not _is_run_directory(directory, is_next):
            continue
        records = manifests.try_read_stages(root, number)[0]
        for record in records.values():
            yield from record.get_expected_files(root)
        names = [name for name in PUBLIC_FILES if (directory / name).exists()]
        if records and records["publish"].checksums:  # without them, `files` is incomplete
            names = [*records["publish"].files, REPORT_FILE]
        yield from (directory / name for name in [*names, manifests.STAGES_FILE])
        yield from (root / name for name in names if number in manifest.runs[-2:])
        yield from (directory / name for name in _COMPARISON_CACHES if (directory / name).exists())


def _is_run_directory(directory: Path, is_next: bool) -> bool:
    """Whether `directory` is a run's. With `is_next`, it may be uncommitted, with no summary."""
    summary = try_read_json(directory / SUMMARY_FILE)
    if isinstance(summary, dict) and "corpick" in summary:
        return str(summary.get("run")) == directory.name
    return is_next and _has_columns(directory / SELECTION_FILE, "selected")


def _iter_table_files(root: Path, records: manifests.StageRecords) -> Iterator[Path]:
    recorded_tables = {name for record in records.values() for name in record.tables}
    for name in SCHEMAS:
        table = root / "tables" / name
        is_adopted = name in recorded_tables or (name == "selected" and "publish" in records)
        if not is_adopted and logs.get_latest_version(table) >= 0:
            with suppress(DeltaError):
                fields = versions.open_table(table).schema().fields
                is_adopted = [field.name for field in fields[:2]] == get_schema(name).names[:2]
        if is_adopted:
            names = logs.list_added_files(table) & list_file_sizes(table).keys()
            yield from (table / file for file in [DELTA_LOG, *names])


def _list_model_files(path: Path) -> list[str]:
    """Return the names of a cached model's files, if `path` is the file that identifies them."""
    if path.name == CHECKSUMS_FILE:
        return [path.name, *(try_read_json(path) or ())]
    return migrations.LEGACY_MODEL_FILES.get(path.name, [])


def _has_corpick_content(root: Path, path: Path) -> bool:
    key = str(path.relative_to(root))
    if re.fullmatch(_MODEL, key):
        return has_matching_hash(path)
    if re.fullmatch(_PART, key):
        if crc32 := parse_crc32(path.name):
            return compute_checksum(path).crc32 == crc32 or _is_partial_parquet(path)
        return path.parent.name in SCHEMAS and _has_columns(path, path.parent.name)
    for pattern, keys in _JSON_KEYS.items():
        if re.fullmatch(pattern, key):
            return isinstance(value := try_read_json(path), dict) and keys <= value.keys()
    return bool(re.fullmatch(_TEMPORARY, key))


def _is_partial_parquet(path: Path) -> bool:
    data = path.read_bytes()
    return not data or (data.startswith(b"PAR1") and not data.endswith(b"PAR1"))


def _has_columns(path: Path, table: str) -> bool:
    """Whether `path` is a Parquet file that starts with the first two columns of `table`."""
    if path.is_file():
        with suppress(pa.ArrowException), path.open("rb") as file:
            return pq.read_schema(file).names[:2] == get_schema(table).names[:2]
    return False
