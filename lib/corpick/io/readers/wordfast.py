"""A Wordfast memory: tab-separated text in which a language code precedes each side."""

import re
from collections.abc import Iterable, Iterator

from corpick.io.parsing.delimited import CellRow
from corpick.io.parsing.inline import parse_text_codes, render_pair
from corpick.io.parsing.lines import LineBlock
from corpick.io.readers.base import ReadContext
from corpick.io.readers.table import to_rejected_record
from corpick.io.rows import PairRecord
from corpick.io.schema_inference.header import HEADER_SEARCH_ROWS
from corpick.io.schema_inference.row_languages import LanguageColumns
from corpick.text.language_names import is_language_code

_HEADER = re.compile(r"%.*\t%Wordfast", re.IGNORECASE)
_DATE = re.compile(r"%?\d{8}~\d{6}\t")
_CODE = re.compile(r"&t(?P<alone>[A-Za-z]{1,2}|\d+|=[^;]{0,200});")
_LANGUAGE_COLUMNS = LanguageColumns((3, 5))
_ESCAPE = re.compile(r"&'([0-9A-Fa-f]{2});")


def is_wordfast_memory(first_block: LineBlock) -> bool:
    lines = first_block.text[:HEADER_SEARCH_ROWS].to_pylist()
    prefixes = (line[:10_000].replace('"', "") for line in lines)
    return any(_DATE.match(prefix) or _HEADER.match(prefix) for prefix in prefixes)


def parse_records(context: ReadContext, rows: Iterable[CellRow]) -> Iterator[PairRecord]:
    """Yield the records of `rows`: a date, a user, a count, the two sides, then custom fields."""
    for row in rows:
        line, cells, reason = row
        tags = cells[3:6:2]
        if line <= HEADER_SEARCH_ROWS and _HEADER.match("\t".join(cells)):
            continue
        if len(cells) < 7 or not all(is_language_code(tag.partition("-")[0]) for tag in tags):
            has_text = "".join(cells).strip()
            yield to_rejected_record(row) if has_text else PairRecord(line, "", "", reason)
            continue
        source_seg, target_seg = (
            list(parse_text_codes([text], _CODE, {})) for text in cells[4:7:2]
        )
        texts = render_pair(source_seg, target_seg, context.file.placeholders)
        source, target = (_ESCAPE.sub(_decode_escape, text) for text in texts)
        record = PairRecord(line, source, target, reason)
        yield context.row_filter.orient_record(record, _LANGUAGE_COLUMNS, tags)


def _decode_escape(escape: re.Match[str]) -> str:
    return bytes.fromhex(escape[1]).decode("cp1252", "corpick.mark")
