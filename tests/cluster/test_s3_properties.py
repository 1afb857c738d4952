"""Each `fs.s3a.*` property is applied by s3fs and delta-rs alike, or is refused."""

import pyarrow as pa
import pytest

import corpick
from corpick.errors import InputError
from corpick.io.filesystem.paths import write_atomic
from corpick.io.filesystem.s3 import PREFIX, build_worker_environment, resolve_config
from corpick.settings import load_project
from corpick.store.delta import versions
from s3_server import start_s3_server

pytestmark = pytest.mark.cluster

SSE = "x-amz-server-side-encryption"
PROVIDERS = "org.apache.hadoop.fs.s3a."


def load_store(properties):
    spark_properties = {PREFIX + name: value for name, value in properties.items()}
    inputs = {"domain": {"train": "train.tsv"}, "pool": {"paths": ["pool"]}}
    project = {
        "source": "en",
        "target": "de",
        "store": "s3://bucket/store",
        "spark": spark_properties,
    }
    return load_project(project | inputs).store


def record_requests(server):
    requests = []
    server.forward_request = lambda request: requests.append(request) or request.send_upstream()
    return requests


def write_with_every_client(store):
    write_atomic(store / "whole", "text", replace=False)
    with (store / "streamed").open("wb") as file:
        file.write(b"text")
    versions.commit_version(store / "table", [], pa.schema({"line": "int64"}))


def test_per_bucket_endpoint_and_keys_override_global_ones(s3):
    global_requests = record_requests(s3)
    with start_s3_server() as bucket_server:
        bucket_server.key = "key-of-the-bucket"
        requests = record_requests(bucket_server)
        global_properties = {"endpoint": s3.url, "access.key": s3.key, "secret.key": s3.secret}
        bucket_properties = global_properties | {
            "endpoint": bucket_server.url,
            "access.key": bucket_server.key,
        }
        global_properties |= {
            "session.token": "of-the-general-key",
            "bucket.other.acl.default": "Private",
        }
        write_with_every_client(
            load_store(
                global_properties
                | {f"bucket.bucket.{name}": value for name, value in bucket_properties.items()}
            )
        )
    assert any("_delta_log" in request.key for request in requests) and not global_requests
    assert (
        resolve_config("bucket").to_hadoop_properties()["fs.s3a.bucket.bucket.endpoint"]
        == bucket_server.url
    )


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({"server-side-encryption-algorithm": "AES256"}, ("AES256", None)),
        ({"encryption.algorithm": "DSSE-KMS", "encryption.key": "id"}, ("aws:kms:dsse", "id")),
        (
            {
                "encryption.algorithm": "AES256",
                "bucket.bucket.server-side-encryption-algorithm": "SSE-KMS",
                "bucket.bucket.server-side-encryption.key": "id",
            },
            ("aws:kms", "id"),
        ),
    ],
)
def test_every_upload_of_a_worker_is_encrypted(s3, monkeypatch, properties, expected):
    store, requests = load_store(properties), record_requests(s3)
    for name, value in build_worker_environment([store]).items():
        monkeypatch.setenv(name, value)
    load_store({})  # a worker has only the variables
    write_with_every_client(store)
    uploads = [request for request in requests if request.method in ("PUT", "POST")]
    uploads = [request for request in uploads if request.key]  # a batch deletion has no key
    assert len(uploads) >= 3
    assert {
        (upload.headers.get(SSE), upload.headers.get(f"{SSE}-aws-kms-key-id")) for upload in uploads
    } == {expected}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("assumed.role.arn", "arn:aws:iam::123456789012:role/SECRET"),
        ("aws.credentials.provider", f"{PROVIDERS}auth.AssumedRoleCredentialProvider"),
        ("aws.credentials.provider", f"{PROVIDERS}AnonymousAWSCredentialsProvider"),
        ("encryption.algorithm", "SSE-C"),
        ("encryption.algorithm", "CSE-KMS"),
        ("encryption.key", "SECRET"),
        ("encryption.context", "SECRET=1"),
        ("secret.key", "SECRET"),
        ("access.key", "${env.SECRET}"),
        ("acl.default", "BucketOwnerFullControl"),
        ("proxy.password", "SECRET"),
        ("security.credential.provider.path", "jceks://file/SECRET"),
        ("a.future.property", "SECRET"),
    ],
)
@pytest.mark.parametrize("scope", ["", "bucket.bucket."])
def test_a_property_that_cannot_be_applied_is_refused(s3, scope, name, value):
    store, requests = load_store({scope + name: value}), record_requests(s3)
    with pytest.raises(InputError, match=f"cannot apply the property fs.s3a.{name} ") as error:
        write_with_every_client(store)
    assert "SECRET" not in str(error.value) and not requests


def test_tuning_properties_and_a_matching_provider_are_accepted(s3):
    provider = f"{PROVIDERS}SimpleAWSCredentialsProvider"
    tuning = {"path.style.access": "true", "connection.maximum": "96", "committer.name": "magic"}
    load_store(tuning | {"aws.credentials.provider": provider})
    assert resolve_config("bucket").key == s3.key


def test_site_files_apply_unless_the_project_overrides_them(s3, monkeypatch, tmp_path):
    (tmp_path / "core-site.xml").write_text(
        "<configuration><property><name>fs.s3a.encryption.algorithm</name>"
        "<value>AES256</value></property></configuration>"
    )
    (tmp_path / "spark-defaults.conf").write_text(f"# comment\n{PREFIX}acl.default  Private\n")
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    load_store({})
    with pytest.raises(InputError, match=r"fs\.s3a\.acl\.default"):
        resolve_config("bucket")
    load_store({"bucket.bucket.acl.default": ""})
    assert resolve_config("bucket").encryption_header == "AES256"


def test_properties_of_existing_spark_context_apply(s3, spark, monkeypatch, tmp_path):
    monkeypatch.setattr("corpick.spark.session._STARTED_BY_CORPICK", "a.marker.that.is.not.set")
    monkeypatch.setattr("corpick.io.filesystem.s3._submitted_properties", {})
    hadoop_config = spark._jsc.hadoopConfiguration()
    hadoop_config.set("fs.s3a.bucket.bucket.encryption.algorithm", "AES256")
    try:
        with pytest.raises(InputError, match=r"missing\.toml"):
            corpick.run(tmp_path / "missing.toml")
    finally:
        hadoop_config.unset("fs.s3a.bucket.bucket.encryption.algorithm")
    load_store({})
    assert resolve_config("bucket").encryption_header == "AES256"
