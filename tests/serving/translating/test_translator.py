import random

import kenlm
import numpy as np
import pyarrow as pa
import pytest

from aligned import build_aligned_corpus
from benchmarks.moses_files import read_n_best, read_tables
from corpick.models.ngram.kneser_ney import estimate_model
from corpick.models.ngram.mixture import compute_log_probabilities, multiply_models
from corpick.models.phrase_based import moses
from corpick.models.phrase_based.combination import PhraseTableParts, combine_phrase_tables
from corpick.models.phrase_based.counts import (
    PhraseCandidates,
    collect_phrases,
    extract_phrase_pairs,
)
from corpick.models.phrase_based.decoder import SearchOptions
from corpick.models.phrase_based.table import MOSES_WEIGHTS
from corpick.native.mapped import filter_by_phrases, load_rows, save_rows
from corpick.serving.translating.casing import learn_casing
from corpick.serving.translating.detokeniser import Detokeniser, find_verbatim_spans
from corpick.serving.translating.stored_model import (
    StoredModel,
    deserialise_phrase_table,
    serialise_phrase_table,
)
from corpick.serving.translating.translator import Translator
from corpick.text.masking import MASK_TOKENS
from corpick.text.tokeniser import tokenise

PAIRS = [
    ("open the file .", "Öffnen Sie die Datei ."),
    ("save the file .", "Speichern Sie die Datei ."),
    ("please open the folder", "Bitte öffnen Sie den Ordner"),
    ("and save [ | ]", "und speichern [ | ]"),
]
LINKS = ["0-0 0-1 1-2 2-3 3-4"] * 2 + ["0-0 1-1 1-2 2-3 3-4", "0-0 1-1 2-2 3-3 4-4"]


@pytest.fixture(scope="module")
def translator(tmp_path_factory):
    rows = build_aligned_corpus(
        (source, target.lower(), links)
        for (source, target), links in zip(PAIRS, LINKS, strict=True)
    )
    candidates = PhraseCandidates(collect_phrases(extract_phrase_pairs(None, rows)))
    file = tmp_path_factory.mktemp("model") / "phrases"
    save_rows(
        serialise_phrase_table(
            combine_phrase_tables(
                "merge", PhraseTableParts(candidates, candidates.count_phrases(rows))
            )
        ),
        file,
    )
    casing, language_model = (
        learn_casing([target for _, target in PAIRS], []),
        estimate_model(rows[1], 3),
    )
    model = StoredModel(
        ("en", "de"), language_model, load_rows(file), casing, np.array(MOSES_WEIGHTS), 1
    )
    return Translator(model, SearchOptions(distortion_limit=0), 2)


EXPECTED_TRANSLATIONS = {
    "Open the file.": "Öffnen Sie die Datei.",
    "open the file": "öffnen Sie die Datei",
    "Open the file. Save the file.": "Öffnen Sie die Datei. Speichern Sie die Datei.",
    "Please open the XML file (Anna)": "Bitte öffnen Sie die XML Datei (Anna)",
    "Open https://a.org/Datei?x=1, %s and {0}.": "Öffnen Sie https://a.org/Datei?x=1, %s und {0}.",
    "iPhone and <s>": "iPhone und <s>",
    "": "",
    " \t\0": "",
}


def test_output_is_recased_and_detokenised_independently_of_the_batch(translator):
    batch_outputs = [
        translation.text for (translation,) in translator.translate(list(EXPECTED_TRANSLATIONS))
    ]
    assert batch_outputs == list(EXPECTED_TRANSLATIONS.values())
    assert batch_outputs == [
        translator.translate([line])[0][0].text for line in EXPECTED_TRANSLATIONS
    ]
    assert translator.translate([]) == []


def test_detokeniser_handles_unspaced_scripts_and_dotted_capitals():
    source = "请在iPhone上打开https://a.org/Xy页面。然后去"
    forms = dict(zip(*learn_casing(["在Word里", "bu İzmir"], []).to_pydict().values(), strict=True))
    verbatim_spans = {
        tokenise(pa.array([span]), "zh")[0].as_py(): span for span in find_verbatim_spans(source)
    }
    tokens = f"open {next(iter(verbatim_spans))} on iphone . go to {'İzmir'.lower()} word"
    expected = "Open https://a.org/Xy on iPhone. Go to İzmir Word"
    assert Detokeniser(source, verbatim_spans, forms, "en").render_translation(tokens) == expected


@pytest.mark.parametrize(
    ("source", "tokens", "expected"),
    [
        ("5 files were found", "es wurden 5 gefunden", "Es wurden 5 gefunden"),
        ("Ask Dr. No", "frag z . b . hier . gut", "Frag z. b. hier. Gut"),
        ("Open {placeholder}", "{placeholder} öffnen", "{placeholder} öffnen"),
        ("{tag}Open", "{tag} öffnen", "{tag} Öffnen"),
    ],
)
def test_the_first_word_of_a_sentence_is_capitalised(source, tokens, expected):
    actual = Detokeniser(source.format(**MASK_TOKENS), {}, {}, "de").render_translation(
        tokens.format(**MASK_TOKENS)
    )
    assert actual == expected.format(**MASK_TOKENS)


def test_a_product_with_a_negative_exponent_preserves_ranking_in_kenlm(tmp_path):
    components = [
        estimate_model(pa.array(lines), 2) for lines in (["a b"] * 9 + ["a a"], ["c d", "b"] * 9)
    ]
    product, weights = multiply_models(components, [0.6, -0.4]), np.array(MOSES_WEIGHTS)
    assert product.orders[1].log_probability.max() > 0
    shifted_model, shifted_weights = moses.shift_log_probabilities(product, weights)
    moses.write_language_model(shifted_model, tmp_path)
    kenlm_model, lines = kenlm.Model(str(tmp_path / moses.ARPA_FILE)), ["a", "a b", "c a b d a"]
    word_counts = np.array([1, 2, 5])
    expected = (
        weights[0] * np.array([0.6, -0.4]) @ compute_log_probabilities(components, pa.array(lines))
        - weights[2] * word_counts
    )
    actual = (
        shifted_weights[0] * np.log(10) * np.array([*map(kenlm_model.score, lines)])
        - shifted_weights[2] * word_counts
    )
    assert np.ptp(expected - actual) < 1e-4


def test_a_very_long_line_is_not_truncated(translator):
    ((long_line,), (long_word,)) = translator.translate(["open the file. " * 5000, "w" * 1_000_000])
    assert long_line.text.count("Datei.") == 5000 and len(long_word.text) == 1_000_000


def test_n_best_lists_round_trip_in_moses_format(translator):
    (translations,) = translator.translate(["open the file a|||b"], 5)
    assert len({item.text for item in translations}) == len(translations) > 1
    lines = [
        moses.format_n_best_line(7, item.text, item.features.tolist(), item.score)
        for item in translations
    ]
    hypotheses, totals = read_n_best(lines)
    assert list(hypotheses.sentence) == [7] * len(translations) and (np.diff(totals) <= 0).all()
    assert hypotheses.features @ np.array(MOSES_WEIGHTS) == pytest.approx(totals, abs=1e-3)


def test_phrase_tables_round_trip_in_moses_format(translator, tmp_path):
    phrases, scores = deserialise_phrase_table(translator.model.phrases)
    moses.write_tables(phrases, scores, tmp_path)
    texts = ((tmp_path / name).read_text().splitlines() for name in moses.MODEL_FILES[:2])
    loaded_phrases, loaded_scores = read_tables(*texts)
    assert len(loaded_phrases.source) == len(phrases.source)
    assert "&#91; &#124; &#93;" in loaded_phrases.source.to_pylist()
    assert loaded_scores.translation == pytest.approx(scores.translation, abs=1e-6)
    assert loaded_scores.reordering == pytest.approx(scores.reordering, abs=1e-6)


def test_casing_upweights_in_domain_text_and_downweights_initial_words():
    forms = learn_casing(["Das tun Sie. Das geht", "und das"], ["ob sie"] * 9).to_pydict()
    assert forms["form"] == ["das", "geht", "ob", "Sie", "tun", "und"]


@pytest.mark.parametrize("seed", range(5))
def test_phrase_lookup_matches_a_linear_scan(seed):
    rng = random.Random(seed)

    def generate_line(max_words):
        return " ".join(rng.choices(["a", "ab", "a!", "b", "ü"], k=rng.randint(1, max_words)))

    column, text = (
        sorted((generate_line(4) for _ in range(80)), key=str.encode),
        [generate_line(9) for _ in "abc"],
    )
    expected = [
        index
        for index, phrase in enumerate(column)
        if any(f" {phrase} " in f" {line} " for line in text)
    ]
    matches = filter_by_phrases(
        pa.record_batch({"source": column, "row": range(80)}), pa.array(text)
    )
    assert matches["row"].to_pylist() == expected
