"""Benchmark data, and the corpick runs that several benchmarks share."""

import gzip
import json
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
from deltalake import DeltaTable

from benchmarks import measure, synthetic
from benchmarks.measure import Cost, join_command
from corpick.dedup.domain_text import DomainText, read_domain
from corpick.io.discovery.files import resolve_entries
from corpick.io.reading import read_pairs
from corpick.settings import Entry, load_project
from corpick.store.snapshot import Snapshot, open_snapshot

NO_CONTROLS = "select.controls=[]"
ALL_CONTROLS = 'select.controls=["random", "top", "pool"]'
SYSTEMS = ("baseline", "selected", "random", "top", "pool")
CORPICK = (sys.executable, "-m", "corpick")
type Pair = tuple[str, str]


def read_lines(path: Path) -> list[str]:
    """Read a UTF-8 file, which may be gzipped. Only a line feed ends a line."""
    open_file = gzip.open if path.suffix == ".gz" else open
    with open_file(path, "rt", encoding="utf-8", newline="\n") as file:
        return [line.rstrip("\n") for line in file]


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def to_pairs(rows: pa.Table) -> list[Pair]:
    return list(zip(rows["source"].to_pylist(), rows["target"].to_pylist(), strict=True))


@dataclass
class Job:
    """A project for one task. Constructing it empties `directory` and writes the project file."""

    directory: Path
    task: Path
    pool: list[Path]
    held_out: str = "test"
    program: Sequence[object] = CORPICK
    driver_mib: float = field(default=0.0, init=False)
    """Peak memory of the driver's Python process, over all commands so far."""

    def __post_init__(self) -> None:
        shutil.rmtree(self.directory, ignore_errors=True)
        self.directory.mkdir(parents=True)
        source, target = self.task.parents[1].name.split("-")
        names = {"train": "train.tsv", "dev": "dev.tsv", "test": f"{self.held_out}.tsv"}
        files = {
            key: self.task / f"{name}.gz" for key, name in (names | {"mono": "mono.en"}).items()
        }
        lines = [f'source = "{source}"', f'target = "{target}"', 'store = "store"', "[domain]"]
        lines += [f"{key} = {json.dumps(str(path))}" for key, path in files.items()]
        lines += ["[pool]", f"paths = {json.dumps(list(map(str, self.pool)))}"]
        write_lines(self.project_file, lines)

    @property
    def project_file(self) -> Path:
        return self.directory / "project.toml"

    @cached_property
    def domain(self) -> DomainText:
        return read_domain(load_project(self.project_file))

    def run_corpick(self, command: str, *overrides: str) -> Cost:
        """Run the subcommand `command` with these `--set` overrides, and return its cost."""

        def record_driver_memory(root: psutil.Process) -> None:
            self.driver_mib = max(self.driver_mib, measure.get_resident_mib([root]))

        return measure.time_command(
            join_command("exec", *self.build_command(command, *overrides)), record_driver_memory
        )

    def build_command(self, name: str, *overrides: str) -> list[object]:
        options = [f"--set={override}" for override in overrides]
        return [*self.program, name, self.project_file, *options]

    def call_in_subprocess(self, function: Callable[..., None], *arguments: str) -> Cost:
        """Return the cost of `function(project_file, *arguments)` in a new Python process."""
        module, name = function.__module__, function.__name__
        code = f"import sys, {module}; {module}.{name}(*sys.argv[1:])"
        return measure.time_command(
            join_command(sys.executable, "-c", code, self.project_file, *arguments)
        )

    def read_table(self, name: str, *columns: str) -> pa.Table:
        table = DeltaTable(self.directory / "store/tables" / name)
        return table.to_pyarrow_dataset().to_table(list(columns))

    def read_summary(self) -> dict[str, Any]:
        return json.loads((self.directory / "store/summary.json").read_bytes())

    @property
    def snapshot(self) -> Snapshot:
        return open_snapshot(self.directory / "store")

    def get_stage_file(self, stage: str, name: str) -> Path:
        return self.directory / "store" / self.snapshot.records[stage].files[name]


@dataclass(eq=False)
class Workload:
    """The it-help task on the real pool, or a sample of `sample_size` pairs, and on 10x that."""

    data: Path
    scratch: Path
    sample_size: int | None

    def create_directory(self, name: str) -> Path:
        shutil.rmtree(self.scratch / name, ignore_errors=True)
        (self.scratch / name).mkdir(parents=True)
        return self.scratch / name

    def create_job(self, name: str, pool: list[Path]) -> Job:
        return Job(self.scratch / name, self.data / "en-de/tasks/it-help", pool)

    @cached_property
    def pool(self) -> list[Path]:
        files = sorted((self.data / "en-de/pool").glob("*.tsv.gz"))
        if self.sample_size is None:
            return files
        rows = read_pool(files)
        rows = rows.take(
            np.sort(np.random.default_rng(0).permutation(len(rows))[: self.sample_size])
        )
        return synthetic.write_pool(rows, 1, self.create_directory("sample"))

    @cached_property
    def large_pool(self) -> list[Path]:
        return synthetic.write_pool(read_pool(self.pool), 10, self.create_directory("synthetic"))

    @cached_property
    def full_run(self) -> tuple[Job, Cost]:
        """A full run on the pool. Controls are disabled, since the peers have no equivalent."""
        job = self.create_job("run", self.pool)
        return job, job.run_corpick("run", NO_CONTROLS)

    @cached_property
    def large_ranking_run(self) -> tuple[Job, Cost]:
        job = self.create_job("large", self.large_pool)
        return job, job.run_corpick("score")


def read_pool(paths: list[Path]) -> pa.Table:
    files = resolve_entries([Entry((str(path),)) for path in paths], Path())
    batches = [rows for file in files for rows in read_pairs(file, ("en", "de"))]
    return pa.Table.from_batches(batches).select(["source", "target"])
