"""Writing TMX 1.4: a unit for each pair, with its origin in properties."""

import json
import re
from functools import cache
from importlib.metadata import version
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from corpick.io.extras.types import format_value
from corpick.io.writers.base import OutputStreams, RecordBatches, WriterOptions
from corpick.text.language_codes import standardise_tag

_NON_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PROPERTIES = ("corpus", "file", "line", "score", "batch", "weight")
_TMX_HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<tmx version="1.4">
<header creationtool="corpick" creationtoolversion="{}" segtype="sentence" o-tmf="corpick" \
adminlang="en" srclang="{}" datatype="plaintext"/>
<body>
"""


def write_tmx(batches: RecordBatches, files: OutputStreams, options: WriterOptions) -> str | None:
    tags = list(map(standardise_tag, options.languages))
    names = [*_PROPERTIES, *options.extra_columns]
    text_columns = [field.name for field in options.schema if field.type == "string"]
    files[0].write(_TMX_HEADER.format(version("corpick"), tags[0]).encode())
    altered_count, first_origin = 0, ""
    for batch in batches:
        units = []
        for row in batch.to_pylist():
            raw_texts = {
                name: row[name] for name in text_columns if _NON_XML.search(row[name] or "")
            }
            if raw_texts:
                altered_count += 1
                first_origin = first_origin or f"{row['file']}:{row['line']}"
            units.append(_format_unit(row, names, raw_texts, tags))
        files[0].write("".join(units).encode())
    files[0].write(b"</body>\n</tmx>\n")
    if not altered_count:
        return None
    return (
        f"Characters that XML cannot represent became spaces in {altered_count:,} of the pairs, "
        f"first at {first_origin}. The property x-exact of each has its text as JSON."
    )


def _format_unit(
    row: dict[str, Any], names: list[str], raw_texts: dict[str, str], tags: list[str]
) -> str:
    properties = {name: row[name] for name in names if row[name] is not None}
    if raw_texts:
        properties["exact"] = json.dumps(raw_texts)
    parts = [f'<tu tuid="{row["pair_id"]}">']
    for name, value in properties.items():
        parts.append(f"  <prop type={_format_property_type(name)}>{_escape_value(value)}</prop>")
    for tag, side in zip(tags, ("source", "target"), strict=True):
        parts.append(f'  <tuv xml:lang="{tag}"><seg>{_escape_value(row[side])}</seg></tuv>')
    return "\n".join([*parts, "</tu>\n"])


@cache
def _format_property_type(column: str) -> str:
    return quoteattr(column if column.startswith("x-") else f"x-{column}")


def _escape_value(value: Any) -> str:
    if type(value) in (int, float):
        return str(value)
    text = _NON_XML.sub(" ", value if isinstance(value, str) else format_value(value))
    return escape(text).replace("\r", "&#13;")  # a parser converts a bare CR to LF
