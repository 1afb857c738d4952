import io
import os
import sys

import pytest

import toy
from corpick.cli.main import main
from corpick.spark.session import start_spark

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # no test may query instance metadata
GOOD_PAIRS = toy.generate_pairs(5, 300, toy.COMMON + toy.RARE)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Split the tests between two xdist workers, so that no fixture's run is repeated."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(str("initial_run" in item.fixturenames)))
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)


def build_reserved_pair(word):
    """Return RESERVED_PAIR reversed, plus `word`, so the pool's copy is not rejected as a leak."""
    return tuple(" ".join([*side.split()[::-1], word]) for side in toy.RESERVED_PAIR)


@pytest.fixture
def run_translate(monkeypatch, capsys):
    def translate_text(project, text, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        capsys.readouterr()
        assert main(["translate", str(project.file), *arguments]) == 0
        return capsys.readouterr().out

    return translate_text


@pytest.fixture(scope="session")
def spark():
    """One real Spark context, which every in-process run also reuses."""
    return start_spark({"spark.master": "local[2]"})


@pytest.fixture(scope="session")
def initial_run(spark, tmp_path_factory):
    """A completed first run with fast settings, on a pool that lacks the last rare words."""
    pool = {
        "good": toy.generate_pairs(5, 200, toy.COMMON + toy.RARE[:8]),
        "more": toy.generate_pairs(6, 60, toy.COMMON + toy.RARE[:10]),
        "far": toy.generate_pairs(7, 60, toy.OUT_OF_DOMAIN),
    }
    fast_settings = "[select]\ncontrols = []\n[tune]\nrounds = 0\n[batch]\nminimum = '5 pairs'\n"
    project = toy.ToyProject(tmp_path_factory.mktemp("initial_run"), pool, fast_settings)
    assert project.run_command() == 0
    return project


@pytest.fixture(scope="session")
def stale_project(initial_run, tmp_path_factory):
    """A copy of the first run with one corpus added and one deleted, not yet refreshed."""
    project = initial_run.copy_to(tmp_path_factory.mktemp("changed"))
    toy.write_tsv(
        project.directory / "pool/new.tsv", toy.generate_pairs(8, 200, toy.COMMON + toy.RARE)
    )
    (project.directory / "pool/more.tsv").unlink()
    return project


@pytest.fixture(scope="session")
def refreshed_run(stale_project, tmp_path_factory):
    project = stale_project.copy_to(tmp_path_factory.mktemp("refreshed"))
    assert project.run_command() == 0
    return project


@pytest.fixture(scope="session")
def default_run(spark, tmp_path_factory):
    """A completed run with default settings, on a pool with faulty pairs of many kinds."""
    project = toy.ToyProject(
        tmp_path_factory.mktemp("ä b {1} #%"),
        {"far": toy.generate_pairs(6, 300, toy.OUT_OF_DOMAIN)},
    )
    extra_pairs = toy.generate_pairs(7, 40, toy.COMMON + toy.RARE)
    faulty_rows = [
        GOOD_PAIRS[0],
        (project.test[0][0].upper() + "!", "other text"),
        ("other text", project.dev[0][1]),
        ("lonely",),
        ("", "empty"),
        ("word " * 101, "wort " * 101),
        ("word " * 10, "wort"),
    ]
    toy.write_tsv(project.directory / "pool/good.tsv", [*GOOD_PAIRS, toy.RESERVED_PAIR])
    toy.write_tsv(
        project.directory / "pool/odd.tsv",
        [*toy.generate_pairs(8, 10, toy.OUT_OF_DOMAIN), *faulty_rows],
    )
    toy.write_tsv(
        project.directory / "pool/copied.tsv", [(source, source) for source, _ in extra_pairs[:20]]
    )
    toy.write_tsv(
        project.directory / "pool/shifted.tsv",
        [(extra_pairs[index][0], extra_pairs[index + 1][1]) for index in range(20, 39)],
    )
    toy.write_tsv(
        project.directory / "pool/twin.tsv",
        [(GOOD_PAIRS[1][0] + " 42.", GOOD_PAIRS[1][1] + " 42.")],
    )
    project.dev, project.test = (
        [*project.dev, build_reserved_pair("dev")],
        [*project.test, build_reserved_pair("test")],
    )
    toy.write_tsv(project.directory / "dev.tsv", project.dev)
    toy.write_tsv(project.directory / "test.tsv", project.test)
    toy.write_tsv(
        project.directory / "train.tsv",
        [*toy.generate_pairs(1, 49, toy.COMMON), build_reserved_pair("train")],
    )
    assert project.run_command() == 0
    return project
