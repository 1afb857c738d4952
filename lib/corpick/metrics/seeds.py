"""The gain of one neural system over another, when each was trained with several seeds."""

from collections.abc import Sequence

import numpy as np

from corpick.metrics.base import Metric
from corpick.metrics.formulas import FloatArray
from corpick.metrics.significance import Gain, run_paired_bootstrap

type SeedTranslations = Sequence[Sequence[str]]
"""A system's translations of the same sentences, once for each seed."""

_SEED, _SAMPLE_COUNT = 12345, 20_000


class CasedMetric(Metric):
    """Case-sensitive BLEU or chrF, as by sacreBLEU's default, since neural output has capitals."""

    is_cased = True


def score_translations(metric: Metric, runs: SeedTranslations) -> float:
    """Return the corpus score of all the seeds' translations in `runs`, taken as one text."""
    return score_statistics(metric, compute_seed_statistics(metric, runs))


def score_statistics(metric: Metric, statistics: FloatArray) -> float:
    """Return the corpus score over all seeds, from a result of `compute_seed_statistics`."""
    return float(metric.compute_score(statistics.mean(axis=0).sum(axis=0)))


def compare_translations(
    metric: Metric, baseline: SeedTranslations, system: SeedTranslations
) -> Gain:
    """Return `compute_gain` for the translations of `baseline` and `system`."""
    statistics = (compute_seed_statistics(metric, runs) for runs in (baseline, system))
    return compute_gain(metric, *statistics)


def compute_gain(metric: Metric, baseline: FloatArray, system: FloatArray) -> Gain:
    """Return the gain of `system` over `baseline`, with an interval over sentences and seeds.

    The error from sampling sentences comes from the paired bootstrap. The error from seeds follows
    Student's t, since a bootstrap over three seeds would be far too narrow. A system with one seed
    adds no such error. The interval is conservative, as a seed's effect on single sentences
    counts in both errors.
    """
    bootstrap = run_paired_bootstrap(metric, baseline.mean(axis=0), system.mean(axis=0))
    gain, sentence_error = bootstrap.gain, bootstrap.standard_error
    scores = [metric.compute_quality(runs.sum(1)) for runs in (baseline, system) if len(runs) > 1]
    variances = np.array([values.var(ddof=1) / len(values) for values in scores])
    if not variances.any():
        return bootstrap
    # The Welch-Satterthwaite degrees of freedom.
    degrees = variances.sum() ** 2 / (variances**2 / [len(values) - 1 for values in scores]).sum()
    rng = np.random.default_rng(_SEED)
    seed_errors = np.sqrt(variances.sum()) * rng.standard_t(degrees, _SAMPLE_COUNT)
    errors = np.abs(rng.normal(0, sentence_error, _SAMPLE_COUNT) + seed_errors)
    margin = float(np.percentile(errors, 95))
    p_value = (1 + int(np.count_nonzero(errors >= abs(gain)))) / (1 + _SAMPLE_COUNT)
    standard_error = float(np.sqrt(sentence_error**2 + variances.sum()))
    return Gain(gain, gain - margin, gain + margin, p_value, standard_error)


def compute_seed_statistics(metric: Metric, runs: SeedTranslations) -> FloatArray:
    """Return the statistics by seed and sentence, which are the costly part of a score or gain."""
    return np.stack([metric.compute_statistics(run) for run in runs])
