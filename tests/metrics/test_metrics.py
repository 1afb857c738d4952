import json
import random
import subprocess
import sys

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

from corpick.errors import InputError
from corpick.metrics.base import Metric

ORACLES = {"bleu": BLEU(lowercase=True), "chrf": CHRF(lowercase=True), "ter": TER()}


def generate_lines(generator, count, max_length):
    words = ["a", "B", "b", "Öl,", "cat."]
    return [
        " ".join(generator.choices(words, k=generator.randint(0, max_length))) for _ in range(count)
    ]


def sum_statistics(metric, hypotheses):
    return metric.compute_statistics(hypotheses).sum(axis=0)


@pytest.mark.parametrize("name", ORACLES)
def test_scores_equal_sacrebleu_even_on_tiny_and_empty_sentences(name):
    generator = random.Random(1)
    for _ in range(150):
        count, max_length = generator.randint(1, 4), generator.randint(0, 8)
        references = generate_lines(generator, count, max_length)
        systems = [generate_lines(generator, count, max_length) for _ in range(3)]
        metric = Metric(name, references, "de")
        expected = [ORACLES[name].corpus_score(system, [references]).score for system in systems]
        stacked = np.array([[sum_statistics(metric, system) for system in systems]])
        assert metric.compute_score(stacked)[0] == pytest.approx(expected, abs=1e-9)
        assert float(metric.compute_score(stacked[0, 0])) == pytest.approx(expected[0], abs=1e-9)


@pytest.mark.parametrize("language", ["de", "zh-TW"])
def test_bleu_and_signature_match_the_sacrebleu_cli(language, tmp_path):
    reference, hypothesis = (
        "Das ist, wie gesagt, 一个很好的例子.",
        "das ist , wie gesagt 一个好的例子",
    )
    (tmp_path / "ref").write_text(reference + "\n", encoding="utf-8")
    (tmp_path / "hyp").write_text(hypothesis + "\n", encoding="utf-8")
    command = [sys.executable, "-m", "sacrebleu", "ref", "-i", "hyp", "-lc", "-w", "6"]
    output = subprocess.check_output([*command, "-l", f"en-{language}"], cwd=tmp_path)
    cli_result, metric = json.loads(output), Metric("bleu", [reference], language)
    assert metric.compute_score(sum_statistics(metric, [hypothesis])) == pytest.approx(
        cli_result["score"], abs=1e-5
    )
    assert metric.signature == cli_result["signature"]


@pytest.mark.parametrize(("name", "sign"), [("bleu", 1), ("chrf", 1), ("ter", -1)])
def test_quality_is_the_score_signed_so_that_higher_is_better(name, sign):
    metric = Metric(name, ["the cat sat on the mat"], "en")
    better_sums, worse_sums = (
        sum_statistics(metric, ["the cat sat on a mat"]),
        sum_statistics(metric, ["a dog sat on it"]),
    )
    assert metric.compute_quality(better_sums) == sign * metric.compute_score(better_sums)
    assert metric.compute_quality(better_sums) > metric.compute_quality(worse_sums)


def test_quality_orders_systems_on_references_with_no_four_gram():
    metric = Metric("bleu", ["open file", "save as"], "en")
    systems = [
        ["open file", "save as"],
        ["open file", "save it"],
        ["open file", "save it for me"],
        ["", ""],
    ]
    stacked = np.array([sum_statistics(metric, system) for system in systems])
    assert metric.compute_score(stacked[0]) == 0
    expected = 100 * np.sqrt([1, 3 / 4 * 1 / 2, 3 / 6 * 1 / 4, 0])
    assert metric.compute_quality(stacked) == pytest.approx(expected)


def test_statistics_are_cached_per_sentence(monkeypatch):
    scored_texts, original_method = [], TER._compute_segment_statistics

    def record_call(scorer, text, reference):
        scored_texts.append(text)
        return original_method(scorer, text, reference)

    monkeypatch.setattr(TER, "_compute_segment_statistics", record_call)
    metric = Metric("ter", ["a b", "c"], "en")
    assert metric.compute_statistics(["a b", "a b"]).tolist() == [[0, 2], [2, 1]]
    assert metric.compute_statistics(["a b", "c"]).tolist() == [[0, 2], [0, 1]]
    assert scored_texts == ["a b", "a b", "c"]


def test_invalid_input_raises_input_error():
    with pytest.raises(InputError, match="1 translations for 2 references"):
        Metric("bleu", ["a", "b"], "en").compute_statistics(["a"])
    with pytest.raises(InputError, match="no references"):
        Metric("bleu", [], "en")


def test_a_missing_segmenter_is_named(monkeypatch):
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_ja_mecab.MeCab", None)
    with pytest.raises(InputError, match=r"corpick\[ja\]"):
        Metric("bleu", ["猫"], "ja")
