import io
import subprocess
import sys

import pytest

import toy
from corpick.cli.main import main
from corpick.cli.terminal.progress import TerminalProgress
from corpick.pipeline.updating import update_store
from corpick.settings import load_project
from corpick.text.masking import MASK_TOKENS


def run_normalise(project, text, *argv):
    command = [sys.executable, "-X", "importtime", "-m", "corpick", "normalise", project.file]
    process = subprocess.run(
        [*command, *argv], input=text.encode(), capture_output=True, check=True
    )
    assert not {"pyspark", "pandas", "duckdb", "deltalake"} & set(process.stderr.decode().split())
    return process.stdout.decode()


def test_the_lexicon_is_built_at_first_use_and_later_calls_need_no_jvm(
    initial_run, tmp_path, monkeypatch, capsys
):
    initial_run = initial_run.copy_to(tmp_path)
    assert not list(initial_run.store.rglob("words*")) and not initial_run.read_rows(
        "unknown_words"
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"baliiiin\n")))
    assert main(["normalise", str(initial_run.file)]) == 0 and capsys.readouterr().out == "balin\n"
    text = "\ufeffbalin baliiiin!!! bl a.org\r\n\nbelin"
    override = "--set=normalise.expand.bl=belin"
    assert run_normalise(initial_run, text, override) == "balin balin! belin a.org\n\nbelin\n"
    assert run_normalise(initial_run, "\nbaliiiin E\u0301 a.org", "--changes").splitlines() == [
        "2\tspelling\tbaliiiin\tbalin",
        "2\tmask\ta.org\turl",
    ]


def test_building_the_lexicon_stores_and_reports_unknown_words(initial_run, tmp_path):
    initial_run = initial_run.copy_to(tmp_path)
    assert "after each step of normalising" not in (initial_run.store / "report.html").read_text()
    update_store(load_project(initial_run.file), "normalise", TerminalProgress())
    assert initial_run.run_command() == 0
    rare_count = sum(word in toy.RARE for source, _ in initial_run.test for word in source.split())
    rows = [row for row in initial_run.read_rows("unknown_words") if row["held_out"] == "test"]
    assert len(rows) == 7 and {row["valid"] for row in rows} == {rare_count}
    assert "after each step of normalising" in (initial_run.store / "report.html").read_text()


def test_invalid_settings_and_a_missing_run_are_rejected(tmp_path, capsys):
    project_file = str(
        toy.ToyProject(tmp_path, {"a": toy.generate_pairs(9, 9, toy.OUT_OF_DOMAIN)}).file
    )
    for argv, message in [
        (["normalise", project_file], "corpick run"),
        (["run", project_file, "--set", "normalise.patterns=(a"], "normalise.patterns: (a"),
        (["run", project_file, "--set", 'normalise.expand={ "a b" = "c" }'], "must be one word"),
        (["run", project_file, "--set", 'normalise.expand.a="b\\nc"'], "on one line"),
    ]:
        assert main(argv) == 2 and message in capsys.readouterr().err


@pytest.mark.parametrize(
    "extra_settings",
    ["", pytest.param("[model]\ncombination = 'concatenation'", marks=pytest.mark.long)],
)
def test_run_and_translate_normalise_identically(spark, tmp_path, run_translate, extra_settings):
    def append_urls(rows):
        return [
            tuple(f"{side} www.site{index}.org/X" for side in row) for index, row in enumerate(rows)
        ]

    pool = append_urls(toy.generate_pairs(5, 200, toy.COMMON + toy.RARE))
    settings = "[select]\ncontrols = []\n[tune]\nrounds = 0\n[normalise]\napply = true\n"
    project = toy.ToyProject(tmp_path, {"good": pool}, settings + extra_settings)
    test_pairs = [
        (source.replace("lin ", "liiiin ", 1), target)
        for source, target in append_urls(project.test)
    ]
    toy.write_tsv(tmp_path / "test.tsv", test_pairs)
    assert project.run_command() == 0 and project.read_summary()["test"]["selected"]["bleu"] > 90
    assert {(row["source"], row["target"]) for row in project.read_rows("selected")} <= set(pool)
    assert all(
        row["target_tokens"].endswith(MASK_TOKENS["url"]) for row in project.read_rows("alignments")
    )
    expected = (project.store / "translations/test.selected.txt").read_text()
    assert run_translate(project, "".join(f"{source}\n" for source, _ in test_pairs)) == expected
    assert all(expected.count(f"www.site{index}.org/X") == 1 for index in range(len(test_pairs)))
