"""Classifying the columns of a table without a header by the contents of its first rows."""

import re
from collections import Counter
from collections.abc import Callable

from corpick.io.schema_inference.row_languages import is_language_cell

_NON_TEXT_VALUE = re.compile(
    r"[-+]?[\d.,:/ %-]*\d[ %]*(?:e[-+]?\d+)?|nan|null|none|n/?a|true|false|-*"
    r"|(?:[a-z]+://|www\.)\S+(?: +[a-z]+://\S+)*"
    r"|\d{4}-\d\d-\d\d[ t][\d:.]+\S*|(?=\S*(?:\d|\w[_/.]\w))[!-~]+",
    re.IGNORECASE | re.ASCII,
)
"""A score, a URL, a date, or an identifier: one word with a digit or with inner punctuation."""
_LANGUAGE_TAG = re.compile(r"(?:\D|419){2,24}")
"""Short and without digits, unlike the identifier `id_001`. 419 is the region Latin America."""
_MIN_MATCH_SHARE = 0.8


def is_language_column(cells: list[str], min_share: float = _MIN_MATCH_SHARE) -> bool:
    """Return whether at least `min_share` of the non-blank `cells` name languages."""
    cells = [cell for cell in cells if cell.strip()]
    return sum(map(is_language_cell, cells)) >= min_share * len(cells)


def count_filled_cells(row: list[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def filter_typical_rows(rows: list[list[str]]) -> list[list[str]]:
    """Return the `rows` that have several non-blank cells and the most frequent width."""
    rows = [row for row in rows if count_filled_cells(row) > 1]
    width = max(widths := Counter(map(len, rows)), key=widths.__getitem__, default=0)
    return [row for row in rows if len(row) == width]


def classify_columns(rows: list[list[str]]) -> tuple[list[int], list[int]]:
    """Return the indices of the text columns and of the language-code columns in `rows`.

    A column whose first cell is unlike the others counts as text, as that cell may be a header.
    """
    text_columns, code_columns = [], []
    for index, column in enumerate(zip(*filter_typical_rows(rows), strict=True)):
        cells = [cell.strip() for cell in column]
        is_constant_label = len(cells) >= 3 and len(set(cells)) == 1 and " " not in cells[0]
        if _matches_column(_is_language_code, cells):
            code_columns.append(index)
        elif not is_constant_label and not _matches_column(_is_non_text, cells):
            text_columns.append(index)
    return text_columns, code_columns


def _is_language_code(cell: str) -> bool:
    return bool(_LANGUAGE_TAG.fullmatch(cell)) and is_language_cell(cell)


def _is_non_text(cell: str) -> bool:
    return len(cell) < 2000 and bool(_NON_TEXT_VALUE.fullmatch(cell))


def _matches_column(predicate: Callable[[str], bool], cells: list[str]) -> bool:
    return predicate(cells[0]) and sum(map(predicate, cells)) >= _MIN_MATCH_SHARE * len(cells)
