"""JSON Lines, or a JSON array: an object for each pair, whose sides may be in nested objects."""

import json
import math
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, islice
from types import NoneType
from typing import Any

from corpick.errors import InputError
from corpick.io.parsing import chat, json_array
from corpick.io.parsing.lines import iter_lines
from corpick.io.readers.base import ReadContext
from corpick.io.rows import Cell, PairRecord
from corpick.io.schema_inference import fields
from corpick.io.schema_inference.header import MAX_MALFORMED_SHARE, SAMPLE_ROWS

MAX_DEPTH = 100
_OPTIONAL_TEXT = str, NoneType  # `str | None` would build a union for each row.

type _JsonRow[Values] = tuple[int, str, Values, str | None]
"""A row's line number, its text, its values, and the reason if it is rejected."""
type _Leaves = dict[fields.FieldPath, Any]


def read_records(context: ReadContext) -> Iterator[PairRecord]:
    file, rows = context.file, _iter_flat_rows(context)
    sample = list(islice(rows, SAMPLE_ROWS))

    @lru_cache(64)
    def find_sides(paths: tuple[fields.FieldPath, ...]) -> fields.SideFields | None:
        return fields.find_side_fields(file.columns, context.languages, paths, sample_values)

    def sample_values(path: fields.FieldPath) -> list[str]:
        return [str(values.get(path) or "") for _, _, values, _ in sample]

    schemas = [tuple(values) for _, _, values, _ in sample if values]
    default_sides = next(filter(None, map(find_sides, schemas)), None)
    _validate_syntax(context.path, sample, has_sides=bool(default_sides))
    if schemas and not default_sides:
        raise fields.make_ambiguous_fields_error(context.path, context.languages, schemas[0])
    find_extras = lru_cache(64)(partial(fields.resolve_field_names, file.extra_columns))
    for line, text, values, reason in chain(sample, rows):
        cells = {}
        if file.extra_columns:
            extra_paths = find_extras(tuple(values))
            cells = {name: _to_cell(values[path]) for name, path in extra_paths.items()}
            context.add_column_names(map(".".join, values))
        # A numbered column stays the first row's field, whatever the order of later rows' fields.
        sides = default_sides if file.columns else find_sides(tuple(values)) or default_sides
        source, target = map(values.get, sides.text_fields) if sides else (None, None)
        is_text = isinstance(source, _OPTIONAL_TEXT) and isinstance(target, _OPTIONAL_TEXT)
        if sides and is_text and (source or target):
            record = PairRecord(line, source or "", target or "", reason, cells)
            tags = [str(values.get(path) or "") for path in sides.language_fields]
            yield context.row_filter.orient_record(record, sides.language_columns, tags)
        else:
            is_empty = is_text and sides and not values.keys().isdisjoint(sides.text_fields)
            reason = reason or ("wrong_columns" if values and not is_empty else None)
            yield PairRecord(line, text, "", reason, cells)


def _to_cell(value: Any) -> Cell:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None, False
    if isinstance(value, str):
        return value, not isinstance(value, json_array.RawNumber)
    return _format_json(value), False


def _format_json(value: Any, depth: int = 0) -> str:
    """Return `value` as JSON text, with each number literal preserved verbatim."""
    if depth == MAX_DEPTH:
        return "null"
    if isinstance(value, list):
        return f"[{', '.join(_format_json(item, depth + 1) for item in value)}]"
    if isinstance(value, dict):
        items = (f"{_format_json(key)}: {_format_json(value[key], depth + 1)}" for key in value)
        return f"{{{', '.join(items)}}}"
    is_number = isinstance(value, json_array.RawNumber)
    return str(value) if is_number else json.dumps(value, ensure_ascii=False)


def _iter_flat_rows(context: ReadContext) -> Iterator[_JsonRow[_Leaves]]:
    """Yield the leaf values of each object, and of a conversation once for each exchange."""
    objects = _iter_objects(context.path, context.file.encoding)
    sample = list(islice(objects, SAMPLE_ROWS))
    turns, prompt = chat.list_turn_pairs(row[2] for row in sample if row[2]), chat.PromptTemplate()
    if len(dict(turns)) >= chat.MIN_PROMPT_SOURCES:
        infer = partial(chat.infer_prompt_template, turns)
        prompt = context.infer_once("prompt", chat.PromptTemplate, turns, infer)
    for line, text, value, reason in chain(sample, objects):
        try:
            exchanges = [] if value is None else chat.extract_exchanges(value, prompt)
            rows = [dict(_iter_leaves(exchange)) for exchange in exchanges]
        except RecursionError:
            rows = []
        if not rows:
            rows, reason = [{}], reason or ("malformed" if text.strip() else None)
        for values in rows:
            yield line, text, values, reason


def _iter_objects(path: str, encoding: str) -> Iterator[_JsonRow[dict[str, Any] | None]]:
    if json_array.is_json_array(path, encoding):
        for line, text, value in json_array.iter_elements(path, encoding):
            yield line, text, _coerce_to_object(value), None
        return
    for line, text, reason in iter_lines(path, encoding):
        try:
            value = None if reason == "too_long" else json_array.DECODER.decode(text)
        except ValueError, RecursionError:
            value = None
        yield line, text, _coerce_to_object(value), reason


def _coerce_to_object(value: Any) -> dict[str, Any] | None:
    if isinstance(value, dict):
        return value
    match value:
        case [str() as source, target]:
            return {"source": source, "target": target}
        case [{"role": _}, *_]:
            return {"messages": value}
    return None


def _iter_leaves(
    values: dict[str, Any], parents: fields.FieldPath = ()
) -> Iterator[tuple[fields.FieldPath, Any]]:
    if len(parents) == MAX_DEPTH:
        raise RecursionError
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _iter_leaves(value, (*parents, name))
        else:
            yield (*parents, name), value


def _validate_syntax(path: str, sample: list[_JsonRow[_Leaves]], has_sides: bool) -> None:
    """Raise if `sample` is mostly not JSON, or is a single object that wraps the pairs."""
    rows = [(line, text.strip(), reason) for line, text, _, reason in sample if text.strip()]
    malformed = [line for line, _, reason in rows if reason == "malformed"]
    is_indented = bool(rows) and rows[0][1] in ("{", "[")
    is_wrapper = [reason for _, _, reason in rows] == ["too_long"]
    if len(sample) == 1 and not has_sides:
        arrays = (value for value in sample[0][2].values() if isinstance(value, list) and value)
        is_wrapper |= any(isinstance(items[0], dict | list) for items in arrays)
    if is_indented or is_wrapper or len(malformed) > MAX_MALFORMED_SHARE * len(rows):
        raise InputError(
            f"{path}:{malformed[0] if malformed else rows[0][0]}: this is not JSON Lines, which "
            "has one whole object for a pair on each line, nor a JSON array of such objects. If "
            "the array is inside an object, `jq .NAME` extracts it."
        )
