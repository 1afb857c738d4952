import random
from dataclasses import replace
from math import exp

import numpy as np
import pyarrow as pa
import pytest

from corpick.models.alignment import aligner
from corpick.models.alignment.aligner import PARAMETERS, AlignmentModel, align_words, train_aligner
from shared_data import read_moses_lines, requires_shared_data

HOUSES = [
    ("the house", "das haus"),
    ("the book", "das buch"),
    ("a book", "ein buch"),
    ("a house", "ein haus"),
]
MIDDLE_SWAPPED = [(0, 0), (1, 2), (2, 1), (3, 3)]


def build_columns(pairs):
    return [pa.array([pair[side] for pair in pairs], pa.string()) for side in (0, 1)]


def compute_links(model, pairs):
    rows = align_words(model, *build_columns(pairs)).links.to_pylist()
    return [list(zip(row[::2], row[1::2], strict=True)) for row in rows]


def generate_pairs(count):
    rng = random.Random(0)
    sentences = [
        [int(rng.paretovariate(0.4)) for _ in range(rng.randint(1, 20))] for _ in range(count)
    ]
    return [
        (
            " ".join(f"s{number}" for number in words),
            " ".join(f"t{number}" for number in sorted(words)[::2]),
        )
        for words in sentences
    ]


def test_first_step_counts_the_prior(monkeypatch):
    monkeypatch.setattr(aligner, "TRAINING_STEPS", 1)
    monkeypatch.setattr(aligner, "MIN_LINK_COUNT", 1e-3)
    counts = train_aligner(*build_columns([("a b", "x y")])).counts.counts
    off_diagonal = exp(-PARAMETERS.tension / 2)
    prior = (
        (1 - PARAMETERS.null_probability)
        * np.array([off_diagonal, off_diagonal, 1, 1])
        / (1 + off_diagonal)
    )
    assert np.sort(counts) == pytest.approx(prior, abs=1e-4)


def test_known_translations_outweigh_the_diagonal():
    pair = ("the book a house", "das ein buch haus")
    assert compute_links(train_aligner(*build_columns(HOUSES)), [pair]) == [MIDDLE_SWAPPED]


def test_inflected_forms_share_a_stem_but_numbers_do_not():
    counts = train_aligner(
        *build_columns([("größere größeren größte 1234567 1234568", "x")])
    ).counts
    assert sorted(counts.source_occurrences) == [1, 1, 1, 2]


def test_a_repeated_word_is_aligned_by_its_context_off_the_diagonal():
    pair = ("1 2 3 the house the book", "das haus das buch 1 2 3")
    expected = [(0, 4), (1, 5), (2, 6), (3, 0), (4, 1), (5, 2), (6, 3)]
    assert compute_links(train_aligner(*build_columns(HOUSES * 50)), [pair]) == [expected]


@pytest.mark.parametrize("names", [("zebulon", "1987"), ("NULL", "|||"), ("<s>", "<unk>")])
def test_unknown_words_are_linked_by_spelling(names):
    pair = ("the {} {} house".format(*names), "das {1} {0} haus".format(*names))
    assert compute_links(train_aligner(*build_columns(HOUSES)), [pair]) == [MIDDLE_SWAPPED]


def test_words_absent_from_the_sample_are_learnt_from_the_shard():
    model = train_aligner(*build_columns(HOUSES))
    reordered_pair = ("the red cat house", "das katze rot haus")
    supporting_pairs = [("the cat", "das katze"), ("red book", "rot buch")]
    assert compute_links(model, [reordered_pair]) == [[(0, 0), (1, 1), (2, 2), (3, 3)]]
    assert compute_links(model, [reordered_pair, *supporting_pairs * 5])[0] == MIDDLE_SWAPPED


def test_results_do_not_depend_on_threads_or_order(tmp_path):
    pairs = generate_pairs(3000)
    sample, shard = pairs[:2000], pairs[1000:]
    train_aligner(*build_columns(sample)).save(tmp_path / "one")
    train_aligner(*build_columns(sample[::-1]), threads=3).save(tmp_path / "other")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "other").read_bytes()

    expected = align_words(train_aligner(*build_columns(sample)), *build_columns(shard))
    actual = align_words(
        AlignmentModel.load(tmp_path / "one"), *build_columns(shard[::-1]), threads=3
    )
    assert expected.links.to_pylist() == actual.links.to_pylist()[::-1]
    assert expected.forward.tobytes() == actual.forward[::-1].tobytes()
    assert expected.backward.tobytes() == actual.backward[::-1].tobytes()


@pytest.mark.parametrize("sample", [[], [("a", "x")]])
def test_empty_and_one_pair_models_can_align(sample):
    model = train_aligner(*build_columns(sample))
    assert compute_links(model, []) == []
    assert compute_links(model, [("b", "y"), ("", "y"), ("b", "")]) == [[(0, 0)], [], []]


def test_sentences_are_limited_to_255_tokens():
    model = train_aligner(*build_columns(HOUSES))
    line = " ".join(map(str, range(255)))
    assert compute_links(model, [(line, line)]) == [[(i, i) for i in range(255)]]
    with pytest.raises(ValueError, match="255 tokens"):
        compute_links(model, [(line + " more", line)])


def test_unequal_sides_and_corrupt_models_are_rejected():
    with pytest.raises(ValueError, match="number of sentences"):
        train_aligner(pa.array(["a", "b"]), pa.array(["x"]))
    model = train_aligner(*build_columns(HOUSES))
    corrupt_model = replace(model, counts=model.counts._replace(partners=model.counts.partners + 4))
    with pytest.raises(ValueError, match="do not fit"):
        compute_links(corrupt_model, HOUSES)


@requires_shared_data
def test_most_links_are_those_of_fast_align():
    pairs = list(zip(read_moses_lines("train.en"), read_moses_lines("train.de"), strict=True))
    rows = compute_links(train_aligner(*build_columns(pairs)), pairs)
    actual = {(row, f"{i}-{j}") for row, links in enumerate(rows) for i, j in links}
    expected = {
        (row, link)
        for row, line in enumerate(read_moses_lines("train.al"))
        for link in line.split()
    }
    assert len(actual & expected) > 0.8 * len(actual)
    assert len(actual & expected) > 0.8 * len(expected)
