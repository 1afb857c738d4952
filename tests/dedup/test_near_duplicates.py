import math
import random
from itertools import groupby, pairwise

import numpy as np
import pyarrow as pa
import pytest

import toy
from corpick.dedup.decontamination import HeldOutIndex
from corpick.dedup.near_duplicates import (
    find_near_copies,
    find_nearest_copy,
    group_near_copies,
    is_near_copy,
)

WORDS = ["an", "of", "to", "the", "and", "file", "open", "table", "window", "setting", "document"]
WORDS += ["paragraph", "Rome", "Anna", "Tokyo"]
SENTENCE = "Anna sent the 12 signed contracts to Müller & Sons in Berlin last week."
CHINESE = "如果要查看供应商的余额，请从下拉菜单中选择第3种货币。"
JAPANESE = "田中さんは先週、署名済みの契約書を12通ベルリンへ送りました。"


def build_column(*texts):
    return pa.array(texts, pa.string())


def split_words(text):
    return [word.strip(".").lower() for word in text.split()]


def compute_weight(words):
    return sum(min(6, len(word)) for word in words)


def compute_overlap(left_words, right_words):
    scores = {}
    for row, left_word in enumerate(left_words):
        for column, right_word in enumerate(right_words):
            neighbours = [
                scores.get(cell, 0)
                for cell in ((row - 1, column - 1), (row - 1, column), (row, column - 1))
            ]
            candidates = [0, max(neighbours) - 2]
            if left_word == right_word:
                candidates.append(neighbours[0] + compute_weight([left_word]))
            elif (
                row
                and column
                and (left_word, left_words[row - 1]) == (right_words[column - 1], right_word)
            ):
                candidates.append(
                    scores.get((row - 2, column - 2), 0)
                    + compute_weight([left_word, right_word])
                    - 2
                )
            scores[row, column] = max(candidates)
    return max(scores.values())


def is_contained_in(part, text, min_weight):
    words = split_words(text)
    boundaries = {
        0,
        len(words),
        *(index + 1 for index, word in enumerate(text.split()) if word.endswith(".")),
    }
    return len(part) > 1 and any(
        words[index : index + len(part)] == part
        and compute_weight(part) + 8 * len(boundaries & {index, index + len(part)}) >= min_weight
        for index in range(len(words))
    )


def mask_names(text):
    runs = groupby(text.replace(".", "").split(), str.istitle)
    template = [word for is_name, run in runs for word in ([""] if is_name else run)]
    return template if compute_weight(template) >= 13 else text


def compute_min_overlap(*weights):
    return max(13, math.ceil(7 * max(weights) / 10) - 2)


def is_reference_match(line, sentence):
    """Return whether `line` is a near copy of `sentence` by docs/held-out.md, using no index."""
    line_words, sentence_words = split_words(line), split_words(sentence)
    line_weight, sentence_weight = compute_weight(line_words), compute_weight(sentence_words)
    if (
        line_words == sentence_words
        or mask_names(line) == mask_names(sentence)
        or is_contained_in(sentence_words, line, 24)
    ):
        return True
    if 3 * line_weight >= sentence_weight and is_contained_in(line_words, sentence, 20):
        return True
    min_overlap = min(
        compute_min_overlap(line_weight, sentence_weight),
        max(24, math.ceil(2 * sentence_weight / 3)),
        max(24, math.ceil(9 * line_weight / 10)),
        50,
    )
    shared_bigrams = set(map(frozenset, pairwise(line_words))) & set(
        map(frozenset, pairwise(sentence_words))
    )
    boundaries = [index + 1 for index, word in enumerate(line.split()[:-1]) if word.endswith(".")]
    if len(shared_bigrams) >= compute_min_overlap(sentence_weight) // 10:
        for segment in (
            segment for index in boundaries for segment in (line_words[:index], line_words[index:])
        ):
            if compute_overlap(segment, sentence_words) >= compute_min_overlap(
                compute_weight(segment), sentence_weight
            ):
                return True
    return (
        len(shared_bigrams) >= min_overlap // 10
        and compute_overlap(line_words, sentence_words) >= min_overlap
    )


def generate_words(rng, max_count):
    return [
        word + "." * (rng.random() < 0.1)
        for word in rng.choices(WORDS, k=rng.randint(1, max_count))
    ]


def perturb_sentence(rng, sentence):
    words = sentence.split()
    for _ in range(rng.randint(0, 3)):
        start = rng.randint(0, len(words))
        end = start + rng.choice([0, 1, 2, 5])
        words[start:end] = rng.choice([[], words[start:end][::-1], generate_words(rng, 4)])
    return " ".join(words or ["an"])


@pytest.mark.parametrize("seed", range(3))
def test_the_index_matches_a_brute_force_search(seed):
    rng = random.Random(seed)
    sentences = [" ".join(generate_words(rng, 22)) for _ in range(30)]
    lines = [perturb_sentence(rng, rng.choice(sentences)) for _ in range(200)]
    expected = np.array(
        [[is_reference_match(line, sentence) for line in lines] for sentence in sentences]
    )
    assert 0.3 < expected.any(axis=0).mean() < 0.9
    for max_matches in (2, len(lines)):
        matches = find_near_copies(build_column(*sentences), build_column(*lines), max_matches)
        assert list(map(list, matches)) == [
            list(np.flatnonzero(row)[:max_matches]) for row in expected
        ]
    nearest_indices = find_nearest_copy(build_column(*lines), build_column(*sentences))
    assert list(nearest_indices >= 0) == list(expected.any(axis=0))
    assert all(
        expected[sentence, line] for line, sentence in enumerate(nearest_indices) if sentence >= 0
    )


@pytest.mark.parametrize(
    ("sentence", "line"),
    [
        (SENTENCE, f"It rained all day and nobody came. {SENTENCE} Then it stopped."),
        (SENTENCE, "Anna sent the 12 signed contracts"),
        (SENTENCE, "to Müller & Sons in Berlin last week."),
        (SENTENCE, "Anna sent the 4,500.5 signed contracts to Müller & Sons in Berlin last week."),
        (SENTENCE, "Joe Bloggs sent the 12 signed contracts to Okafor in New York last week."),
        (SENTENCE, "Anna also sent 12 contracts signed to Müller & Sons in Berlin last week."),
        (SENTENCE, "ANNA SENT THE 12 SIGNED CONTRACTS TO MU\u0308LLER &amp; SONS , IN BERLIN"),
        ("Größe ändern", "3.1 Gr&ouml;&szlig;e &amp;#228;ndern"),
        ("Größe ändern", "GRÖSSE ÄN\u00adDERN 2"),
        ("Größe ändern", "(iv) Grö@@ ße ändern"),
        ("Add Node", '<p class="x">Add <b>Node</b></p>'),
        ("Add Node", "b) < p > add node < / p >"),
        ("Delete the layer", "Nothing is selected. Delete the layer. Then try again."),
        ("Where are you headed?", "Where are you headed today?"),
        ("What time do you want to go?", "It rained all day. What time did you want to go?"),
        (CHINESE, f"今天下雨了。{CHINESE}"),
        (CHINESE, "如果 要 查看 客户 的 余额 , 请 从 下拉 菜单 中 选择 第 １２ 种 货币"),
        (CHINESE, CHINESE[:11]),
        (JAPANESE, "佐藤さんは先週、署名済みの契約書を3通パリへ送りました。"),
        (JAPANESE, f"<p>{JAPANESE}雨でした。</p>"),
    ],
)
def test_near_duplicates_are_detected(sentence, line):
    assert find_nearest_copy(
        build_column(line), build_column("Something else entirely.", sentence)
    ).tolist() == [1]


@pytest.mark.parametrize(
    ("sentence", "line"),
    [
        ("Yes.", "Yes. I went there last year."),
        ("Thank you.", "I want to thank you for coming."),
        ("I don't know.", "They said that I don't know the way."),
        ("谢谢。", "谢谢你们今天来。"),
        ("<Press any key>", "<No file is open>"),
        (SENTENCE, "in Berlin"),
        (SENTENCE, "Anna stayed in Berlin for the whole of last week."),
        ("12", "13"),
        ("", ""),
    ],
)
def test_common_phrases_are_not_near_duplicates(sentence, line):
    assert not is_near_copy(build_column(line), build_column(sentence))[0]


def test_search_handles_malformed_text_and_empty_columns():
    rng = random.Random(0)
    fragments = [*"<>/ =&;#@().ivß\0😀𠀀中ก", "&#xD800;", "&#1114112;", "@@ ", "<a", "\u0301"]
    texts = build_column(
        *("".join(rng.choices(fragments, k=rng.randint(1, 9))) + "x" for _ in range(3000))
    )
    assert is_near_copy(texts, texts).all()
    assert not is_near_copy(texts, build_column()).any()
    assert find_near_copies(build_column(), texts, 1) == []
    assert (
        len(group_near_copies(build_column(), build_column()))
        == len(find_nearest_copy(build_column(), texts))
        == 0
    )


def test_a_leak_reports_the_matching_held_out_sentence():
    held_out = HeldOutIndex.from_tables(
        [pa.table({"source": [SENTENCE, "Yes"], "target": ["Dateiname", " "]})]
    )
    lines = build_column("no", f"7. {SENTENCE}", "Datei-Name", "Ja\tyes!", "", "a\tb")
    assert held_out.find_line_leaks(lines).to_pylist() == [
        None,
        SENTENCE,
        "Dateiname",
        "Yes",
        None,
        None,
    ]
    pairs = pa.table({"source": ["a", "b", SENTENCE[:36]], "target": ["c", SENTENCE[5:], "d"]})
    assert held_out.find_pair_leaks(pairs).to_pylist() == [None, SENTENCE, SENTENCE]


def compute_groups(pairs):
    return group_near_copies(*(build_column(*side) for side in zip(*pairs, strict=True)))


def test_near_copies_on_either_side_share_a_group_in_any_order():
    rng, vocabulary = random.Random(0), toy.COMMON + toy.RARE + toy.OUT_OF_DOMAIN
    pairs, unrelated_pairs = (
        toy.generate_pairs(1, 200, vocabulary),
        toy.generate_pairs(2, 200, vocabulary),
    )
    pairs += [
        (f"{source} again", unrelated_text)
        for (source, _), (_, unrelated_text) in zip(pairs, unrelated_pairs[:100], strict=False)
    ]
    pairs += [
        (unrelated_text, f"{target} 7")
        for (_, target), (unrelated_text, _) in zip(pairs, unrelated_pairs[100:], strict=False)
    ]
    groups = compute_groups(pairs)
    assert list(groups[:100]) == list(groups[200:300]) == list(groups[300:])
    assert len(set(groups)) > 195
    order = rng.sample(range(len(pairs)), len(pairs))
    assert list(compute_groups([pairs[index] for index in order])) == list(groups[order])


def test_template_instances_form_one_group_but_a_transitive_chain_is_split():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklm", k=6)) for _ in range(2000)]
    template = [(f"The file {word} could not be opened for writing.", word) for word in words]
    assert len(set(compute_groups(template))) == 1
    chain = [(" ".join(words[index : index + 8]), words[index]) for index in range(1990)]
    groups = compute_groups(chain)
    assert np.bincount(groups).max() < 200
    assert np.mean(groups[1:] == groups[:-1]) > 0.9
