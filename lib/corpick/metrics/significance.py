"""The statistical significance of a difference between two systems (Koehn, 2004)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpick.metrics.base import Metric
from corpick.metrics.formulas import FloatArray

SIGNIFICANCE_LEVEL = 0.05
MIN_SENTENCES = 30
"""A bootstrap over fewer sentences than this is overconfident, so no gain is called significant."""

_SEED = 12345
_BLOCK_COUNT, _RESAMPLES_PER_BLOCK = 20, 100  # blocks bound the memory that a large test set takes
_MAX_CACHED_SENTENCES = 20_000
"""Every trial draws the same resamples. They are cached for sets of up to this many sentences."""


@dataclass(frozen=True)
class Gain:
    """A system's quality less the baseline's, with its 95% interval and two-sided p-value."""

    gain: float
    low: float
    high: float
    p_value: float
    standard_error: float


def run_paired_bootstrap(
    metric: Metric, baseline_statistics: FloatArray, system_statistics: FloatArray
) -> Gain:
    """Return the gain, from scoring both systems on the same resamples of the sentences.

    The p-value is the share of resamples whose gain lies as far from the observed gain as that
    lies from 0. Ties count, so identical systems get 1.
    """
    statistics = np.stack([baseline_statistics, system_statistics])
    before, after = metric.compute_quality(statistics.sum(axis=1))
    gain = after - before
    count = len(system_statistics)
    blocks = (_get_cached_resamples if count <= _MAX_CACHED_SENTENCES else _iter_resamples)(count)
    sums = [block @ statistics for block in blocks]
    before, after = metric.compute_quality(np.concatenate(sums, axis=1))
    gains = after - before
    low, high = np.percentile(gains, [2.5, 97.5])
    extreme_count = np.count_nonzero(np.abs(gains - gain) >= abs(gain))
    p_value = (1 + extreme_count) / (1 + len(gains))
    return Gain(float(gain), float(low), float(high), float(p_value), float(gains.std(ddof=1)))


def compute_gain_summary(metric: Metric, before: FloatArray, after: FloatArray) -> dict[str, Any]:
    """Return `summarise_gain` for the sentence statistics `before` and `after`."""
    return summarise_gain(run_paired_bootstrap(metric, before, after), len(before))


def summarise_gain(gain: Gain, sentence_count: int) -> dict[str, Any]:
    """Return the JSON form of `gain`, which was measured on `sentence_count` sentences."""
    return {
        "gain": gain.gain,
        "interval": [gain.low, gain.high],
        "p_value": gain.p_value,
        "significant": gain.p_value < SIGNIFICANCE_LEVEL and sentence_count >= MIN_SENTENCES,
    }


def _iter_resamples(sentence_count: int) -> Iterable[FloatArray]:
    """Yield blocks of counts: how often each resample (a row) draws each sentence (a column)."""
    rng = np.random.default_rng(_SEED)
    for _ in range(_BLOCK_COUNT):
        draws = rng.integers(sentence_count, size=(_RESAMPLES_PER_BLOCK, sentence_count))
        draws += sentence_count * np.arange(_RESAMPLES_PER_BLOCK)[:, None]
        yield np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)


@lru_cache(2)
def _get_cached_resamples(sentence_count: int) -> Iterable[NDArray[np.uint8]]:
    """Return `_iter_resamples(sentence_count)` as uint8, since no draw count reaches 256."""
    return [block.astype(np.uint8) for block in _iter_resamples(sentence_count)]
