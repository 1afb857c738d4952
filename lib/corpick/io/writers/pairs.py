"""Writing pairs to a file in one format."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from corpick.errors import InputError
from corpick.io.compression import open_output, split_compression_suffix
from corpick.io.writers import json_lines, tmx
from corpick.io.writers.base import OutputStreams, RecordBatches, WriterOptions

_TAB_OR_BREAK = r"\r\n|[\t-\r\x1c-\x1e\x{85}\x{2028}\x{2029}]"


def get_output_paths(format_name: str, path: Path, languages: tuple[str, str]) -> list[Path]:
    """Return the files of the output `path`. For `moses`, `a.gz` is `a.en.gz` and `a.de.gz`."""
    stem, suffix = split_compression_suffix(path.name)
    if suffix and format_name == "parquet":
        raise InputError(f"{path}: Parquet is compressed inside. Remove {suffix} from the name.")
    if format_name != "moses":
        return [path]
    if languages[0].lower() == languages[1].lower():
        raise InputError(f"Both sides would be named {path}.{languages[0]}. Use another format.")
    return [path.with_name(f"{stem}.{language}{suffix}") for language in languages]


def write_pairs(
    batches: RecordBatches, format_name: str, paths: list[Path], options: WriterOptions
) -> str | None:
    """Write `batches` to `paths`. Return a warning if the format could not represent some text."""
    with ExitStack() as stack:
        files = [stack.enter_context(open_output(path)) for path in paths]
        return WRITERS[format_name](batches, files, options)


def encode_tsv_lines(*columns: pa.Array) -> bytes:
    """Encode `columns` as one line per row. Tabs and line breaks in a cell become spaces."""
    cells = (pc.replace_substring_regex(column, _TAB_OR_BREAK, " ") for column in columns)
    return "\n".join([*pc.binary_join_element_wise(*cells, "\t").to_pylist(), ""]).encode()


def _write_tsv(batches: RecordBatches, files: OutputStreams, _: WriterOptions) -> None:
    files[0].writelines(encode_tsv_lines(batch["source"], batch["target"]) for batch in batches)


def _write_moses(batches: RecordBatches, files: OutputStreams, _: WriterOptions) -> None:
    for batch in batches:
        for file, side in zip(files, ("source", "target"), strict=True):
            file.write(encode_tsv_lines(batch[side]))


def _write_parquet(batches: RecordBatches, files: OutputStreams, options: WriterOptions) -> None:
    with pq.ParquetWriter(files[0], options.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


WRITERS: dict[str, Callable[[RecordBatches, OutputStreams, WriterOptions], str | None]] = {
    "tsv": _write_tsv,
    "moses": _write_moses,
    "jsonl": json_lines.write_jsonl,
    "tmx": tmx.write_tmx,
    "parquet": _write_parquet,
    "chat": json_lines.write_chat,
    "huggingface": json_lines.write_huggingface,
}
