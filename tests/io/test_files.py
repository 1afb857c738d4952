"""Corpus entries resolve to files with unique names."""

import itertools
from pathlib import Path

import pytest

from corpick.errors import InputError
from corpick.io.discovery.files import CorpusFile, resolve_entries
from corpick.settings import Entry


@pytest.fixture
def base_directory(tmp_path):
    return tmp_path / "project [1]"


def create_files(base_directory, *names):
    for name in names:
        (base_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (base_directory / name).touch()


def resolve_names(entries, base_directory):
    return {
        file.name: str(Path(file.paths[0]).relative_to(base_directory))
        for file in resolve_entries(entries, base_directory)
    }


@pytest.mark.parametrize(
    ("paths", "name"),
    [
        (("news.TSV.GZ",), "news"),
        (("gnome.ui.v2.tsv",), "gnome.ui.v2"),
        (("mono.en.txt.zst",), "mono"),
        (("europarl-v7.de-en.en.xz", "europarl-v7.de-en.de.xz"), "europarl-v7"),
        (("train.src", "train.tgt"), "train"),
    ],
)
def test_corpus_names_have_no_extensions(base_directory, paths, name):
    create_files(base_directory, *paths)
    absolute_paths = tuple(str(base_directory / path) for path in paths)
    assert resolve_entries([Entry(paths)], base_directory) == [
        CorpusFile(absolute_paths, name, "utf-8", None)
    ]


def test_an_existing_file_is_not_a_glob(base_directory):
    create_files(base_directory, "a[1].tsv", "a1.tsv")
    assert resolve_names([Entry(("a[1].tsv",))], base_directory) == {"a[1]": "a[1].tsv"}
    assert resolve_names([Entry(("a[12].tsv",))], base_directory) == {"a1": "a1.tsv"}


def test_globs_match_directories_but_no_hidden_files(base_directory):
    create_files(base_directory, "pool/a.tsv", "pool/.DS_Store", "pool/old/b.tsv")
    assert resolve_names([Entry(("pool/*.tsv",))], base_directory) == {"a": "pool/a.tsv"}
    for pattern in ("pool/*", "**/*.tsv", "pool/**"):
        assert resolve_names([Entry((pattern,))], base_directory) == {
            "a": "pool/a.tsv",
            "b": "pool/old/b.tsv",
        }


def test_source_and_target_globs_are_paired_by_name(base_directory):
    create_files(base_directory, "a.en", "a.de", "a.el.en", "b.en", "b.de")
    files = resolve_entries([Entry(("?.en", "?.de"))], base_directory)
    assert [[Path(path).name for path in file.paths] for file in files] == [
        ["a.en", "a.de"],
        ["b.en", "b.de"],
    ]


def test_names_are_unique_regardless_of_entry_order(base_directory):
    create_files(
        base_directory, "x/a.tsv", "y/a.tsv", "y/a.tsv.gz", "b.tsv", "x/b.tsv", "z/c.tsv", "z/d.tsv"
    )
    entries = [Entry(("x/*",)), Entry(("y/*",)), Entry(("b.tsv",), "b"), Entry(("z/*",), "set")]
    for order in itertools.permutations(entries):
        assert resolve_names(order, base_directory) == {
            "x/a": "x/a.tsv",
            "y/a.tsv": "y/a.tsv",
            "y/a.tsv.gz": "y/a.tsv.gz",
            "b": "b.tsv",
            "x/b": "x/b.tsv",
            "set/c": "z/c.tsv",
            "set/d": "z/d.tsv",
        }


def test_a_file_listed_twice_is_read_once_with_its_settings(base_directory):
    create_files(base_directory, "a.tsv")
    (base_directory / "link.tsv").symlink_to("a.tsv")
    for order in itertools.permutations(
        [Entry(("*.tsv",)), Entry(("./a.tsv",), encoding="cp1252")]
    ):
        assert resolve_entries(order, base_directory) == [
            CorpusFile((str(base_directory / "a.tsv"),), "a", "cp1252", None)
        ]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([Entry(("missing*.tsv",))], "No file matches .*missing"),
        ([Entry(("a.en", "a.de")), Entry(("a.de", "a.en"))], "different settings"),
        ([Entry(("*.en", "*.de"))], "do not pair up"),
        ([Entry(("a.en", "a.en"))], "both the source and the target"),
        ([Entry(("a.en", "a.de"), columns=(2, 1))], "no `columns`"),
        ([Entry(("a.en",), columns=(0, 1))], "counted from 1"),
        ([Entry(("a.en",), "x"), Entry(("a.en",), "y")], "different settings"),
    ],
)
def test_the_error_for_an_invalid_entry_names_the_cause(base_directory, entries, message):
    create_files(base_directory, "a.en", "a.de", "b.en", "pool/c.tsv")
    with pytest.raises(InputError, match=message):
        resolve_entries(entries, base_directory)
