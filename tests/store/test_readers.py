"""Other programs read `tables/selected` as any Delta table."""

import pyarrow.parquet as pq
from deltalake import DeltaTable

from corpick.cli.main import main


def read_rows_by_run(project):
    table = project.store / "tables/selected"
    versions = {commit["userMetadata"]: commit["version"] for commit in DeltaTable(table).history()}
    return {
        run: DeltaTable(table, version).to_pyarrow_dataset().to_table().to_pylist()
        for run, version in versions.items()
    }


def read_selection(project, run):
    return pq.read_table(project.store / f"runs/{run}/selected.parquet").to_pylist()


def test_each_kept_run_is_a_version_that_stays_readable(initial_run, refreshed_run, tmp_path):
    project = refreshed_run.copy_to(tmp_path)
    old_dataset = DeltaTable(project.store / "tables/selected").to_pyarrow_dataset()
    assert main(["rollback", str(project.file), "1"]) == 0
    assert project.run_command(command="score") == 0  # every run collects garbage
    assert old_dataset.to_table().to_pylist() == read_selection(refreshed_run, 2)
    expected = {f"run {run}": read_selection(project, run) for run in (1, 2, 3)}
    assert read_rows_by_run(project) == expected
    assert (
        read_selection(project, 3) == read_selection(initial_run, 1) != read_selection(project, 2)
    )


def test_a_selection_is_removed_from_the_table_when_its_run_expires(refreshed_run, tmp_path):
    project = refreshed_run.copy_to(tmp_path)
    assert main(["rollback", str(project.file), "2", "--set=keep_runs=2"]) == 0
    assert project.run_command() == 0
    files = project.store.glob("tables/selected/*.parquet")
    assert sorted(file.name.split("-")[1] for file in files) == ["run2", "run3"]
