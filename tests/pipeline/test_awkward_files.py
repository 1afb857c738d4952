"""The files that `peek` is tested on, as the pool of a run."""

import json
from pathlib import Path

import pytest

import toy
from corpick.cli.terminal.progress import TerminalProgress
from corpick.pipeline.updating import update_store
from corpick.settings import load_project

CASES = {
    path.parent: json.loads(path.read_bytes())
    for path in sorted((Path(__file__).parents[1] / "io/inputs").glob("*/expected.json"))
}
CASES = {case: expected for case, expected in CASES.items() if expected.get("target", "de") == "de"}
READABLE = [case for case in CASES if "pairs" in CASES[case]]


def build_pool_overrides(cases):
    entries = (
        f"{{path={json.dumps([str(case / name) for name in CASES[case]['files']])},"
        f"name='{case.name}'}}"
        for case in cases
    )
    return ["source=en", "target=de", f"pool.paths=[{','.join(entries)}]"]


@pytest.fixture(scope="module")
def ingested_project(spark, tmp_path_factory):
    project = toy.ToyProject(tmp_path_factory.mktemp("awkward"), {})
    update_store(
        load_project(project.file, build_pool_overrides(READABLE)), "ingest", TerminalProgress()
    )
    return project


@pytest.mark.parametrize("case", READABLE, ids=lambda case: case.name)
def test_each_row_is_kept_or_rejected(ingested_project, case):
    rows = [row for table in ("pairs", "rejected") for row in ingested_project.read_rows(table)]
    rows = sorted((row for row in rows if row["corpus"] == case.name), key=lambda row: row["line"])
    valid_rows = [row for row in rows if row.get("reason") in (None, "duplicate")]
    pairs = [[" ".join(row[side].split()) for side in ("source", "target")] for row in valid_rows]
    assert pairs == CASES[case]["pairs"]
    assert CASES[case]["refused_rows"] in (None, len(rows) - len(valid_rows))


def test_a_swapped_dev_set_is_an_input_error(spark, tmp_path, capsys):
    pair = "The weather was so bad that we stayed at home.", "Das Wetter war heute so schlecht."
    project = toy.ToyProject(tmp_path, {"a": toy.generate_pairs(5, 5, toy.COMMON)})
    toy.write_tsv(tmp_path / "dev.tsv", [pair[::-1]])
    assert project.run_command("source=en", "target=de", command="score") == 2
    assert "dev.tsv: the sides look swapped" in capsys.readouterr().err


def test_an_empty_corpus_gets_a_warning(spark, tmp_path, capsys):
    project = toy.ToyProject(tmp_path, {"a": toy.generate_pairs(5, 5, toy.COMMON), "b": []})
    update_store(load_project(project.file), "ingest", TerminalProgress())
    assert "The corpus b has no rows" in capsys.readouterr().err


@pytest.mark.parametrize("case", sorted(set(CASES) - set(READABLE)), ids=lambda case: case.name)
def test_an_unreadable_file_is_named_and_no_store_is_created(spark, tmp_path, capsys, case):
    project = toy.ToyProject(tmp_path, {})
    assert project.run_command(*build_pool_overrides([READABLE[0], case])) == 2
    message = capsys.readouterr().err.splitlines()[-1].replace(str(case), "")
    assert all(part in message for part in CASES[case]["error_mentions"]), message
    assert not project.store.exists()
