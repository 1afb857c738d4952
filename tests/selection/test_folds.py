"""Assigning in-domain pairs to folds, and excluding their near copies from training."""

import random

import numpy as np
import pyarrow as pa

import toy
from corpick.dedup.domain_text import add_token_columns
from corpick.selection.folds import assign_folds, remove_near_copies
from corpick.settings.schema import SelectSettings

WORDS = [word for stem in ("lin", "dor", "wux", "sap") for word in toy.generate_words(stem, 60)]


def build_table(pairs):
    sides = dict(zip(("source", "target"), map(list, zip(*pairs, strict=True)), strict=True))
    return add_token_columns(pa.table(sides), ("qaa", "qab"))


def generate_domain_pairs():
    """Return 800 pairs, where row 600 + n is row n with a number appended."""
    pairs = toy.generate_pairs(1, 600, WORDS)
    return pairs + [(f"{source} 12", f"{target} 12") for source, target in pairs[:200]]


def test_near_copies_share_a_fold_and_exactly_one_is_evaluated():
    folds = assign_folds(build_table(generate_domain_pairs()))
    assert (folds.assignments[:200] == folds.assignments[600:]).all()
    assert (
        (folds.is_evaluated[:200] ^ folds.is_evaluated[600:]) == (folds.assignments[:200] > 0)
    ).all()
    assert (folds.is_evaluated[200:600] == (folds.assignments[200:600] > 0)).all()


def test_the_folds_contain_nearly_half_of_the_words_in_equal_parts():
    train = build_table(generate_domain_pairs())
    lengths = np.array([len(line.split()) for line in train["source_tokens"].to_pylist()])
    unassigned_share, *fold_shares = (
        np.bincount(assign_folds(train).assignments, lengths) / lengths.sum()
    )
    assert 0.5 <= unassigned_share < 0.51 and all(0.22 < share < 0.28 for share in fold_shares)


def test_fold_assignment_is_independent_of_row_order():
    pairs = generate_domain_pairs()
    order = random.Random(0).sample(range(len(pairs)), len(pairs))
    folds, shuffled_folds = (
        assign_folds(build_table(pairs)),
        assign_folds(build_table([pairs[index] for index in order])),
    )
    assert (folds.assignments[order] == shuffled_folds.assignments).all()
    assert (folds.is_evaluated[order] == shuffled_folds.is_evaluated).all()


def test_a_corpus_of_one_pair_has_no_fold():
    assert assign_folds(build_table(generate_domain_pairs()[:1])).used_numbers == []


def test_near_copies_of_either_side_of_a_held_out_pair_are_removed():
    (held_out, other_pair), unrelated_pair = (
        toy.generate_pairs(2, 2, WORDS),
        toy.generate_pairs(3, 1, WORDS)[0],
    )
    pool = build_table(
        [(f"{held_out[0]} 7", other_pair[1]), (other_pair[0], f"1. {held_out[1]}"), unrelated_pair]
    )
    assert remove_near_copies(build_table([held_out]), pool)["source"].to_pylist() == [
        unrelated_pair[0]
    ]


def test_only_the_default_gate_and_judge_use_folds():
    variants = (
        SelectSettings(folds=False),
        SelectSettings(gate="no_worse"),
        SelectSettings(judge="neural"),
    )
    assert SelectSettings().uses_folds and not any(settings.uses_folds for settings in variants)
