"""Each combination on one case, worked by hand. Scores are p(f|e), lex(f|e), p(e|f), lex(e|f)."""

import numpy as np
import pyarrow as pa
import pytest

from aligned import build_aligned_corpus
from corpick.models.ngram.kneser_ney import estimate_model
from corpick.models.ngram.mixture import compute_log_probabilities
from corpick.models.phrase_based.combination import PhraseTableParts, combine_phrase_tables
from corpick.models.phrase_based.counts import (
    PhraseCandidates,
    collect_phrases,
    extract_phrase_pairs,
)
from corpick.models.phrase_based.decoder import SearchOptions
from corpick.models.phrase_based.system import PhraseBasedSystem


def build_word_corpus(text):
    return build_aligned_corpus((*pair, "0-0") for pair in text.split())


DOMAIN, SELECTION = build_word_corpus("ax ax ax ay"), build_word_corpus("ax az bx bx")
DOMAIN_SCORES = {"ax": [1, 1, 3 / 4, 3 / 4], "ay": [1, 1, 1 / 4, 1 / 4]}
SELECTION_SCORES = {
    "ax": [1 / 3, 1 / 3, 1 / 2, 1 / 2],
    "az": [1, 1, 1 / 2, 1 / 2],
    "bx": [2 / 3, 2 / 3, 1, 1],
}
EXPECTED = {
    "merge": [
        ("ax", [4 / 6] * 4),
        ("ay", [1, 1, 1 / 6, 1 / 6]),
        ("az", [1, 1, 1 / 6, 1 / 6]),
        ("bx", [2 / 6, 2 / 6, 1, 1]),
    ],
    # 3/4 * 4/6 + 1/2 * 2/6, and 1 * 3/6 + 1/3 * 3/6. What is not shared is copied.
    "thesis_merge": [
        ("ax", [2 / 3] * 4),
        ("ay", DOMAIN_SCORES["ay"]),
        ("az", SELECTION_SCORES["az"]),
        ("bx", SELECTION_SCORES["bx"]),
    ],
    # The domain's weight is 0.8. A table that lacks the conditioning phrase is excluded.
    "linear": [
        ("ax", [0.8 + 0.2 / 3] * 2 + [0.7] * 2),
        ("ay", [1, 1, 0.2, 0.2]),
        ("az", [1, 1, 0.1, 0.1]),
        ("bx", [0.4 / 3, 0.4 / 3, 1, 1]),
    ],
    "log_linear": [
        ("ax", DOMAIN_SCORES["ax"] + SELECTION_SCORES["ax"]),
        ("ay", [1 / 2, 1, 1 / 8, 1 / 4] * 2),
        ("az", [1 / 2, 1, 1 / 4, 1 / 2] * 2),
        ("bx", [1 / 3, 2 / 3, 1 / 2, 1] * 2),
    ],
    "paths": [
        ("ax", DOMAIN_SCORES["ax"] + [1] * 4),
        ("ax", [1] * 4 + SELECTION_SCORES["ax"]),
        ("ay", DOMAIN_SCORES["ay"] + [1] * 4),
        ("az", [1] * 4 + SELECTION_SCORES["az"]),
        ("bx", [1] * 4 + SELECTION_SCORES["bx"]),
    ],
    "fill_up": [
        ("ax", [*DOMAIN_SCORES["ax"], 1]),
        ("ay", [*DOMAIN_SCORES["ay"], 1]),
        ("az", [*SELECTION_SCORES["az"], np.e]),
        ("bx", [*SELECTION_SCORES["bx"], np.e]),
    ],
}


def build_combined_table(method, domain=DOMAIN, selection=SELECTION):
    candidates = PhraseCandidates(
        collect_phrases(extract_phrase_pairs(None, domain), extract_phrase_pairs(None, selection))
    )
    counts = [(candidates.count_phrases(selection), 1.0)]
    return combine_phrase_tables(
        method, PhraseTableParts(candidates, candidates.count_phrases(domain), counts), 0.8
    )


def list_scores(table):
    pairs = map(
        "".join, zip(*(values.to_pylist() for values in vars(table.phrases).values()), strict=True)
    )
    return list(zip(pairs, np.exp(table.scores.translation).tolist(), strict=True))


@pytest.mark.parametrize("method", EXPECTED)
def test_each_method_matches_hand_computed_scores(method):
    table = build_combined_table(method)
    assert list_scores(table) == [
        (pair, pytest.approx(values, rel=1e-5)) for pair, values in EXPECTED[method]
    ]
    assert table.scores.present.all() and len(table.weights) == len(EXPECTED[method][0][1])
    # Only the domain's three monotone occurrences of a-x count: (3 + 0.5) / (3 + 1.5).
    assert np.exp(table.scores.reordering[0, 0]) == pytest.approx(7 / 9)


def test_thesis_method_scores_a_new_phrase_with_merged_word_tables():
    # w(x|a) is merged: (3 + 1) / (4 + 1). w(z|b) is the selection's own, 1. Their w(f|e) are 1.
    table = build_combined_table(
        "thesis_merge", selection=build_aligned_corpus([("a b", "x z", "0-0 1-1")])
    )
    assert dict(list_scores(table))["a bx z"] == pytest.approx([1, 1, 1, 4 / 5])


def test_search_sums_the_features_of_multiple_language_models():
    texts = {"one": ["x y", "y y x"], "two": ["z x", "x z z", "q"], "three": ["y z"]}
    models = {name: estimate_model(pa.array(lines), 3) for name, lines in texts.items()}
    system = PhraseBasedSystem(build_combined_table("fill_up"), models)
    weights = dict(system.initial_weights, language_model_two=0.7, language_model_three=-0.1)
    assert len(weights) == 18 and weights["language_model_one"] == pytest.approx(0.5 / 3)
    values = np.array(list(weights.values()))
    hypotheses = system.build_decoder(pa.array(["a b a a"]), SearchOptions(1000, 20, 0), 1)(
        values, 100
    )
    totals = hypotheses.features @ values
    assert len(totals) == 27 and (np.diff(totals) < 1e-4).all() and totals[0] > totals[-1] + 1
    log_probabilities = compute_log_probabilities(list(models.values()), pa.array(hypotheses.text))
    assert pytest.approx(log_probabilities) == hypotheses.features[:, [0, -2, -1]].T
