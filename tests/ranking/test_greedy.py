"""Each greedy ranking against its formula, evaluated for every line at every step."""

import random
from collections import Counter
from math import log

import pytest

from rankings import build_text_column, fit_ranker, rank_greedily


def count_ngrams(lines, order):
    rows = [line.split() for line in lines]
    return Counter(
        tuple(words[index : index + size])
        for words in rows
        for size in range(1, order + 1)
        for index in range(len(words) - size + 1)
    )


def generate_texts(seed):
    rng = random.Random(seed)
    return (
        [" ".join(rng.choices(letters, k=rng.randint(1, 6))) for _ in range(size)]
        for letters, size in (("abcdefghij", 15), ("abcdefghijkl", 5), ("abcdefghijklmn", 60))
    )


def assert_greedy_order(order, pool, compute_gain, is_eligible):
    """Assert that each line in `order` has the maximum gain, within rounding tolerance."""
    remaining_lines, selected_lines = dict(enumerate(pool)), []
    for index in order:
        gains = {
            index: compute_gain(line, selected_lines)
            for index, line in remaining_lines.items()
            if is_eligible(line, selected_lines)
        }
        assert gains[index] == pytest.approx(max(gains.values()), rel=1e-9)
        selected_lines.append(remaining_lines.pop(index))
    assert len(order) > 20 and not any(
        is_eligible(line, selected_lines) for line in remaining_lines.values()
    )


@pytest.mark.parametrize("seed", range(5))
def test_infrequent_ngram_recovery_breaks_ties_by_line_order(seed, tmp_path):
    text, domain_lines, pool = generate_texts(seed)
    targets, counts, remaining_lines, expected = (
        count_ngrams(text, 3),
        count_ngrams(domain_lines, 3),
        dict(enumerate(pool)),
        [],
    )
    while remaining_lines:
        gains = {
            index: sum(
                max(0, 3 - counts[ngram]) for ngram in count_ngrams([line], 3) if ngram in targets
            )
            for index, line in remaining_lines.items()
        }
        best_index = max(gains, key=gains.get)
        if not gains[best_index]:
            break
        expected.append(best_index)
        counts += count_ngrams([remaining_lines.pop(best_index)], 3)
    files = fit_ranker("infrequent", tmp_path, text, domain_lines, order=3, threshold=3)
    assert rank_greedily("infrequent", files, pool) == expected


@pytest.mark.parametrize("seed", range(3))
def test_feature_decay_follows_its_formula(seed, tmp_path):
    text, _, pool = generate_texts(seed)
    targets, pool_counts, word_count = (
        count_ngrams(text, 3),
        count_ngrams(pool, 3),
        count_ngrams(pool, 1).total(),
    )

    def compute_gain(line, selected_lines):
        selected_counts = count_ngrams(selected_lines, 3)
        values = (
            count
            * log(word_count / pool_counts[ngram])
            * len(ngram)
            * 0.5 ** selected_counts[ngram]
            for ngram, count in count_ngrams([line], 3).items()
            if ngram in targets
        )
        return sum(values) / len(line.split())

    files = fit_ranker("feature_decay", tmp_path, text, pool=pool, order=3)
    assert_greedy_order(
        rank_greedily("feature_decay", files, pool), pool, compute_gain, compute_gain
    )


@pytest.mark.parametrize("seed", range(3))
def test_cynical_selection_follows_its_formula(seed, tmp_path):
    text, _, pool = generate_texts(seed)
    targets = count_ngrams(text, 1)

    def compute_decrease(line, selected_lines):
        selected_counts, line_counts = count_ngrams(selected_lines, 1), count_ngrams([line], 1)
        selected_size, word_count = selected_counts.total(), line_counts.total()
        penalty = (
            log((selected_size + word_count) / selected_size)
            if selected_size
            else log((word_count + 0.02) / 0.01)
        )
        gain = sum(
            targets[word] * log((selected_counts[word] + 0.01) / (selected_counts[word] + count))
            for word, count in line_counts.items()
        )
        return -(penalty + gain / targets.total())

    order = rank_greedily("cynical", fit_ranker("cynical", tmp_path, text), pool)
    assert_greedy_order(
        order, pool, compute_decrease, lambda line, _: count_ngrams([line], 1) & targets
    )


def test_oov_selects_pairs_for_valid_unknown_words_up_to_the_threshold(tmp_path):
    text, oov_words = ["old new tpyo"], build_text_column(["new"])
    files = fit_ranker("oov", tmp_path, text, ["old"], threshold=2, get_oov_words=lambda: oov_words)
    assert rank_greedily("oov", files, ["old", "new old", "new", "new other", "tpyo"]) == [1, 2]


@pytest.mark.parametrize(("ced", "expected_index"), [(1.29, 0), (1.33, 1)])
def test_weighted_gain_matches_manual_calculation(tmp_path, ced, expected_index):
    # "a" is in the text twice and known once, "b" and "a b" are in it once. So the first line gains
    # (1.5 * 2 + 0.5 * 3 + 0.075 * 3) / sqrt(4 * 2^ced), which equals the other's 1.5 at 1.311.
    files = fit_ranker("weighted", tmp_path, ["a b", "a"], ["a"], threshold=3)
    assert rank_greedily("weighted", files, ["a b x x", "b"], [ced, 0.0])[0] == expected_index
