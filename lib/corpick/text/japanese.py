"""Japanese words, as sacreBLEU finds them with MeCab."""

import functools
import re
import unicodedata
from collections.abc import Callable
from itertools import batched

import pyarrow as pa

from corpick.errors import MissingSegmenterError
from corpick.native.strings import Column

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MASK_TOKEN = re.compile("[\ufdd0-\ufdef]")
_MAX_CHUNK_CHARACTERS = 2000
"""MeCab fails on very long input, so a longer sentence is segmented in chunks."""


def tokenise_japanese(column: Column) -> pa.Array:
    """Return each sentence's lower-case tokens, joined by single spaces."""
    segment = _load_segmenter()

    def tokenise_text(text: str) -> str:
        text = _CONTROL.sub(" ", unicodedata.normalize("NFC", text.lower()))
        text = _MASK_TOKEN.sub(r" \g<0> ", text)
        chunks = map("".join, batched(text, _MAX_CHUNK_CHARACTERS, strict=False))
        return " ".join(word for chunk in chunks for word in segment(chunk).split())

    return pa.array(map(tokenise_text, column.to_pylist()), pa.string())


@functools.cache
def _load_segmenter() -> Callable[[str], str]:
    from sacrebleu.tokenizers.tokenizer_ja_mecab import TokenizerJaMecab

    try:
        return TokenizerJaMecab()
    except RuntimeError:
        raise MissingSegmenterError.from_language("ja") from None
