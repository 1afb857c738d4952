"""Formatting small tables of results as plain text."""

from typing import Any

from rich.align import Align
from rich.console import Console
from rich.table import Table
from rich.text import Text

from corpick.cli.terminal.output import escape_controls
from corpick.report.labels import format_p_value

_MAX_CORPORA = 12
_UNLIMITED_WIDTH = 1 << 20


def format_table(rows: list[list[str]]) -> str:
    """Format `rows` as literal text: the first column left-aligned, the others right-aligned."""
    table, console = Table.grid(padding=(0, 2)), Console(width=_UNLIMITED_WIDTH)
    for row in rows:
        label, *cells = (Text(escape_controls(cell)) for cell in row)
        table.add_row(label, *map(Align.right, cells))
    lines = console.render_lines(table, pad=False)
    return "\n".join("".join(segment.text for segment in line).rstrip() for line in lines)


def format_corpus_table(corpora: dict[str, Any], columns: list[str]) -> str:
    """Tabulate `columns` of `corpora`, sorted by the last. Rows past `_MAX_CORPORA` are summed."""
    rows = [[name, *(counts[key] for key in columns)] for name, counts in corpora.items()]
    rows.sort(key=lambda row: row[:0:-1], reverse=True)
    if len(excess_rows := rows[_MAX_CORPORA:]) > 1:
        rows[_MAX_CORPORA:] = [_sum_rows(f"{len(excess_rows)} others", excess_rows)]
    rows.append(_sum_rows("total", rows))
    cells = [[name, *(f"{count:,}" for count in counts)] for name, *counts in rows]
    return format_table([["corpus", *columns], *cells])


def format_gain_cells(gain: dict[str, Any] | None) -> tuple[str, str]:
    """Return `gain` with its interval, and its p-value plus `*` if significant, or a space."""
    if not gain:
        return "", ""
    gain_text = "{:+.2f} ({:+.2f} to {:+.2f})".format(gain["gain"], *gain["interval"])
    return gain_text, f"{format_p_value(gain['p_value'])}{'*' if gain['significant'] else ' '}"


def _sum_rows(name: str, rows: list[list[Any]]) -> list[Any]:
    return [name, *map(sum, zip(*(row[1:] for row in rows), strict=True))]
