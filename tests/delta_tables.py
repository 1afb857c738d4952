"""Tables that delta-spark itself writes."""

from contextlib import contextmanager

import pyarrow as pa
from pyspark.sql import SparkSession

from corpick.spark.sql_session import activate_session, get_delta_session


@contextmanager
def open_delta_session(context):
    """Yield the Delta-enabled session, activated as a user's session would be."""
    session = get_delta_session(context)
    with activate_session(session):
        yield session


@contextmanager
def open_plain_session(context):
    builder = context._jvm.org.apache.spark.sql.classic.SparkSession.builder()
    java_session = builder.config("spark.sql.warehouse.dir", context._temp_dir).create()
    session = SparkSession(context, java_session)
    with activate_session(session):
        yield session


def write_delta_table(session, rows, path, mode="append", partition_by=(), **properties):
    """Write `rows` in order, to one file unless partitioned. Return the SQL table name."""
    frame = session.createDataFrame(rows) if isinstance(rows, pa.Table) else rows
    options = {f"delta.{key.replace('_', '.')}": value for key, value in properties.items()}
    writer = frame.coalesce(1).write.format("delta").options(**options)
    writer.partitionBy(*partition_by).mode(mode).save(str(path))
    return f"delta.`{path}`"
