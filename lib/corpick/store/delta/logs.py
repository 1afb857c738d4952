"""The files of a table's `_delta_log`, for the operations that delta-rs does not offer."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from corpick.io.filesystem.paths import list_file_sizes, write_atomic
from corpick.store.checksums import MALFORMED, MISSING, IntegrityFailure

_VERSION_DIGITS = 20
_DERIVED = re.compile(
    r"\.?(_last_checkpoint|_commit_[\w-]+\.json\.tmp|\d{20}\.(checkpoint|crc|json|\d{20}))"
    r"(#\d+|\.(crc|parquet|json|compacted|tmp|draft|[0-9a-f-]{10,36}))*"
)
"""The names that the Delta protocol and its writers use in a log."""


def get_latest_version(table: Path) -> int:
    """Return the latest version of `table`, or -1 if it does not exist."""
    commits = (table / "_delta_log").glob("[0-9]" * _VERSION_DIGITS + ".json")
    return max((int(commit.stem) for commit in commits), default=-1)


def find_corrupt_commit(table: Path, version: int) -> IntegrityFailure | None:
    """Return the first damaged commit up to `version`. An outage raises OSError instead."""
    for number in range(version + 1):
        path = _get_commit_path(table, number)
        try:
            actions = _read_actions(path)
        except FileNotFoundError:
            return IntegrityFailure(path, MISSING)
        except ValueError:
            actions = []
        if not actions or (number == 0 and not any("metaData" in action for action in actions)):
            return IntegrityFailure(path, MALFORMED)
    return None


def list_added_files(table: Path) -> set[str]:
    """Return the names of the data files added by any readable commit of `table`."""
    names = set[str]()
    for version in range(get_latest_version(table) + 1):
        with suppress(FileNotFoundError, ValueError):
            actions = _read_actions(_get_commit_path(table, version))
            names |= {unquote(action["add"]["path"]) for action in actions if "add" in action}
    return names


def repair_log(table: Path) -> None:
    """Delete the checkpoints of `table`, and truncate its log before any damaged commit."""
    head = get_latest_version(table)
    failure = find_corrupt_commit(table, head)
    _delete_checkpoints(table)
    for version in range(head, int(failure.path.stem) - 1 if failure else head, -1):
        _get_commit_path(table, version).unlink(missing_ok=True)


def drop_statistics(table: Path) -> None:
    """Remove min/max statistics from the log of `table`, as they can contain sentences.

    Readers use them only to skip files, so query results do not change.
    """
    if find_corrupt_commit(table, get_latest_version(table)):
        repair_log(table)
    _delete_checkpoints(table)
    for version in range(get_latest_version(table) + 1):
        actions = _read_actions(path := _get_commit_path(table, version))
        entries = (entry for action in actions for entry in action.values())
        if files := [entry for entry in entries if "minValues" in (entry.get("stats") or "")]:
            for file in files:
                file["stats"] = json.dumps({"numRecords": json.loads(file["stats"])["numRecords"]})
            write_atomic(path, "".join(f"{json.dumps(action)}\n" for action in actions))


def _delete_checkpoints(table: Path) -> None:
    """Delete checkpoints and checksum files. They are redundant, as commits never expire."""
    log_directory = table / "_delta_log"
    for name in sorted(list_file_sizes(log_directory), reverse=True):  # `_last_checkpoint` is first
        if _DERIVED.fullmatch(name) and not name.removesuffix(".json").isdigit():
            (log_directory / name).unlink(missing_ok=True)


def _get_commit_path(table: Path, version: int) -> Path:
    return table / "_delta_log" / f"{version:0{_VERSION_DIGITS}}.json"


def _read_actions(commit_path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in commit_path.read_bytes().splitlines() if line]
