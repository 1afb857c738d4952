"""The part of Unicode that the C++ loops leave to Python: composition, and case by context."""

import html
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.native import _text
from corpick.native.strings import Buffers, Column, from_numbers, from_texts, to_buffers, to_strings
from corpick.text.language_codes import get_turkic_i_mappings, has_dotless_i, lowercase_turkic_i


def normalise_nfc(column: Column) -> Buffers:
    """Return `column` in NFC."""
    return _rewrite_complex_rows(column, lambda text: unicodedata.normalize("NFC", text))


def prepare_lowercasing(column: Column) -> Buffers:
    """Return `column` rewritten so that lower-casing character by character gives NFC."""
    return _rewrite_complex_rows(column, lambda text: unicodedata.normalize("NFC", text.lower()))


def lower_turkic_i_column(column: Column, language: str) -> Column:
    """Return `column` with `lowercase_turkic_i` applied to each row."""
    for capital, lowercase in get_turkic_i_mappings(language):
        column = pc.replace_substring(column, capital, lowercase)
    return column


def lowercase_text(text: str, language: str) -> str:
    """Return `text` in lower case, by the rules of `language`."""
    return lowercase_turkic_i(text, language).lower()


def capitalise_word(word: str, language: str) -> str:
    """Return `word` with an initial capital, by the rules of `language`."""
    return ("İ" if word[0] == "i" and has_dotless_i(language) else word[0].title()) + word[1:]


def decode_entities(texts: pa.Array) -> pa.Array:
    """Return `texts` with HTML entities such as `&auml;` decoded, even if escaped twice."""
    has_entity = pc.match_substring_regex(texts, r"&#?\w+;")
    if not has_entity.true_count:
        return texts
    values = [html.unescape(html.unescape(text)) for text in texts.filter(has_entity).to_pylist()]
    return pc.replace_with_mask(texts, has_entity, from_texts(values))


def find_common_prefix(texts: Sequence[str]) -> str:
    """Return the longest string that all `texts` start with."""
    low, high = min(texts, default=""), max(texts, default="")
    return next((low[:index] for index, char in enumerate(low) if char != high[index]), low)


def _rewrite_complex_rows(column: Column, rewrite: Callable[[str], str]) -> Buffers:
    """Apply `rewrite` only to the rows of `column` that may be unnormalised, usually few."""
    buffers = to_buffers(column)
    rows = np.flatnonzero(_text.flag_unnormalised_rows(buffers))
    data, offsets = buffers
    texts = [str(data[offsets[row] : offsets[row + 1]].data, "utf-8") for row in rows]
    new_texts = [rewrite(text) for text in texts]
    if new_texts == texts:
        return buffers
    order = np.arange(len(column))
    order[rows] = len(column) + np.arange(len(rows))
    all_texts = pa.concat_arrays([to_strings(buffers), from_texts(new_texts)])
    return to_buffers(all_texts.take(from_numbers(order)))
