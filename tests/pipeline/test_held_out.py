"""Leaks and sets that are set aside, through whole commands."""

from types import SimpleNamespace

import pytest
import sacrebleu

import toy
from corpick.cli.main import main
from corpick.pipeline.stages import ingest
from corpick.pipeline.status import get_status
from corpick.settings import load_project

WORDS = toy.COMMON + toy.RARE
FAST_SETTINGS = "[select]\ncontrols = []\n[tune]\nrounds = 0\n"


def run_explain(project, capsys, text):
    capsys.readouterr()
    assert main(["explain", str(project.file), text]) == 0
    return capsys.readouterr().out


def read_leaks(project, table="rejected"):
    return {
        row["source"]: row["matched"] for row in project.read_rows(table) if row["reason"] == "leak"
    }


@pytest.mark.usefixtures("spark")
def test_near_copies_are_leaks_and_a_refresh_searches_only_new_parts(tmp_path, capsys, monkeypatch):
    project, clean_rows = toy.ToyProject(tmp_path, {}), toy.generate_pairs(5, 50, toy.OUT_OF_DOMAIN)
    (test, _), (dev, dev_target), (new_leak, _) = project.test[0], project.dev[0], project.test[1]
    leaking_pairs = [
        (f"Joined to it. {test}", "etwas ganz anderes"),
        ("any other", f"3) {dev_target}"),
    ]
    toy.write_tsv(tmp_path / "pool/old.tsv", [*clean_rows, *leaking_pairs, leaking_pairs[0]])
    toy.write_tsv(tmp_path / "mono.txt", [("an honest line",), (f"<p>{dev} too</p>",)])
    toy.write_tsv(
        tmp_path / "train.tsv", [*toy.generate_pairs(1, 50, toy.COMMON), (f"{test} too", "a b c")]
    )
    assert project.run_command("pool.shared=common", command="score") == 0
    expected = {leaking_pairs[0][0]: test, "any other": dev_target}
    assert read_leaks(project) == expected
    assert read_leaks(project, "domain_rejected") == {f"<p>{dev} too</p>": dev}
    assert f"matched {test}\n" in run_explain(project, capsys, "Joined to it")

    # The new corpus duplicates a pair of the old one, whose parts are therefore rewritten.
    toy.write_tsv(tmp_path / "pool/new.tsv", [clean_rows[0], (f"{new_leak} 42", "a b c")])
    splitter = ingest._Splitter

    def create_splitter(origins, writers, find_reasons, held_out, leak_checked):
        def find_pair_leaks(pairs):
            assert "old" not in pairs["corpus"].to_pylist()
            return held_out.find_pair_leaks(pairs)

        index = SimpleNamespace(find_pair_leaks=find_pair_leaks)
        return splitter(origins, writers, find_reasons, index, leak_checked)

    monkeypatch.setattr(ingest, "_Splitter", create_splitter)
    assert project.run_command("pool.shared=common", command="score") == 0
    assert read_leaks(project) == expected | {f"{new_leak} 42": new_leak}
    assert sorted(row["reason"] for row in project.read_rows("rejected")) == [
        "duplicate",
        *["leak"] * 4,
    ]


def test_novel_scores_exclude_near_copies_of_training_pairs(default_run):
    """The last test pair is a training pair with one word changed."""
    test = default_run.read_summary()["test"]
    assert test["novel"]["sentences"] == test["sentences"] - 1
    references = [target for _, target in default_run.test[:-1]]
    scores = {}
    for name in ("baseline", "selected"):
        lines = (default_run.store / f"translations/test.{name}.txt").read_text().split("\n")
        scores[name] = sacrebleu.corpus_bleu(lines[: len(references)], [references]).score
        assert test["novel"][name]["bleu"] == pytest.approx(scores[name])
    assert test["novel"]["selected"]["gain"] == pytest.approx(
        scores["selected"] - scores["baseline"]
    )


@pytest.mark.usefixtures("spark")
def test_dev_and_test_sets_are_set_aside_for_run_but_not_for_score(tmp_path, capsys):
    train_pairs = toy.generate_pairs(9, 300, WORDS)
    copies = [(f"{source} 7", f"{target} 7") for source, target in train_pairs]
    project = toy.ToyProject(
        tmp_path, {"good": toy.generate_pairs(5, 100, WORDS), "copies": copies}, FAST_SETTINGS
    )
    toy.write_tsv(tmp_path / "train.tsv", train_pairs)
    held_out_settings = 'dev = "dev.tsv"\ntest = "test.tsv"\nmono = "mono.txt"\n'
    project.file.write_text(project.file.read_text().replace(held_out_settings, ""))
    assert project.run_command(command="score") == 0
    assert project.read_rows("rejected") == project.read_rows("domain_rejected") == []
    assert get_status(load_project(project.file))["up_to_date"]

    assert project.run_command() == 0
    summary = project.read_summary()
    set_aside = summary["domain"]["set_aside"]
    assert set_aside["dev"] == set_aside["test"] == summary["test"]["sentences"] == 30
    assert summary["domain"]["train"] + sum(set_aside.values()) == 300
    assert any(
        "30 as a test set" in text and "only a large gain" in text for text in summary["warnings"]
    )
    rows = project.read_rows("domain_rejected")
    assert {f"{row['source']} 7" for row in rows} <= set(read_leaks(project))
    test_source = next(row["source"] for row in rows if row["reason"] == "set_aside_test")
    assert "set aside: it is in the test set" in run_explain(project, capsys, test_source)

    assert project.run_command(command="score") == 0
    assert get_status(load_project(project.file))["up_to_date"]
    toy.write_tsv(tmp_path / "train.tsv", train_pairs + toy.generate_pairs(10, 100, WORDS))
    actions = {
        step["stage"]: step["action"] for step in get_status(load_project(project.file))["stages"]
    }
    assert (actions["read"], actions["ingest"]) == ("keep", "build")
