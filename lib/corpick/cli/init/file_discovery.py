"""Finding the corpora that the user's arguments name. Unlike a run, this skips invalid files."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from corpick.cli.init.inspection import CorpusProfile
from corpick.errors import InputError
from corpick.io.archives import is_archive
from corpick.io.discovery.directories import group_parallel_files, split_side_label
from corpick.io.discovery.files import CorpusFile, resolve_entries
from corpick.io.discovery.listing import expand_glob
from corpick.io.discovery.traversal import find_data
from corpick.io.entry import Entry
from corpick.io.filesystem.paths import is_local
from corpick.store.manifest import list_manifest_numbers
from corpick.text.language_names import OtherLanguagesError

_TOTAL_SAMPLE_ROWS, _MIN_SAMPLE_ROWS = 100_000, 1_000
"""Rows to read from all corpora of an inventory together, and the minimum from each."""


@dataclass
class CorpusInventory:
    groups: dict[tuple[str, ...], list[CorpusProfile]] = field(default_factory=dict)
    """The usable corpora by the paths of their smallest entry. An archive may have several."""
    errors: dict[str, str] = field(default_factory=dict)
    """The error message of each skipped path."""
    is_monolingual: bool = False

    @property
    def profiles(self) -> list[CorpusProfile]:
        return [profile for group in self.groups.values() for profile in group]

    def inspect_files(self, inspect: Callable[[CorpusFile, int], CorpusProfile]) -> CorpusInventory:
        """Return a copy with each corpus profiled by `inspect(file, min_rows)` or in `errors`.

        As in a run, an archive member in other languages is skipped, and any other error in a
        member excludes the archive.
        """
        min_rows = max(_MIN_SAMPLE_ROWS, _TOTAL_SAMPLE_ROWS // max(1, len(self.profiles)))
        result = CorpusInventory(errors=dict(self.errors))
        for paths, group in self.groups.items():
            profiles, member_errors, fatal_errors = [], {}, []
            for file in (profile.file for profile in group):
                try:
                    profiles.append(inspect(file, min_rows))
                except InputError as error:
                    member_errors[file.paths[0]] = str(error)
                    if not (file.optional and isinstance(error, OtherLanguagesError)):
                        fatal_errors.append(str(error))
            if profiles and not fatal_errors:
                result.groups[paths] = profiles
                result.errors |= member_errors
            else:
                suffix = " The whole archive is excluded." if profiles else ""
                result.errors[paths[0]] = [*fatal_errors, *member_errors.values()][0] + suffix
        return result


def find_matches(pattern: str) -> list[str]:
    """Return the paths that match the absolute path or glob `pattern`. A URI is unchanged."""
    if matches := list(map(str, expand_glob(Path(pattern)))) if is_local(pattern) else [pattern]:
        return matches
    raise InputError(f"No file matches {pattern}. Check the path.")


def discover_corpora(patterns: Sequence[str], excluded: Sequence[str] = ()) -> CorpusInventory:
    """Return the unprofiled corpora that match the absolute `patterns` but not `excluded`."""
    groups: dict[tuple[str, ...], list[CorpusFile]] = {}
    errors, regular_paths = dict[str, str](), []
    matches = [match for pattern in patterns for match in find_matches(pattern)]
    local_paths = find_data(
        map(Path, filter(is_local, matches)),
        partial(_should_visit, {Path(path).resolve() for path in excluded}),
        lambda path, error: errors.update({str(path): str(error)}),
    )
    for path in (*map(str, local_paths), *(uri for uri in matches if not is_local(uri))):
        if is_local(path) and not is_archive(path):
            regular_paths.append(path)
            continue
        try:
            groups[path,] = resolve_entries([Entry((path,))], Path.cwd())
        except InputError as error:
            errors[path] = str(error)
    for paths in _pair_files(regular_paths, errors):
        groups[paths] = [CorpusFile(paths, "", "utf-8", None, paired_by_name=len(paths) > 1)]
    profiles = {paths: list(map(CorpusProfile, groups[paths])) for paths in sorted(groups)}
    return CorpusInventory(profiles, errors)


def _should_visit(visited_paths: set[Path], path: Path) -> bool:
    """Add the resolved `path` to `visited_paths`. Return False if it was already present."""
    path.stat()
    if path.resolve() in visited_paths:
        return False
    visited_paths.add(path.resolve())
    if str(path).encode(errors="replace").decode() != str(path):
        raise InputError(f"{path}: a file's name must be UTF-8. Rename it.")
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a pipe or a device, which a run could not read again.")
    if path.is_dir() and (list_manifest_numbers(path) or (path / "pyvenv.cfg").exists()):
        raise InputError(f"{path} is a corpick store or a Python environment.")
    return True


def _pair_files(paths: list[str], errors: dict[str, str]) -> list[tuple[str, ...]]:
    """Group `paths` by name. A pairing error is added to `errors`, and excludes only its stem."""
    paths_by_stem, valid_paths = defaultdict(list), []
    for path in paths:
        paths_by_stem[Path(path).parent, split_side_label(path)[0]].append(path)
    for group in paths_by_stem.values():
        try:
            group_parallel_files(group)
            valid_paths += group
        except InputError as error:
            errors[group[0]] = str(error)
    return group_parallel_files(valid_paths)
