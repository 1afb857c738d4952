"""A text file as a stream of blocks or lines, in bounded memory."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TextIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpick.errors import InputError
from corpick.io.rows import MAX_LINE_BYTES, PREVIEW_BYTES, BoolArray, pick_first_reason
from corpick.io.streams import ENCODING_HINT, open_text
from corpick.native import _text
from corpick.native.strings import to_strings

BLOCK_CHARACTERS = 1 << 20

type NumberedLine = tuple[int, str, str | None]
"""A line's number, its text, and the reason if it is rejected."""
type Declaration = re.Pattern[bytes] | None
"""A pattern that captures the encoding which a file declares."""


@dataclass(frozen=True)
class LineBlock:
    """Consecutive lines of a file, without their line ends."""

    line_numbers: NDArray[np.int64]
    text: pa.Array
    undecodable: BoolArray
    too_long: BoolArray

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, rows: slice) -> LineBlock:
        return LineBlock(*(column[rows] for column in vars(self).values()))

    def pick_reasons(self, **extra_flags: BoolArray) -> pa.Array:
        """Return each line's rejection reason or null. `extra_flags` apply to readable lines."""
        flags = {"too_long": self.too_long, "undecodable": self.undecodable}
        return pick_first_reason(**flags, **extra_flags)


class _LineSplitter:
    """Splits UTF-8 blocks into lines, and counts the evidence for and against the encoding."""

    def __init__(self, path: str, stream: TextIO) -> None:
        self._path, self._encoding = path, stream.encoding.removesuffix("-sig")
        self._line_count = self._undecodable_count = self._non_ascii_count = 0

    def split_block(self, data: bytes) -> LineBlock:
        if self._line_count == 0 and data.count(b"\0") > max(2, len(data) // 5):
            raise InputError(
                f"{self._path} is not {self._encoding} text: it is full of NUL characters. "
                f"{ENCODING_HINT}"
            )
        text, *flags, non_ascii_count = _text.split_lines(data, MAX_LINE_BYTES, PREVIEW_BYTES)
        linenos = np.arange(len(flags[0])) + self._line_count + 1
        block = LineBlock(linenos, to_strings(text), *(flag.view(np.bool_) for flag in flags))
        self._line_count += len(block)
        self._undecodable_count += int(block.undecodable.sum())
        self._non_ascii_count += non_ascii_count
        return block

    def validate_encoding(self, error_line: int, unit_name: str) -> None:
        """Raise if the undecodable lines are too many to be isolated corruption.

        ASCII lines decode in nearly any encoding, so only non-ASCII lines confirm it.
        """
        tolerated_count = max(1, self._line_count // 100, self._non_ascii_count)
        if self._undecodable_count > min(tolerated_count, self._line_count // 2):
            raise InputError(
                f"{self._path}:{error_line}: this is not {self._encoding} text: "
                f"{self._undecodable_count:,} of the first {self._line_count:,} {unit_name} "
                f"cannot be decoded. {ENCODING_HINT}"
            )


def read_line_blocks(
    path: str, encoding: str, declaration: Declaration = None
) -> Iterator[LineBlock]:
    """Yield the lines of `path` in blocks. Only LF and CRLF end a line."""
    with open_text(path, encoding, declaration) as stream:
        splitter = _LineSplitter(path, stream)
        while text := stream.read(BLOCK_CHARACTERS):
            data = (text + _read_rest_of_line(stream)).encode(errors="surrogateescape")
            block = splitter.split_block(data)
            if block.line_numbers[0] == 1 and b"\n" not in data and b"\r" in data.rstrip(b"\r"):
                raise InputError(
                    f"{path}: its lines end with a carriage return (CR) alone. "
                    "Save it with Unix (LF) or Windows (CRLF) line ends."
                )
            splitter.validate_encoding(block.line_numbers[block.undecodable.argmax()], "lines")
            yield block


def read_element_blocks(
    path: str, encoding: str, size: int, element_ends: list[bytes], declaration: Declaration = None
) -> Iterator[bytes]:
    """Yield XML or JSON as UTF-8 blocks of about `size` characters, with 0xFF for undecodable text.

    The file may be one line, so the encoding is checked per element, split at `element_ends`.
    """
    with open_text(path, encoding, declaration) as stream:
        splitter, line = _LineSplitter(path, stream), 1
        while text := stream.read(size):
            data = (text + stream.readline(size)).encode(errors="surrogateescape")
            elements = data.replace(b"\n", b" ")
            for element_end in element_ends:
                elements = elements.replace(element_end, b"\n")
            splitter.split_block(elements)
            error_line = line + data.count(b"\n", 0, max(0, data.find(b"\xff")))
            splitter.validate_encoding(error_line, "elements")
            line += data.count(b"\n")
            yield data


def iter_lines(path: str, encoding: str, declaration: Declaration = None) -> Iterator[NumberedLine]:
    return flatten_blocks(read_line_blocks(path, encoding, declaration))


def flatten_blocks(blocks: Iterable[LineBlock]) -> Iterator[NumberedLine]:
    for block in blocks:
        reasons = block.pick_reasons().to_pylist()
        yield from zip(block.line_numbers.tolist(), block.text.to_pylist(), reasons, strict=True)


def _read_rest_of_line(stream: TextIO) -> str:
    """Consume `stream` to the next line end. Return enough of it to detect an overlong line."""
    prefix = chunk = stream.readline(MAX_LINE_BYTES + len("\r\n"))
    while chunk and not chunk.endswith("\n"):
        chunk = stream.readline(MAX_LINE_BYTES)
    return prefix
