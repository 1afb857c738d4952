"""Reading lines as they arrive, so that a filter can write output before its input ends."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import IO, cast

from corpick.cli.terminal.output import write_stdout
from corpick.errors import InputError

type LineTransform = Callable[[list[str], int], Iterable[str]]

BLOCK_BYTES = 1 << 18
MAX_LINE_BYTES = 64 << 20


def filter_stdin(transform: LineTransform, block_count: int = 1, max_lines: int = 1 << 30) -> None:
    """Write `transform(lines, index_of_first_line)` to stdout for each chunk of stdin."""
    outputs = (
        "".join(transform(lines[offset : offset + max_lines], start + offset))
        for start, lines in iter_line_chunks(sys.stdin.buffer, block_count)
        for offset in range(0, len(lines), max_lines)
    )
    write_stdout(outputs, flush=True)


def iter_line_chunks(stream: IO[bytes], block_count: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Yield (start index, complete lines) for each read of `stream`. Only LF ends a line."""
    start, buffer = 0, bytearray()
    while True:
        block = cast(io.BufferedReader, stream).read1(block_count * BLOCK_BYTES)
        end = block.rfind(b"\n") + 1
        if end or (buffer and not block):
            lines = []
            for raw_line in (buffer + block[:end]).removesuffix(b"\n").split(b"\n"):
                try:
                    lines.append(raw_line.decode("utf-8-sig").removesuffix("\r"))
                except UnicodeDecodeError:
                    yield start, lines  # the valid lines before the error are still processed
                    line_number = start + len(lines) + 1
                    raise InputError(f"stdin:{line_number}: not UTF-8. Save it as UTF-8.") from None
            yield start, lines
            start, buffer = start + len(lines), bytearray()
        if not block:
            return
        buffer += block[end:]
        if len(buffer) > MAX_LINE_BYTES:
            raise InputError(f"stdin:{start + 1}: the line is over {MAX_LINE_BYTES >> 20} MB.")
