"""Paths at URIs, on fsspec's file system in memory and on a web server. tests/cluster has more."""

import threading
import uuid
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from fsspec.implementations.memory import MemoryFileSystem

from corpick.errors import InputError
from corpick.io.discovery.files import resolve_entries
from corpick.io.filesystem.paths import (
    compute_file_digest,
    copy_atomic,
    list_files,
    parse_path,
    write_atomic,
)
from corpick.settings import Entry, load_project

NAMES = ("a.tsv", "b [1].tsv", "news/c.en", "news/c.de", "news/old/d.tsv", "news/README.md")


@pytest.fixture
def remote_directory(tmp_path):
    """Write the files `NAMES` to `tmp_path`, and return a copy of it on `memory://`."""
    directory = parse_path(f"memory://{uuid.uuid4().hex}/pool")
    for name in NAMES:
        write_atomic(tmp_path / name, "one\teins\n")
        copy_atomic(tmp_path / name, directory / name)
    return directory


@pytest.mark.parametrize("pattern", ["", "*.tsv", "**/*.tsv", "*/c.??", "news/*", "b [1].tsv"])
def test_a_uri_resolves_to_the_same_corpora_as_a_local_path(remote_directory, tmp_path, pattern):
    def list_corpora(directory):
        files = resolve_entries([Entry((f"{directory}/{pattern}",))], tmp_path)
        return [
            (file.name, [path.removeprefix(str(directory)) for path in file.paths])
            for file in files
        ]

    assert (
        list_corpora(remote_directory)
        == list_corpora(tmp_path)
        == list_corpora(parse_path(f"file://{tmp_path}"))
    )
    assert len(list_files(remote_directory)) == len(NAMES)


def test_a_failed_listing_is_an_error_and_not_an_empty_directory(
    remote_directory, tmp_path, monkeypatch
):
    def list_with_timeout(self, path, **options):
        if path.endswith("old"):
            raise TimeoutError
        return original_ls(self, path, **options)

    original_ls = MemoryFileSystem.ls
    monkeypatch.setattr(MemoryFileSystem, "ls", list_with_timeout)
    with pytest.raises(OSError, match="news/old"):
        resolve_entries([Entry((f"{remote_directory}/**/*.tsv",))], tmp_path)


def test_a_file_on_a_web_server_without_etags_is_versioned_by_its_content(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        path, versions = parse_path(f"http://127.0.0.1:{server.server_port}/a.tsv"), []
        assert not path.exists()
        for text in ("one\teins\n", "two\tzwei\n", "one\teins\n"):
            (tmp_path / "a.tsv").write_text(text)
            versions.append(compute_file_digest(path))
        server.shutdown()
    assert versions[0] == versions[2] != versions[1]
    with pytest.raises(OSError, match="connect"):
        path.exists()


@pytest.mark.parametrize(
    "uri",
    ["abfss://box@account.dfs.core.windows.net/a b", "hdfs://name:8020/a", "hdfs:///a", "s3://b"],
)
def test_the_string_of_a_path_keeps_its_host(uri):
    assert str(parse_path(uri) / "c") == f"{uri}/c" and str((parse_path(uri) / "c").parent) == uri


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("memory://me:SECRET@host/a.tsv", "holds a login"),
        ("memory://me:SE/CRET@host/a.tsv", "holds a login"),
        ("http://127.0.0.1/a.tsv?signature=SECRET", "no query"),
        ("simplecache::memory://a.tsv", "no second scheme"),
        ("nonesuch://host/a.tsv", "knows no file system"),
    ],
)
def test_an_unsupported_uri_is_refused(tmp_path, uri, message):
    with pytest.raises(InputError, match=message) as exc_info:
        resolve_entries([Entry((uri,))], tmp_path)
    assert "CRET" not in str(exc_info.value)


def test_a_store_requires_a_filesystem_that_supports_leases():
    project = {"source": "en", "target": "de", "domain": {"train": "a"}, "pool": {"paths": ["b"]}}
    with pytest.raises(InputError, match="store can be a directory, or on S3 or HDFS"):
        load_project(project | {"store": "memory://store"})
