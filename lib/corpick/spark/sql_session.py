"""Spark SQL sessions, for `pool.where` and for the tables that only Spark can read."""

import importlib.metadata
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

import pyarrow as pa
import pyspark
from pyspark import SparkContext
from pyspark.sql import DataFrame, SparkSession

from corpick.io.filesystem import s3
from corpick.spark.jvm import load_jars

_DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
_CATALOGUE_KEY = "spark.sql.catalog.spark_catalog"
_PATH_STYLE_KEY = "fs.s3a.path.style.access"
_MARKER_KEY = "spark.corpick.plugins"
"""Marks the sessions that corpick creates. A user's session is never reconfigured."""
DELTA_PROPERTIES = {
    "spark.sql.extensions": _DELTA_EXTENSION,
    _CATALOGUE_KEY: "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}
_ISOLATED_PROPERTIES = {
    _MARKER_KEY: "plain",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.caseSensitive": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.variable.substitute": "false",
}


def open_sql_session(
    context: SparkContext, in_catalogue: bool, s3_config: s3.S3Config | None
) -> AbstractContextManager[SparkSession]:
    """Activate the user's session if it can read the table, or else a second one that has Delta.

    Only the user's session can resolve a table `in_catalogue`. `s3_config` is for a table on S3.
    """
    session = _get_active_session(context)
    if session is None or not (in_catalogue or has_delta(session)):
        session = get_delta_session(context)
    if s3_config and session.conf.get(_MARKER_KEY, None):
        _configure_s3(session, s3_config)
    return activate_session(session)


def has_delta(session: SparkSession) -> bool:
    return any("Delta" in (session.conf.get(key, None) or "") for key in DELTA_PROPERTIES)


@cache
def get_delta_session(context: SparkContext) -> SparkSession:
    """Return a session with Delta. PySpark's builder cannot add extensions to a running context."""
    jvm: Any = context._jvm
    version = importlib.metadata.version("delta-spark")
    spark_version = ".".join(pyspark.__version__.split(".")[:2])
    artifacts = f"delta-spark_{spark_version}_2.13", "delta-storage"
    packages = (f"io.delta:{artifact}:{version}" for artifact in artifacts)
    load_jars(context, _DELTA_EXTENSION, *packages, transitive=False)
    conf, builder = context.getConf(), _get_session_class(context).builder()
    if _DELTA_EXTENSION not in conf.get("spark.sql.extensions", ""):
        loader = jvm.Thread.currentThread().getContextClassLoader()
        builder.withExtensions(loader.loadClass(_DELTA_EXTENSION).newInstance())
    defaults = {
        _MARKER_KEY: "true",
        _CATALOGUE_KEY: DELTA_PROPERTIES[_CATALOGUE_KEY],
        "spark.databricks.delta.snapshotPartitions": str(context.defaultParallelism),
    }
    properties = {key: conf.get(key, default) for key, default in defaults.items()}
    return _create_session(context, builder, properties)


@cache
def get_isolated_session(context: SparkContext) -> SparkSession:
    """Return a session in which an expression's meaning does not depend on Spark's properties."""
    return _create_session(context, _get_session_class(context).builder(), _ISOLATED_PROPERTIES)


def _create_session(context: SparkContext, builder: Any, options: dict[str, str]) -> SparkSession:
    conf, warehouse_key = context.getConf(), "spark.sql.warehouse.dir"
    if conf.get("spark.sql.catalogImplementation") != "hive":
        # By default, Spark leaves an empty warehouse directory in the working directory.
        builder.config(warehouse_key, conf.get(warehouse_key, f"file:{context._temp_dir}"))
    for key, value in options.items():
        builder.config(key, value)
    return SparkSession(context, builder.create())


@contextmanager
def activate_session(session: SparkSession) -> Iterator[SparkSession]:
    """Make `session` this thread's active session, which Delta uses for every query."""
    session_class = _get_session_class(session.sparkContext)
    previous = session_class.getActiveSession()
    session_class.setActiveSession(session._jsparkSession)
    try:
        yield session
    finally:
        session_class.setActiveSession(previous.get() if previous.isDefined() else None)


def map_to_pickles(frame: DataFrame, function: Callable[..., object]) -> DataFrame:
    """Return a row for each partition: the pickled result of `function` on its record batches."""

    def pickle_result(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield pa.record_batch({"result": [pickle.dumps(function(batches))]})

    return frame.mapInArrow(pickle_result, "result binary")


def _get_active_session(context: SparkContext) -> SparkSession | None:
    """Return the thread's session, else the default. `SparkSession.active` may skip the former."""
    session_class, isolated_marker = _get_session_class(context), _ISOLATED_PROPERTIES[_MARKER_KEY]
    for option in (session_class.getActiveSession(), session_class.getDefaultSession()):
        if option.isDefined() and option.get().conf().get(_MARKER_KEY, "") != isolated_marker:
            return SparkSession(context, option.get())
    return None


def _get_session_class(context: SparkContext) -> Any:
    jvm: Any = context._jvm
    return jvm.org.apache.spark.sql.classic.SparkSession


def _configure_s3(session: SparkSession, s3_config: s3.S3Config) -> None:
    """Set S3A's properties on `session`, which sends them to the executors with each query."""
    context: Any = session.sparkContext
    version = context._jvm.org.apache.hadoop.util.VersionInfo.getVersion()
    package = f"org.apache.hadoop:hadoop-aws:{version}"
    load_jars(context, "org.apache.hadoop.fs.s3a.S3AFileSystem", package, transitive=True)
    for key, value in s3_config.to_hadoop_properties().items():
        if key != _PATH_STYLE_KEY or not context.getConf().contains(f"spark.hadoop.{key}"):
            session.conf.set(key, value)
