"""Streaming the units of an XML file in bounded memory."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from lxml import etree

from corpick.errors import InputError
from corpick.io.discovery.files import CorpusFile
from corpick.io.parsing.lines import read_element_blocks
from corpick.io.rows import MAX_UNIT_BYTES
from corpick.io.streams import UNDECODED

type Element = Any
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

_BLOCK_CHARACTERS = 1 << 16
_MAX_TAG_BYTES = 1 << 12
# If the declaration can be read as ASCII, a declared UTF-16 or UTF-32 is incorrect.
_DECLARATION = re.compile(rb"""\A\s*<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf|unicode))([\w.-]+)""")

# Undecodable bytes, and characters that XML forbids, would stop the parser. A noncharacter
# replaces them, so that only their own row is rejected.
_UNDECODED_MARKER = "\ufdd0"
_FORBIDDEN_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))
_TO_UNDECODED = bytes.maketrans(_FORBIDDEN_BYTES, b"\xff" * len(_FORBIDDEN_BYTES))
_FORBIDDEN_REFERENCE = re.compile(
    rb"&#(?:x0*(?i:[0-8bcef]|1[0-9a-f]|fff[ef]|d[89a-f][0-9a-f]{2})"
    rb"|0*(?:[0-8]|1[124-9]|2\d|3[01]|5(?:529[6-9]|5[3-9]\d\d|6\d{3}|7[0-2]\d\d|73[0-3]\d|734[0-3])));"
)

_EXTENSION_BY_ROOT = {"tmx": ".tmx", "xliff": ".xlf", "martif": ".tbx", "tbx": ".tbx", "TS": ".ts"}
_EXTENSION_BY_ROOT |= {"dataset": ".xml", "srcset": ".sgm", "refset": ".sgm"}
_ROOT = re.compile(rb"(?s:<!--.*?(?:-->|\Z))|<!ENTITY[^>]*|<(?:[\w.-]+:)?([A-Za-z][\w.-]*)[\s/>]")


def iter_units(
    file: CorpusFile, roots: Sequence[str], names: Collection[str], ignored: Collection[str] = ()
) -> Iterator[Element]:
    """Yield the elements with these `names`, each of which is cleared before the next is yielded.

    `roots` are the root element's allowed names. A name without a namespace matches in any.
    The content of the `ignored` elements never reaches the parser, and so may be of any size.
    """
    path, local_names = file.paths[0], [name for name in names if "{" not in name]
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{name}" if name in local_names else name for name in names],
        encoding="utf-8",
        resolve_entities="internal",
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    buffered_bytes, root, is_empty = 0, b"", True
    try:
        blocks = _iter_sanitised_blocks(path, file.encoding)
        for block in _strip_element_content(blocks, ignored) if ignored else blocks:
            if not root and (root := next(filter(None, _ROOT.findall(block)), b"")):
                _require_root(path, root.decode(), roots)
            parser.feed(block)
            buffered_bytes, is_empty = buffered_bytes + len(block), is_empty and not block.strip()
            for _, unit in parser.read_events():
                buffered_bytes = 0
                yield unit
                _release_element(unit)
            if buffered_bytes > MAX_UNIT_BYTES:
                raise InputError(
                    f"{path}: over {MAX_UNIT_BYTES:,} bytes were read without the end of a "
                    f"<{'> or <'.join(local_names)}>, which is the limit."
                )
        if not is_empty:
            _require_root(path, get_local_name(parser.close()), roots)
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"{path}:{error.lineno or 1}: this XML is cut off, not well-formed, or past a limit: "
            f"{error.msg}. Correct it there, or export the file again."
        ) from None


def _require_root(path: str, root: str, allowed_roots: Sequence[str]) -> None:
    if root not in allowed_roots:
        hint = "corpick does not read this kind of XML. Export it as TMX or XLIFF."
        if root in _EXTENSION_BY_ROOT:
            hint = f"Give it the extension {_EXTENSION_BY_ROOT[root]}."
        cause = f"its root is <{root}>, but its extension requires <{allowed_roots[0]}>"
        raise InputError(f"{path}: {cause}. {hint}")


def _strip_element_content(blocks: Iterable[bytes], names: Collection[str]) -> Iterator[bytes]:
    """Drop the content of the elements with these `names`, except for its line ends."""
    name = rb"(?:[\w.-]+:)?(?:%s)" % "|".join(names).encode()
    start_tag = re.compile(
        rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<(%s)(?:\s[^<>]*)?(?<!/)>" % name, re.DOTALL
    )
    end_tag, partial_tag = None, b""
    for block in blocks:
        block, partial_tag, pieces, start = partial_tag + block, b"", [], 0
        if (tag_start := block.rfind(b"<", -_MAX_TAG_BYTES)) > block.rfind(b">"):
            block, partial_tag = block[:tag_start], block[tag_start:]
        while start < len(block):
            if end_tag:
                end = block.find(end_tag, start)
                end_tag, end = (end_tag, len(block)) if end < 0 else (None, end)
                pieces.append(b"\n" * block.count(b"\n", start, end))
            else:
                tag = next((match for match in start_tag.finditer(block, start) if match[1]), None)
                end_tag, end = (b"</" + tag[1], tag.end()) if tag else (None, len(block))
                pieces.append(block[start:end])
            start = end
        yield b"".join(pieces)
    yield partial_tag


def _iter_sanitised_blocks(path: str, encoding: str) -> Iterator[bytes]:
    blocks = read_element_blocks(path, encoding, _BLOCK_CHARACTERS, [b"</"], _DECLARATION)
    for index, block in enumerate(blocks):
        if index == 0:  # XML forbids whitespace before the declaration.
            block = re.sub(rb"\A(\s+)(<\?xml[^>]*>)", rb"\2\1", block)
        block = _FORBIDDEN_REFERENCE.sub(b"\xff", block.translate(_TO_UNDECODED))
        yield block.replace(b"\xff", _UNDECODED_MARKER.encode())


def _release_element(element: Element) -> None:
    element.clear()
    while (parent := element.getparent()) is not None:
        while element.getprevious() is not None:
            del parent[0]
        element = parent


def get_local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def get_language_tag(element: Element) -> str:
    return str(element.get(XML_LANG) or element.get("lang", ""))


def find_child(element: Element, name: str) -> Element | None:
    return next(element.iterchildren(f"{{*}}{name}"), None)


def restore_markers(text: str) -> str:
    """Return an element's `text` with `UNDECODED`, which rejects its row, for undecodable bytes."""
    return text.replace(_UNDECODED_MARKER, UNDECODED)


def join_wrapped_lines(text: str) -> str:
    """Return `text` as one line, for formats in which line breaks and indents are only layout."""
    if "\n" not in text:
        return text
    return " ".join(filter(None, (line.strip(" \t\r") for line in text.split("\n"))))
