"""Matching `screen.patterns`, whatever the Unicode form or whitespace of text and pattern."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.native.strings import Column
from corpick.screening.base import Pairs, Rule, Vector
from corpick.screening.matching import has_match

_INVISIBLE = r"[\p{Cf}\x{34F}\x{FE00}-\x{FE0F}]"
"""Format characters (soft hyphen, zero-width space, joiners, direction marks), and the combining
grapheme joiner and variation selectors."""
_NOT_PLAIN_ASCII = r"[^ -~]|  "
_WHITESPACE = re.compile(r"\s+")
_HYPHEN = "\u2010"  # NFKC maps the non-breaking hyphen to this one
_PATTERN_TOKEN = re.compile(
    r"\\Q(?P<quoted>.*?)(?:\\E|\Z)"
    r"|\[\^?]?(?:\[:\^?\w+:]|\\.|[^]])*]"
    r"|\\[!-~]"
    r"|(?P<literal>\\?(?:[^!-~]+(?![*+?{])|[^!-~]))",
    re.DOTALL,
)
"""An RE2 quotation, character class, escape, or run of literal text that normalising may change.
A character before a quantifier is a token by itself."""


@dataclass
class Pattern(Rule):
    description = "it matches one of screen.patterns"
    patterns: Sequence[str]

    def score(self, pairs: Pairs) -> Vector:
        return np.sum([_match_patterns(texts, self.patterns) for texts in pairs.columns], axis=0)


def _match_patterns(texts: Column, patterns: Sequence[str]) -> Vector:
    """Return whether each of `texts` matches one of `patterns`, as written or normalised."""
    matches = np.zeros(len(texts), np.bool_)
    patterns = [unicodedata.normalize("NFC", pattern) for pattern in patterns]
    normalised_patterns = set(map(_normalise_pattern, patterns))
    for pattern in {*patterns, *normalised_patterns}:
        matches |= has_match(texts, pattern)
    indices = np.flatnonzero(has_match(texts, _NOT_PLAIN_ASCII))
    # An invisible character may lie inside a word, or be all that separates two words.
    invisible_indices = indices[has_match(texts.take(indices), _INVISIBLE)]
    for rows, replacement in ((indices, ""), (invisible_indices, " ")):
        normalised_texts = pa.array(normalise_texts(texts.take(rows), replacement), pa.string())
        for pattern in normalised_patterns:
            matches[rows] |= has_match(normalised_texts, pattern)
    return matches


def normalise_texts(texts: Column, invisible_replacement: str = "") -> list[str]:
    """Return the non-null `texts` in NFKC, with one space for each run of whitespace."""
    visible = pc.replace_substring_regex(texts, _INVISIBLE, invisible_replacement).to_pylist()
    return [
        _WHITESPACE.sub(" ", unicodedata.normalize("NFKC", text).replace(_HYPHEN, "-"))
        for text in visible
    ]


@cache
def _normalise_pattern(pattern: str) -> str:
    """Return the NFC `pattern` with its literals normalised, preserving classes and escapes."""

    def normalise_token(token: re.Match[str]) -> str:
        literal = token["quoted"] or (token["literal"] or "").replace("\\", "")
        if not literal:
            return token[0]
        (normalised,) = normalise_texts(pa.array([literal]))
        # NFKC can produce metacharacters, such as "(" from its full-width form.
        return f"(?:{re.escape(normalised)})"

    normalised = _PATTERN_TOKEN.sub(normalise_token, pattern)
    # A pattern of only invisible characters would become empty, and match every text.
    return pattern if has_match(pa.array([""]), normalised)[0] else normalised
