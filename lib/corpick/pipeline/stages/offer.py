"""Stage `offer`: the top pairs of each ranking. Later stages work on these, not on the pool."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool import limits as pool_limits
from corpick.settings.schema import MAX_WORDS
from corpick.settings.values import Limit
from corpick.spark.distributed import Rows, split_by_key, with_columns
from corpick.spark.sampling import inner_join, left_join, map_shards
from corpick.spark.stored_rows import get_part_indices
from corpick.spark.top_k import is_within_limit, take_top
from corpick.store.delta.parts import Part, PartWriter
from corpick.store.delta.schemas import get_schema
from corpick.store.stage_results import IngestResult, OfferResult

FIRST_ROUND = 1
_RANKINGS = ("coverage", "score")
_MARK_SCHEMA = pa.schema({"address": "int64", "score_position": "int64", "score_words": "int64"})
"""A pair that the score ranking offers or, with no position, one that `select.always` takes."""
_COVERAGE_RENAMES = {"position": "coverage_position", "words": "coverage_words"}


def run_stage(context: Context) -> OfferResult:
    """Take the offers from the current pool, in as many rounds as the trials have requested."""
    settings, pool_size = context.settings, context.get_result(IngestResult).kept
    previous, coverage = context.get_previous_result(OfferResult), context.list_parts("coverage")
    budget = pool_limits.compute_budget(settings.select.budget, pool_size)
    budget = Limit(max(budget.pairs, 1), budget.words)  # each round doubles it, so it cannot be 0
    limits = [budget.scale_by(2**index) for index in range(previous.rounds if previous else 1)]
    marks, uses_scores = [], "score" in settings.batch.rankings
    if uses_scores:
        top_rows = take_top(pool_limits.scan_eligible_pairs(context, "score"), "score", limits[-1])
        top_rows = top_rows.select("address", "position", "words")
        marks.append(top_rows.map(lambda rows: rows.rename_columns(_MARK_SCHEMA.names)))
    if settings.select.always:
        marks.append(_mark_always_pairs(context, pool_size))
    marked = Rows.union(*marks or [context.cluster.parallelise_table(_MARK_SCHEMA.empty_table())])
    write = partial(_write_offers, context.create_writer("offers"), coverage, limits)
    stored = context.open_tables("pairs", "scores")
    columns = "address", "score", *get_schema("pairs").names
    results = stored.join_by_partition(marked, get_part_indices, columns, write).collect()
    context.commit_table("offers", (part for parts, _ in results for part in parts))

    totals = {key: np.sum([sums[key] for _, sums in results], axis=0) for key in results[0][1]}
    round_ends = {name: totals[name].cumsum().tolist() for name in _RANKINGS}
    next_size = round_ends["score"][-1] + 1, int(totals["score_words"].sum()) + MAX_WORDS
    has_more_scores = uses_scores and not limits[-1].can_fit(*next_size)
    has_more_coverage = round_ends["coverage"][-1] < sum(part.row_count for part in coverage)
    return OfferResult(
        pairs=(pair_count := int(totals["pairs"].sum())),
        always=int(totals["always"].sum()),
        pool_pairs=pool_size,
        rounds=len(limits),
        extents=list(zip(totals["pairs"].tolist(), totals["word_pairs"].tolist(), strict=True)),
        round_ends=round_ends,
        exhausted=pair_count == pool_size or not (has_more_coverage or has_more_scores),
    )


def _write_offers(
    writer: PartWriter, coverage: list[Part], limits: list[Limit], pairs: pa.Table, marks: pa.Table
) -> tuple[list[Part], dict[str, np.ndarray]]:
    """Write a part of `offers` for each part of `pairs`, so that an unchanged one is reused.

    Returns those parts and named totals, each with a value for the round of each of `limits`.
    """
    ranks = pa.concat_tables([get_schema("coverage").empty_table(), *map(Part.read_rows, coverage)])
    ranks = ranks.filter(is_within_limit(ranks, limits[-1]))
    rows = left_join(pairs, ranks.rename_columns(_COVERAGE_RENAMES))
    marks = marks.take(pc.index_in(pairs["address"], marks["address"].combine_chunks()))
    flags = pc.and_(pc.is_valid(marks["address"]), pc.is_null(marks["score_position"]))
    rows = with_columns(rows, always=flags, **{key: marks[key] for key in _MARK_SCHEMA.names[1:]})
    rows = rows.filter(pc.or_(pc.is_valid(marks["address"]), pc.is_valid(rows["coverage_words"])))
    by_ranking = {name: _find_first_rounds(rows, name, limits) for name in _RANKINGS}
    rounds = np.where(rows["always"], FIRST_ROUND, np.minimum(*by_ranking.values()))
    rows, lengths = with_columns(rows, round=rounds), rows["source_words"].to_numpy()

    def sum_by_round(round_ids: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(round_ids - FIRST_ROUND, weights, len(limits))[: len(limits)].astype(int)

    totals = {name: sum_by_round(round_ids) for name, round_ids in by_ranking.items()} | {
        "pairs": sum_by_round(rounds),
        "always": sum_by_round(rounds, rows["always"].to_numpy()),
        "word_pairs": sum_by_round(rounds, lengths * rows["target_words"].to_numpy().astype(int)),
        "score_words": sum_by_round(by_ranking["score"], lengths),
    }
    tables = (table for _, table in split_by_key(rows, get_part_indices(rows)))
    return list(map(writer.write_part, tables)), totals


def _find_first_rounds(rows: pa.Table, ranking: str, limits: list[Limit]) -> np.ndarray:
    """Return the first round whose limit each row fits in `ranking`, or one past the last."""
    ranks = pa.table({name: rows[f"{ranking}_{name}"] for name in ("position", "words")})
    return FIRST_ROUND + np.sum([~is_within_limit(ranks, limit) for limit in limits], axis=0)


def _mark_always_pairs(context: Context, pool_size: int) -> Rows:
    settings = context.settings.select
    ids = pool_limits.scan_corpus_ids(context, settings.always, apply_where=True)
    pairs = map_shards(inner_join, pool_limits.scan_allowed_pairs(context), ids)
    if settings.budget:  # the default budget excludes these pairs
        sizes = pairs.map_and_collect(lambda rows: (len(rows), np.sum(rows["source_words"])))
        totals = tuple(np.sum(sizes, axis=0).tolist())
        pool_limits.require_always_fits("budget", settings.budget, pool_size, totals)

    def add_null_ranks(rows: pa.Table) -> pa.Table:
        nulls = pa.nulls(len(rows), pa.int64())
        return pa.table([rows["address"], nulls, nulls], schema=_MARK_SCHEMA)

    return pairs.map(add_null_ranks)
