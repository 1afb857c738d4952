"""Rejects output paths that would overwrite a project file or match an input pattern."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from corpick.errors import InputError
from corpick.io.discovery.files import resolve_entries
from corpick.io.discovery.listing import select_data_names
from corpick.io.filesystem.paths import is_local
from corpick.settings import Entry, Project

_COPY_TARGET = re.compile(r"""\bTO\s*(?:(['"])((?:(?!\1).|\1\1)+)\1|\s([\w.]+))""", re.I)


def validate_output_files(
    paths: Sequence[Path], project: Project, project_file: Path | None
) -> None:
    """Raise for each of `paths` that is not a regular file, or that the project reads or stores."""
    patterns = [
        ("the pool" if setting == "pool.paths" else "the domain's text", pattern)
        for setting, entry in iter_entries(project)
        for pattern in entry.path
    ]
    blocklist = [("the store", str(path)) for path in (project.store, project.shared_store) if path]
    blocklist += [("an input", str(project_file))] if project_file else []
    for _, pattern in patterns:
        blocklist.append(("an input", str(project.resolve_path(pattern))))
        with suppress(InputError):  # an export works even if an input file is missing
            for file in resolve_entries([Entry((pattern,))], project.directory):
                blocklist += [("an input", name) for name in file.paths]
    for path in paths:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a directory or a device. Give a file name as the output.")
        path_and_parents = path.resolve(), *path.resolve().parents
        existing_paths = list(filter(Path.exists, path_and_parents))
        for role, name in blocklist:
            if os.path.exists(name) and any(entry.samefile(name) for entry in existing_paths):  # noqa: PTH110
                raise InputError(f"{path} would change {role}, {name}. Choose another output.")
        for role, pattern in patterns if select_data_names([path.name]) else ():
            if _has_glob_match(path_and_parents, pattern, project.directory.resolve()):
                raise InputError(f"{path} would join {role} as {pattern}. Choose another output.")


@contextmanager
def guard_copy_targets(
    statements: Sequence[duckdb.Statement], project: Project, project_file: Path | None
) -> Iterator[None]:
    """Validate the targets of `COPY ... TO` statements, and restore a replaced file's mode."""
    queries = [sql.query for sql in statements if sql.type == duckdb.StatementType.COPY]
    matches = [match for query in queries for match in _COPY_TARGET.findall(query)]
    names = [token or literal.replace(2 * quote, quote) for quote, literal, token in matches]
    paths = [Path(os.path.expanduser(name)) for name in names if is_local(name)]  # noqa: PTH111
    files = [path / "data_0" if path.is_dir() else path for path in paths]  # a partitioned COPY
    files = [path for path in files if path.is_file() or not path.exists()]
    validate_output_files(files, project, project_file)
    modes = {path: path.stat().st_mode for path in paths if path.is_file()}
    try:
        yield
    finally:
        for path, mode in modes.items():
            if path.is_file() and path.stat().st_mode != mode:
                path.chmod(mode & 0o7777)


def iter_entries(project: Project) -> Iterator[tuple[str, Entry]]:
    """Yield a (setting key, entry) tuple for each corpus entry of `project`."""
    settings = project.settings
    values = {"pool.paths": settings.pool.paths}
    values |= {f"domain.{key}": value for key, value in vars(settings.domain).items()}
    for key, value in (*values.items(), ("coverage.text", settings.coverage.text)):
        entries = value if isinstance(value, tuple) else [value]
        yield from ((key, entry) for entry in entries if isinstance(entry, Entry))


def _has_glob_match(paths: Sequence[Path], pattern: str, base: Path) -> bool:
    pattern = os.path.normpath(Path(glob.escape(str(base)), os.path.expanduser(pattern)))  # noqa: PTH111
    return any(path.full_match(pattern) for path in paths)
