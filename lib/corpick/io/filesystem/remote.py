"""A path at a URI that fsspec serves, with the methods of `pathlib.Path` that corpick uses.

fsspec's `exists` and `isdir`, on which universal-pathlib builds, report a failed request as a
missing path, so a pool would seem to have lost files. Here every failure is an `OSError`.
"""

import errno
import os
import posixpath
import re
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import Any

from corpick.errors import InputError
from corpick.io.filesystem import s3

_EXTRA_BY_SCHEME = {"s3": "s3", "s3a": "s3", "hdfs": "hdfs"}
_PASSWORD = re.compile(r"[^/]*:(?!\d*/).*@")
"""A colon in the host that starts no port, and then an @. A password may contain a slash."""
_ERRNO_BY_TYPE: dict[type, int] = {
    FileNotFoundError: errno.ENOENT,
    FileExistsError: errno.EEXIST,
    PermissionError: errno.EACCES,
}
_verified_buckets: set[tuple[str | None, str]] = set()
"""The endpoint and name of each bucket verified by this process to enforce conditional writes."""


@dataclass(frozen=True, order=True)
class RemotePath:
    scheme: str
    host: str
    """The host or the bucket: the text between `://` and the next slash."""
    key: PurePosixPath
    """The path after the host, which starts with a slash."""

    @classmethod
    def from_uri(cls, uri: str) -> RemotePath:
        match = re.fullmatch(r"([a-z][a-z0-9+]*)://([^/]*)/*(.*)", uri, re.DOTALL)
        if not match or "::" in uri or (match[1].startswith("http") and "?" in uri):
            raise InputError(
                f"The path that starts with {uri.partition('://')[0]}:// cannot be used. "
                "Give a local path, or SCHEME://HOST/PATH with no query and no second scheme."
            )
        scheme, host, key = match.groups()
        if _PASSWORD.match(f"{host}/{key}") or (scheme in s3.SCHEMES and "@" in host):
            raise InputError(
                f"The path that starts with {scheme}:// holds a login, which the store's tables "
                "would keep. Remove it, and set it as docs/clusters.md describes."
            )
        return cls(scheme, host, PurePosixPath("/", key))

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}{self.key}".removesuffix("/" if self.host else "")

    def __truediv__(self, name: str | PurePosixPath) -> RemotePath:
        return replace(self, key=self.key / name)

    name = property(lambda self: self.key.name)
    stem = property(lambda self: self.key.stem)
    suffix = property(lambda self: self.key.suffix)
    parent = property(lambda self: replace(self, key=self.key.parent))
    parents = property(lambda self: [replace(self, key=key) for key in self.key.parents])

    def with_name(self, name: str) -> RemotePath:
        return replace(self, key=self.key.with_name(name))

    def resolve(self) -> RemotePath:
        return replace(self, key=PurePosixPath(posixpath.normpath(self.key)))

    def match(self, pattern: str) -> bool:
        return self.key.match(pattern)

    def relative_to(self, directory: RemotePath) -> PurePosixPath:
        return self.key.relative_to(directory.key)

    def exists(self) -> bool:
        return self._get_entry_type() is not None

    def is_dir(self) -> bool:
        return self._get_entry_type() == "directory"

    def is_file(self) -> bool:
        return self._get_entry_type() == "file"

    def stat(self) -> SimpleNamespace:
        """Return `st_size`, and as `st_mtime` a version tag that each write changes, or None."""
        info = self._call_client("info")
        version_tag = info.get("ETag") or info.get("etag")
        if "modification_time" in info:  # HDFS, in milliseconds
            version_tag = f"{info['size']} {info['modification_time']}"
        return SimpleNamespace(st_size=info["size"] or 0, st_mtime=version_tag)

    def list_entries(self) -> dict[str, dict[str, Any]]:
        """Return fsspec's info on each child, by name. A missing directory has no children."""
        try:
            listing = self._call_client("ls", detail=True)
        except FileNotFoundError:
            return {}
        directory = self._get_client()._strip_protocol(str(self)).rstrip("/")
        infos = {info["name"].rstrip("/"): info for info in listing}
        return {path.rpartition("/")[2]: info for path, info in infos.items() if path != directory}

    def iterdir(self) -> Iterator[RemotePath]:
        return (self / name for name in self.list_entries())

    def glob(self, name_pattern: str) -> Iterator[RemotePath]:
        """Yield the children that match `name_pattern`. Unlike `Path.glob`, never recurse."""
        return (child for child in self.iterdir() if fnmatchcase(child.name, name_pattern))

    def iter_files(self) -> Iterator[RemotePath]:
        for name, info in self.list_entries().items():
            yield from (self / name).iter_files() if info["type"] == "directory" else [self / name]

    def open(self, mode: str) -> Any:
        """Open the file in `mode` "rb" or "wb". Writing creates missing directories."""
        return self._call_client("open", mode=mode)

    def read_bytes(self) -> bytes:
        return self._call_client("cat_file")

    def upload_file(self, local_path: str, overwrite: bool) -> None:
        """Upload `local_path` atomically. Unless `overwrite`, an existing file is an error."""
        if not overwrite and self.scheme in s3.SCHEMES:
            self._require_conditional_writes(local_path)
        self._call_client("put_file", local_path, mode="overwrite" if overwrite else "create")

    def unlink(self, missing_ok: bool = False) -> None:
        with suppress(*([FileNotFoundError] if missing_ok else [])):
            self._call_client("rm_file")

    def rmdir(self) -> None:
        if self.scheme not in s3.SCHEMES:  # S3 has no empty directories
            self._call_client("rmdir")

    def _require_conditional_writes(self, local_path: str) -> None:
        """Upload `local_path` twice to a temporary key. The server must reject the second."""
        bucket = s3.resolve_config(self.host).endpoint, self.host
        if bucket in _verified_buckets:
            return
        probe = self.with_name(f".{uuid.uuid4().hex}.draft")
        try:
            for _ in range(2):
                probe._call_client("put_file", local_path, mode="create")
        except FileExistsError:
            _verified_buckets.add(bucket)
        else:
            raise InputError(
                f"The S3 server of {self.parent} ignores conditional writes (If-None-Match: *), so "
                "two runs could write the store at once. Upgrade the server, or put the store on "
                "HDFS or in a local directory."
            )
        finally:
            with suppress(OSError):
                probe.unlink()

    def _get_entry_type(self) -> str | None:
        try:
            return self._call_client("info")["type"]
        except FileNotFoundError:
            return None
        except PermissionError:  # permissions on the prefix `a/` do not apply to the key `a`
            if self.list_entries():
                return "directory"
            raise

    def _call_client(self, method: str, *arguments: str, **options: Any) -> Any:
        """Call `method` of the fsspec client with `arguments`, this path and `options`."""
        try:
            return getattr(self._get_client(), method)(*arguments, str(self), **options)
        except InputError:
            raise
        except Exception as error:  # each client has different exception types
            cause = error.__cause__
            if self.scheme.startswith("http") and cause and getattr(cause, "status", 0) != 404:
                error = ConnectionError(cause)  # fsspec reports every failure as "not found"
            code = _ERRNO_BY_TYPE.get(type(error), errno.EIO)
            message = os.strerror(code) if code == errno.ENOENT else str(error) or repr(error)
            raise OSError(code, message, str(self)) from error

    def _get_client(self) -> Any:
        """Return the client for `scheme` and `host`. fsspec caches one per set of options."""
        try:
            import fsspec

            if self.scheme == "hdfs":
                from corpick.io.filesystem.hdfs import BufferedHdfsFileSystem

                return BufferedHdfsFileSystem(self.host)
            client_class = fsspec.get_filesystem_class(self.scheme)
        except ImportError as error:
            extra = _EXTRA_BY_SCHEME.get(self.scheme)
            hint = f"Install corpick's extra: pip install '.[{extra}]'" if extra else error
            raise InputError(f"{self} needs a library that is not installed. {hint}") from None
        except ValueError:
            raise InputError(f"{self}: fsspec knows no file system {self.scheme}://") from None
        options = client_class._get_kwargs_from_urls(f"{self.scheme}://{self.host}/")
        if self.scheme in s3.SCHEMES:
            options |= s3.resolve_config(self.host).to_s3fs_options()
        return client_class(**options, use_listings_cache=False)  # other processes write too
