"""The standard error of a trial, and the gate's false acceptance rate on useless batches."""

from collections import Counter
from dataclasses import replace
from statistics import mean

import numpy as np
import pyarrow as pa

from benchmarks import system
from benchmarks.stages import reopen_stage
from benchmarks.workload import Job
from corpick.models.phrase_based.counts import ALIGNED_COLUMNS
from corpick.pipeline.executor.context import Context
from corpick.pipeline.phrase_based.judge import (
    PhraseBasedJudge,
    build_dev_baseline,
    iter_fold_baselines,
)
from corpick.pipeline.phrase_based.systems import get_dev_pairs, read_aligned_domain
from corpick.pipeline.pool.sizing import get_batches
from corpick.pipeline.training_text import get_folds
from corpick.selection.folds import remove_near_copies
from corpick.selection.gates import decide_no_worse, decide_noise_aware
from corpick.selection.judge import Judge, TrialBatch
from corpick.selection.trials import (
    TrialPolicy,
    get_accepted_batches,
    get_unrefused_batches,
    try_batches,
)
from corpick.settings import schema as settings
from corpick.settings.values import Limit
from corpick.store.stage_results import OfferResult

BATCH_FRACTIONS = (0.01, 0.02, 0.04, 0.08)
"""Batch sizes as fractions of the pool, matching a ranking's default batches."""
RUN_COUNT = 4


def measure_gate(job: Job) -> None:
    with reopen_stage(str(job.project_file), "select") as context:
        _print_standard_errors(context)
        _count_false_acceptances(context)


def _print_standard_errors(context: Context) -> None:
    """Uses the run's first four batches, each added to all the preceding ones."""
    judge, batches = PhraseBasedJudge.create(context), get_batches(context)[:4]
    steps = [(batches[:index], batches[: index + 1]) for index in range(len(batches))]
    dev_error = mean(judge.measure_dev_gain(*step).standard_error for step in steps)
    pooled_error = mean(judge.measure_gain(*step).standard_error for step in steps)
    print(
        f"a trial's standard error: {dev_error:.3f} on dev, and {pooled_error:.3f} on "
        f"{judge.count_sentences([]):,} sentences with the folds, "
        f"or {pooled_error / dev_error:.2f} of that"
    )


def _count_false_acceptances(context: Context) -> None:
    """Batches resample the in-domain pairs, or copy their source side as the target.

    Resampling adds no information but perturbs every probability, which is the hard case.
    """
    domain, rng = read_aligned_domain(context).select(ALIGNED_COLUMNS), np.random.default_rng(0)
    pool_pairs = context.get_result(OfferResult).pool_pairs
    weights = settings.BatchSettings().weights
    corpora, runs, rows = [domain] * (RUN_COUNT - 1) + [_copy_source_as_target(domain)], [], {}
    for pairs in corpora:
        runs.append([])
        for share, weight in zip(BATCH_FRACTIONS, weights, strict=True):
            runs[-1].append(TrialBatch(len(rows), round(share * pool_pairs), 0, weight))
            indices = rng.integers(len(pairs), size=round(share * len(pairs) * 10))
            rows[len(rows)] = pairs.take(indices)
    judge, verdict_counts = _build_judge(context, rows, corpora[-2:]), Counter[str]()
    policy = TrialPolicy(decide_noise_aware, Limit(), 0, pool_pairs)
    for batches in runs:
        verdicts = [
            (trial.batch.number, trial.verdict) for trial in try_batches(batches, judge, policy)
        ]
        verdict_counts.update(
            proven=len(get_accepted_batches(verdicts)),
            harmless=len(get_unrefused_batches(verdicts)),
        )
    judge.folds = ()
    for batches in runs:
        trials = try_batches(batches, judge, replace(policy, gate=decide_no_worse))
        verdict_counts["accepted by no_worse"] += sum(
            trial.verdict == "accepted" for trial in trials
        )
    print(f"of {len(rows)} useless batches: {dict(verdict_counts)}", flush=True)


def _build_judge(context: Context, rows: dict[int, pa.Table], corpora: list[pa.Table]) -> Judge:
    """As in a real run, the folds' counts exclude near copies of their held-out sentences."""
    dev = get_dev_pairs(context)
    candidates = system.collect_candidates(dev, *corpora)
    counts = {number: candidates.count_phrases(batch_rows) for number, batch_rows in rows.items()}
    judge = PhraseBasedJudge(context, build_dev_baseline(context, dev), candidates, counts)
    held_out = get_folds(context).get_held_out(read_aligned_domain(context))
    candidates = system.collect_candidates(held_out, *corpora)
    counts = {
        number: candidates.count_phrases(remove_near_copies(held_out, batch_rows))
        for number, batch_rows in rows.items()
    }
    judge.folds = [
        PhraseBasedJudge(context, baseline, candidates, counts)
        for baseline in iter_fold_baselines(context)
    ]
    return judge


def _copy_source_as_target(domain: pa.Table) -> pa.Table:
    lines = domain["source_tokens"]
    links = [
        np.arange(len(line.split())).repeat(2).astype(np.uint8).tobytes()
        for line in lines.to_pylist()
    ]
    return pa.table([lines, lines, pa.array(links)], names=ALIGNED_COLUMNS)
