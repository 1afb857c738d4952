"""Tab-separated pairs, one a line. A quotation mark is text, unless a spreadsheet added it."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from corpick.errors import InputError
from corpick.io.discovery.formats import require_tabular_text
from corpick.io.extras.projection import append_extra_columns
from corpick.io.extras.types import to_unquoted_cells
from corpick.io.parsing import delimited
from corpick.io.parsing.delimited import CellRow, join_multiline_rows
from corpick.io.parsing.lines import LineBlock, NumberedLine, flatten_blocks, read_line_blocks
from corpick.io.readers import csv, wordfast
from corpick.io.readers.base import ReadContext
from corpick.io.readers.table import Table
from corpick.io.rows import PAIR_SCHEMA, BoolArray, PairRecord, build_batch, is_blank
from corpick.io.schema_inference.header import SAMPLE_ROWS
from corpick.native import _text
from corpick.native.strings import to_buffers, to_strings

_SAMPLE_LINES = 2000
_MIN_QUOTED_CELLS = 8  # Fewer cells may all be direct speech.
_OTHER_SEPARATORS = {" ||| ": "|||", ";": "semicolons", "|": "bars", ",": "commas"}


def read_records(context: ReadContext) -> Iterator[PairRecord | pa.RecordBatch]:
    blocks = read_line_blocks(context.path, context.file.encoding)
    if (first_block := next(blocks, None)) is None:
        return
    quotes, lines = context.file.quotes, flatten_blocks(chain([first_block], blocks))
    is_quoted = quotes == "csv" if quotes else _infer_quoting(context, first_block)
    if wordfast.is_wordfast_memory(first_block):
        rows = delimited.parse_csv_rows(lines, "\t") if is_quoted else _split_lines(lines)
        yield from wordfast.parse_records(context, rows)
    elif is_quoted:
        yield from csv.parse_records(context, lines, "\t")
    else:
        yield from _read_unquoted(context, first_block, blocks)


def _infer_quoting(context: ReadContext, first_block: LineBlock) -> bool:
    lines = first_block.text[:_SAMPLE_LINES].to_pylist()
    evidence = [line for line in lines if '"' in line]
    is_truncated = len(first_block) > len(lines)
    infer = partial(delimited.has_csv_quoting, lines if evidence else [], is_truncated)
    return context.infer_once("is_quoted", bool, evidence if len(lines) > 1 else [], infer)


def _split_lines(lines: Iterator[NumberedLine]) -> Iterator[CellRow]:
    return (CellRow(lineno, text.split("\t"), reason) for lineno, text, reason in lines)


def _read_unquoted(
    context: ReadContext, first_block: LineBlock, later_blocks: Iterator[LineBlock]
) -> Iterator[PairRecord | pa.RecordBatch]:
    sample = list(_split_lines(flatten_blocks([first_block[:SAMPLE_ROWS]])))
    require_tabular_text(context.path, first_block.text[:SAMPLE_ROWS].to_pylist())
    cells = [cell for row in sample for cell in row.cells if cell]
    is_all_quoted = all(cell[0] == cell[-1] == '"' for cell in cells)
    if is_all_quoted and len(cells) >= _MIN_QUOTED_CELLS and not context.file.quotes:
        raise InputError(
            f"{context.path}: every cell is in quotation marks, but those inside a cell are not "
            'doubled. Save the file without quoting, or set quotes = "text" to keep them all '
            "(for peek, --quotes text)."
        )
    table = Table(context, sample)
    *_, is_malformed = _split_columns(table, first_block, *table.layout.sides)
    if is_malformed.any():
        hint = _format_missing_tab_hint(first_block.text.to_pylist())
        table.validate_widths(_split_lines(flatten_blocks([first_block])), hint)
    body_start = 0 if table.layout.header_index is None else table.layout.header_index + 1
    yield from table.iter_records(sample[:body_start])
    blocks = chain([first_block[body_start:]], later_blocks)
    for item in blocks if context.file.quotes else join_multiline_rows(blocks, table.layout.width):
        if isinstance(item, CellRow):
            yield table.build_record(item)
        elif len(item):
            yield _build_pair_batch(context, table, item)


def _split_columns(
    table: Table, block: LineBlock, left: int, right: int
) -> tuple[pa.Array, pa.Array, BoolArray]:
    """Return the columns at indices `left` and `right` of `block`, and the malformed-row mask."""
    *columns, flags = _text.split_columns(to_buffers(block.text), left, right, table.layout.width)
    return to_strings(columns[0]), to_strings(columns[1]), flags.view(np.bool_)


def _build_pair_batch(context: ReadContext, table: Table, block: LineBlock) -> pa.RecordBatch:
    split_columns, tags = partial(_split_columns, table, block), table.layout.language_columns
    source, target, is_malformed = split_columns(*table.layout.sides)
    is_empty = is_blank(source) | is_blank(target)
    reasons = block.pick_reasons(wrong_columns=is_malformed, empty_side=is_empty)
    batch = build_batch(PAIR_SCHEMA, block.line_numbers, source, target, reasons)
    tag_cells = split_columns(*tags.indices)[:2] if tags else ()
    extras = {
        name: to_unquoted_cells(split_columns(index, index)[0])
        for name, index in table.extra_indices.items()
    }
    return append_extra_columns(context.row_filter.orient_batch(batch, tags, tag_cells), extras)


def _format_missing_tab_hint(lines: list[str]) -> str:
    lines = [line for line in lines if line.strip() and "\t" not in line]
    names = (
        f", but {name}"
        for separator, name in _OTHER_SEPARATORS.items()
        if sum(separator in line for line in lines) > 0.9 * len(lines)
    )
    return (
        f"They have no tab{next(names, '')}. Save the file with a tab as its separator, name it "
        ".csv or, if it has one language, give it together with its translation, as in "
        '{ path = ["corpus.en", "corpus.de"] }.'
    )
