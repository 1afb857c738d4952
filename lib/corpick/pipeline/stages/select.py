"""Stage `select`: the trials, the curve of dev quality against size, and the selection."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from corpick.pipeline.executor.context import Context
from corpick.pipeline.executor.stage import Stage
from corpick.pipeline.neural.judge import NeuralJudge
from corpick.pipeline.phrase_based.judge import PhraseBasedJudge
from corpick.pipeline.pool.limits import get_selection_budget
from corpick.pipeline.pool.sizing import TrialVerdicts, build_selection, get_batches, is_open_ended
from corpick.pipeline.training_text import get_domain
from corpick.report.labels import format_trial_result
from corpick.selection import trials
from corpick.selection.gates import GATES
from corpick.selection.judge import Judge, TrialBatch
from corpick.selection.sizing import iter_curve_points
from corpick.selection.trials import Trial, get_accepted_batches, get_unrefused_batches
from corpick.settings.schema import Settings
from corpick.store import stage_results as results
from corpick.store.manifest import StageRecord
from corpick.store.snapshot import Snapshot
from corpick.store.stage_results import ALWAYS_BATCH, SelectResult, StoredBatch
from corpick.text.tokeniser import count_tokens

type TrialRow = dict[str, Any]
"""A row of the table `trials`."""
type JudgeType = type[PhraseBasedJudge | NeuralJudge]
ALL_DEV_SETS = 0
"""The column `dev_set` of a trial that all dev sets judged together. Single sets count from 1."""
SMALL_DEV_WORDS = 3_000
_TRIALS_PROGRESS_WEIGHT = 0.6
"""The trials' share of the stage's time. The curve takes the rest."""
_DEPENDENCIES = ("offer", "aligner", "batch", "count", "language_model", "tune")
_GATE_SETTINGS = ("metric", "gate", "dev_sets", "patience", "unproven", "size")


def declare_stage(settings: Settings) -> Stage:
    """Return the stage for `select.judge`, with the setting keys of the judge and the gate."""
    keys, tables = [f"select.{name}" for name in _GATE_SETTINGS], ["trials", "curve"]
    if not settings.domain.train:
        return Stage("select", select_without_trials, "sizing", 6, _DEPENDENCIES, keys, tables)
    judge: JudgeType = NeuralJudge if settings.select.judge == "neural" else PhraseBasedJudge
    run, weight = partial(run_stage, judge), judge.progress_weight
    keys += judge.setting_keys
    return Stage("select", run, "trying batches", weight, _DEPENDENCIES, keys, tables)


def get_next_offer_record(snapshot: Snapshot) -> StageRecord | None:
    """Return the `offer` record with more rounds, or None if the trials request no more."""
    record, offers = deepcopy(snapshot.records["offer"]), snapshot.get_result(results.OfferResult)
    requested_rounds = snapshot.get_result(SelectResult).rounds_wanted
    record.set_result(replace(offers, rounds=requested_rounds))
    return record if requested_rounds > offers.rounds else None


def run_stage(judge_type: JudgeType, context: Context) -> SelectResult:
    """Try the batches. Valid trials of an earlier or an interrupted run are not repeated."""
    settings, batches = context.settings.select, get_batches(context)
    stored = {batch.number: batch for batch in context.get_result(results.BatchResult).batches}
    dev_sets = dict(enumerate(get_domain(context).dev, 1))
    if settings.dev_sets != "intersection" or len(dev_sets) == 1:
        dev_sets = {ALL_DEV_SETS: pa.concat_tables(dev_sets.values())}
    filter_ids = get_unrefused_batches if settings.unproven == "keep" else get_accepted_batches
    pooled_judge, journal_key = judge_type.create(context), context.record.state
    rows, always_count = _load_valid_trials(context, stored)
    rows += context.store.read_journal(journal_key)
    selected_ids, is_proven = set(stored), True
    for index, (dev_set, dev) in enumerate(dev_sets.items()):
        judge = pooled_judge if dev_set == ALL_DEV_SETS else judge_type.create(context, index)
        _check_dev_size(context, dev, judge)
        for trial in _run_trials(context, batches, judge, _filter_dev_set(rows, dev_set)):
            rows.append(_build_trial_row(dev_set, stored[trial.batch.number], trial, judge))
            context.store.append_to_journal(journal_key, rows[-1])
            fraction = (index + (batches.index(trial.batch) + 1) / len(batches)) / len(dev_sets)
            _report_trial(context, fraction, trial, judge)
        verdicts = [(row["batch"], row["verdict"]) for row in _filter_dev_set(rows, dev_set)]
        kept_ids = filter_ids(verdicts)
        selected_ids &= kept_ids | {ALWAYS_BATCH}
        is_proven = is_proven and bool(get_accepted_batches(verdicts))
        for row in _filter_dev_set(rows, dev_set):
            row["accepted"] = row["batch"] in kept_ids
    tried = [batch for batch in batches if any(row["batch"] == batch.number for row in rows)]
    outcome = TrialVerdicts(
        batches, tried, selected_ids, is_proven and bool(selected_ids - {ALWAYS_BATCH})
    )
    selection = build_selection(context, outcome, pooled_judge)
    context.write_table("trials", [row | {"trial": number} for number, row in enumerate(rows, 1)])
    curve = iter_curve_points(batches, selected_ids, set(selection.batches), pooled_judge)
    context.write_table("curve", list(curve))
    return replace(selection, trials=len(rows), always=always_count)


def select_without_trials(context: Context) -> SelectResult:
    """Select the batches in order up to the budget, for a project without `domain.train`."""
    batches = get_batches(context)
    selection = [batch for batch in batches if batch.within_budget]
    context.write_table("trials", [])
    context.write_table("curve", [])
    selected_ids = {batch.number for batch in selection}
    return build_selection(context, TrialVerdicts(batches, selection, selected_ids, False), None)


def _load_valid_trials(
    context: Context, batches: dict[int, StoredBatch]
) -> tuple[list[TrialRow], int]:
    """Return the stored trials that are still valid, and their assumed `select.always` size."""
    previous, always = context.get_previous_result(SelectResult), batches.get(ALWAYS_BATCH)
    old_size, new_size = previous.always if previous else 0, always.pairs if always else 0
    if 2 * new_size < old_size:
        return [], new_size
    rows, valid_rows = context.read_table("trials").sort_by("trial").to_pylist(), []
    sizes = {number: batch.pairs for number, batch in batches.items()}
    for dev_set in {row["dev_set"] for row in rows}:
        dev_rows = _filter_dev_set(rows, dev_set)
        tried = [(row["batch"], row["pairs"]) for row in dev_rows]
        valid_rows += dev_rows[: trials.count_valid_trials(tried, sizes)]
    return sorted(valid_rows, key=lambda row: row["trial"]), max(old_size, new_size)


def _filter_dev_set(rows: list[TrialRow], dev_set: int) -> list[TrialRow]:
    return [row for row in rows if row["dev_set"] == dev_set]


def _run_trials(
    context: Context, batches: list[TrialBatch], judge: Judge, previous_rows: list[TrialRow]
) -> Iterator[Trial]:
    settings, budget = context.settings.select, get_selection_budget(context)
    untried = {batch.number: batch for batch in batches}
    always_batches = [untried.pop(ALWAYS_BATCH)] if ALWAYS_BATCH in untried else []
    for batch in always_batches:
        budget = budget.reduce_by(batch.pair_count, batch.word_count)
    gate, pool_size = GATES[settings.gate], context.get_result(results.OfferResult).pool_pairs
    policy = trials.TrialPolicy(gate, budget, settings.patience, pool_size, is_open_ended(context))
    history = [(untried.pop(row["batch"]), row["verdict"]) for row in previous_rows]
    return trials.try_batches(untried.values(), judge, policy, always_batches, history)


def _check_dev_size(context: Context, dev: pa.Table, judge: Judge) -> None:
    if (word_count := int(count_tokens(dev["target_tokens"]).sum())) < SMALL_DEV_WORDS:
        note = " The folds of domain.train add some evidence." if judge.folds else ""
        context.add_warning(
            f"A dev set of {len(dev):,} pairs and {word_count:,} words is too small to distinguish "
            f"a small gain from noise, so good batches may go unproven.{note} Aim for 1,000 "
            "sentences."
        )


def _report_trial(context: Context, fraction: float, trial: Trial, judge: Judge) -> None:
    """Report the gain of `trial`, but not its dev score, which the folds' gains would not match."""
    batch, gain = trial.batch, trial.evidence.marginal
    result = format_trial_result(gain.gain, gain.standard_error, trial.verdict)
    detail = f"batch {batch.number}, {batch.pair_count:,} pairs: {judge.metric.name} {result}"
    context.progress.advance_stage(_TRIALS_PROGRESS_WEIGHT * fraction, detail)


def _build_trial_row(dev_set: int, batch: StoredBatch, trial: Trial, judge: Judge) -> TrialRow:
    return vars(batch) | {
        "dev_set": dev_set,
        "batch": batch.number,
        "metric": judge.metric.name,
        "quality": trial.score,
        "gain": trial.evidence.marginal.gain,
        "standard_error": trial.evidence.marginal.standard_error,
        "verdict": trial.verdict,
        "seconds": trial.seconds,
        "sentences": trial.sentence_count,
    }
