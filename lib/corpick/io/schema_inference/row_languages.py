"""Rows that state their own languages, which select the rows and determine their direction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.io.rows import PAIR_SCHEMA, PairRecord, pick_first_reason
from corpick.native.strings import from_numbers, to_numbers
from corpick.text import language_names
from corpick.text.language_names import LanguageMatcher, OtherLanguagesError, parse_language_label

type LanguageColumnKind = Literal["both", "source", "target", "pair", "either"]

_MAX_LISTED_LANGUAGES = 10
_MAX_TAG_LENGTH = 60
_UNCHANGED, _SWAPPED, _OTHER_LANGUAGE = range(3)


@dataclass(frozen=True)
class LanguageColumns:
    """The columns that contain a row's languages. Unless `kind` is `both`, the two are the same."""

    indices: tuple[int, int]
    kind: LanguageColumnKind = "both"
    """`pair` is a cell like `en-de`. `either` is one language, which may be that of either side."""
    is_reversed: bool = False
    """Whether the column that is read as the source is the row's own target."""


class RowLanguageFilter:
    """Keeps, swaps or rejects each row by its language tags. A cell that is no tag is ignored."""

    def __init__(self, path: str, languages: tuple[str, str]) -> None:
        self._path, self._languages, self._has_match = path, languages, False
        self._other_languages: set[str] = set()

    def orient_record(
        self, record: PairRecord, columns: LanguageColumns | None, tags: Sequence[str]
    ) -> PairRecord:
        """Return `record` unchanged, swapped or rejected. `tags` are its values in `columns`."""
        if columns is None and self._has_match:
            return record
        if record.reason or not (record.source + record.target).strip():
            return record
        self._has_match |= columns is None
        orientation = self._classify_row(columns, *tags) if columns else _UNCHANGED
        if orientation == _SWAPPED:
            return record._replace(source=record.target, target=record.source)
        return record if orientation == _UNCHANGED else record._replace(reason="other_language")

    def orient_batch(
        self, batch: pa.RecordBatch, columns: LanguageColumns | None, tags: Sequence[pa.Array]
    ) -> pa.RecordBatch:
        """As `orient_record`, for a batch of `PAIR_SCHEMA`. `tags` are two arrays without nulls."""
        if columns is None:
            self._has_match = True
            return batch
        column_a, column_b = map(pc.dictionary_encode, tags)
        tags_a, tags_b = (column_a.dictionary.to_pylist(), column_b.dictionary.to_pylist())
        keys = to_numbers(column_a.indices).astype(np.int64) * len(tags_b)
        keys += to_numbers(column_b.indices)
        is_usable = to_numbers(pc.is_null(batch["reason"]).cast(pa.int8())).astype(bool)
        distinct_keys, inverse = np.unique(keys[is_usable], return_inverse=True)
        indices = (divmod(key, len(tags_b)) for key in distinct_keys.tolist())
        by_key = [
            self._classify_row(columns, tags_a[index_a], tags_b[index_b])
            for index_a, index_b in indices
        ]
        orientations = np.full(len(batch), _UNCHANGED)
        orientations[is_usable] = np.array(by_key)[inverse]
        is_swapped = from_numbers((orientations == _SWAPPED).astype(np.int64)).cast(pa.bool_())
        line, source, target, reason = batch.columns
        sides = pc.if_else(is_swapped, target, source), pc.if_else(is_swapped, source, target)
        other_language = pick_first_reason(other_language=orientations == _OTHER_LANGUAGE)
        return pa.record_batch([line, *sides, pc.coalesce(reason, other_language)], PAIR_SCHEMA)

    def require_match(self) -> None:
        """Raise `OtherLanguagesError` if every row so far was in other languages."""
        if self._other_languages and not self._has_match:
            raise OtherLanguagesError(
                f"{self._path}: nothing here is in {' and '.join(filter(None, self._languages))}. "
                f"Its rows state {', '.join(sorted(self._other_languages))}. Check the `source` "
                "and `target` settings."
            )

    def _classify_row(self, columns: LanguageColumns, tag_a: str, tag_b: str) -> int:
        tags = tag_a[:_MAX_TAG_LENGTH], tag_b[:_MAX_TAG_LENGTH]
        orientation = _get_orientation(tags, columns, self._languages)
        self._has_match |= orientation != _OTHER_LANGUAGE
        if orientation == _OTHER_LANGUAGE and len(self._other_languages) < _MAX_LISTED_LANGUAGES:
            self._other_languages.add(f"{tag_a} to {tag_b}" if columns.kind == "both" else tag_a)
        return orientation


def is_language_cell(cell: str) -> bool:
    return bool(parse_language_label(cell) or _parse_language_pair(cell))


@lru_cache(4096)
def _get_orientation(
    cells: tuple[str, str], columns: LanguageColumns, languages: tuple[str, str]
) -> int:
    kind, matcher = columns.kind, LanguageMatcher("", languages)
    if kind == "pair" or (kind == "either" and _is_unambiguous_pair(cells[0])):
        kind, cells = "pair", _parse_language_pair(cells[0]) or ("", "")
    if kind == "either":
        is_other = parse_language_label(cells[0]) and matcher.match_tags(cells[:1]) == (None, None)
        return _OTHER_LANGUAGE if is_other else _UNCHANGED
    source, target = (cell if _is_language_tag(cell) else "" for cell in cells)
    tags = "" if kind == "target" else source, "" if kind == "source" else target
    tags = tags[::-1] if columns.is_reversed else tags
    matches = matcher.match_tags(tags)
    for orientation, order in (_UNCHANGED, (0, 1)), (_SWAPPED, (1, 0)):
        stated_sides = [side for side in (0, 1) if tags[order[side]] and languages[side]]
        if all(matches[side] == order[side] for side in stated_sides):
            return orientation if all(languages) or orientation == _UNCHANGED else _OTHER_LANGUAGE
    return _OTHER_LANGUAGE


def _is_language_tag(cell: str) -> bool:
    primary_subtag = cell.strip().partition("-")[0]
    return bool(parse_language_label(cell) or language_names.is_language_code(primary_subtag))


def _is_unambiguous_pair(cell: str) -> bool:
    """Return whether `cell` is a language pair, not a language and region such as `pt-br`."""
    is_likely = language_names.is_likely_language_pair(cell.strip().lower())
    return bool(_parse_language_pair(cell)) and (is_likely or not parse_language_label(cell))


def _parse_language_pair(cell: str) -> tuple[str, str] | None:
    """Return the two tags of a `cell` such as `en-de`, `en_US-de_DE` or `en > de`."""
    cell = cell[:_MAX_TAG_LENGTH].strip()
    patterns = r" *(?:-*>|→|[|/,:]| - ) *", "-", "[_2]"
    separators = (match for pattern in patterns for match in re.finditer(pattern, cell))
    halves = ((cell[: match.start()], cell[match.end() :]) for match in separators)
    return next((pair for pair in halves if all(map(parse_language_label, pair))), None)
