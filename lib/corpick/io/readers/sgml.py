"""WMT's SGML test sets: a file for each language.

They leave `&` and `<` unescaped in sentences, so no SGML or XML parser reads them correctly.
"""

import html
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from corpick.errors import InputError
from corpick.io.parsing.lines import iter_lines
from corpick.io.readers.base import ReadContext
from corpick.io.rows import MAX_UNIT_BYTES, PairRecord

_TAG = re.compile(r"<(doc|seg|/seg)((?:\s[^<>]*)?)>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*("[^"]*"|'[^']*'|\S+)""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")


class _Segment(NamedTuple):
    line: int
    id: str
    text: str
    reason: str | None


def read_records(context: ReadContext) -> Iterator[PairRecord]:
    paths = context.file.paths
    if len(paths) == 1 and all(context.languages):
        raise InputError(
            f"{context.path} contains one language. Give it together with its translation, as in "
            '{ path = ["test-src.en.sgm", "test-ref.de.sgm"] }.'
        )
    for segments in zip_longest(*(_iter_segments(path, context.file.encoding) for path in paths)):
        source, target = segments[0], segments[-1]  # Monolingual text has one segment for both.
        if not (source and target and source.id == target.id):
            source_state, target_state = (
                f"{path}:{segment.line} has {segment.id}" if segment else f"{path} has ended"
                for path, segment in zip(paths, segments, strict=True)
            )
            raise InputError(
                f"{source_state}, but {target_state}. Both need the same segment sequence."
            )
        yield PairRecord(source.line, source.text, target.text, source.reason or target.reason)


def _iter_segments(path: str, encoding: str) -> Iterator[_Segment]:
    """Yield the segments of `path`. Of several references, only the first is read."""
    document, pieces = dict[str, str](), list[str]()
    start_line, segment_id, reason, size = 0, "", None, 0
    first_system, has_segments = None, False
    for lineno, line, line_reason in iter_lines(path, encoding):
        if line_reason == "too_long" or size > MAX_UNIT_BYTES:
            raise InputError(f"{path}:{lineno}: this line or segment is too long to read.")
        offset = 0
        for tag in _TAG.finditer(line):
            if (tag[1].lower() == "/seg") != bool(start_line):
                raise InputError(f"{path}:{start_line or lineno}: <seg> and </seg> do not pair up.")
            items = _ATTRIBUTE.findall(tag[2])
            attributes = {name.lower(): value.strip("\"'") for name, value in items}
            if tag[1].lower() == "doc":
                document, first_system = attributes, first_system or attributes.get("sysid")
            elif not start_line:
                start_line, offset = lineno, tag.end()
                document_id = document.get("docid", "")
                segment_id = f"segment {attributes.get('id', '')} of document {document_id}"
            else:
                if document.get("sysid", first_system) == first_system:
                    text = " ".join(map(str.strip, [*pieces, line[offset : tag.start()]])).strip()
                    text = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
                    yield _Segment(start_line, segment_id, text, reason or line_reason)
                start_line, pieces, reason, size, has_segments = 0, [], None, 0, True
        if start_line:
            pieces.append(line[offset:])
            reason, size = reason or line_reason, size + len(line) + 1
    if start_line:
        raise InputError(f"{path}:{start_line}: the file ends inside this <seg>. Is it cut off?")
    if not has_segments:
        raise InputError(f"{path} has no <seg>, so it is not one of WMT's SGML files.")
