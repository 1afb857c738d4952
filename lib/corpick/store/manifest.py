"""The manifest: each finished stage's record, the kept runs and the lease holder.

Each state is a numbered file in `manifest/`, and the highest number is current. A number can be
created only once, so of two writers that start from one state, only one can commit.
"""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from corpick.errors import InputError
from corpick.io.filesystem.paths import write_atomic
from corpick.store import checksums, migrations
from corpick.store.checksums import MALFORMED, MISSING, Checksum, ExpectedFiles, IntegrityFailure
from corpick.store.stage_results import StageResult

STORE_FORMAT = 2
STAGES_FILE = "stages.json"
"""In a run's directory: the records of its stages."""
_PARSE_ERRORS = ValueError, KeyError, TypeError, AttributeError, msgspec.ValidationError


@dataclass(frozen=True)
class TableVersion:
    version: int
    content: str
    """A hash of the version's file names, which distinguishes it from a recreated table's."""


@dataclass
class StageRecord:
    """A stage's outputs, and the hashes that detect when they are stale."""

    fingerprint: str
    """Covers the stage's settings and its dependencies' generations. Empty forces a rebuild."""
    generation: str = ""
    """Changes whenever the stage is built from scratch. `state` changes at each refresh too."""
    state: str = ""
    inputs: str = ""
    """A fingerprint of the dependencies' outputs when the stage last ran."""
    settings: dict[str, str] = field(default_factory=dict)
    """A fingerprint of each setting that the stage reads, to report which one changed."""
    seconds: float = 0.0
    tables: dict[str, TableVersion] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    result: dict[str, Any] = field(default_factory=dict)
    """The fields of the stage's `StageResult`."""
    warnings: list[str] = field(default_factory=list)
    checksums: dict[str, Checksum] = field(default_factory=dict)
    """By path in `files`."""

    def set_file(self, name: str, path: str, checksum: Checksum) -> None:
        """Record the output file `name`. `path` is relative to the store."""
        self.files[name], by_path = path, self.checksums | {path: checksum}
        self.checksums = {file: by_path[file] for file in self.files.values() if file in by_path}

    def get_expected_files(self, root: Path) -> ExpectedFiles:
        """Return the stage's files in the store `root`, apart from those of its tables."""
        return {root / path: self.checksums.get(path) for path in self.files.values()}

    def get_result[R: StageResult](self, result_type: type[R]) -> R:
        return msgspec.convert(self.result, result_type)

    def set_result(self, result: StageResult) -> None:
        self.result = json.loads(json.dumps(asdict(result)))  # as it will be read back


type StageRecords = dict[str, StageRecord]


@dataclass
class Manifest:
    number: int = 0
    stages: StageRecords = field(default_factory=dict)
    runs: list[int] = field(default_factory=list)
    """The numbers of the kept runs. The last one is published."""
    journal: dict[str, Any] = field(default_factory=dict)
    """The finished steps of an unfinished stage."""
    holder: dict[str, Any] | None = None


def get_run_directory(root: Path, run_number: int) -> Path:
    return root / "runs" / str(run_number)


def get_manifest_path(root: Path, number: int) -> Path:
    return root / "manifest" / f"{number:010}.json"


def list_manifest_numbers(root: Path) -> list[int]:
    return sorted(int(path.stem) for path in (root / "manifest").glob("[0-9]" * 10 + ".json"))


def list_run_numbers(root: Path) -> list[int]:
    """Return the numbers of all run directories, whether or not the manifest keeps them."""
    return sorted(int(run.name) for run in (root / "runs").glob("[0-9]*") if run.name.isdecimal())


def read_manifest(root: Path) -> Manifest:
    """Return the latest manifest of the store `root`, recovered from the runs if it is damaged."""
    return read_or_recover_manifest(root)[0]


def read_or_recover_manifest(root: Path) -> tuple[Manifest, list[IntegrityFailure]]:
    """As `read_manifest`, and also return the failure that made a recovery necessary."""
    while numbers := list_manifest_numbers(root):
        path = get_manifest_path(root, numbers[-1])
        try:
            return _parse_manifest(path), []
        except FileNotFoundError:  # a writer has committed a later one
            continue
        except _PARSE_ERRORS:
            if (recovered := _recover_from_runs(root, numbers[-1])).runs:
                return recovered, [IntegrityFailure(path, MALFORMED)]
            raise InputError(
                f"{path} is cut off, or is not a corpick manifest, and the store has no run to "
                "recover it from. Delete the store, or set another."
            ) from None
    recovered = _recover_from_runs(root, 0)
    return recovered, [IntegrityFailure(root / "manifest", MISSING)] if recovered.runs else []


def _parse_manifest(path: Path) -> Manifest:
    fields = checksums.parse_json(path.read_bytes())
    if (store_format := fields.pop("format")) > STORE_FORMAT:
        raise InputError(
            f"{path.parent.parent} is a store of format {store_format}, and this corpick "
            f"reads up to {STORE_FORMAT}. Upgrade corpick, or set another store."
        )
    stages = msgspec.convert(migrations.migrate_records(fields.pop("stages")), StageRecords)
    return Manifest(stages=stages, **fields)


def _recover_from_runs(root: Path, number: int) -> Manifest:
    """Rebuild manifest `number` from the runs with a `stages.json`, which is written last."""
    runs = [run for run in list_run_numbers(root) if not verify_stages_file(root, run)]
    return Manifest(number, read_stages(root, runs[-1]) if runs else {}, runs)


def write_manifest(root: Path, manifest: Manifest) -> None:
    """Write `manifest`. Raises FileExistsError if `manifest.number` already exists."""
    text = checksums.dump_json({"format": STORE_FORMAT} | asdict(manifest))
    write_atomic(get_manifest_path(root, manifest.number), text, replace=False)


def read_stages(root: Path, run_number: int) -> StageRecords:
    """Return the records of run `run_number`. Raises IntegrityError if they are damaged."""
    records, failures = try_read_stages(root, run_number)
    checksums.require_intact(failures)
    return records


def verify_stages_file(root: Path, run_number: int) -> list[IntegrityFailure]:
    """Return the failure of the `stages.json` of run `run_number`, or [] if it is intact."""
    return try_read_stages(root, run_number)[1]


def try_read_stages(root: Path, run_number: int) -> tuple[StageRecords, list[IntegrityFailure]]:
    """Return the records of run `run_number`, or {} and the failure of its `stages.json`."""
    path = get_run_directory(root, run_number) / STAGES_FILE
    try:
        with suppress(*_PARSE_ERRORS):
            if "publish" in (records := checksums.parse_json(path.read_bytes())):
                return msgspec.convert(migrations.migrate_run(records), StageRecords), []
    except FileNotFoundError, NotADirectoryError:
        return {}, [IntegrityFailure(path, MISSING)]
    return {}, [IntegrityFailure(path, MALFORMED)]


def write_stages(root: Path, run_number: int, records: StageRecords) -> None:
    text = checksums.dump_json({stage: asdict(record) for stage, record in records.items()})
    write_atomic(get_run_directory(root, run_number) / STAGES_FILE, text)
