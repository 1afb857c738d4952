"""Hadoop's `fs.s3a.*` properties: where they are set, and which of them corpick can apply."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from xml.etree import ElementTree

from corpick.errors import InputError

CREDENTIALS = ("access.key", "secret.key", "session.token")
ENCRYPTION_HEADERS = {"AES256": "AES256", "SSE-KMS": "aws:kms", "DSSE-KMS": "aws:kms:dsse"}
"""The value of `x-amz-server-side-encryption` for each supported `encryption.algorithm`."""

_PROVIDER = "aws.credentials.provider"
_APPLIED = {
    *CREDENTIALS,
    *("endpoint", "endpoint.region", "connection.ssl.enabled", _PROVIDER),
    *("encryption.algorithm", "encryption.key"),
}
_RENAMED = {
    "server-side-encryption-algorithm": "encryption.algorithm",
    "server-side-encryption.key": "encryption.key",
}
_TUNING = re.compile(
    r"(connection|threads|retry|attempts|socket|multipart|fast\.upload|committer|block|buffer|input"
    r"|readahead|vectored|prefetch|experimental|paging|list|executor|max\.total|change\.detection"
    r"|directory|multiobjectdelete|bulk\.delete|downgrade|etag|user\.agent|performance|select)\..*"
    r"|impl(\.disable\.cache)?|fast\.upload|path\.style\.access|bucket\.probe"
)
"""Properties that affect neither the destination, the identity nor the protection of data."""
_SOURCES_BY_PROVIDER = {
    "SimpleAWS|TemporaryAWS": "properties env",  # Spark copies the variables to the properties
    "EnvironmentVariable": "env",
    "IAMInstance|InstanceProfile|Container": "iam-role container-role",
    "WebIdentityToken": "assume-role-with-web-identity",
    r"\.Profile": "shared-credentials-file config-file assume-role sso custom-process",
}
_DEFAULT_CHAIN = re.compile(r"\.Default(AWSCredentialsProviderChain|CredentialsProvider)\b")


def read_site_properties() -> dict[str, str]:
    """Return the properties in core-site.xml and spark-defaults.conf, which Spark would apply."""
    properties = {}
    if core_site := _find_config_file("HADOOP_CONF_DIR", "core-site.xml"):
        try:
            for element in ElementTree.parse(core_site).iter("property"):
                properties[element.findtext("name", "").strip()] = element.findtext("value", "")
        except ElementTree.ParseError as error:
            raise InputError(f"{core_site} is not valid XML: {error}") from None
    defaults = _find_config_file("SPARK_CONF_DIR", "spark-defaults.conf")
    if defaults := defaults or _find_config_file("SPARK_HOME", "conf/spark-defaults.conf"):
        text = defaults.read_text(errors="replace")
        properties |= re.findall(r"^[ \t]*(spark\.[^\s=:]+)[ \t=:]*(.*)", text, re.MULTILINE)
    return properties


def select_for_bucket(
    sources: list[Mapping[str, str]], bucket: str, other_buckets: Collection[str]
) -> dict[str, str]:
    """Return the properties for `bucket`, without `fs.s3a.`. Later `sources` take precedence.

    As in S3A, `fs.s3a.bucket.NAME.*` overrides every general property. An empty value unsets one.
    """
    # The buckets `a` and `a.b` share a prefix, so the longer names are excluded.
    longer_names = [re.escape(name) for name in other_buckets if name.startswith(f"{bucket}.")]
    exclusions = "".join(rf"(?!{name}\.)" for name in longer_names)
    scopes = r"(?!bucket\.)", rf"bucket\.{exclusions}{re.escape(bucket)}\."
    properties: dict[str, str] = {}
    for layer in (_select_scope(source, scope) for scope in scopes for source in sources):
        if any(map(layer.get, CREDENTIALS)):  # a key, its secret and its token have one source
            properties |= dict.fromkeys(CREDENTIALS, "")
        properties |= {name: layer[alias] for alias, name in _RENAMED.items() if alias in layer}
        properties |= {name: value for name, value in layer.items() if name not in _RENAMED}
    return {name: value for name, value in properties.items() if value}


def require_supported(properties: Mapping[str, str], bucket: str) -> None:
    """Raise for any of `properties` that s3fs and delta-rs would ignore. Values are never shown."""
    for name, value in sorted(properties.items()):
        if name.startswith("assumed.role."):
            hint = "Put role_arn in a profile in ~/.aws/config, and name that in AWS_PROFILE."
            raise _make_error(name, bucket, hint)
        if name not in _APPLIED and not _TUNING.fullmatch(name):
            raise _make_error(name, bucket, "See docs/clusters.md for the supported properties.")
        if name in _APPLIED and "${" in value:
            raise _make_error(name, bucket, "Variables are not expanded: give the value itself.")
    algorithm = properties.get("encryption.algorithm")
    if algorithm and algorithm not in ENCRYPTION_HEADERS:
        hint = f"The supported values are {', '.join(ENCRYPTION_HEADERS)}."
        raise _make_error("encryption.algorithm", bucket, hint)
    if "encryption.key" in properties and "KMS" not in (algorithm or ""):
        hint = "It needs fs.s3a.encryption.algorithm to be SSE-KMS or DSSE-KMS."
        raise _make_error("encryption.key", bucket, hint)
    credential_names = [name for name in CREDENTIALS if name in properties]
    if credential_names and credential_names[:2] != list(CREDENTIALS[:2]):
        raise _make_error(credential_names[0], bucket, "Set access.key and secret.key together.")


def require_listed_provider(properties: Mapping[str, str], bucket: str, source: str | None) -> None:
    """Raise unless `aws.credentials.provider` allows credentials from botocore's `source`."""
    providers = properties.get(_PROVIDER)
    if not providers or _DEFAULT_CHAIN.search(providers):
        return
    for pattern, sources in _SOURCES_BY_PROVIDER.items():
        if re.search(pattern, providers) and source in sources.split():
            return
    hint = f"It lists no provider for the credentials that corpick found ({source or 'none'})."
    raise _make_error(_PROVIDER, bucket, hint)


def _make_error(name: str, bucket: str, hint: str) -> InputError:
    return InputError(
        f"corpick cannot apply the property fs.s3a.{name} to s3://{bucket}. {hint} To unset "
        f'the property, set "spark.hadoop.fs.s3a.bucket.{bucket}.{name}" = "" under [spark].'
    )


def _select_scope(properties: Mapping[str, str], scope_pattern: str) -> dict[str, str]:
    return {
        name[match.end() :]: value.strip()
        for name, value in properties.items()
        if (match := re.match(rf"(?:spark\.hadoop\.)?fs\.s3a\.{scope_pattern}", name))
    }


def _find_config_file(variable: str, name: str) -> Path | None:
    directory = os.environ.get(variable)
    return path if directory and (path := Path(directory, name)).is_file() else None
