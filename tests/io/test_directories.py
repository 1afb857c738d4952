"""Corpora in directories, zips and table directories."""

import gzip
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from corpick.errors import InputError
from corpick.io.discovery.files import resolve_entries
from corpick.io.reading import read_pairs, read_text
from corpick.settings import Entry
from reading import LANGUAGES, collect_rows

EXPECTED_PAIRS = [("yes", "ja")]


def write_files(directory, files):
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(data, pa.Table):
            pq.write_table(data, directory / name)
        elif isinstance(data, dict):
            with zipfile.ZipFile(directory / name, "w", zipfile.ZIP_DEFLATED) as archive:
                for member, text in data.items():
                    archive.writestr(member, text)
        else:
            (directory / name).write_bytes(data.encode() if isinstance(data, str) else data)


def read_corpora(base_directory, path):
    files = resolve_entries([Entry((path,))], base_directory)
    return {
        file.name: [row[1:3] for row in collect_rows(read_pairs(file, LANGUAGES))] for file in files
    }


def build_table(*sources):
    return pa.table({"en": sources, "de": ["ja"] * len(sources), "part": ["a b%"] * len(sources)})


def test_a_directory_gives_a_corpus_for_each_file_or_pair_of_files(tmp_path):
    files = {
        "a.tsv": "yes\tja",
        "b.de-en.de.gz": gzip.compress(b"ja"),
        "b.de-en.en": "yes",
        "b.de-en.ids": "1 2",
        "c_en.txt": "yes",
        "c_de.txt": "ja",
        "c_fr.txt": "oui",
        "d.src": "yes",
        "d.tgt": "ja",
        "deep/e/en.txt": "yes",
        "deep/e/de.txt": "ja",
        "f-src.en.sgm": "<seg>yes</seg>",
        "f-ref.de.sgm": "<seg>ja</seg>",
        "g.parquet": build_table("yes"),
        "h/part-0.parquet": build_table("yes"),
        "i.zip": {"inner.csv": "yes,ja"},
        "README.md": "About",
        ".DS_Store": "",
    }
    write_files(tmp_path / "pool", files)
    write_deltalake(tmp_path / "pool/j", build_table("yes"))
    (tmp_path / "pool/deep/loop").symlink_to(tmp_path / "pool")
    assert read_corpora(tmp_path, "pool") == dict.fromkeys("abcdefghij", EXPECTED_PAIRS)
    assert read_corpora(tmp_path, "pool/[bch-j]*") == dict.fromkeys("bchij", EXPECTED_PAIRS)


def test_an_opus_zip_is_one_corpus_without_its_metadata(tmp_path):
    members = {
        f"Books.de-en.{suffix}": text
        for suffix, text in [("en", "yes"), ("de", "ja"), ("xml", "<")]
    }
    write_files(
        tmp_path, {"de-en.txt.zip": members | {"README": "", "LICENSE": "", "__MACOSX/._a": ""}}
    )
    assert read_corpora(tmp_path, "de-en.txt.zip") == {"Books": EXPECTED_PAIRS}
    [file] = resolve_entries([Entry(("de-en.txt.zip",), licence="CC0")], tmp_path)
    assert (file.list_data_files(), file.licence) == ([tmp_path / "de-en.txt.zip"], "CC0")
    assert collect_rows(read_text(file, LANGUAGES, "target")) == [(1, "ja", None)]


def test_a_delta_table_gives_its_live_rows(tmp_path):
    write_deltalake(tmp_path / "t", build_table("dead"), partition_by="part")
    write_deltalake(
        tmp_path / "t", build_table("yes", "gone"), mode="overwrite", partition_by="part"
    )
    [file] = resolve_entries([Entry(("t",))], tmp_path)
    original_files = file.list_data_files()
    DeltaTable(tmp_path / "t").delete("en = 'gone'")
    assert read_corpora(tmp_path, "t") == read_corpora(tmp_path, "**/*") == {"t": EXPECTED_PAIRS}
    assert [part.is_file() for part in file.list_data_files()] == [True]
    assert file.list_data_files() != original_files


@pytest.mark.parametrize(
    ("setting", "is_readable"),
    [
        ({"delta.enableDeletionVectors": "true"}, True),
        ({"delta.columnMapping.mode": "name"}, False),
    ],
)
def test_a_delta_table_is_readable_unless_columns_are_mapped(tmp_path, setting, is_readable):
    write_deltalake(tmp_path / "t", build_table("yes"), configuration=setting)
    if is_readable:
        assert read_corpora(tmp_path, "t") == {"t": EXPECTED_PAIRS}
    else:
        with pytest.raises(InputError, match="column mapping"):
            read_corpora(tmp_path, "t")


def test_parquet_parts_are_read_in_order_and_invalid_rows_get_reasons(tmp_path):
    nested_table = pa.table(
        {"translation": [{"de": "ja", "en": "yes"}, None, {"de": None, "en": "no"}]}
    )
    invalid_text = pa.array([b"a\xff", b"a" * 1_000_001, b"yes"]).view(pa.string())
    parts = {
        "k=1/part-0.parquet": nested_table,
        "k=2/part-0.parquet": build_table("", "", "").set_column(0, "en", invalid_text),
    }
    write_files(tmp_path / "t", parts | {"_SUCCESS": "", ".part-0.crc": ""})
    [file] = resolve_entries([Entry(("t",))], tmp_path)
    reasons = [None, "empty_side", "empty_side", "undecodable", "too_long", None]
    rows = collect_rows(read_pairs(file, LANGUAGES))
    assert [(row[0], row[3]) for row in rows] == list(enumerate(reasons, 1))
    assert file.list_data_files() == [tmp_path / "t" / name for name in parts]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"README": ""}, "holds no corpus"),
        ({"a.tsv": "a\tb", "notes.docx": ""}, "notes.docx: corpick does not read"),
        ({"a.en": "yes"}, "a.en:1: .*one language"),
        ({"a.en": "yes", "a.fr": "oui"}, "It has en, fr"),
        ({"a.en": "yes", "a.en.txt": "yes", "a.de": "ja"}, "several files"),
        (dict.fromkeys(["a.en", "a.de", "a.src", "a.tgt"], "x"), "several files"),
        ({"a.zip": "PK"}, "a.zip is cut off"),
        ({"a.zip": {"a.tsv": bytes(40_000_000).replace(b"\0", b"a")}}, "over 500 times"),
        ({"a.zip": {"a.parquet": ""}}, "inside a zip"),
        ({"a.parquet": "PAR1"}, "a.parquet is cut off"),
        ({"a.parquet": pa.table({"x": ["a"], "y": ["b"]})}, r"fields \(x, y\)"),
        ({"a.parquet": pa.table({"en": [1], "de": ["b"]})}, "en holds int64"),
        ({"t/_delta_log/note": ""}, "cannot be read as a Delta table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_in_a_directory_is_an_error(tmp_path, files, message):
    write_files(tmp_path / "pool", files)
    with pytest.raises(InputError, match=message):
        read_corpora(tmp_path, "pool")


def test_a_glob_skips_readmes_but_must_match_a_corpus(tmp_path):
    write_files(tmp_path, {"a/README.md": "About", "a/~$c.csv": "", "b/.keep": ""})
    with pytest.raises(InputError, match="holds no corpus"):
        resolve_entries([Entry(("*",))], tmp_path)
    write_files(tmp_path, {"a/c.csv": "yes,ja"})
    assert [file.name for file in resolve_entries([Entry(("a/*",))], tmp_path)] == ["c"]
