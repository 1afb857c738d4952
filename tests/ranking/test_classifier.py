import math
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from corpick.ranking import classifier, resemblance
from corpick.ranking.classifier import ClassifierRanker
from corpick.ranking.resemblance import ResemblanceRanker
from rankings import fit_ranker

SIDES = ("source", "target")


def generate_lines(seed, count, words):
    rng = random.Random(seed)
    return [" ".join(rng.choices(words, k=rng.randint(1, 8))) for _ in range(count)]


DOMAIN = {"source": generate_lines(1, 80, "abcdef"), "target": generate_lines(2, 50, "药剂量片服")}
POOL = {"source": generate_lines(3, 120, "defghij"), "target": generate_lines(4, 120, "片服天地人")}


def build_table(sides):
    return pa.table(
        {f"{side}_tokens": pa.array(lines, pa.string()) for side, lines in sides.items()}
    )


def fit_on_tokens(ranker, directory, domain=DOMAIN, pool=POOL):
    columns = {side: pa.chunked_array([lines]) for side, lines in domain.items()}
    samples = build_table(pool)[:60], build_table(pool)[60:]
    return fit_ranker(ranker, directory, [], domain=columns, get_pool_samples=lambda: samples)


def compute_scores(files, pool=POOL):
    return ClassifierRanker().with_model_files(files).score(build_table(pool).to_batches()[0])


def select_rows(files, pool, limit):
    return (
        ResemblanceRanker().with_model_files(files).select_pairs(build_table(pool), limit).tolist()
    )


def list_ngrams(line):
    words = line.split()
    return [*words, *map(" ".join, pairwise(words))]


@pytest.mark.parametrize("sides", [SIDES, SIDES[:1]])
def test_scores_are_those_of_a_regression_without_hashing(tmp_path, sides):
    expected = 0
    for side in sides:
        vectoriser = TfidfVectorizer(analyzer=list_ngrams, binary=True, use_idf=False)
        features = vectoriser.fit_transform(DOMAIN[side] + POOL[side]).toarray()
        features = np.column_stack(
            [features, np.ones(len(features))]
        )  # the intercept is regularised too
        labels = [1] * len(DOMAIN[side]) + [0] * len(POOL[side])
        model = LogisticRegression(class_weight="balanced", fit_intercept=False, tol=1e-8)
        expected -= model.fit(features, labels).decision_function(features[len(DOMAIN[side]) :])
    files = fit_on_tokens(ClassifierRanker(), tmp_path, {side: DOMAIN[side] for side in sides})
    assert compute_scores(files) == pytest.approx(expected, abs=0.001)


def test_an_in_domain_sentence_ranks_above_a_repeated_word(tmp_path):
    sources = ["a b c a c b", "a " * 40 + "a", "", "h i j"]
    scores = compute_scores(
        fit_on_tokens(ClassifierRanker(), tmp_path), {"source": sources, "target": ["片"] * 4}
    )
    assert np.argsort(scores).tolist() == [0, 1, 2, 3]


def test_scores_are_independent_of_domain_line_order(tmp_path, monkeypatch):
    unsampled_scores = compute_scores(fit_on_tokens(ClassifierRanker(), tmp_path / "whole"))
    monkeypatch.setattr(classifier, "MAX_LINES", 40)
    reversed_domain = {side: lines[::-1] for side, lines in DOMAIN.items()}
    subsampled_scores = compute_scores(
        fit_on_tokens(ClassifierRanker(), tmp_path / "forwards")
    ).tolist()
    assert (
        compute_scores(
            fit_on_tokens(ClassifierRanker(), tmp_path / "backwards", reversed_domain)
        ).tolist()
        == subsampled_scores
    )
    assert 0.8 < np.corrcoef(unsampled_scores, subsampled_scores)[0, 1] < 0.9999


def test_with_no_sample_of_the_pool_all_pairs_tie(tmp_path):
    assert not compute_scores(
        fit_on_tokens(ClassifierRanker(), tmp_path, pool={"source": [], "target": []})
    ).any()


def compute_reference_order(files, sides, recompute_share):
    """Return the order by a direct evaluation of the gain formula."""
    domain_counts = {
        side: Counter(ngram for line in DOMAIN[side] for ngram in list_ngrams(line))
        for side in sides
    }
    pairs = [
        [(side, ngram) for side in sides for ngram in list_ngrams(POOL[side][row])]
        for row in range(120)
    ]
    odds, selected_counts, order = np.exp(-compute_scores(files) / len(sides)), Counter(), []

    def compute_gain(row):
        values = (
            max(0, domain_counts[side][ngram] - 0.75)
            / domain_counts[side].total()
            * math.log1p(1 / (1 + selected_counts[side, ngram]))
            for side, ngram in set(pairs[row])
        )
        return math.fsum(values) * odds[row] / (1 + odds[row]) / (len(pairs[row]) + 4)

    while remaining_rows := [row for row in range(120) if row not in order]:
        for row in sorted(remaining_rows, key=compute_gain, reverse=True)[
            : max(1, int(recompute_share * len(order)))
        ]:
            order.append(row)
            selected_counts.update(pairs[row])
    return order


@pytest.mark.parametrize(("sides", "share"), [(SIDES, 0), (SIDES, 0.2), (SIDES[:1], 0)])
def test_resemblance_order_follows_its_formula(tmp_path, monkeypatch, sides, share):
    monkeypatch.setattr(resemblance, "RECOMPUTE_SHARE", share)
    files = fit_on_tokens(ResemblanceRanker(), tmp_path, {side: DOMAIN[side] for side in sides})
    expected = compute_reference_order(files, sides, share)
    for limit in 1000, 50, 0:
        assert select_rows(files, POOL, limit) == expected[:limit]


def test_resemblance_prefixes_keep_the_topic_mix_unlike_the_score_order(tmp_path):
    domain = {"source": generate_lines(5, 300, "abcd") + generate_lines(6, 100, "klmn")}
    sources = [
        *generate_lines(7, 600, "wxyz"),
        *generate_lines(8, 200, "abcd"),
        *generate_lines(9, 200, "klmn"),
    ]
    random.Random(0).shuffle(sources)
    pool = {"source": sources, "target": sources}
    files = fit_on_tokens(ResemblanceRanker(), tmp_path, domain, pool)

    def get_minor_topic_share(rows):
        words = " ".join(sources[row] for row in rows).split()
        assert not set(words) & set("wxyz")
        return np.isin(words, list("klmn")).mean()

    order = select_rows(files, pool, 80)
    assert all(0.12 < get_minor_topic_share(order[:size]) < 0.35 for size in (20, 40, 80))
    assert get_minor_topic_share(np.argsort(compute_scores(files, pool))[:80]) < 0.05
