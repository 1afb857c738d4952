"""Sampling the first rows of a corpus, and estimating its size from them."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq

from corpick.io.archives import split_archive_path
from corpick.io.compression import is_compressed, open_decompressor, wrap_read_errors
from corpick.io.discovery import formats
from corpick.io.discovery.files import CorpusFile
from corpick.io.filesystem.paths import parse_path
from corpick.io.reading import read_pairs_strict

type Languages = tuple[str, str]
type BatchReader = Callable[[CorpusFile, Languages], Iterator[pa.RecordBatch]]

_DETECTION_ROWS = 1_000
_PROBE_BYTES = 1 << 22
_MIN_PROBE_LINES = 1_000
"""With fewer lines than this in `_PROBE_BYTES`, as in single-line XML, no size is estimated."""


@dataclass
class CorpusSample:
    pair_count: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    """The two sides of the first `_DETECTION_ROWS` pairs. Monolingual text has only `sources`."""
    last_line: int = 0
    is_complete: bool = True

    @property
    def row_count(self) -> int:
        return self.pair_count + self.rejected.total()


def take_sample(
    file: CorpusFile, languages: Languages, min_rows: int = 1, read: BatchReader = read_pairs_strict
) -> CorpusSample:
    """Read whole batches of `file` until there are `min_rows` rows, or the file ends."""
    sample = CorpusSample()
    for batch in filter(len, read(file, languages)):
        if sample.row_count >= min_rows:
            sample.is_complete = False
            break
        valid_rows = batch.filter(batch["reason"].is_null())
        sample.pair_count += len(valid_rows)
        sample.rejected.update(batch["reason"].drop_null().to_pylist())
        sample.last_line = batch["line"][-1].as_py()
        columns = valid_rows[: _DETECTION_ROWS - len(sample.sources)].to_pydict()
        sample.sources += columns.get("source", columns.get("text"))
        sample.targets += columns.get("target", [])
    return sample


def estimate_pair_count(file: CorpusFile, sample: CorpusSample) -> int | None:
    """Extrapolate from `sample`. None if complete, or `file` is a workbook or archive member."""
    path = file.paths[0]
    if sample.is_complete or split_archive_path(path)[1] or file.get_format().reader == "excel":
        return None
    with wrap_read_errors(path):
        is_parquet = file.get_format() == formats.PARQUET
        line_count = _count_parquet_rows(file) if is_parquet else _estimate_line_count(path)
    scale = line_count / sample.last_line
    return round(sample.pair_count * scale) if scale > 1 else None


def _count_parquet_rows(file: CorpusFile) -> int:
    row_count = 0
    for path in file.list_data_files():
        with path.open("rb") as stream:
            try:
                row_count += pq.read_metadata(stream).num_rows
            except pa.ArrowException as error:
                raise OSError(str(error)) from None
    return row_count


def _estimate_line_count(path: str) -> float:
    with parse_path(path).open("rb") as file:
        stream = open_decompressor(path, file) if is_compressed(path) else file
        line_count, size = stream.read(_PROBE_BYTES).count(b"\n"), parse_path(path).stat().st_size
        return line_count * size / file.tell() if line_count >= _MIN_PROBE_LINES else 0
