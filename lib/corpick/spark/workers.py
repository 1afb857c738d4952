"""Passing errors and files between the driver and the executors' Python workers."""

import json
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from py4j.protocol import Py4JError
from pyspark import SparkContext, SparkFiles
from pyspark.errors import PySparkException

from corpick.errors import CorpickError, InputError
from corpick.store.checksums import IntegrityError
from corpick.store.fingerprints import write_content_addressed

_ARTIFACT_LOCK = threading.Lock()
_ERROR_MARKER = "corpick input error "


@contextmanager
def mark_worker_errors() -> Iterator[None]:
    """On a worker, tag an InputError, since the driver receives only the traceback's text."""
    try:
        yield
    except InputError as error:
        raise InputError(_ERROR_MARKER + json.dumps(str(error))) from None


@contextmanager
def unwrap_spark_errors() -> Iterator[None]:
    """On the driver, convert a Spark exception to the CorpickError that describes its cause."""
    try:
        yield
    except (PySparkException, Py4JError) as error:
        text = str(error)
        if marker_match := re.search(_ERROR_MARKER + r'("(?:[^"\\]|\\.)*")', text):
            raise InputError(json.loads(marker_match[1])) from None
        if integrity_match := re.search(rf"\.{IntegrityError.__name__}: (.+)", text):
            raise IntegrityError(integrity_match[1]) from None
        if size_match := re.search(r"results of \d+ tasks (.*? is bigger than \S+ \(.*?\))", text):
            raise CorpickError(
                f"Spark cannot send a result to the driver: its size {size_match[1]}. Raise that "
                "property, or raise spark.sql.shuffle.partitions for smaller tasks."
            ) from None
        if "SparkContext was shut down" in text or "stopped SparkContext" in text:
            raise CorpickError(
                "Spark has stopped, as it does when its executors fail to start or keep crashing. "
                "To see why, read the cluster's logs, or set the property spark.log.level to WARN."
            ) from None
        lines = (line for line in text.splitlines() if not re.match(r"\s+(at |\.\.\. \d)", line))
        raise CorpickError("Spark failed:\n" + "\n".join(dict.fromkeys(lines))) from error


def add_artifact(context: SparkContext, path: Path) -> str:
    """Send `path`, whose name hashes its content, to the executors once. Returns that name."""
    with _ARTIFACT_LOCK:
        if not any(uri.endswith(f"/{path.name}") for uri in context.listFiles):
            # Spark serves the file until the session ends, and the store may delete it sooner.
            # The copy also keeps special characters of the store's path out of the URI.
            context.addFile(shutil.copy(path, tempfile.mkdtemp(dir=context._temp_dir)))
    return path.name


def write_artifact(context: SparkContext, name: str, write: Callable[[Path], object]) -> str:
    """Send the executors a temporary file that `write` creates. Returns its artifact name."""
    with write_content_addressed(name, write) as path:
        return add_artifact(context, path)


def get_artifact_path(name: str) -> Path:
    """On a worker, return the local path of the artifact `name`."""
    return Path(SparkFiles.get(name))
