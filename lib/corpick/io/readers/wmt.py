"""WMT's XML test sets: each document has a source and references, whose segments share ids."""

from collections.abc import Iterator

from corpick.errors import InputError
from corpick.io.parsing.inline import extract_text
from corpick.io.parsing.markup import Element, iter_units
from corpick.io.readers.base import ReadContext
from corpick.io.rows import PairRecord


def read_records(context: ReadContext) -> Iterator[PairRecord]:
    for document in iter_units(context.file, ["dataset"], ["doc"]):
        versions = list(document.iterchildren("{*}src", "{*}ref"))
        sides = context.select_sides((side.get("lang", "") for side in versions), versions, None)
        sources, targets = (_index_segments(context.path, side) for side in sides)
        for key, segment in (sources | targets | sources).items():
            source, target = extract_text(sources.get(key)), extract_text(targets.get(key))
            yield PairRecord(segment.sourceline, source, target)


def _index_segments(path: str, version: Element | None) -> dict[str, Element]:
    segments: dict[str, Element] = {}
    for number, segment in enumerate([] if version is None else version.iter("{*}seg"), 1):
        key = segment.get("id", str(number))
        if segments.setdefault(key, segment) is not segment:
            raise InputError(
                f"{path}:{segment.sourceline}: the document already has a segment {key}. "
                "Use unique segment ids."
            )
    return segments
