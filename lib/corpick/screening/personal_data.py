"""Detecting pairs that must appear in no output, as they have personal data or match a pattern.

These rules apply to the whole pool and to the domain, so they run before the stage `screen`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.errors import InputError
from corpick.io.extras.types import cast_to_string
from corpick.io.rows import pick_first_reason
from corpick.native.strings import Column, to_buffers, to_strings
from corpick.screening.base import Pairs, Rule, Vector
from corpick.screening.matching import has_match
from corpick.screening.patterns import Pattern, normalise_texts
from corpick.screening.words import normalise_digits
from corpick.settings.schema import ScreenSettings
from corpick.text.unicode import decode_entities

PRIVATE_REASONS = ("personal_data", "pattern")
_PREFILTER = r"[@＠]|\p{Nd}(?:[\pZ\pP\p{Cf}]{0,3}\p{Nd}){6}"
"""An RE2 prefilter: all detected data has an at sign, or seven digits close together."""

_DASH = re.compile("[\u2010-\u2015\u2212]")
_EMAIL = re.compile(
    r"[\w+-]@(?!\dx\.(?:png|jpe?g|gif|svg|webp)\b)(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2}"
    r"|\w @ [\w-]{1,63} ?\. ?(?:com|org|net|edu|gov)\b"  # in tokenised text
)
_START, _END = r"(?<![\w.,/+#=-])", r"(?![.,:/-]?\w)"
"""Boundaries that exclude a part of a longer number or of an identifier."""
_CARD = re.compile(
    r"(?<![\w.-])(?=[3-6]|2[2-7])(?="
    r"(\d{16}|3\d{13,14}|[46]\d{18}|\d{4}([ -])\d{4}\2\d{4}\2\d{4}|3\d{3}([ -])\d{6}\3\d{4,5})"
    r"(?![.-]?\w))",
    re.ASCII,
)
_IBAN = re.compile(r"\b(?=([A-Z]{2}\d\d(?:[ -]?[A-Z\d]){11,30})\b)", re.ASCII | re.IGNORECASE)
_MIN_IBAN_LENGTH = 15
_NUMBER_LABELS = (
    r"t[eé]l|t[eé]l[eé](?:ph|f)\w{2,9}|(?:cell|tele)?phone|(?:tele)?fax|faxnummer|mobile?|m[oó]vil"
    r"|handy(?:nummer)?|rufnummer|hotline|whatsapp|call(?: me| us)?|тел|телефон\w?|факс"
    r"|(?:bank )?account n(?:umber|o)|bank account|routing number|konto(?:nummer|-?nr)|blz"
    r"|bankleitzahl|num[eé]ro de (?:compte|cuenta)|n[uú]mero de cuenta"
)
_PHONES = (
    rf"(?<![\w+])\+ ?[1-9](?![\d,]*\.\d+(?![.\d -]*\d))(?:[ ./()-]{{0,3}}\d){{7,14}}{_END}",
    rf"{_START}(?<!\d )00 ?[1-9]\d{{0,2}}[ (-](?:[ /()-]{{0,3}}\d){{7,12}}{_END}",
    rf"{_START}(?:1[ .-])?(?:\(\d{{3}}\) ?\d{{3}}[ .-]|[2-9]\d\d([.-])\d{{3}}\1)\d{{4}}{_END}",
    rf"{_START}0[1-9](?:\.\d\d){{4}}{_END}",
    # A national number starts with 0, as a date or a time may.
    rf"{_START}(?<!\d[ :])(?!(?:\d\d?[ /-]\d\d?[ /-]|\d+/)(?:19|20)\d\d\b)"
    r"(?=(?:[ /()-]{0,3}\d){9})"
    rf"(?:\(0[1-9]\d{{0,3}}\) ?|0[1-9]\d{{0,3}}(?: ?[/-] ?| ))\d{{2,8}}(?:[ -]\d{{2,6}}){{0,3}}"
    rf"(?! \d){_END}",
    rf"(?:\b(?:{_NUMBER_LABELS})\b|电话|電話|手机|手機|전화)[^\d,;!?]{{0,16}}"
    r"(?!\d{4}-\d\d-\d\d\b|\d\d?[./-]\d\d?[./-]\d{4}\b|\d{4} ?[/-] ?(?:19|20)\d\d\b)"
    r"\d(?:[ /()-]{0,3}\d){6}",
)
_PHONE = re.compile("|".join(_PHONES), re.IGNORECASE)
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3]+")
"""Thai, Japanese, Chinese and Korean, which put no space around a number."""


class PersonalData(Rule):
    description = "it has an email address, or a phone, card or bank number"

    def score(self, pairs: Pairs) -> Vector:
        scores = np.zeros(len(pairs))
        for texts in pairs.columns:
            mask = has_match(texts, _PREFILTER)
            scores[mask] += list(map(_has_personal_data, normalise_texts(texts.filter(mask))))
        return scores


def validate_patterns(patterns: Sequence[str]) -> None:
    """Raise `InputError` if one of `screen.patterns` is invalid or matches the empty string."""
    for pattern in patterns:
        try:
            (matches_empty,) = has_match(pa.array([""]), pattern)
        except pa.ArrowInvalid as error:
            raise InputError(
                f"screen.patterns: {pattern}: {error}. The syntax is RE2's, which has no "
                "look-around and no back-reference."
            ) from None
        if matches_empty:
            raise InputError(
                f"screen.patterns: '{pattern}' matches empty text, and would reject every pair."
            )


def resolve_personal_data(settings: ScreenSettings) -> ScreenSettings:
    """Return `settings` for the pool and the report, where unset `personal_data` is true."""
    return replace(settings, personal_data=settings.personal_data is not False)


def get_privacy_reasons(settings: ScreenSettings, *columns: Column) -> pa.Array:
    """Return `personal_data`, `pattern` or null for each row of `columns`, of any type.

    An unset `settings.personal_data` means false, as it does for the in-domain pairs.
    """
    is_personal, matches_pattern = np.zeros((2, len(columns[0])), np.bool_)
    for column in columns:
        # Floats and timestamps have long runs of digits, but cannot contain personal data.
        is_numeric_measure = pa.types.is_floating(column.type) or pa.types.is_temporal(column.type)
        checks_personal_data = settings.personal_data and not is_numeric_measure
        if not (checks_personal_data or settings.patterns):
            continue
        strings = column if column.type == pa.string() else cast_to_string(column)
        for rows, form in _iter_text_variants(strings):
            texts = pa.table({"text": form})
            if checks_personal_data:
                is_personal[rows] |= np.asarray(PersonalData().breaks(texts))
            if settings.patterns:
                matches_pattern[rows] |= np.asarray(Pattern(settings.patterns).breaks(texts))
    return pick_first_reason(personal_data=is_personal, pattern=matches_pattern)


def _iter_text_variants(texts: Column) -> Iterator[tuple[slice | Vector, Column]]:
    """Yield (row indices, texts) for `texts` as written, then with HTML decoded or stripped."""
    yield slice(None), texts
    if len(rows := np.flatnonzero(has_match(texts, "[&<]"))):
        decoded = decode_entities(to_strings(to_buffers(texts.take(rows))))
        yield rows, decoded
        for replacement in ("", " "):  # a tag may lie inside a word, or separate two
            yield rows, pc.replace_substring_regex(decoded, "</?[A-Za-z][^<>]*>", replacement)


def _has_personal_data(text: str) -> bool:
    """Return whether normalised `text` has an email address, or a phone, card or bank number."""
    if not text.isascii():
        text = _UNSPACED.sub(r" \g<0> ", _DASH.sub("-", normalise_digits(text)))
    return bool(
        _EMAIL.search(text)
        or _PHONE.search(text)
        or any(_is_luhn_valid(match[1]) for match in _CARD.finditer(text))
        or any(map(_starts_with_iban, _IBAN.findall(text)))
    )


def _is_luhn_valid(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _starts_with_iban(text: str) -> bool:
    """Return whether `text` starts with an IBAN whose ISO 13616 check digits are valid.

    Each prefix is tried, as words that follow an IBAN look like more of its groups.
    """
    iban = ""
    for group in re.split("[ -]", text):
        iban += group
        if len(iban) >= _MIN_IBAN_LENGTH and (iban.isupper() or iban[4:].isdigit()):
            digits = "".join(str(int(symbol, 36)) for symbol in iban[4:] + iban[:4])
            if int(digits) % 97 == 1:
                return True
    return False
