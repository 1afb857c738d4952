"""status, diff and rollback, on a store with two runs."""

import json
import os
import subprocess
import sys
import tomllib

import pyarrow.parquet as pq
import pytest

import toy
from corpick.cli.main import main
from corpick.store.snapshot import open_run
from processes import ROOT


def capture_output(capsys, command, project, *argv):
    capsys.readouterr()
    assert main([command, str(project.file), *argv]) == 0
    return capsys.readouterr().out


def read_selected_ids(project):
    return set(pq.read_table(project.store / "selected.parquet")["pair_id"].to_pylist())


def test_status_lists_stale_stages_and_writes_nothing(stale_project, refreshed_run, capsys):
    original_files = stale_project.read_store_files()
    result = json.loads(capture_output(capsys, "status", stale_project, "--json"))
    steps = {step["stage"]: (step["action"], step["why"]) for step in result["stages"]}
    assert not result["up_to_date"] and [run["run"] for run in result["runs"]] == [1]
    assert steps["read"] == ("refresh", "added: new; removed: more")
    assert steps["language_model"] == ("keep", None)
    assert "added: new; removed: more" in capture_output(capsys, "status", stale_project)
    assert stale_project.read_store_files() == original_files
    assert "up to date" in capture_output(capsys, "status", refreshed_run)


def test_diff_counts_pairs_by_corpus(initial_run, refreshed_run, capsys):
    result = json.loads(capture_output(capsys, "diff", refreshed_run, "--json", "1", "2"))
    assert result == json.loads(capture_output(capsys, "diff", refreshed_run, "--json"))
    old_ids, new_ids = read_selected_ids(initial_run), read_selected_ids(refreshed_run)
    assert result["corpora"] == {
        "more": {"added": 0, "removed": len(old_ids - new_ids), "pending": 0},
        "new": {"added": len(new_ids - old_ids), "removed": 0, "pending": 0},
    }
    bleu_scores = [
        project.read_summary()["test"]["selected"]["bleu"]
        for project in (initial_run, refreshed_run)
    ]
    assert list(result["quality"]["test"].values()) == bleu_scores
    assert f"test BLEU {bleu_scores[1]:.2f} to {bleu_scores[0]:.2f}" in capture_output(
        capsys, "diff", refreshed_run, "2", "1"
    )
    assert (
        main(["diff", str(initial_run.file)])
        == main(["diff", str(refreshed_run.file), "1", "7"])
        == 2
    )
    assert "no run 7" in capsys.readouterr().err


def test_rollback_publishes_an_earlier_run_again(initial_run, refreshed_run, tmp_path, capsys):
    project = refreshed_run.copy_to(tmp_path)
    assert "as run 3" in capture_output(capsys, "rollback", project, "1")
    assert project.read_result() == initial_run.read_result()
    assert read_selected_ids(project) == read_selected_ids(initial_run)
    assert project.read_summary()["rollback_of"] == 1
    for table in ("selected", "pairs", "trials"):
        assert sorted(map(str, project.read_rows(table))) == sorted(
            map(str, initial_run.read_rows(table))
        )


@pytest.mark.long
def test_a_run_continues_from_a_rollback(refreshed_run, tmp_path, capsys):
    project = refreshed_run.copy_to(tmp_path)
    capture_output(capsys, "rollback", project, "1")
    assert project.run_command() == 0
    assert project.read_result() == refreshed_run.read_result()


def test_cleanup_preserves_the_files_of_retained_runs(initial_run, refreshed_run, tmp_path, capsys):
    project = refreshed_run.copy_to(tmp_path)
    assert project.run_command("keep_runs=2") == 0
    first_run = open_run(project.store, 1)
    assert all(
        first_run.open_table(name).count_rows() == len(initial_run.read_rows(name))
        for name in first_run.table_names
    )
    initial_parts = set(project.store.glob("tables/pairs/*.parquet"))
    capture_output(capsys, "rollback", project, "2", "--set", "keep_runs=2")
    assert project.run_command("keep_runs=2") == 0
    assert sorted(path.name for path in project.store.glob("runs/*")) == ["2", "3"]
    assert set(project.store.glob("tables/pairs/*.parquet")) < initial_parts
    assert toy.read_published_state(project.store) == refreshed_run.read_result()
    assert main(["rollback", str(project.file), "1"]) == 2


@pytest.mark.parametrize("argv", [["status"], ["run"], ["status", "--help"]])
def test_a_closed_stdout_pipe_is_not_an_error(refreshed_run, tmp_path, argv):
    command = [sys.executable, "-m", "corpick", *argv, refreshed_run.copy_to(tmp_path).file]
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    process = subprocess.run(
        command, stdout=write_fd, stderr=subprocess.PIPE, text=True, env=environment
    )
    os.close(write_fd)
    assert process.returncode == 0 and "pipe" not in process.stderr.lower()


def test_version_prints_the_package_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert capsys.readouterr().out == f"corpick {version}\n"


def test_an_unchanged_run_and_the_reading_commands_need_no_jvm(refreshed_run, tmp_path):
    project = refreshed_run.copy_to(tmp_path)
    code = (
        "import sys; from corpick.cli.main import main\n"
        "for command, *rest in (['run'], ['status'], ['diff'], ['rollback', '1']):\n"
        "    assert main([command, sys.argv[1], *rest]) == 0"
    )
    environment = os.environ | {"PATH": "", "JAVA_HOME": ""}
    subprocess.run([sys.executable, "-c", code, project.file], env=environment, check=True)
