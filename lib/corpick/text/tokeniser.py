"""Tokenising text for the models, and detokenising their output."""

import re

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpick.native import _text
from corpick.native.strings import Column, to_buffers, to_strings
from corpick.text import japanese
from corpick.text.language_codes import get_unspaced_language
from corpick.text.unicode import lower_turkic_i_column, prepare_lowercasing

UNSPACED_LETTER = "[\u3041-\u30ff\u3400-\u9fff]"
"""Kana and ideographs, as a pattern. About two of them make a word."""

MASK_TOKEN = re.compile("[\ufdd0-\ufdef]")
"""Characters that Unicode reserves for programs. Each is a token that replaces a masked value."""

_OPENING_PUNCTUATION = frozenset("([{")
_CLOSING_PUNCTUATION = frozenset(")]}.,;:!?")
_WIDE = "[‘-”…\u2e80-\u9fff\uf900-\ufaff\ufe10-\ufe4f\uff00-\uffef]"
_SPACE_BY_WIDE = re.compile(f"(?<={_WIDE}) | (?={_WIDE})")


def tokenise(column: Column, language: str) -> pa.Array:
    """Return each sentence as sacreBLEU's tokens, in lower case and NFC, joined by single spaces.

    They are those of `zh` for Chinese, `ja-mecab` for Japanese, and otherwise `13a`. Unlike in
    sacreBLEU, `<skipped>` is text, every control character separates tokens, and Turkish and
    Azerbaijani lower I to ı and İ to i.
    """
    if get_unspaced_language(language) == "ja":
        return japanese.tokenise_japanese(column)
    tokenise_rows = _text.tokenise_zh if get_unspaced_language(language) else _text.tokenise_13a
    return to_strings(tokenise_rows(prepare_lowercasing(lower_turkic_i_column(column, language))))


def count_tokens(lines: Column) -> NDArray[np.int32]:
    """Return the token count of each of `lines`, which are the output of `tokenise`."""
    return _text.count_tokens(to_buffers(lines))


def detokenise(lines: list[str], language: str) -> list[str]:
    """Return `lines` without the spaces around punctuation, or between CJK characters."""
    texts = [_join_tokens(line.split()) for line in lines]
    if get_unspaced_language(language):
        return [_SPACE_BY_WIDE.sub("", text) for text in texts]
    return texts


def _join_tokens(tokens: list[str]) -> str:
    text = ""
    is_quoted = False
    omit_space = True
    for token in tokens:
        is_quoted ^= token == '"'
        is_opening = token in _OPENING_PUNCTUATION or (token == '"' and is_quoted)
        is_closing = token in _CLOSING_PUNCTUATION or (token == '"' and not is_quoted)
        follows_number = token == "-" and text.endswith(tuple("0123456789"))  # 3-way, 1990-95
        text += token if omit_space or is_closing or follows_number else f" {token}"
        omit_space = is_opening or follows_number
    return text
