"""The selection's size: `select.size`, further rounds of offers, and unproven gains."""

import pytest

import toy
from corpick.pipeline.pool import limits
from corpick.store.snapshot import open_snapshot

FAST_SETTINGS = "[select]\ncontrols = []\nmax_drop = 100\n[tune]\nrounds = 0\n[batch]\ncount = 2\n"
WORDS = [
    word for stem in ("lin", "dor", "wux", "sap", "kem") for word in toy.generate_words(stem, 60)
]


@pytest.fixture(scope="module")
def project(spark, tmp_path_factory):
    """Each pool pair covers a few more of the many unknown words in the held-out text."""
    pool = toy.generate_pairs(5, 160, WORDS)
    near_copies = [(f"{source}!", f"{target}!") for source, target in pool[:40]]
    project = toy.ToyProject(
        tmp_path_factory.mktemp("sizing"), {"good": pool, "twins": near_copies}, FAST_SETTINGS
    )
    for name, seed in ("dev", 2), ("test", 3):
        toy.write_tsv(project.directory / f"{name}.tsv", toy.generate_pairs(seed, 80, WORDS))
    return project


@pytest.fixture(autouse=True)
def small_default_budget(monkeypatch):
    monkeypatch.setattr(limits, "MIN_DEFAULT_BUDGET", 50)


def list_alignment_parts(project):
    return {part.name for part in open_snapshot(project.store).list_parts("alignments")}


def test_a_size_is_exact_and_another_size_repeats_no_alignment(project):
    assert project.run_command("select.size=30 pairs", "screen.misaligned=false") == 0
    first_rows, parts = project.read_rows("selected"), list_alignment_parts(project)
    assert len(first_rows) == 30 and {row["round"] for row in project.read_rows("offers")} == {1}

    assert project.run_command("select.size=131 pairs", "screen.misaligned=false") == 0
    summary, selected = (
        project.read_summary(),
        {row["pair_id"] for row in project.read_rows("selected")},
    )
    assert (summary["selected"]["pairs"], summary["selected"]["stopped_by"]) == (131, "size")
    assert len(selected) == summary["test"]["selected"]["pairs"] == 131
    assert not selected & {row["pair_id"] for row in project.read_rows("screened")}
    assert {row["pair_id"] for row in first_rows} < selected and parts < list_alignment_parts(
        project
    )
    assert len(project.read_rows("alignments")) == len(project.read_rows("offers"))


def test_a_smaller_budget_ends_the_selection_before_its_size(project):
    overrides = "select.size=131 pairs", "select.budget=20 pairs"
    assert project.run_command(*overrides, "screen.misaligned=false") == 0
    selected = project.read_summary()["selected"]
    assert (selected["pairs"], selected["stopped_by"]) == (20, "budget")


def test_with_no_budget_a_proven_selection_grows_while_batches_gain(project):
    assert project.run_command("store=grown", "screen.misaligned=false") == 0
    selected = project.read_summary("grown")["selected"]
    assert (selected["pairs"], selected["proven"], selected["stopped_by"]) == (160, True, "pool")
    assert max(row["round"] for row in project.read_rows("offers", "grown")) > 1


def test_held_batches_are_published_as_unproven_unless_select_unproven_is_drop(
    spark, tmp_path, capsys
):
    project = toy.ToyProject(
        tmp_path, {"far": toy.generate_pairs(6, 120, toy.OUT_OF_DOMAIN)}, FAST_SETTINGS
    )
    assert project.run_command() == 0
    selected = project.read_summary()["selected"]
    assert (selected["pairs"], selected["proven"], selected["stopped_by"]) == (50, False, "budget")
    assert "is unproven" in capsys.readouterr().out

    assert project.run_command("select.unproven=drop") == 0
    assert project.read_summary()["selected"]["pairs"] == 0
    assert 'select.unproven = "keep"' in capsys.readouterr().out


def test_with_only_monolingual_text_a_run_screens_and_sizes_but_tests_nothing(
    project, tmp_path, capsys
):
    mono_project = project.copy_to(tmp_path)
    lines = mono_project.file.read_text().splitlines()
    mono_project.file.write_text(
        "\n".join(line for line in lines if not line.startswith(("train", "dev", "test")))
    )
    assert (
        mono_project.run_command("store=lone", "select.size=70 pairs", "screen.misaligned=false")
        == 0
    )
    output = capsys.readouterr()
    assert "Nothing was tested" in output.out
    assert (
        " screen " in output.err and " normalise " not in output.err and " tune " not in output.err
    )
    summary, selected = (
        mono_project.read_summary("lone"),
        mono_project.read_rows("selected", "lone"),
    )
    assert len({row["source"].rstrip("!") for row in selected}) == len(selected) == 70
    assert summary["dev"] is summary["test"] is None and not summary["selected"]["proven"]
    assert "nothing was tested" in (tmp_path / "lone/report.html").read_text().lower()
    assert mono_project.run_command("store=lone", command="status") == 0
    assert mono_project.run_command("store=lone", command="translate") == 2
    assert "domain.train" in capsys.readouterr().err
