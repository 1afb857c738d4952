"""Runs corpick drivers that are killed at a specified store change, without a new JVM for each.

Each driver is a separate process, forked with the libraries loaded, and has its own Spark context
and Python workers. Only the JVM is shared, which writes nothing to a store.
"""

import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway

from corpick.cli.main import main
from corpick.spark.session import start_spark

KILLED_EXIT_CODES = -signal.SIGKILL, -signal.SIGALRM
"""SIGALRM has no handler, so the kernel terminates the process without cleanup, like SIGKILL."""
_JVM_PROPERTIES = {
    "spark.master": "local[2]",
    "spark.ui.enabled": "false",
    "spark.driver.defaultJavaOptions": "-XX:+UseSerialGC -XX:TieredStopAtLevel=1",
}


class DriverLauncher:
    def __enter__(self):
        conf = SparkConf(loadDefaults=False).setAll(list(_JVM_PROPERTIES.items()))
        self._gateway = launch_gateway(conf)
        self._fork_context = multiprocessing.get_context("forkserver")
        self._fork_context.set_forkserver_preload(
            ["pyspark.sql", "pandas", "corpick.pipeline.updating", "corpick.report.page"]
        )
        return self

    def __exit__(self, *_):
        self._gateway.close()
        self._gateway.proc.stdin.close()
        self._gateway.proc.wait()

    def run_driver(self, project, flags, kill_at_change=None, kill_delay=0.0, kill_workers=False):
        """Kill the driver `kill_delay` seconds after it starts store change `kill_at_change`.

        Returns its exit code and its log, which has a line for each change.
        """
        log_path, gateway = project.directory / "log.txt", self._gateway.gateway_parameters
        arguments = ["run", str(project.file), *flags]
        kill_point = str(project.store), kill_at_change, kill_delay
        driver = self._fork_context.Process(
            target=_run_driver,
            args=(gateway.port, gateway.auth_token, arguments, log_path, *kill_point),
        )
        driver.start()
        driver.join()
        for worker in psutil.Process(self._gateway.proc.pid).children(True) if kill_workers else ():
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        context_companion = getattr(
            getattr(self._gateway.jvm.org.apache.spark, "SparkContext$"), "MODULE$"
        )
        context_companion.getActive().get().stop()
        return driver.exitcode, log_path.read_text()


def _run_driver(port, auth_token, command, log_path, store, kill_at_change, kill_delay):
    with Path(log_path).open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.environ.update(PYSPARK_GATEWAY_PORT=str(port), PYSPARK_GATEWAY_SECRET=auth_token)
    os.environ["PYSPARK_PYTHON"] = sys.executable
    SparkContext._ensure_initialized()
    del os.environ["PYSPARK_GATEWAY_PORT"]  # so that corpick configures Spark as for a new JVM
    start_spark({})
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    change_count = 0

    def count_changes(event, arguments):
        nonlocal change_count
        path = _get_changed_path(event, arguments, store)
        if path and threading.current_thread() is threading.main_thread():  # not the heartbeat
            change_count += 1
            os.write(2, f"change {change_count}: {event} {path}\n".encode())
            if change_count == kill_at_change and kill_delay:
                signal.setitimer(signal.ITIMER_REAL, kill_delay)
            elif change_count == kill_at_change:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count_changes)
    sys.exit(main(command))


def _get_changed_path(event, arguments, store):
    """Return the path in `store` that the audit `event` writes, renames or removes, if any."""
    if event in ("os.rename", "os.link"):
        path = str(arguments[1])
    elif event in ("os.remove", "shutil.rmtree") or (event == "open" and "w" in str(arguments[1])):
        path = str(arguments[0])
    else:
        return None
    return path.removeprefix(store) if path.startswith(store) else None
