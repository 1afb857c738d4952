"""The exact top rows of a ranking, without sorting the whole table in one task."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpick.settings.values import Limit
from corpick.spark.distributed import Rows, map_groups, with_columns

ROWS_PER_RANGE = 200_000
_BINS_PER_UNIT = 256
_BIN_BITS = 20
"""Enough bits for the bin of any float, whose asinh lies within 711 of zero."""


def is_within_limit(rows: pa.Table, limit: Limit) -> NDArray[np.bool_]:
    """Return whether each row's `position` and `words`, as `take_top` adds them, fit `limit`."""
    return (rows["position"].to_numpy() <= limit.pairs) & (rows["words"].to_numpy() <= limit.words)


def take_top(rows: Rows, sort_column: str, limit: Limit, group_column: str | None = None) -> Rows:
    """Return the first rows by (`sort_column`, `pair_id`) that fit `limit`, per `group_column`.

    Each row gets its `position`, from 1, and the cumulative source `words`. The result's tables are
    consecutive sorted ranges. An exact histogram gives the totals before each bin, so ranges are
    sorted independently. Bins are uniform in asinh, so any scores fill a few thousand at most.
    """

    def compute_bins(table: pa.Table) -> NDArray[np.int64]:
        values = table[sort_column].to_numpy().astype(np.float64)
        scaled = np.arcsinh(np.nan_to_num(values, nan=np.finfo(float).max)) * _BINS_PER_UNIT
        groups = table[group_column].to_numpy().astype(np.int64) if group_column else 0
        return np.floor(scaled).astype(np.int64) + 2**_BIN_BITS // 2 + (groups << _BIN_BITS)

    def compute_histogram(table: pa.Table) -> NDArray[np.int64]:
        word_counts = table["source_words"].to_numpy()
        return _sum_by_bin(compute_bins(table), np.ones(len(table)), word_counts)

    histograms = np.concatenate(rows.map_and_collect(compute_histogram), axis=1)
    bins, *totals = _sum_by_bin(*histograms)
    pair_offsets, word_offsets = (_sum_prefixes(total, bins >> _BIN_BITS) for total in totals)
    is_reached = (pair_offsets < limit.pairs) & (word_offsets < limit.words)
    histogram = np.stack([bins, totals[0], pair_offsets, word_offsets])
    bins, pair_counts, pair_offsets, word_offsets = histogram[:, is_reached]
    ranges = (np.cumsum(pair_counts) - pair_counts) // ROWS_PER_RANGE

    def assign_ranges(table: pa.Table) -> NDArray[np.int64]:
        return ranges[np.searchsorted(bins, compute_bins(table))]

    def sort_range(_: int, table: pa.Table) -> pa.Table:
        sort_keys = filter(None, (group_column, sort_column, "pair_id"))
        table = table.sort_by([(name, "ascending") for name in sort_keys])
        indices = np.searchsorted(bins, compute_bins(table))
        lengths = table["source_words"].to_numpy()
        positions = pair_offsets[indices] + _sum_prefixes(np.ones_like(lengths), indices) + 1
        word_totals = word_offsets[indices] + _sum_prefixes(lengths, indices) + lengths
        table = with_columns(table, position=positions, words=word_totals)
        return table.filter(is_within_limit(table, limit))

    candidates = rows.map(lambda table: table.filter(np.isin(compute_bins(table), bins)))
    range_count = int(ranges.max(initial=0)) + 1
    tables = map_groups([candidates], assign_ranges, range_count, sort_range, range_count)
    return Rows(rows.cluster, tables)


def _sum_by_bin(bins: NDArray[Any], *weights: NDArray[Any]) -> NDArray[np.int64]:
    """Return a row of the distinct `bins` in order, and a row of sums for each of `weights`."""
    distinct_bins, indices = np.unique(bins, return_inverse=True)
    sums = (np.bincount(indices, weight, len(distinct_bins)).astype(np.int64) for weight in weights)
    return np.stack([distinct_bins, *sums])


def _sum_prefixes(values: NDArray[Any], groups: NDArray[Any]) -> NDArray[np.int64]:
    """Return the exclusive prefix sums of `values` within each of the sorted `groups`."""
    sums = np.cumsum(values, dtype=np.int64) - values
    return sums - sums[np.searchsorted(groups, groups)]
