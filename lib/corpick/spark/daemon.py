"""Replaces PySpark's worker daemon in local mode, to reduce the workers' overhead.

Each worker is a fork of this process. So a library that is imported here is imported only once,
and is excluded from the garbage collection that follows every task.
"""

import gc
import importlib
import sys
from pathlib import Path

_SPARK_ARCHIVES = ("pyspark.zip", "py4j-", "spark-core")
_PRELOADED_MODULES = ("pyspark.worker", "pandas", "pyarrow.acero", "corpick.pipeline.graph")


def main() -> None:
    # Spark puts its own archives first on the path. They contain no bytecode, and every task would
    # list their contents again. corpick's installation has the same PySpark, compiled.
    sys.path[:] = [path for path in sys.path if not Path(path).name.startswith(_SPARK_ARCHIVES)]
    sys.path_importer_cache.clear()
    for name in _PRELOADED_MODULES:
        importlib.import_module(name)
    gc.freeze()
    importlib.import_module("pyspark.daemon").manager()


if __name__ == "__main__":
    main()
