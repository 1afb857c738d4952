"""A table as Spark SQL reads it: each row's source and target, its file and its row index."""

from itertools import chain
from typing import NamedTuple

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import BinaryType, DataType, NullType, StringType, StructType

from corpick.errors import InputError
from corpick.io.discovery.files import CorpusFile
from corpick.io.filesystem.paths import format_hadoop_uri, parse_path
from corpick.io.schema_inference import fields
from corpick.io.schema_inference.fields import FieldPath, SideFields
from corpick.io.schema_inference.header import SAMPLE_ROWS
from corpick.io.schema_inference.row_languages import LanguageColumns
from corpick.spark.sql_session import DELTA_PROPERTIES, has_delta

_LANGUAGE_COLUMNS = "first_language", "second_language"
_BUCKET_COUNT = 1024
type _LeafTypes = dict[FieldPath, DataType]


class RowLayout(NamedTuple):
    """Describes the DataFrame that `read_indexed_rows` returns."""

    pair_columns: list[str]
    """`source` and `target`, then any columns of language tags, as in `language_columns`."""
    language_columns: LanguageColumns | None
    extra_aliases: dict[str, str]
    """The DataFrame's name for each of the corpus's extra columns that the table has."""
    table_columns: list[str]


def read_indexed_rows(
    session: SparkSession, corpus: CorpusFile, languages: tuple[str, str]
) -> tuple[DataFrame, RowLayout]:
    """Return binary `source` and `target`, their `file`, its `modified_at`, and the `row` index.

    Spark gives row indices only in Parquet tables, and in Delta tables with deletion vectors or row
    tracking. Elsewhere a file's rows are sorted by their text. A view has no files, so hash buckets
    of the text replace them. `extras` has the types and values of any extra columns, as JSON.
    """
    frame = _open_table(session, corpus)
    types, metadata = _get_leaf_types(frame.schema), _get_file_metadata(frame)
    sides = _find_side_fields(frame, types, corpus, languages)
    columns = {
        name: F.coalesce(frame[_quote_field(field)].cast("binary"), F.lit(b""))
        for name, field in zip(("source", "target"), sides.text_fields, strict=True)
    }
    file = F.pmod(F.xxhash64(*columns.values()), F.lit(_BUCKET_COUNT)).cast("string")
    modified_at = F.lit(0)
    if {"file_path", "file_modification_time"} <= metadata.keys():
        file, modified_at = metadata["file_path"], F.unix_millis(metadata["file_modification_time"])
    for name, field in zip(_LANGUAGE_COLUMNS, sides.language_fields, strict=False):
        columns[name] = F.coalesce(frame[_quote_field(field)].cast("string"), F.lit(""))
    extra_fields = fields.resolve_field_names(corpus.extra_columns, list(types))
    aliases = {name: f"extra_{index}" for index, name in enumerate(extra_fields)}
    layout = RowLayout(list(columns), sides.language_columns, aliases, list(map(".".join, types)))
    extras = {aliases[name]: frame[_quote_field(field)] for name, field in extra_fields.items()}
    if extras:  # also a sort key, so that rows with the same text have a defined order
        texts = ((F.typeof(column), column.cast("string")) for column in extras.values())
        columns["extras"] = F.to_json(F.array(*chain(*texts)))
    row_index = F.row_number().over(Window.partitionBy("file").orderBy(*columns)) - 1
    columns |= extras | {"file": file, "modified_at": modified_at}
    output_columns = [column.alias(name) for name, column in columns.items()]
    if "row_index" in metadata:
        return frame.select(*output_columns, metadata["row_index"].alias("row")), layout
    return frame.select(*output_columns).withColumn("row", row_index.cast("long")), layout


def _open_table(session: SparkSession, corpus: CorpusFile) -> DataFrame:
    name = corpus.paths[0]
    try:
        if not corpus.in_catalogue:
            return session.read.format("delta").load(format_hadoop_uri(parse_path(name)))
        session.catalog.refreshTable(name)  # a session caches a table's file list
        return session.table(name)
    except (PySparkException, Py4JJavaError) as error:
        cause = error.java_exception.getMessage() if isinstance(error, Py4JJavaError) else error
        message = str(cause).strip().partition("\n")[0]
        if "delta" in message.lower() and not has_delta(session):
            confs = " and ".join(map("=".join, DELTA_PROPERTIES.items()))
            message += f"\nFor a Delta table, start your Spark session with Delta's jars, {confs}."
        elif corpus.in_catalogue:
            message += "\nCheck the name, and the Spark properties that set up its catalogue."
        raise InputError(f"Spark cannot read the table {name}: {message}") from None


def _find_side_fields(
    frame: DataFrame, types: _LeafTypes, corpus: CorpusFile, languages: tuple[str, str]
) -> SideFields:
    def read_first_values(field: FieldPath) -> list[str]:
        cells = frame.select(F.col(_quote_field(field)).cast("string")).take(SAMPLE_ROWS)
        return [cell or "" for (cell,) in cells]

    order = languages[::-1] if corpus.backwards else languages
    sides = fields.find_side_fields(corpus.columns, order, tuple(types), read_first_values)
    if sides is None:
        raise fields.make_ambiguous_fields_error(corpus.paths[0], languages, tuple(types))
    for field in sides.text_fields:
        if not isinstance(types[field], StringType | BinaryType | NullType):
            raise fields.make_non_text_error(corpus.paths[0], field, types[field].simpleString())
    return sides.swap_sides() if corpus.backwards else sides


def _quote_field(field: FieldPath) -> str:
    return ".".join(f"`{name.replace('`', '``')}`" for name in field)


def _get_leaf_types(data_type: DataType, path: FieldPath = ()) -> _LeafTypes:
    if not isinstance(data_type, StructType):
        return {path: data_type}
    children = (_get_leaf_types(field.dataType, (*path, field.name)) for field in data_type)
    return dict(chain(*map(dict.items, children)))


def _get_file_metadata(frame: DataFrame) -> dict[str, Column]:
    """Return the fields of Spark's hidden column `_metadata`, which locates a row in storage."""
    try:
        metadata = frame.metadataColumn("_metadata")
    except AnalysisException:
        return {}
    return {name: metadata[name] for *_, name in _get_leaf_types(frame.select(metadata).schema)}
