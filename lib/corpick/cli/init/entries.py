"""Building the minimal list of entries that match exactly the usable corpora.

Directories and globs are preferred to file names, because they also cover files added later.
"""

import glob
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from corpick.cli.init.file_discovery import CorpusInventory, find_matches
from corpick.cli.init.samples import Languages
from corpick.errors import InputError
from corpick.io.compression import is_compressed
from corpick.io.discovery.files import CorpusFile, resolve_entries
from corpick.io.entry import Entry
from corpick.io.filesystem.paths import is_local, parse_path
from corpick.io.reading import order_side_files


@dataclass(frozen=True)
class EntryBuilder:
    directory: Path
    """The directory of the project file."""
    outputs: tuple[Path, ...]
    """The paths that corpick will write. No entry may include these paths."""
    absolute_prefixes: tuple[str, ...]
    """Arguments given as absolute paths. They stay absolute unless they are in `directory`."""
    side_order: Languages
    """The order in which an entry lists two-file text."""

    def build_entries(
        self, corpora: CorpusInventory, roots: list[str], min_uniform_count: int
    ) -> list[Entry]:
        """Return the entries for `corpora`, which were found at the command's arguments `roots`.

        A pattern gets options only if at least `min_uniform_count` corpora match it and all
        need the same. Otherwise each corpus gets its own entry, and later files inherit nothing.
        """
        profiles = {paths: group[0] for paths, group in corpora.groups.items()}
        paths_by_id = {
            _get_corpus_id(profile.file): paths
            for paths, group in corpora.groups.items()
            for profile in group
        }
        worklist, entries = set(profiles), []
        inherited_options: dict[tuple[str, ...], Entry] = {}
        for pattern in self._iter_patterns(roots, worklist):
            matches = {
                paths_by_id.get(corpus_id, ()) for corpus_id in self._resolve_corpus_ids(pattern)
            }
            if not matches or not matches <= worklist or self._includes_output(pattern):
                continue
            options = {profiles[paths].options for paths in matches}
            is_uniform = len(matches) >= min_uniform_count and len(options) == 1
            template = options.pop() if is_uniform else Entry()
            # An additional entry cannot override reversed files, or files in 3 or more languages.
            has_reversed = any(profiles[paths].explicit_paths for paths in matches)
            multilingual = [profiles[paths] for paths in matches if len(paths) > 2]
            if has_reversed or any(profile.options != template for profile in multilingual):
                continue
            entries.append(replace(template, path=(pattern,)))
            worklist -= matches
            inherited_options |= dict.fromkeys(matches, template)
        for paths, profile in profiles.items():
            if inherited_options.get(paths) != profile.options:
                if len(paths) > 1:
                    ordered_file = order_side_files(profile.file, self.side_order)
                    paths = profile.explicit_paths or ordered_file.paths
                entries.append(replace(profile.options, path=tuple(map(self.format_path, paths))))
        return entries

    def format_path(self, path: str) -> str:
        """Return `path` as written in the project file: relative to `directory` if possible."""
        relative_path = os.path.relpath(path, self.directory)
        is_outside = Path(relative_path).parts[:1] == ("..",)
        if not is_local(path) or (is_outside and path.startswith(self.absolute_prefixes)):
            return path
        return f"./{relative_path}" if relative_path.startswith("~") else relative_path

    def _includes_output(self, pattern: str) -> bool:
        if (path := self.directory / pattern).exists():
            return any(output.is_relative_to(path.resolve()) for output in self.outputs)
        prefix, wildcard, _ = pattern.partition("**")  # in fnmatch, * also matches a slash
        full_glob = os.path.normpath(Path(glob.escape(str(self.directory)), prefix + wildcard[:1]))
        return any(fnmatchcase(str(output), full_glob) for output in self.outputs)

    def _resolve_corpus_ids(self, pattern: str) -> list[frozenset[Path]]:
        try:
            return list(map(_get_corpus_id, resolve_entries([Entry((pattern,))], self.directory)))
        except InputError, RuntimeError:  # a symlink loop raises RuntimeError
            return []

    def _iter_patterns(self, roots: list[str], worklist: set[tuple[str, ...]]) -> Iterator[str]:
        """Yield the globs in `roots`, then each directory under them and its globs by extension.

        The caller removes each corpus that it covers from `worklist` during the iteration.
        """
        roots = list(filter(is_local, roots))
        yield from (self.format_path(root) for root in roots if not os.path.lexists(root))
        root_paths = {Path(match) for root in roots for match in find_matches(root)}
        groups = {Path(path): paths for paths in worklist for path in paths if is_local(path)}
        files_by_directory = defaultdict(list)
        for file in groups:
            for directory in file.parents:
                if not root_paths.isdisjoint([directory, *directory.parents]):
                    files_by_directory[directory].append(file)
        for directory, files in sorted(files_by_directory.items()):
            name = self.format_path(str(directory))
            if any(groups[file] in worklist for file in files):
                yield name
            files = [file for file in files if (str(file),) in worklist]
            extensions = {_get_extension(file) for file in files if file.parent == directory}
            prefix = "" if name == "." else f"{glob.escape(name)}/"
            yield from (f"{prefix}*{glob.escape(suffix)}" for suffix in sorted(extensions - {""}))


def _get_corpus_id(file: CorpusFile) -> frozenset[Path]:
    return frozenset(parse_path(path).resolve() for path in file.paths)


def _get_extension(file: Path) -> str:
    return "".join(file.suffixes[-2 if is_compressed(file.name) else -1 :])
