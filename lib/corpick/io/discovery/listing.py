"""Lists directories, archives and globs, local or remote, without the names that are not data."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from corpick.io.archives import is_archive, list_members
from corpick.io.compression import split_compression_suffix, wrap_read_errors
from corpick.io.discovery.directories import split_side_label
from corpick.io.discovery.formats import parse_file_name
from corpick.text.language_names import get_language_code, is_language_code

_NOT_DATA = re.compile(
    r"""
      \..*                                # hidden, such as .spark-staging-* and swap files
    | ~\$.* | .*~ | \#.*\# | .+\.\w+-e    # lock files and backups of Office, Emacs and sed
    | .+\.(bak|backup|bkp|orig|old|save)([-_.]?\d[-\d_.]*)?(\.(gz|bz2|xz|zst))?
    | .+\.(rej|sw[op]|lock|lck|te?mp|part|partial|filepart|crdownload|_COPYING_|inprogress)
    | _(temporary|SUCCESS|delta_log|(common_|spark_)?metadata|impala_insert_staging)
    | _(started_|committed_|_magic|(task_)?tmp\.).* | .*_\$folder\$
    | .+\.manifest\.json                   # written beside each export
    | __MACOSX | thumbs\.db | desktop\.ini | lost\+found | \$RECYCLE\.BIN | \#recycle | @eaDir
    | (readme|licen[cs]e|copying)(\.(md|rst|txt))?
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_WILDCARD = re.compile(r"[*?[]")


def select_data_names(
    names: Collection[str],
    in_table: bool = False,
    is_directory: Callable[[str], bool] = lambda name: False,
) -> list[str]:
    """Return those `names` of one directory's entries that may be data. Every listing uses this.

    `in_table` is for a Parquet table, whose writers start all their metadata with an underscore.
    """
    languages = defaultdict(set)
    for stem, _, suffix in (name.rpartition(".") for name in names):
        if stem and get_language_code(suffix):
            languages[stem].add(suffix)
    bare_names = {split_compression_suffix(name)[0] for name in names}

    def is_backup(name: str) -> bool:
        """Return whether `name` is a sibling corpus's name plus an unknown suffix: `own.tsv.1`."""
        name = split_compression_suffix(name)[0]
        stem, _, suffix = name.rpartition(".")
        siblings = bare_names.intersection(name[: dot.start()] for dot in re.finditer(r"\.", name))
        if not any(map(_has_corpus_suffix, siblings)) or _has_corpus_suffix(name):
            return False
        # `a.ast` beside `a.en` is Asturian, though only common languages count as a suffix.
        return not (languages[stem] - {"bak"} and is_language_code(suffix))

    def is_data(name: str) -> bool:
        stem, _, suffix = name.rpartition(".")
        if in_table and name.startswith("_") and "=" not in name:
            return False
        if suffix == "bak" and len(languages[stem]) > 1:  # Bashkir, as in a.bak beside a.eng
            return not _NOT_DATA.fullmatch(stem)
        return not _NOT_DATA.fullmatch(name) and (not is_backup(name) or is_directory(name))

    return sorted(filter(is_data, names))


def _has_corpus_suffix(name: str) -> bool:
    """Return whether `name` ends in the suffix of a format, a language or a side."""
    return "." in name and (parse_file_name(name).stem != name or bool(split_side_label(name)[1]))


def list_directory(directory: Path, in_table: bool = False) -> list[Path]:
    names = [child.name for child in directory.iterdir()]
    names = select_data_names(names, in_table, lambda name: (directory / name).is_dir())
    return [directory / name for name in names]


def expand_archive(path: Path) -> list[str]:
    """Return the data members of an archive, as `a.zip/member`, or any other `path` unchanged."""
    with wrap_read_errors(str(path)):
        if not (is_archive(path.name) and path.is_file()):
            return [str(path)]
        members = {name: PurePosixPath(name) for name in list_members(str(path))}
    children = defaultdict(set)
    for member in members.values():
        for entry in (member, *member.parents[:-1]):
            children[entry.parent].add(entry.name)

    def select_children(parent: PurePosixPath) -> set[str]:
        names = select_data_names(children[parent], False, lambda name: parent / name in children)
        return {"..", *names}

    data_names = {parent: select_children(parent) for parent in children}
    return [
        f"{path}/{name}"
        for name, member in members.items()
        if all(entry.name in data_names[entry.parent] for entry in (member, *member.parents[:-1]))
    ]


def expand_glob(path: Path) -> list[Path]:
    """Return `path` if it exists, whatever its name, and otherwise its matches as a glob."""
    if _exists(path):
        return [path]
    if not _WILDCARD.search(str(path)):
        return []
    root = next(parent for parent in path.parents if _is_literal(parent))
    return sorted(set(_match_components(root, path.relative_to(root).parts)), key=str)


def _exists(path: Path) -> bool:
    return os.path.lexists(str(path)) or path.exists()


def _is_literal(directory: Path) -> bool:
    is_root = directory == directory.parent
    return is_root or not _WILDCARD.search(str(directory)) or directory.is_dir()


def _match_components(
    path: Path, components: tuple[str, ...], ancestors: frozenset[Path] = frozenset()
) -> Iterator[Path]:
    """Yield the matches of `components` under `path`. `ancestors` detects `**` symlink cycles."""
    if not components:
        yield path
        return
    pattern, suffix_parts = components[0], components[1:]
    if not _WILDCARD.search(pattern):
        if _exists(path / pattern):
            yield from _match_components(path / pattern, suffix_parts)
    elif path.is_dir() and path.resolve() not in ancestors:
        if pattern == "**":
            yield from _match_components(path, suffix_parts or ("*",))
        for child in list_directory(path):
            if pattern == "**":
                yield from _match_components(child, components, ancestors | {path.resolve()})
            elif fnmatchcase(child.name, pattern):
                yield from _match_components(child, suffix_parts)
