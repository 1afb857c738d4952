"""Reading Spark SQL tables from a corpick process whose JVM starts without the Delta jar."""

import json
import sys
from pathlib import Path

import pyarrow as pa
import pyspark
import pytest
from deltalake import DeltaTable

import toy
from corpick.io.filesystem.paths import copy_atomic, list_files, parse_path
from delta_tables import open_delta_session, write_delta_table
from processes import ROOT, SCRIPTS, LoggedProcess

pytestmark = pytest.mark.cluster

PAIRS = toy.generate_pairs(5, 50, toy.COMMON + toy.RARE)
EXPECTED_ROWS = [(line, *pair) for line, pair in enumerate(PAIRS, 1) if line != 7]
FAST_JIT = "-XX:TieredStopAtLevel=1"
CLUSTER_DEFAULTS = (
    "properties.defaults.enableDeletionVectors=true",
    "properties.defaults.enableRowTracking=true",
    "properties.defaults.columnMapping.mode=name",
    "autoCompact.enabled=true",
)
REGISTER_TABLE_SCRIPT = """
import sys
from corpick.spark.session import start_spark
from corpick.spark.sql_session import get_delta_session
session = get_delta_session(start_spark({"spark.sql.catalogImplementation": "hive"}))
session.sql("CREATE DATABASE mt")
session.sql(f"CREATE TABLE mt.pool USING delta LOCATION '{sys.argv[1]}'")
"""


@pytest.fixture
def project(spark, tmp_path):
    toy_project, (sources, targets) = toy.ToyProject(tmp_path, {}), zip(*PAIRS, strict=True)
    rows = pa.table({"qaa": sources, "qab": targets, "id": range(1, 51)})
    with open_delta_session(spark) as session:
        name = write_delta_table(session, rows, tmp_path / "mined", enableDeletionVectors="true")
        session.sql(f"DELETE FROM {name} WHERE id = 7")
    return toy_project


def run_process(*command, expected_status=0, **environment):
    with LoggedProcess(*command, SPARK_LOCAL_IP="127.0.0.1", **environment) as process:
        assert process.wait_for_exit() == expected_status, process.log[-5000:]
    return process.log


def read_origins(project):
    return sorted(
        (row["line"], row["source"], row["target"]) for row in project.read_rows("origins")
    )


def test_a_submitted_jobs_executors_read_a_table_on_s3(project, s3, tmp_path, monkeypatch):
    """The S3 keys are in a profile, which Hadoop's S3 client does not read."""
    directory, bucket = project.directory / "mined", parse_path("s3://bucket/mined")
    for path in list_files(directory):
        copy_atomic(path, bucket / str(path.relative_to(directory)))
    s3.move_keys_to_profile(monkeypatch, tmp_path)
    monkeypatch.chdir(tmp_path)
    home = tmp_path / "spark"  # the executors write their logs here
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).with_name(name))
    (home / "RELEASE").touch()
    run_process(
        *(SCRIPTS / "spark-submit", "--master", "local-cluster[1,2,1024]"),
        *(
            "--driver-java-options",
            FAST_JIT,
            "--conf",
            f"spark.executor.extraJavaOptions={FAST_JIT}",
        ),
        *(ROOT / "jobs/read_pool.py", project.file, f"--set=pool.paths={bucket}"),
        SPARK_HOME=str(home),
        SPARK_SCALA_VERSION="2.13",
    )
    assert read_origins(project) == EXPECTED_ROWS
    assert not (tmp_path / "spark-warehouse").exists()


def test_hive_catalogue_delta_defaults_do_not_affect_store(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Hive writes its catalogue to the working directory
    run_process(sys.executable, "-c", REGISTER_TABLE_SCRIPT, project.directory / "mined")
    settings = "pool.paths={table='mt.pool'}", "spark.spark.sql.catalogImplementation=hive"
    settings += tuple(f"spark.spark.databricks.delta.{setting}" for setting in CLUSTER_DEFAULTS)
    arguments = project.file, *(f"--set={setting}" for setting in settings)
    run_process(sys.executable, "-m", "corpick", "score", *arguments)
    assert read_origins(project) == EXPECTED_ROWS
    for table in (project.store / "tables").iterdir():
        assert DeltaTable(table).protocol()[:2] == (1, 2)
    status = run_process(sys.executable, "-m", "corpick", "status", *arguments, "--json")
    assert json.loads(status)["stages"][0]["action"] == "keep"
