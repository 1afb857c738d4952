"""Turning rows of cells into records, for TSV, CSV and Excel."""

from collections.abc import Iterable, Iterator

from corpick.errors import InputError
from corpick.io.parsing.delimited import CellRow
from corpick.io.readers.base import ReadContext
from corpick.io.rows import PairRecord
from corpick.io.schema_inference import header
from corpick.io.schema_inference.contents import filter_typical_rows
from corpick.io.schema_inference.labels import normalise_label


class Table:
    """A table whose layout is inferred from `sample`, its first rows. `sheet` is "[NAME]" or ""."""

    def __init__(self, context: ReadContext, sample: list[CellRow], sheet: str = "") -> None:
        self._context, self._path = context, context.path + sheet
        rows = [row.cells for row in sample]
        table = header.TableSample(self._path, context.file.columns, context.languages, rows)
        # A title or a header alone does not show the layout. Excel pads rows to the widest one.
        has_body = len(filter_typical_rows(rows)) > 1
        evidence = ["\t".join(row).rstrip("\t") for row in rows if has_body]
        name = f"layout{sheet}"
        self.layout = context.infer_once(name, header.TableLayout, evidence, table.infer_layout)
        index = self.layout.header_index
        self.column_names = [] if index is None else rows[index]
        default_names = (f"column_{index + 1}" for index in range(self.layout.width))
        labels = list(map(normalise_label, self.column_names or default_names))
        self.extra_indices = {
            name: labels.index(label)
            for name in context.file.extra_columns
            if labels.count(label := normalise_label(name)) == 1
        }

    def validate_widths(self, sample: Iterable[CellRow], single_column_hint: str) -> None:
        """Raise if most of `sample` is malformed, with `single_column_hint` for one column."""
        rows = [row for row in sample if "".join(row.cells).strip()]
        rows = [row for row in rows if row.reason != "too_long"]
        malformed = [row for row in rows if not self._is_valid_width(row.cells)]
        if len(malformed) <= header.MAX_MALFORMED_SHARE * len(rows):
            return
        width = sorted(len(row.cells) for row in malformed)[len(malformed) // 2]
        if sum("\r" in "".join(row.cells) for row in malformed) > 0.9 * len(malformed):
            hint = "Lines end with a carriage return (CR) alone. Save it with LF or CRLF line ends."
        elif width == 1:
            hint = single_column_hint
        elif columns := self._context.file.columns:
            hint = f"Most have {width}, which does not fit the setting columns = {list(columns)}."
        else:
            hint = (
                f"Most have {width}. Specify the source and target columns: in a header that "
                "names the languages, or with a setting such as columns = [1, 2] (for peek, "
                "--columns 1 2)."
            )
        raise InputError(
            f"{self._path}:{malformed[0].line}: {len(malformed):,} of the first {len(rows):,} rows "
            f"have the wrong number of columns. {hint}"
        )

    def iter_records(self, rows: Iterable[CellRow], separator: str = "\t") -> Iterator[PairRecord]:
        """Yield a record for each non-header row. `separator` rejoins a malformed row."""
        self._context.column_names, header_index = self.column_names, self.layout.header_index
        for index, row in enumerate(rows):
            if index == header_index:
                continue
            if len(row.cells) == self.layout.width or self._is_valid_width(row.cells):
                yield self.build_record(row, is_above_header=index < (header_index or 0))
            else:
                yield to_rejected_record(row, separator)

    def build_record(self, row: CellRow, is_above_header: bool = False) -> PairRecord:
        layout, tags = self.layout, self.layout.language_columns
        line, cells, reason = row
        if len(cells) < layout.width:
            cells = cells + [""] * (layout.width - len(cells))
        source, target = cells[layout.sides[0]], cells[layout.sides[1]]
        extra_cells = {name: (cells[index], False) for name, index in self.extra_indices.items()}
        record = PairRecord(line, source, target, reason, extra_cells)
        if is_above_header:
            is_title = source.strip() and target.strip() and not reason
            return record._replace(reason="above_header") if is_title else record
        tag_cells = [cells[index] for index in tags.indices] if tags else []
        return self._context.row_filter.orient_record(record, tags, tag_cells)

    def _is_valid_width(self, cells: list[str]) -> bool:
        is_short = len(cells) <= max(self.layout.sides)
        return not "".join(cells if is_short else cells[self.layout.width :]).strip()


def to_rejected_record(row: CellRow, separator: str = "\t") -> PairRecord:
    source, *other_cells = row.cells
    return PairRecord(row.line, source, separator.join(other_cells), row.reason or "wrong_columns")
