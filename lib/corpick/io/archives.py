"""The members of a zip or a tar, as streams. Nothing in an archive is written to disk."""

import io
import posixpath
import re
import tarfile
import zipfile
from collections.abc import Callable
from functools import lru_cache
from typing import IO, Any

from corpick.errors import InputError
from corpick.io import compression
from corpick.io.filesystem.paths import parse_path

MAX_CACHED_TAR_BYTES = 64_000_000
"""A compressed tar can be read only from its start. Up to this size it is decompressed once, into
memory, and not again for each member."""
ARCHIVE_EXTENSION = re.compile(
    r"\.(?:zip|tar(?:\.(?:gz|bz2|xz|zstd?))?|tgz|tbz2?|txz|tzst)(?=/|$)", re.IGNORECASE
)
_ZIP_ENCRYPTED_FLAG = 1


def split_archive_path(path: str) -> tuple[str, str | None]:
    """Split `path` such as `a.zip/a.tsv` into archive and member, or return `(path, None)`."""
    for match in ARCHIVE_EXTENSION.finditer(path):
        if match.end() < len(path) and parse_path(archive := path[: match.end()]).is_file():
            return archive, path[match.end() + 1 :]
    return path, None


def is_archive(name: str) -> bool:
    return any(match.end() == len(name) for match in ARCHIVE_EXTENSION.finditer(name))


def list_members(path: str) -> list[str]:
    """Return the names of the files in the archive at `path`."""
    if not path.lower().endswith(".zip"):
        return list(_index_tar(path, _get_size_and_mtime(path))[0])
    with parse_path(path).open("rb") as file, zipfile.ZipFile(file) as archive:
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
    _require_unique_names(path, names)
    return names


def open_member(path: str, name: str, file: IO[bytes]) -> tuple[Any, Callable[[], int]]:
    """Return a stream of the member `name` of `file`, and a getter of the compressed bytes read."""
    if path.lower().endswith(".zip"):
        archive = zipfile.ZipFile(file)
        entry = archive.getinfo(name)
        if entry.flag_bits & _ZIP_ENCRYPTED_FLAG:
            raise InputError(f"{path}/{name} needs a password. Unpack the zip, and name its files.")
        return archive.open(entry), lambda: file.tell() - entry.header_offset
    version = _get_size_and_mtime(path)
    members, tar_size = _index_tar(path, version)
    if not compression.is_compressed(path):
        return _open_tar(path, file).extractfile(members[name]), lambda: members[name].size
    if tar_size > MAX_CACHED_TAR_BYTES:
        return _open_tar(path, file).extractfile(members[name]), file.tell
    tar = tarfile.TarFile(fileobj=io.BytesIO(_decompress_tar(path, version)))
    return tar.extractfile(members[name]), lambda: version[0]


def _get_size_and_mtime(path: str) -> tuple[int, float]:
    """Return the size and mtime of `path`: the `version` in this module's cache keys."""
    status = parse_path(path).stat()
    return status.st_size, status.st_mtime


def _require_unique_names(path: str, names: list[str]) -> None:
    if len(set(names)) < len(names):
        raise InputError(f"{path} has duplicate member names. Create the archive again.")


def _open_tar(path: str, file: Any) -> tarfile.TarFile:
    """Open `file` as a tar, with the expansion limit that tarfile's own decompression lacks."""
    if not compression.is_compressed(path):
        return tarfile.TarFile(fileobj=file)
    stream = compression.open_decompressor(path, file)
    reader: Any = compression.ExpansionLimitedReader(path, stream, file.tell)
    return tarfile.open(fileobj=reader, mode="r|", bufsize=1 << 16)


@lru_cache(1)
def _decompress_tar(path: str, version: tuple[int, float]) -> bytes:
    with parse_path(path).open("rb") as file:
        return compression.open_decompressor(path, file).read(MAX_CACHED_TAR_BYTES)


@lru_cache(64)
def _index_tar(path: str, version: tuple[int, float]) -> tuple[dict[str, tarfile.TarInfo], int]:
    """Return the regular file for each member name of the tar `path`, and its decompressed size."""
    with compression.wrap_read_errors(path), parse_path(path).open("rb") as file:
        tar = _open_tar(path, file)
        entries, stream = [entry for entry in tar if not entry.isdir()], tar.fileobj
        # tarfile stops at a missing or corrupt header. A valid tar ends in two blocks of zeros.
        blocks = iter(lambda: stream.read(1 << 20), b"")
        if {byte for block in blocks for byte in set(block)} != {0}:
            raise EOFError("it has no end-of-archive marker")
        size = stream.tell()
    names = [_normalise_name(entry.name) for entry in entries]
    _require_unique_names(path, names)
    members = dict(zip(names, entries, strict=True))
    return {name: _resolve_link(path, name, members) for name in names}, size


def _normalise_name(name: str) -> str:
    return posixpath.normpath(f"/{name}").lstrip("/")  # as tar does, without leading / or ..


def _resolve_link(path: str, name: str, members: dict[str, tarfile.TarInfo]) -> tarfile.TarInfo:
    entry = members[name]
    if entry.issym() or entry.islnk():
        directory = posixpath.dirname(name) if entry.issym() else ""
        entry = members.get(_normalise_name(posixpath.join(directory, entry.linkname)), entry)
    if not entry.isreg() or entry.issparse():
        raise InputError(
            f"{path}/{name} is neither a plain file nor a link to one in the archive. "
            "Unpack the archive, and name its files."
        )
    return entry
