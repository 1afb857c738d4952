"""Stage `batch`: grouping the offers that passed screening into batches, in trial order.

A pair keeps its batch through refreshes while the batch's verdict is valid. Other pairs are pending
until there are enough for a batch. A first run or a new round of offers batches them immediately.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool.limits import get_selection_budget
from corpick.selection import batching
from corpick.selection.batching import RankRange, RoundRobin, compute_range_ends
from corpick.selection.trials import count_valid_trials
from corpick.settings.values import Limit
from corpick.spark.distributed import Rows, split_by_key, with_columns
from corpick.spark.sampling import anti_join, left_join, map_shards
from corpick.spark.top_k import is_within_limit, take_top
from corpick.store.stage_results import ALWAYS_BATCH, BatchResult, OfferResult, StoredBatch

MAX_RANGES = 200
MAX_LOST_FRACTION = 0.01
"""Once the batches have lost this fraction of their pairs, pending ones are batched immediately."""
_UNBATCHED = -1
"""The `batch` of a pair that is in no batch. It is never stored."""
_RANGE_KEYS = ["turn", "within_budget"]
_OFFER_COLUMNS = ["pair_id", "corpus", "source_words", "score", "always"]
_AGGREGATES = {"pairs": "sum", "words": "sum", "lowest_score": "min", "highest_score": "max"}
"""How to combine each column of totals. Each is also a field of `StoredBatch`."""
type _NewNumbers = dict[tuple[int, bool], int]
"""The number of the new batch for each range, by its `_RANGE_KEYS`."""


def run_stage(context: Context) -> BatchResult:
    previous, offers = context.get_previous_result(BatchResult), context.get_result(OfferResult)
    history, turns = previous or BatchResult([], {}, ALWAYS_BATCH), _build_round_robin(context)
    rows = _sort_passed_offers(context, turns, history.batches).cache()
    totals = rows.map(_compute_totals).collect()
    sizes = _count_pairs_by(totals, "batch")
    # The remainder of an invalid batch would be small and in no useful order, so it is rebatched.
    first_sizes = [(batch.number, batch.first_pairs) for batch in history.batches]
    reused = history.batches[: count_valid_trials(first_sizes, sizes)]
    kept_count = sum(sizes.get(batch.number, 0) for batch in reused if batch.number != ALWAYS_BATCH)
    earlier_count = sum(batch.pairs for batch in history.batches if batch.number != ALWAYS_BATCH)
    lost_count = history.lost + earlier_count - kept_count
    min_size = context.settings.batch.minimum.to_limit(offers.pool_pairs)
    if previous is None or lost_count > MAX_LOST_FRACTION * kept_count:
        min_size = Limit(0, 0)
    # A new round screens with new statistics, so a few pairs of earlier turns may newly pass.
    # `min_size` merges them into a batch of the round, so that they need no separate trials.
    is_new_round = history.rounds < offers.rounds

    always = StoredBatch(ALWAYS_BATCH, "always", turns.get_weight(0), 0, 0, 0, 0, False, False)
    batches, number = {batch.number: batch for batch in [always, *reused]}, history.last_number
    unbatched = totals.filter(~np.isin(totals["batch"], list(batches)))
    by_range = _group_totals(unbatched, *_RANGE_KEYS).select([*_RANGE_KEYS, "pairs", "words"])
    ranges = [RankRange(*row.values()) for row in by_range.to_pylist()]
    new_numbers: _NewNumbers = {}
    for group in batching.group_ranges(ranges, min_size, allow_pending=not is_new_round):
        number, largest = number + 1, max(group, key=lambda member: member.pair_count)
        new_numbers |= {(member.turn, member.within_budget): number for member in group}
        is_late = largest.within_budget and any(batch.number != ALWAYS_BATCH for batch in reused)
        batches[number] = replace(
            always,
            number=number,
            ranking=turns.get_ranking(largest.turn),
            weight=turns.get_weight(largest.turn),
            late=is_late and not (is_new_round and batching.is_size_reached(min_size, group)),
            reserve=not largest.within_budget,
            first_pairs=sum(member.pair_count for member in group),
        )

    assign_batches = partial(_assign_batches, list(batches), new_numbers)
    totals, is_pending = assign_batches(totals), pc.field("batch") == _UNBATCHED
    pending = _count_pairs_by(totals.filter(is_pending), "corpus")
    totals = totals.filter(~is_pending)
    _write_batches(context, rows.map(assign_batches), batches, totals)
    by_batch = _group_totals(totals, "batch").to_pylist()
    new_batches = [replace(batches[row.pop("batch")], **row) for row in by_batch]
    return BatchResult(new_batches, pending, number, offers.rounds, lost_count if pending else 0)


def _build_round_robin(context: Context) -> RoundRobin:
    """Cut each ranking into `batch.count` ranges for the first round, and one per later round."""
    settings, round_ends = context.settings.batch, context.get_result(OfferResult).round_ends
    range_ends: dict[str, list[int]] = {}
    for ranking in settings.rankings:
        size, *tail = round_ends[ranking]
        range_ends[ranking] = compute_range_ends(size, settings.count, settings.growth) + tail
    if "score" in range_ends and not isinstance(settings.range, str):
        range_ends["score"] = _compute_fixed_range_ends(context, settings.range)
    offer_counts = {ranking: ends[-1] for ranking, ends in round_ends.items()}
    return RoundRobin(range_ends, offer_counts, settings.weights)


def _compute_fixed_range_ends(context: Context, width: float) -> list[int]:
    """Return the last position of each non-empty score range ((k - 1) * width, k * width]."""

    def aggregate_ends(rows: pa.Table) -> pa.Table:
        ends = rows.group_by("range").aggregate([("end", "max")]).rename_columns({"end_max": "end"})
        return ends.sort_by("end")[: MAX_RANGES + 1]

    def bin_scores(offers: pa.Table) -> pa.Table:
        offers = offers.drop_null()
        ranges = pc.add(pc.ceil(pc.divide(offers["score"], width)), 0.0)  # turns -0.0 into 0.0
        return aggregate_ends(pa.table({"range": ranges, "end": offers["score_position"]}))

    offers = context.open_tables("offers").scan_columns("score", "score_position")
    ends = aggregate_ends(offers.map(bin_scores).collect())["end"].to_pylist()
    if len(ends) > MAX_RANGES:
        context.add_warning(
            f"batch.range = {width:g} makes more than {MAX_RANGES} batches, so only the best "
            f'{ends[MAX_RANGES - 1]:,} pairs are tried. Widen it, or set it to "auto".'
        )
    return ends[:MAX_RANGES]


def _sort_passed_offers(context: Context, turns: RoundRobin, batches: list[StoredBatch]) -> Rows:
    """Return the offers that passed screening by `priority`, each with any `batch` it keeps."""
    budget = get_selection_budget(context)
    reserve_ids = [batch.number for batch in batches if batch.reserve]

    def filter_passed_pairs(offers: pa.Table, screened: pa.Table, batched: pa.Table) -> pa.Table:
        rows = left_join(anti_join(offers, screened), batched)
        priorities = turns.compute_priorities(rows)
        return with_columns(rows, priority=priorities).filter(~np.isnan(priorities))

    def add_group_keys(rows: pa.Table) -> pa.Table:
        """Add the group keys to `rows`. Rebatch reserve pairs that now fit the budget."""
        within_budget = is_within_limit(rows, budget)
        ids = rows["batch"].fill_null(_UNBATCHED).to_numpy()
        is_reset = (ids == ALWAYS_BATCH) | (np.isin(ids, reserve_ids) & within_budget)
        batch = np.where(rows["always"], ALWAYS_BATCH, np.where(is_reset, _UNBATCHED, ids))
        turn = np.floor(rows["priority"].to_numpy()).astype(np.int64)
        table = np.repeat(rows["position"][:1].to_numpy(), len(rows))  # identifies the sorted range
        return with_columns(rows, batch=batch, turn=turn, within_budget=within_budget, table=table)

    columns = *_OFFER_COLUMNS, "coverage_position", "score_position"
    offers = context.open_tables("offers").scan_columns(*columns)
    screened = context.open_tables("screened").scan_columns("pair_id")
    batched = context.open_tables("batches").scan_columns("pair_id", "batch")
    passed = map_shards(filter_passed_pairs, offers, screened, batched).cache()
    return take_top(passed, "priority", Limit()).map(add_group_keys)


def _compute_totals(rows: pa.Table) -> pa.Table:
    """Reduce `rows` to the few totals from which the driver plans the batches."""
    rows = with_columns(rows, pairs=np.ones(len(rows), np.int64), words=rows["source_words"])
    rows = with_columns(rows, lowest_score=rows["score"], highest_score=rows["score"])
    return _group_totals(rows, "table", "batch", *_RANGE_KEYS, "corpus")


def _group_totals(totals: pa.Table, *keys: str) -> pa.Table:
    """Combine the rows of `totals` that have the same `keys`, and sort by `keys`."""
    groups = totals.group_by(keys, use_threads=False).aggregate(list(_AGGREGATES.items()))
    groups = groups.rename_columns({"_".join(item): item[0] for item in _AGGREGATES.items()})
    return groups.sort_by([(key, "ascending") for key in keys])


def _count_pairs_by(totals: pa.Table, key: str) -> dict[Any, int]:
    return {row[key]: row["pairs"] for row in _group_totals(totals, key).to_pylist()}


def _assign_batches(valid_numbers: list[int], new_numbers: _NewNumbers, rows: pa.Table) -> pa.Table:
    """Give the `rows` that are in no valid batch the new `batch` of their range, if it has one."""
    ids = np.where(np.isin(rows["batch"], valid_numbers), rows["batch"], _UNBATCHED)
    turns, within_budget = rows["turn"].to_numpy(), rows["within_budget"].to_numpy()
    for (turn, in_budget), number in new_numbers.items():
        ids[(ids == _UNBATCHED) & (turns == turn) & (within_budget == in_budget)] = number
    return with_columns(rows, batch=ids)


def _write_batches(
    context: Context, rows: Rows, batches: dict[int, StoredBatch], totals: pa.Table
) -> None:
    """Write the batched `rows`, whose positions go by batch and then by priority."""
    starts, position = {}, 1
    for total in _group_totals(totals, "batch", "table").to_pylist():
        starts[total["batch"], total["table"]], position = position, position + total["pairs"]

    def add_batch_columns(number: int, table: pa.Table) -> pa.Table:
        positions = starts[number, table["table"][0].as_py()] + np.arange(len(table))
        rankings = pa.repeat(batches[number].ranking, len(table))
        weights = pa.repeat(batches[number].weight, len(table))
        return with_columns(table, position=positions, ranking=rankings, weight=weights)

    def group_by_batch(table: pa.Table) -> pa.Table:
        groups = split_by_key(table, table["batch"].to_numpy())
        tables = [add_batch_columns(key, group) for key, group in groups if key != _UNBATCHED]
        return pa.concat_tables(tables) if tables else table[:0]

    context.write_table("batches", rows.map(group_by_batch))
