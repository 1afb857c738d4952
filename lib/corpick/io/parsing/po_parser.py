"""gettext's PO syntax: keywords and C strings, with any white space and comments between them."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from corpick.errors import InputError
from corpick.io.parsing.lines import iter_lines
from corpick.io.rows import MAX_UNIT_BYTES
from corpick.io.streams import UNDECODED

SAMPLE_ENTRIES = 200

_CHARSET = r"Content-Type:[^\n]{0,200}?charset=(?!CHARSET|(?i:utf|ascii))([\w.-]+)"
_DECLARATION = re.compile(_CHARSET.encode())
_TOKEN = re.compile(
    r'"(?P<string>(?:[^"\\]++|\\.)*+)"|(?P<obsolete>#~(?!\|))|(?P<comment>#.*)'
    r"|(?P<keyword>(?:msgctxt|msgid_plural|msgid|msgstr|domain)\b)|(?P<index>\[\s*\d{1,3}\s*\])"
    r"|(?P<other>\S)"
)
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9A-Fa-f]+)|(.))")
_ESCAPE_VALUES = dict(zip('ntbrfva\\"', '\n\t\b\r\f\v\a\\"', strict=True))
_ESCAPED_BYTE_OFFSET = 0xD800
"""Decoded text has no surrogates, so these represent escaped bytes until a field is joined."""
_ESCAPED_BYTES = re.compile("[\ud880-\ud8ff][\ud880-\ud8ff@-~]*")
_ALLOWED_PREDECESSORS = {
    "msgctxt": (None,),
    "msgid": (None, "msgctxt"),
    "msgid_plural": ("msgid",),
    "msgstr": ("msgid", "msgid_plural", "msgstr"),
}
_KEY = re.compile(
    r"\w+(?:[._:/]+[\w-]+)+|[a-z\d]+(?:-[a-z\d]+)+|[A-Za-z][a-z]+[A-Z]\w*|[#$@]?(?=\S*\d)[\w+/=-]+",
    re.ASCII,
)
"""A key such as `menu.open`, `menu-open` or `MenuOpen`, a number such as `#30001`, or a hash."""


@dataclass
class PoMessage:
    line: int = 0
    context: str | None = None
    id: str = ""
    plural: str | None = None
    forms: list[str] = field(default_factory=list)
    """The `msgstr`, or one for each plural form."""
    fuzzy: bool = False
    obsolete: bool = False

    def is_header(self) -> bool:
        return not self.id and self.context is None and not self.obsolete


def is_message_key(text: str) -> bool:
    return len(text) < 300 and bool(_KEY.fullmatch(text))


def has_keyed_msgids(sample: Iterable[PoMessage]) -> bool:
    """Return whether the msgids in `sample` are keys such as `menu.open`, and not text."""
    ids = [item.id for item in sample if any(item.forms) and item.id not in ("", item.forms[0])]
    return 2 * sum(map(is_message_key, ids)) > len(ids) > 10 * sum(" " in text for text in ids)


def iter_messages(path: str, encoding: str) -> Iterator[PoMessage]:
    """Yield the entries of the PO file at `path` in order, including the header."""
    message, last_keyword, size = PoMessage(), None, 0
    for line, keyword, strings, flags in _iter_fields(path, encoding):
        if not strings:
            raise _make_syntax_error(path, line, "no text in quotation marks follows the keyword")
        if last_keyword == "msgstr" and keyword != "msgstr":
            yield message
            message, last_keyword, size = PoMessage(), None, 0
        if keyword == "domain":
            continue
        is_repeated = keyword == last_keyword and message.plural is None
        if is_repeated or last_keyword not in _ALLOWED_PREDECESSORS[keyword]:
            raise _make_syntax_error(path, line, f"{keyword} cannot stand here")
        _require_size(path, line, size := size + sum(map(len, strings)) + 1)
        last_keyword, text = keyword, _decode_escaped_bytes("".join(strings), encoding)
        if keyword == "msgstr":
            message.forms.append(text)
            if message.is_header() and encoding == "utf-8" and (match := re.search(_CHARSET, text)):
                encoding = match[1]
        elif keyword == "msgid":
            message.line, message.id = line, text
        else:
            setattr(message, "context" if keyword == "msgctxt" else "plural", text)
        message.fuzzy |= "fuzzy" in flags and keyword != "msgstr"
        message.obsolete |= "obsolete" in flags
    if last_keyword == "msgstr":
        yield message
    elif last_keyword:
        raise _make_syntax_error(path, line, "the file ends before this entry's msgstr")


def _iter_fields(path: str, encoding: str) -> Iterator[tuple[int, str, list[str], set[str]]]:
    """Yield the line number, keyword, strings and preceding flags of each field in `path`."""
    start_line, keyword, size, form_index = 0, "", 0, 0
    strings, flags, next_flags = list[str](), set[str](), set[str]()
    for lineno, line in _iter_logical_lines(path, encoding):
        is_obsolete = False
        for token in _TOKEN.finditer(line):
            kind = token.lastgroup
            if kind == "string" and keyword:
                text = token["string"]
                strings.append(_ESCAPE.sub(_unescape_match, text) if "\\" in text else text)
                _require_size(path, lineno, size := size + len(text) + 1)
            elif kind == "keyword":
                if keyword:
                    yield start_line, keyword, strings, flags
                form_index = form_index + 1 if keyword == token[0] else 0
                start_line, keyword, strings, size = lineno, token[0], [], 0
                flags, next_flags = next_flags | ({"obsolete"} if is_obsolete else set()), set()
            elif kind == "obsolete":
                is_obsolete = True
            elif kind == "comment":
                if token[0].startswith(("#,", "#!")):
                    next_flags.update(re.split(r"[,\s]+", token[0][2:]))
            elif kind == "index" and keyword == "msgstr" and not strings:
                if int(token[0][1:-1]) != form_index:
                    raise _make_syntax_error(path, lineno, f"msgstr[{form_index}] must come next")
            elif is_obsolete:  # Some tools start ordinary comments with `#~`.
                break
            elif token[0] == '"':
                raise InputError(f"{path}:{lineno}: the text has no closing quotation mark.")
            else:
                raise _make_syntax_error(path, lineno, "it has text outside quotation marks")
    if keyword:
        yield start_line, keyword, strings, flags


def _iter_logical_lines(path: str, encoding: str) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines of `path`. As in C, a trailing backslash continues a line."""
    fragments, size = list[str](), 0
    for lineno, text, reason in iter_lines(path, encoding, _DECLARATION):
        size = size + len(text) if fragments else 0
        _require_size(path, lineno, math.inf if reason == "too_long" else size)
        text = text.replace("\ufffd", UNDECODED) if reason else text
        if text.endswith("\\") and (fragments or not text.startswith("#") or text.startswith("#~")):
            fragments.append(text[:-1])
        else:
            yield lineno - len(fragments), "".join([*fragments, text])
            fragments = []
    if fragments:
        yield lineno, "".join(fragments)


def _unescape_match(escape: re.Match[str]) -> str:
    octal, hexadecimal, letter = escape.groups()
    if letter:
        return _ESCAPE_VALUES.get(letter, escape[0])
    byte = (int(octal, 8) if octal else int(hexadecimal[-2:], 16)) & 0xFF
    return chr(byte if byte < 0x80 else _ESCAPED_BYTE_OFFSET + byte)


def _decode_escaped_bytes(text: str, encoding: str) -> str:
    """Return `text` with its escaped bytes decoded from the catalogue's `encoding`."""

    def decode_run(run: re.Match[str]) -> str:
        return bytes(ord(character) & 0xFF for character in run[0]).decode(encoding, "corpick.mark")

    try:
        return text if text.isascii() else _ESCAPED_BYTES.sub(decode_run, text)
    except LookupError:
        return UNDECODED


def _make_syntax_error(path: str, line: int, cause: str) -> InputError:
    return InputError(f"{path}:{line}: this is not valid PO: {cause}. Correct the line.")


def _require_size(path: str, line: int, size: float) -> None:
    if size > MAX_UNIT_BYTES:
        raise InputError(f"{path}:{line}: this line or entry is too long to read.")
