"""A full run on the pool and on ten times as many pairs, from many files and from one."""

import psutil

from benchmarks import events
from benchmarks.measure import (
    Cost,
    get_resident_mib,
    join_command,
    require_equivalence,
    time_command,
)
from benchmarks.workload import NO_CONTROLS, Job, Workload
from corpick.store.stage_results import DomainResult


def measure_many_files(workload: Workload) -> None:
    """Resumes from the ranking benchmark's store, so the cost includes starting Spark twice."""
    (small, small_cost), (large, ranking) = workload.full_run, workload.large_ranking_run
    cost = ranking + large.run_corpick("run", NO_CONTROLS)
    _print_run("many files", small, small_cost)
    _print_run("many files", large, cost)
    print(f"  time grows {cost.wall_seconds / small_cost.wall_seconds:.1f} times", end=", ")
    print(f"and the driver's memory {large.driver_mib / small.driver_mib:.2f} times")
    growth = large.read_summary()["pool"]["kept"] / small.read_summary()["pool"]["kept"]
    require_equivalence(growth > 9.9, f"{growth:.2f} times as many pairs are kept")


def measure_one_file(workload: Workload) -> None:
    joined_file = workload.create_directory("joined") / "pool.tsv.gz"
    time_command(f"{join_command('cat', *workload.large_pool)} > {join_command(joined_file)}")
    job = workload.create_job("one-file", [joined_file])
    _print_run(
        "one gzip file",
        job,
        job.run_corpick("run", NO_CONTROLS, *events.build_log_overrides(job.directory)),
    )
    shuffled = events.EventLog(job.directory).shuffled_bytes
    print(f"  shuffled bytes a pair: {shuffled / job.read_summary()['pool']['read']:.0f}")


def measure_large_domain(workload: Workload) -> None:
    """The roles are swapped: the pool is the in-domain corpus, and the tasks' pairs the pool."""
    job = workload.create_job(
        "large-domain", sorted(workload.data.glob("en-de/tasks/*/train.tsv.gz"))
    )
    samples = []

    def sample_memory(driver: psutil.Process) -> None:
        """The driver is the root Python process and its child JVM, without the JVM's workers."""
        samples.append((get_resident_mib([driver, *driver.children()]), get_resident_mib([driver])))

    arguments = job.build_command("run", NO_CONTROLS, f"domain.train={workload.pool[0].parent}")
    cost, (peak_mib, python_mib) = (
        time_command(join_command("exec", *arguments), sample_memory),
        max(samples),
    )
    print(f"the whole job with {job.snapshot.get_result(DomainResult).train:,} in-domain pairs")
    print(
        f"  {cost}; the driver's peak is {peak_mib:.0f} MiB, of which Python has {python_mib:.0f}"
    )
    print(f"  seconds: {job.read_summary()['seconds']}")


def _print_run(layout: str, job: Job, cost: Cost) -> None:
    summary = job.read_summary()
    pair_count, offered, selected = summary["pool"]["read"], summary["offered"], summary["selected"]
    print(f"the whole job on {pair_count:,} pairs, from {layout}")
    print(f"  {cost}, of which the driver's Python {job.driver_mib:.0f} MiB")
    print(f"  offered {offered['pairs']:,}, selected {selected['pairs']:,}")
    print(
        f"  seconds: {summary['seconds']}\n  stored bytes a pair: "
        f"{_compute_bytes_per_pair(job, pair_count)}"
    )


def _compute_bytes_per_pair(job: Job, pair_count: int) -> dict[str, float]:
    tables = sorted((job.directory / "store/tables").iterdir())
    sizes = {
        table.name: sum(file.stat().st_size for file in table.glob("*.parquet")) for table in tables
    }
    return {
        name: round(size / pair_count, 1) for name, size in sizes.items() if size > pair_count / 2
    }
