"""Two line-aligned files, one with the sentences and one with their translations."""

from collections.abc import Iterator

import pyarrow as pa

from corpick.errors import InputError
from corpick.io.parsing.lines import LineBlock, read_line_blocks
from corpick.io.readers.base import ReadContext
from corpick.io.rows import PAIR_SCHEMA, build_batch, is_blank, pick_first_reason


def read_records(context: ReadContext) -> Iterator[pa.RecordBatch]:
    paths, pair_count = context.file.paths, 0
    sources, targets = (read_line_blocks(path, context.file.encoding) for path in paths)
    source, target = next(sources, None), next(targets, None)
    while source and target:
        size = min(len(source), len(target))
        batch, pair_count = _build_pair_batch(source[:size], target[:size]), pair_count + size
        source = source[size:] or next(sources, None)
        target = target[size:] or next(targets, None)
        if bool(source) == bool(target):
            yield batch
    if source or target:
        source_count = pair_count + len(source or ()) + sum(map(len, sources))
        target_count = pair_count + len(target or ()) + sum(map(len, targets))
        raise InputError(
            f"{paths[0]} has {source_count} lines but {paths[1]} has {target_count}. "
            "Each line must translate the same line of the other file: look for a lost line, a "
            "line break inside a sentence, or empty lines at the end."
        )


def _build_pair_batch(source: LineBlock, target: LineBlock) -> pa.RecordBatch:
    reasons = pick_first_reason(
        too_long=source.too_long | target.too_long,
        undecodable=source.undecodable | target.undecodable,
        empty_side=is_blank(source.text) | is_blank(target.text),
    )
    return build_batch(PAIR_SCHEMA, source.line_numbers, source.text, target.text, reasons)
