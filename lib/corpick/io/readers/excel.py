"""An Excel workbook. Its sheets are read in order, and their rows are numbered consecutively."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from corpick.errors import InputError
from corpick.io.compression import check_expansion
from corpick.io.parsing.delimited import CellRow
from corpick.io.readers.base import ReadContext
from corpick.io.readers.table import Table, to_rejected_record
from corpick.io.rows import PairRecord
from corpick.io.schema_inference.header import SAMPLE_ROWS
from corpick.io.streams import open_bytes
from corpick.text.language_names import OtherLanguagesError

MAX_BUFFERED_BYTES = 200_000_000
"""The limit for a workbook that is compressed or in an archive, as it must be held in memory."""
MAX_ROWS = 1 << 20
"""Excel's own limit for a sheet."""


def read_records(context: ReadContext) -> Iterator[PairRecord]:
    with open_bytes(context.path) as stream:
        sheets, last_line = _load_workbook(context.path, stream).worksheets, 0
        samples = [list(islice(_iter_rows(context.path, sheet), SAMPLE_ROWS)) for sheet in sheets]
        tables = _infer_tables(context, sheets, samples)
        for index, sheet in enumerate(sheets):
            rows = _pad_rows(_iter_rows(context.path, sheet, last_line), samples[index])
            table = tables.get(index)
            for record in table.iter_records(rows) if table else map(to_rejected_record, rows):
                last_line = record.line
                yield record


def _infer_tables(
    context: ReadContext, sheets: list[Any], samples: list[list[CellRow]]
) -> dict[int, Table]:
    """Return the table of each sheet by its index, omitting sheets of notes.

    Such a sheet has invalid row widths, or has no header while another of `sheets` has one.
    """
    tables, errors = {}, []
    for index, sample in enumerate(samples):
        try:
            if rows := list(_pad_rows(sample, sample)):
                table = Table(context, rows, f"[{sheets[index].title}]")
                table.validate_widths(rows, "Put the two languages side by side, in a column each.")
                tables[index] = table
        except InputError as error:
            errors.append(error)
    if header_tables := {index: table for index, table in tables.items() if table.column_names}:
        return header_tables
    if errors and (not tables or any(isinstance(error, OtherLanguagesError) for error in errors)):
        raise errors[0]
    return tables


def _load_workbook(path: str, stream: IO[bytes]) -> Any:
    if not stream.seekable():
        stream = io.BytesIO(io.BufferedReader(stream).read(MAX_BUFFERED_BYTES + 1))  # type: ignore[type-var]
        if len(stream.getbuffer()) > MAX_BUFFERED_BYTES:
            raise InputError(
                f"{path} is over {MAX_BUFFERED_BYTES:,} bytes, which is the limit for a workbook "
                "that is compressed or in an archive. Unpack it."
            )
    if stream.read(4) == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path} has a password, or is in Excel's old format. Save it as .xlsx.")
    with zipfile.ZipFile(stream) as archive:
        compressed_size = sum(member.compress_size for member in archive.filelist)
        check_expansion(path, compressed_size, sum(member.file_size for member in archive.filelist))
    with _wrap_openpyxl_errors():
        return openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)


@contextmanager
def _wrap_openpyxl_errors() -> Iterator[None]:
    """Convert openpyxl's untyped corruption errors to `OSError`, and ignore its style warnings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (LookupError, SyntaxError, TypeError, ValueError, RuntimeError) as error:
        raise OSError(str(error).partition("\n")[0]) from None


def _iter_rows(path: str, sheet: Any, line_offset: int = 0) -> Iterator[CellRow]:
    """Yield the non-empty rows of `sheet`. Its declared size is ignored, as it is often wrong."""
    sheet.reset_dimensions()
    rows, line = sheet.iter_rows(), 0
    while True:
        with _wrap_openpyxl_errors():
            chunk = [list(map(_format_cell, row)) for row in islice(rows, SAMPLE_ROWS)]
        if not chunk:
            return
        for cells in chunk:
            if (line := line + 1) > MAX_ROWS:
                raise InputError(f"{path}: a sheet has over {MAX_ROWS:,} rows, which is the limit.")
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield CellRow(line_offset + line, cells)


def _pad_rows(rows: Iterable[CellRow], sample: list[CellRow]) -> Iterator[CellRow]:
    width = max((len(row.cells) for row in sample), default=0)
    return (CellRow(line, cells + [""] * (width - len(cells))) for line, cells, _ in rows)


def _format_cell(cell: Any) -> str:
    """Return the text of `cell`: a formula's cached result, or "" for an error such as #N/A."""
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    return unescape(value) if isinstance(value, str) else str(value).removesuffix(" 00:00:00")
