"""TMX: a translation memory, each of whose units has a segment in any number of languages."""

from collections.abc import Iterator

from corpick.io.parsing.inline import SegmentParser, parse_phrase_codes, render_pair
from corpick.io.parsing.markup import XML_LANG, Element, find_child, get_language_tag, iter_units
from corpick.io.readers.base import ReadContext
from corpick.io.rows import Cell, PairRecord


def read_records(context: ReadContext) -> Iterator[PairRecord]:
    for unit in iter_units(context.file, ["tmx"], ["tu"]):
        variants = list(unit.iterchildren("{*}tuv"))
        sides = context.select_sides(map(get_language_tag, variants), variants, None)
        segments = (None if side is None else find_child(side, "seg") for side in sides)
        source, target = (SegmentParser().parse_segment(segment) for segment in segments)
        texts = render_pair(*parse_phrase_codes(source, target), context.file.placeholders)
        cells = _read_properties(context, [*sides, unit]) if context.file.extra_columns else {}
        yield PairRecord(unit.sourceline, *texts, None, cells)


def _read_properties(context: ReadContext, elements: list[Element]) -> dict[str, Cell]:
    """Return the requested properties and attributes. Later `elements` override earlier ones."""
    values: dict[str, str] = {}
    for element in (element for element in elements if element is not None):
        properties: dict[str, list[str]] = {}
        for child in element.iterchildren("{*}prop"):
            properties.setdefault(child.get("type", ""), []).append(child.text or "")
        values |= {name: value for name, value in element.items() if name != XML_LANG}
        values |= {name: ", ".join(texts) for name, texts in properties.items()}
    context.add_column_names(values)
    values = {name.lower(): value for name, value in values.items()}
    names = context.file.extra_columns
    texts = {name: values.get(name.lower(), values.get(f"x-{name.lower()}")) for name in names}
    return {name: (text, False) for name, text in texts.items() if text is not None}
