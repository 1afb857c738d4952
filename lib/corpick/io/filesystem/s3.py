"""The endpoint, keys and encryption for S3, for three clients: s3fs, delta-rs and Hadoop's S3A.

They come from Spark's S3A properties, or else from the default AWS provider chain. Clients
get them as arguments, so the environment of the program that calls corpick is never changed.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import Any

from corpick.io.filesystem import s3_properties
from corpick.io.filesystem.s3_properties import CREDENTIALS, ENCRYPTION_HEADERS

PREFIX = "spark.hadoop.fs.s3a."
PROPERTIES = (*CREDENTIALS, "endpoint", "endpoint.region")
SCHEMES = ("s3", "s3a")
_BUCKET = re.compile(r"\bs3a?://([\w.-]+)")

_submitted_properties: dict[str, str] = {}
_properties_by_bucket: dict[str, Mapping[str, str]] = {}
"""For each bucket, the Spark properties of the last project that named it. "" is any other."""


@dataclass(frozen=True)
class S3Config:
    bucket: str
    endpoint: str | None
    region: str | None
    encryption_algorithm: str | None
    """S3A's name for it, a key of `ENCRYPTION_HEADERS`."""
    kms_key_id: str | None
    key: str | None = field(default=None, repr=False)
    secret: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    renewed_by: str | None = None
    """If the keys expire and botocore can renew them, its name for their source."""

    @property
    def encryption_header(self) -> str | None:
        return ENCRYPTION_HEADERS.get(self.encryption_algorithm or "")

    def to_s3fs_options(self) -> dict[str, Any]:
        """Return s3fs options. Expiring keys are omitted: s3fs renews them in long downloads."""
        keys = {"key": self.key, "secret": self.secret, "token": self.token}
        return _drop_unset(
            endpoint_url=self.endpoint,
            client_kwargs=_drop_unset(region_name=self.region),
            s3_additional_kwargs=_drop_unset(
                ServerSideEncryption=self.encryption_header, SSEKMSKeyId=self.kms_key_id
            ),
            **({} if self.renewed_by else keys),
        )

    def to_delta_options(self) -> dict[str, str]:
        options = _drop_unset(
            aws_access_key_id=self.key,
            aws_secret_access_key=self.secret,
            aws_endpoint_url=self.endpoint,
            aws_region=self.region,
            aws_allow_http=str(self.endpoint).startswith("http://") and "true",
            aws_server_side_encryption=self.encryption_header,
            aws_sse_kms_key_id=self.kms_key_id,
        )
        # delta-rs reads an unset option from the environment, whose token may belong to other keys.
        if self.token or "AWS_SESSION_TOKEN" in os.environ:
            options["aws_session_token"] = self.token or ""
        return options

    def to_hadoop_properties(self) -> dict[str, str]:
        """Return S3A's properties. S3A resolves an IAM role, but no profile or web identity."""
        properties: dict[str, Any] = {
            "endpoint": self.endpoint,
            "endpoint.region": self.region,
            "encryption.algorithm": self.encryption_algorithm,
            "encryption.key": self.kms_key_id,
        }
        properties = _drop_unset(**properties)
        if self.key and self.renewed_by not in ("iam-role", "container-role"):
            properties |= zip(CREDENTIALS, (self.key, self.secret, self.token or ""), strict=True)
        scope = f"bucket.{self.bucket}." if self.bucket else ""  # sessions use many buckets
        path_style = {"fs.s3a.path.style.access": "true"} if self.endpoint else {}
        return path_style | {f"fs.s3a.{scope}{name}": value for name, value in properties.items()}


def set_submitted_properties(properties: Mapping[str, str]) -> None:
    """Register spark-submit's `properties`, which apply wherever a project sets none."""
    _submitted_properties.update(properties)


def set_project_properties(properties: Mapping[str, str], project_text: str) -> None:
    """Register a project's Spark `properties` for each bucket that `project_text` names."""
    _properties_by_bucket.update(dict.fromkeys(["", *_BUCKET.findall(project_text)], properties))


def resolve_config(bucket: str) -> S3Config:
    """Return the configuration of `bucket` for this process, the driver or a Python worker.

    The bucket "" is that of a catalogue's table. Only S3A reads it, and applies every property.
    """
    if config_json := os.environ.get(_format_variable_name(bucket)):
        return _resolve_worker_config(S3Config(**json.loads(config_json)))
    project_properties = _properties_by_bucket.get(bucket, _properties_by_bucket.get("", {}))
    sources = [s3_properties.read_site_properties(), _submitted_properties, project_properties]
    properties = s3_properties.select_for_bucket(sources, bucket, _properties_by_bucket)
    variables, has_keys = _get_aws_variables(), "access.key" in properties
    if bucket:
        s3_properties.require_supported(properties, bucket)
        source = "properties" if has_keys else getattr(_get_credentials(variables), "method", None)
        s3_properties.require_listed_provider(properties, bucket, source)
    session = _get_session(variables)
    endpoint = properties.get("endpoint")
    if endpoint and "://" not in endpoint:
        scheme = "http" if properties.get("connection.ssl.enabled") == "false" else "https"
        endpoint = f"{scheme}://{endpoint}"
    endpoint = endpoint or os.getenv("AWS_ENDPOINT_URL_S3") or os.getenv("AWS_ENDPOINT_URL")
    endpoint = endpoint or session.get_scoped_config().get("endpoint_url") or None
    region = properties.get("endpoint.region") or os.getenv("AWS_REGION")
    region = region or session.get_config_variable("region")
    if endpoint and not region:  # or a client would ask Amazon for the bucket's region
        region = "us-east-1"
    values = map(properties.get, ("encryption.algorithm", "encryption.key", *CREDENTIALS))
    config = S3Config(bucket, endpoint, region, *values)
    return config if has_keys else _add_default_credentials(config)


def build_worker_environment(paths: Iterable[object]) -> dict[str, str]:
    """Return variables that pass the configuration of the buckets of `paths` to Spark's workers."""
    buckets = {match[1] for path in paths if (match := _BUCKET.match(str(path)))}
    configs = map(resolve_config, buckets)
    return {_format_variable_name(config.bucket): json.dumps(asdict(config)) for config in configs}


def is_client_error(error: BaseException) -> bool:
    """Return whether the S3 client raised `error`, as on a connection failure during a read."""
    return type(error).__module__.startswith(("botocore.", "aiobotocore."))


def _resolve_worker_config(driver_config: S3Config) -> S3Config:
    """Return `driver_config`, with the worker's keys if both renew them from the same source."""
    if source := driver_config.renewed_by:
        worker_config = _add_default_credentials(driver_config)
        if worker_config.renewed_by == source:
            return worker_config
    return replace(driver_config, renewed_by=None)


def _add_default_credentials(config: S3Config) -> S3Config:
    """Return `config` with the keys of the environment, a profile, web identity or IAM role."""
    if (credentials := _get_credentials(_get_aws_variables())) is None:
        return replace(config, key=None, secret=None, token=None, renewed_by=None)
    key, secret, token, *_ = credentials.get_frozen_credentials()
    renewed_by = credentials.method if hasattr(credentials, "refresh_needed") else None
    return replace(config, key=key, secret=secret, token=token, renewed_by=renewed_by)


def _get_aws_variables() -> frozenset[tuple[str, str]]:
    return frozenset((name, os.environ[name]) for name in os.environ if name.startswith("AWS_"))


@cache
def _get_session(variables: frozenset[tuple[str, str]]) -> Any:
    """Return a botocore session, cached by `variables` as it reads the environment only once."""
    import botocore.session

    return botocore.session.Session()


@cache
def _get_credentials(variables: frozenset[tuple[str, str]]) -> Any:
    """Return the credentials for `variables`. None is cached too: IAM role lookup takes seconds."""
    return _get_session(variables).get_credentials()


def _format_variable_name(bucket: str) -> str:
    """Return the variable name for `bucket`, hex-encoded as dots and hyphens are invalid in it."""
    return f"CORPICK_S3_{bucket.encode().hex()}"


def _drop_unset(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}
