"""Samples, shards and joins by `pair_id`, which do not depend on partitions or file order."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpick.spark.distributed import Rows, map_groups, with_columns
from corpick.text.hashing import parse_id_digits


def compute_id_bound(fraction: float) -> str:
    """Return the string that this `fraction` of all ids sort before."""
    return f"{int(fraction * 16**12):012x}" if fraction < 1 else "g"


def sample_by_id(rows: Rows, fraction: float) -> Rows:
    """Return about `fraction` of `rows`: those with the smallest ids."""
    bound = compute_id_bound(fraction)
    return rows.map(lambda table: table.filter(pc.less(table["pair_id"], bound)))


def assign_shards(rows: pa.Table, shard_count: int) -> NDArray[Any]:
    """Return each row's shard index, from digits of its id that `sample_by_id` does not use."""
    return parse_id_digits(rows["pair_id"], 12, 20) % shard_count


def map_shards(function: Callable[..., pa.Table], *inputs: Rows, shard_count: int = 0) -> Rows:
    """Shuffle `inputs` by `pair_id`, and call `function` on each shard with a table per input."""
    shard_count = shard_count or max(rows.partition_count for rows in inputs)
    partitioner = partial(assign_shards, shard_count=shard_count)
    results = map_groups(inputs, partitioner, shard_count, lambda _, *tables: function(*tables))
    return Rows(inputs[0].cluster, results)


def is_in(rows: pa.Table, other_rows: pa.Table) -> pa.ChunkedArray:
    """Return whether each `pair_id` of `rows` occurs in `other_rows`."""
    return pc.is_in(rows["pair_id"], other_rows["pair_id"].combine_chunks())


def anti_join(rows: pa.Table, other_rows: pa.Table) -> pa.Table:
    """Return the `rows` whose `pair_id` does not occur in `other_rows`."""
    return rows.filter(pc.invert(is_in(rows, other_rows)))


def left_join(rows: pa.Table, other_rows: pa.Table) -> pa.Table:
    """Return `rows`, in order, with the other columns of the same `pair_id` in `other_rows`."""
    indices = pc.index_in(rows["pair_id"], other_rows["pair_id"].combine_chunks())
    names = (name for name in other_rows.column_names if name not in rows.column_names)
    return with_columns(rows, **{name: other_rows[name].take(indices) for name in names})


def inner_join(rows: pa.Table, other_rows: pa.Table) -> pa.Table:
    """Return the `left_join` of the `rows` whose `pair_id` occurs in `other_rows`."""
    return left_join(rows.filter(is_in(rows, other_rows)), other_rows)


def mark_duplicates(values: pa.ChunkedArray) -> NDArray[np.bool_]:
    """Return whether each of `values` equals an earlier one."""
    codes = values.combine_chunks().dictionary_encode().indices.to_numpy()  # by first occurrence
    return np.diff(np.maximum.accumulate(codes), prepend=-1) == 0
