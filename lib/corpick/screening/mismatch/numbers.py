"""The rule that finds sides with different numbers, whatever format each writes them in."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.screening.base import Pairs, Rule, Vector
from corpick.screening.matching import confirm_candidates, has_pair_match
from corpick.screening.mismatch import numerals
from corpick.screening.mismatch.placeholders import PLACEHOLDER
from corpick.screening.mismatch.urls import URL_OR_EMAIL
from corpick.screening.samples import DomainData
from corpick.screening.words import normalise_digits

MAX_IMPLIED = 12
"""A number up to this may be expressed without a numeral: "a", "both", "May", "IV", "quarterly"."""
_IDIOMATIC_NUMBERS = ("14", "15", "24", "30", "100", "1000")
"""Numbers that an idiom may replace: "a fortnight", "around the clock", "half an hour"."""

_NUMBER = re.compile(r"\d{1,3}(?: \d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,'’·٫٬]\d+)*")
_DIGITS_IN_WORD = re.compile(r"(?<=[a-z])\d+(?=[a-z])|(?<!\d)\d+0(?=s\b)")
"""Digits as in "i18n" and "the 1980s", which a translation may put quite differently."""
_MARKUP = re.compile(r"&#?\w+;|</?[a-zA-Z][^<>]{0,200}>")
_SCALE = re.compile(
    r"\d\s?(?:k|m|b|bn|mn|mio|mrd|mds?|mld|mln|mil|tsd|tys|tis|bin)\b|illi?[oóaj]|ilj[oa]|ilh[õã]"
    r"|ily[oa]|thousand|tausend|mille|duizend|tuhat|tusen|lakh|crore|тыс|млн|млрд|[иі]л[лиіь]{1,2}[оаяй]"
    r"|[百千万萬亿億兆천만억조折割成]|लाख|करोड़|हज़?ार|مليون|مليار|ألف|triệu|tỷ|nghìn|juta|ribu|ล้าน"
)
"""A power of ten in words: 1.5 million is 1.500.000 and 150万."""
_CLOCK = re.compile(r"\d\s?(?:[ap]\.? ?m\b|o.clock|uhr|h\b|h\d|heure|[:時时点시])|\d[.:]\d\d\b")
_IMPERIAL_UNIT = re.compile(
    r"\d[\s-]?(?:(?:square |sq\.? ?|fl\.? ?)?(?:miles?|mph|feet|foot|ft|inch(?:es)?|yards?|acres?"
    r"|pounds?|lbs?|ounces?|oz|gallons?)\b|° ?f\b|degrees f)"
)
"""Units that a translator converts."""


class WrongNumbers(Rule):
    description = "the sides have different numbers"

    def fit(self, domain: DomainData, pool: pa.Table) -> None:
        self._languages = domain.languages

    def score(self, pairs: Pairs) -> Vector:
        mask = has_pair_match(pairs, r"\p{Nd}")
        sides = pairs.filter(mask).columns
        digits = (pc.replace_substring_regex(texts, r"\P{Nd}+", "") for texts in sides)
        mask[mask] = np.asarray(pc.not_equal(*digits))
        return confirm_candidates(mask, self._has_mismatch, pairs.columns)

    def _has_mismatch(self, *texts: str) -> bool:
        """Return whether both `texts` have an unmatched number, or one has a significant one."""
        source, target = map(_ParsedNumbers.from_text, texts, self._languages, strict=True)
        extra = _find_unmatched_numbers(source, target)
        missing = _find_unmatched_numbers(target, source)
        if not (extra or missing) or any(map(_IMPERIAL_UNIT.search, (source.text, target.text))):
            return False
        if (extra or source.has_surplus(target)) and (missing or target.has_surplus(source)):
            return True
        embedded_digits = set(_DIGITS_IN_WORD.findall(f"{source.text} {target.text}"))
        return any(
            _is_significant(digits, other_side.language)
            for numbers, other_side in ((extra, target), (missing, source))
            for digits in set(numbers) - embedded_digits
        )


class _ParsedNumbers(NamedTuple):
    text: str
    language: str
    numbers: list[list[str]]
    """Each number as its groups of digits: 1,000.5 is 1, 000 and 5."""

    @classmethod
    def from_text(cls, text: str, language: str) -> _ParsedNumbers:
        for pattern in (PLACEHOLDER, URL_OR_EMAIL, _MARKUP):
            text = pattern.sub(" ", text)
        text = unicodedata.normalize("NFKC", re.sub("[²³¹¼-¾]", " ", text))
        text = numerals.expand_cjk_numbers(normalise_digits(text).lower())
        return cls(text, language, [re.findall(r"\d+", number) for number in _NUMBER.findall(text)])

    def has_surplus(self, other: _ParsedNumbers) -> bool:
        """Return whether a number occurs more often than in `other`, or `other` lacks a 1.

        Neither alone is a mismatch. A word for 1 is ignored, as it is often also the article.
        """
        counts, other_counts = (Counter(map("".join, side.numbers)) for side in (self, other))
        return any(number in other_counts or number == "1" for number in counts - other_counts)


def _find_unmatched_numbers(side: _ParsedNumbers, other_side: _ParsedNumbers) -> list[str]:
    """Return the digits of each number in `side` that `other_side` has in no form."""
    pair_text = f"{side.text} {other_side.text}"
    forms = {form for groups in other_side.numbers for form in _get_digit_variants(groups)}
    forms |= {_strip_leading_zeros(group) for groups in other_side.numbers for group in groups}
    surplus = forms - {form for groups in side.numbers for form in _get_digit_variants(groups)}
    if _CLOCK.search(pair_text):
        hours = {int(form) for form in forms if len(form) <= 2 and int(form) <= 24}
        forms |= {"0", *(str(hour + 12 if hour <= 12 else hour - 12) for hour in hours)}
    forms = numerals.add_buddhist_years(forms, side.language, other_side.language)
    forms |= {_strip_leading_zeros(year[2:]) for year in forms if _is_year(year)}
    mantissas = {form.rstrip("0") for form in surplus} if _SCALE.search(pair_text) else set()
    unmatched_numbers = []
    for groups in side.numbers:
        digits = _strip_leading_zeros("".join(groups))
        missing = [group for group in map(_strip_leading_zeros, groups) if group not in forms]
        if not (
            forms & _get_digit_variants(groups)
            or digits.rstrip("0") in mantissas
            or (_is_year(digits) and _strip_leading_zeros(digits[2:]) in surplus)  # 1990s, 90er
            or not missing
            or numerals.has_number_in_words(other_side.text, digits, other_side.language)
            or numerals.has_roman_numeral(other_side.text, digits)
        ):
            # Of a date, only the month may be in words.
            unmatched_numbers += missing if len(missing) < len(groups) else [digits]
    return unmatched_numbers


def _get_digit_variants(groups: list[str]) -> set[str]:
    """Return `groups` joined, with and without a decimal's trailing zeros, as in 2.50."""
    *prefix, suffix = groups
    stripped = suffix.rstrip("0") if prefix and len(suffix) < 3 else suffix
    return {_strip_leading_zeros("".join([*prefix, end])) for end in (suffix, stripped)}


def _strip_leading_zeros(digits: str) -> str:
    return digits.lstrip("0") or "0"


def _is_year(digits: str) -> bool:
    return len(digits) == 4 and digits[:2] in ("18", "19", "20")


def _is_significant(digits: str, other_language: str) -> bool:
    """Return whether the side in `other_language` must contain the number `digits`."""
    if len(digits.rstrip("0")) > 2:
        return True
    is_implied = digits in _IDIOMATIC_NUMBERS or (len(digits) < 3 and int(digits) <= MAX_IMPLIED)
    return not is_implied and numerals.can_spell_numbers(other_language)
