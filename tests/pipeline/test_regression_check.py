"""Runs that are worse than the published run, and are withheld."""

import shutil
from pathlib import Path

import pytest

import toy
from corpick.cli.main import main

ACCEPT = "select.max_drop=100"
WORDS = toy.COMMON + toy.RARE
QUICK = "[tune]\nrounds = 0\n[select]\ncontrols = []\n"


def assert_withheld(project, capsys, *overrides):
    """Assert exit status 3 and return the last stderr line, as conf/crontab mails only the tail."""
    published = project.read_result(), project.read_summary()
    assert project.run_command(*overrides) == 3
    assert (project.read_result(), project.read_summary()) == published
    message = capsys.readouterr().err.splitlines()[-1]
    assert f"--set {ACCEPT}" in message
    return message


def test_a_significant_loss_is_withheld_until_it_is_accepted(initial_run, tmp_path, capsys):
    project = initial_run.copy_to(tmp_path)
    for name in "good", "more":
        (tmp_path / f"pool/{name}.tsv").unlink()
    message = assert_withheld(project, capsys)
    assert "a significant loss" in message and "the corpus good (200 rows) is missing" in message
    assert "over select.max_drop = 0.5" in assert_withheld(project, capsys, "select.max_drop=0.5")

    assert project.run_command(ACCEPT) == 0
    progress = capsys.readouterr().err
    assert "warning: Translation got worse" in progress and "trying batches" not in progress
    summary = project.read_summary()
    loss = (
        initial_run.read_summary()["dev"]["selected"]["bleu"] - summary["dev"]["selected"]["bleu"]
    )
    assert summary["dev_fall"]["run"] == 1 and abs(summary["dev_fall"]["gain"] + loss) < 1 < loss
    assert project.run_command() == 0 and project.read_summary()["run"] == 2


@pytest.fixture(scope="module")
def redundant_run(spark, tmp_path_factory):
    """A run that selects 300 pairs, of which any 100 translate the dev set equally well."""
    pool = {
        "local": toy.generate_pairs(5, 100, WORDS),
        "share/remote": toy.generate_pairs(6, 200, WORDS),
    }
    project = toy.ToyProject(tmp_path_factory.mktemp("redundant"), pool, QUICK + "gate = 'none'\n")
    project.file.write_text(project.file.read_text().replace('"pool/*"', '"pool"'))
    assert project.run_command() == 0 and project.read_summary()["selected"]["pairs"] > 280
    return project


def test_a_shrunken_selection_is_withheld_until_the_files_are_restored(
    redundant_run, tmp_path, capsys
):
    project, path = redundant_run.copy_to(tmp_path), tmp_path / "pool/share/remote.tsv"
    path.unlink()
    message = assert_withheld(project, capsys)
    assert "selection fell" in message and "remote (200 rows) is missing" in message
    assert "BLEU" not in message
    toy.write_tsv(path, toy.generate_pairs(6, 20, WORDS))
    message = assert_withheld(project, capsys, "select.max_drop=50")
    assert "remote shrank from 200 to 20 rows" in message

    toy.write_tsv(path, toy.generate_pairs(6, 200, WORDS))
    assert project.run_command() == 0 and project.read_summary() == redundant_run.read_summary()
    assert sorted(map(str, project.read_rows("batches"))) == sorted(
        map(str, redundant_run.read_rows("batches"))
    )


@pytest.mark.parametrize("override", ["select.size=100 pairs", "pool.paths=['pool/local.tsv']"])
def test_a_smaller_selection_by_a_setting_is_not_a_regression(redundant_run, tmp_path, override):
    project = redundant_run.copy_to(tmp_path)
    toy.write_tsv(tmp_path / "pool/local.tsv", toy.generate_pairs(5, 99, WORDS))
    assert project.run_command(override) == 0 and project.read_summary()["selected"]["pairs"] <= 100


def test_removing_an_entry_does_not_exempt_other_missing_corpora(redundant_run, tmp_path, capsys):
    project = redundant_run.copy_to(tmp_path)
    toy.write_tsv(tmp_path / "extra.tsv", toy.generate_pairs(7, 5, WORDS))
    assert project.run_command("pool.paths=['pool', 'extra.tsv']") == 0
    (tmp_path / "pool/share/remote.tsv").unlink()
    message = assert_withheld(project, capsys)
    assert "selection fell" in message and "remote (200 rows) is missing" in message
    assert "extra" not in message


def test_the_purge_is_never_withheld(initial_run, tmp_path):
    project = initial_run.copy_to(tmp_path)
    for name in "good", "more":
        (tmp_path / f"pool/{name}.tsv").unlink()
    purge = "--rebuild", "--set=keep_runs=1", "--set=select.max_drop=0.5"
    assert main(["run", str(project.file), *purge]) == 0
    assert (
        project.read_summary()["run"] == 2
        and "good" not in project.read_summary()["pool"]["corpora"]
    )


def test_a_new_dev_set_with_lower_bleu_is_not_a_regression(redundant_run, tmp_path):
    project = redundant_run.copy_to(tmp_path)
    toy.write_tsv(tmp_path / "dev.tsv", toy.generate_pairs(11, 60, WORDS + toy.OUT_OF_DOMAIN))
    assert project.run_command() == 0 and project.read_summary()["dev_fall"] is None
    old_bleu, new_bleu = (
        run.read_summary()["dev"]["selected"]["bleu"] for run in (redundant_run, project)
    )
    assert new_bleu < old_bleu / 2


def test_a_misaligned_training_set_is_withheld_although_the_dev_set_is_new(spark, tmp_path, capsys):
    train_pairs = toy.generate_pairs(9, 500, WORDS + toy.OUT_OF_DOMAIN)
    project = toy.ToyProject(tmp_path, {"good": toy.generate_pairs(5, 100, WORDS)}, QUICK)
    held_out = 'dev = "dev.tsv"\ntest = "test.tsv"\nmono = "mono.txt"\n'
    project.file.write_text(project.file.read_text().replace(held_out, ""))
    toy.write_tsv(tmp_path / "train.tsv", train_pairs)
    assert project.run_command() == 0
    sources, targets = zip(*train_pairs, strict=True)
    toy.write_tsv(tmp_path / "train.tsv", zip(sources, targets[1:], strict=False))
    assert "domain.train (train.tsv) changed" in assert_withheld(project, capsys)


@pytest.mark.parametrize("version", [1, 2])
def test_a_loss_against_an_earlier_store_format_is_withheld(spark, tmp_path, capsys, version):
    project = toy.ToyProject(tmp_path, {})
    archive = Path(__file__).parents[1] / f"store/formats/{version}.tar.xz"
    shutil.unpack_archive(archive, tmp_path, filter="data")
    for name in "good", "new":
        (tmp_path / f"pool/{name}.tsv").unlink()
    toy.write_tsv(tmp_path / "dev.tsv", toy.generate_pairs(11, 60, WORDS))
    message = assert_withheld(project, capsys)
    assert "a significant loss" in message and "the corpus new (200 rows) is missing" in message
