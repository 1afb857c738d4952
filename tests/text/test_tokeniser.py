import random
import re
import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from corpick.native import _text
from corpick.native.strings import to_buffers
from corpick.text.tokeniser import MASK_TOKEN, count_tokens, detokenise, tokenise

SACREBLEU = Tokenizer13a()
FRAGMENTS = [
    *"aZ059..,,--  '\"()[]!?;:&<>/%|\t\r\n\0\x7f\x85\xa0\u2028ÄßẞİΣȺ„“語😀\u0301",
    *["&amp;", "&AMP;", "&lt;", "&gt;", "&quot;", "amp;", "lt;", "quot;"],
]


def tokenise_with_sacrebleu(text):
    return SACREBLEU(re.sub(r"[\0-\x1f\x7f-\x9f]", " ", unicodedata.normalize("NFC", text.lower())))


def generate_texts(seed):
    rng = random.Random(seed)
    return ["".join(rng.choices(FRAGMENTS, k=rng.randrange(14))) for _ in range(10_000)]


def test_tokens_and_counts_match_sacrebleu():
    texts = generate_texts(1)
    lines = tokenise(pa.array(texts), "en")
    assert lines.to_pylist() == [tokenise_with_sacrebleu(text) for text in texts]
    assert count_tokens(lines).tolist() == [
        len(tokenise_with_sacrebleu(text).split()) for text in texts
    ]


def test_lowercasing_and_nfc_match_python_for_every_character():
    characters = [chr(code) for code in range(0x20000) if not 0xD800 <= code < 0xE000]
    characters = [character for character in characters if not MASK_TOKEN.match(character)]
    normalised_chars = np.array(characters, object)[
        _text.flag_unnormalised_rows(to_buffers(pa.array(characters))) == 0
    ]
    assert not any(map(unicodedata.combining, normalised_chars))
    texts = [
        "a".join(normalised_chars[start : start + 20])
        for start in range(0, len(normalised_chars), 20)
    ]
    texts += ["a".join(characters[start : start + 20]) for start in range(0, len(characters), 20)]
    assert tokenise(pa.array(texts), "en").to_pylist() == [
        tokenise_with_sacrebleu(text) for text in texts
    ]


def test_reserved_model_symbols_are_tokenised_as_text():
    lines = tokenise(pa.array(["<s> NULL ||| a\0b <skipped>"]), "en")
    assert lines.to_pylist() == ["< s > null | | | a b < skipped >"]


def test_sliced_chunked_and_empty_columns_are_tokenised():
    column = pa.chunked_array([pa.array(["skip", "A.", "E\u0301"])[1:], ["", "B"]])
    assert tokenise(column, "en").to_pylist() == ["a .", "é", "", "b"]
    assert tokenise(column[:0], "en").to_pylist() == []
    assert count_tokens(column[:0]).tolist() == []


def test_out_of_bounds_offsets_raise_value_error():
    with pytest.raises(ValueError, match="offsets"):
        _text.tokenise_13a((np.zeros(2, np.uint8), np.array([0, 3])))


@pytest.mark.parametrize(
    "text",
    ['he said: "wait (or go), now!" and left...', "a 3-way switch, 1990-95 [1,5 kg]?", "a - b", ""],
)
def test_detokenising_restores_ordinary_text(text):
    assert detokenise(tokenise(pa.array([text]), "en").to_pylist(), "en") == [text]


def test_sacrebleu_finds_the_same_tokens_in_detokenised_text():
    rng = random.Random(2)
    words = sorted(set(" ".join(tokenise(pa.array(generate_texts(3)), "en").to_pylist()).split()))
    # 13a gives ".5" for "..5", but splits it in any other context.
    words = [word for word in words if SACREBLEU(word) == word]
    punctuation = list('.,-"()&;5')
    lines = [
        " ".join(rng.choice(rng.choice([words, punctuation])) for _ in range(8))
        for _ in range(5000)
    ]
    assert [SACREBLEU(text) for text in detokenise(lines, "en")] == lines
