"""S3 credential resolution and propagation. The proxy rejects all but the expected keys."""

import subprocess

import pyarrow as pa
import pytest

import corpick
import toy
from corpick.io.filesystem.paths import copy_atomic, parse_path
from corpick.io.filesystem.s3 import PREFIX, build_worker_environment, resolve_config
from corpick.settings import load_project
from corpick.store.delta import versions

pytestmark = pytest.mark.cluster


def load_s3_project(store, **s3a):
    spark_properties = {PREFIX + name.replace("_", "."): value for name, value in s3a.items()}
    inputs = {"domain": {"train": "train.tsv"}, "pool": {"paths": ["pool"]}}
    return load_project(
        {"source": "en", "target": "de", "store": store, "spark": spark_properties} | inputs
    )


def assert_both_clients_connect(store):
    version = versions.commit_version(store / "table", [], pa.schema({"line": "int64"})).version
    assert version == 0 and versions.list_parts(store / "table", 0) == []


def test_run_uses_project_keys_without_changing_environment(s3, initial_run, monkeypatch):
    """The user has rights on one prefix only, and the environment has another account's keys."""
    for path in initial_run.directory.glob("pool/*"):
        copy_atomic(path, parse_path("s3://bucket/team/pool") / path.name)
    s3.prefix = "team/"
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"):
        monkeypatch.setenv(f"AWS_{name}", "of-another-account")
    initial_environment = subprocess.check_output("env")
    overrides = [
        *("store=s3://bucket/team/store", "pool.paths=s3://bucket/team/pool/*.tsv"),
        *(f"spark.{PREFIX}access.key={s3.key}", f"spark.{PREFIX}secret.key={s3.secret}"),
    ]
    result = corpick.run(initial_run.file, overrides=overrides)
    load_s3_project("s3://another-bucket/store", access_key="wrong", secret_key="wrong")
    published_state = toy.read_published_state(parse_path("s3://bucket/team/store"))
    assert (
        published_state["scores"] == initial_run.read_result()["scores"]
        and published_state["trials"]
    )
    assert result.table("selected").count_rows() == len(initial_run.read_rows("selected"))
    assert subprocess.check_output("env") == initial_environment


def test_profile_credentials_propagate_to_every_client(s3, monkeypatch, tmp_path):
    s3.move_keys_to_profile(monkeypatch, tmp_path)
    store = load_s3_project("s3a://bucket/store").store
    # Simulate a worker node that lacks the profile.
    for name, value in build_worker_environment([store]).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("AWS_PROFILE")
    assert_both_clients_connect(store)
    assert (
        resolve_config("bucket").to_hadoop_properties()["fs.s3a.bucket.bucket.access.key"] == s3.key
    )


def test_web_identity_propagates_to_every_client(s3, monkeypatch, tmp_path):
    (tmp_path / "identity").write_text("made-up-identity")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", f"http://127.0.0.1:{s3.upstream_port}")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/etl")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "identity"))
    store = load_s3_project("s3a://bucket/store").store
    temporary_config = resolve_config("bucket")
    assert (
        temporary_config.to_hadoop_properties()["fs.s3a.bucket.bucket.session.token"]
        == temporary_config.token
    )
    for name, value in build_worker_environment([store]).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("AWS_ROLE_SESSION_NAME", "worker")
    # A worker with a web identity obtains its own temporary keys.
    assert resolve_config("bucket").key != temporary_config.key
    for name in ("AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE"):
        monkeypatch.delenv(name)
    s3.key, s3.token = temporary_config.key, temporary_config.token
    assert_both_clients_connect(store)
