"""A quiet Spark context, whether corpick starts the JVM or spark-submit did."""

import os
import signal
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future

import pyspark
from pyspark import SparkConf, SparkContext

from corpick.errors import InputError
from corpick.io.filesystem import s3
from corpick.native import count_usable_cores
from corpick.spark.distributed import Cluster
from corpick.spark.jvm import launch_jvm, suppress_jvm_output

_SUPPORTED_VERSIONS = ("4.1.", "4.2.", "4.3.")
_STARTED_BY_CORPICK = "spark.corpick.started"
"""Marks a context that has one project's properties, which must not apply to another project."""
_DEFAULTS = {
    _STARTED_BY_CORPICK: "true",
    "spark.app.name": "corpick",
    "spark.log.level": "OFF",
    # Spark's default would show keys such as fs.azure.account.key.* in its UI and its event log.
    "spark.redaction.regex": r"(?i)secret|passw|pwd|token|credential|key\b|[._]sas[._]|://\S+@",
    "spark.ui.showConsoleProgress": "false",
    # Spark runs a Python worker for each core, so their libraries must not each take all cores.
    "spark.executorEnv.OMP_NUM_THREADS": "1",
}
_LOCAL_WORKER_PROPERTIES = {
    "spark.python.daemon.module": "corpick.spark.daemon",
    "spark.python.unix.domain.socket.enabled": "true",  # halves the time of a small job
    # A union of RDDs chains two workers in a task. The extra ones would keep their memory.
    "spark.python.factory.idleWorkerMaxPoolSize": str(count_usable_cores()),
}
"""For local mode on Linux, where it is safe to fork a process that has loaded the libraries."""
_START_LOCK = threading.Lock()


def start_spark(properties: dict[str, str], paths: Sequence[object] = ()) -> SparkContext:
    """Return the active context, or a new one with `properties`. Its workers can access `paths`."""
    require_supported_spark()
    with _START_LOCK:
        context = SparkContext._active_spark_context or _create_context(properties)
        context.environment.update(s3.build_worker_environment(paths))
        return context


def require_supported_spark() -> None:
    """Check PySpark's version, since spark-submit replaces the installed one with the cluster's."""
    if not pyspark.__version__.startswith(_SUPPORTED_VERSIONS):
        raise InputError(f"corpick needs Spark 4.1 to 4.3, and this is {pyspark.__version__}.")


def _create_context(properties: dict[str, str]) -> SparkContext:
    """Create a context. `properties` override spark-submit's, which override the defaults."""
    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    if not SparkContext._gateway:
        SparkContext._ensure_initialized(gateway=None if is_submitted else launch_jvm(properties))
    conf = SparkConf().setAll(list(properties.items()))
    defaults = dict(_DEFAULTS)
    if conf.get("spark.master", "local").startswith("local"):
        defaults["spark.driver.host"] = "127.0.0.1"  # no other host connects to the driver
        if not is_submitted and sys.platform == "linux":
            defaults |= _LOCAL_WORKER_PROPERTIES
    for key, value in defaults.items():
        conf.setIfMissing(key, value)
    sigint_handler = signal.getsignal(signal.SIGINT)
    with suppress_jvm_output(conf):
        context = SparkContext(conf=conf)
    # PySpark's own handler calls the JVM in the middle of another call, which ends in tracebacks.
    if signal.getsignal(signal.SIGINT) is not sigint_handler:
        signal.signal(signal.SIGINT, sigint_handler)
    return context


def start_spark_async(properties: dict[str, str], paths: Sequence[object]) -> Future[Cluster]:
    """Run `start_spark` in a daemon thread, so that an interrupt need not wait for the JVM."""
    future: Future[Cluster] = Future()

    def start_cluster() -> None:
        try:
            future.set_result(Cluster(start_spark(properties, paths)))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=start_cluster, daemon=True).start()
    return future


def get_submitted_properties() -> dict[str, str]:
    """Return the Spark properties of the caller's context, or else of spark-submit, if any."""
    if context := SparkContext._active_spark_context:
        properties = dict(context.getConf().getAll())
        if _STARTED_BY_CORPICK in properties:
            return {}
        hadoop = context._jsc.hadoopConfiguration()
        for name, value in hadoop.getValByRegex(r"^fs\.s3a\.").items():
            if "programmatically" in hadoop.getPropertySources(name):
                properties[name] = value
        return properties
    if "PYSPARK_GATEWAY_PORT" not in os.environ:
        return {}
    SparkContext._ensure_initialized()
    return dict(SparkConf().getAll())
