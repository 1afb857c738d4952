"""Wall time, CPU time and peak memory of a command with all the processes that it starts."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


class UnequalWorkError(Exception):
    """corpick and its peer did not produce equivalent results, so their costs are incomparable."""


@dataclass(frozen=True)
class Cost:
    """Wall time and CPU time in seconds, and peak memory."""

    wall_seconds: float
    cpu_seconds: float
    peak_mib: float

    def __add__(self, other: Cost) -> Cost:
        """The cost of running both in sequence."""
        peak = max(self.peak_mib, other.peak_mib)
        return Cost(
            self.wall_seconds + other.wall_seconds, self.cpu_seconds + other.cpu_seconds, peak
        )

    def __sub__(self, overhead: Cost) -> Cost:
        """The cost without the time of `overhead`. Peak memory is unchanged."""
        return Cost(
            self.wall_seconds - overhead.wall_seconds,
            self.cpu_seconds - overhead.cpu_seconds,
            self.peak_mib,
        )

    def __str__(self) -> str:
        times = f"{self.wall_seconds:8.2f} s wall {self.cpu_seconds:8.2f} s CPU"
        return f"{times} {self.peak_mib:7.0f} MiB"


def join_command(*arguments: object) -> str:
    """Quote and join `arguments` into a shell command line."""
    return shlex.join(map(str, arguments))


def get_resident_mib(processes: Iterable[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 2**20


def time_command(
    line: str,
    on_sample: Callable[[psutil.Process], None] | None = None,
    *,
    cwd: Path | None = None,
    **environment: str,
) -> Cost:
    """Return the cost of the bash command `line`, which must succeed.

    `on_sample` is called with the root process at each memory sample, five times a second.
    Memory is the peak sum of resident sizes over the process tree. CPU time is the kernel's total
    for the tree or, if the JVM leaves children unreaped, the sum of their last sampled times.
    """
    cpu_by_pid: dict[int, float] = {}
    peak, start = 0.0, time.perf_counter()
    with tempfile.TemporaryFile() as log:
        arguments = ["bash", "-o", "pipefail", "-ec", line]
        root = psutil.Popen(
            arguments, stderr=log, stdout=log, cwd=cwd, env=os.environ | environment
        )
        next_sample = start
        while not (wait_result := os.wait4(root.pid, os.WNOHANG))[0]:
            if time.perf_counter() >= next_sample:
                next_sample += 0.2
                with suppress(psutil.Error):
                    tree = [root, *root.children(recursive=True)]
                    peak = max(peak, get_resident_mib(tree))
                    cpu_by_pid |= {process.pid: sum(process.cpu_times()[:2]) for process in tree}
                    if on_sample:
                        on_sample(root)
            time.sleep(0.01)
        wall = time.perf_counter() - start
        _, status, usage = wait_result
        if status:
            log.seek(0)
            tail = log.read()[-3000:].decode(errors="replace")
            raise subprocess.SubprocessError(f"{line}\nfailed with:\n{tail}")
    return Cost(wall, max(usage.ru_utime + usage.ru_stime, sum(cpu_by_pid.values())), peak)


def time_call[T](function: Callable[[], T]) -> tuple[T, Cost]:
    """Return the result and cost of `function()`. Memory is this process's final resident size."""
    start, cpu = time.perf_counter(), time.process_time()
    result = function()
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    return result, Cost(wall, cpu, get_resident_mib([psutil.Process()]))


def print_comparison(title: str, ours: Cost, peer_name: str, peer: Cost) -> None:
    """Print both costs, and the ratios of the peer's to corpick's."""
    print(f"{title}\n  {'corpick':24}{ours}\n  {peer_name:24}{peer}")
    ratios = (
        peer.wall_seconds / ours.wall_seconds,
        peer.cpu_seconds / ours.cpu_seconds,
        peer.peak_mib / ours.peak_mib,
    )
    print(f"  {'peer / corpick':24}" + "{:8.2f} x      {:8.2f} x     {:7.2f} x".format(*ratios))


def get_median_cost(costs: Iterable[Cost]) -> Cost:
    """Return the cost with the median wall time."""
    ordered = sorted(costs, key=lambda cost: cost.wall_seconds)
    return ordered[len(ordered) // 2]


def compare_commands(commands: dict[str, str]) -> None:
    """Run the named commands in rotation, and print medians of five after a warm-up round."""
    rounds = [[time_command(line) for line in commands.values()] for _ in range(6)][1:]
    medians = [get_median_cost(costs) for costs in zip(*rounds, strict=True)]
    for name, cost in zip(commands, medians, strict=True):
        print(
            f"  {name:23}{cost}, {cost.wall_seconds / medians[0].wall_seconds:.2f} times the first",
            flush=True,
        )


def require_equivalence(condition: object, description: str) -> None:
    """Print `description` as checked, or raise `UnequalWorkError` if `condition` is false."""
    if not condition:
        raise UnequalWorkError(description)
    print(f"  checked: {description}", flush=True)
