"""A file, or a member of an archive, as a stream of bytes or of text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from corpick.errors import InputError
from corpick.io import compression
from corpick.io.archives import open_member, split_archive_path
from corpick.io.filesystem.paths import parse_path

UNDECODED = "\udcff"
"""Replaces undecodable bytes. `surrogateescape` makes it 0xFF, which UTF-8 never contains."""
codecs.register_error("corpick.mark", lambda error: (UNDECODED, error.end))

ENCODING_HINT = (
    'Save it as UTF-8, or give its `encoding` setting, such as "cp1252" or "utf-16-le" '
    "(for peek, --encoding)."
)

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}
_BUFFER_BYTES = 1 << 16
_BINARY_SIGNATURES = {
    "a zip or an Office file": rb"PK\x03\x04",
    "a gzip file": rb"\x1f\x8b\x08",
    "a bzip2 file": rb"BZh\d1AY&SY",
    "an xz file": rb"\xfd7zXZ\x00",
    "a zstd file": rb"\x28\xb5\x2f\xfd",
    "a tar archive": rb"(?s:.{256})\x00ustar",
    "a 7z or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "a Parquet file": rb"PAR1\x15",
    "an Arrow file": rb"ARROW1\x00",
    "an SQLite database, as a Trados memory is": rb"SQLite format 3\x00",
    "an old Office file": rb"\xd0\xcf\x11\xe0",
    "a PDF document": rb"%PDF-\d",
    "a compiled gettext catalogue": rb"\xde\x12\x04\x95|\x95\x04\x12\xde",
    "an image": rb"\x89PNG|\xff\xd8\xff",
}


@contextmanager
def open_text(
    path: str, encoding: str, declaration: re.Pattern[bytes] | None = None
) -> Iterator[io.TextIOWrapper]:
    """Open `path`, decoding by its BOM, else `encoding`, else group 1 of `declaration`."""
    with open_bytes(path) as raw_stream:
        stream = io.BufferedReader(raw_stream, _BUFFER_BYTES)
        head = stream.peek(_BUFFER_BYTES)
        for file_type, signature in _BINARY_SIGNATURES.items():
            if re.match(signature, head):
                raise InputError(
                    f"{path} is {file_type}, and not what its extension says. Give it its own "
                    "extension, or export its text as TMX or TSV."
                )
        if declaration and encoding == "utf-8" and (match := declaration.search(head)):
            encoding = match[1].decode()
        bom_codecs = (name for name, marks in _BYTE_ORDER_MARKS.items() if head.startswith(marks))
        encoding = next(bom_codecs, encoding)
        try:
            yield io.TextIOWrapper(stream, encoding, errors="corpick.mark", newline="\n")
        except (LookupError, UnicodeError) as error:
            message = f"{path} cannot be read as {encoding}: {error}. {ENCODING_HINT}"
            raise InputError(message) from None


@contextmanager
def open_bytes(path: str) -> Iterator[Any]:
    """Yield a decompressed stream of `path`, which is seekable only for an uncompressed file."""
    with compression.wrap_read_errors(path), ExitStack() as stack:
        file_path, member = split_archive_path(path)
        is_compressed = compression.is_compressed(path)
        stream: Any = stack.enter_context(parse_path(file_path).open("rb"))
        get_compressed_size = stream.tell
        if member:
            stream, get_compressed_size = open_member(file_path, member, stream)
        if is_compressed:
            if not (stream.peek(1) if member else parse_path(path).stat().st_size):
                raise EOFError("it has no bytes")  # which Arrow would read as an empty text
            stream = stack.enter_context(compression.open_decompressor(path, stream))
        if member or is_compressed:
            stream = compression.ExpansionLimitedReader(path, stream, get_compressed_size)
        yield stream
