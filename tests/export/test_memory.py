"""Exports of a run that split a held-out dev set from `domain.train`."""

import json
from collections import Counter

import pytest

import corpick
import toy
from corpick.cli.main import main

MEMORY = toy.generate_pairs(9, 400, toy.COMMON + toy.RARE)
MEMORY = (
    *MEMORY,
    *MEMORY[:200],
    (" ".join(toy.OUT_OF_DOMAIN * 4), " ".join(toy.OUT_OF_DOMAIN[::-1] * 4)),
)
"""Contains duplicates, and a pair that is longer than `clean.max_words`."""


@pytest.fixture(scope="module")
def completed_run(spark, tmp_path_factory):
    directory = tmp_path_factory.mktemp("set_aside")
    pool = toy.generate_pairs(5, 100, toy.COMMON + toy.RARE)
    settings = "[select]\ncontrols = []\n[tune]\nrounds = 0\n[screen]\npatterns = ['TICKET']\n"
    project = toy.ToyProject(directory, {}, settings)
    toy.write_tsv(directory / "pool/good.tsv", [*pool, project.test[0]])
    toy.write_tsv(directory / "train.tsv", [*MEMORY, project.test[1]])
    toy.write_tsv(directory / "target.txt", [("nilabch TICKET",)])
    text = project.file.read_text().replace('dev = "dev.tsv"', 'mono_target = "target.txt"')
    project.file.write_text(text.replace('"pool/*"', '{ path = "pool", licence = "MIT" }'))
    assert project.run_command() == 0
    return project


@pytest.fixture
def project(completed_run, tmp_path):
    return completed_run.copy_to(tmp_path / "project")


def export_pairs(project, *overrides, **options):
    output = project.directory / "export.jsonl"
    corpick.open_result(project.file, overrides=overrides).export(output, "jsonl", **options)
    return [json.loads(line) for line in output.read_text().splitlines()]


def export_splits(project, **options):
    directory = project.directory / "dataset"
    corpick.open_result(project.file).export(directory, "huggingface", top=1, **options)
    lines = {path.stem: path.read_text().splitlines() for path in directory.glob("*.jsonl")}
    del lines["train"][-1]  # the pool's pair
    return {
        split: [tuple(json.loads(line)["translation"].values()) for line in split_lines]
        for split, split_lines in lines.items()
    }


def test_a_file_has_the_whole_memory_and_no_test_pair(project):
    rows = export_pairs(project, with_domain=True, top="100%")
    domain_pairs = [
        (row["source"], row["target"]) for row in rows if row["corpus"] == "domain.train"
    ]
    assert Counter(domain_pairs) == Counter(MEMORY)
    assert {row["source"] for row in rows}.isdisjoint(source for source, _ in project.test)
    manifest = json.loads((project.directory / "export.jsonl.manifest.json").read_text())
    assert [tuple(row.values()) for row in manifest["pairs"]] == [
        ("domain", "domain.train", None, project.read_summary()["domain"]["train"] + 1),
        (
            "held_out",
            "domain.train",
            None,
            sum(project.read_summary()["domain"]["set_aside"].values()),
        ),
        ("pool", "good", "MIT", 100),
    ]


def test_a_directory_has_the_whole_memory_across_its_splits(project):
    splits = export_splits(project, with_domain=True)
    assert Counter(splits["train"] + splits["validation"]) == Counter(MEMORY)
    assert set(splits["train"]).isdisjoint(splits["validation"])
    assert splits["test"] == project.test
    dev_pairs = export_splits(project)["validation"]
    assert dev_pairs == splits["validation"][: project.read_summary()["domain"]["set_aside"]["dev"]]
    merged_splits = export_splits(project, with_domain=True, with_held_out=True)
    assert merged_splits.keys() == {"train", "test"} and Counter(merged_splits["train"]) == Counter(
        MEMORY
    )


def test_an_edited_memory_keeps_the_sets_of_the_run(project):
    deleted_pair, *dev_pairs = export_splits(project)["validation"]
    memory = [pair for pair in MEMORY if pair != deleted_pair]
    toy.write_tsv(
        project.directory / "train.tsv", [*toy.generate_pairs(12, 300, toy.COMMON), *memory]
    )
    assert export_splits(project)["validation"] == dev_pairs
    (project.directory / "train.tsv").write_text("")
    with pytest.raises(corpick.InputError, match=r"domain\.train is empty"):
        export_pairs(project, with_domain=True)


def test_a_removed_exclusion_or_test_set_is_refused(project):
    with pytest.raises(corpick.InputError, match=r"screen\.patterns lost"):
        export_pairs(project, "screen.patterns=[]", top=1)
    with pytest.raises(corpick.InputError, match=r"domain\.dev has changed"):
        export_pairs(project, "domain.dev=dev.tsv")
    project.file.write_text(project.file.read_text().replace('test = "test.tsv"', ""))
    with pytest.raises(corpick.InputError, match="0 pairs were added and 40 removed"):
        export_pairs(project)


def test_a_model_trained_on_private_text_is_refused(project, tmp_path, capsys):
    command = "export", str(project.file), "--format=moses-model", f"--output={tmp_path}/model"
    assert main(command) == 2
    assert "1 rows of domain.mono_target" in capsys.readouterr().err
