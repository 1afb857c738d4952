"""`pool.where`: a Spark SQL expression, which Spark parses, validates and evaluates."""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import DoubleType, FloatType, StructField

from corpick.errors import InputError
from corpick.spark.distributed import Cluster, Rows
from corpick.spark.sql_session import activate_session, get_isolated_session, map_to_pickles

_ADDRESS_COLUMN = "corpick address"
_SPARK_ERROR = re.compile(r"\[([A-Z][A-Z_.]+)\] (.*?)\s*SQLSTATE: (\w+)", re.DOTALL)
_DATA_ERROR_STATES = ("22", "P0")
"""The SQLSTATE classes for an invalid operand and for `raise_error`."""
_JAVA_ERROR = re.compile(r"\.((?:PatternSyntax|NumberFormat|DateTime\w*|Arithmetic)Exception: .*)")
"""Data errors that have no SQLSTATE."""
_MAX_MESSAGE_LENGTH = 600


@dataclass(frozen=True)
class SqlPredicate:
    """A boolean `expression` over the columns of `schema`."""

    cluster: Cluster
    expression: str
    schema: pa.Schema

    def resolve_columns(self) -> list[str]:
        """Validate the expression without reading a row, and return the columns that it uses."""
        with self._open_session() as session:
            parser = session._jsparkSession.sessionState().sqlParser()
            if self._has_tree_pattern(parser.parseExpression(self.expression), "PLAN_EXPRESSION"):
                raise InputError("pool.where is evaluated per row, so it cannot use a subquery.")
            spark_schema = from_arrow_schema(self.schema, prefer_timestamp_ntz=True)
            frame = session.createDataFrame([], spark_schema).filter(F.expr(self.expression))
            condition = frame._jdf.queryExecution().analyzed().condition()
            if not condition.deterministic() or self._has_tree_pattern(condition, "CURRENT_LIKE"):
                raise InputError(
                    "pool.where must give a row the same answer in every run, so it cannot use a "
                    "function such as rand() or current_date(). For a sample, write "
                    "pmod(hash(source), 10) = 0, and for a date, DATE '2024-01-31'."
                )
            frame.collect()  # an invalid regular expression fails even with no rows
            references = condition.references().toSeq()
            names = {references.apply(index).name().lower() for index in range(references.size())}
        return [name for name in self.schema.names if name.lower() in names]

    def find_failing_rows(self, tasks: list[list[int]], load: Callable[[int], pa.Table]) -> Rows:
        """Return the `address` of each row for which the expression is false or null.

        For each part index in `tasks`, `load` returns an address column and those of `schema`.
        """
        schema = self.schema.insert(0, pa.field(_ADDRESS_COLUMN, pa.int64()))

        def load_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for task in (task for batch in batches for task in batch["id"].to_pylist()):
                for rows in map(load, tasks[task]):
                    yield from rows.rename_columns(schema.names).combine_chunks().to_batches()

        def merge_addresses(batches: Iterable[pa.RecordBatch]) -> pa.Table:
            addresses = pa.chunked_array([batch.column(0) for batch in batches], pa.int64())
            return pa.table({"address": addresses})

        with self._open_session() as session:
            spark_schema = from_arrow_schema(schema, prefer_timestamp_ntz=True)
            frame = session.range(len(tasks), numPartitions=len(tasks))
            frame = frame.mapInArrow(load_batches, spark_schema)
            if "isnan" not in self.expression.lower():  # Spark orders NaN above every number
                frame = frame.select(*map(_replace_nan_with_null, frame.schema))
            is_true = F.expr(self.expression).cast("boolean").eqNullSafe(True)
            failing_rows = frame.filter(~is_true).select(_ADDRESS_COLUMN)
            pickles = map_to_pickles(failing_rows, merge_addresses)
            rows = Rows(self.cluster, pickles.rdd.map(lambda row: pickle.loads(row[0]))).cache()
            rows.map_and_collect(len)  # evaluate now, so that `_open_session` converts any error
        return rows

    def _has_tree_pattern(self, expression: Any, pattern: str) -> bool:
        jvm: Any = self.cluster.context._jvm
        patterns = jvm.org.apache.spark.sql.catalyst.trees.TreePattern
        return bool(expression.containsPattern(getattr(patterns, pattern)()))

    @contextmanager
    def _open_session(self) -> Iterator[SparkSession]:
        """Activate the isolated session, and convert the expression's errors to InputError."""
        try:
            with activate_session(get_isolated_session(self.cluster.context)) as session:
                yield session
        except (PySparkException, Py4JJavaError) as error:
            match = _SPARK_ERROR.search(str(error))
            error_class, text, sql_state = match.groups() if match else ("", str(error), "")
            cause = text.partition("\n")[0][:_MAX_MESSAGE_LENGTH]
            if error_class.startswith("UNRESOLVED_COLUMN"):
                name = re.search(r"with name (.*?) cannot", cause)
                raise InputError(
                    f"pool.where: there is no column {name[1] if name else 'of that name'}. It can "
                    f"use {', '.join(self.schema.names)}. To use another of a corpus's columns, "
                    "add it to the entry's `keep`. String literals need single quotes."
                ) from None
            if isinstance(error, AnalysisException):
                raise InputError(f"pool.where is not a condition in Spark SQL: {cause}") from None
            if sql_state.startswith(_DATA_ERROR_STATES):
                raise InputError(f"pool.where cannot be evaluated for every row: {cause}") from None
            if java_error := _JAVA_ERROR.search(str(error)):
                raise InputError(f"pool.where cannot be evaluated: {java_error[1]}") from None
            raise


def _replace_nan_with_null(field: StructField) -> Column:
    column = F.col(f"`{field.name.replace('`', '``')}`")
    is_float = isinstance(field.dataType, DoubleType | FloatType)
    return F.when(~F.isnan(column), column).alias(field.name) if is_float else column
