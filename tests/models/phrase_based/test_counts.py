import math
import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from aligned import build_aligned_corpus
from corpick.models.phrase_based.counts import (
    PhraseCandidates,
    PhraseCounts,
    collect_phrases,
    extract_phrase_pairs,
    keep_top_translations,
    sum_counts,
)
from corpick.models.phrase_based.merging import MergedModel
from shared_data import read_moses_lines, requires_shared_data


def generate_rows(rng, count, max_length=10):
    for _ in range(count):
        source_length, target_length = rng.randint(1, max_length), rng.randint(1, max_length)
        links = {
            (source_index, min(target_length - 1, max(0, source_index + rng.randint(-1, 1))))
            for source_index in rng.choices(range(source_length), k=source_length)
        }
        yield (
            " ".join(rng.choices(["a", "b", "c", "NULL", "|||"], k=source_length)),
            " ".join(rng.choices(["w", "x", "y", "NULL", "<s>"], k=target_length)),
            " ".join(
                f"{source_index}-{target_index}" for source_index, target_index in sorted(links)
            ),
        )


def tabulate_scores(candidates, scores):
    pairs = zip(*(side.to_pylist() for side in vars(candidates.phrases).values()), strict=True)
    values = np.exp(np.hstack([scores.translation, scores.reordering]).astype(float))
    return {
        pair: row
        for pair, row, present in zip(pairs, values, scores.present, strict=True)
        if present
    }


def build_candidates(corpus):
    return PhraseCandidates(collect_phrases(extract_phrase_pairs(corpus["source_tokens"], corpus)))


def train_table(corpus):
    candidates = build_candidates(corpus)
    model = MergedModel(candidates, candidates.count_phrases(corpus))
    return tabulate_scores(candidates, model.compute_scores())


def test_scores_match_hand_computed_values():
    rows = [("a b", "x y", "0-0 1-1"), ("a b", "y z", "0-1 1-0"), ("a c", "x", "0-0")]
    table = train_table(build_aligned_corpus(rows))
    assert set(table) == {
        ("a", "x"), ("a", "z"), ("b", "y"), ("a b", "x y"), ("a b", "y z"), ("a c", "x"),
    }  # fmt: skip
    # "x" is extracted three times, twice with "a"; "a" three times; w(x|a) = 2/3; w(a|x) = 1.
    assert table["a", "x"][:4] == pytest.approx([2 / 3, 1, 2 / 3, 2 / 3])
    # "c" is the only unlinked source word, so w(c|NULL) = 1.
    assert table["a c", "x"][:4] == pytest.approx([1 / 3, 1, 1, 2 / 3])
    # "a" follows "b" in the target, which is a swap, and does not end the source: a jump.
    assert table["a", "z"][4:] == pytest.approx([0.2, 0.6, 0.2, 0.2, 0.2, 0.6])


def test_extraction_equals_brute_force():
    rows = list(generate_rows(random.Random(1), 150))
    expected = Counter()
    for source, target, links in rows:
        source_words, target_words = source.split(), target.split()
        points = [tuple(map(int, link.split("-"))) for link in links.split()]
        spans = [
            [
                range(i, j)
                for i in range(word_count)
                for j in range(i + 1, min(word_count, i + 7) + 1)
            ]
            for word_count in (len(source_words), len(target_words))
        ]
        for source_span in spans[0]:
            for target_span in spans[1]:
                if any(i in source_span for i, _ in points) and all(
                    (i in source_span) == (j in target_span) for i, j in points
                ):
                    expected[
                        " ".join(source_words[i] for i in source_span),
                        " ".join(target_words[j] for j in target_span),
                    ] += 1
    aligned = build_aligned_corpus(rows)
    for text in (aligned["source_tokens"], None):
        actual = extract_phrase_pairs(text, aligned).to_pylist()
        assert {(row["source"], row["target"]): row["count"] for row in actual} == expected


@pytest.mark.parametrize("seed", range(5))
def test_merging_pruned_counts_equals_training_on_the_concatenation(seed):
    rng = random.Random(seed)
    parts = [build_aligned_corpus(generate_rows(rng, 60)) for _ in range(3)]
    corpus = pa.concat_tables(parts)
    candidates = PhraseCandidates(
        collect_phrases(
            keep_top_translations(extract_phrase_pairs(pa.array(["a b NULL c a"]), corpus), 3)
        )
    )
    model = MergedModel(candidates, candidates.count_phrases(parts[0]))
    serialised_counts = sum_counts(
        [candidates.count_phrases(part) for part in parts[1:]]
    ).to_bytes()
    model.add_counts(PhraseCounts.from_bytes(serialised_counts))
    merged = tabulate_scores(candidates, model.compute_scores())
    retrained, domain = train_table(corpus), train_table(parts[0])
    assert len(merged) == len(candidates.phrases.source) > 10
    for pair, row in merged.items():
        assert list(row[:4]) == list(retrained[pair][:4])
        assert list(row[4:]) == list(domain.get(pair, retrained[pair])[4:])


@pytest.mark.parametrize("weight", [1, 0.3])
def test_subtracting_counts_restores_the_model_exactly(weight):
    rng = random.Random(7)
    domain, batch = (
        build_aligned_corpus(generate_rows(rng, 50)),
        build_aligned_corpus(generate_rows(rng, 80)),
    )
    corpus = pa.concat_tables([domain, batch])
    candidates = build_candidates(corpus)
    model = MergedModel(candidates, candidates.count_phrases(domain))
    original_scores = model.compute_scores()
    model.add_counts(candidates.count_phrases(batch), weight)
    assert model.compute_scores().present.sum() > original_scores.present.sum()
    model.subtract_counts(candidates.count_phrases(batch), weight)
    for name, values in vars(model.compute_scores()).items():
        assert np.array_equal(values, getattr(original_scores, name))


def test_a_link_outside_the_sentence_is_rejected():
    with pytest.raises(ValueError, match="outside"):
        extract_phrase_pairs(pa.array(["a"]), build_aligned_corpus([("a", "x", "0-1")]))


@pytest.fixture(scope="module")
def moses_training():
    return build_aligned_corpus(
        zip(*(read_moses_lines(f"train.{side}") for side in ("en", "de", "al")), strict=True)
    )


def read_moses_table(name):
    rows = (line.split(" ||| ") for line in read_moses_lines(name))
    return {(row[0], row[1]): [float(value) for value in row[2].split()] for row in rows}


@requires_shared_data
def test_phrase_and_reordering_tables_match_moses(moses_training):
    table = train_table(moses_training)
    phrases, reordering = read_moses_table("phrase-table"), read_moses_table("reordering-table")
    assert set(table) == set(phrases) == set(reordering)
    actual = np.array([table[pair] for pair in phrases])
    expected = np.array([phrases[pair] + reordering[pair] for pair in phrases])
    exact_columns = [0, 2, *range(4, 10)]
    np.testing.assert_allclose(actual[:, exact_columns], expected[:, exact_columns], rtol=6e-6)
    assert np.isclose(actual[:, 1:4:2], expected[:, 1:4:2], rtol=2e-3, atol=0).all(1).mean() >= 0.98


@requires_shared_data
def test_word_tables_match_moses(moses_training):
    """A word pair with one link has the word tables' entries as its lexical weights."""
    direct = {
        (source_word, target_word): float(probability)
        for target_word, source_word, probability in map(str.split, read_moses_lines("lex.f2e"))
    }
    inverse = {
        (source_word, target_word): float(probability)
        for source_word, target_word, probability in map(str.split, read_moses_lines("lex.e2f"))
    }
    linked_pairs = [pair for pair in direct if "NULL" not in pair]
    word_corpus = build_aligned_corpus(
        (source_word, target_word, "0-0") for source_word, target_word in linked_pairs
    )
    candidates = build_candidates(word_corpus)
    model = MergedModel(
        candidates, candidates.count_phrases(word_corpus)
    )  # makes each pair present
    model.add_counts(
        candidates.count_phrases(moses_training), 2.0**36
    )  # and makes those counts negligible
    table = tabulate_scores(candidates, model.compute_scores())
    for pair in linked_pairs:
        assert math.isclose(table[pair][1], inverse[pair], abs_tol=1e-7)
        assert math.isclose(table[pair][3], direct[pair], abs_tol=1e-7)
