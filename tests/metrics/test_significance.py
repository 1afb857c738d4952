import numpy as np
import pytest

from corpick.metrics.base import Metric
from corpick.metrics.significance import Gain, run_paired_bootstrap

TER = Metric("ter", ["unused"], "en")


def build_ter_statistics(edits):
    """Return statistics for `edits` and 100-word references, so TER is the mean of `edits`."""
    return np.column_stack([edits, np.full(len(edits), 100.0)])


@pytest.mark.parametrize("name", ["bleu", "chrf", "ter"])
def test_identical_systems_do_not_differ(name):
    metric = Metric(name, ["the cat sat on the mat", "a dog", "it rains a lot here"], "en")
    statistics = metric.compute_statistics(["the cat sat on a mat", "dog", "it rains here"])
    assert run_paired_bootstrap(metric, statistics, statistics) == Gain(0, 0, 0, 1, 0)


def test_standard_error_of_a_mean_matches_the_analytic_value():
    rng = np.random.default_rng(0)
    edits, edit_reductions = rng.integers(20, 90, 400), rng.integers(-5, 8, 400)
    result = run_paired_bootstrap(
        TER, build_ter_statistics(edits), build_ter_statistics(edits - edit_reductions)
    )
    error = edit_reductions.std() / np.sqrt(400)
    assert result.gain == pytest.approx(edit_reductions.mean())
    assert result.standard_error == pytest.approx(error, rel=0.05)
    assert result.low == pytest.approx(edit_reductions.mean() - 1.96 * error, abs=0.2 * error)
    assert result.high == pytest.approx(edit_reductions.mean() + 1.96 * error, abs=0.2 * error)
    assert result.p_value < 0.01


def test_false_positive_rate_is_near_the_significance_level():
    rng = np.random.default_rng(0)
    pairs = rng.integers(0, 50, (200, 2, 60))
    p_values = np.array(
        [run_paired_bootstrap(TER, *map(build_ter_statistics, pair)).p_value for pair in pairs]
    )
    assert 0.01 <= np.mean(p_values < 0.05) <= 0.1
    assert 0.4 < np.mean(p_values) < 0.6


def test_swapping_the_systems_negates_the_gain_and_interval():
    baseline, system = map(build_ter_statistics, np.random.default_rng(0).integers(0, 50, (2, 30)))
    forward, reverse = (
        run_paired_bootstrap(TER, baseline, system),
        run_paired_bootstrap(TER, system, baseline),
    )
    assert (reverse.gain, reverse.low, reverse.p_value) == pytest.approx(
        (-forward.gain, -forward.high, forward.p_value)
    )
