import math
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pytest

from arpa import read_arpa
from corpick.errors import InputError
from corpick.models.ngram.arpa import write_arpa
from corpick.models.ngram.kneser_ney import estimate_model, find_frequent_words
from corpick.models.ngram.scoring import compute_cross_entropy
from shared_data import SHARED_DIRECTORY, read_moses_lines, requires_shared_data


def compute_reference_discounts(counts):
    count_of_counts = Counter(counts)
    if count_of_counts[1] and count_of_counts[2] and count_of_counts[3]:
        discount_base = count_of_counts[1] / (count_of_counts[1] + 2 * count_of_counts[2])
        discounts = [
            count
            - (count + 1) * discount_base * count_of_counts[count + 1] / count_of_counts[count]
            for count in (1, 2, 3)
        ]
        if min(discounts) > 0:
            return [0, *discounts]
    return [0, 0.5, 1, 1.5]


def estimate_reference_model(lines, order, closed=None):
    """Return the n-gram table of `lines` up to `order`, by Chen and Goodman's formulas."""
    words = {"<unk>", "</s>", *(closed or " ".join(lines).split())}
    raw_counts = Counter()
    for line in lines:
        text = ("<s>", *(word if word in words else "<unk>" for word in line.split()), "</s>")
        for size in range(1, order + 1):
            raw_counts.update(text[start : start + size] for start in range(len(text) - size + 1))
    continuation_counts = Counter(ngram[1:] for ngram in raw_counts)
    adjusted_counts = {(word,): 0 for word in words}
    adjusted_counts |= {
        ngram: count if len(ngram) == order or ngram[0] == "<s>" else continuation_counts[ngram]
        for ngram, count in raw_counts.items()
    }
    del adjusted_counts["<s>",]
    probability, backoff = {(): 1 / len(words), ("<s>",): 1}, defaultdict(lambda: 1)
    for size in range(1, order + 1):
        counts = {ngram: count for ngram, count in adjusted_counts.items() if len(ngram) == size}
        discounts, total, discount_mass = (
            compute_reference_discounts(counts.values()),
            Counter(),
            Counter(),
        )
        for ngram, count in counts.items():
            total[ngram[:-1]] += count
            discount_mass[ngram[:-1]] += discounts[min(count, 3)]
        for ngram, count in counts.items():
            backoff[ngram[:-1]] = gamma = discount_mass[ngram[:-1]] / total[ngram[:-1]]
            discounted = (count - discounts[min(count, 3)]) / total[ngram[:-1]]
            probability[ngram] = discounted + gamma * probability[ngram[1:]]
    return {
        ngram: (math.log10(value), math.log10(backoff[ngram]))
        for ngram, value in probability.items()
        if ngram
    }


def assert_close(table, expected):
    assert table.keys() == expected.keys()
    np.testing.assert_allclose(
        [table[ngram] for ngram in expected], list(expected.values()), atol=1e-5
    )


def test_one_line_matches_hand_computed_probabilities(tabulate_model):
    # Every count is 1, discounted by 0.5. The unigram discount mass goes to <unk>, a and </s>.
    unigram = 0.5 / 2 + 0.5 / 3
    expected = {
        ("<unk>",): (0.5 / 3, 1),
        ("<s>",): (1, 0.5),
        ("</s>",): (unigram, 1),
        ("a",): (unigram, 0.5),
        ("<s>", "a"): (0.5 + 0.5 * unigram, 1),
        ("a", "</s>"): (0.5 + 0.5 * unigram, 1),
    }
    table = tabulate_model(estimate_model(pa.array(["a"]), 2))
    assert_close(table, {ngram: np.log10(values) for ngram, values in expected.items()})


@pytest.mark.parametrize("closed", [None, ["wö0", "wö2", "wö3", "wö7", "unseen"]])
@pytest.mark.parametrize("count", [1, 50, 600])
@pytest.mark.parametrize("order", [1, 2, 3, 6])
def test_model_matches_the_kneser_ney_formulas(
    order, count, closed, generate_lines, tabulate_model
):
    lines = generate_lines(order, count, words=200)
    model = estimate_model(pa.array(lines), order, closed and pa.array(closed))
    assert_close(tabulate_model(model), estimate_reference_model(lines, order, closed))


@requires_shared_data
def test_model_matches_lmplz(tabulate_model):
    model = estimate_model(pa.array(read_moses_lines("train.de")), 5)
    assert_close(
        tabulate_model(model),
        tabulate_model(read_arpa(SHARED_DIRECTORY / "reference/moses/lm.arpa.gz")),
    )


def test_model_is_independent_of_line_order_chunks_and_threads(generate_lines, tabulate_model):
    lines = generate_lines(0, 40_000, words=12)
    reordered_chunks = pa.chunked_array([lines[:999:-1], lines[:1000]])
    assert tabulate_model(estimate_model(reordered_chunks, 4, threads=3)) == tabulate_model(
        estimate_model(pa.array(lines), 4)
    )


@pytest.mark.parametrize("closed", [None, pa.array(["wö0", "wö1", "wö5", "unseen"])])
@pytest.mark.parametrize("count", [0, 1, 50])
def test_sums_to_one_in_kenlm(count, closed, generate_lines, sum_kenlm_probabilities):
    lines = generate_lines(1, count)
    model = estimate_model(pa.array(lines, pa.string()), 5, closed)
    totals = sum_kenlm_probabilities(model, lines + generate_lines(2, 20, words=60))
    np.testing.assert_allclose(totals, 1, atol=1e-5)


def test_kenlm_reads_words_outside_a_closed_vocabulary_as_one_word(generate_lines, tmp_path):
    train_lines, test_lines = generate_lines(3, 300), generate_lines(4, 50, words=60)
    vocabulary = ["wö0", "wö1", "wö2"]

    def replace_rare_words(lines):
        return pa.array(
            [
                " ".join(word if word in vocabulary else "rare" for word in line.split())
                for line in lines
            ]
        )

    write_arpa(estimate_model(pa.array(train_lines), 3, pa.array(vocabulary)), tmp_path / "closed")
    write_arpa(estimate_model(replace_rare_words(train_lines), 3), tmp_path / "rewritten")
    actual = compute_cross_entropy(str(tmp_path / "closed"), pa.array(test_lines))
    # The rewritten text's model has one more word in its uniform distribution: its own <unk>.
    expected = compute_cross_entropy(str(tmp_path / "rewritten"), replace_rare_words(test_lines))
    np.testing.assert_allclose(actual, expected, atol=0.01)


def test_empty_lines_match_the_reference_model(tabulate_model):
    assert_close(
        tabulate_model(estimate_model(pa.array(["", ""]), 3)), estimate_reference_model(["", ""], 3)
    )


def test_literal_special_tokens_are_counted_as_unknown_words(tabulate_model):
    model = estimate_model(pa.array(["NULL <s> ||| </s> <unk>"]), 3)
    expected = estimate_reference_model(["NULL x ||| x x"], 3, closed=["NULL", "|||"])
    assert_close(tabulate_model(model), expected)


def test_frequent_words_are_filtered_by_count_and_sorted():
    lines = pa.array(["c b ä", "", "ä b b", "a"])
    assert find_frequent_words(lines, 1).to_pylist() == ["a", "b", "c", "ä"]
    assert find_frequent_words(lines, 2).to_pylist() == ["b", "ä"]
    assert find_frequent_words(lines, 4).to_pylist() == []


def test_order_must_be_positive():
    with pytest.raises(InputError, match="order 0"):
        estimate_model(pa.array(["a"]), 0)
