"""Deleted rows, uncommitted output and backups are not data, under any path pattern."""

import uuid
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from corpick.cli.init.file_discovery import discover_corpora
from corpick.errors import InputError
from corpick.io.discovery.files import resolve_entries
from corpick.io.discovery.listing import select_data_names
from corpick.io.filesystem.paths import copy_atomic, list_files, parse_path, write_atomic
from corpick.io.reading import read_pairs
from corpick.settings import Entry
from reading import LANGUAGES, collect_rows

IGNORED_NAMES = [
    *("own.tsv~", "own.tsv.~1~", "own.tsv.bak", "own.bak", "own.tsv.BAK2", "own.tsv.bak.gz"),
    *("own.tsv.orig", "own.tsv.old", "own.tsv-e", "#own.tsv#", ".own.tsv.swp", "~$own.tsv"),
    *("own.tsv.tmp", "own.tsv.lock", "new.tsv.part", "new.tsv._COPYING_", "_SUCCESS"),
    *("_temporary/0/part-0.tsv", ".spark-staging-1/part-0.tsv", "sub/_temporary/part-0.tsv"),
    *(".hive-staging_1/part-0.tsv", "sub.bak/own.tsv", "__magic_job-1/part-0.tsv"),
    *("own.tsv.manifest.json", "own.tsv.1", "own.tsv.2.gz", "own.tsv.2027-01-08", "own.tsv.save"),
    *("own.tsv.2027.01.08", "own.tsv.gz.1", "own.tsv.new"),
]
TABLE_ERROR_PATTERN = r"deleted rows.*\{ table = "


def build_table(*sources):
    return pa.table(
        {"en": sources, "de": ["ja"] * len(sources), "k": [source[0] for source in sources]}
    )


def write_parquet(path, *sources):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(build_table(*sources), path)


def read_sources(base_directory, path):
    files = resolve_entries([Entry((str(path),))], base_directory)
    return sorted(row[1] for file in files for row in collect_rows(read_pairs(file, LANGUAGES)))


@pytest.fixture(params=["local", "remote"])
def get_root(request, tmp_path):
    """Return a function that returns `tmp_path`, or a remote copy of its current content."""

    def copy_to_remote():
        root = parse_path(f"memory://{uuid.uuid4().hex}/root")
        for path in list_files(tmp_path):
            copy_atomic(path, root / str(path.relative_to(tmp_path)))
        return root

    return copy_to_remote if request.param == "remote" else lambda: tmp_path


@pytest.fixture
def delta_table(tmp_path):
    """Return a Delta table with partitions k=a and k=b, and a stale file with a deleted row."""
    root = tmp_path / "lake/source=web"
    write_deltalake(root, build_table("a live", "a deleted", "b live"), partition_by="k")
    DeltaTable(root).delete("en = 'a deleted'")
    return root


@pytest.mark.parametrize("pattern", ["pool", "pool/*", "pool/**", "pool/**/*.tsv*", "*/**/*"])
def test_backups_and_uncommitted_output_are_skipped(tmp_path, get_root, pattern):
    for name in IGNORED_NAMES:
        write_atomic(tmp_path / "pool" / name, "purged\tja\n")
    for name in ("own.tsv", "_my corpus [1].tsv"):
        write_atomic(tmp_path / "pool" / name, "live\tja\n")
    assert read_sources(tmp_path, get_root() / pattern) == ["live", "live"]
    assert len(discover_corpora([str(tmp_path / pattern)]).groups) == 2


def test_an_archive_has_the_same_filter(tmp_path):
    with zipfile.ZipFile(tmp_path / "pool.zip", "w") as archive:
        for name in IGNORED_NAMES:
            archive.writestr(name, "purged\tja\n")
        archive.writestr("./own.tsv", "live\tja\n")
    assert read_sources(tmp_path, "pool.zip") == ["live"]


@pytest.mark.parametrize("name", ["own.tsv~", "_my corpus [1].tsv", "_temporary/a.tsv", ".a.tsv"])
def test_a_file_that_is_named_exactly_is_data(tmp_path, get_root, name):
    write_atomic(tmp_path / name, "live\tja\n")
    assert read_sources(tmp_path, get_root() / name) == ["live"]


def test_a_numbered_copy_is_data_if_named_exactly_or_without_its_original(tmp_path):
    write_atomic(tmp_path / "own.tsv.1", "copy\tja\n")
    assert read_sources(tmp_path, ".") == ["copy"]
    write_atomic(tmp_path / "own.tsv", "live\tja\n")
    assert read_sources(tmp_path, ".") == ["live"]
    assert read_sources(tmp_path, "own.tsv.1") == ["copy"]


@pytest.mark.parametrize(
    ("data", "backup"),
    [
        ("a.tsv a.tsv.gz a.tsv.1.csv", "a.tsv.gz.1"),
        ("a.de-en a.de-en.en a.de-en.ast a.de-en.de.gz", "a.de-en.en.1"),
        ("a a.src a.tgt a.2020", "a.src.1"),
    ],
)
def test_only_an_unknown_suffix_on_a_corpus_name_marks_a_backup(data, backup):
    assert select_data_names([*data.split(), backup]) == sorted(data.split())


def test_a_directory_is_not_a_backup_of_its_sibling(tmp_path, get_root):
    for name in ("opus.de-en/a.tsv", "opus.de-en.v2/b.tsv"):
        write_atomic(tmp_path / name, "live\tja\n")
    assert read_sources(tmp_path, get_root()) == ["live", "live"]


def test_the_suffix_bak_is_bashkir_beside_another_language(tmp_path):
    for name in ("a.eng", "a.bak", "a.eng.bak"):
        write_atomic(tmp_path / name, "text\n")
    [file] = resolve_entries([Entry((".",))], tmp_path)
    assert file.paths == (str(tmp_path / "a.bak"), str(tmp_path / "a.eng"))


def test_a_parquet_table_has_no_uncommitted_parts(tmp_path, get_root):
    write_parquet(tmp_path / "t/k=a/part-0.parquet", "a live")
    for name in ("_temporary/k=a/part-1.parquet", ".spark-staging-1/k=a/part-1.parquet"):
        write_parquet(tmp_path / "t" / name, "a uncommitted")
    write_parquet(tmp_path / "t/k=a/part-0.parquet.bak", "a purged")
    for pattern in ("t", "t/**/*.parquet", "t/*/*"):
        assert read_sources(tmp_path, get_root() / pattern) == ["a live"]


@pytest.mark.parametrize(
    "pattern", ["lake", "lake/*", "lake/**", "lake/**/*.parquet", "lake/*/k=*", "*/*/*/*"]
)
def test_a_path_that_covers_a_delta_table_uses_its_log(tmp_path, delta_table, pattern):
    assert read_sources(tmp_path, pattern) == ["a live", "b live"]
    assert list(discover_corpora([str(tmp_path / pattern)]).groups) == [(str(delta_table),)]


def test_a_part_of_a_delta_table_is_refused(tmp_path, delta_table):
    data_files = list(delta_table.glob("k=a/*.parquet"))
    (tmp_path / "linked").mkdir()
    for index, path in enumerate(data_files):
        (tmp_path / f"linked/part-{index}.parquet").symlink_to(path)
    for path in (delta_table / "k=a", delta_table / "k=a/*", *data_files, tmp_path / "linked"):
        with pytest.raises(InputError, match=TABLE_ERROR_PATTERN):
            read_sources(tmp_path, path)
        discovery = discover_corpora([str(path)])
        assert not discovery.groups and "{ table = " in discovery.errors[str(delta_table)]


def test_a_glob_for_other_files_ignores_a_delta_table(tmp_path, delta_table):
    write_atomic(tmp_path / "lake/own.tsv", "live\tja\n")
    assert read_sources(tmp_path, "lake/**/*.tsv") == ["live"]


@pytest.mark.parametrize("marker", ["metadata/00001-a.metadata.json", ".hoodie/hoodie.properties"])
@pytest.mark.parametrize(
    "pattern", ["", "k=t", "k=t/data", "**/*.parquet", "k=t/data/part-0.parquet"]
)
def test_iceberg_and_hudi_directories_are_refused(tmp_path, get_root, marker, pattern):
    write_atomic(tmp_path / "lake/k=t" / marker, "{}")
    write_parquet(tmp_path / "lake/k=t/data/part-0.parquet", "deleted")
    with pytest.raises(InputError, match=f"(Iceberg|Hudi) table.*{TABLE_ERROR_PATTERN}"):
        read_sources(tmp_path, get_root() / "lake" / pattern)


@pytest.mark.parametrize(
    ("markers", "format_name"),
    [
        (["_spark_metadata/0"], "Spark streaming"),
        (["snapshot/snapshot-1", "manifest/manifest-list-0"], "Paimon"),
        (["k=a/_committed_2"], "Databricks"),
    ],
)
@pytest.mark.parametrize("name", ["part-0.parquet", "part-0.csv"])
@pytest.mark.parametrize("pattern", ["", "t", "t/k=a", "**/part-*"])
def test_other_logged_tables_are_refused(tmp_path, get_root, markers, format_name, name, pattern):
    for marker in markers:
        write_atomic(tmp_path / "t" / marker, f'{{"added":[],"removed":["{name}"]}}')
    write_parquet(tmp_path / "t/k=a" / name, "deleted")
    with pytest.raises(InputError, match=f"{format_name} table.*{TABLE_ERROR_PATTERN}"):
        read_sources(tmp_path, get_root() / pattern)


def test_non_deletion_markers_keep_a_directory_readable(tmp_path, get_root):
    write_atomic(tmp_path / "t/_committed_1", '{"added":["part-0.parquet"],"removed":[]}')
    write_parquet(tmp_path / "t/part-0.parquet", "live")
    write_atomic(tmp_path / "snapshot/a.tsv", "live\tja\n")
    assert read_sources(tmp_path, get_root()) == ["live", "live"]
