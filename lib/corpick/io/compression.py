"""The compression codecs, the limit on decompression, and messages for corrupt files."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from corpick.errors import InputError

MAX_EXPANSION = 500
EXPANSION_CHECK_MIN_BYTES = 32_000_000
"""Above this size, a file may decompress to at most `MAX_EXPANSION` times its compressed size."""
_CORRUPTION_ERRORS = (
    *(lzma.LZMAError, zstd.ZstdError, zlib.error),
    *(zipfile.BadZipFile, tarfile.TarError, NotImplementedError),
)


_COMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.GzipFile, compresslevel=6, mtime=0),  # no timestamp: output is reproducible
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
    ".zstd": zstd.open,
}
DECOMPRESSORS = _COMPRESSORS | {
    ".gz": partial(pa.CompressedInputStream, compression="gzip"),
    ".bz2": partial(pa.CompressedInputStream, compression="bz2"),
}
_TAR_SUFFIXES = {".tgz": ".gz", ".tbz": ".bz2", ".tbz2": ".bz2", ".txz": ".xz", ".tzst": ".zst"}
DECOMPRESSORS |= {suffix: DECOMPRESSORS[codec] for suffix, codec in _TAR_SUFFIXES.items()}


def split_compression_suffix(name: str) -> tuple[str, str]:
    """Split `name` such as `a.tsv.gz` into `a.tsv` and `.gz`. The suffix is "" if not a codec's."""
    stem, dot, suffix = name.rpartition(".")
    return (stem, dot + suffix) if stem and dot + suffix.lower() in _COMPRESSORS else (name, "")


def is_compressed(path: str) -> bool:
    return PurePath(path).suffix.lower() in DECOMPRESSORS


def open_decompressor(path: str, stream: IO[bytes]) -> Any:
    return DECOMPRESSORS[PurePath(path).suffix.lower()](stream)


def open_output(path: Path) -> IO[bytes]:
    """Open `path` for writing, through the codec that its suffix names, if any."""
    open_compressed = _COMPRESSORS.get(path.suffix.lower())
    return open_compressed(path, "wb") if open_compressed else path.open("wb")


def check_expansion(path: str, compressed_size: int, decompressed_size: int) -> None:
    if decompressed_size > max(EXPANSION_CHECK_MIN_BYTES, MAX_EXPANSION * compressed_size):
        raise InputError(
            f"{path} expands to over {MAX_EXPANSION} times its size, which is the limit. "
            "If it is a valid corpus, save it without compression."
        )


@contextmanager
def wrap_read_errors(path: str) -> Iterator[None]:
    """Convert an error in opening or decompressing `path` to an `InputError`."""
    try:
        yield
    except (OSError, EOFError, *_CORRUPTION_ERRORS) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None
        raise InputError(
            f"{path} is cut off, damaged, or not what its extension says ({error}). "
            "Download or save it again."
        ) from None


class ExpansionLimitedReader(io.RawIOBase):
    """Applies `check_expansion` to the bytes read from `stream` so far."""

    def __init__(self, path: str, stream: Any, get_compressed_size: Callable[[], int]) -> None:
        self._path, self._stream, self._get_compressed_size = path, stream, get_compressed_size
        self._decompressed_size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        byte_count = self._stream.readinto(buffer)
        self._decompressed_size += byte_count
        check_expansion(self._path, self._get_compressed_size(), self._decompressed_size)
        return byte_count
