"""Full runs and refreshes compared with those of an earlier release, under default settings."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
from deltalake import DeltaTable

from benchmarks import events, measure, synthetic
from benchmarks.measure import Cost, join_command, print_comparison, require_equivalence
from benchmarks.workload import NO_CONTROLS, Job, Workload, read_pool

SMALL_PAIRS = 30_000
NEW_FRACTION = 0.01
POOL_TABLES = ("origins", "pairs", "rejected", "scores")
INTERPRETER_VARIABLES = (
    "PYTHONHOME",
    "PYTHONPATH",
    "PYSPARK_PYTHON",
    "PYSPARK_DRIVER_PYTHON",
    "SPARK_HOME",
)
"""Unset for the release, so that it and its Spark workers use its own Python and packages."""


def compare_small_run(workload: Workload, release: Path) -> None:
    rows = read_pool(workload.pool)
    indices = np.sort(np.random.default_rng(0).permutation(len(rows))[:SMALL_PAIRS])
    jobs = _create_jobs(
        workload,
        release,
        "small",
        synthetic.write_pool(rows.take(indices), 1, workload.create_directory("few")),
    )
    _run_jobs(f"a run on {len(indices):,} pairs", jobs)
    _compare_results(jobs)


def compare_refreshes(workload: Workload, release: Path) -> None:
    """Measure refreshes: with no change, with 1% more pairs, and with one edited line."""
    rows, directory = read_pool(workload.pool), workload.create_directory("growing")
    is_new = np.random.default_rng(0).random(len(rows)) < NEW_FRACTION
    edited = synthetic.write_pool(rows.filter(~is_new), 1, directory)[-1]
    job, _ = jobs = _create_jobs(workload, release, "refresh", [directory / "*"])
    first_cost = _run_jobs(f"a first run on {(~is_new).sum():,} pairs", jobs)
    _compare_results(jobs)

    programs: set[str] = set()
    line = join_command("exec", *job.build_command("run"))
    cost = measure.time_command(line, lambda root: programs.update(_list_child_names(root)))
    print(f"no change\n  {cost}")
    require_equivalence("java" not in programs, "no JVM was started")

    for index, path in enumerate(
        synthetic.write_pool(rows.filter(is_new), 1, workload.create_directory("new"))
    ):
        shutil.move(path, directory / f"new-{index}.tsv.gz")
    cost = _run_jobs(f"adding {is_new.sum():,} pairs", jobs)
    print(f"  that is {cost.wall_seconds / first_cost.wall_seconds:.0%} of corpick's first run")
    require_equivalence(job.read_summary()["pool"]["read"] == len(rows), "the new pairs were read")

    before = {name: _count_rows_by_file(job, name) for name in POOL_TABLES}
    measure.time_command(
        f"{join_command('gzip', '-dc', edited)} | sed '5s/\\t/ now\\t/' | "
        f"gzip > {join_command(directory / '.edited')}"
    )
    (directory / ".edited").replace(edited)
    print(
        f"editing one line\n  {job.run_corpick('run')}\n  seconds: {job.read_summary()['seconds']}"
    )
    for name, old in before.items():
        current = _count_rows_by_file(job, name)
        written = sum(count for path, count in current.items() if path not in old)
        print(f"  {name}: {written:,} of {sum(current.values()):,} rows were written again")


def compare_large_run(workload: Workload, release: Path) -> None:
    jobs = _create_jobs(workload, release, "tenfold", workload.large_pool)
    _run_jobs("a run on ten times the pool, with no controls", jobs, NO_CONTROLS)
    _compare_results(jobs)


def _create_jobs(workload: Workload, release: Path, name: str, pool: list[Path]) -> tuple[Job, Job]:
    job, release_job = workload.create_job(name, pool), workload.create_job(f"{name}-release", pool)
    unset = (f"--unset={name}" for name in INTERPRETER_VARIABLES)
    search_path = f"PATH={release.parent}{os.pathsep}{os.environ['PATH']}"
    release_job.program = ["env", *unset, search_path, release]
    return job, release_job


def _run_jobs(title: str, jobs: tuple[Job, Job], *overrides: str) -> Cost:
    costs, notes = [], []
    for job in jobs:
        commit_count = _count_commits(job)
        costs.append(job.run_corpick("run", *overrides, *events.build_log_overrides(job.directory)))
        summary, log = job.read_summary(), events.EventLog(job.directory)
        notes.append(
            f"{log.job_count} Spark jobs, {_count_commits(job) - commit_count} Delta commits, "
            f"{_compute_serial_seconds(job, log):.2f} serial seconds to publish "
            f"{summary['selected']['pairs']:,} pairs\n    {json.dumps(summary['seconds'])}"
        )
    print_comparison(title, costs[0], "the release", costs[1])
    print(f"  corpick: {notes[0]}\n  the release: {notes[1]}", flush=True)
    return costs[0]


def _compute_serial_seconds(job: Job, log: events.EventLog) -> float:
    """Return the seconds spent publishing and copying the selection, minus parallel stages.

    The times come from file timestamps: a run writes its translations just after the selection,
    commits by writing `stages.json`, and copies `tables/selected` last.
    """
    summary, store = job.read_summary(), job.directory / "store"
    run, publish_seconds = store / "runs" / str(summary["run"]), summary["seconds"]["publish"]
    write_time = (run / "translations/test.baseline.txt").stat().st_mtime
    copy_time = max(
        path.stat().st_mtime for path in store.glob("tables/selected/_delta_log/*.json")
    )
    copy_seconds = copy_time - (run / "stages.json").stat().st_mtime
    return (
        publish_seconds
        - log.count_parallel_seconds(write_time - publish_seconds, write_time)
        + copy_seconds
    )


def _compare_results(jobs: tuple[Job, Job]) -> None:
    """The releases select different pairs by default, so each one's result is shown."""
    summaries = [job.read_summary() for job in jobs]
    for name, summary in zip(("corpick", "the release"), summaries, strict=True):
        selected = summary["test"]["selected"]
        print(f"  {name}: {selected['pairs']:,} pairs, for a test BLEU of {selected['bleu']:.2f}")
    read_counts = {summary["pool"]["read"] for summary in summaries}
    require_equivalence(len(read_counts) == 1, f"both read {max(read_counts):,} pairs")


def _count_commits(job: Job) -> int:
    return len(list(job.directory.glob("store/tables/*/_delta_log/*.json")))


def _count_rows_by_file(job: Job, table: str) -> dict[str, int]:
    files = pa.table(DeltaTable(job.directory / "store/tables" / table).get_add_actions())
    return dict(zip(files["path"].to_pylist(), files["num_records"].to_pylist(), strict=True))


def _list_child_names(root: psutil.Process) -> list[str]:
    return [child.name() for child in root.children(recursive=True)]
