"""Detects missing, truncated and altered files in a store.

Opening a model imports this module and must be fast, so it imports no table library.
"""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from corpick.errors import CorpickError, InputError
from corpick.io.filesystem.paths import get_local_copy, is_local, list_file_sizes

CHECKSUMS_FILE = "checksums.json"
"""In a cached model's directory: the checksum of each file, by name."""
MISSING = "is missing"
ALTERED = "does not hold what was written to it"
MALFORMED = "is cut off or garbled"
_BLOCK_BYTES = 4 << 20
_BITS_TO_WHITESPACE = str.maketrans("01", " \t")


class Checksum(NamedTuple):
    size: int
    crc32: str | None = None
    """In hexadecimal. None if only the size was recorded."""


type ExpectedFiles = Mapping[Path, Checksum | None]
"""Files that must exist, each with its checksum if one was recorded."""


class IntegrityFailure(NamedTuple):
    path: Path
    reason: str

    def __str__(self) -> str:
        return f"{self.path} {self.reason}"


class IntegrityError(InputError):
    """A file of the store is missing, truncated or altered."""


def require_intact(failures: Sequence[IntegrityFailure]) -> None:
    """Raise an IntegrityError that names the first of `failures`, if there is any."""
    if not failures:
        return
    failure, *tail = failures
    suffix = f", and {len(tail):,} more of its files are damaged" if tail else ""
    hint = "delete it and " if failure.reason == ALTERED and not is_local(failure.path) else ""
    raise IntegrityError(
        f"The store is damaged: {failure}{suffix}. Restore it from a backup, or {hint}run `corpick "
        "run`, which repairs the latest result. `corpick status --verify` lists all damage."
    ) from None


def compute_crc32(blocks: Iterable[Any]) -> str:
    crc = 0
    for block in blocks:
        crc = zlib.crc32(block, crc)
    return f"{crc:08x}"


def compute_checksum(path: Path) -> Checksum:
    """Return the checksum of `path`. A local file is read once per process, unless it changes."""
    if not is_local(path):
        return _read_checksum.__wrapped__(path)
    file_stat = path.stat()
    return _read_checksum(path, file_stat.st_ino, file_stat.st_size, file_stat.st_ctime_ns)


@lru_cache(maxsize=1 << 16)
def _read_checksum(path: Path, *cache_key: int) -> Checksum:
    with path.open("rb") as file:
        crc32 = compute_crc32(iter(lambda: file.read(_BLOCK_BYTES), b""))
        return Checksum(file.tell(), crc32)


def verify_files(files: ExpectedFiles, read_contents: bool = False) -> list[IntegrityFailure]:
    """Return the `files` that differ in size or CRC-32. Remote CRCs need `read_contents`."""
    list_sizes = cache(list_file_sizes)

    def find_failure_reason(path: Path, expected: Checksum | None) -> str | None:
        if (size := list_sizes(path.parent).get(path.name)) is None:
            return MISSING
        if expected and size != expected.size:
            change = "is cut off" if size < expected.size else "has grown"
            return f"{change} ({size:,} bytes instead of {expected.size:,})"
        if expected and expected.crc32 and (read_contents or is_local(path)):
            with suppress(FileNotFoundError):
                return None if compute_checksum(path) == expected else ALTERED
            return MISSING
        return None

    reasons = {path: find_failure_reason(path, expected) for path, expected in files.items()}
    return [IntegrityFailure(path, reason) for path, reason in reasons.items() if reason]


def verify_directory(directory: Path) -> list[IntegrityFailure]:
    """Return the failures among the files that the `CHECKSUMS_FILE` in `directory` lists."""
    if (listing := try_read_json(directory / CHECKSUMS_FILE)) is None:
        return [IntegrityFailure(directory / CHECKSUMS_FILE, "is cut off")]
    files = {directory / name: Checksum(*fields) for name, fields in listing.items()}
    return verify_files(files, read_contents=True)


def get_verified_copy(path: Path, expected: Checksum | None) -> Path:
    """Return a local copy of `path`. Raises IntegrityError unless it matches `expected`."""
    require_intact(verify_files({path: expected}))
    copy = get_local_copy(path)
    require_intact([failure._replace(path=path) for failure in verify_files({copy: expected})])
    return copy


@contextmanager
def diagnose_corruption(root: Path) -> Iterator[None]:
    """Convert a decode error in the block to an IntegrityError, if the store `root` is damaged.

    A file may have no checksum, and DuckDB replaces an IntegrityError by an error of its own.
    """
    try:
        yield
    except Exception as error:
        if _is_possible_decode_error(error):
            from corpick.store.maintenance.inspection import verify_store

            with suppress(OSError):
                require_intact(verify_store(root, read_contents=True).latest)
        raise


def _is_possible_decode_error(error: BaseException | None) -> bool:
    """Whether `error` is neither corpick's nor a system error. Arrow's OSError has no `errno`."""
    if isinstance(error, CorpickError):
        return isinstance(error, InputError) and _is_possible_decode_error(error.__cause__)
    return error is not None and getattr(error, "errno", None) is None


def dump_json(value: object) -> str:
    """Return `value` as JSON, plus a line that encodes its CRC-32 as one space or tab per bit.

    JSON parsers ignore trailing whitespace, so the checksum does not change the store's format.
    """
    text = json.dumps(value)
    return f"{text}\n{_encode_crc32(text.encode())}"


def parse_json(data: bytes) -> Any:
    """Parse `data`. Raises ValueError for invalid JSON or a `dump_json` checksum mismatch."""
    text, separator, trailer = data.rpartition(b"\n")
    if separator and trailer.isspace() and trailer.decode() != _encode_crc32(text):
        raise ValueError("the JSON does not match its checksum")
    return json.loads(data)


def try_read_json(path: Path) -> Any:
    """Return the parsed content of `path`, or None if the file is missing or damaged."""
    with suppress(FileNotFoundError, NotADirectoryError, ValueError):
        return parse_json(path.read_bytes())
    return None


def _encode_crc32(data: bytes) -> str:
    return f"{zlib.crc32(data):032b}".translate(_BITS_TO_WHITESPACE)
