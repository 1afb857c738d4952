"""The benchmarks use corpick's internals, and run too rarely to reveal a renamed or moved one."""

import importlib
import pkgutil

import pytest

import benchmarks
from benchmarks.speed import release
from benchmarks.workload import Workload

MODULES = [module.name for module in pkgutil.walk_packages(benchmarks.__path__, "benchmarks.")]


@pytest.mark.parametrize("name", MODULES)
def test_benchmark_module_imports(name):
    assert importlib.import_module(name).__doc__


def test_earlier_release_does_not_inherit_this_python_environment(tmp_path, monkeypatch):
    program = tmp_path / "bin/corpick"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nenv > {tmp_path}/variables\n")
    program.chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", "this-checkout")
    monkeypatch.setenv("PYSPARK_PYTHON", "this-checkout")
    _, job = release._create_jobs(Workload(tmp_path, tmp_path, None), program, "small", [])
    job.run_corpick("run")
    variables = (tmp_path / "variables").read_text()
    assert "this-checkout" not in variables and f"PATH={program.parent}:" in variables
