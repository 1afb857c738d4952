"""Stage `order`: ordering the export so that any first N pairs are a good training set."""

import pyarrow.compute as pc

from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool.fitting import fit_rankers
from corpick.pipeline.pool.pairs import TEXT_COLUMNS
from corpick.pipeline.pool.rankers import rank_greedily
from corpick.pipeline.pool.selected_pairs import fingerprint_selection, scan_selection
from corpick.ranking.resemblance import ResemblanceRanker
from corpick.spark.sampling import inner_join, map_shards
from corpick.store.stage_results import ALWAYS_BATCH, OrderResult, SelectResult

SHARD_SIZE = 400_000
"""Bounds a task's memory. In a larger selection, only the best pairs are ordered."""


def run_stage(context: Context) -> OrderResult:
    result = OrderResult(fingerprint_selection(context))
    if result != context.get_previous_result(OrderResult):
        _write_ordering(context)
    return result


def _write_ordering(context: Context) -> None:
    """Write `ordering`. The export has `select.always` before it, and unordered pairs after."""
    pair_count, ranker = context.get_result(SelectResult).pairs, ResemblanceRanker()
    if context.settings.select.order == "trials" or not pair_count:
        context.write_table("ordering", [])
        return
    if not context.record.files:
        for name, write in fit_rankers(context, ranker):
            context.save_file(name, write)
    trial_rows = scan_selection(context).filter(pc.field("batch") != ALWAYS_BATCH)
    text = context.open_tables("offers").scan_columns("pair_id", *TEXT_COLUMNS)
    pairs = map_shards(inner_join, trial_rows.select("pair_id", "source_words"), text)
    files, languages = context.add_stage_artifacts(), context.languages
    ordering = rank_greedily(pairs, pair_count, ranker, files, languages, shard_size=SHARD_SIZE)
    context.write_table("ordering", ordering)
