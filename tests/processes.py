"""Runs corpick or a server in a subprocess, and captures its output."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

HOST = "127.0.0.1"
SCRIPTS = Path(sys.executable).parent
ROOT = Path(__file__).parents[1]


class LoggedProcess:
    def __init__(self, *command, **environment):
        self.log = ""
        self.popen = subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"} | environment,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.wait_for_exit()
        self.popen.stdout.close()

    def wait_for_output(self, text):
        for line in self.popen.stdout:
            self.log += line
            if text in line:
                return
        pytest.fail(f"The process exited before printing {text!r}:\n{self.log}")

    def wait_for_exit(self):
        self.log += self.popen.stdout.read()
        return self.popen.wait()


def find_free_port():
    with socket.create_server((HOST, 0)) as server:
        return server.getsockname()[1]


@contextmanager
def start_server(port, *command, **environment):
    silence_output = "sh", "-c", 'exec "$@" > /dev/null 2>&1', "sh"
    with LoggedProcess(*silence_output, *command, **environment) as server:
        while server.popen.poll() is None:
            with suppress(ConnectionRefusedError), socket.create_connection((HOST, port)):
                break
            time.sleep(0.2)
        yield server


def start_run(project, *arguments):
    return LoggedProcess(sys.executable, "-m", "corpick", "run", project.file, *arguments)
