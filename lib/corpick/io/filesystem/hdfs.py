"""HDFS through hdfs-native, which needs no JVM and is the client that delta-rs has built in."""

import io
import re
import shutil
import uuid
from pathlib import Path
from typing import Any

from fsspec.spec import AbstractBufferedFile
from hdfs_native import WriteOptions
from hdfs_native.fsspec import HdfsFileSystem


class BufferedHdfsFileSystem(HdfsFileSystem):  # type: ignore[misc]
    """Adds the buffered reads and atomic uploads that fsspec's object stores have."""

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        """Strip scheme and host from `path`. A URL parser would truncate at `#`, `?` or `;`."""
        return re.sub(r"^hdfs://[^/]*", "", path) or "/"

    def open(self, path: str, mode: str) -> Any:
        """Open `path` in `mode`, with a buffer and `readinto`, which hdfs-native lacks."""
        if mode == "rb":
            return AbstractBufferedFile(self, path)
        writer = self.client.create(self._strip_protocol(path), WriteOptions(overwrite=True))
        return _HdfsWriter(writer)

    def cat_file(self, path: str, start: int = 0, end: int | None = None) -> bytes:
        reader = self.client.read(self._strip_protocol(path))
        end = len(reader) if end is None else min(end, len(reader))
        return reader.read_range(start, end - start) if end > start else b""

    def put_file(self, local_path: str, path: str, mode: str = "overwrite") -> None:
        """Upload `local_path` atomically. With `mode="create"`, fail if `path` exists."""
        directory, _, name = path.rpartition("/")
        temp_path = f"{directory}/.{name[:50]}.{uuid.uuid4().hex}.draft"
        try:
            with Path(local_path).open("rb") as source, self.open(temp_path, "wb") as file:
                shutil.copyfileobj(source, file, 4 << 20)
            self.mv(temp_path, path, overwrite=mode == "overwrite")
        except Exception:
            self.rm(temp_path)
            raise


class _HdfsWriter(io.RawIOBase):
    """Converts data to `bytes`, as hdfs-native's writer fails on Arrow's signed buffers."""

    def __init__(self, file: Any) -> None:
        self._file, self._position = file, 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        byte_count = self._file.write(bytes(data))
        self._position += byte_count
        return byte_count

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._file.close()
