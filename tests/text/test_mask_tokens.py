import random

import numpy as np
import pyarrow as pa
import pytest

from corpick.models.ngram.kneser_ney import estimate_model
from corpick.models.phrase_based.counts import collect_phrases
from corpick.models.phrase_based.decoder import PhraseDecoder, SearchOptions
from corpick.models.phrase_based.table import MOSES_WEIGHTS, PhraseScores
from corpick.models.phrase_based.unmasking import unmask_translations
from corpick.text.masking import MASK_TOKENS, Masker
from corpick.text.tokeniser import tokenise

URL, PATH = MASK_TOKENS["url"], MASK_TOKENS["path"]


def translate_masked(line, pairs, target_text, n_best):
    phrases = collect_phrases(pa.table(list(zip(*pairs, strict=True)), ["source", "target"]))
    phrase_count, sources = len(phrases.source), Masker().mask_lines([line])
    scores = PhraseScores(
        np.ones(phrase_count, bool),
        *(np.zeros((phrase_count, width), np.float32) for width in (4, 6)),
    )
    sentences = tokenise(pa.array([sources[0].text]), "en")
    decoder = PhraseDecoder(
        estimate_model(pa.array(target_text), 3), phrases, sentences, SearchOptions(), 1
    )
    hypotheses = decoder.translate(scores, np.array(MOSES_WEIGHTS), n_best)
    return unmask_translations(hypotheses.text, sources, sentences.to_pylist(), hypotheses)


def test_masked_values_follow_reordered_phrases():
    pairs = [(f"from {URL}", f"von {URL}"), (f"to {URL}", f"nach {URL}"), ("go", "geh")]
    (translation,) = translate_masked(
        "go from a.org to b.org", pairs, 50 * [f"geh nach {URL} von {URL}"], 1
    )
    assert translation == "geh nach b.org von a.org"


@pytest.mark.parametrize("seed", range(10))
def test_each_masked_value_is_restored_once_for_any_phrase_table(seed):
    rng = random.Random(seed)

    def generate_phrase(*words):
        return " ".join(rng.choices([*words, URL, PATH], k=rng.randint(1, 3)))

    pairs = [(generate_phrase("a", "b"), generate_phrase("x", "y")) for _ in range(150)]
    words = rng.sample(["a", "b", "a", "p.org", "q.org", "r.org", "s.txt", "t.txt", "%s"], 9)
    hypotheses = translate_masked(
        " ".join(words), pairs, [generate_phrase("x", "y") for _ in range(30)], 50
    )
    assert len(hypotheses) > 1
    for text in hypotheses:
        values = [word for word in text.split(" ") if len(word) > 1]
        assert sorted(values) == sorted(word for word in words if len(word) > 1)
