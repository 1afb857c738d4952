"""Translation with an English-Turkish model whose phrase table contains placeholder fragments."""

import numpy as np
import pyarrow as pa
import pytest

from aligned import build_aligned_corpus
from corpick.metrics.base import Metric
from corpick.metrics.seeds import CasedMetric
from corpick.models.ngram.kneser_ney import estimate_model
from corpick.models.phrase_based.combination import PhraseTableParts, combine_phrase_tables
from corpick.models.phrase_based.counts import (
    PhraseCandidates,
    collect_phrases,
    extract_phrase_pairs,
)
from corpick.models.phrase_based.decoder import SearchOptions
from corpick.models.phrase_based.table import MOSES_WEIGHTS
from corpick.serving.translating.casing import learn_casing
from corpick.serving.translating.stored_model import StoredModel, serialise_phrase_table
from corpick.serving.translating.translator import Translator
from corpick.text.hashing import compute_leak_keys
from corpick.text.masking import Masker
from corpick.text.tokeniser import tokenise

ROWS = [
    ("copy ' % s'", "' % s' kopyala", "0-3 1-0 2-1 3-2"),
    *[("file", "% s dosya", "0-0 0-1 0-2")] * 5,
    ("file", "dosya", "0-0"),
    ("for", "için", "0-0"),
    ("light", "ışık", "0-0"),
    ("izmir", "izmir", "0-0"),
]


@pytest.fixture(scope="module")
def translate_line():
    rows = build_aligned_corpus(ROWS)
    candidates = PhraseCandidates(collect_phrases(extract_phrase_pairs(None, rows)))
    phrases = serialise_phrase_table(
        combine_phrase_tables("merge", PhraseTableParts(candidates, candidates.count_phrases(rows)))
    )
    casing = learn_casing(["bu İzmir için", "bu ışık"], [], "tr")
    model = StoredModel(
        ("en", "tr"), estimate_model(rows[1], 3), phrases, casing, np.array(MOSES_WEIGHTS), 1
    )
    translator = Translator(model, SearchOptions(distortion_limit=0), 1)
    return lambda line: translator.translate([line])[0][0].text


@pytest.mark.parametrize(
    "value",
    [
        "'%s'",
        "‘%s’",
        '"%1$S"',
        "(%-5.2f)",
        "%(Name)s",
        "%zu",
        "%dpx",
        "%s:%d",
        "{Count}",
        "%L1",
        "<1/>",
        "'%s/%s'",
        "`--%s'",
        "%file%",
        "%<PRIuMAX>",
        "{file, number}",
        "{{ file | light }}",
        "__file__",
        r"%s\n",
        '<a href="file">',
    ],
)
def test_a_placeholder_is_output_intact(translate_line, value):
    assert translate_line(f"copy {value} for {value}") == f"kopyala {value} için {value}"


def test_spacing_between_placeholders_is_preserved(translate_line):
    assert translate_line("%s%d for %s %d") == "%s%d için %s %d"


def test_no_placeholder_is_inserted(translate_line):
    assert translate_line("file") == "dosya"
    assert translate_line("file %d") == "dosya %d"


def test_masked_text_keeps_the_quotes_around_a_placeholder():
    [masked] = Masker().mask_lines(["copy '%s' now"])
    assert (
        masked.unmask_translation(masked.text.replace("'", " ' ").replace("  ", " "), [0])
        == "copy '%s' now"
    )


def test_recasing_follows_turkish_rules(translate_line):
    assert list(map(translate_line, ["For izmir", "Light"])) == ["İçin İzmir", "Işık"]


@pytest.mark.parametrize("language", ["tr", "azj_Latn"])
def test_tokens_leak_keys_and_metrics_use_turkish_case_folding(language):
    texts = pa.array(["İptal IŞIK", "iptal ışık", "I\u0307PTAL Işık"])
    assert set(tokenise(texts, language).to_pylist()) == {"iptal ışık"}
    assert len(set(compute_leak_keys(texts))) == 1
    uncased_metric, cased_metric = (
        metric_type("chrf", ["İptal IŞIK"], language) for metric_type in (Metric, CasedMetric)
    )
    assert uncased_metric.compute_score(
        uncased_metric.compute_statistics(["iptal ışık"]).sum(0)
    ) == pytest.approx(100)
    assert cased_metric.compute_score(cased_metric.compute_statistics(["iptal IŞIK"]).sum(0)) < 99
