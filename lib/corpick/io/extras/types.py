"""The types of extra columns.

A text format's values are stored as they are written, and get a type only once all rows of all
corpora are known. `find_common_type` returns the same type for any order and grouping of the rows.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from corpick.io.rows import Cell
from corpick.native.strings import Column

CELL_TYPE = pa.struct({"text": pa.string(), "quoted": pa.bool_()})

_INTEGER = r"(?:0|[1-9]\d{0,17})"
"""An integer. One with a leading zero or more digits is an identifier, and must stay text."""
_TYPE_PATTERNS = {
    pa.int64(): rf"^-?{_INTEGER}$",
    pa.float64(): rf"^-?(?:{_INTEGER}(?:\.\d*)?|\.\d+)(?:[eE](?:\+?\d\d?|-\d{{1,3}}))?$",
    pa.bool_(): r"(?i)^(?:true|false)$",
}
_MISSING = r"(?i)^(?:nan|#?n/?a|null|none|\\N)?$"
_DELTA_NATIVE_TYPES = (pa.null(), pa.bool_(), pa.float32(), pa.float64(), pa.date32(), pa.binary())
_DELTA_TYPES = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.float16(): pa.float32(),
    pa.date64(): pa.date32(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
} | {native: native for native in _DELTA_NATIVE_TYPES}


def build_cell_array(cells: Sequence[Cell | None]) -> pa.Array:
    texts, quoted = zip(*(cell or (None, False) for cell in cells), strict=True)
    encoded = [text and text.encode(errors="replace") for text in texts]  # JSON has lone surrogates
    return pa.StructArray.from_arrays([pa.array(encoded, pa.string()), quoted], fields=CELL_TYPE)


def to_unquoted_cells(texts: pa.Array) -> pa.Array:
    """Return `texts` as cells that are not marked as text, and so may be numbers."""
    return pa.StructArray.from_arrays([texts, pa.repeat(False, len(texts))], fields=CELL_TYPE)


def cast_for_delta(column: pa.Array) -> pa.Array:
    """Return a typed `column` in the nearest type that Delta has, with any text as valid UTF-8."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    dtype = _to_delta_type(column.type)
    return cast_to_string(column) if dtype == pa.string() else column.cast(dtype, safe=False)


def infer_type(column: Column) -> pa.DataType:
    """Return the narrowest type that fits `column`, or the null type for cells without values."""
    if column.type != CELL_TYPE:
        return column.type
    values = _get_cell_values(column)
    if pc.any(pc.and_(pc.struct_field(column, "quoted"), pc.is_valid(values))).as_py():
        return pa.string()
    if not len(values := values.drop_null()):
        return pa.null()
    for data_type, pattern in _TYPE_PATTERNS.items():
        if pc.all(pc.match_substring_regex(values, pattern)).as_py():
            return data_type
    return pa.string()


def find_common_type(data_types: Iterable[pa.DataType]) -> pa.DataType:
    """Return the narrowest type that can represent the values of all `data_types`."""
    types = set(data_types) - {pa.null()}
    if len(types) < 2:
        return types.pop() if types else pa.null()
    if all(map(pa.types.is_integer, types)):
        return pa.int64()
    predicates = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal
    is_numeric = all(any(has_type(item) for has_type in predicates) for item in types)
    return pa.float64() if is_numeric else pa.string()


def cast_column(column: Column, data_type: pa.DataType) -> Column:
    """Return `column` cast to `data_type`, which is the common type of this column and others."""
    if data_type == column.type:
        return column
    if data_type == pa.string():
        return cast_to_string(column)
    if column.type == CELL_TYPE:
        values = _get_cell_values(column)
        is_all_null = values.null_count == len(values)
        return pa.nulls(len(values), data_type) if is_all_null else values.cast(data_type)
    if data_type == pa.float64():
        column = column.cast(pa.string())  # or a single-precision 0.1 would be 0.10000000149
    return column.cast(data_type)


def cast_to_string(column: Column) -> Column:
    """Return any `column` as valid UTF-8 text. An empty unquoted cell becomes null."""
    if column.type == CELL_TYPE:
        text, quoted = (pc.struct_field(column, name) for name in ("text", "quoted"))
        return pc.if_else(pc.or_(quoted, pc.not_equal(text, "")), text, None)
    if "string" in str(column.type) and not column.type.num_fields:
        column = column.cast(pa.large_binary())  # The cast back to a string validates the UTF-8.
    try:
        return column.cast(pa.string())
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        texts = [None if value is None else format_value(value) for value in column.to_pylist()]
        return pa.array(texts, pa.string())


def format_value(value: Any) -> str:
    """Return `value` as text. A list becomes JSON, and bytes that are not UTF-8 are escaped."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=format_value)
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def _get_cell_values(cells: Column) -> Column:
    """Return the trimmed texts of `cells`, with null for a missing-value marker such as N/A."""
    text, quoted = (pc.struct_field(cells, name) for name in ("text", "quoted"))
    text = pc.utf8_trim_whitespace(text)
    is_missing = pc.if_else(quoted, pc.equal(text, ""), pc.match_substring_regex(text, _MISSING))
    return pc.if_else(is_missing, None, text)


def _to_delta_type(data_type: pa.DataType) -> pa.DataType:
    def convert_child(child_type: pa.DataType) -> pa.DataType:
        return pa.string() if child_type == pa.null() else _to_delta_type(child_type)

    if pa.types.is_timestamp(data_type):
        return pa.timestamp("us", data_type.tz and "UTC")
    if pa.types.is_map(data_type):
        return pa.map_(convert_child(data_type.key_type), convert_child(data_type.item_type))
    if pa.types.is_struct(data_type):
        return pa.struct({field.name: convert_child(field.type) for field in data_type})
    if isinstance(data_type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return pa.list_(pa.field("element", convert_child(data_type.value_type)))
    if pa.types.is_signed_integer(data_type) or pa.types.is_decimal128(data_type):
        return data_type
    if pa.types.is_fixed_size_binary(data_type):
        return pa.binary()
    return _DELTA_TYPES.get(data_type, pa.string())
