"""Pairs the files of two-file text by name, in a directory, an archive or a glob's matches."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from corpick.errors import InputError
from corpick.io.discovery.formats import PO, SGML, TEXT, get_side_format, parse_file_name
from corpick.io.filesystem.paths import parse_path
from corpick.io.parsing.po_parser import SAMPLE_ENTRIES, has_keyed_msgids, iter_messages
from corpick.text.language_names import get_language_code, is_language_code, is_language_pair

SIDE_INDEX_BY_ROLE = {"src": 0, "source": 0, "tgt": 1, "trg": 1, "target": 1, "ref": 1}

_OPUS_METADATA = re.compile(r"(.+\.\w+-\w+)\.(?:ids|scores|xml)")
"""The files in which OPUS records the origin of each line of two-file text."""
_LABEL_PATTERNS = (
    re.compile(r"(?P<stem>.*?)(?:[-_.](?:src|ref))?\.(?P<label>[^.]+)"),
    re.compile(r"(?:(?P<stem>.*)[-_])?(?P<label>[a-z]{2,3}[-_](?:[A-Z]{2}|[A-Z][a-z]{3}))"),
    re.compile(r"(?:(?P<stem>.*)[-_])?(?P<label>[^-_]+)"),
    re.compile(r"(?P<label>[^.]+)\.(?P<stem>dev|devtest|test|train|valid)"),  # as FLORES has them
)


def group_parallel_files(paths: Iterable[str]) -> list[tuple[str, ...]]:
    """Group `paths` by corpus: one path, or paths whose names differ only in language."""
    groups: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    corpora, remaining_paths = _group_keyed_catalogues(sorted(set(paths)))
    for path in remaining_paths:
        stem, label = split_side_label(path)
        format_name = get_side_format(parse_file_name(path).format).name if label else ""
        file = parse_path(path)
        groups[str(file.parent), stem if label else file.name, format_name].append(path)
    _pair_low_resource_files(groups)
    for (directory, name, format_name), group in groups.items():
        metadata = None if format_name else _OPUS_METADATA.fullmatch(name)
        if metadata and len(groups.get((directory, metadata[1], TEXT.name), ())) > 1:
            continue
        labels = set(map(get_side_label, group))
        role_count = sum(label.lower() in SIDE_INDEX_BY_ROLE for label in labels)
        if 1 < len(labels) < len(group) or 1 < role_count < len(labels) - 1:
            raise InputError(
                f"{', '.join(group)} cannot be paired by name, as a language has several files. "
                "Keep one, or list the pair on its own."
            )
        corpora += [tuple(group)] if len(labels) > 1 else [(path,) for path in group]
    return corpora


def _pair_low_resource_files(groups: dict[tuple[str, str, str], list[str]]) -> None:
    """Merge `groups` in place: `a.ast` is Asturian only if it has an unpaired sibling `a.en`."""
    for (directory, name, format_name), group in list(groups.items()):
        file_name, label = parse_file_name(name), "" if format_name else get_side_label(group[0])
        if file_name.format == TEXT and is_language_code(label) and label not in ("ids", "log"):
            siblings = groups.get((directory, Path(file_name.stem).stem, TEXT.name), [])
            if sum(bool(split_side_label(path)[1]) for path in siblings) == 1:
                siblings += groups.pop((directory, name, format_name))


def _group_keyed_catalogues(paths: list[str]) -> tuple[list[tuple[str, ...]], list[str]]:
    """Return the groups of PO files in `paths` that share msgid keys, and the remaining paths."""
    groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for path in paths:
        if parse_file_name(path).format == PO and (label := get_side_label(path)):
            prefix, _, suffix = path.rpartition(label)
            groups[prefix, suffix].append(path)
    candidates = [tuple(group) for group in groups.values() if len(group) > 1]
    keyed_groups = list(filter(_has_keyed_msgids, candidates))
    return keyed_groups, sorted(set(paths).difference(*keyed_groups))


def _has_keyed_msgids(paths: tuple[str, ...]) -> bool:
    with suppress(InputError):  # reading the file will report the error
        samples = (islice(iter_messages(path, "latin-1"), SAMPLE_ENTRIES) for path in paths[:2])
        return any(map(has_keyed_msgids, samples))
    return False


def get_side_label(path: str) -> str:
    """Return the language or role that names `path` as a side. A PO file's may be its directory."""
    name = parse_file_name(path)
    if name.format != PO:
        return split_side_label(path)[1] or Path(name.stem_with_languages).suffix[1:]
    parent_name = Path(path.replace("/LC_MESSAGES/", "/")).parent.name
    label = _split_label(name.stem_with_languages)[1]
    return label or (parent_name if get_language_code(parent_name) else "")


def split_side_label(path: str) -> tuple[str, str]:
    """Split the name of `path` (`a.en`, `a_en.txt`, `a.src`) into its stem and label, if any."""
    name = parse_file_name(path)
    if name.format != get_side_format(name.format):
        return (name.stem, "") if name.language else (name.stem, "ts")
    if name.format in (TEXT, SGML) and not re.search(r"\.(tsv|tab)(\.\w+)?$", path.lower()):
        stem, label = _split_label(name.stem_with_languages)
        return (stem, label) if label else (name.stem, "")
    return name.stem, ""


def _split_label(name: str) -> tuple[str, str]:
    for match in filter(None, (pattern.fullmatch(name) for pattern in _LABEL_PATTERNS)):
        label = match["label"]
        if is_language_pair(label):
            break
        if label.lower() in SIDE_INDEX_BY_ROLE or get_language_code(label):
            return match["stem"] or "", label
    return name, ""
