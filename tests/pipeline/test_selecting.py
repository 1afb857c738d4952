"""Consecutive runs in one store, under the settings that control the selection."""

import json
import tomllib
from collections import Counter
from math import ceil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import toy
from corpick.store.manifest import read_manifest

THESIS = tomllib.loads((Path(__file__).parents[2] / "conf/thesis.toml").read_text())
FAST_OVERRIDES = ["select.controls=[]", "tune.rounds=0", "select.max_drop=100"]
SWAPPED = dict(
    zip(toy.COMMON, map(toy.translate_word, toy.COMMON[1:] + toy.COMMON[:1]), strict=True)
)


@pytest.fixture(scope="module")
def project(spark, tmp_path_factory):
    pool = {
        "good": toy.generate_pairs(5, 300, toy.COMMON + toy.RARE),
        "wrong": toy.generate_pairs(6, 600, toy.COMMON, SWAPPED.get),
        "far": toy.generate_pairs(7, 100, toy.OUT_OF_DOMAIN),
    }
    return toy.ToyProject(tmp_path_factory.mktemp("selecting"), pool)


def count_by_corpus(rows):
    return Counter(row["corpus"] for row in rows)


def read_fingerprints(project):
    return {name: record.state for name, record in read_manifest(project.store).stages.items()}


def test_thesis_method_accepts_missing_translations_and_rejects_wrong_translations(project):
    overrides = [
        f"{section}.{key}={json.dumps(value)}"
        for section in ("rank", "screen", "batch", "select")
        for key, value in THESIS[section].items()
    ]
    # The in-domain target text separates the two synthetic corpora into distinct score ranges.
    assert (
        project.run_command(
            *overrides, *FAST_OVERRIDES, "rank.method=ced", "rank.text=all", "batch.range=3"
        )
        == 0
    )
    scores = {row["pair_id"]: row["score"] for row in project.read_rows("scores")}
    ranges = {
        (row["batch"], ceil(scores[row["pair_id"]] / 3)) for row in project.read_rows("batches")
    }
    trials = sorted(project.read_rows("trials"), key=lambda row: row["trial"])
    assert sorted(ranges) == list(enumerate(sorted({score_range for _, score_range in ranges}), 1))
    assert sum(row["pairs"] for row in trials) == project.read_summary()["pool"]["kept"] > 990
    assert all(row["accepted"] == (row["gain"] >= 0) for row in trials)
    assert not all(row["accepted"] for row in trials)
    positions = pq.read_table(project.store / "selected.parquet")["position"].to_pylist()
    assert positions == sorted(positions)
    assert project.read_summary()["test"]["selected"]["bleu"] > 90


def test_always_never_corpus_cap_min_words_and_budget_are_enforced(project):
    limits = [
        'always=["far"]',
        'never=["wrong"]',
        "corpus_cap=80 pairs",
        "min_words=7",
        "budget=1100 words",
    ]
    assert (
        project.run_command(
            *FAST_OVERRIDES, *(f"select.{limit}" for limit in limits), "select.metric=chrf"
        )
        == 0
    )
    selected = project.read_rows("selected")
    assert count_by_corpus(selected)["far"] == 100 and set(count_by_corpus(selected)) == {
        "far",
        "good",
    }
    assert count_by_corpus(project.read_rows("offers"))["good"] <= 80
    assert all(row["source_words"] >= 7 for row in selected if row["corpus"] == "good")
    assert sum(row["source_words"] for row in selected) <= 1100
    assert {row["batch"] for row in selected if row["corpus"] == "far"} == {0}
    assert {row["place"] for row in selected if row["corpus"] == "far"} == set(range(1, 101))


def test_a_batch_of_wrong_translations_is_rejected_and_the_empty_selection_is_reported(
    project, capsys
):
    options = [
        'select.never=["good", "far"]',
        "batch.count=1",
        "language_model.pool_words=0",
    ]
    assert project.run_command(*FAST_OVERRIDES, *options) == 0
    trials = project.read_rows("trials")
    assert not any(row["accepted"] for row in trials) and min(row["gain"] for row in trials) < -5
    assert "Nothing was selected" in capsys.readouterr().out
    assert (
        pq.read_table(project.store / "selected.parquet").select(["source", "batch"]).num_rows == 0
    )
    test = project.read_summary()["test"]
    assert (
        test["selected"]["bleu"] == test["baseline"]["bleu"] and not test["selected"]["significant"]
    )


def test_a_run_with_no_offers_succeeds(project):
    assert project.run_command(*FAST_OVERRIDES, "select.min_words=50") == 0
    assert project.read_summary()["selected"]["pairs"] == project.read_summary()["trials"] == 0


def test_an_intersection_selects_the_batches_accepted_on_every_dev_set(project):
    toy.write_tsv(
        project.directory / "other.tsv", toy.generate_pairs(9, 60, toy.COMMON + toy.RARE[:3])
    )
    project.file.write_text(project.file.read_text().replace('test = "test.tsv"\n', ""))
    user_files = [project.store / "translations/test.de.txt", project.store / "models/mine.pt"]
    for path in user_files:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("the user's own")
    options = [*FAST_OVERRIDES, 'domain.dev=["dev.tsv", "other.tsv"]', "select.metric=ter"]
    assert project.run_command(*options, "select.dev_sets=intersection") == 0
    accepted = [
        {
            row["batch"]
            for row in project.read_rows("trials")
            if row["accepted"] and row["dev_set"] == dev_set
        }
        for dev_set in (1, 2)
    ]
    assert set(project.read_summary()["selected"]["batches"]) == accepted[0] & accepted[1] != set()
    assert list(project.store.glob("translations/*")) == user_files[:1] and user_files[1].exists()

    old_states = read_fingerprints(project)
    assert project.run_command(*options) == 0
    stages = {
        name for name, state in read_fingerprints(project).items() if state != old_states[name]
    }
    assert stages == {"select", "order", "evaluate", "publish"}
    assert {row["dev_set"] for row in project.read_rows("trials")} == {0}


def test_scoring_needs_only_monolingual_text_and_detects_an_edit(spark, tmp_path):
    project = toy.ToyProject(tmp_path, {"a": [("balin belin", "x y"), ("bawux bewux", "v w")]})
    lines = project.file.read_text().splitlines()
    project.file.write_text(
        "\n".join(line for line in lines if not line.startswith(("train", "dev", "test")))
    )
    assert project.run_command(command="score") == 0
    assert len(project.read_rows("scores")) == 2
    toy.write_tsv(tmp_path / "pool/a.tsv", [("balin belin", "x y"), ("bawux bewux", "v z")])
    assert project.run_command("rank.method=perplexity", command="score") == 0
    assert {row["target"] for row in project.read_rows("pairs")} == {"x y", "v z"}
    assert all(row["score"] == row["perplexity"] for row in project.read_rows("scores"))
