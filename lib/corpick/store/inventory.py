"""The inventory: the record of the files that corpick has written in a store.

A path is recorded before its file is written, so the files of a killed run are recorded too. Only
recorded files are overwritten or deleted. Each addition is a new segment in `manifest/`, so
writers need no lease. Opening a model imports this module, so it imports no table library.
"""

import re
import uuid
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from corpick.errors import InputError
from corpick.io.filesystem.paths import get_draft_prefix, is_local, list_file_sizes, write_atomic
from corpick.store.checksums import dump_json, try_read_json

DELTA_LOG = "_delta_log"
"""Recorded as a directory, since delta-rs names its files. It is never deleted."""
_SEGMENT = re.compile(r"[0-9a-f]{32}\.inventory")
_DRAFT = re.compile(r"(\..+\.)[0-9a-f]{32}\.draft")

type Entries = dict[str, str]
"""Keys are paths relative to the store. The value is a token if the key is a template, else ""."""


class Inventory:
    def __init__(self, root: Path) -> None:
        self.root, self._directory = root, root / "manifest"
        self._cached_entries: Entries | None = None
        self._segments: list[Path] = []
        self._is_saved = False

    def exists(self) -> bool:
        return bool(self._list_segments())

    def owns(self, path: Path) -> bool:
        """Whether `path` is recorded, or matches a recorded template."""
        key = self._get_key(path)
        return key in self._entries or any(
            fnmatchcase(key, template.format(token))
            for template, token in self._entries.items()
            if token and self.root / template.rpartition("/")[0] == path.parent
        )

    def has_file(self, path: Path) -> bool:
        return self.owns(path) and path.exists()

    def claim(self, path: Path) -> Path:
        """Record `path`, and return it for writing."""
        self.claim_all([path])
        return path

    def claim_all(self, paths: Iterable[Path]) -> None:
        """Record `paths`. Raises InputError if one is a file that corpick did not write."""
        new_paths = [path for path in paths if self._get_key(path) not in self._entries]
        if existing_paths := [path for path in new_paths if not self.owns(path) and path.exists()]:
            self._load_entries()
            # A restored backup can contain files that are missing from the inventory.
            adoptable_paths = self._find_adoptable_files()
            for path in existing_paths:
                if not self.owns(path) and path not in adoptable_paths:
                    raise InputError(
                        f"corpick needs to write {path}, which exists and is not a file that "
                        "corpick wrote. Move it out of the store, and rerun the command."
                    )
        if new_paths:
            self._add_entries({self._get_key(path): "" for path in new_paths})

    def reserve_names(self, directory: Path, template: str) -> str:
        """Record the names that executors choose in `directory`, and return their random token.

        `template` is a glob pattern with `{}` in place of the token.
        """
        key = self._get_key(directory / template)
        if key not in self._entries:
            self._add_entries({key: uuid.uuid4().hex[:8]})
        if is_local(directory):
            directory.mkdir(parents=True, exist_ok=True)
        return self._entries[key]

    def write_json(self, path: Path, value: object) -> None:
        """Claim `path`, and write `value` to it as JSON with a checksum."""
        write_atomic(self.claim(path), dump_json(value))

    def list_files(self, directory: Path) -> set[Path]:
        """Return the recorded paths under `directory`, existing or not, and their drafts."""
        paths, list_names = set[Path](), cache(list_file_sizes)
        for key, token in self._load_entries().items():
            path = self.root / key
            if path.name == DELTA_LOG or directory not in path.parents:
                continue
            names = list_names(path.parent)
            if token:
                matches = [name for name in names if fnmatchcase(name, path.name.format(token))]
            else:
                matches = [path.name, *(name for name in names if is_draft_of(name, path.name))]
            paths.update(path.parent / name for name in matches)
        return paths

    def remove_files(self, paths: Iterable[Path]) -> list[Path]:
        """Delete `paths`, which are recorded, and any directories that become empty.

        Returns the paths that could not be deleted, which stay recorded.
        """
        removed_paths, failed_paths = set[Path](), list[Path]()
        for path in paths:
            try:
                with suppress(NotADirectoryError):
                    path.unlink(missing_ok=True)
                removed_paths.add(path)
            except PermissionError, IsADirectoryError:
                failed_paths.append(path)
        self._remove_empty_parents(removed_paths)
        if keys := set(map(self._get_key, removed_paths)) & self._entries.keys():
            self._merge_segments(keys)
        return failed_paths

    def remove_under(self, directory: Path) -> list[Path]:
        """As `remove_files`, for all recorded files under `directory`, unless it is a symlink."""
        paths = self.list_files(directory)
        if is_local(directory) and directory.is_symlink():
            return [path for path in paths if path.exists()]
        return self.remove_files(paths)

    def compact(self) -> None:
        """Merge the segments, and drop the templates of directories that no longer exist."""
        templates = (key for key, token in self._load_entries().items() if token)
        obsolete_keys = {key for key in templates if not (self.root / key).parent.exists()}
        if len(self._segments) > 1 or not self._is_saved or obsolete_keys:
            self._merge_segments({key for key in obsolete_keys if not key.startswith("tables/")})

    def discard(self) -> None:
        """Delete all recorded files, and then the inventory if the store is otherwise empty."""
        self.remove_under(self.root)
        self._remove_empty_parents({self.root / key for key in self._load_entries()})
        if [path.name for path in self.root.iterdir()] == ["manifest"]:
            self.remove_files(self._segments)

    @property
    def _entries(self) -> Entries:
        return self._load_entries() if self._cached_entries is None else self._cached_entries

    def _get_key(self, path: Path) -> str:
        return str(path.relative_to(self.root))

    def _list_segments(self) -> list[Path]:
        names = filter(_SEGMENT.fullmatch, list_file_sizes(self._directory))
        return [self._directory / name for name in names]

    def _load_entries(self) -> Entries:
        while True:
            self._segments = self._list_segments()
            segments = [try_read_json(path) for path in self._segments]
            # A segment that another writer has just merged is not damaged.
            if None not in segments or set(self._list_segments()) == set(self._segments):
                break
        self._is_saved = bool(segments) and None not in segments
        entries = {key: token for segment in segments if segment for key, token in segment.items()}
        if not self._is_saved:
            entries |= {self._get_key(path): "" for path in self._find_adoptable_files()}
        self._cached_entries = entries
        return entries

    def _find_adoptable_files(self) -> set[Path]:
        from corpick.store.maintenance.adoption import find_adoptable_files

        return find_adoptable_files(self.root)

    def _add_entries(self, entries: Entries) -> None:
        if not self._is_saved:
            self._merge_segments()
        self._write_segment(entries)
        self._entries.update(entries)

    def _merge_segments(self, dropped_keys: Iterable[str] = ()) -> None:
        """Merge all segments, omitting `dropped_keys`. Writing before deleting is crash-safe."""
        entries = self._load_entries()
        for key in dropped_keys:
            entries.pop(key, None)
        merged_path = self._write_segment(entries)
        for path in self._segments:
            path.unlink(missing_ok=True)
        self._segments, self._is_saved = [merged_path], True

    def _write_segment(self, entries: Entries) -> Path:
        path = self._directory / f"{uuid.uuid4().hex}.inventory"
        write_atomic(path, dump_json(entries))
        return path

    def _remove_empty_parents(self, paths: set[Path]) -> None:
        parents = {parent for path in paths for parent in path.parents}
        for directory in sorted(parents, key=str, reverse=True):
            if self.root in directory.parents:
                with suppress(OSError):
                    directory.rmdir()


def is_draft_of(name: str, target_name: str) -> bool:
    """Whether `name` is a temporary file of `open_atomic` for a file named `target_name`."""
    match = _DRAFT.fullmatch(name)
    return match is not None and match[1] == get_draft_prefix(target_name)
