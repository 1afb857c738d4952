"""Inferring a table's header and the columns of its two sides from its first rows."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

from corpick.errors import InputError
from corpick.io.discovery.formats import parse_name_languages
from corpick.io.entry import Columns
from corpick.io.schema_inference import contents, labels
from corpick.io.schema_inference.row_languages import LanguageColumns
from corpick.text.language_names import OtherLanguagesError, is_same_language

HEADER_SEARCH_ROWS = 10
"""A header may follow a title and empty rows, but is among this many first rows."""
SAMPLE_ROWS = 200
MAX_LISTED_NAMES = 20
MAX_MALFORMED_SHARE = 0.8
"""A file is refused if more than this share of its first rows are malformed."""


@dataclass(frozen=True)
class TableLayout:
    """Where a table has its two sides and its header. Indices count from 0."""

    sides: tuple[int, int]
    width: int
    """A row with text past this many columns is rejected: a stray separator has shifted it."""
    header_index: int | None = None
    language_columns: LanguageColumns | None = None


class TableSample:
    """The first `rows` of the table at `path`, with the entry's `columns` setting."""

    def __init__(
        self, path: str, columns: Columns | None, languages: tuple[str, str], rows: list[list[str]]
    ) -> None:
        self._path, self._columns, self._languages, self._rows = path, columns, languages, rows
        self._indices = [column - 1 for column in columns or () if isinstance(column, int)]
        self._names = [column for column in columns or () if isinstance(column, str)]

    def infer_layout(self) -> TableLayout:
        """Infer the layout from the `columns` setting, else a header, else the two text columns."""
        for index in self._list_header_candidates():
            if layout := self._infer_from_header(index):
                return layout
        if self._indices:
            return self._infer_from_indices((self._indices[0], self._indices[1]))
        if self._names:
            raise InputError(
                f"{self._path}: none of its first {HEADER_SEARCH_ROWS} rows is a header with the "
                f"`columns` {' and '.join(self._names)}. Check them, or give numbers."
            )
        if not all(self._languages):
            return TableLayout((0, 0), 1)
        for index, row in enumerate(self._rows[:HEADER_SEARCH_ROWS]):
            if labels.has_other_language(row, self._languages):
                raise OtherLanguagesError(self._format_header_error(index))
            if contents.count_filled_cells(row) > 1:  # A title has one cell.
                break
        return self._infer_from_contents()

    def has_header(self) -> bool:
        rows = (self._rows[index] for index in self._list_header_candidates())
        return any(self._match_columns(row, {}) for row in rows)

    def _list_header_candidates(self) -> list[int]:
        """Return candidate row indices. Without `_names`, skip rows after two of equal width."""
        counts = list(map(contents.count_filled_cells, self._rows[:HEADER_SEARCH_ROWS]))
        return [
            index
            for index, count in enumerate(counts)
            if self._names or count < 2 or counts[:index].count(count) < 2
        ]

    def _match_columns(self, row: list[str], kinds: labels.ColumnKinds) -> list[list[int]] | None:
        if not self._names:
            return labels.find_side_columns(row, self._languages, kinds)
        cells = list(map(labels.normalise_label, row))
        matches = [labels.find_indices(cells, labels.normalise_label(name)) for name in self._names]
        return matches if all(matches) else None

    def _infer_from_header(self, header_index: int) -> TableLayout | None:
        """Return the layout if the row at `header_index` is a header, or else None."""
        header, body = self._rows[header_index], self._rows[header_index + 1 :]

        def get_cells(index: int, rows: list[list[str]] = body) -> list[str]:
            return [row[index] for row in rows if index < len(row) and row[index].strip()]

        kinds = labels.classify_header(header, get_cells, partial(self._match_columns, header))
        matches = self._match_columns(header, kinds)
        if kinds and not matches:
            if not all(contents.is_language_column(get_cells(index)) for index in kinds):
                kinds, matches = {}, self._match_columns(header, {})  # These are text columns.
            elif {"source", "target"} <= set(kinds.values()) and (self._indices or not self._names):
                text_columns, _ = contents.classify_columns(body)
                matches = [text_columns[:1], text_columns[1:]]
        if not matches:
            return None
        sides = matches[0] + matches[1]
        other_rows = contents.filter_typical_rows(self._rows[:header_index] + body)
        cells = [cell for index in sides for cell in get_cells(index, other_rows)]
        if len(header) > 3 and cells and contents.is_language_column(cells):
            return None  # `en, yes, de, ja` is no header if other rows have codes there too.
        is_unambiguous = len(matches[0]) == len(matches[1]) == 1 and max(sides) < len(header)
        if not (self._indices or is_unambiguous):
            raise InputError(self._format_header_error(header_index))
        source, target = self._indices or sides
        tags = labels.find_language_columns(header, kinds, (source, target), self._languages)
        width = max(len(header), source + 1, target + 1)
        return TableLayout((source, target), width, header_index, tags)

    def _infer_from_indices(self, sides: tuple[int, int]) -> TableLayout:
        [(modal_width, _)] = Counter(map(len, self._rows)).most_common(1)
        width = max(modal_width, max(sides) + 1)
        text_columns, tag_indices = contents.classify_columns(self._rows)
        if sorted(sides) != text_columns or max(tag_indices, default=0) >= width:
            return TableLayout(sides, width)
        # A single column may be a label, such as the domain `it`, unless it matches `_languages`.
        rows = contents.filter_typical_rows(self._rows)
        tags = {tag for index in tag_indices for row in rows for tag in row[index].split("-")}
        matches = (is_same_language(tag, language) for tag in tags for language in self._languages)
        has_tags = len(tag_indices) == 2 or any(matches)
        return _build_headerless_layout(sides, width, tag_indices if has_tags else [])

    def _infer_from_contents(self) -> TableLayout:
        """Infer the two text columns among scores and URLs. The file name may set their order."""
        rows = contents.filter_typical_rows(self._rows)
        text_columns, tag_indices = contents.classify_columns(rows)
        wide_row_count = sum(bool("".join(row[2:]).strip()) for row in rows)
        if len(text_columns) != 2 or (text_columns == [0, 1] and 2 * wide_row_count <= len(rows)):
            return TableLayout((0, 1), 2)
        source, target = text_columns
        order = parse_name_languages(self._path) or self._languages
        is_reversed = all(map(is_same_language, order, self._languages[::-1], strict=True))
        if is_reversed and len(tag_indices) != 2 and not is_same_language(*self._languages):
            source, target = target, source
        return _build_headerless_layout((source, target), len(rows[0]), tag_indices)

    def _format_header_error(self, index: int) -> str:
        return (
            f"{self._path}:{index + 1}: the header ({', '.join(self._rows[index])}) does not give "
            f"one column to {' and one to '.join(filter(None, self._languages))}. Check the source "
            "and target languages, or choose with the `columns` setting (for peek, --columns)."
        )


def _build_headerless_layout(sides: tuple[int, int], width: int, indices: list[int]) -> TableLayout:
    """Return the layout for `sides` and `width`, with language codes at column `indices`."""
    is_reversed = sides[0] > sides[1]
    if len(indices) == 2:
        tags = LanguageColumns((indices[0], indices[1]), "both", is_reversed)
        return TableLayout(sides, width, None, tags)
    tag = LanguageColumns((indices[0], indices[0]), "either", is_reversed) if indices else None
    return TableLayout(sides, width, None, tag)
