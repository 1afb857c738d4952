"""A pool spread over emulators of S3, Google Cloud Storage and Azure, and a web server."""

import base64
import gzip
import json
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import toy
from processes import HOST, ROOT, LoggedProcess, find_free_port, start_server

pytestmark = pytest.mark.cluster

AZURE = "abfss://box@account.dfs.core.windows.net"
UPLOAD = """
import sys, fsspec
directory, url = sys.argv[1:]
system, path = fsspec.url_to_fs(url)
system.put(directory + "/", path + "/", recursive=True)
"""


@pytest.fixture
def cloud_emulators(s3, tmp_path, monkeypatch):
    """Configure each client for its emulator, which disables credential discovery."""
    google_port, azure_port, key = (
        find_free_port(),
        find_free_port(),
        base64.b64encode(b"made-up").decode(),
    )
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"http://{HOST}:{google_port}")
    monkeypatch.setenv("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")
    for scheme in ("GS", "GCS"):
        monkeypatch.setenv(f"FSSPEC_{scheme}", json.dumps({"token": "anon", "project": "made-up"}))
    monkeypatch.setenv(
        "AZURE_STORAGE_CONNECTION_STRING",
        f"DefaultEndpointsProtocol=http;AccountName=account;AccountKey={key};"
        f"BlobEndpoint=http://{HOST}:{azure_port}/account;",
    )
    gcs_command = (
        sys.executable,
        "-m",
        "gcp_storage_emulator",
        "-d",
        tmp_path,
        "start",
        "--in-memory",
    )
    azurite_command = ROOT / "out/azurite/node_modules/.bin/azurite-blob", "--inMemoryPersistence"
    azurite_command += "--disableTelemetry", "--skipApiVersionCheck"
    with (
        start_server(
            google_port,
            *gcs_command,
            "-H",
            HOST,
            "--port",
            google_port,
            "--default-bucket",
            "bucket",
        ),
        start_server(
            azure_port,
            *azurite_command,
            "--blobHost",
            HOST,
            "--blobPort",
            azure_port,
            AZURITE_ACCOUNTS=f"account:{key}",
        ),
    ):
        create_container_script = "import fsspec; fsspec.filesystem('abfs').mkdir('box')"
        subprocess.run([sys.executable, "-c", create_container_script], check=True)
        yield


def write_corpora(directory, seed):
    """Write three formats with different file access patterns, and return their pairs."""
    pairs = toy.generate_pairs(seed, 60, toy.COMMON + toy.RARE)
    texts = [
        "".join(f"{source}\t{target}\n" for source, target in pairs[start : start + 20])
        for start in (0, 20)
    ]
    (directory / "table").mkdir(parents=True)
    (directory / "text.tsv.gz").write_bytes(gzip.compress(texts[0].encode()))
    with zipfile.ZipFile(directory / "archive.zip", "w") as archive:
        archive.writestr("member.tsv", texts[1])
    sources, targets = zip(*pairs[40:], strict=True)
    pq.write_table(pa.table({"qaa": sources, "qab": targets}), directory / "table/part-0.parquet")
    return pairs


def test_every_pair_is_read_and_edits_are_detected(cloud_emulators, tmp_path):
    project, web_port = toy.ToyProject(tmp_path, {}), find_free_port()
    urls = ["s3://bucket/pool", "gs://bucket/pool", f"{AZURE}/pool"]

    def upload_corpora(url_index, seed):
        uploaded_pairs = write_corpora(tmp_path / str(seed), seed)
        subprocess.run(
            [sys.executable, "-c", UPLOAD, tmp_path / str(seed), urls[url_index]], check=True
        )
        return uploaded_pairs

    def run_score():
        paths = [*urls[:2], f"{AZURE}/pool/*", f"http://{HOST}:{web_port}/text.tsv.gz"]
        command = sys.executable, "-m", "corpick", "score", project.file
        with LoggedProcess(*command, f"--set=pool.paths={json.dumps(paths)}") as process:
            assert process.wait_for_exit() == 0, process.log
        return process.log, sorted(
            (row["source"], row["target"]) for row in project.read_rows("origins")
        )

    http_pairs = write_corpora(tmp_path / "web", 9)[:20]
    with start_server(
        web_port, sys.executable, "-m", "http.server", web_port, "-b", HOST, "-d", tmp_path / "web"
    ):
        for first_seed in (10, 20):
            pairs = [
                pair for index in range(3) for pair in upload_corpora(index, first_seed + index)
            ]
            assert run_score()[1] == sorted(pairs + http_pairs)
        assert "Nothing has changed" in run_score()[0]
