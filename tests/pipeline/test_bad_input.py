"""Preflight errors: exit status 2, a message with the cause, and no store."""

import pytest

import toy
from corpick.dedup.domain_text import read_domain
from corpick.errors import InputError
from corpick.settings import load_project
from corpick.store.directory import open_store


@pytest.fixture
def project(tmp_path):
    return toy.ToyProject(tmp_path, {"a": toy.generate_pairs(5, 5, toy.COMMON)})


@pytest.mark.parametrize(
    ("override", "fragments"),
    [
        ("pool.paths=missing.tsv", ["missing.tsv"]),
        ("domain.mono=missing.txt", ["missing.txt"]),
        ("pool.paths=empty.tsv", ["empty.tsv", "pool is empty"]),
        ("pool.paths=dev.tsv", ["no usable pair", "60 leak"]),
        ("domain.dev=empty.tsv", ["empty.tsv", "domain.dev is empty"]),
        ("domain.dev=[]", ["domain.train has 50 different", "give domain.dev"]),
        ("domain.dev=broken.tsv", ["broken.tsv:10", "wrong_columns"]),
        ("domain.train=dev.tsv", ["domain.train has no usable row", "leak"]),
        ('domain.train=["two.txt", "three.txt"]', ["two.txt", "three.txt", "2", "3"]),
        ("coverage.text=dev.txt", ["coverage.text", "60 leak"]),
        ("coverage.text=dev.tsv", ["coverage.text", "60 leak"]),
        ("domain.mono_target=test.tsv", ["domain.mono_target", "40 leak"]),
        ("select.budjet=5%", ["select.budjet", "did you mean select.budget?"]),
        ("select.never=b", ["no corpus b"]),
        ("store=train.tsv", ["train.tsv"]),
        ("pool.paths=.", ["includes the store"]),
        ("store=store/a [1]", ["'['", "another directory"]),
        ("store=store/a%20b", ["'%20'", "another directory"]),
    ],
)
def test_bad_input_exits_2_and_creates_no_store(project, capsys, override, fragments):
    files = {"empty.tsv": [], "broken.tsv": [("a", "b")] * 9 + [("c",)]}
    files |= {
        "two.txt": ["a", "b"],
        "three.txt": ["a", "b", "c"],
        "dev.txt": [row[:1] for row in project.dev],
    }
    for name, rows in files.items():
        toy.write_tsv(project.directory / name, rows)
    assert project.run_command(override) == 2
    message = capsys.readouterr().err
    assert all(fragment in message for fragment in fragments), message
    assert not project.store.exists()


def test_unusable_dev_and_test_rows_are_listed_as_rejected(project):
    format_unit = '<trans-unit id="1" {}><source>{}</source><target>{}</target></trans-unit>'.format
    xliff = '<xliff version="1.2"><file source-language="en" target-language="de"><body>{}'
    xliff += "</body></file></xliff>"
    brand_unit = format_unit('translate="no"', "Acme", "Acme")
    (project.directory / "dev.xlf").write_text(
        xliff.format(brand_unit + format_unit("", "yes", "ja"))
    )
    rows = [("en", "de", "no", "nein"), ("en", "fr", "no", "non")]
    toy.write_tsv(
        project.directory / "test.tsv", [("src_lang", "tgt_lang", "source", "target"), *rows]
    )
    loaded_project = load_project(project.file, ["source=en", "target=de", "domain.dev=dev.xlf"])
    domain = read_domain(loaded_project)
    assert (len(domain.dev[0]), len(domain.test)) == (1, 1)
    assert [
        (row["setting"], row["target"], row["reason"]) for row in domain.rejected.to_pylist()
    ] == [
        ("domain.dev", "Acme", "untranslatable"),
        ("domain.test", "non", "other_language"),
    ]
    (project.directory / "dev.xlf").write_text(xliff.format(brand_unit))
    with pytest.raises(InputError, match=r"domain.dev has no usable row \(1 untranslatable\)"):
        read_domain(loaded_project)


def test_a_store_in_use_is_rejected(project, capsys):
    with open_store(project.store):
        assert project.run_command() == 2
    assert "in use by another run" in capsys.readouterr().err


def test_a_store_of_a_newer_format_is_rejected(project, capsys):
    (project.store / "manifest").mkdir(parents=True)
    (project.store / "manifest/0000000007.json").write_text('{"format": 99, "stages": {}}')
    assert project.run_command() == 2
    assert "format 99" in capsys.readouterr().err
