"""The driver is killed repeatedly during one run, which resumes each time."""

import json
import re
import time

import pyarrow.parquet as pq
import pytest

from corpick.cli.main import main
from corpick.pipeline.graph import resolve_stages
from corpick.settings import load_project
from corpick.store.manifest import read_manifest
from processes import start_run

SLOW_STAGES = ("read", "ingest", "score", "cover", "offer", "align", "screen", "batch", "count")


def build_stage_waiter(name, delay=0.0):
    def wait_for_kill_point(process, project):
        process.wait_for_output(f"  {name:<9}")
        time.sleep(delay)

    return wait_for_kill_point


def build_commit_waiter(stage, table):
    """Return a kill point between the commit of `table` and that of the manifest."""

    def wait_for_kill_point(process, project):
        log_directory = project.store / "tables" / table / "_delta_log"
        initial_commits = set(log_directory.glob("*.json"))
        process.wait_for_output(f"  {stage:<9}")
        wait_until(process, lambda: set(log_directory.glob("*.json")) != initial_commits)

    return wait_for_kill_point


def wait_for_trial(process, project):
    process.wait_for_output(f"{'select':<15}batch ")


def wait_for_selection_file(process, project):
    process.wait_for_output("  publish  ")
    wait_until(process, (project.store / "runs/2/selected.parquet/selected.parquet").exists)


def wait_for_run_commit(process, project):
    process.wait_for_output("  publish  ")
    wait_until(process, lambda: 2 in read_manifest(project.store).runs)


def wait_until(process, condition):
    while not condition():
        assert process.popen.poll() is None
        time.sleep(0.001)


def read_replicas(project):
    """Return the contents of the replicas of `project`, read without the manifest."""
    summary = json.loads((project.store / "summary.json").read_bytes())
    return {
        "parquet": sorted(map(str, pq.read_table(project.store / "selected.parquet").to_pylist())),
        "delta": sorted(map(str, project.read_rows("selected"))),
        "summary": (summary["selected"], summary["test"]),
        "translations": (project.store / "translations/test.selected.txt").read_text(),
    }


def assert_survives_kills(project, reference, kill_points, *initial_flags):
    initial_result, old_replicas, new_replicas, log = (
        project.read_result(),
        read_replicas(project),
        read_replicas(reference),
        "",
    )
    for wait_for_kill_point in kill_points:
        with start_run(project, *initial_flags) as process:
            wait_for_kill_point(process, project)
            process.popen.kill()  # its JVM exits slightly later, as in production
            process.wait_for_exit()
        log += process.log
        if read_manifest(project.store).runs == [1]:
            assert (
                project.read_result() == initial_result and read_replicas(project) == old_replicas
            )
        else:
            assert project.read_result() == reference.read_result()
            replicas = read_replicas(project)
            assert all(
                replicas[name] in (old_replicas[name], new_replicas[name]) for name in replicas
            )
        if "  ingest" in log:
            initial_flags = ()
    assert project.run_command() == 0
    assert (
        project.read_result() == reference.read_result() and read_replicas(project) == new_replicas
    )
    assert read_manifest(project.store).runs == [1, 2]
    tried_batches = re.findall(r"select +batch (\d+)", log)
    assert tried_batches and len(tried_batches) == len(set(tried_batches))


def test_refresh_resumes_after_three_kills(stale_project, refreshed_run, tmp_path):
    kill_points = [build_commit_waiter("ingest", "pairs"), wait_for_trial, wait_for_run_commit]
    assert_survives_kills(stale_project.copy_to(tmp_path), refreshed_run, kill_points)


@pytest.mark.long
def test_refresh_resumes_after_a_kill_in_every_stage(stale_project, refreshed_run, tmp_path):
    tables = ("origins", "pairs", "scores", "coverage", "offers", "alignments")
    kill_points = [
        *map(build_commit_waiter, SLOW_STAGES, tables, strict=False),
        build_stage_waiter("screen"),  # its table stays empty, and so gets no commit
        build_commit_waiter("batch", "batches"),
        build_commit_waiter("count", "counts"),
        wait_for_trial,
        build_stage_waiter("evaluate", 0.3),
        build_stage_waiter("publish"),
        wait_for_selection_file,
        wait_for_run_commit,
    ]
    assert_survives_kills(stale_project.copy_to(tmp_path), refreshed_run, kill_points)


@pytest.mark.long
def test_rebuild_resumes_after_a_kill_in_every_stage(stale_project, tmp_path):
    reference = stale_project.copy_to(tmp_path / "unbroken")
    assert main(["run", str(reference.file), "--rebuild"]) == 0
    kill_points = []
    for stage in resolve_stages(load_project(stale_project.file).settings, "publish"):
        kill_points.append(build_stage_waiter(stage.name, 0.3 if stage.name in SLOW_STAGES else 0))
        if stage.name == "select":
            kill_points += [wait_for_trial] * 2
    assert_survives_kills(
        stale_project.copy_to(tmp_path / "broken"),
        reference,
        [*kill_points, wait_for_run_commit],
        "--rebuild",
    )
