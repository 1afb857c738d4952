"""Finds the files and table directories that are data, for a run and for `init`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from corpick.errors import InputError
from corpick.io.compression import wrap_read_errors
from corpick.io.discovery.delta_log import read_delta_log
from corpick.io.discovery.formats import PARQUET, parse_file_name
from corpick.io.discovery.listing import list_directory

_PART_NAME = re.compile(r"part[-._]?\d.*|.+=.*")
_REMOVED_FILES = re.compile(rb'"removed"\s*:\s*\[\s*"')


def _raise_error(path: Path, error: InputError) -> None:
    raise error


def find_data(
    paths: Iterable[Path],
    should_visit: Callable[[Path], bool] = lambda path: True,
    on_error: Callable[[Path, InputError], None] = _raise_error,
) -> list[Path]:
    """Return the files and table directories at or below `paths`.

    A file of a table with a log is never returned: the table replaces it, or is an error. A path
    is skipped if `should_visit` is false for it, or if it fails and `on_error` returns.
    """
    detector = _TableDetector()
    paths_by_table: dict[tuple[Path, str], list[Path]] = defaultdict(list)

    def visit_path(path: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
        try:
            with wrap_read_errors(str(path)):
                if not should_visit(path):
                    return
                if table := detector.find_logged_table(path):
                    paths_by_table[table].append(path)
                elif not path.is_dir() or detector.is_parquet_table(path):
                    yield path
                elif (real_path := path.resolve()) not in ancestors:  # a symlink may form a cycle
                    for child in list_directory(path):
                        yield from visit_path(child, ancestors | {real_path})
        except InputError as error:
            on_error(path, error)

    data_paths = {leaf for path in paths for leaf in visit_path(path, frozenset())}
    for (root, format_name), table_paths in paths_by_table.items():
        try:
            _require_complete_delta_table(root, format_name, table_paths)
            data_paths.add(root)
        except InputError as error:
            on_error(root, error)
    return sorted((path for path in data_paths if data_paths.isdisjoint(path.parents)), key=str)


def list_part_files(directory: Path) -> list[Path]:
    """Return the sorted Parquet data files of the table in `directory`."""
    with wrap_read_errors(str(directory)):
        log = read_delta_log(directory)
        return sorted(log.files if log else _iter_table_files(directory), key=str)


def _require_complete_delta_table(root: Path, format_name: str, paths: list[Path]) -> None:
    if format_name != "Delta":
        raise InputError(
            f"The files of the {format_name} table {root} contain uncommitted or deleted rows. "
            'Register it in a Spark catalogue, and list it as { table = "NAME" }.'
        )
    real_paths = {path.resolve() for path in paths}
    live_files = [] if root.resolve() in real_paths else list_part_files(root)
    if any(real_paths.isdisjoint([part.resolve(), *part.resolve().parents]) for part in live_files):
        raise InputError(
            f"{paths[0]} is only a part of the Delta table {root}, whose files contain deleted "
            "rows. List the table's directory and filter its rows with pool.where, or list a "
            'table or view of a Spark catalogue as { table = "NAME" }.'
        )


class _TableDetector:
    """Caches each probe of a directory, so an instance is valid for one traversal."""

    def __init__(self) -> None:
        self._detect_log_format = cache(_detect_log_format)
        self._has_removed_files = cache(_has_removed_files)

    def find_logged_table(self, path: Path) -> tuple[Path, str] | None:
        """Return the root and format of the innermost table containing `path` or its target."""
        if str(path).startswith(("http://", "https://")):  # HTTP cannot list a directory
            return None
        is_directory = path.is_dir()
        if not (is_directory or _has_parquet_name(path) or path.name.startswith("part-")):
            return None
        lexical_parents = [] if ".." in str(path).split("/") else path.parents
        for root in (*([path] if is_directory else []), *lexical_parents, *path.resolve().parents):
            if format_name := self._detect_log_format(root):
                return root, format_name
        directory = path if is_directory else path.resolve().parent
        return (directory, "Databricks") if self._has_removed_files(directory) else None

    def is_parquet_table(self, directory: Path) -> bool:
        """Return whether `directory` contains one Parquet table's parts and no table with a log."""
        if not _has_parquet_name(directory):
            children = list_directory(directory, in_table=True)
            if not all(_PART_NAME.fullmatch(child.name) for child in children):
                return False
            if set(map(_has_parquet_name, _iter_table_files(directory))) != {True}:
                return False
        return not any(map(self.find_logged_table, _iter_table_files(directory)))


def _detect_log_format(directory: Path) -> str | None:
    """Return the table format of `directory`. Delta has priority, as UniForm writes several."""
    markers = {
        "Delta": ["_delta_log"],
        "Apache Hudi": [".hoodie"],
        "Apache Paimon": ["snapshot", "manifest"],
        "Spark streaming": ["_spark_metadata"],
    }
    with suppress(PermissionError):  # permissions on a prefix do not apply to its parents
        for format_name, names in markers.items():
            if all((directory / name).is_dir() for name in names):
                return format_name
        if any((directory / "metadata").glob("[v0-9][0-9]*.metadata.json*")):
            return "Apache Iceberg"
    return None


def _has_removed_files(directory: Path) -> bool:
    """Return whether a Databricks `_committed_*` file in `directory` lists removed files."""
    with suppress(PermissionError):
        markers = directory.glob("_committed_*")
        return any(_REMOVED_FILES.search(marker.read_bytes()) for marker in markers)
    return False


def _has_parquet_name(path: Path) -> bool:
    return parse_file_name(path.name).format == PARQUET


def _iter_table_files(directory: Path) -> Iterator[Path]:
    for child in list_directory(directory, in_table=True):
        yield from _iter_table_files(child) if child.is_dir() else [child]
