"""Deleted pairs must have no effect on a refreshed store."""

import random
import shutil
from collections import Counter
from functools import partial

import pytest

import toy
from corpick.cli.terminal.progress import TerminalProgress
from corpick.pipeline.executor.context import Context
from corpick.pipeline.stages import read, score
from corpick.pipeline.updating import update_store
from corpick.settings import load_project
from corpick.store.snapshot import open_snapshot
from corpick.store.stage_results import ALWAYS_BATCH, ScoreResult

QUICK = "[tune]\nrounds = 0\n[batch]\nminimum = '5 pairs'\n[select]\ncontrols = []\n"
ONLY_PROVEN = QUICK + "unproven = 'drop'\n"
WORDS = toy.COMMON + toy.RARE
TABLES = ("origins", "pairs", "rejected", "scores", "coverage", "offers", "alignments", "screened")


def generate_corpus(rng):
    """Return valid pairs, with duplicates, near-duplicates and invalid rows drawn from `rng`."""
    rows = toy.generate_pairs(rng.randrange(6), 40, WORDS) + toy.generate_pairs(
        rng.random(), 15, WORDS + toy.OUT_OF_DOMAIN
    )
    rows = rng.sample(rows, rng.randint(20, 50))
    ending = rng.choice(["", ".", "!"])
    rows = [(source + ending, target + ending) for source, target in rows]
    return [*rows, (rows[0][0], rows[0][0]), (rows[1][0], rows[2][1]), ("lonely",)]


def mutate_pool(rng, pool, kind):
    path = rng.choice(sorted(pool.iterdir()))
    new_path = pool / f"{rng.choice('acx')}{rng.randrange(10**6)}.tsv"
    if kind == "add":
        toy.write_tsv(new_path, generate_corpus(rng))
    elif kind == "edit":
        lines = path.read_text().splitlines(keepends=True)
        lines[rng.randrange(len(lines))] = "\t".join(generate_corpus(rng)[0]) + "\n"
        del lines[rng.randrange(len(lines))]
        path.write_text("".join(lines))
    elif kind == "rename":
        path.rename(new_path)
    else:
        path.unlink()


def run_screening(project, store):
    snapshot = update_store(
        load_project(project.file, [f"store={store}"]), "screen", TerminalProgress()
    )
    return {
        name: sorted(
            str(row | {"refresh": None}) for row in snapshot.open_table(name).to_table().to_pylist()
        )
        for name in TABLES
    }


@pytest.mark.parametrize(
    ("seed", "limits"),
    [
        (0, "budget = '25%'"),
        (1, "budget = '300 words'\ncorpus_cap = '20 pairs'\nmin_words = 6"),
        *(
            pytest.param(seed, "budget = '40 pairs'", marks=pytest.mark.long)
            for seed in range(2, 8)
        ),
    ],
)
def test_offers_and_screening_after_any_history_are_those_of_a_fresh_store(
    spark, tmp_path, monkeypatch, seed, limits
):
    rng = random.Random(seed)
    project = toy.ToyProject(
        tmp_path, {name: generate_corpus(rng) for name in "bdfg"}, QUICK + limits
    )
    run_screening(project, "store")
    for kinds in rng.sample(
        [["add", "edit"], ["delete"], ["rename", "add"], ["edit", "delete"]], 3
    ):
        for kind in kinds:
            mutate_pool(rng, tmp_path / "pool", kind)
        tables = run_screening(project, "store")

    old_store, save = open_snapshot(project.store), Context.save_file
    monkeypatch.setattr(
        Context,
        "save_file",
        lambda self, name, _: save(self, name, partial(shutil.copy, old_store.get_file(name))),
    )
    monkeypatch.setattr(
        score, "compute_id_bound", lambda _: old_store.get_result(ScoreResult).first_sample_below
    )
    assert tables == run_screening(project, "fresh")
    assert 0 < len(tables["screened"]) < len(tables["offers"]) < len(tables["pairs"]) / 2


def test_editing_a_line_rewrites_one_part_of_each_table(spark, tmp_path):
    rows = [(f"a{number}", f"b{number}") for number in range(read.ROWS_PER_PART + 100)]
    project = toy.ToyProject(tmp_path, {"one": rows})
    part_sets = []
    for _ in range(2):
        snapshot = update_store(load_project(project.file), "score", TerminalProgress())
        part_sets.append(
            {name: set(snapshot.list_parts(name)) for name in ("origins", "pairs", "scores")}
        )
        toy.write_tsv(tmp_path / "pool/one.tsv", [*rows[:-1], ("balin", "nilabch")])
    for table, parts in part_sets[1].items():
        assert len(parts) == 2 and [part.row_count for part in parts - part_sets[0][table]] == [
            100
        ], table


def count_selection(project):
    return Counter(row["corpus"] for row in project.read_rows("selected"))


def test_near_duplicates_replace_deleted_pairs_in_the_selection(spark, tmp_path):
    rows = toy.generate_pairs(5, 150, WORDS)
    project = toy.ToyProject(
        tmp_path, {"v1": [(f"{source}.", f"{target}.") for source, target in rows]}, QUICK
    )
    assert project.run_command() == 0
    toy.write_tsv(tmp_path / "pool/v2.tsv", rows)
    assert project.run_command() == 0
    assert project.read_summary()["screened"]["near_duplicate"] == 150
    (tmp_path / "pool/v1.tsv").unlink()
    assert project.run_command("select.max_drop=100") == 0
    assert "near_duplicate" not in project.read_summary()["screened"]
    assert (
        set(count_selection(project)) == {"v2"}
        and project.read_summary()["test"]["selected"]["bleu"] > 90
    )


def test_next_ranked_pairs_fill_the_budget_when_top_pairs_are_deleted(spark, tmp_path):
    pool = {
        "best": toy.generate_pairs(5, 100, WORDS),
        "next": toy.generate_pairs(6, 150, WORDS + toy.OUT_OF_DOMAIN[:15]),
    }
    project = toy.ToyProject(tmp_path, pool, QUICK + "budget = '80 pairs'\ngate = 'none'")
    assert project.run_command() == 0
    assert count_selection(project).total() == 80 and count_selection(project)["best"] > 40
    (tmp_path / "pool/best.tsv").unlink()
    assert project.run_command() == 0
    assert count_selection(project) == {"next": 80}
    batches = sorted(project.read_rows("batches"), key=lambda row: row["position"])
    assert batches == sorted(batches, key=lambda row: row["priority"])  # as in a fresh store
    assert project.read_summary()["selected"]["words"] == sum(
        row["source_words"] for row in project.read_rows("selected")
    )


def test_a_held_batch_is_dropped_when_the_batch_that_proved_it_is_deleted(spark, tmp_path):
    project = toy.ToyProject(
        tmp_path, {"idle": toy.generate_pairs(7, 60, toy.OUT_OF_DOMAIN)}, ONLY_PROVEN
    )
    # One sentence of the dev set is too few to prove a gain.
    extra_dev = toy.generate_pairs(1, 1, toy.OUT_OF_DOMAIN)
    toy.write_tsv(tmp_path / "dev.tsv", project.dev + extra_dev)
    assert project.run_command() == 0
    assert "held" in {
        row["verdict"] for row in project.read_rows("trials")
    } and not count_selection(project)
    toy.write_tsv(tmp_path / "pool/good.tsv", toy.generate_pairs(5, 100, WORDS))
    assert project.run_command() == 0
    assert count_selection(project)["idle"] > 0 and count_selection(project)["good"] > 0
    (tmp_path / "pool/good.tsv").unlink()
    assert project.run_command("select.max_drop=100") == 0
    assert not count_selection(project) and not any(
        row["accepted"] for row in project.read_rows("trials")
    )


def test_the_always_batch_tracks_the_corpora_of_select_always(spark, tmp_path):
    rows, always_rows = (
        toy.generate_pairs(5, 80, WORDS),
        toy.generate_pairs(7, 10, toy.OUT_OF_DOMAIN),
    )
    project = toy.ToyProject(tmp_path, {"a": rows, "own": always_rows}, QUICK + "always = ['own']")
    for current_rows in always_rows, always_rows + rows[:20], always_rows:
        toy.write_tsv(tmp_path / "pool/own.tsv", current_rows)
        snapshot = update_store(load_project(project.file), "batch", TerminalProgress())
        sources = {row["pair_id"]: row["source"] for row in project.read_rows("pairs")}
        batches = snapshot.open_table("batches").to_table().to_pylist()
        assert {sources[row["pair_id"]] for row in batches if row["batch"] == ALWAYS_BATCH} == {
            text for text, _ in current_rows
        }
        assert sorted(row["position"] for row in batches) == list(range(1, len(batches) + 1))
        assert len(batches) == 90 - len(project.read_rows("screened"))


def test_new_pairs_that_displace_selected_pairs_are_not_pending(spark, tmp_path):
    settings = QUICK.replace("5 pairs", "200 pairs") + "budget = '60 pairs'\ngate = 'none'"
    project = toy.ToyProject(
        tmp_path, {"old": toy.generate_pairs(6, 150, WORDS + toy.OUT_OF_DOMAIN[:15])}, settings
    )
    assert project.run_command() == 0
    toy.write_tsv(tmp_path / "pool/better.tsv", toy.generate_pairs(5, 100, WORDS))
    assert project.run_command() == 0
    assert count_selection(project).total() == 60 and count_selection(project)["better"] > 30


def test_rejected_batches_are_retried_when_select_always_shrinks(spark, tmp_path):
    always_rows = toy.generate_pairs(8, 200, WORDS)
    project = toy.ToyProject(
        tmp_path,
        {"a": toy.generate_pairs(5, 80, WORDS), "own": always_rows},
        ONLY_PROVEN + "always = ['own']",
    )
    assert project.run_command() == 0 and count_selection(project) == {"own": 200}
    toy.write_tsv(tmp_path / "pool/own.tsv", always_rows[:2])
    assert project.run_command("select.max_drop=100") == 0 and count_selection(project)["a"] > 0
