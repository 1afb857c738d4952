import random

import numpy as np
import pyarrow as pa
import pytest

from corpick.models.alignment.aligner import align_words, train_aligner
from corpick.screening.misaligned import Misaligned
from shared_data import read_moses_lines, requires_shared_data


def build_columns(pairs):
    return [pa.array(side) for side in zip(*pairs, strict=True)]


def is_misaligned(source_tokens, target_tokens, forward, backward):
    arrays = [source_tokens, target_tokens, forward, backward]
    return Misaligned().breaks(pa.record_batch(arrays, Misaligned.input_columns[2:]))


def flag_misaligned(sample, shard):
    scores = align_words(train_aligner(*build_columns(sample)), *build_columns(shard))
    return is_misaligned(*build_columns(shard), scores.forward, scores.backward)


def generate_translations(count, seed=0):
    rng = random.Random(seed)
    sentences = [rng.sample(range(200), 8) for _ in range(count)]
    return [
        tuple(" ".join(f"{side}{word}" for word in words) for side in "st") for words in sentences
    ]


def shift_targets(pairs):
    return [(source, pairs[row - 1][1]) for row, (source, _) in enumerate(pairs)]


@pytest.mark.parametrize("sampled", [True, False])
def test_misaligned_pairs_are_detected_even_if_in_the_training_sample(sampled):
    clean_pairs, misaligned_pairs = (
        generate_translations(1000),
        shift_targets(generate_translations(50, seed=1)),
    )
    flags = flag_misaligned(
        clean_pairs + misaligned_pairs * sampled, clean_pairs + misaligned_pairs
    )
    assert not flags[:1000].any()
    assert flags[1000:].mean() >= 0.9


@pytest.mark.parametrize("sampled", [True, False])
def test_pair_of_unseen_words_scores_zero_and_passes(sampled):
    unseen_pairs = [("a b c d a .", "p q r s t u v w x y z p q !")]
    model = train_aligner(*build_columns(generate_translations(300) + unseen_pairs * sampled))
    scores = align_words(model, *build_columns(unseen_pairs))
    assert scores.forward[0] == scores.backward[0] == 0
    assert not is_misaligned(*build_columns(unseen_pairs), scores.forward, scores.backward)[0]


def test_forward_and_backward_scores_are_independent():
    pair = [("s1 s2 s3 s4 s5 s6 s7 s8 s9", "t1 t5")]
    scores = align_words(
        train_aligner(*build_columns(generate_translations(1000))), *build_columns(pair)
    )
    assert scores.forward[0] > 0 > scores.backward[0]


def test_shared_names_and_numbers_raise_the_alignment_score():
    pairs = [
        ("s1 s2 s3 zebulon 1987 kinshasa", "t4 t5 t6 zebulons 1987 kinshasa"),
        ("s7 s8 s9 malachi 2011 tbilisi", "t10 t11 t12 obadiah 1066 uppsala"),
    ]
    assert flag_misaligned(generate_translations(1000), pairs).tolist() == [False, True]


def test_dictionary_entries_are_kept_regardless_of_their_scores():
    pairs = [
        ("bank", "ufer"),
        ("to give up", "die flinte ins korn werfen"),
        ("go away .", "guten morgen !"),
        ("yes", "das ist leider gar nicht mehr möglich"),
    ]
    low_scores = np.full(len(pairs), -5, np.float32)
    assert is_misaligned(*build_columns(pairs), low_scores, low_scores).tolist() == [
        False,
        False,
        True,
        True,
    ]


def test_uninformative_model_flags_no_pair():
    """Unique target tokens simulate a language that is written without spaces."""
    pairs = [
        (source, f"t{row} u{row}") for row, (source, _) in enumerate(generate_translations(500))
    ]
    assert not flag_misaligned(pairs, pairs).any()


@requires_shared_data
@pytest.mark.parametrize(("size", "min_recall"), [(4000, 0.93), (300, 0.3)])
def test_recall_and_false_positive_rate_on_real_sentences(size, min_recall):
    sides = read_moses_lines("train.en"), read_moses_lines("train.de")
    clean_pairs = list(zip(*sides, strict=True))[:size]
    held_out = zip(read_moses_lines("dev.en"), read_moses_lines("dev.de"), strict=True)
    sentences = [pair for pair in held_out if pair[0].endswith(".")]
    random.Random(0).shuffle(sentences)
    pool = clean_pairs + shift_targets(sentences[: size // 20])
    flags = flag_misaligned(pool, pool)
    assert flags[:size].mean() <= 0.02
    assert flags[size:].mean() >= min_recall


def test_a_chinese_term_is_an_entry_though_it_has_many_tokens():
    pairs = [("nucleic acid", "脱 氧 核 糖 核 酸 分 子"), ("go on .", "请 继 续 。")]
    low_scores = np.full(2, -9, np.float32)
    assert is_misaligned(*build_columns(pairs), low_scores, low_scores).tolist() == [False, True]
