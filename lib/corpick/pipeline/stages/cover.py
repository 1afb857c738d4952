"""Stage `cover`: the pool in the greedy order of `coverage.method`. The ranker is fitted once."""

from corpick.pipeline.executor.context import Context
from corpick.pipeline.pool.fitting import fit_rankers
from corpick.pipeline.pool.limits import scan_eligible_pairs
from corpick.pipeline.pool.rankers import rank_greedily
from corpick.ranking.registry import GREEDY_RANKERS
from corpick.store.stage_results import IngestResult


def run_stage(context: Context) -> None:
    """Rerank the whole pool: adding or deleting one pair can change every later greedy step."""
    if "coverage" not in context.settings.batch.rankings:
        context.write_table("coverage", [])
        return
    ranker = GREEDY_RANKERS[context.settings.coverage.method]
    if context.is_first_run:
        for name, write in fit_rankers(context, ranker):
            context.save_file(name, write)
    pairs, files = scan_eligible_pairs(context, "source", "ced"), context.add_stage_artifacts()
    pair_count = context.get_result(IngestResult).kept
    ranking = rank_greedily(pairs, pair_count, ranker, files, context.languages)
    context.write_table("coverage", ranking)
