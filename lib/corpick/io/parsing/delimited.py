"""Quoted cells in CSV and TSV, which may span lines."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpick.io.parsing.lines import LineBlock, NumberedLine
from corpick.io.rows import MAX_LINE_BYTES
from corpick.native.strings import to_buffers

MAX_ROW_LINES = 1000

_CR_MARKER = "\ud80d"  # Replaces a lone CR, at which `csv.reader` would end the row.
_MIN_QUOTED_CELLS = 4  # Fewer cells may all be direct speech.
_UNCLOSED = r'"(?:[^"]++|"")*+'
_QUOTED = _UNCLOSED + '"'
_QUOTED_CELL = re.compile(rf"(?<![^\t\n])(?:({_QUOTED})(?![^\t\n])|{_UNCLOSED}\Z)")
_ROW = re.compile(rf'(?:{_QUOTED}|(?!")[^\t\n]*+)(?:\t(?:{_QUOTED}|(?!")[^\t\n]*+))*+')


class CellRow(NamedTuple):
    line: int
    cells: list[str]
    reason: str | None = None


def parse_csv_rows(
    lines: Iterable[NumberedLine], separator: str, skip_initial_space: bool = False
) -> Iterator[CellRow]:
    """Parse `lines` as CSV. Invalid quoting rejects a row's first line and reparses the others."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
    unread_lines, retry_lines = iter(lines), deque[NumberedLine]()
    row_lines: list[NumberedLine] = []

    def feed_lines() -> Iterator[str]:
        size = 0
        while line := retry_lines.popleft() if retry_lines else next(unread_lines, None):
            size = size + len(line[1]) if row_lines else 0
            row_lines.append(line)
            if len(row_lines) > MAX_ROW_LINES or size > MAX_LINE_BYTES:
                raise csv.Error
            yield line[1].rstrip("\r").replace("\r", _CR_MARKER) + "\n"

    while True:
        try:
            for cells in csv.reader(
                feed_lines(), delimiter=separator, skipinitialspace=skip_initial_space, strict=True
            ):
                lineno, _, reason = row_lines[0]
                if len(row_lines) > 1:
                    reason = next((reason for _, _, reason in row_lines if reason), None)
                yield CellRow(lineno, [cell.replace(_CR_MARKER, "\r") for cell in cells], reason)
                row_lines.clear()
            return
        except csv.Error:
            (lineno, text, reason), *later_lines = row_lines
            yield CellRow(lineno, [text], reason or "malformed")
            retry_lines.extendleft(reversed(later_lines))
            row_lines.clear()


def has_csv_quoting(lines: list[str], is_truncated: bool) -> bool:
    """Return whether the quotation marks in the TSV `lines` are CSV quoting, not direct speech.

    All must be valid CSV, and a cell has doubled marks or a line break, or all text is quoted.
    The last cell may be unclosed if the lines are a sample that `is_truncated`.
    """
    text = "\n".join(lines)
    cells, unquoted_text = _QUOTED_CELL.findall(text), _QUOTED_CELL.sub("", text)
    if '"' in unquoted_text or ("" in cells and not is_truncated):
        return False
    if any('""' in cell[1:-1] or ("\n" in cell and "\t" not in cell) for cell in cells):
        return True
    rows = [row for row in unquoted_text.split("\n") if "\t" in row]
    return len(cells) >= _MIN_QUOTED_CELLS and not re.search(r"[^\W\d]", "".join(rows))


def join_multiline_rows(blocks: Iterable[LineBlock], width: int) -> Iterator[LineBlock | CellRow]:
    """Yield `blocks` of unquoted TSV, joining the lines that a quoted cell spans into a row.

    Lines are joined only if together they have `width` cells, so that no valid rows are merged.
    """
    remainder = None
    for block in blocks:
        block, remainder, end = _concat_blocks(remainder, block) if remainder else block, None, 0
        for start in _find_unclosed_quotes(block):
            if start < end or (texts := _collect_row_lines(block, start, width)) is None:
                continue
            yield block[end:start]
            if not texts:
                remainder, end = block[start:], len(block)
                break
            end = start + len(texts)
            cells = list(map(_unquote_cell, "\n".join(texts).split("\t")))
            reason = "undecodable" if block.undecodable[start:end].any() else None
            yield CellRow(int(block.line_numbers[start]), cells, reason)
        yield block[end:]
    if remainder:
        yield remainder


def _find_unclosed_quotes(block: LineBlock) -> Iterator[int]:
    """Yield the indices of the lines in `block` whose last cell opens a quotation."""
    data, offsets = to_buffers(block.text)
    quote_counts = np.diff(np.searchsorted(np.flatnonzero(data == ord('"')), offsets))
    for index in np.flatnonzero(quote_counts % 2).tolist():
        if re.fullmatch(_UNCLOSED, block.text[index].as_py().rpartition("\t")[2]):
            yield index


def _collect_row_lines(block: LineBlock, start: int, width: int) -> list[str] | None:
    """Return the lines of the multiline row at `start`, None if there is none, or [] if partial."""
    texts: list[str] = []
    tab_count = quote_count = size = 0
    for index in range(start, len(block)):
        texts.append(text := block.text[index].as_py())
        tab_count, quote_count = tab_count + text.count("\t"), quote_count + text.count('"')
        is_too_long = (size := size + len(text)) > MAX_LINE_BYTES or block.too_long[index]
        if tab_count >= width or is_too_long or len(texts) > MAX_ROW_LINES:
            return None
        if quote_count % 2 == 0:
            is_row = index > start and tab_count == width - 1 and _ROW.fullmatch("\n".join(texts))
            return texts if is_row else None
    return []


def _unquote_cell(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, cell) else cell


def _concat_blocks(head: LineBlock, tail: LineBlock) -> LineBlock:
    return LineBlock(
        np.append(head.line_numbers, tail.line_numbers),
        pa.concat_arrays([head.text, tail.text]),
        np.append(head.undecodable, tail.undecodable),
        np.append(head.too_long, tail.too_long),
    )
