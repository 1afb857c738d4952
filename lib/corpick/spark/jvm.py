"""Launching Spark's JVM, silencing it, and loading jars into it while it runs."""

import fcntl
import locale
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from py4j.protocol import Py4JJavaError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.java_gateway import launch_gateway

from corpick.errors import CorpickError

_JAVA_OPTIONS = "-XX:+UseSerialGC -Xmn96m -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m"
"""The JVM only schedules and copies, so its optimising compiler would cost more than it saves."""
_JAVA_OPTION_KEYS = ("spark.driver.defaultJavaOptions", "spark.driver.extraJavaOptions")


def launch_jvm(properties: dict[str, str]) -> Any:
    """Launch a JVM with the Spark `properties`, and return its Py4J gateway."""
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise CorpickError(
            "Spark needs Java 17, 21 or 25. Install it with `apt install default-jre-headless` "
            "or `brew install openjdk@25`, or set JAVA_HOME."
        )
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    # The heap size depends on the core count and not on the pool size, because stages spill.
    heap_mib = min(1024 + 512 * (psutil.cpu_count() or 1), psutil.virtual_memory().total // 3 >> 20)
    defaults = {
        "spark.driver.memory": f"{max(1024, heap_mib)}m",
        "spark.driver.defaultJavaOptions": _JAVA_OPTIONS,
        "spark.ui.enabled": "false",
    }
    # In the C locale Python decodes file names as UTF-8, but a JVM decodes them as ASCII.
    variables = {"LC_ALL": "C.UTF-8"} if locale.setlocale(locale.LC_CTYPE) in ("C", "POSIX") else {}
    with tempfile.TemporaryFile() as log, tempfile.TemporaryDirectory() as directory:  # mode 0700
        variables["PYSPARK_SUBMIT_ARGS"] = _write_submit_arguments(defaults | properties, directory)
        output = None if "spark.log.level" in properties else log
        try:
            with _override_environment(variables):
                return launch_gateway(popen_kwargs={"stdout": output, "stderr": output})
        except PySparkRuntimeError:
            log.seek(0)
            log_tail = log.read().decode(errors="replace")[-2000:]
            message = f"Spark did not start. It needs Java 17, 21 or 25.\n{log_tail}"
            raise CorpickError(message) from None


def _write_submit_arguments(properties: dict[str, str], directory: str) -> str:
    """Return PYSPARK_SUBMIT_ARGS. `properties` go in files, as any user can read a command line."""
    for key in filter(properties.get, _JAVA_OPTION_KEYS):  # these become the JVM's arguments
        Path(directory, key).write_text(properties[key], encoding="utf-8")
        properties = properties | {key: f'"@{Path(directory, key)}"'}
    path = Path(directory, "spark.properties")
    path.write_text("\n".join("=".join(map(_escape_text, item)) for item in properties.items()))
    arguments = shlex.join(["--properties-file", str(path), "--load-spark-defaults"])
    return f"{arguments} {os.environ.get('PYSPARK_SUBMIT_ARGS', 'pyspark-shell')}"


def _escape_text(text: str) -> str:
    """Escape `text` for `java.util.Properties`, where a `\\uXXXX` escape is never a separator."""
    return "".join(f"\\u{unit}" for unit in text.encode("utf-16-be").hex(" ", 2).split())


@contextmanager
def _override_environment(variables: dict[str, str]) -> Iterator[None]:
    """Set `variables` temporarily, since `launch_gateway` has no parameter for the environment."""
    previous_values = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(previous_values)


@contextmanager
def suppress_jvm_output(conf: SparkConf) -> Iterator[None]:
    """If logging is off in `conf`, mute Ivy and a starting context, which ignore that property."""
    if conf.get("spark.log.level") != "OFF":
        yield
        return
    jvm: Any = SparkContext._jvm
    submit = getattr(getattr(jvm.org.apache.spark.deploy, "SparkSubmit$"), "MODULE$")
    stderr, set_ivy_stream = jvm.System.err, getattr(submit, "printStream_$eq")
    null_stream = jvm.java.io.PrintStream(jvm.java.io.ByteArrayOutputStream())
    jvm.System.setErr(null_stream)
    set_ivy_stream(null_stream)
    try:
        submit.initializeLogIfNecessary(False)  # a later initialisation would reset the level
        log4j = jvm.org.apache.logging.log4j
        log4j.core.config.Configurator.setRootLevel(log4j.Level.OFF)
        yield
    finally:
        jvm.System.setErr(stderr)
        set_ivy_stream(stderr)


def load_jars(context: SparkContext, class_name: str, *packages: str, transitive: bool) -> None:
    """Fetch the Maven `packages` with Ivy and load them, unless the JVM has `class_name`.

    `spark.jars.packages` is read before the JVM starts, so it cannot serve a submitted job.
    """
    jvm: Any = context._jvm
    loader = jvm.Thread.currentThread().getContextClassLoader()
    if loader.getResource(class_name.replace(".", "/") + ".class"):
        return
    ivy = jvm.org.apache.spark.util.DependencyUtils
    uris = (jvm.java.net.URI(f"ivy://{name}?transitive={transitive}".lower()) for name in packages)
    lock_path = Path(tempfile.gettempdir(), f"corpick-ivy-{os.getuid()}.lock")
    with suppress_jvm_output(context.getConf()), lock_path.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # concurrent downloads corrupt Ivy's cache
        try:
            paths = [ivy.resolveMavenDependencies(uri).mkString("\n") for uri in uris]
        except Py4JJavaError as error:
            raise CorpickError(
                f"Cannot download {' and '.join(packages)}: {error.java_exception.getMessage()}\n"
                "Name a Maven mirror in spark.jars.repositories, or the jars in spark.jars."
            ) from None
        for jar in (Path(path).as_uri() for lines in paths for path in lines.splitlines()):
            ivy.addJarToClasspath(jar, loader)
            context._jsc.addJar(jar)
