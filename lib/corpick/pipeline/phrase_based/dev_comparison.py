"""Comparing a run's final system with the published run's, always on the same dev pairs."""

import json
from statistics import NormalDist
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather

from corpick.metrics import significance
from corpick.metrics.base import Metric
from corpick.pipeline.executor.context import Context
from corpick.pipeline.phrase_based import systems
from corpick.pipeline.phrase_based.systems import DEV_TRANSLATIONS
from corpick.pipeline.phrase_based.training_sets import build_selection_sets
from corpick.pipeline.training_text import get_normaliser, tokenise_held_out
from corpick.store.snapshot import Snapshot, verify_stage_files
from corpick.store.stage_results import EvaluateResult
from corpick.text.hashing import compute_pair_ids

MIN_SHARED_RATIO = 0.5
"""If the current dev set has less of the published one, the published one is translated again."""
TUNING_ADVANTAGE = 0.05
"""On a dev set that only the published system was tuned on, a loss of up to this share of its BLEU
is not significant."""


def compare_dev_bleu(context: Context, published: Snapshot) -> dict[str, Any] | None:
    """Return the BLEU gain over `published`, or None if a run has no system or languages differ."""
    summary, languages = published.get_summary(), context.languages
    if not (summary.dev and context.settings.domain.train and summary.languages == languages):
        return None
    dev, published_bleu = _read_published_dev(context, published), summary.dev["selected"].bleu
    ids = compute_pair_ids(dev["source"], dev["target"]).to_pylist()
    references = dict(zip(ids, dev["target"].to_pylist(), strict=True))
    new_texts = json.loads(context.get_file(DEV_TRANSLATIONS).read_bytes())
    is_dev_replaced = len(references.keys() & new_texts) < MIN_SHARED_RATIO * len(references)
    if DEV_TRANSLATIONS in published.records["evaluate"].files:
        old_texts = json.loads(published.get_file(DEV_TRANSLATIONS).read_bytes())
        if is_dev_replaced:
            new_texts = dict(zip(ids, _translate_and_score(context, dev)[0], strict=True))
        if not (shared_ids := [key for key in references if key in old_texts and key in new_texts]):
            return None
        metric = Metric("bleu", [references[key] for key in shared_ids], languages[1])
        hypotheses = ([lines[key] for key in shared_ids] for lines in (old_texts, new_texts))
        change = significance.compute_gain_summary(
            metric, *map(metric.compute_statistics, hypotheses)
        )
    else:
        change = _compare_with_score(context, dev, published_bleu)
    if is_dev_replaced and -change["gain"] <= TUNING_ADVANTAGE * published_bleu:
        change["significant"] = False
    return change


def _read_published_dev(context: Context, published: Snapshot) -> pa.Table:
    """Return the dev pairs of `published`, or the current ones if its copy is corrupt."""
    record = published.records.get("domain")
    if not record or verify_stage_files(published.root, record):
        return systems.get_dev_pairs(context)
    text = feather.read_table(published.get_file("text.arrow"))
    dev = text.filter(pc.field("use") == "dev").select(["source", "target"])
    return tokenise_held_out(dev, get_normaliser(context), context.languages)


def _translate_and_score(context: Context, dev: pa.Table) -> tuple[list[str], float]:
    """Return the final system's translations of `dev`, and their tokenised BLEU as in tuning."""
    training_set = build_selection_sets(context, {}, dev)["selected"]
    system = training_set.build_system(systems.get_model_settings(context))
    weights = np.array(list(context.get_result(EvaluateResult).weights["selected"].values()))
    bleu = systems.tune_system(context, system, context.settings.tune.method, weights, dev).bleu
    return systems.translate_pairs(context, system, weights, dev), bleu


def _compare_with_score(context: Context, dev: pa.Table, published_bleu: float) -> dict[str, Any]:
    """Run a one-sample z-test against `published_bleu`, for a run without stored translations."""
    hypotheses, bleu = _translate_and_score(context, dev)
    references = dev["target"].to_pylist()
    metric = Metric("bleu", references, context.languages[1])
    # The references score 100 in every resample, so all the variance is that of `hypotheses`.
    statistics = map(metric.compute_statistics, (references, hypotheses))
    standard_error = significance.run_paired_bootstrap(metric, *statistics).standard_error
    gain = NormalDist(bleu - published_bleu, max(standard_error, 1e-3))
    p_value = 2 * min(gain.cdf(0), 1 - gain.cdf(0))
    interval = gain.inv_cdf(0.025), gain.inv_cdf(0.975)
    estimate = significance.Gain(gain.mean, *interval, p_value, gain.stdev)
    return significance.summarise_gain(estimate, len(dev))
