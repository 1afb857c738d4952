import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

import toy
from corpick.serving.routing.classifier import extract_ngrams, tokenise_for_routing
from corpick.serving.routing.training import (
    MISROUTING_COST,
    build_labels,
    find_best_threshold,
    train_classifier,
)


def generate_texts(seed, sizes, vocabularies, separator=" "):
    rng = random.Random(seed)
    return [
        [separator.join(rng.choices(words, k=rng.randint(4, 9))) for _ in range(size)]
        for size, words in zip(sizes, vocabularies, strict=True)
    ]


@pytest.mark.parametrize("domain_count", [2, 3])
def test_scores_match_scikit_learn(domain_count):
    words = [
        [*toy.COMMON, *domain_words, "Ab", "ab", "12"]
        for domain_words in (toy.RARE, toy.OUT_OF_DOMAIN, ["x"])
    ][:domain_count]
    training, dev = (
        generate_texts(1, [200, 40, 90][:domain_count], words),
        generate_texts(2, [30] * domain_count, words),
    )
    lines = [*(line for domain in dev for line in domain), "", "unseen", "ab ab ab Ab 34"]
    vectoriser = TfidfVectorizer(analyzer=extract_ngrams, sublinear_tf=True)
    rows = vectoriser.fit_transform(
        tokenise_for_routing([line for domain in training for line in domain], "en").to_pylist()
    )
    svm = LinearSVC(class_weight="balanced", random_state=0).fit(rows, build_labels(training))
    expected = svm.decision_function(
        vectoriser.transform(tokenise_for_routing(lines, "en").to_pylist())
    )
    classifier = train_classifier(training, dev, "en")
    scores = classifier.score_lines(lines)
    assert (scores if domain_count > 2 else scores[:, 1]) == pytest.approx(expected, abs=1e-5)
    assert classifier.score_lines([]).shape == (0, domain_count)


def test_character_bigrams_separate_imbalanced_chinese_domains():
    words = [["文件", "打开", "保存", "的"], ["件文", "开打", "存保", "的"]]
    training, dev, test = (
        generate_texts(seed, sizes, words, "")
        for seed, sizes in enumerate([[2000, 30], [40, 40], [100, 100]])
    )
    predictions, _ = train_classifier(training, dev, "zh").classify_lines(
        [line for domain in test for line in domain]
    )
    assert (predictions[:100] == 0).mean() > 0.9 and (predictions[100:] == 1).mean() > 0.9


@pytest.mark.parametrize("seed", range(8))
def test_threshold_minimises_the_routing_cost(seed):
    rng = np.random.default_rng(seed)
    margins = rng.integers(0, 12, 60) / 4
    is_wrong = rng.random(60) < 0.1 * seed / (1 + 3 * margins)

    def compute_cost(threshold):
        return (margins < threshold).sum() + MISROUTING_COST * is_wrong[margins >= threshold].sum()

    assert compute_cost(find_best_threshold(margins, is_wrong)) == min(
        map(compute_cost, np.arange(0, 4, 0.125))
    )
