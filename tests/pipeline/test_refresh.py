"""Runs that follow a change in the pool's files."""

import json
import os
from collections import Counter

import pytest

import toy
from corpick.cli.main import main
from corpick.store.delta.versions import list_data_files
from corpick.store.manifest import read_manifest

FROZEN = ("domain", "aligner", "language_model", "tune")


def read_ids(project, table, corpus=None):
    return {
        row["pair_id"] for row in project.read_rows(table) if corpus in (None, row.get("corpus"))
    }


def read_rows_by_id(project, table):
    return {row["pair_id"]: row for row in project.read_rows(table)}


def serialise_rows_without(rows, *columns):
    return sorted(str({key: row[key] for key in row if key not in columns}) for row in rows)


def test_new_pairs_are_tried_and_deleted_pairs_are_removed(initial_run, refreshed_run):
    deleted_ids = read_ids(initial_run, "pairs", "more")
    assert deleted_ids & read_ids(initial_run, "selected")
    for table in ("origins", "pairs", "scores", "offers", "alignments", "batches", "selected"):
        assert not deleted_ids & read_ids(refreshed_run, table), table
    assert read_ids(refreshed_run, "selected", "good") == read_ids(initial_run, "selected", "good")
    old_bleu, new_bleu = (
        run.read_summary()["test"]["selected"]["bleu"] for run in (initial_run, refreshed_run)
    )
    assert old_bleu < 70 and new_bleu > 90


def test_frozen_stages_and_unchanged_scores_are_reused(initial_run, refreshed_run):
    old_records, new_records = (
        read_manifest(run.store).stages for run in (initial_run, refreshed_run)
    )
    assert all(old_records[stage] == new_records[stage] for stage in FROZEN)
    assert old_records["score"].files == new_records["score"].files
    assert all(refreshed_run.read_summary()["seconds"][stage] == 0 for stage in FROZEN)
    for table, column in ("scores", "score"), ("pairs", "refresh"):
        old_rows, new_rows = (
            read_rows_by_id(initial_run, table),
            read_rows_by_id(refreshed_run, table),
        )
        assert all(
            old_rows[key][column] == new_rows[key][column]
            for key in old_rows.keys() & new_rows.keys()
        )
    assert {
        row["refresh"] for row in refreshed_run.read_rows("pairs") if row["corpus"] == "new"
    } == {1}


def test_new_pairs_are_pending_until_they_fill_a_batch(initial_run, tmp_path, capsys):
    project = initial_run.copy_to(tmp_path)
    new_pairs = toy.generate_pairs(9, 40, toy.COMMON + toy.RARE[10:] * 4)
    toy.write_tsv(tmp_path / "pool/one.tsv", new_pairs[:3])
    assert project.run_command() == 0
    assert "3 new pairs are pending" in capsys.readouterr().out
    assert project.read_summary()["pending"] == {"pairs": 3, "corpora": {"one": 3}}
    assert read_ids(project, "selected") == read_ids(initial_run, "selected")
    assert project.read_rows("trials") == initial_run.read_rows("trials")
    for table in ("origins", "pairs", "scores"):
        files = [list_data_files(project.store / "tables" / table, version) for version in (0, 1)]
        assert set(files[0]) < set(files[1]), f"{table} was written again"

    toy.write_tsv(tmp_path / "pool/two.tsv", new_pairs[3:])
    assert project.run_command() == 0
    assert project.read_summary()["pending"]["pairs"] == 0
    assert read_ids(project, "pairs", "one") <= read_ids(project, "batches")
    assert read_ids(project, "selected", "two")
    batches = read_rows_by_id(project, "batches")
    assert all(
        batches[row["pair_id"]]["batch"] == row["batch"] for row in initial_run.read_rows("batches")
    )


def test_edits_renames_and_a_rebuild_match_a_fresh_store(refreshed_run, tmp_path):
    project, pool = refreshed_run.copy_to(tmp_path), tmp_path / "pool"
    edited_row = next(row for row in project.read_rows("selected") if row["corpus"] == "good")
    stat, text = (pool / "good.tsv").stat(), (pool / "good.tsv").read_text()
    (pool / "good.tsv").write_text(
        text.replace(edited_row["target"], "z" + edited_row["target"][1:])
    )
    os.utime(pool / "good.tsv", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert (pool / "good.tsv").stat().st_size == stat.st_size
    (pool / "new.tsv").rename(pool / "renamed.tsv")
    toy.write_tsv(
        pool / "a-copy.tsv", [*toy.generate_pairs(7, 5, toy.OUT_OF_DOMAIN), project.dev[0]]
    )
    assert project.run_command() == project.run_command("store=fresh") == 0

    for table in ("origins", "pairs", "rejected"):
        actual, expected = (
            serialise_rows_without(project.read_rows(table, store), "refresh")
            for store in ("store", "fresh")
        )
        assert actual == expected, table
    assert read_ids(project, "selected") == read_ids(refreshed_run, "selected") - {
        edited_row["pair_id"]
    }
    assert read_ids(project, "selected", "renamed") == read_ids(refreshed_run, "selected", "new")
    assert project.read_summary()["trials"] == refreshed_run.read_summary()["trials"]

    assert main(["run", str(project.file), "--rebuild"]) == 0
    assert project.read_result() == project.read_result("fresh")


def test_a_path_that_matches_nothing_is_an_error_and_deletes_nothing(initial_run, tmp_path, capsys):
    project = initial_run.copy_to(tmp_path)
    old_files = project.read_store_files()
    assert project.run_command('pool.paths=["pool/good.tsv", "unmounted/*.tsv"]') == 2
    assert "No file matches" in capsys.readouterr().err and project.read_store_files() == old_files


@pytest.mark.parametrize(
    ("override", "expected_stages"),
    [
        ("keep_runs=9", ""),
        ("spark.spark.executor.memory=3g", ""),
        ("select.order=trials", "order publish"),
        ("select.controls=top", "evaluate publish"),
        ("select.metric=chrf", "select order evaluate publish"),
        ("language_model.order=3", "language_model tune select order evaluate publish"),
        ("screen.misaligned=false", "screen batch count select order evaluate publish"),
        ("select.budget=9%", "offer align screen batch count select order evaluate publish"),
        ("pool.paths=[{path='pool/*', licence='CC0'}]", "publish"),
    ],
)
def test_a_setting_invalidates_only_its_stages(initial_run, capsys, override, expected_stages):
    assert main(["status", str(initial_run.file), "--json", "--set", override]) == 0
    stages = json.loads(capsys.readouterr().out)["stages"]
    stale_steps = [step for step in stages if step["action"] != "keep"]
    assert [step["stage"] for step in stale_steps] == expected_stages.split()
    assert not stale_steps or stale_steps[0]["why"] == f"{override.partition('=')[0]} changed"


def test_projects_share_the_pool_but_not_their_held_out_sentences(initial_run, tmp_path, capsys):
    project, rows = (
        initial_run.copy_to(tmp_path),
        toy.generate_pairs(5, 200, toy.COMMON + toy.RARE[:8]),
    )
    toy.write_tsv(tmp_path / "dev1.tsv", [*project.dev, *rows[:3]])
    toy.write_tsv(tmp_path / "dev2.tsv", [*project.dev, *rows[3:7]])
    sources = {source for source, _ in rows[:7]}
    shared = tmp_path / "common/shared-qaa-qab"
    assert project.run_command("pool.shared=common", "store=one", "domain.dev=dev1.tsv") == 0
    old_records = read_manifest(shared).stages
    assert "aligning the shared pool" in capsys.readouterr().err
    assert project.run_command("pool.shared=common", "store=two", "domain.dev=dev2.tsv") == 0
    assert read_manifest(shared).stages == old_records
    for store, lines in (("one", [1, 2, 3]), ("two", [4, 5, 6, 7])):
        leaks = Counter(
            (row["corpus"], row["line"], row["reason"])
            for row in project.read_rows("rejected", store)
        )
        assert leaks == Counter(("good", line, "leak") for line in lines)
        held_out = {rows[line - 1][0] for line in lines}
        aligned = {row["source_tokens"] for row in project.read_rows("alignments", store)}
        assert aligned & sources == sources - held_out
        assert project.read_summary(store)["selected"]["pairs"] > 0
        assert serialise_rows_without(
            project.read_rows("origins", store)
        ) == serialise_rows_without(project.read_rows("origins"))
