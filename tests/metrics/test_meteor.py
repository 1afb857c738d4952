import pytest

from corpick.metrics.base import Metric


@pytest.mark.parametrize(
    ("hypothesis", "language", "statistics"),
    [
        ("The cats sat on the mat", "en", [6, 6, 6, 1]),
        ("on the mat sat the cats", "en", [6, 6, 6, 3]),
        ("the cat sat down on the mat", "en-GB", [6, 7, 6, 2]),
        ("the cat sat down on the mat", "qaa", [5, 7, 6, 3]),
        ("", "en", [0, 0, 6, 0]),
    ],
)
def test_statistics_match_a_manual_count(hypothesis, language, statistics):
    metric = Metric("meteor", ["the cats sat on the mat"], language)
    assert metric.compute_statistics([hypothesis]).tolist() == [statistics]
    assert ("stem" in metric.signature) == (language != "qaa")


def test_score_matches_a_manual_calculation():
    metric = Metric("meteor", ["a b c d", "e f"], "qaa")
    precision, recall = 4 / 5, 4 / 6
    expected = 10 * precision * recall / (recall + 9 * precision) * (1 - 0.5 * (3 / 4) ** 3)
    assert metric.compute_score(
        metric.compute_statistics(["a b x d", "f"]).sum(0)
    ) == pytest.approx(100 * expected)
    assert metric.compute_score(metric.compute_statistics(["", ""]).sum(0)) == 0
