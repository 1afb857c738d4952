"""The rule that finds a web or email address on one side only."""

import re

from corpick.screening.base import Pairs, Rule, Vector
from corpick.screening.matching import confirm_candidates, has_pair_match

URL_OR_EMAIL = re.compile(
    r"(?:(?:https?|ftp)://|\bwww\.)[\w./%?&=#~:+@-]+|(?<![\w.+-])[\w.+-]+@[\w-]+\.[a-z][\w.-]+",
    re.ASCII | re.IGNORECASE,
)
_PART = re.compile(r"[a-z]{3,}|\d+")
"""The parts of an address. Two letters are excluded: they are often a language or a country."""
_GENERIC_PARTS = frozenset(["http", "https", "www", "com", "org", "net", "html", "htm", "index"])


class WrongUrls(Rule):
    description = "the sides have different web or email addresses"

    def score(self, pairs: Pairs) -> Vector:
        candidates = has_pair_match(pairs, r"://|(?i:www)\.|\w@\w")
        return confirm_candidates(candidates, _has_url_mismatch, pairs.columns)


def _has_url_mismatch(source: str, target: str) -> bool:
    return _is_url_missing(target, source) or _is_url_missing(source, target)


def _is_url_missing(text: str, other_text: str) -> bool:
    """Return whether `text` lacks a URL part of `other_text`, ignoring spaces and `www.`."""
    expected_parts = _PART.findall(" ".join(URL_OR_EMAIL.findall(other_text)).lower())
    return not set(expected_parts) - _GENERIC_PARTS <= set(_PART.findall(text.lower()))
