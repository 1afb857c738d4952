"""Qt Linguist's `.ts`: a pair for each message, or for each of its plural forms."""

from collections.abc import Iterator

from corpick.io.parsing.markup import Element, find_child, iter_units, restore_markers
from corpick.io.readers.base import ReadContext
from corpick.io.rows import PairRecord
from corpick.text.language_names import is_same_language


def read_records(context: ReadContext) -> Iterator[PairRecord]:
    for message in iter_units(context.file, ["TS"], ["message"]):
        root = message.getroottree().getroot()
        source_tag, target_tag = root.get("sourcelanguage"), root.get("language")
        if not source_tag and target_tag and is_same_language(target_tag, context.languages[0]):
            source_tag = "en"  # The file translates into the project's source language.
        tags = context.complete_tags(source_tag, target_tag)
        translation = find_child(message, "translation")
        state = None if translation is None else translation.get("type")
        for form in message.findall("{*}translation/{*}numerusform") or [translation]:
            texts = _extract_text(find_child(message, "source")), _extract_text(form)
            is_draft = state == "unfinished" and texts[1].strip() and not context.file.drafts
            is_obsolete = state in ("obsolete", "vanished")
            reason = "draft" if is_draft else "obsolete" if is_obsolete else None
            yield PairRecord(message.sourceline, *context.select_sides(tags, texts, ""), reason)


def _extract_text(element: Element | None) -> str:
    """Return the text of `element` or its first length variant. A `<byte>` becomes a space."""
    if element is None:
        return ""
    element = next(element.iterchildren("{*}lengthvariant"), element)
    return restore_markers(" ".join([element.text or "", *(byte.tail or "" for byte in element)]))
