"""spark-submit on a standalone master with two workers, and an S3 server, all on loopback."""

import sys
import time
from contextlib import ExitStack

import psutil
import pytest

import toy
from corpick.io.filesystem.paths import copy_atomic, list_files, parse_path
from corpick.store.manifest import read_manifest
from processes import HOST, ROOT, SCRIPTS, LoggedProcess, find_free_port, start_server

pytestmark = pytest.mark.cluster

LOOPBACK = {"SPARK_LOCAL_IP": HOST, "AWS_EC2_METADATA_DISABLED": "true"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The master's URL, and the workers' processes."""
    with ExitStack() as servers:

        def start_daemon(kind, *options):
            port, name = find_free_port(), f"org.apache.spark.deploy.{kind.lower()}.{kind}"
            address = "--host", HOST, "--port", port, "--webui-port", find_free_port()
            disable_rest_environment = {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"}
            server = start_server(
                port,
                SCRIPTS / "spark-class",
                name,
                *address,
                *options,
                **LOOPBACK,
                **disable_rest_environment,
            )
            return port, psutil.Process(servers.enter_context(server).popen.pid)

        url = f"spark://{HOST}:{start_daemon('Master')[0]}"
        resource_options = "--cores", 1, "--memory", "2g"
        yield (
            url,
            [
                start_daemon(
                    "Worker", *resource_options, "-d", tmp_path_factory.mktemp("work"), url
                )[1]
                for _ in "12"
            ],
        )


def submit_job(url, project, *overrides, **properties):
    """Submits through conf/submit.sh, so that the example script is tested too."""
    properties |= {
        "spark.driver.host": HOST,
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }
    return LoggedProcess(
        ROOT / "conf/submit.sh",
        project.file,
        *(f"--set={override}" for override in overrides),
        MASTER=url,
        ENVIRONMENT=str(ROOT / "out/environment.tar.gz"),
        SUBMIT_OPTIONS=" ".join(f"--conf {key}={value}" for key, value in properties.items()),
        **LOOPBACK,
    )


def get_child_commands(parent):
    return {
        process: process.as_dict(["cmdline"])["cmdline"] or [""] for process in parent.children()
    }


def list_executors(worker):
    return [
        process
        for process, arguments in get_child_commands(worker).items()
        if "ExecutorBackend" in str(arguments)
    ]


def test_selection_matches_local_mode_after_executor_is_killed(cluster, default_run):
    url, workers = cluster
    with submit_job(url, default_run, "store=clustered") as job:
        job.wait_for_output("  align    ")
        time.sleep(1)
        (killed_executor,), (surviving_executor,) = map(list_executors, workers)
        executables = {
            arguments[0]
            for process in (killed_executor, surviving_executor)
            for arguments in get_child_commands(process).values()
        }
        assert "./environment/bin/python" in executables
        killed_executor.kill()
        assert job.wait_for_exit() == 0, job.log
    assert default_run.read_result("clustered") == default_run.read_result()


def test_run_refresh_and_rollback_with_pool_and_store_on_s3(
    cluster, s3, initial_run, stale_project, refreshed_run, monkeypatch
):
    s3a = {"endpoint": s3.url, "access.key": s3.key, "secret.key": s3.secret}
    properties = {f"spark.hadoop.fs.s3a.{key}": value for key, value in s3a.items()}
    overrides = "store=s3a://bucket/a store", "pool.paths=s3a://bucket/pool/*.tsv"
    pool, store = parse_path("s3a://bucket/pool"), parse_path("s3a://bucket/a store")

    def get_selected_rows(result):
        return sorted(row.replace("s3a://bucket/", "") for row in result["selected"])

    def start_corpick(command, *arguments):
        options = (f"--set={override}" for override in overrides)
        return LoggedProcess(
            sys.executable, "-m", "corpick", command, initial_run.file, *arguments, *options
        )

    for path in initial_run.directory.glob("pool/*"):
        copy_atomic(path, pool / path.name)
    with monkeypatch.context() as patch:  # the submitted job must use only its properties
        for name in ("ENDPOINT_URL", "ACCESS_KEY_ID", "SECRET_ACCESS_KEY"):
            patch.delenv(f"AWS_{name}")
        with submit_job(
            cluster[0], initial_run, *overrides, **properties, **{"spark.log.level": "INFO"}
        ) as job:
            assert job.wait_for_exit() == 0, job.log[-5000:]
    log = job.log
    assert get_selected_rows(toy.read_published_state(store)) == get_selected_rows(
        initial_run.read_result()
    )

    copy_atomic(stale_project.directory / "pool/new.tsv", pool / "new.tsv")
    (pool / "more.tsv").unlink()
    with start_corpick("run") as first_run:
        first_run.wait_for_output("  read     ")
        with start_corpick("run") as second_run:
            assert (
                second_run.wait_for_exit() == 2
                and f"process {first_run.popen.pid} " in second_run.log
            )
        first_run.wait_for_output("  score    ")
        first_run.popen.kill()
    for arguments in (["run"], ["status"], ["diff"], ["query", "FROM trials"]):
        with start_corpick(*arguments) as process:
            assert process.wait_for_exit() == 0, process.log
        log += process.log
    assert "up to date" in log
    assert get_selected_rows(toy.read_published_state(store)) == get_selected_rows(
        refreshed_run.read_result()
    )
    with start_corpick("rollback", "1") as process:
        assert process.wait_for_exit() == 0, process.log
    assert get_selected_rows(toy.read_published_state(store)) == get_selected_rows(
        initial_run.read_result()
    )
    assert read_manifest(store).runs == [1, 2, 3]
    for text in (log.encode(), *(path.read_bytes() for path in list_files(store))):
        assert s3.key.encode() not in text and s3.secret.encode() not in text
