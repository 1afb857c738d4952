"""The stages in order. Each has its dependencies, then its settings, then its output tables.

A stage is built from scratch when one of its settings changes, or when a dependency is built. A
change in the pool refreshes it incrementally, unless it is `frozen`.
"""

from dataclasses import replace

from corpick.pipeline.executor.stage import Loop, Stage, resolve_dependencies
from corpick.pipeline.phrase_based.declarations import declare_system_stages
from corpick.pipeline.stages import (
    align,
    aligner,
    batch,
    cover,
    domain,
    ingest,
    normalise,
    offer,
    order,
    publish,
    read,
    score,
    screen,
    select,
)
from corpick.settings.schema import GREEDY_METHODS, Settings

_SCORED_POOL = ("read", "ingest", "score")
_LIMIT_KEYS = ("select.always", "select.never", "select.min_words", "select.corpus_cap")

# fmt: off
_POOL_STAGES = (
    Stage("read", read.run_stage, "reading the pool", 10,
          [], ["source", "target"], ["origins", "extras"], reads_pool=True, version=2),
    Stage("ingest", ingest.run_stage, "removing duplicates, leaks and odd lengths", 3,
          ["read"], ["pool.where", "screen.personal_data", "screen.patterns", "clean",
                     "domain.dev", "domain.test"], ["pairs", "rejected"], version=3),
)
SHARED_STAGES = (
    *_POOL_STAGES,
    Stage("aligner", aligner.train_pool_aligner, "training the shared word aligner", 5,
          ["ingest"], frozen=True, version=2),
    Stage("align", align.align_shared_pool, "aligning the shared pool", 25,
          ["ingest", "aligner"], [], ["alignments"], version=2),
)
"""The stages of `pool.shared`: the work that depends on the pool alone."""


def resolve_stages(settings: Settings, goal: str) -> list[Stage]:
    """Return the stages that lead to the stage `goal` under `settings`, in order."""
    count, language_model, tune, evaluate = declare_system_stages(settings)
    lexicon = ["normalise"] if settings.normalise.apply else []
    ranker_stages, ranker_keys = _list_ranker_inputs(settings)
    return resolve_dependencies(goal, [
        *_POOL_STAGES,
        Stage("domain", domain.run_stage, "checking the in-domain files", 1,
              ["ingest"], ["domain.train", "domain.mono", "domain.mono_target", "coverage.text"],
              ["domain_rejected"], frozen=True, version=2),
        normalise.declare_stage(is_enabled=settings.normalise.apply or goal == "normalise"),
        Stage("score", score.run_stage, "scoring pairs by closeness to the domain", 8,
              ["ingest", "domain", *ranker_stages], ["rank", *ranker_keys], ["scores"]),
        Stage("cover", cover.run_stage, "ranking pairs by the rare words they cover", 5,
              _SCORED_POOL, [*_LIMIT_KEYS, "coverage", "batch.rankings", "select.folds"],
              ["coverage"]),
        Stage("offer", offer.run_stage, "taking the top pairs of each ranking", 2,
              [*_SCORED_POOL, "cover"], ["select.budget"], ["offers"], version=2),
        Stage("aligner", aligner.run_stage, "training the word aligner", 5,
              ["ingest", "domain", *lexicon], ["pool.shared"], frozen=True, version=2),
        Stage("align", align.run_stage, "aligning the offered pairs", 5,
              ["offer", "aligner"], [], ["alignments"], version=2),
        Stage("screen", screen.run_stage, "screening out bad pairs", 3,
              ["offer", "align"], ["screen", "domain.glossary"], ["screened"], version=2),
        Stage("batch", batch.run_stage, "batching", 1,
              ["offer", "screen"], ["batch.range", "batch.count", "batch.growth", "batch.weights",
                                    "batch.minimum"], ["batches"]),
        count, language_model, tune,
        replace(select.declare_stage(settings), loop=Loop("offer", select.get_next_offer_record)),
        Stage("order", order.run_stage, "ordering the selection", 5,
              ["ingest", "offer", "batch", "select"], ["select.order"], ["ordering"]),
        evaluate,
        Stage("publish", publish.run_stage, "publishing", 3,
              [*_SCORED_POOL, "domain", "normalise", "offer", "screen", "batch", "language_model",
               "select", "order", "evaluate"], ["pool.paths", "model.phrase_pairs"],
              uses_workspace=True, commit=publish.publish_run, verify=publish.verify_run),
    ])
# fmt: on


def _list_ranker_inputs(settings: Settings) -> tuple[list[str], list[str]]:
    """Return the dependencies and the setting keys that the ranker adds to the stage `score`."""
    is_greedy = settings.rank.method in GREEDY_METHODS
    dependencies = ["read"] if is_greedy or settings.rank.column else []
    if settings.normalise.apply or "oov" in (settings.rank.method, settings.coverage.method):
        dependencies.append("normalise")
    return dependencies, ["coverage", "select.never", "select.folds"] if is_greedy else []
