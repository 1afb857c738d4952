"""200 runs and refreshes are killed at seeded random points. `pytest -s` lists the points.

A chain of runs completes one scenario: each run resumes the last, and is killed in turn. A kill
point is counted in changes to the store, so the short publish stage is also sampled.
"""

import json
import random
import re
import shutil
from collections import Counter
from itertools import cycle
from operator import itemgetter

import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

from corpick.store.maintenance.inspection import verify_store
from corpick.store.manifest import read_manifest
from dying import KILLED_EXIT_CODES, DriverLauncher

KILL_COUNT = 200
KILLS_PER_CHAIN = 10
PURGE = "--rebuild", "--set=keep_runs=1"
SCENARIOS = {
    "first run": (),
    "refresh": (),
    "refresh that expires a run": PURGE[1:],
    "purge": PURGE,
}


def read_replicas(project):
    """Return the replicas of `project`, read without the manifest. A missing file is None."""
    readers = {
        "selected.parquet/selected.parquet": lambda path: pq.read_table(path).to_pylist(),
        f"tables/selected/_delta_log/{0:020}.json": lambda _: project.read_rows("selected"),
        "translations/test.selected.txt": lambda path: path.read_text(),
        "report.html": lambda path: re.search(r"(?is)\brun (\d+).*</html>", path.read_text())[1],
        "summary.json": lambda path: itemgetter("run", "test")(json.loads(path.read_bytes())),
    }
    paths = {name: project.store / name for name in readers}
    return {name: readers[name](path) if path.exists() else None for name, path in paths.items()}


def read_published_run(project):
    runs = read_manifest(project.store).runs
    return runs, project.read_result() if runs else None


def read_state(project):
    return read_published_run(project), read_replicas(project)


def count_files(project):
    """Return the file count of each directory, to detect a killed run's orphaned files."""
    paths = (path for path in project.store.rglob("*") if path.is_file())
    directories = (str(path.parent.relative_to(project.store)) for path in paths)
    return Counter(name for name in directories if not name.endswith(("_delta_log", "manifest")))


class Scenario:
    """A project before a scenario, and after an uninterrupted run of it."""

    def __init__(self, name, project, directory, launcher):
        self.name, self.flags, self.project = (
            name,
            SCENARIOS[name],
            project.copy_to(directory / "before"),
        )
        if name == "first run":
            shutil.rmtree(self.project.store)
        self.reference = self.project.copy_to(directory / "unbroken")
        status, log = launcher.run_driver(self.reference, self.flags)
        assert status == 0, log
        self.change_count = log.count("\nchange ")
        self.old_state, self.new_state = map(read_state, (self.project, self.reference))
        assert self.old_state[0][1] != self.new_state[0][1]

    def get_resume_flags(self, project):
        """Return the flags that resume `project`, without `--rebuild` once `read` is rebuilt."""
        if "--rebuild" not in self.flags:
            return self.flags
        manifests = map(read_manifest, (self.project.store, project.store))
        old_generation, new_generation = (
            manifest.stages["read"].generation for manifest in manifests
        )
        return self.flags if old_generation == new_generation else self.flags[1:]

    def assert_consistent(self, project):
        (old_result, old_replicas), (new_result, new_replicas) = self.old_state, self.new_state
        result, replicas = read_state(project)
        assert result in (old_result, new_result)
        if result == old_result:
            assert replicas == old_replicas
        elif replicas["summary.json"] == new_replicas["summary.json"]:  # which is replaced last
            assert replicas == new_replicas
        else:
            assert all(
                replicas[name] in (old_replicas[name], new_replicas[name]) for name in replicas
            )
        report = verify_store(project.store, read_contents=True)
        # Until the first run's summary exists, its replicas count as missing.
        assert not report.earlier
        assert not (report.latest and (replicas["summary.json"] or result == old_result))
        for commit in project.store.glob("tables/*/_delta_log/*000.json"):
            DeltaTable(commit.parents[1]).to_pyarrow_dataset().to_table()

    def assert_finished(self, project):
        assert read_state(project) == self.new_state
        assert count_files(project) == count_files(self.reference)
        assert not read_manifest(project.store).holder


def run_kill_chain(scenario, project, launcher, rng):
    """Kill runs of `scenario` until one finishes. Yields each kill's stage and last change."""
    while True:
        kill_at_change = rng.randint(1, 2 * scenario.change_count // KILLS_PER_CHAIN + 8)
        kill_delay = rng.choice([0, 10 ** rng.uniform(-3.5, 0)])
        flags, kill_workers = scenario.get_resume_flags(project), rng.random() < 0.5
        status, log = launcher.run_driver(project, flags, kill_at_change, kill_delay, kill_workers)
        assert status in (0, *KILLED_EXIT_CODES) and "Traceback" not in log, log
        scenario.assert_consistent(project)
        if status == 0:
            return scenario.assert_finished(project)
        stage = ["start", *re.findall(r"(?m)^ +\d+:\d\d .{11}  (\w+)", log)][-1]
        yield stage, re.findall(r"(?m)^change \d+: (.*)", log)[-1]


@pytest.mark.long
def test_killed_runs_stay_consistent_and_resume_to_the_reference_result(stale_project, tmp_path):
    kill_counts = Counter()
    with DriverLauncher() as launcher:
        scenarios = [Scenario(name, stale_project, tmp_path / name, launcher) for name in SCENARIOS]
        for seed, scenario in enumerate(cycle(scenarios)):
            project = scenario.project.copy_to(tmp_path / f"chain {seed}")
            for stage, change in run_kill_chain(scenario, project, launcher, random.Random(seed)):
                kill_counts[stage] += 1
                print(kill_counts.total(), f"chain {seed}", scenario.name, stage, change)  # noqa: T201
            shutil.rmtree(project.directory)
            if kill_counts.total() >= KILL_COUNT:
                break
    print(kill_counts)  # noqa: T201
    assert len(kill_counts) >= 15 and kill_counts["publish"] >= KILL_COUNT // 20
