"""Numbers written in words (by Unicode CLDR, for about 80 languages) or in other notations."""

import re
from contextlib import suppress
from functools import cache, lru_cache

from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from corpick.screening.words import fold_text
from corpick.text.language_codes import get_base_language

_PURPOSES = (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL, FormatPurpose.YEAR)
_LANGUAGE_ALIASES = {"nb": "no", "tl": "fil"}
_MAX_DIGITS = 9
_FILLERS = re.compile(r"\b(?:and|und|et)\b|\W")
_IDEOGRAPHS = re.compile("[〇○零一二三四五六七八九]+")
_IDEOGRAPHS_AS_DIGITS = str.maketrans("〇○零一二三四五六七八九", "000123456789")
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = {str(value): "x" * (value // 10) + _ROMAN_UNITS[value % 10] for value in range(13, 40)}
"""Smaller numbers need no counterpart on the other side, and "vi" or "v" is often a word."""

_SMALL_POWERS = dict.fromkeys("百백", 100) | dict.fromkeys("千천", 1000)
_LARGE_POWERS = dict.fromkeys("万萬만", 10**4) | dict.fromkeys("亿億억", 10**8)
_LARGE_POWERS |= dict.fromkeys("兆조", 10**12)
_POWER = f"[{''.join(_SMALL_POWERS | _LARGE_POWERS)}]"
_COMPOUND = re.compile(rf"(?<![\d.,])\d{{1,4}}{_POWER}{{1,2}}(?: ?\d{{1,4}}{_POWER}{{1,2}}){{1,5}}")
_DECADE = re.compile(r"(?<!\d)([12]\d) ?世[纪紀] ?(\d0) ?年代")
_BUDDHIST_ERA = 543


def can_spell_numbers(language: str) -> bool:
    return _get_rbnf_engine(language) is not None


def has_number_in_words(text: str, digits: str, language: str) -> bool:
    """Return whether `text` spells out `digits`, alone or in a compound such as "zweimal"."""
    if len(digits) > _MAX_DIGITS:
        return False
    if digits in (run.translate(_IDEOGRAPHS_AS_DIGITS) for run in _IDEOGRAPHS.findall(text)):
        return True  # digit by digit, as years are
    letters = _FILLERS.sub("", fold_text(text))
    return any(word in letters for word in _spell_number(int(digits), language))


@lru_cache(10_000)
def _spell_number(number: int, language: str) -> frozenset[str]:
    """Return the spellings of `number`. Long ones omit the last letter, which may inflect."""
    texts: set[str] = set()
    if engine := _get_rbnf_engine(language):
        for purpose in _PURPOSES:
            with suppress(RbnfError, ValueError):  # not every language has every kind
                texts.update(engine.format_number(number, purpose).text_by_ruleset.values())
    words = (_FILLERS.sub("", fold_text(text)) for text in texts if not re.search(r"\d", text))
    return frozenset(word[:-1] if len(word) > 4 else word for word in words if word)


@cache
def _get_rbnf_engine(language: str) -> RbnfEngine | None:
    code = _LANGUAGE_ALIASES.get(get_base_language(language), get_base_language(language))
    return RbnfEngine.for_language(code) if code in RbnfEngine.get_supported_languages() else None


def has_roman_numeral(text: str, digits: str) -> bool:
    """Return whether lower-case `text` has `digits` in Roman numerals, as in "xixe siècle"."""
    return digits in _ROMAN and bool(re.search(rf"\b{_ROMAN[digits]}(?:e|ème|o)?\b", text))


def expand_cjk_numbers(text: str) -> str:
    """Return `text` with multi-part Chinese, Japanese and Korean numbers as digits.

    "3億5000万" becomes 350000000, and "20世纪80年代" (the 80s of the 20th century) becomes 1980.
    """
    text = _DECADE.sub(lambda match: f"{int(match[1]) - 1}{match[2]}", text)
    return _COMPOUND.sub(lambda match: f"{_parse_compound_number(match[0])} ", text)


def add_buddhist_years(numbers: set[str], *languages: str) -> set[str]:
    """Return `numbers` plus, if `languages` has Thai, years converted as in 2019 and 2562."""
    if "th" not in map(get_base_language, languages):
        return numbers
    years = [int(number) for number in numbers if len(number) == 4]
    return numbers | {str(year + sign * _BUDDHIST_ERA) for year in years for sign in (1, -1)}


def _parse_compound_number(compound: str) -> int:
    """Parse `compound`. `_LARGE_POWERS` multiply the section, `_SMALL_POWERS` only the digits."""
    total = section = digits = 0
    for part in re.findall(r"\d+|\S", compound):
        if part in _LARGE_POWERS:
            total, section, digits = total + (section + digits) * _LARGE_POWERS[part], 0, 0
        elif part in _SMALL_POWERS:
            section, digits = section + digits * _SMALL_POWERS[part], 0
        else:
            digits = int(part)
    return total + section
