"""XLIFF 1.2 and 2: a pair for each segment. Suggestions and notes are not translations."""

import html
import re
from collections.abc import Iterator

from corpick.io.parsing import markup
from corpick.io.parsing.inline import SegmentParser, parse_phrase_codes, render_pair
from corpick.io.parsing.markup import Element, find_child, get_local_name
from corpick.io.readers.base import ReadContext
from corpick.io.rows import PairRecord

type _Segment = tuple[Element | None, Element | None]

_EMBEDDED_ELEMENTS = "internal-file", "skeleton", "in-ctx-preview-skel"
"""These contain the original document, which may be far larger than its text."""
_TRADOS_TAG = "{http://sdl.com/FileTypes/SdlXliff/1.0}tag"
"""The element of a Trados file's header that gives the native markup of each `<x>`."""
_MAX_MARKUP_CHARACTERS = 100  # Enough to classify the markup.
_PHRASE_XMLNS = "http://www.memsource.com/mxlf/2.0"

_FINISHED_STATES = {"translated", "reviewed", "signed-off", "final"}
_UNFINISHED_STATES = {"initial", "new", "needs-translation", "needs-l10n", "needs-adaptation"}
_UNCONFIRMED_QUALIFIER = re.compile("(fuzzy|id)-match|leveraged-mt|(mt|tm)-suggestion|rejected")
"""The start of a `state-qualifier` that marks text which no translator has accepted."""
_TRADOS_CONFIRMED = {"Translated", "ApprovedTranslation", "ApprovedSignOff"}
_MEMOQ_UNCONFIRMED = re.compile(
    "NotStarted|(Pre|Machine)Translated|AssembledFromFragments|(Partially)?Edited|Rejected"
)


def read_records(context: ReadContext) -> Iterator[PairRecord]:
    names, trados_markup = ["trans-unit", "unit", _TRADOS_TAG], {}
    for unit in markup.iter_units(context.file, ["xliff"], names, _EMBEDDED_ELEMENTS):
        if unit.tag == _TRADOS_TAG:
            trados_markup[unit.get("id")] = unit.findtext("{*}ph", "")[:_MAX_MARKUP_CHARACTERS]
            continue
        indices = context.select_sides(_get_language_tags(context, unit), (0, 1), None)
        states = _SegmentStates(unit)
        for segment, texts in _iter_segment_texts(context, unit, trados_markup):
            sides = ("" if index is None else texts[index] for index in indices)
            source, target = map(markup.join_wrapped_lines, sides)
            line = next(side.sourceline for side in segment if side is not None)
            is_draft = not context.file.drafts and texts[1].strip() and states.is_draft(segment[1])
            reason = None if states.is_translatable else "untranslatable"
            yield PairRecord(line, source, target, reason or ("draft" if is_draft else None))


def _iter_segment_texts(
    context: ReadContext, unit: Element, trados_markup: dict[str, str]
) -> Iterator[tuple[_Segment, tuple[str, str]]]:
    """Yield the segments of `unit` that contain text and not only markup, with their texts."""
    # A child of `<data>` is a control character.
    elements = unit.iterfind("{*}originalData/{*}data")
    originals = {data.get("id"): data.text or " " * len(data) for data in elements} or trados_markup
    parsers, phrase_markup = (SegmentParser(originals), SegmentParser(originals)), None
    if _PHRASE_XMLNS in unit.nsmap.values() or re.search(r"(?i)\.mxliff(\.\w+)?$", context.path):
        marks = unit.iterfind("{*}tunit-metadata/{*}mark")
        escaped_markup = {mark.get("id"): mark.findtext("{*}content", "") for mark in marks}
        phrase_markup = {key: html.unescape(text) for key, text in escaped_markup.items()}
    for segment, is_ignorable in _iter_segments(unit):
        source, target = map(SegmentParser.parse_segment, parsers, segment, strict=True)
        contents = parse_phrase_codes(source, target, phrase_markup)
        texts = render_pair(*contents, context.file.placeholders)
        if not is_ignorable and "".join(texts).strip():
            yield segment, texts


def _get_language_tags(context: ReadContext, unit: Element) -> tuple[str, str]:
    source = target = ""
    for parent in unit.iterancestors("{*}file", "{*}xliff"):
        source = source or parent.get("source-language") or parent.get("srcLang")
        target = target or parent.get("target-language") or parent.get("trgLang")
    if not target and (element := find_child(unit, "target")) is not None:
        target = element.get(markup.XML_LANG)
    return context.complete_tags(source, target)


def _iter_segments(unit: Element) -> Iterator[tuple[_Segment, bool]]:
    """Yield each segment of `unit`, and whether it is an XLIFF 2 `<ignorable>`."""
    if get_local_name(unit) == "unit":
        for child in unit.iterchildren("{*}segment", "{*}ignorable"):
            segment = find_child(child, "source"), find_child(child, "target")
            yield segment, get_local_name(child) == "ignorable"
        return
    target = find_child(unit, "target")
    sources, targets = map(_index_segment_markers, (find_child(unit, "seg-source"), target))
    if sources and targets:
        yield from (((sources.get(key), targets.get(key)), False) for key in sources | targets)
    else:
        yield (find_child(unit, "source"), target), False


def _index_segment_markers(side: Element | None) -> dict[str | int, Element]:
    """Return the sentences into which XLIFF 1.2 has split `side`, by their id."""
    markers = [] if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
    return {marker.get("mid", index): marker for index, marker in enumerate(markers)}


class _SegmentStates:
    """The states of a unit's segments. One with no state is finished, as many tools write none."""

    def __init__(self, unit: Element) -> None:
        flags = (element.get("translate") for element in (unit, *unit.iterancestors()))
        is_header = unit.get("restype") == "x-gettext-domain-header"
        self.is_translatable = next(filter(None, flags), "yes") != "no" and not is_header
        definitions = unit.iterfind("{*}seg-defs/{*}seg")
        self._trados_states = {element.get("id"): element.get("conf") for element in definitions}
        self._unit = unit

    def is_draft(self, target: Element) -> bool:
        """Return whether `target` (element or marker) is a draft. Vendor states take precedence."""
        if states := self._trados_states:
            key = target.get("mid", "").replace("_x0020_", " ")  # A split segment has a space.
            levels = [states[key]] if key in states else states.values()
            return not _TRADOS_CONFIRMED.issuperset(levels)
        if status := self._unit.get("{MQXliff}status"):
            return bool(_MEMOQ_UNCONFIRMED.fullmatch(status))
        if confirmed := self._unit.get(f"{{{_PHRASE_XMLNS}}}confirmed"):
            return confirmed in ("0", "false")
        if get_local_name(self._unit) == "unit":
            return target.getparent().get("state") in _UNFINISHED_STATES
        return self._is_draft_in_version_1(find_child(self._unit, "target"))

    def _is_draft_in_version_1(self, target: Element) -> bool:
        state, approved = target.get("state", ""), self._unit.get("approved")
        if approved == "yes" or state in _FINISHED_STATES:
            return False
        qualifier = target.get("state-qualifier", "")
        if state in _UNFINISHED_STATES or _UNCONFIRMED_QUALIFIER.match(qualifier):
            return True
        # Converters from gettext write a fuzzy entry as `approved="no"`.
        data_types = (file.get("datatype") for file in self._unit.iterancestors("{*}file"))
        return approved == "no" and ("po" in data_types or state.startswith("needs-review"))
