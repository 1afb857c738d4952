"""CSV, with any of the separators that spreadsheets use. A quoted cell may span lines."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from corpick.errors import InputError
from corpick.io.discovery.formats import require_tabular_text
from corpick.io.parsing.delimited import parse_csv_rows
from corpick.io.parsing.lines import NumberedLine, iter_lines
from corpick.io.readers.base import ReadContext
from corpick.io.readers.table import Table
from corpick.io.rows import PairRecord
from corpick.io.schema_inference.header import SAMPLE_ROWS, TableSample

_SEPARATORS = ",;\t|"
_SEPARATOR_DECLARATION = re.compile(r'"?sep=([^"\r\w])"?', re.IGNORECASE)
_SINGLE_COLUMN_HINT = (
    "Separate the sides with a comma, semicolon, tab or bar, and double any quotation mark inside "
    "a quoted cell."
)


def read_records(context: ReadContext) -> Iterator[PairRecord]:
    return parse_records(context, iter_lines(context.path, context.file.encoding), None)


def parse_records(
    context: ReadContext, lines: Iterator[NumberedLine], separator: str | None
) -> Iterator[PairRecord]:
    """Yield the records of CSV `lines`, whose `separator` is inferred if it is None."""
    first_lines = list(islice(lines, SAMPLE_ROWS))
    require_tabular_text(context.path, [text for _, text, _ in first_lines])
    if first_lines and (declaration := _SEPARATOR_DECLARATION.match(first_lines[0][1])):
        separator, first_lines = declaration[1], first_lines[1:]
    # One line with a separator may be a title, and so is no evidence.
    has_body = sum(not set(_SEPARATORS).isdisjoint(text) for _, text, _ in first_lines) > 1
    evidence = [separator, *first_lines] if has_body else []
    infer = partial(_infer_dialect, context, first_lines, separator)
    separator, skip_initial_space = context.infer_once("dialect", tuple[str, bool], evidence, infer)
    rows = parse_csv_rows(chain(first_lines, lines), separator, skip_initial_space)
    if sample := list(islice(rows, SAMPLE_ROWS)):
        table = Table(context, sample)
        table.validate_widths(sample, _SINGLE_COLUMN_HINT)
        yield from table.iter_records(chain(sample, rows), separator)


def _infer_dialect(
    context: ReadContext, lines: list[NumberedLine], separator: str | None
) -> tuple[str, bool]:
    """Return the separator of `lines`, and whether a space follows it, as in hand-edited files."""
    separator = separator or _infer_separator(context, lines)
    cells = (cell for row in parse_csv_rows(lines, separator) for cell in row.cells[1:] if cell)
    has_space = [cell[0] == " " for cell in cells]
    return separator, all(has_space[:1]) and 2 * sum(has_space) > len(has_space)


def _infer_separator(context: ReadContext, lines: list[NumberedLine]) -> str:
    """Return the separator that yields a header in `lines`, or else the most equal-width rows."""
    scores = {}
    for separator in _SEPARATORS:
        rows = [row.cells for row in parse_csv_rows(lines, separator, skip_initial_space=True)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        sample = TableSample(context.path, context.file.columns, context.languages, rows)
        has_header = bool(widths) and sample.has_header()
        scores[separator] = has_header, max(widths.values(), default=0), widths[2]
    top_sep, next_sep = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if scores[top_sep] == scores[next_sep] and scores[top_sep][1] and all(context.languages):
        raise InputError(
            f"{context.path}:1: both {top_sep!r} and {next_sep!r} could be its separator. "
            f"Add a header, such as {top_sep.join(context.languages)}"
        )
    return top_sep
