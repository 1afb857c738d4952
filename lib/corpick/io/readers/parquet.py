"""Parquet: a file, a directory of parts, or a Delta table. A row's number is its `line`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from corpick.errors import InputError
from corpick.io import rows
from corpick.io.archives import split_archive_path
from corpick.io.compression import check_expansion, wrap_read_errors
from corpick.io.discovery.delta_log import read_delta_log
from corpick.io.extras.projection import append_extra_columns
from corpick.io.extras.types import cast_for_delta, to_unquoted_cells
from corpick.io.filesystem.paths import parse_path
from corpick.io.readers.base import ReadContext, batch_records
from corpick.io.rows import is_blank, pick_first_reason
from corpick.io.schema_inference import fields
from corpick.io.schema_inference.fields import FieldPath
from corpick.native.strings import from_numbers, from_texts, from_utf8, to_buffers

_BATCH_ROWS = 4096
_TEXT_TYPES = ("string", "binary", "null")

type _FieldTypes = dict[FieldPath, pa.DataType]


@dataclass(frozen=True)
class _ParquetPart:
    path: str
    file: pq.ParquetFile
    partition_values: dict[str, str | None]
    """The value that all of the file's rows have in each partition column."""
    declared_types: _FieldTypes
    """The schema in a Delta log. The file lacks partition columns, and those added later."""

    def cast_field(self, field: FieldPath, column: pa.Array) -> pa.Array:
        """Cast `column` to the type of `field`. Without a log, partition values are untyped."""
        if field[0] in self.partition_values and field not in self.declared_types:
            return to_unquoted_cells(column)
        data_type = self.declared_types.get(field, column.type)
        if column.null_count == len(column):
            return cast_for_delta(pa.nulls(len(column), data_type))
        return cast_for_delta(column.cast(data_type, safe=False))

    def sample_values(self, field: FieldPath) -> list[str]:
        columns = (_to_tag_bytes(column) for [column] in islice(self.iter_columns([field]), 1))
        return [tag.decode(errors="replace") for column in columns for tag in column.to_pylist()]

    def iter_columns(self, field_paths: list[FieldPath]) -> Iterator[list[pa.Array]]:
        """Yield the columns `field_paths` in batches. Their case may differ from the file's."""
        leaves = [field for field, _ in _iter_leaves(self.file.schema_arrow)]
        lookup = {_lower_field(leaf): leaf for leaf in leaves} | {leaf: leaf for leaf in leaves}
        leaf_paths = [lookup.get(field) or lookup.get(_lower_field(field)) for field in field_paths]
        names = [".".join(field) for field in dict.fromkeys(leaf_paths) if field]
        for group in map(self.file.metadata.row_group, range(self.file.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                if chunk.path_in_schema in names:
                    sizes = chunk.total_compressed_size, chunk.total_uncompressed_size
                    check_expansion(self.path, *sizes)
        for batch in self.file.iter_batches(_BATCH_ROWS, columns=names, use_threads=False):
            yield [
                _get_leaf_column(batch, leaf)
                if leaf and field[0] not in self.partition_values
                else _repeat_value(self.partition_values.get(field[0]), len(batch))
                for field, leaf in zip(field_paths, leaf_paths, strict=True)
            ]


def read_records(context: ReadContext) -> Iterator[pa.RecordBatch]:
    if context.file.needs_spark():
        raise InputError(
            f"{context.path} is a Delta table with deletion vectors or column mapping. Reading it "
            "needs Spark, so it can be in pool.paths only. For peek or the domain, copy its rows "
            "to a plain Delta or Parquet table."
        )
    if split_archive_path(context.path)[1]:
        raise InputError(f"{context.path}: Parquet cannot be read inside a zip or tar. Unpack it.")
    line, root = 1, parse_path(context.path)
    log = read_delta_log(root)
    for path in sorted(log.files, key=str) if log else context.file.list_data_files():
        with wrap_read_errors(str(path)), path.open("rb") as stream:
            try:
                file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
                types = dict(_iter_leaves(log.schema if log else file.schema_arrow))
                subpath = str(path).removeprefix(str(root))
                partitions = log.files[path] if log else _parse_partition_values(subpath, types)
                part = _ParquetPart(str(path), file, partitions, types if log else {})
                partition_types = {(name,): pa.string() for name in partitions}
                yield from _read_part(context, part, types | partition_types, line)
                line += file.metadata.num_rows
            except pa.ArrowException as error:
                raise OSError(str(error)) from None


def _read_part(
    context: ReadContext, part: _ParquetPart, types: _FieldTypes, line: int
) -> Iterator[pa.RecordBatch]:
    file, languages, paths = context.file, context.languages, tuple(types)
    sides = fields.find_side_fields(file.columns, languages, paths, part.sample_values)
    if sides is None:
        raise fields.make_ambiguous_fields_error(part.path, languages, paths)
    for field in sides.text_fields:
        data_type = types[field]
        data_type = data_type.value_type if pa.types.is_dictionary(data_type) else data_type
        if str(data_type).removeprefix("large_").removesuffix("_view") not in _TEXT_TYPES:
            raise fields.make_non_text_error(part.path, field, str(data_type))
    context.column_names = list(map(".".join, paths))
    extra_fields = fields.resolve_field_names(file.extra_columns, paths)
    selection = [*sides.text_fields, *sides.language_fields, *extra_fields.values()]
    for arrays in part.iter_columns(selection):
        columns, lines = (
            dict(zip(selection, arrays, strict=True)),
            np.arange(len(arrays[0])) + line,
        )
        batch = build_validated_batch(lines, _to_bytes(arrays[0]), _to_bytes(arrays[1]))
        tags = [_to_tag_bytes(columns[field]).cast(pa.string()) for field in sides.language_fields]
        batch = context.row_filter.orient_batch(batch, sides.language_columns, tags)
        extras = {name: part.cast_field(path, columns[path]) for name, path in extra_fields.items()}
        yield append_extra_columns(batch, extras)
        line += len(batch)


def _parse_partition_values(subpath: str, types: _FieldTypes) -> dict[str, str | None]:
    """Return the partition values such as `lang=de` in `subpath`, except for columns in `types`."""
    directories = (name.partition("=") for name in subpath.split("/")[:-1])
    return {
        unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, equals_sign, value in directories
        if equals_sign and (unquote(name),) not in types
    }


def _iter_leaves(schema: pa.Schema, *parents: str) -> Iterator[tuple[FieldPath, pa.DataType]]:
    for field in schema:
        if pa.types.is_struct(field.type):
            yield from _iter_leaves(field.type, *parents, field.name)
        else:
            yield (*parents, field.name), field.type


def _lower_field(field: FieldPath) -> FieldPath:
    return tuple(map(str.lower, field))


def _get_leaf_column(batch: pa.RecordBatch, field: FieldPath) -> pa.Array:
    return pc.struct_field(batch[field[0]], list(field[1:])) if field[1:] else batch[field[0]]


def _repeat_value(value: str | None, count: int) -> pa.Array:
    if value is None:
        return pa.nulls(count, pa.string())
    return from_texts([value]).take(from_numbers(np.zeros(count, np.int64)))


def _to_tag_bytes(column: pa.Array) -> pa.Array:
    """Return `column` of any type as text bytes. A nested value is not a tag and becomes empty."""
    return _to_bytes(pa.nulls(len(column)) if column.type.num_fields else column.cast(pa.string()))


def _to_bytes(column: pa.Array) -> pa.Array:
    """Return `column` as bytes, which may not be valid UTF-8. A null becomes an empty value."""
    return pc.coalesce(column.cast(pa.large_binary()), from_utf8([b""]).cast(pa.large_binary())[0])


def build_validated_batch(
    lines: NDArray[np.int64], source: pa.Array, target: pa.Array
) -> pa.RecordBatch:
    """Return a batch of `PAIR_SCHEMA` from `source` and `target`, unvalidated non-null bytes."""
    sides = source.cast(pa.large_binary()), target.cast(pa.large_binary())
    if all(np.diff(to_buffers(side)[1]).max(initial=0) <= rows.MAX_LINE_BYTES for side in sides):
        with suppress(pa.ArrowInvalid):  # Invalid UTF-8 is rejected row by row below.
            source, target = (side.cast(pa.string()) for side in sides)
            reasons = pick_first_reason(empty_side=is_blank(source) | is_blank(target))
            return rows.build_batch(rows.PAIR_SCHEMA, lines, source, target, reasons)
    texts = ([cell.as_py().decode("utf-8", "corpick.mark") for cell in side] for side in sides)
    records = map(rows.PairRecord, lines.tolist(), *texts, strict=True)
    return pa.concat_batches(list(batch_records(records)))
