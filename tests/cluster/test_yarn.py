"""conf/submit.sh on YARN, with every file on HDFS, using Hadoop's mini cluster."""

import threading
import time
from pathlib import Path
from typing import NamedTuple

import psutil
import pyspark
import pytest

import toy
from corpick.cli.main import main
from corpick.io.filesystem.paths import copy_atomic, list_files, parse_path, write_atomic
from corpick.store.lease import Lease, StoreInUseError
from corpick.store.manifest import read_manifest
from processes import ROOT, LoggedProcess

pytestmark = pytest.mark.cluster

JARS = Path(pyspark.__file__).with_name("jars")
FAST_JIT = "-XX:TieredStopAtLevel=1"
LIBRARIES = (
    "org.apache.hadoop:hadoop-client-minicluster:{hadoop}",
    "org.junit.jupiter:junit-jupiter-api:5.13.3",
    "org.opentest4j:opentest4j:1.3.0",
    "org.bouncycastle:bcprov-jdk18on:1.82",
    "org.bouncycastle:bcpkix-jdk18on:1.82",
    "org.bouncycastle:bcutil-jdk18on:1.82",
)


class Hadoop(NamedTuple):
    uri: str
    directory: Path
    process: psutil.Process


@pytest.fixture(scope="module")
def hadoop(spark, tmp_path_factory):
    jvm, directory = spark._jvm, tmp_path_factory.mktemp("hadoop")
    version = jvm.org.apache.hadoop.util.VersionInfo.getVersion()
    uris = (f"ivy://{name.format(hadoop=version)}?transitive=false" for name in LIBRARIES)
    resolve = jvm.org.apache.spark.util.DependencyUtils.resolveMavenDependencies
    classpath = ":".join(
        [*(resolve(jvm.java.net.URI(uri)).mkString(":") for uri in uris), f"{JARS}/*"]
    )
    java_command = (
        "java",
        FAST_JIT,
        "-Xmx1g",
        "--add-opens=java.base/java.lang=ALL-UNNAMED",
        "-cp",
        classpath,
    )
    java_home = jvm.System.getProperty("java.home")
    source = Path(__file__).with_name("MiniCluster.java")
    with LoggedProcess(*java_command, source, directory, JAVA_HOME=java_home) as server:
        server.wait_for_output("ready at ")
        uri, process = server.log.split()[-1], psutil.Process(server.popen.pid)
        log_reader = threading.Thread(target=server.wait_for_exit)
        log_reader.start()
        try:
            listeners = [
                socket for socket in process.net_connections() if socket.status == "LISTEN"
            ]
            assert {socket.laddr.ip.removeprefix("::ffff:") for socket in listeners} == {
                "127.0.0.1"
            }
            yield Hadoop(uri, directory, process)
        finally:
            for tree_process in (*process.children(recursive=True), process):
                tree_process.kill()
            log_reader.join()


def upload_project(project, url, directory):
    """Copy the data of `project` to `url` on HDFS, and return a project file that uses it."""
    for path in (*project.directory.glob("*.t[sx][vt]"), *project.directory.glob("pool/*")):
        copy_atomic(path, parse_path(url) / str(path.relative_to(project.directory)))
    text = project.file.read_text()
    for name in ('"store"', '"train.', '"dev.', '"test.', '"mono.', '"pool/'):
        text = text.replace(name, f'"{url}/{name[1:]}')
    (directory / "project.toml").write_text(text)
    return directory / "project.toml"


def submit_job(hadoop, mode, project, *arguments):
    # A node unpacks an archive on HDFS only once.
    archive = parse_path(f"{hadoop.uri}/environment.tar.gz")
    if not archive.exists():
        copy_atomic(ROOT / "out/environment.tar.gz", archive)
    properties = {
        "spark.yarn.jars": f"local:{JARS}/*",
        "spark.yarn.maxAppAttempts": 1,
        "spark.yarn.appMasterEnv.SPARK_LOCAL_IP": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.executor.instances": 2 if mode == "client" else 1,
        **{
            f"spark.{role}.extraJavaOptions": FAST_JIT for role in ("driver", "executor", "yarn.am")
        },
    }
    return LoggedProcess(
        *(ROOT / "conf/submit.sh", project, *arguments),
        MASTER="yarn",
        DEPLOY_MODE=mode,
        ENVIRONMENT=str(archive),
        SUBMIT_OPTIONS=" ".join(f"--conf {key}={value}" for key, value in properties.items()),
        HADOOP_CONF_DIR=str(hadoop.directory / "conf"),
        SPARK_LOCAL_IP="127.0.0.1",
    )


def read_job_output(hadoop, job):
    """Return the tail of `job.log` and, for cluster mode, of the driver's container logs."""
    logs = sorted(
        hadoop.directory.rglob("container_*_000001/stdout"), key=lambda path: path.parent.name
    )
    return job.log[-3000:] + "".join(
        path.with_name(name).read_text()[-3000:]
        for path in logs[-1:]
        for name in ("stderr", "stdout")
    )


def normalise_tables(result, url=""):
    return {
        name: sorted(row.replace(f"{url}/", "") if url else row for row in rows)
        for name, rows in result.items()
        if name != "summary"
    }


def test_hdfs_supports_exclusive_create_and_leases(hadoop):
    directory = parse_path(f"{hadoop.uri}/files")
    write_atomic(path := directory / "ä #1?;.txt", "first", replace=False)
    with pytest.raises(FileExistsError):
        write_atomic(path, "second", replace=False)
    assert list_files(directory) == [path] and path.read_bytes() == b"first"
    held_lease = Lease(directory)
    with pytest.raises(StoreInUseError):
        Lease(directory)
    held_lease.release()


def test_local_mode_keeps_a_store_on_hdfs(hadoop, initial_run, tmp_path, capfd):
    url = f"{hadoop.uri}/user/local"
    project = str(upload_project(initial_run, url, tmp_path))
    assert main(["run", project, f"--set=store={url}/a store"]) == 2
    assert "holds ' '" in capfd.readouterr().err
    export_command = "export", "--format=tsv", f"--output={tmp_path}/selected.tsv"
    for command, *arguments in (
        ["run"],
        ["status", "--verify"],
        export_command,
        ["query", "FROM trials"],
    ):
        assert main([command, project, *arguments]) == 0
    assert normalise_tables(
        toy.read_published_state(parse_path(f"{url}/store")), url
    ) == normalise_tables(initial_run.read_result())
    assert len((tmp_path / "selected.tsv").read_text().splitlines()) == len(
        initial_run.read_rows("selected")
    )


def test_client_mode_matches_local_mode_after_executor_is_killed(hadoop, initial_run, tmp_path):
    url = f"{hadoop.uri}/user/team"
    store = parse_path(f"{url}/store")
    with submit_job(hadoop, "client", upload_project(initial_run, url, tmp_path)) as job:
        job.wait_for_output("  align    ")
        time.sleep(0.5)
        processes = (
            process.as_dict(["name", "cmdline", "pid"]) for process in hadoop.process.children(True)
        )
        executors = [
            process
            for process in processes
            if process["name"] == "java" and "ExecutorBackend" in str(process)
        ]
        assert len(executors) == 2
        psutil.Process(executors[0]["pid"]).kill()
        assert job.wait_for_exit() == 0, read_job_output(hadoop, job)
    assert normalise_tables(toy.read_published_state(store), url) == normalise_tables(
        initial_run.read_result()
    )


def test_cluster_mode_refreshes_and_succeeds_when_up_to_date(
    hadoop, initial_run, stale_project, refreshed_run, tmp_path
):
    url = f"{hadoop.uri}/user/scheduler"
    store = parse_path(f"{url}/store")
    project = upload_project(initial_run, url, tmp_path)
    assert main(["run", str(project)]) == 0
    parse_path(f"{url}/pool/more.tsv").unlink()
    copy_atomic(stale_project.directory / "pool/new.tsv", parse_path(f"{url}/pool/new.tsv"))
    for expected in ("Selected", "Nothing has changed"):
        with submit_job(hadoop, "cluster", project) as job:
            assert job.wait_for_exit() == 0, read_job_output(hadoop, job)
        assert expected in read_job_output(hadoop, job)
    assert normalise_tables(toy.read_published_state(store), url) == normalise_tables(
        refreshed_run.read_result()
    )
    assert read_manifest(store).runs == [1, 2]


def test_cluster_mode_refuses_a_store_that_yarn_would_delete(hadoop, initial_run):
    with submit_job(hadoop, "cluster", initial_run.file) as job:
        assert job.wait_for_exit() != 0
    assert "which YARN deletes" in read_job_output(hadoop, job)
