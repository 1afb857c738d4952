"""File operations that accept local paths and URIs alike."""

import hashlib
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, cast

from corpick.errors import InputError
from corpick.io.filesystem import s3
from corpick.io.filesystem.remote import RemotePath


def parse_path(text: str) -> Path:
    """Parse `text` as a `Path`, or a URI as a `RemotePath` typed as one. `str` is the inverse."""
    text = text.removeprefix("file://") if text.startswith("file:///") else text
    return Path(text) if is_local(text) else cast(Path, RemotePath.from_uri(text))


def is_local(path: Path | str) -> bool:
    return "://" not in str(path)


def format_hadoop_uri(path: Path) -> str:
    """Return `path` as a Hadoop URI: S3 is `s3a:`, and without `file:` it would mean HDFS."""
    return f"file:{path}" if is_local(path) else re.sub("^s3:", "s3a:", str(path))


def get_s3_config(path: Path | RemotePath) -> s3.S3Config | None:
    """Return the configuration of the bucket of `path`, or None if it is not on S3."""
    if isinstance(path, RemotePath) and path.scheme in s3.SCHEMES:
        return s3.resolve_config(path.host)
    return None


def get_delta_options(table: Path) -> dict[str, str] | None:
    """Return the `storage_options` with which delta-rs accesses `table`."""
    return config.to_delta_options() if (config := get_s3_config(table)) else None


@contextmanager
def open_atomic(path: Path | RemotePath, replace: bool = True) -> Iterator[IO[bytes]]:
    """Yield a temporary file that becomes `path` on success, overwriting it only if `replace`."""
    if isinstance(path, RemotePath):
        with tempfile.NamedTemporaryFile() as upload:
            yield upload
            upload.flush()
            path.upload_file(upload.name, replace)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temp_path = path.with_name(f"{get_draft_prefix(path.name)}{uuid.uuid4().hex}.draft")
    try:
        with temp_path.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        (os.replace if replace else os.link)(temp_path, path)
    finally:
        temp_path.unlink(missing_ok=True)


def get_draft_prefix(name: str) -> str:
    """Return the prefix of the temporary files that become `name`, locally and on HDFS."""
    return f".{name[:50]}."


def write_atomic(path: Path, text: str, replace: bool = True) -> None:
    with open_atomic(path, replace) as file:
        file.write(text.encode())


def copy_atomic(source: Path, path: Path) -> None:
    with source.open("rb") as source_file, open_atomic(path) as file:
        shutil.copyfileobj(source_file, file)


def compute_file_digest(path: Path | RemotePath) -> str:
    """Return a hash of the content of `path`, or of its remote version tag to avoid a download."""
    try:
        return _compute_digest(path)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror or error}") from None


def _compute_digest(path: Path | RemotePath) -> str:
    if isinstance(path, RemotePath) and (version_tag := path.stat().st_mtime):
        return hashlib.sha256(version_tag.encode()).hexdigest()[:32]
    digest = hashlib.sha256()
    with path.open("rb") as file:  # `hashlib.file_digest` needs more than a remote file's `read`
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()[:32]


def get_local_copy(path: Path) -> Path:
    """Return `path` if it is local, or else a download of the same name, deleted at exit."""
    if is_local(path):
        return path
    copy = Path(_get_download_directory().name, _compute_digest(path), path.name)
    if not copy.exists():
        copy_atomic(path, copy)
    return copy


@cache
def _get_download_directory() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def list_files(directory: Path | RemotePath) -> list[Path]:
    """Return the files below `directory`, at any depth."""
    if isinstance(directory, RemotePath):
        return cast(list[Path], list(directory.iter_files()))
    return [path for path in directory.rglob("*") if path.is_file()]


def list_file_sizes(directory: Path | RemotePath) -> dict[str, int]:
    """Return the size of each file directly in `directory`, by name. It may be missing."""
    sizes: dict[str, int] = {}
    with suppress(FileNotFoundError, NotADirectoryError):
        if isinstance(directory, RemotePath):
            entries = directory.list_entries().items()
            return {name: info["size"] for name, info in entries if info["type"] == "file"}
        for entry in list(os.scandir(directory)):
            with suppress(FileNotFoundError):  # a writer has just renamed it
                sizes |= {entry.name: entry.stat().st_size} if entry.is_file() else {}
    return sizes
