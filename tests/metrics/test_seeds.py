import numpy as np
import pytest
import sacrebleu

from corpick.metrics.seeds import CasedMetric, compare_translations, score_translations
from corpick.metrics.significance import run_paired_bootstrap

REFERENCES = [f"Der Hund {number} läuft heute durch den Park" for number in range(60)]


def simulate_translations(rng, accuracy):
    """Each sentence equals its reference with probability `accuracy`, or else is lowercased."""
    return [line if rng.random() < accuracy else line.lower() for line in REFERENCES]


@pytest.mark.parametrize(("name", "oracle"), [("bleu", sacrebleu.BLEU), ("chrf", sacrebleu.CHRF)])
def test_scores_equal_cased_sacrebleu(name, oracle):
    rng, metric, oracle = np.random.default_rng(0), CasedMetric(name, REFERENCES, "de"), oracle()
    baseline, system = (
        [simulate_translations(rng, 0.2)],
        [simulate_translations(rng, 0.5), simulate_translations(rng, 0.9)],
    )
    baseline_score = oracle.corpus_score(baseline[0], [REFERENCES]).score
    system_score = oracle.corpus_score(system[0] + system[1], [REFERENCES * 2]).score
    assert (
        score_translations(metric, system) == pytest.approx(system_score)
        and baseline_score < system_score < 100
    )
    assert compare_translations(metric, baseline, system).gain == pytest.approx(
        system_score - baseline_score
    )
    assert metric.signature == oracle.get_signature().format()


def test_identical_seeds_give_the_sentence_bootstrap():
    rng, metric = np.random.default_rng(0), CasedMetric("bleu", REFERENCES, "de")
    baseline, system = simulate_translations(rng, 0.2), simulate_translations(rng, 0.8)
    single_seed_gain = run_paired_bootstrap(
        metric, metric.compute_statistics(baseline), metric.compute_statistics(system)
    )
    assert compare_translations(metric, [baseline], [system] * 3) == single_seed_gain


def test_seed_noise_is_rarely_significant_and_a_true_gain_is():
    rng, metric = np.random.default_rng(1), CasedMetric("bleu", REFERENCES, "de")

    def simulate_system(accuracy, spread):
        return [simulate_translations(rng, rng.normal(accuracy, spread)) for _ in range(3)]

    false_positives, bootstrap_false_positives = 0, 0
    for _ in range(100):
        systems = simulate_system(0.5, 0.25), simulate_system(0.5, 0.25)
        gain = compare_translations(metric, *systems)
        false_positives += not gain.low < 0 < gain.high
        means = (
            np.mean([metric.compute_statistics(lines) for lines in runs], axis=0)
            for runs in systems
        )
        bootstrap_false_positives += run_paired_bootstrap(metric, *means).p_value < 0.05
    assert false_positives <= 8 and bootstrap_false_positives > 30
    gain = compare_translations(metric, simulate_system(0.2, 0.03), simulate_system(0.8, 0.03))
    assert gain.low > 0 and gain.p_value < 0.05
