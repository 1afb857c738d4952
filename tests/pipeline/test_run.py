"""Whole runs on real Spark, Delta and KenLM, with a domain of 50 pairs."""

import gzip
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import toy
from corpick.dedup.domain_text import add_token_columns
from corpick.ranking.resemblance import ResemblanceRanker
from corpick.store.delta.schemas import SCHEMAS, get_column_types
from corpick.store.snapshot import open_snapshot

ROOT = Path(__file__).parents[2]


def test_every_row_is_kept_or_rejected_with_its_line_and_reason(default_run):
    rejected = {
        (row["file"], row["line"]): row["reason"] for row in default_run.read_rows("rejected")
    }
    reasons = [
        "duplicate",
        "leak",
        "leak",
        "wrong_columns",
        "empty_side",
        "too_long",
        "length_ratio",
    ]
    assert rejected == {("pool/odd.tsv", line): reason for line, reason in enumerate(reasons, 11)}
    line_count = sum(
        len(path.read_bytes().splitlines()) for path in default_run.directory.glob("pool/*")
    )
    pool = default_run.read_summary()["pool"]
    assert (pool["read"], pool["rejected"]) == (line_count, 7) and pool["kept"] == line_count - 7
    assert (
        len(default_run.read_rows("pairs")) == len(default_run.read_rows("scores")) == pool["kept"]
    )
    assert len(default_run.read_rows("origins")) == line_count


def test_ced_and_perplexity_rank_in_domain_pairs_first(default_run):
    for method in ("ced", "perplexity"):
        top_rows = sorted(default_run.read_rows("scores"), key=lambda row: row[method])[:250]
        assert "far" not in {row["corpus"] for row in top_rows}


def test_missing_translations_are_selected_and_raise_test_bleu(default_run):
    summary = default_run.read_summary()
    assert summary["test"]["baseline"]["bleu"] < 30 and summary["test"]["selected"]["bleu"] > 90
    assert summary["test"]["selected"]["significant"]
    assert summary["test"]["selected"]["interval"][0] > 0
    for control in ("random", "top"):
        assert 0 <= summary["selected"]["words"] - summary["test"][control]["words"] < 20
    assert any("too small" in warning for warning in summary["warnings"])


def test_the_selection_is_the_users_text_in_the_accepted_batches(default_run):
    selected = pq.read_table(default_run.store / "selected.parquet").to_pylist()
    assert sorted(map(str, selected)) == sorted(map(str, default_run.read_rows("selected")))
    assert len(selected) == default_run.read_summary()["selected"]["pairs"]
    text = {
        row["pair_id"]: (row["source"], row["target"]) for row in default_run.read_rows("pairs")
    }
    assert toy.RESERVED_PAIR in text.values()
    assert all(text[row["pair_id"]] == (row["source"], row["target"]) for row in selected)
    accepted = {
        row["batch"]: row["pairs"] for row in default_run.read_rows("trials") if row["accepted"]
    }
    assert Counter(row["batch"] for row in selected) == accepted
    weights = [
        row["weight"]
        for row in sorted(default_run.read_rows("batches"), key=lambda row: row["position"])
    ]
    assert weights == sorted(weights, reverse=True) and set(weights) == {1, 0.5, 0.25, 0.125}


def test_the_selection_is_stored_in_the_order_that_resembles_the_domain(default_run):
    rows, snapshot = (
        pq.read_table(default_run.store / "selected.parquet"),
        open_snapshot(default_run.store),
    )
    assert rows["place"].to_pylist() == list(range(1, len(rows) + 1))
    pairs = add_token_columns(rows.sort_by("pair_id"), ("qaa", "qab"))
    files = {
        name: str(snapshot.root / path) for name, path in snapshot.records["order"].files.items()
    }
    indices = ResemblanceRanker().with_model_files(files).select_pairs(pairs, len(pairs))
    assert rows["pair_id"].to_pylist() == pairs["pair_id"].take(indices).to_pylist()


def test_bad_pairs_are_screened_out_with_their_reasons(default_run):
    screened = Counter((row["corpus"], row["reason"]) for row in default_run.read_rows("screened"))
    assert screened["copied", "untranslated"] == 20
    assert screened["shifted", "misaligned"] >= 15
    assert screened["twin", "near_duplicate"] + screened["good", "near_duplicate"] == 1
    ids = [
        {row["pair_id"] for row in default_run.read_rows(name)}
        for name in ("screened", "batches", "offers")
    ]
    assert not ids[0] & ids[1] and ids[0] | ids[1] == ids[2]


def test_the_curve_passes_through_the_baseline_and_the_selection(default_run):
    curve = sorted(default_run.read_rows("curve"), key=lambda row: row["point"])
    summary = default_run.read_summary()
    assert curve[0]["quality"] == pytest.approx(summary["dev"]["baseline"]["bleu"])
    assert [row for row in curve if row["selected"]][-1]["pairs"] == summary["selected"]["pairs"]
    assert curve[-1]["pairs"] == len(default_run.read_rows("batches"))


def test_bleu_matches_sacrebleu_output(default_run, tmp_path):
    toy.write_tsv(tmp_path / "references", [row[1:] for row in default_run.test])
    for system in ("baseline", "selected"):
        hypotheses = default_run.store / f"translations/test.{system}.txt"
        options = ["-i", hypotheses, "-lc", "-l", "qaa-qab", "-b", "-w", "4"]
        output = subprocess.check_output(
            [sys.executable, "-m", "sacrebleu", tmp_path / "references", *options]
        )
        assert float(output) == pytest.approx(
            default_run.read_summary()["test"][system]["bleu"], abs=1e-4
        )


def test_reserved_text_is_translated_as_text(default_run):
    last_line = (default_run.store / "translations/test.selected.txt").read_text().splitlines()[-1]
    assert all(
        text in last_line.replace(" ", "") for text in ("<s>", "</s>", "<unk>", "|||", "null")
    )


def test_tables_have_their_declared_and_documented_columns(default_run):
    page = (ROOT / "docs/tables.md").read_text()
    for table in SCHEMAS:
        assert all(f"`{name}`" in page for name in (table, *get_column_types(table))), table
        if table != "extras":  # which only a pool with extra columns has
            snapshot = toy.DeltaTable(default_run.store / "tables" / table)
            assert snapshot.schema().to_arrow().names == list(get_column_types(table))


def test_the_notebook_takes_a_prefix_of_the_selection(default_run, monkeypatch):
    monkeypatch.setenv("CORPICK_STORE", str(default_run.store))
    cells, namespace = (
        json.loads((ROOT / "notebooks/query_a_store.ipynb").read_bytes())["cells"],
        {},
    )
    exec(
        "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"),
        namespace,
    )
    top_rows = sorted(default_run.read_rows("selected"), key=lambda row: row["place"])[:100]
    assert top_rows and list(namespace["subset"]["source"]) == [row["source"] for row in top_rows]


def test_a_second_run_does_no_work(default_run, capsys):
    old_files = default_run.read_store_files()
    assert default_run.run_command() == 0
    output = capsys.readouterr()
    assert "no work" in output.err and "with the selection" in output.out
    assert default_run.read_store_files() == old_files


@pytest.mark.parametrize("fault", ["cut off", "unequal"])
def test_an_input_error_on_an_executor_leaves_the_store_unchanged(
    default_run, tmp_path, capsys, fault
):
    text = "".join(f"line {number}\tZeile {number}\n" for number in range(200_000)).encode()
    (tmp_path / "z.tsv.gz").write_bytes(gzip.compress(text, 1)[:-500])
    (tmp_path / "z.qaa").write_bytes(b"line\n" * 300_000)
    (tmp_path / "z.qab").write_bytes(b"Zeile\n" * 300_001)
    entry = (
        f'"{tmp_path}/z.tsv.gz"'
        if fault == "cut off"
        else f'["{tmp_path}/z.qaa", "{tmp_path}/z.qab"]'
    )
    old_files = default_run.read_store_files()
    assert default_run.run_command(f'pool.paths=["pool/*", {entry}]') == 2
    message = capsys.readouterr().err
    assert f"{tmp_path}/z." in message and "Traceback" not in message
    assert default_run.read_store_files() == old_files
    assert default_run.run_command(f'pool.paths=["pool/*", {entry}]', "store=new/store") == 2
    assert not (default_run.directory / "new").exists()


@pytest.mark.long
def test_results_are_independent_of_spark_submit_partitions_and_file_order(default_run):
    files = sorted(
        (f"pool/{path.name}" for path in default_run.directory.glob("pool/*")), reverse=True
    )
    scripts = Path(sys.executable).parent
    process = subprocess.run(
        [
            scripts / "spark-submit",
            *("--master", "local[3]", "--conf", "spark.sql.shuffle.partitions=5"),
            *("--driver-java-options", "-XX:TieredStopAtLevel=1"),
            ROOT / "jobs/refresh.py",
            *(default_run.file, "--set", "store=submitted", "--set", f"pool.paths={files}"),
        ],
        env=os.environ | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    assert " INFO " not in process.stdout + process.stderr
    for table in (
        "pairs",
        "rejected",
        "scores",
        "coverage",
        "alignments",
        "screened",
        "selected",
        "curve",
    ):
        expected, actual = (
            sorted(map(str, default_run.read_rows(table, store)))
            for store in ("store", "submitted")
        )
        assert expected == actual, table
    assert default_run.read_summary("submitted")["test"] == default_run.read_summary()["test"]
