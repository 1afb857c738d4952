"""Resolves the corpus entries of a project file to files, each with a unique corpus name."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from corpick.errors import InputError
from corpick.io.archives import ARCHIVE_EXTENSION, split_archive_path
from corpick.io.compression import wrap_read_errors
from corpick.io.discovery import directories, traversal
from corpick.io.discovery.delta_log import read_delta_log
from corpick.io.discovery.formats import PARQUET, FileFormat, get_side_format, parse_file_name
from corpick.io.discovery.listing import expand_archive, expand_glob
from corpick.io.entry import Columns, Entry, Quotes
from corpick.io.filesystem.paths import parse_path
from corpick.text.language_names import get_language_code, is_language_pair


@dataclass(frozen=True)
class CorpusFile:
    paths: tuple[str, ...]
    """Absolute paths, as `a.zip/member` in an archive. Two-file text has the source first."""
    name: str
    encoding: str
    columns: Columns | None
    """The source's column and the target's, by name or counted from 1."""
    licence: str | None = None
    paired_by_name: bool = False
    """Whether files were paired by name. `paths` then has one for each language, in any order."""
    in_catalogue: bool = False
    """Whether the corpus is a table of Spark's catalogue. `paths` is then the table's name."""
    drafts: bool = False
    placeholders: bool = False
    quotes: Quotes | None = None
    optional: bool = False
    """Whether it is one of several corpora in an archive, and so skipped if in other languages."""
    backwards: bool = False
    """Whether the target comes first, unless the file names its languages."""
    keep: tuple[str, ...] = ()
    corpus_column: str | None = None
    licence_column: str | None = None
    rank_column: str | None = None
    """The column that `rank.method` names."""

    @cached_property
    def extra_columns(self) -> tuple[str, ...]:
        """The names of all the columns to read beside the two sides."""
        names = (*self.keep, self.corpus_column, self.licence_column, self.rank_column)
        return tuple({name.lower(): name for name in names if name}.values())

    def with_extra_columns(self, *names: str) -> CorpusFile:
        """Return a copy whose extra columns are exactly `names`."""
        return replace(self, keep=names, corpus_column=None, licence_column=None, rank_column=None)

    def needs_spark(self) -> bool:
        """Return whether this is a catalogue table, or uses deletion vectors or column mapping."""
        log = None if self.in_catalogue else read_delta_log(parse_path(self.paths[0]))
        return self.in_catalogue or bool(log and log.overlay)

    def read_table_state(self) -> object:
        """Return the Delta log state that affects the rows, or None if there is no Delta log."""
        log = None if self.in_catalogue else read_delta_log(parse_path(self.paths[0]))
        if not log or log.overlay:
            return log and log.overlay
        return str(log.schema), [log.files[path] for path in sorted(log.files, key=str)]

    def get_format(self) -> FileFormat:
        if self.in_catalogue or self._is_table_directory():
            return PARQUET
        file_format = parse_file_name(self.paths[0]).format
        return get_side_format(file_format) if len(self.paths) > 1 else file_format

    def list_data_files(self) -> list[Path]:
        """Return the files that determine the rows, such as live part files or an archive."""
        if self.in_catalogue:
            return []
        if self._is_table_directory():
            return traversal.list_part_files(parse_path(self.paths[0]))
        return list(dict.fromkeys(parse_path(split_archive_path(path)[0]) for path in self.paths))

    def _is_table_directory(self) -> bool:
        """Return whether `paths` is one directory, which `find_data` returns only for a table."""
        with wrap_read_errors(self.paths[0]):
            return len(self.paths) == 1 and parse_path(self.paths[0]).is_dir()


def resolve_entries(
    entries: Sequence[Entry], base_directory: Path, target_first: bool = False
) -> list[CorpusFile]:
    """Return each corpus of `entries` once, sorted by name. Paths are relative to `base_directory`.

    If `target_first`, the target is the first side of a file that declares no languages.
    """
    base_directory = base_directory.absolute()
    listings: dict[object, list[CorpusFile]] = defaultdict(list)
    for entry in entries:
        _validate_columns(entry)
        template = _copy_options(entry)
        if entry.table:
            listings[entry.table].append(replace(template, paths=(entry.table,), in_catalogue=True))
            continue
        for paths in _find_corpus_paths(entry, base_directory):
            file = replace(template, paths=paths, paired_by_name=len(paths) > len(entry.path))
            listings[frozenset(parse_path(path).resolve() for path in paths)].append(file)
    files = list(map(_merge_duplicates, listings.values()))
    archives = [split_archive_path(file.paths[0]) for file in files]
    corpus_counts = Counter(archive for archive, _ in archives)
    for index, (archive, member) in enumerate(archives):
        optional = bool(member) and corpus_counts[archive] > 1
        is_reversed = target_first and not files[index].columns
        files[index] = replace(files[index], optional=optional, backwards=is_reversed)
    return sorted(_assign_unique_names(files, base_directory), key=lambda file: file.name)


def _copy_options(entry: Entry) -> CorpusFile:
    """Return the options of `entry`. `licence_column` defaults to `licence` if `keep` lists it."""
    options = {key: value for key, value in vars(entry).items() if key not in ("path", "table")}
    kept_licence = next((name for name in entry.keep if name.lower() == "licence"), None)
    options |= {"name": entry.name or "", "licence_column": entry.licence_column or kept_licence}
    return CorpusFile((), **options)


def _validate_columns(entry: Entry) -> None:
    location = " and ".join(entry.path)
    if entry.columns and len(entry.path) == 2:
        raise InputError(f"{location}: two-file text has no `columns`. Give the source file first.")
    if not entry.has_valid_columns():
        raise InputError(
            f"{location}: `columns` must be two different names, or numbers counted from 1."
        )


def _find_corpus_paths(entry: Entry, base: Path) -> list[tuple[str, ...]]:
    sides = [_expand_glob(pattern, base) for pattern in entry.path]
    if len(sides) == 2:
        matches = _pair_side_files(entry, sides)
    else:
        files = (file for path in traversal.find_data(sides[0]) for file in expand_archive(path))
        matches = directories.group_parallel_files(files)
    if not matches:
        raise InputError(f"{entry.path[0]} holds no corpus. Add one there, or remove the entry.")
    for path in (path for paths in matches for path in paths):
        if path.encode(errors="replace").decode() != path:
            raise InputError(f"{path!a}: a file's name must be UTF-8. Rename it.")
    return matches


def _pair_side_files(entry: Entry, sides: list[list[Path]]) -> list[tuple[str, ...]]:
    sides = [sorted(side, key=_get_pairing_key) for side in sides]
    keys = [[_get_pairing_key(path) for path in side] for side in sides]
    if max(map(len, sides)) > 1 and keys[0] != keys[-1]:
        raise InputError(
            f"The files that match {' and '.join(entry.path)} do not pair up by name. "
            "List each pair of files on its own."
        )
    matches = [tuple(map(str, paths)) for paths in zip(*sides, strict=True)]
    if any(len(set(paths)) < len(paths) for paths in matches):
        raise InputError(f"{entry.path[0]} is given as both the source and the target file.")
    return matches


def _get_pairing_key(path: Path) -> tuple[str, str]:
    return str(path.parent), directories.split_side_label(str(path))[0]


def _expand_glob(pattern: str, base: Path) -> list[Path]:
    """Return the matches of `pattern` under `base`. A trailing slash matches only directories."""
    expanded = os.path.expanduser(pattern)  # noqa: PTH111 (Path's raises on "~draft.tsv")
    path = parse_path(pattern) if "://" in pattern else base / expanded
    matches = [match for match in expand_glob(path) if not pattern.endswith("/") or match.is_dir()]
    if matches:
        return matches
    raise InputError(f"No file matches {path}. Check the path; a relative one starts from {base}.")


def _merge_duplicates(files: list[CorpusFile]) -> CorpusFile:
    """Return the one of `files`, all with the same paths, that has non-default options, if any."""

    def get_options(file: CorpusFile) -> CorpusFile:
        return replace(file, paths=(), paired_by_name=False, in_catalogue=False)

    files = sorted(files, key=lambda file: (file.paired_by_name, file.paths))
    customised_files = [file for file in files if get_options(file) != _copy_options(Entry())]
    sources = {parse_path(file.paths[0]).resolve() for file in files if not file.paired_by_name}
    if len(set(map(get_options, customised_files))) > 1 or len(sources) > 1:
        raise InputError(
            f"{files[0].paths[0]} is listed more than once, with different settings. Keep one."
        )
    return (customised_files or files)[0]


def _assign_unique_names(files: list[CorpusFile], base: Path) -> Iterator[CorpusFile]:
    """Name `files` uniquely, lengthening generated names before configured ones on a collision."""
    candidates = [_list_candidate_names(file, base) for file in files]
    while True:
        counts = Counter(names[0] for names in candidates)
        collisions = [names for names in candidates if counts[names[0]] > 1 and len(names) > 1]
        if not collisions:
            break
        for names in collisions:
            del names[0]
    return (replace(file, name=names[0]) for file, names in zip(files, candidates, strict=True))


def _list_candidate_names(file: CorpusFile, base: Path) -> list[str]:
    def get_relative_path(path: str) -> str:
        return path if "://" in path else os.path.relpath(path, base)

    if file.in_catalogue:
        table = file.paths[0]
        stem = re.findall(r"`(?:[^`]|``)*`|[^.`]+|^", table)[-1].strip("`")
        names = [file.name, file.name, f"{file.name}/{stem}"] if file.name else [stem or table]
        return [*names, table, f"table:{table}"]
    stem, full_name = _get_common_stem(file), "+".join(map(get_relative_path, file.paths))
    archive, member = split_archive_path(file.paths[0])
    if member and not file.optional:  # the archive's only corpus
        archive_stem = parse_file_name(ARCHIVE_EXTENSION.sub("", parse_path(archive).name)).stem
        if not is_language_pair(archive_stem):  # OPUS calls every download de-en.txt.zip
            stem = archive_stem
    if file.name:
        return [file.name, file.name, f"{file.name}/{stem}", full_name]
    directory = get_relative_path(str(parse_path(file.paths[0]).parent))
    return [stem, f"{directory}/{stem}".removeprefix("./"), full_name]


def _get_common_stem(file: CorpusFile) -> str:
    first_stem, last_stem = (parse_file_name(file.paths[index]).stem for index in (0, -1))
    if first_stem == last_stem:
        return first_stem
    if first_stem == Path(last_stem).stem or last_stem == Path(first_stem).stem:  # a.en and a.ast
        return min(first_stem, last_stem)
    if Path(first_stem).stem == Path(last_stem).stem:  # train.src and train.tgt
        return Path(first_stem).stem
    if get_language_code(first_stem) and get_language_code(last_stem):  # a/en.txt and a/de.txt
        return parse_path(file.paths[0]).parent.name
    stem, other_stem = (directories.split_side_label(file.paths[index])[0] for index in (0, -1))
    return stem if stem and stem == other_stem else first_stem
