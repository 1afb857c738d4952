"""Records a store's project, so that no other project reads or replaces its results."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from corpick.errors import InputError
from corpick.io.filesystem.paths import compute_file_digest, is_local
from corpick.settings import Entry, Project
from corpick.settings.loading import read_toml
from corpick.settings.parsing import parse_table
from corpick.settings.schema import Settings
from corpick.store.checksums import try_read_json
from corpick.store.inventory import Inventory
from corpick.store.manifest import read_manifest

_IDENTITY_FILE = "manifest/project"


@dataclass(frozen=True)
class Identity:
    files: list[str]
    """The project file, relative to the store and absolute. Empty if the project is a mapping."""
    languages: tuple[str, str]
    memory_names: list[str]
    """The paths of `domain.train`, or else of `domain.mono`, as the project writes them."""
    memory_paths: list[str]
    memory_digests: list[str]


def get_project_store(project: Project) -> Path:
    """Return `project.store`. Raises InputError if the store belongs to another project.

    The recorded project file is the same project, however it was edited. While that file names
    the store, another file must have the same languages and memory. Otherwise the project has
    moved, and needs the same languages and one memory file of the same name or content.
    """
    root, recorded = project.store, _read_identity(project.store)
    if recorded is None:
        owner = _find_unrecorded_owner(project)
    elif _has_recorded_file(project, recorded):
        return root
    else:
        identity, owner = _get_identity(project), _find_owner(project, recorded)
        if identity.languages == recorded.languages and _has_same_memory(identity, recorded, owner):
            return root
        owner = owner or recorded.files[-1] if recorded.files else "given as a Python mapping"
    if owner:
        raise InputError(
            f"The store {root} belongs to another project ({owner}), whose memory or languages "
            "differ. Set `store` to a new directory. If this project is to replace that one, "
            f"change or delete that project's file, and delete {root / _IDENTITY_FILE}."
        )
    return root


def record_project(project: Project, inventory: Inventory) -> None:
    """Record `project` as the store's owner, unless it is an equivalent copy of the owner."""
    recorded = _read_identity(project.store)
    if recorded and not _has_recorded_file(project, recorded) and _find_owner(project, recorded):
        return
    if (identity := _get_identity(project)) != recorded:
        inventory.write_json(project.store / _IDENTITY_FILE, msgspec.to_builtins(identity))


def get_project_file(project: Project) -> Path | None:
    return (project.directory / project.file_name).resolve() if project.file_name else None


def read_other_project(path: Path) -> Project | None:
    """Return the project at `path` or None. Unlike `load_project`, this keeps the S3 settings."""
    with suppress(InputError):
        return Project(parse_table(Settings, read_toml(path, "project")), path.parent, path.name)
    return None


def _read_identity(root: Path) -> Identity | None:
    return msgspec.convert(try_read_json(root / _IDENTITY_FILE), Identity | None)


def _get_identity(project: Project) -> Identity:
    from corpick.io.discovery.files import resolve_entries

    path, memory = get_project_file(project), _get_memory(project)
    files = [str(path)] if path else []
    if path and is_local(project.store):
        files.insert(0, os.path.relpath(path, project.store))
    digests = []
    with suppress(InputError):  # readers do not need the memory to exist
        corpora = resolve_entries([memory], project.directory, project.is_target_first)
        data_files = (file for corpus in corpora for file in corpus.list_data_files())
        digests = sorted(map(compute_file_digest, data_files))
    paths = [str(project.resolve_path(name)) for name in memory.path]
    return Identity(files, project.languages, list(memory.path), paths, digests)


def _get_memory(project: Project) -> Entry:
    return project.settings.domain.train or project.settings.domain.mono or Entry()


def _list_recorded_files(root: Path, recorded: Identity) -> list[Path]:
    base_directory = root if is_local(root) else Path(os.sep)
    return [Path(os.path.normpath(base_directory / name)) for name in recorded.files]


def _has_recorded_file(project: Project, recorded: Identity) -> bool:
    return get_project_file(project) in _list_recorded_files(project.store, recorded)


def _find_owner(project: Project, recorded: Identity) -> str | None:
    """Return the recorded project file, if it still exists and names the store."""
    for path in _list_recorded_files(project.store, recorded):
        if (candidate := read_other_project(path)) and candidate.store == project.store:
            return str(path)
    return None


def _has_same_memory(identity: Identity, recorded: Identity, owner: str | None) -> bool:
    if owner:
        digests = recorded.memory_digests
        return identity.memory_paths == recorded.memory_paths or identity.memory_digests == digests
    keys = {*identity.memory_names, *identity.memory_paths, *identity.memory_digests}
    recorded_keys = {*recorded.memory_names, *recorded.memory_paths, *recorded.memory_digests}
    return bool(keys & recorded_keys)


def _find_unrecorded_owner(project: Project) -> str | None:
    """Return a sibling project file that matches the published run, if `project` does not."""
    if not (publish_record := read_manifest(project.store).stages.get("publish")):
        return None
    settings = publish_record.result["summary"]["settings"]
    memory = settings["domain"]["train"] or settings["domain"]["mono"]
    expected_key = (settings["source"], settings["target"]), tuple(memory["path"])

    def get_key(candidate: Project) -> object:
        return candidate.languages, _get_memory(candidate).path

    if get_key(project) == expected_key:
        return None
    for path in sorted(project.directory.glob("*.toml")):
        sibling = read_other_project(path) if path.name != project.file_name else None
        if sibling and sibling.store == project.store and get_key(sibling) == expected_key:
            return str(path)
    return None
