"""Identifies the content of an input file, for a run and for an export of that run."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from corpick.io.discovery.files import CorpusFile
from corpick.io.filesystem.paths import parse_path
from corpick.settings import Project
from corpick.store.fingerprints import compute_fingerprint


def get_stored_path(project: Project, path: str) -> str:
    """Return `path` as tables store it: relative to the project, so that both can be moved."""
    directory = project.directory
    return os.path.relpath(path, directory) if Path(path).is_relative_to(directory) else path


def describe_corpus(
    project: Project, file: CorpusFile, licence: str | None, digests: list[str]
) -> tuple[CorpusFile, list[str]]:
    """Return the value whose fingerprint is `CorpusMetadata.state`."""
    paths = tuple(get_stored_path(project, path) for path in file.paths)
    return replace(file, paths=paths, licence=licence), digests


def compute_digests(file: CorpusFile, digest: Callable[[Path], str]) -> list[str]:
    """Return digests that change whenever the rows of `file` do. It cannot be a catalogue table."""
    digests = [digest(parse_path(resolve_parent(str(path)))) for path in file.list_data_files()]
    return [*digests, compute_fingerprint(state)] if (state := file.read_table_state()) else digests


def resolve_parent(path: str) -> str:
    """Resolve `..` and symlinks in the parent of `path`. The file name determines the format."""
    parsed_path = parse_path(path)
    return str(parsed_path.parent.resolve() / parsed_path.name)
