"""The rule that finds text whose punctuation a tokeniser has set apart."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.native.strings import Column
from corpick.screening.base import SIDES, Pairs, Rule, Vector
from corpick.screening.matching import has_match
from corpick.screening.samples import DomainData
from corpick.text.language_codes import get_base_language
from corpick.text.tokeniser import UNSPACED_LETTER

MIN_DOMAIN_SHARE = 0.05
"""The domain counts as tokenised if this share of its lines is. Fewer may have stray spaces."""
MIN_DETACHED_MARKS = 3
_SPACED_PUNCTUATION_LANGUAGES = ("fr", "br", "oc", "wa", "co")
"""French typography, which has a space before a question mark, an exclamation mark or a colon."""
_STANDALONE_S_LANGUAGES = ("nl", "fy", "gd")
"""In these languages 's is a word of its own, as in the Dutch "'s avonds"."""
_ATTACHED = r"\p{Ll}{3}[,.?!](?: |$)|\(\pL"
_SEGMENTED = f"(?:{UNSPACED_LETTER}{{1,4}} ){{3}}{UNSPACED_LETTER}|{UNSPACED_LETTER} [，。]"


class Tokenised(Rule):
    description = "a side is tokenised, and the in-domain text is not"

    def fit(self, domain: DomainData, pool: pa.Table) -> None:
        self._languages = domain.languages
        lines = map(domain.sample_sentences, SIDES)
        flags = list(map(is_tokenised, lines, self._languages, strict=True))
        self._is_disabled = any(len(mask) and mask.mean() >= MIN_DOMAIN_SHARE for mask in flags)

    def score(self, pairs: Pairs) -> Vector:
        if self._is_disabled:
            return np.zeros(len(pairs))
        return np.logical_or(*map(is_tokenised, pairs.columns, self._languages, strict=True))


def is_tokenised(column: Column, language: str) -> Vector:
    """Flag texts with mostly detached punctuation: the final mark, or MIN_DETACHED_MARKS."""
    language = get_base_language(language)
    marks = "." if language in _SPACED_PUNCTUATION_LANGUAGES else ".?!:"
    clitics = "n't|@-@" if language in _STANDALONE_S_LANGUAGES else "'s|n't|@-@"
    final_pattern = rf"""[\pL\pN)"'“”»%] [{marks}](?: ["')])*$|{_SEGMENTED}|\pL (?:{clitics}) """
    detached_pattern = rf"""[\pL\pN)"'%] [{marks},](?: [^.]|$)|\( \pL|\pL \)|{final_pattern}"""
    mask = has_match(column, detached_pattern)
    texts = column.filter(mask)
    detached_count = np.asarray(pc.count_substring_regex(texts, detached_pattern))
    attached_count = np.asarray(pc.count_substring_regex(texts, _ATTACHED))
    is_conclusive = has_match(texts, final_pattern) | (detached_count >= MIN_DETACHED_MARKS)
    mask[mask] = is_conclusive & (detached_count > attached_count)
    return mask
