"""Streaming a query's rows as a table, CSV or JSON, one chunk of rows at a time."""

import csv
import io
import json
import math
import re
import sys
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

from rich.cells import cell_len

from corpick.cli.terminal.output import dump_json, escape_controls

Chunks = Iterator[Sequence[Sequence[Any]]]

_MAX_COLUMN_WIDTH = 60
"""A longer cell is printed in full, but the other rows are not padded to it."""
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@]")
_NUMBER = int, float, Decimal


def render_table(names: list[str], chunks: Chunks) -> Iterator[str]:
    """Yield `chunks` as aligned columns headed `names`. The first chunk sets the widths."""
    first_chunk = next(chunks, [])
    columns = list(zip(names, *first_chunk, strict=True))
    widths = [max(cell_len(_format_cell(value)) for value in column) for column in columns]
    widths = [min(width, _MAX_COLUMN_WIDTH) for width in widths]
    numeric = [any(type(value) in _NUMBER for value in column) for column in columns]

    def format_line(row: Sequence[Any]) -> str:
        cells = []
        for cell, width, is_numeric in zip(map(_format_cell, row), widths, numeric, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if is_numeric else cell + padding)
        return "  ".join(cells).rstrip(" ") + "\n"

    for rows in chain([[names, ["-" * width for width in widths]], first_chunk], chunks):
        yield "".join(map(format_line, rows))


def render_csv(names: list[str], chunks: Chunks) -> Iterator[str]:
    """Yield `chunks` as CSV. Text that a spreadsheet would evaluate gets a leading apostrophe."""
    is_tty = sys.stdout.isatty()

    def escape_cell(value: Any) -> Any:
        if value is None or isinstance(value, _NUMBER):
            return _format_value(value) if isinstance(value, bool) else value
        text = _format_value(value)
        text = f"'{text}" if _FORMULA.match(text) else text
        return escape_controls(text) if is_tty else text

    for rows in chain([[names]], chunks):
        buffer = io.StringIO()
        csv.writer(buffer).writerows(map(escape_cell, row) for row in rows)
        yield buffer.getvalue()


def render_json(names: list[str], chunks: Chunks) -> Iterator[str]:
    """Yield `chunks` as a JSON array, with one object per line, keyed by `names`."""
    keys: list[str] = []
    for name in names:
        while name in keys:
            name += "_1"
        keys.append(name)
    separator = "["
    for row in chain.from_iterable(chunks):
        yield f"{separator}\n{dump_json(dict(zip(keys, map(_to_json_value, row), strict=True)))}"
        separator = ","
    yield "[]\n" if separator == "[" else "\n]\n"


RENDERERS = {"table": render_table, "csv": render_csv, "json": render_json}


def _to_json_value(value: Any) -> Any:
    match value:
        case None | str() | int():
            return value
        case float() | Decimal() if math.isfinite(value):
            return float(value)
        case bytes():
            return value.hex()
        case list() | tuple():
            return list(map(_to_json_value, value))
        case dict():
            return {_format_value(key): _to_json_value(item) for key, item in value.items()}
    return str(value)


def _format_value(value: Any) -> str:
    json_value = _to_json_value(value)
    return json_value if isinstance(json_value, str) else json.dumps(json_value, ensure_ascii=False)


def _format_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if abs(value) >= 0.01 or value == 0 else f"{value:.3g}"
    return "NULL" if value is None else escape_controls(_format_value(value))
