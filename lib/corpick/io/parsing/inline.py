"""The text of a segment in TMX or XLIFF: tracked changes accepted, and inline codes removed."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, cast

from corpick.io.parsing.markup import Element, get_local_name, join_wrapped_lines, restore_markers

type CodeRole = Literal["opens", "closes", "alone"]


@dataclass(eq=False)
class InlineCode:
    """A piece of the original document's markup."""

    role: CodeRole
    id: str | None
    """Matches this code with the same one in the other language, if the tool wrote an id."""
    native: str = ""
    is_break: bool = False
    opener: InlineCode | None = None


type SegmentContent = list[str | InlineCode]

_ROLE_BY_ELEMENT: dict[str, CodeRole] = {
    **dict.fromkeys(("bpt", "bx", "sc"), "opens"),
    **dict.fromkeys(("ept", "ex", "ec"), "closes"),
    **dict.fromkeys(("ph", "x", "ut", "it", "cp"), "alone"),
}
_ROLE_BY_POSITION: dict[str, CodeRole] = dict.fromkeys(("begin", "open"), "opens")
_ROLE_BY_POSITION |= dict.fromkeys(("end", "close"), "closes")
_PLACEHOLDER_BY_ROLE = {"opens": "<{}>", "closes": "</{}>", "alone": "<{}/>"}
_DELETED = re.compile(r"(?:.*[-:_])?(?:del|deleted?|deletion|removed)", re.IGNORECASE)
_BLOCK_TAGS = "br|hr|p|div|li|t[dhr]|h[1-6]|tab|cr|line-?break|break"
_BREAK = re.compile(
    rf"</?(?:\w+:)?(?:{_BLOCK_TAGS})(?![\w-])|<text:s\b|\\(?:line|par|tab|page|cell)\b|^(?:\s|\\[nrt])+$"
    r"""|&(?:nbsp|#0*(?:9|10|13|160)|#x0*(?:[9ad]|a0));|<mq:ch val=["']\s""",
    re.IGNORECASE,
)
_BREAK_TYPE = re.compile(rf"(?:.*[-:])?(?:[lpc]b|newline|{_BLOCK_TAGS})", re.IGNORECASE)
_INVISIBLE = re.compile(
    r"soft\w{0,6}hyphen|&shy;|\xad|<(?:\w+:)?(?:wbr|bookmark|proofErr)|^\\(?:-|(?:b|i|ul)0? ?)$",
    re.IGNORECASE,
)
"""Markup that renders as nothing, and so may occur inside a word: a bookmark, or RTF's bold."""
_PHRASE_CODE = re.compile(
    r"\{(?P<opens>\d+|[biu^_]+)>|<(?P<closes>\d+|[biu^_]+)\}|\{(?P<alone>[1-9]\d*|j)\}"
)
_VARIABLE = re.compile(r"%(?:\d+\$|\(\w+\))?[\d.]*l{0,2}[sdifu@]|%\d|\$?\{\w+\}|\{\{ ?\w+ ?\}\}")
_GAP = "\ufdd1"
_GAP_BETWEEN_WORDS = re.compile(
    rf"(?<=[\w.,:;!?)\]%\u0300-\u036f\u0900-\u0dff])(?<![\u2e80-\uffef]){_GAP}+"
    r"(?=[^\W\u2e80-\uffef])"
)


@dataclass
class SegmentParser:
    """Reads the segments of one side of a unit in order, as a deletion may span several."""

    original_data: Mapping[str, str] = field(default_factory=dict)
    """XLIFF 2 and Trados store each code's native markup separately, by id."""
    _deletions: set[str] = field(default_factory=set)
    _open_codes: dict[str | None, InlineCode] = field(default_factory=dict)

    def parse_segment(self, element: Element | None) -> SegmentContent:
        self._open_codes.clear()
        if element is not None and not len(element) and not self._deletions:  # Plain text.
            return [text] if (text := element.text) else []
        return [] if element is None else list(self._iter_content(element))

    def _iter_content(self, element: Element) -> Iterator[str | InlineCode]:
        if element.text and not self._deletions:
            yield element.text
        for child in element:
            name = get_local_name(child)
            if name == "em":
                self._deletions.discard(child.get("startRef"))
            elif _is_deletion(child, name):
                self._deletions.update([child.get("id")] if name == "sm" else [])
            elif name in _ROLE_BY_ELEMENT:
                yield from [] if self._deletions else [self._parse_code(child, name)]
            elif name in ("g", "pc") and not self._deletions:
                yield (opener := self._parse_code(child, name))
                yield from self._iter_content(child)
                yield InlineCode("closes", opener.id, "", opener.is_break, opener)
            else:
                yield from self._iter_content(child)
            if child.tail and not self._deletions:
                yield child.tail

    def _parse_code(self, element: Element, name: str) -> InlineCode:
        get = element.get
        key = get("id") if name == "x" else get("dataRef") or get("dataRefStart")
        native = element.text or self.original_data.get(key, "")
        native = native or get("equiv-text") or get("equiv") or get("disp") or ""
        types = (get(key, "") for key in ("type", "ctype", "subType"))
        is_break = bool(_BREAK.search(native)) or any(map(_BREAK_TYPE.fullmatch, types))
        role = _ROLE_BY_POSITION.get(get("pos")) or _ROLE_BY_ELEMENT.get(name, "opens")
        if name == "ut" and native.startswith("<") and not (is_break or native.endswith("/>")):
            role = "closes" if native.startswith("</") else "opens"
        code = InlineCode(role, get("x") or get("id"), native, is_break or name == "cp")
        pair_id = get("i") or get("rid") or get("startRef") or get("id")
        if role == "opens":
            self._open_codes[pair_id] = code
        elif role == "closes":
            code.opener = self._open_codes.pop(pair_id, None)
        elif name == "ut" and not is_break:
            code.role = "opens" if native.startswith("{\\") else "closes" if native == "}" else role
        return code


def _is_deletion(element: Element, name: str) -> bool:
    """Return whether `element` is a tracked deletion, as Trados, memoQ or XLIFF 2 writes one."""
    if name not in ("mrk", "sm"):
        return name == "del"
    kinds = (element.get(key, "") for key in ("mtype", "type", "{MQXliff}tctype"))
    return any(map(_DELETED.fullmatch, kinds))


def render_pair(
    source: SegmentContent, target: SegmentContent, keep_placeholders: bool
) -> tuple[str, str]:
    """Render `source` and `target` as text, removing inline codes unless `keep_placeholders`."""
    placeholders = _assign_placeholders(source, target) if keep_placeholders else {}
    return _render_segment(source, placeholders), _render_segment(target, placeholders)


def extract_text(element: Element | None) -> str:
    """Return the text of `element` as one line, without inline codes."""
    return join_wrapped_lines(_render_segment(SegmentParser().parse_segment(element), {}))


def _render_segment(pieces: SegmentContent, placeholders: dict[InlineCode, str]) -> str:
    def render_code(code: InlineCode) -> str:
        if code.is_break:
            return f" {placeholders.get(code, '')} "
        if placeholders:
            return placeholders[code]
        return _GAP if code.role == "alone" and not _INVISIBLE.search(code.native) else ""

    if len(pieces) == 1 and isinstance(pieces[0], str):
        return restore_markers(pieces[0])
    if not any(isinstance(piece, str) and piece.strip() for piece in pieces):
        return ""
    text = "".join(piece if isinstance(piece, str) else render_code(piece) for piece in pieces)
    text = _GAP_BETWEEN_WORDS.sub(" ", text).replace(_GAP, "")
    return restore_markers(re.sub(r"[ \t\r\n]+", " ", text).strip(" "))


def _list_codes(content: SegmentContent) -> list[InlineCode]:
    return [piece for piece in content if isinstance(piece, InlineCode)]


def _assign_placeholders(source: SegmentContent, target: SegmentContent) -> dict[InlineCode, str]:
    """Map the codes of `source` and `target` to `<1>`, `</1>` or `<2/>`. Variables are kept."""
    sides = ([code for code in _list_codes(side) if not code.opener] for side in (source, target))
    source_codes, placeholders = _match_codes(*sides), {}
    numbers: dict[InlineCode, int] = {}
    for code in _list_codes(source + target):
        source_code = source_codes.get(code.opener or code, code.opener or code)
        if code.role == "alone" and _VARIABLE.fullmatch(source_code.native):
            placeholders[code] = source_code.native
        else:
            number = numbers.setdefault(source_code, len(numbers) + 1)
            placeholders[code] = _PLACEHOLDER_BY_ROLE[code.role].format(number)
    return placeholders


def _match_codes(
    source: list[InlineCode], target: list[InlineCode]
) -> dict[InlineCode, InlineCode]:
    """Map the `target` codes to their equivalents in `source`, whose ids may differ."""
    key_functions: tuple[Callable[[InlineCode], object], ...] = (
        lambda code: code.id and (code.id, code.native),
        lambda code: code.native,
        lambda code: code.id,
        lambda code: not code.id,
    )
    matches: dict[InlineCode, InlineCode] = {}
    for get_key in key_functions:
        codes_by_key: dict[object, deque[InlineCode]] = defaultdict(deque)
        matched_codes = set(matches.values())
        for code in source:
            if code not in matched_codes and get_key(code):
                codes_by_key[code.role, get_key(code)].append(code)
        for code in target:
            if code not in matches and (candidates := codes_by_key[code.role, get_key(code)]):
                matches[code] = candidates.popleft()
    return matches


def parse_phrase_codes(
    source: SegmentContent, target: SegmentContent, markup: Mapping[str, str] | None = None
) -> tuple[SegmentContent, SegmentContent]:
    """Parse Phrase's textual codes in `source` and `target`: `{1>…<1}`, `{b>…<b}` and `{2}`.

    `markup` has their native markup by id, and is None unless Phrase wrote the file. In other files
    `{2}` is more likely a variable, so codes are parsed only in a pair that has a `{1>…<1}`.
    """
    pieces = source + target
    if markup is None and not any(isinstance(piece, str) and "{" in piece for piece in pieces):
        return source, target
    sides = [list(parse_text_codes(side, _PHRASE_CODE, markup or {})) for side in (source, target)]
    closers = {code for code in _list_codes(sides[0] + sides[1]) if code.opener} - set(pieces)
    return (sides[0], sides[1]) if closers or markup is not None else (source, target)


def parse_text_codes(
    content: SegmentContent, pattern: re.Pattern[str], markup: Mapping[str, str]
) -> Iterator[str | InlineCode]:
    """Split `content` at codes. `pattern` captures a code's id in a group named after its role."""
    last_codes: dict[str, InlineCode] = {}
    for piece in content:
        end = 0
        for match in pattern.finditer(piece) if isinstance(piece, str) else ():
            role = cast("CodeRole", match.lastgroup)
            key, native = match[role], markup.get(match[role], "")
            opener = last_codes.get(key) if role == "closes" else None
            last_codes[key] = InlineCode(role, key, native, bool(_BREAK.search(native)), opener)
            yield from (match.string[end : match.start()], last_codes[key])
            end = match.end()
        yield piece[end:] if isinstance(piece, str) else piece
