"""Logic shared by all readers: side selection, inference caching and batching."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from corpick.io import rows
from corpick.io.discovery.files import CorpusFile
from corpick.io.discovery.formats import parse_name_languages
from corpick.io.extras.projection import append_extra_columns
from corpick.io.extras.types import build_cell_array
from corpick.io.schema_inference.header import MAX_LISTED_NAMES
from corpick.io.schema_inference.row_languages import RowLanguageFilter
from corpick.native.strings import from_texts, from_utf8
from corpick.text.language_names import LanguageMatcher, is_same_language

type Inferences = dict[str, dict[str, Any]]
"""By name, each inferred `value` of a file, with the `row_count` and `digest` of its evidence."""

_BATCH_ROWS, _BATCH_CHARACTERS = 8192, 1 << 20
_SURROGATE = re.compile("[\ud800-\udfff]")


class ReadContext:
    """One read of `file`. For monolingual text, the other side's entry in `languages` is ""."""

    def __init__(self, file: CorpusFile, languages: tuple[str, str], recorded: Inferences) -> None:
        self.file, self.path, self.languages = file, file.paths[0], languages
        self.column_names: list[str] = []  # Listed in the message about a missing extra column.
        self.row_filter = RowLanguageFilter(self.path, languages)
        self._matcher, self._inferences = LanguageMatcher(self.path, languages), recorded

    def select_sides[T](self, tags: Iterable[str], values: Sequence[T], default: T) -> tuple[T, T]:
        """Return the source and the target among `values`, by their language `tags`."""
        source, target = self._matcher.match_tags(tuple(tags))
        return (
            default if source is None else values[source],
            default if target is None else values[target],
        )

    def complete_tags(self, source: str | None, target: str | None) -> tuple[str, str]:
        """Return the tags `source` and `target`, defaulting a missing one from `languages`."""
        source = source or self.languages[0]
        return source, target or self.languages[not is_same_language(source, self.languages[1])]

    def add_column_names(self, names: Iterable[str]) -> None:
        if len(self.column_names) < MAX_LISTED_NAMES:
            self.column_names += [name for name in names if name not in self.column_names]

    def infer_once[T](
        self, name: str, value_type: type[T], evidence: Sequence[object], infer: Callable[[], T]
    ) -> T:
        """Return the value recorded under `name`, or else call `infer` and record its result.

        A value is valid while `evidence` starts with the rows that it was inferred from, so it
        is reused after an append, not a replacement. With no `evidence`, nothing is recorded.
        """

        def compute_digest(sample: Sequence[object]) -> str:
            options = self.languages, self.file.columns, parse_name_languages(self.path)
            return hashlib.sha256(json.dumps([options, sample]).encode()).hexdigest()[:32]

        record = self._inferences.pop(name, None)
        if not record or record["digest"] != compute_digest(evidence[: record["row_count"]]):
            value, digest = msgspec.to_builtins(infer()), compute_digest(evidence)
            record = {"value": value, "row_count": len(evidence), "digest": digest}
        if evidence:
            self._inferences[name] = record
        return msgspec.convert(record["value"], value_type)

    def iter_batches(self, items: Iterable[Any]) -> Iterator[pa.RecordBatch]:
        """Yield a reader's `items` as batches. Raise if none was in the project's languages."""

        def iter_checked_items() -> Iterator[Any]:
            yield from items
            self._matcher.require_match()
            self.row_filter.require_match()

        for item_type, group in groupby(iter_checked_items(), type):
            for batch in batch_records(group) if item_type is rows.PairRecord else group:
                names = self.column_names if self.file.extra_columns else ()
                yield append_extra_columns(batch, {}, names)


def batch_records(records: Iterable[rows.PairRecord]) -> Iterator[pa.RecordBatch]:
    """Yield `records` in batches. Line numbers identify rows, so a repeated one is incremented."""
    buffer = []
    last_line = size = 0
    for line, source, target, reason, extra_cells in records:
        last_line = line if line > last_line else last_line + 1
        size += len(source) + len(target)
        buffer.append((last_line, *_encode_pair(source, target, reason or ""), extra_cells))
        if len(buffer) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield _build_pair_batch(buffer)
            buffer, size = [], 0
    if buffer:
        yield _build_pair_batch(buffer)


def _encode_pair(source: str, target: str, reason: str) -> tuple[bytes, bytes, str]:
    try:
        source_bytes, target_bytes = source.encode(), target.encode()
    except UnicodeEncodeError:
        source, target = (_SURROGATE.sub("\ufffd", side) for side in (source, target))
        return _encode_pair(source, target, "undecodable")
    if len(source_bytes) > rows.MAX_LINE_BYTES or len(target_bytes) > rows.MAX_LINE_BYTES:
        limit = rows.PREVIEW_BYTES
        return source[:limit].encode(), target[:limit].encode(), "too_long"
    return source_bytes, target_bytes, reason


def _build_pair_batch(encoded_rows: Sequence[tuple[Any, ...]]) -> pa.RecordBatch:
    lines, sources, targets, reasons, row_cells = zip(*encoded_rows, strict=True)
    source, target, reason = from_utf8(sources), from_utf8(targets), from_texts(reasons)
    empty_side = rows.pick_first_reason(empty_side=rows.is_blank(source) | rows.is_blank(target))
    reason = pc.if_else(pc.binary_length(reason).cast(pa.bool_()), reason, empty_side)
    batch = rows.build_batch(rows.PAIR_SCHEMA, lines, source, target, reason)
    names = sorted(set().union(*row_cells))
    columns = {name: build_cell_array([cells.get(name) for cells in row_cells]) for name in names}
    return append_extra_columns(batch, columns)
