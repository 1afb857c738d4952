"""Streaming the elements of a JSON array, with their line numbers and verbatim number literals."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from corpick.errors import InputError
from corpick.io.parsing.lines import read_element_blocks
from corpick.io.rows import MAX_UNIT_BYTES
from corpick.io.streams import open_text

BLOCK_CHARACTERS = 1 << 16

_ARRAY_START = re.compile(r"\s*\[\s*[][{]")
_JSONL_OF_ARRAYS = re.compile(r"\s*\[.*\][ \t\r]*\n\s*\[")
_NON_SPACE = re.compile(r"\S")


class RawNumber(str):
    """A number literal, verbatim."""


DECODER = json.JSONDecoder(parse_int=RawNumber, parse_float=RawNumber, strict=False)


def is_json_array(path: str, encoding: str) -> bool:
    """Return whether `path` is one JSON array, and not JSON Lines whose lines are arrays."""
    with open_text(path, encoding) as stream:
        prefix = stream.read(BLOCK_CHARACTERS)
    return bool(_ARRAY_START.match(prefix)) and not _JSONL_OF_ARRAYS.match(prefix)


def iter_elements(path: str, encoding: str) -> Iterator[tuple[int, str, Any]]:
    """Yield the line number, text and parsed value of each array element in `path`."""
    scanner = _JsonScanner(path, encoding)
    scanner.consume_token("[")
    while not scanner.consume_token("]"):
        yield scanner.parse_element()
        if not scanner.consume_token(",") and scanner.peek_character() != "]":
            raise scanner.make_error("expected a comma or the closing bracket")
    if scanner.peek_character():
        raise scanner.make_error("text follows the closing bracket")


class _JsonScanner:
    def __init__(self, path: str, encoding: str) -> None:
        self._blocks = read_element_blocks(path, encoding, BLOCK_CHARACTERS, [b"]", b"}"])
        self._path, self._buffer, self._offset, self._line = path, "", 0, 1

    def peek_character(self) -> str:
        """Skip whitespace, and return the next character, or "" at the end of the file."""
        while True:
            match = _NON_SPACE.search(self._buffer, self._offset)
            self._advance_to(match.start() if match else len(self._buffer))
            if match or not self._fill_buffer():
                return match[0] if match else ""

    def consume_token(self, token: str) -> bool:
        is_present = self.peek_character() == token
        self._offset += is_present
        return is_present

    def parse_element(self) -> tuple[int, str, Any]:
        self.peek_character()
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._offset)
                if end - self._offset > MAX_UNIT_BYTES:
                    raise self.make_error("this element is too long")
                if end < len(self._buffer) or not self._fill_buffer():  # A number may continue.
                    element = self._line, self._buffer[self._offset : end], value
                    self._advance_to(end)
                    return element
            except json.JSONDecodeError as error:
                if not self._fill_buffer():
                    self._advance_to(error.pos)
                    raise self.make_error(error.msg.lower().removesuffix(" at")) from None
            except RecursionError:
                raise self.make_error("it is nested too deeply") from None

    def make_error(self, cause: str) -> InputError:
        return InputError(
            f"{self._path}:{self._line}: this JSON array is cut off, not valid, or has an element "
            f"past the limit of {MAX_UNIT_BYTES:,} characters: {cause}. Correct it there."
        )

    def _advance_to(self, offset: int) -> None:
        self._line += self._buffer.count("\n", self._offset, offset)
        self._offset = offset

    def _fill_buffer(self) -> bool:
        """Double the buffered input. Return False at end of file or above `MAX_UNIT_BYTES`."""
        unparsed = self._buffer[self._offset :]
        blocks = islice(self._blocks, 1 + len(unparsed) // BLOCK_CHARACTERS)
        if len(unparsed) > MAX_UNIT_BYTES or not (data := b"".join(blocks)):
            return False
        self._buffer, self._offset = unparsed + data.decode(errors="surrogateescape"), 0
        return True
