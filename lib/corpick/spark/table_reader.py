"""Reading a corpus through Spark SQL in parallel, with line numbers independent of partitions."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, groupby
from operator import itemgetter
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from corpick.errors import InputError
from corpick.io.discovery.files import CorpusFile
from corpick.io.extras.projection import append_extra_columns
from corpick.io.extras.types import cast_for_delta
from corpick.io.filesystem import s3
from corpick.io.filesystem.paths import get_s3_config, parse_path
from corpick.io.readers.parquet import build_validated_batch
from corpick.io.rows import PAIR_SCHEMA
from corpick.io.schema_inference.row_languages import RowLanguageFilter
from corpick.spark.distributed import Cluster, defer_input_error, merge_task_results, split_by_key
from corpick.spark.sql_session import map_to_pickles, open_sql_session
from corpick.spark.table_rows import RowLayout, read_indexed_rows
from corpick.spark.workers import unwrap_spark_errors


class TableFile(NamedTuple):
    """A table's data file. Files sort by age, so appended rows change no earlier line number."""

    modified_at: int
    file: str
    line_count: int
    """The row count up to the last live row. Deleted rows keep their line numbers."""
    text_bytes: int
    checksum: int


@dataclass(frozen=True)
class TableReader:
    cluster: Cluster
    corpus: CorpusFile
    languages: tuple[str, str]

    def build_empty_batch(self) -> pa.RecordBatch:
        """Return an empty batch with the schema of the batches that `map_blocks` reads."""
        with self._open_rows() as (frame, layout):
            empty_table = frame.select("source", *layout.extra_aliases.values()).limit(0).toArrow()
        nulls = {name: pa.nulls(0, empty_table[name].type) for name in empty_table.column_names}
        batch = pa.RecordBatch.from_pylist([], PAIR_SCHEMA)
        return append_extra_columns(batch, _cast_extras(nulls, layout), layout.table_columns)

    def scan_files(self) -> list[TableFile]:
        """Return the table's files, whose checksums depend on each row's content and index."""
        with self._open_rows() as (frame, layout):
            columns = ["row", *layout.pair_columns, *(["extras"] if layout.extra_aliases else [])]
            files = frame.groupBy("modified_at", "file").agg(
                F.max("row") + 1,
                F.sum(F.length("source") + F.length("target")),
                F.bit_xor(F.xxhash64(*columns)),
            )
            return sorted(TableFile(*file) for file in files.collect())

    def map_blocks[T](
        self, files: list[TableFile], block_size: int, function: Callable[..., T]
    ) -> list[T]:
        """Return `function` of the record batches of every `block_size` lines, in line order.

        `files` is the result of `scan_files`. An InputError is raised after all tasks have ended.
        """
        languages = self.languages

        def iter_blocks(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, pa.RecordBatch]]:
            language_filter = RowLanguageFilter("", languages)
            for batch in batches:
                blocks = (batch["line"].to_numpy() - 1) // block_size
                for block, rows in split_by_key(batch, blocks):
                    source, target, *tags = (rows[name] for name in layout.pair_columns)
                    pairs = build_validated_batch(rows["line"].to_numpy(), source, target)
                    pairs = language_filter.orient_batch(pairs, layout.language_columns, tags)
                    yield block, append_extra_columns(pairs, _cast_extras(rows, layout), ())

        def run_task(batches: Iterable[pa.RecordBatch]) -> list[tuple[int, T]] | InputError:
            groups = groupby(iter_blocks(batches), itemgetter(0))
            results = ((block, function(map(itemgetter(1), group))) for block, group in groups)
            return defer_input_error(results)

        if not files:
            return []
        task_count = self.cluster.count_tasks(sum(file.text_bytes for file in files))
        with self._open_rows() as (frame, layout):
            columns = *layout.pair_columns, *layout.extra_aliases.values()
            frame = _add_line_numbers(frame, files).select("line", *columns)
            frame = frame.repartition(task_count, F.floor((F.col("line") - 1) / block_size))
            pickles = map_to_pickles(frame.sortWithinPartitions("line"), run_task).collect()
        results = merge_task_results([pickle.loads(row[0]) for row in pickles])
        return [result for _, result in sorted(results, key=itemgetter(0))]

    @contextmanager
    def _open_rows(self) -> Iterator[tuple[DataFrame, RowLayout]]:
        context, in_catalogue = self.cluster.context, self.corpus.in_catalogue
        if in_catalogue:  # the table's location is unknown until Spark has opened it
            has_s3 = any(context.getConf().contains(s3.PREFIX + key) for key in s3.PROPERTIES)
            s3_config = s3.resolve_config("") if has_s3 else None
        else:
            s3_config = get_s3_config(parse_path(self.corpus.paths[0]))
        with unwrap_spark_errors(), open_sql_session(context, in_catalogue, s3_config) as session:
            yield read_indexed_rows(session, self.corpus, self.languages)


def _cast_extras(columns: pa.RecordBatch, layout: RowLayout) -> dict[str, pa.Array]:
    return {name: cast_for_delta(columns[alias]) for name, alias in layout.extra_aliases.items()}


def _add_line_numbers(frame: DataFrame, files: list[TableFile]) -> DataFrame:
    first_lines = list(accumulate((file.line_count for file in files[:-1]), initial=1))
    offsets = pa.table({"file": [file.file for file in files], "first_line": first_lines})
    frame = frame.join(F.broadcast(frame.sparkSession.createDataFrame(offsets)), "file")
    return frame.withColumn("line", F.col("first_line") + F.col("row"))
