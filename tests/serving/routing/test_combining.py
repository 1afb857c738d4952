import random

import numpy as np
import pyarrow as pa
import pytest
from sacrebleu.metrics.lib_ter import BeamEditDistance, translation_edit_rate

import toy
from corpick.models.ngram.kneser_ney import estimate_model
from corpick.native import _ter
from corpick.native.strings import from_texts, to_buffers
from corpick.serving.routing.combining import combine_systems
from corpick.serving.routing.network import (
    MAX_BACKBONE_WORDS,
    build_confusion_network,
    compute_sentence_bleu,
    compute_votes,
    select_backbone,
)


def perturb_words(rng, words, edit_count):
    words = list(words)
    for _ in range(edit_count):
        start, destination = rng.randrange(len(words) + 1), rng.randrange(len(words) + 1)
        span, words[start : start + 2] = words[start : start + 2], []
        words[destination:destination] = rng.choice([span, span, ["x"], [*span, "y"]])
    return words


def test_ter_alignments_have_the_edits_that_sacrebleu_counts():
    rng, match_count = random.Random(1), 0
    for _ in range(200):
        reference = rng.choices("abcdefghijkl", k=rng.randint(1, 15))
        words = perturb_words(rng, reference, rng.randint(0, 3))
        lines = (to_buffers(from_texts([" ".join(side)])) for side in (words, reference))
        positions, slots, (edit_count,) = _ter.align_lines(*lines)
        assert sorted(positions) == list(range(len(words))) and (np.diff(slots) >= 0).all()
        shifted_words = [words[index] for index in positions]
        aligned_words = [
            (word, reference[slot // 2])
            for word, slot in zip(shifted_words, slots, strict=True)
            if slot % 2
        ]
        edit_distance = (
            len(words)
            + len(reference)
            - sum(1 + (first_word == second_word) for first_word, second_word in aligned_words)
        )
        assert edit_distance == BeamEditDistance(reference)(shifted_words)[0] <= edit_count
        expected_count = translation_edit_rate(words, reference)[0]
        assert abs(edit_count - expected_count) <= 1
        match_count += edit_count == expected_count
    assert match_count >= 195  # sacreBLEU may break ties between shifts differently


def test_sentence_bleu_matches_a_manual_calculation():
    ((bleu,),) = compute_sentence_bleu(["a b c"], ["a b d e"])
    assert bleu == pytest.approx((3 / 4 * 2 / 3 * 1 / 2 * 1) ** 0.25 * np.exp(1 - 5 / 4))


def test_confusion_network_matches_a_manual_alignment():
    votes = compute_votes([["c d a b"], ["a b c d", "a b x d"], ["a b c e d"]])
    assert select_backbone(votes) == "a b c d"
    slots = [
        {word: list(3 * shares) for word, shares in slot.items()}
        for slot in build_confusion_network(votes)
    ]
    full_shares = [3, 3, 3]
    assert slots == [
        {"a": full_shares},
        {"b": full_shares},
        {"c": [3, 2, 3], "x": [0, 1, 0]},
        {"": [3, 3, 0], "e": [0, 0, 3]},
        {"d": full_shares},
    ]


def test_an_overlong_backbone_is_not_aligned():
    line = " ".join(["a"] * 20 * MAX_BACKBONE_WORDS)
    slots = build_confusion_network(compute_votes([[line], [f"{line} b"]]))
    assert [list(slot) for slot in slots[:-1]] == [["a"]] * (20 * MAX_BACKBONE_WORDS - 1)


def test_combination_outperforms_systems_with_independent_errors():
    rng = random.Random(1)

    def generate_votes(lines):
        return [
            compute_votes([[" ".join(perturb_words(rng, line.split(), 1))] for _ in range(5)])
            for line in lines
        ]

    training, dev, test = (
        [target for _, target in toy.generate_pairs(seed, 80, toy.COMMON)] for seed in range(3)
    )
    test_votes = [*generate_votes(test), compute_votes([[""]] * 5)]
    combined = combine_systems(
        generate_votes(dev), pa.array(dev), test_votes, estimate_model(pa.array(training), 2), 2
    )

    def count_exact_matches(lines):
        return sum(line == reference for line, reference in zip(lines, test, strict=False))

    best_single_count = max(
        count_exact_matches([votes[system].text for votes in test_votes]) for system in range(5)
    )
    assert (
        min(count_exact_matches(combined.decoded), count_exact_matches(combined.rescored))
        > 2 * best_single_count
        > 0
    )
    assert combined.rescored[-1] == ""
