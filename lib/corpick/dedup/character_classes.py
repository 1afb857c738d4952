"""The character table that `native/near_duplicates` uses to normalise text for comparison."""

import functools
import unicodedata
from itertools import chain

import numpy as np
from numpy.typing import NDArray

SEPARATOR, SENTENCE_END, IGNORED, LOWERCASE, UPPERCASE, UNSPACED_SCRIPT, IDEOGRAPH = range(7)
"""Character classes, as the C++ numbers them. A Hangul syllable counts as an ideograph."""

_SENTENCE_END_MARKS = ".!?:;|。।؟"
_ACCENTS = range(0x300, 0x370)
_IDEOGRAPHS, _HANGUL = range(0x3400, 0xA000), range(0xAC00, 0xD7A4)
_UNSPACED = range(0xE00, 0xF00), range(0x1000, 0x10A0), range(0x1780, 0x1800), range(0x3005, 0x3100)
"""Thai and Lao, Burmese, Khmer, and kana."""


@functools.cache
def build_character_table() -> NDArray[np.uint16]:
    """Return, for each character up to U+FFFF, its class and its case- and accent-folded form."""
    table = np.stack([np.full(0x10000, SEPARATOR), np.arange(0x10000)], axis=1).astype(np.uint16)
    for block in _IDEOGRAPHS, _HANGUL:
        table[block.start : block.stop, 0] = IDEOGRAPH
    code_points = [*chain(range(0x3400), range(0xA000, 0xAC00), range(0xF900, 0x10000))]
    table[code_points] = [_classify_character(chr(code)) for code in code_points]
    return table


def _classify_character(character: str) -> tuple[int, int]:
    category = unicodedata.category(character)
    folded = unicodedata.normalize("NFKD", character)[0].casefold()[0]
    code = ord(folded) if ord(folded) < 0x10000 else ord(character)
    if category == "Cf" or code in _ACCENTS or "\ufe00" <= character <= "\ufe0f":
        return IGNORED, code  # such as a soft hyphen, or the selector of an emoji's style
    if category[0] not in "LM":
        return (SENTENCE_END if folded in _SENTENCE_END_MARKS else SEPARATOR), code
    if code in _IDEOGRAPHS:
        return IDEOGRAPH, code
    if any(code in block for block in _UNSPACED):
        return UNSPACED_SCRIPT, code
    return (UPPERCASE if category == "Lu" else LOWERCASE), code
