from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from corpick.errors import InputError
from corpick.models.ngram.kneser_ney import estimate_model
from corpick.models.ngram.mixture import (
    compute_log_probabilities,
    fit_mixture_weights,
    interpolate_models,
    multiply_models,
)


@pytest.fixture
def models(generate_lines):
    """Models of mixed orders and overlapping vocabularies; one is closed, and one is empty."""
    return [
        estimate_model(pa.array(generate_lines(0, 60, words=15)), 4),
        estimate_model(pa.array(generate_lines(1, 200, words=30, first_word=5)), 3),
        estimate_model(pa.array(generate_lines(2, 60)), 3, pa.array(["wö0", "wö3", "unseen"])),
        estimate_model(pa.array([], pa.string()), 2),
    ]


def compute_backoff_score(table, ngram):
    if ngram in table:
        return table[ngram][0]
    return table.get(ngram[:-1], (0, 0))[1] + compute_backoff_score(table, ngram[1:])


def compute_component_probabilities(tables, ngrams):
    """Return p(last word) of `ngrams` under each of `tables`, with the <unk> mass divided."""
    vocabularies = [{ngram[0] for ngram in table} for table in tables]
    union = set().union(*vocabularies)
    min_unk_score = min(table["<unk>",][0] for table in tables)
    rows = []
    for table, words in zip(tables, vocabularies, strict=True):
        reserved_share = 10 ** (min_unk_score - table["<unk>",][0]) / 2
        shares = {word: (1 - reserved_share) / len(union - words) for word in union - words}
        shares |= dict.fromkeys(words - {"<unk>"}, 1)
        rows.append(
            [
                shares.get(ngram[-1], reserved_share)
                * 10
                ** compute_backoff_score(
                    table, tuple(word if word in words else "<unk>" for word in ngram)
                )
                for ngram in ngrams
            ]
        )
    return np.array(rows)


def test_listed_ngrams_have_the_mixtures_probability(models, tabulate_model):
    weights = np.array([0.4, 0.3, 0.2, 0.1])
    tables = [tabulate_model(model) for model in models]
    mixed = tabulate_model(interpolate_models(models, 7 * weights))
    assert mixed.keys() == set().union(*tables)
    expected = weights @ compute_component_probabilities(tables, mixed)
    np.testing.assert_allclose([10**log for log, _ in mixed.values()], expected, rtol=1e-5)


@pytest.mark.parametrize("weights", [[4, 3, 2, 1], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]])
def test_sums_to_one_in_kenlm(weights, models, generate_lines, sum_kenlm_probabilities):
    lines = generate_lines(0, 15, words=15) + generate_lines(5, 15, words=50)
    np.testing.assert_allclose(
        sum_kenlm_probabilities(interpolate_models(models, weights), lines), 1, atol=1e-5
    )


def test_sums_to_one_where_every_word_follows_a_context(generate_lines, sum_kenlm_probabilities):
    closed = pa.array(["wö0", "wö1"])
    models = [estimate_model(pa.array(generate_lines(seed, 2000)), 4, closed) for seed in (0, 1)]
    totals = sum_kenlm_probabilities(interpolate_models(models, [0.3, 0.7]), generate_lines(2, 50))
    np.testing.assert_allclose(totals, 1, atol=1e-5)


def test_a_model_mixed_with_itself_is_unchanged(models, tabulate_model):
    original, mixed = (
        tabulate_model(models[1]),
        tabulate_model(interpolate_models([models[1]] * 2, [0.2, 0.8])),
    )
    np.testing.assert_allclose(
        [mixed[ngram] for ngram in original], list(original.values()), atol=1e-5
    )


def test_the_mixture_is_independent_of_the_thread_count(generate_lines, tabulate_model):
    models = [estimate_model(pa.array(generate_lines(seed, 3000, words=300)), 3) for seed in (0, 1)]
    assert tabulate_model(interpolate_models(models, [1, 2], threads=3)) == tabulate_model(
        interpolate_models(models, [1, 2])
    )


def test_weights_maximise_the_likelihood(models, generate_lines, tabulate_model):
    lines = generate_lines(6, 30, words=15) + generate_lines(7, 60, words=40, first_word=5)
    texts = [("<s>", *line.split(), "</s>") for line in lines]
    ngrams = [text[:end] for text in texts for end in range(2, len(text) + 1)]
    probabilities_0, probabilities_1 = compute_component_probabilities(
        [tabulate_model(model) for model in models[:2]], ngrams
    )
    grid = np.linspace(0, 1, 1001)[:, None]
    best_weight = grid[
        np.log(grid * probabilities_0 + (1 - grid) * probabilities_1).sum(axis=1).argmax(), 0
    ]
    assert 0.1 < best_weight < 0.9
    np.testing.assert_allclose(
        fit_mixture_weights(models[:2], pa.array(lines)), [best_weight, 1 - best_weight], atol=1e-3
    )


def test_a_small_vocabulary_does_not_increase_the_mixture_weight(generate_lines):
    small_model = estimate_model(pa.array(["other words"]), 3)
    large_model = estimate_model(pa.array(generate_lines(0, 500, words=300)), 3)
    assert (
        fit_mixture_weights(
            [small_model, large_model], pa.array(generate_lines(1, 100, words=300))
        )[0]
        < 0.05
    )


def test_weights_are_equal_without_held_out_lines(models):
    assert fit_mixture_weights(models, pa.array([], pa.string())).tolist() == [0.25] * 4


@pytest.mark.parametrize("weights", [[1], [0, 0], [2, -1], [1, np.nan]])
def test_invalid_weights_are_rejected(weights, models):
    with pytest.raises(InputError, match="weight"):
        interpolate_models(models[:2], weights)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda array: array + 10**6, "out of range"),
        (np.zeros_like, "sorted"),
        (lambda array: array[1:], "equally long"),
    ],
)
def test_corrupt_models_are_rejected(corrupt, message, models):
    unigrams, bigrams, *_ = models[0].orders
    corrupt_model = replace(
        models[0], orders=(unigrams, bigrams._replace(word=corrupt(bigrams.word)))
    )
    with pytest.raises(ValueError, match=message):
        interpolate_models([corrupt_model], [1])


def test_a_product_scores_any_line_as_the_weighted_sum_of_its_parts(
    models, tabulate_model, generate_lines
):
    components, powers = models[:2], np.array([0.7, -0.2])
    table, lines = (
        tabulate_model(multiply_models(components, powers)),
        generate_lines(9, 40, words=45),
    )
    line_scores = compute_log_probabilities(components, pa.array(lines))
    for line, scores in zip(lines, line_scores.T, strict=True):
        words = ["<s>", *(word if (word,) in table else "<unk>" for word in line.split()), "</s>"]
        ngrams = [tuple(words[max(0, index - 3) : index + 1]) for index in range(1, len(words))]
        expected = np.log(
            compute_component_probabilities(list(map(tabulate_model, components)), ngrams)
        ).sum(axis=1)
        assert scores == pytest.approx(expected, abs=1e-4)
        product = sum(compute_backoff_score(table, ngram) for ngram in ngrams) * np.log(10)
        assert product == pytest.approx(powers @ expected, abs=1e-4)
