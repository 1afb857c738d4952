"""Stages `tune` and `evaluate`: tuning systems on the dev set, and translating the test set.

Each system is trained from scratch, on the in-domain pairs and its pool pairs. The stage `evaluate`
does not affect the trials.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from corpick.dedup.near_duplicates import find_near_copies
from corpick.metrics.base import Metric
from corpick.metrics.formulas import FloatArray
from corpick.metrics.significance import compute_gain_summary
from corpick.models.ngram.storage import save_model
from corpick.pipeline.executor.context import Context
from corpick.pipeline.phrase_based import systems, training_sets
from corpick.pipeline.phrase_based.training_sets import TrainingSet
from corpick.pipeline.pool.alignments import align_pool_pairs
from corpick.pipeline.pool.selected_pairs import fingerprint_selection, select_control
from corpick.pipeline.training_text import get_domain
from corpick.settings.schema import ModelSettings, Tuner
from corpick.spark.distributed import Rows
from corpick.store.stage_results import EvaluateResult, FinalSystem, SelectResult, TuneResult
from corpick.text.hashing import compute_pair_ids

MAX_CONCURRENT_SYSTEMS = 2
SIZE_TOLERANCE = 0.1
"""The relative change of the selection's size up to which a refresh keeps weights and controls."""


@dataclass(frozen=True)
class SystemResult:
    """One system's results. `pairs` and `words` count the pool text in its training set."""

    pairs: int
    words: int
    weights: dict[str, float]
    dev_bleu: float
    translations: list[str]


def tune_baseline(context: Context) -> TuneResult:
    """Stage `tune`: fit the baseline's decoder weights, which every trial also uses.

    Weights fitted with pool pairs in the model would favour those pairs in the acceptance test.
    """
    system = training_sets.build_domain_set(context, None).build_system(ModelSettings())
    result = systems.tune_system(context, system, context.settings.tune.method)
    return TuneResult(result.weights.tolist(), result.bleu)


def evaluate_system(
    training_set: TrainingSet,
    model: ModelSettings,
    tuner: Tuner,
    weights: list[float] | None = None,
    dev_bleu: float | None = None,
) -> SystemResult:
    """Tune and test on `training_set`. `weights` skips tuning, and `dev_bleu` dev decoding."""
    context, system = training_set.context, training_set.build_system(model)
    if weights is None or dev_bleu is None:
        fixed_weights = None if weights is None else np.array(weights)
        result = systems.tune_system(context, system, tuner, fixed_weights)
        weights, dev_bleu = result.weights.tolist(), result.bleu
    test = training_set.held_out
    lines = systems.translate_pairs(context, system, np.array(weights), test) if test else []
    by_name = dict(zip(system.initial_weights, weights, strict=True))
    return SystemResult(training_set.pair_count, training_set.word_count, by_name, dev_bleu, lines)


def load_system_results(context: Context, evaluation: EvaluateResult) -> dict[str, SystemResult]:
    """Return a `SystemResult` for each system in `evaluation`, by system name."""
    texts = json.loads(context.get_file("translations.json").read_bytes())
    return {
        name: SystemResult(
            dev["pairs"], dev["words"], evaluation.weights[name], dev["bleu"], texts.get(name, [])
        )
        for name, dev in evaluation.dev.items()
    }


def run_stage(context: Context) -> EvaluateResult:
    """Stage `evaluate`: tune and test the final system and its controls."""
    previous = context.get_previous_result(EvaluateResult)
    selection = fingerprint_selection(context, "alignments")
    if previous and previous.selection == selection:
        return previous
    reused = load_system_results(context, previous) if previous else {}
    tuned_words, weights = context.get_result(SelectResult).words, None
    old_words = previous.tuned_words if previous else 0
    if previous and abs(tuned_words - old_words) <= SIZE_TOLERANCE * old_words:
        tuned_words, weights = old_words, list(reused["selected"].weights.values())
    else:
        reused = {name: reused[name] for name in reused.keys() & {"baseline"}}
    results, selected_set = _evaluate_systems(context, reused, weights)
    test = get_domain(context).test
    texts = {name: result.translations for name, result in results.items() if test}
    context.save_file("translations.json", lambda path: path.write_text(json.dumps(texts)))
    return EvaluateResult(
        dev={name: _get_size(results[name]) | {"bleu": results[name].dev_bleu} for name in results},
        test=_score_test_set(context, test, results) if test else None,
        weights={name: result.weights for name, result in results.items()},
        final=_save_final_system(context, selected_set, results["selected"]),
        selection=selection,
        tuned_words=tuned_words,
        freshly_tuned=weights is None,
    )


def _evaluate_systems(
    context: Context, reused: dict[str, SystemResult], weights: list[float] | None
) -> tuple[dict[str, SystemResult], TrainingSet]:
    """Return each system's result and the selection's set. `weights` reuses the old controls."""
    model, tuner = systems.get_model_settings(context), context.settings.tune.method
    # Loading a decoder and fitting weights use one core, so a second system uses the idle cores.
    threads = ThreadPoolExecutor(MAX_CONCURRENT_SYSTEMS)
    try:
        baseline = threads.submit(lambda: reused.get("baseline") or _evaluate_baseline(context))
        sets = _build_training_sets(context, with_controls=not weights)
        futures = dict.fromkeys(sets, baseline)
        nonempty_sets = {name: pairs for name, pairs in sets.items() if pairs.pair_count}
        # Run the Spark jobs in this thread, where Ctrl-C stops them.
        for training_set in nonempty_sets.values() if model.combination != "concatenation" else ():
            training_set.count_separately()
        for name, training_set in nonempty_sets.items():
            futures[name] = threads.submit(evaluate_system, training_set, model, tuner, weights)
        results = {"baseline": baseline.result()} | reused
        for index, (name, future) in enumerate(futures.items()):
            detail = "the selection" if name == "selected" else f"the control {name}"
            context.progress.advance_stage(0.2 + 0.8 * index / len(sets), detail)
            results[name] = future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    return results, sets["selected"]


def _evaluate_baseline(context: Context) -> SystemResult:
    """Return the baseline's result. With the shared language model, reuse the `tune` weights."""
    training_set = training_sets.build_domain_set(context, get_domain(context).test)
    model, tuner = systems.get_model_settings(context), context.settings.tune.method
    if model.language_model != "shared":
        return evaluate_system(training_set, model, tuner)
    tuning = context.get_result(TuneResult)
    return evaluate_system(training_set, model, tuner, tuning.weights, tuning.bleu)


def _build_training_sets(context: Context, with_controls: bool) -> dict[str, TrainingSet]:
    selection, test = context.get_result(SelectResult), get_domain(context).test
    controls: dict[str, Rows] = {}
    for name in dict.fromkeys(context.settings.select.controls if with_controls and test else ()):
        if selection.pairs or name == "pool":
            aligned = align_pool_pairs(context, select_control(context, name, selection.words))
            controls[name] = training_sets.set_unit_weights(aligned)
    return training_sets.build_selection_sets(context, controls, test)


def _save_final_system(context: Context, pairs: TrainingSet, result: SystemResult) -> FinalSystem:
    """Save the selection's dev translations, and its language model unless that is shared."""
    model, dev = systems.get_model_settings(context), systems.get_dev_pairs(context)
    system, weights = pairs.build_system(model), np.array(list(result.weights.values()))
    ids = compute_pair_ids(dev["source"], dev["target"]).to_pylist()
    texts = dict(zip(ids, systems.translate_pairs(context, system, weights, dev), strict=True))
    context.save_file(systems.DEV_TRANSLATIONS, lambda path: path.write_text(json.dumps(texts)))
    if model.language_model != "shared":
        language_model, weights = system.merge_language_models(weights, context.thread_count)
        context.save_file("final.lm", partial(save_model, language_model))
    domain_weight = pairs.domain_weight if model.combination == "linear" else 1
    return FinalSystem(weights.tolist(), domain_weight)


def _get_size(result: SystemResult) -> dict[str, Any]:
    return {"pairs": result.pairs, "words": result.words}


def _score_test_set(
    context: Context, test: pa.Table, results: dict[str, SystemResult]
) -> dict[str, Any]:
    """Return the summary's `test`. A pair is `novel` if `domain.train` has no near copy of it."""
    bleu = Metric("bleu", test["target"].to_pylist(), context.languages[1])
    statistics = {name: bleu.compute_statistics(results[name].translations) for name in results}
    scores: dict[str, Any] = {"sentences": len(test), "signature": bleu.signature}
    for name, score in _score_systems(bleu, statistics).items():
        scores[name] = _get_size(results[name]) | score
        if name not in ("baseline", "selected"):
            gain = compute_gain_summary(bleu, statistics[name], statistics["selected"])
            scores[name]["selection_over_it"] = gain
    is_novel, train = np.ones(len(test), np.bool_), context.raw_domain.train
    for side in "source", "target":
        copies = find_near_copies(test[side], train[side], max_count=1)
        is_novel &= np.array(list(map(len, copies))) == 0
    if not is_novel.any():
        return scores | {"novel": None}
    novel = _score_systems(bleu, {name: rows[is_novel] for name, rows in statistics.items()})
    return scores | {"novel": {"sentences": int(is_novel.sum()), **novel}}


def _score_systems(bleu: Metric, statistics: dict[str, FloatArray]) -> dict[str, dict[str, Any]]:
    """Return each system's BLEU and gain over the baseline, from per-sentence `statistics`."""
    return {
        name: {"bleu": float(bleu.compute_score(rows.sum(axis=0)))}
        | ({} if name == "baseline" else compute_gain_summary(bleu, statistics["baseline"], rows))
        for name, rows in statistics.items()
    }
