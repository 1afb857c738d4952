"""Tokenisation of Chinese and Japanese, which have no spaces between words."""

import random
import re
import unicodedata

import pyarrow as pa
import pytest
from sacrebleu.tokenizers import tokenizer_ja_mecab
from sacrebleu.tokenizers.tokenizer_zh import TokenizerZh

from corpick.dedup.cleaning import get_token_limits
from corpick.errors import InputError
from corpick.settings.schema import CleanSettings
from corpick.text import japanese
from corpick.text.tokeniser import MASK_TOKEN, detokenise, tokenise

FRAGMENTS = [*"aZ059..,,--  '\"(&<|\t\0\xa0\u3000Ä“—€語言。，Ａの𠀀😀", "&amp;", "です", "カメラ"]


def generate_texts(count):
    rng = random.Random(1)
    return ["".join(rng.choices(FRAGMENTS, k=rng.randrange(10))) for _ in range(count)]


def assert_tokens_match(texts, language, oracle):
    lowercase_texts = (unicodedata.normalize("NFC", text.lower()) for text in texts)
    expected = [
        " ".join(oracle(re.sub(r"[\0-\x1f\x7f-\x9f]", " ", text)).split())
        for text in lowercase_texts
    ]
    assert tokenise(pa.array(texts), language).to_pylist() == expected


def test_chinese_tokens_match_sacrebleu():
    characters = [chr(code) for code in range(0x10100) if not 0xD800 <= code < 0xE000]
    characters = [character for character in characters if not MASK_TOKEN.match(character)]
    exhaustive_texts = [
        "a".join(characters[start : start + 50]) for start in range(0, len(characters), 50)
    ]
    assert_tokens_match(generate_texts(10_000) + exhaustive_texts, "zh_CN", TokenizerZh())


def test_japanese_tokens_match_sacrebleu():
    pytest.importorskip("MeCab")
    assert_tokens_match(generate_texts(1000), "ja-JP", tokenizer_ja_mecab.TokenizerJaMecab())
    text = "天気が悪かったので、pdfを3回読みました。"
    assert detokenise(tokenise(pa.array([text]), "ja").to_pylist(), "ja") == [text]
    assert tokenise(pa.array(["語。" * 50_000]), "ja")[0].as_py() == " ".join("語。" * 50_000)


def test_a_missing_segmenter_raises_input_error_for_empty_input(monkeypatch):
    monkeypatch.setattr(tokenizer_ja_mecab, "MeCab", None)
    japanese._load_segmenter.cache_clear()
    with pytest.raises(InputError, match=r"corpick\[ja\]"):
        tokenise(pa.array([], pa.string()), "ja")


def test_detokenising_chinese_removes_inserted_spaces():
    text = "在sap fiori中选择“保存”(3.5秒)，然后退出。"
    assert detokenise(tokenise(pa.array([text]), "zh").to_pylist(), "zh") == [text]


def test_length_limits_are_scaled_for_unspaced_languages():
    assert get_token_limits(CleanSettings(), ("en", "de")) == CleanSettings()
    assert get_token_limits(CleanSettings(), ("en", "zh-TW")) == CleanSettings(250, 22.5)
    assert get_token_limits(CleanSettings(200, 2), ("ja", "en")) == CleanSettings(255, 5)
