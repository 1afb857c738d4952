"""Printing the user's text safely, to a pipe that may be closed at any time."""

import json
import os
import re
import sys
from collections.abc import Iterable

# Terminals interpret control codes, separators and bidirectional controls can break or reverse a
# line, and surrogates, which represent a file name's undecodable bytes, cannot be encoded.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_controls(text: str) -> str:
    r"""Return `text` on one line, with escapes such as \t and \x1b in place of control codes."""
    return CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_lines(text: str) -> str:
    """Apply `escape_controls` to each line of `text`, preserving line feeds."""
    return "\n".join(map(escape_controls, text.split("\n")))


def dump_json(value: object) -> str:
    """Serialise `value` as one line of JSON, in which only control codes are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return CONTROL_CHARACTERS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def truncate_lines(lines: list[str], limit: int, suffix: str = "") -> list[str]:
    """Return the first `limit` of `lines`, then the omitted count, if any, with `suffix`."""
    omitted_count = len(lines) - limit
    return [*lines[:limit], f"and {omitted_count:,} more{suffix}"] if omitted_count > 0 else lines


def print_status(message: str) -> None:
    """Print `message` to stderr and flush. Control codes other than line feeds are escaped."""
    print(escape_lines(message), file=sys.stderr, flush=True)


def write_stdout(texts: Iterable[str], flush: bool = False) -> None:
    """Stream `texts` to stdout in UTF-8. With `flush`, each is written without buffering."""
    try:
        for text in texts:
            sys.stdout.buffer.write(text.encode())
            if flush:
                sys.stdout.buffer.flush()
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has closed the pipe, and Python flushes again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
