"""The rule that finds a placeholder, such as `%s` or `{name}`, on one side only."""

import re
from collections import Counter

from corpick.screening.base import Pairs, Rule, Vector
from corpick.screening.matching import confirm_candidates, has_pair_match

PLACEHOLDER = re.compile(
    r"%%"
    r"|%\((?P<key>\w+)\)[-+#\d.]*[a-zA-Z]"  # %(name)s
    r"|%(?P<macro>[A-Z_]{4,})"  # %PRODUCTNAME
    # After a number, "%" with an ending is a percentage: German "5 %ige", Estonian "5 %-ga".
    r"|(?<!\d)%(?!(?<=\d[ \xa0\u202f]%)-?[sdiufgcp][a-z])"
    r"(?![0-9A-F]{2}%)(?:\d\$)?[-+#']?[\d.*]*(?:hh|ll|[hlLqz])?(?P<conversion>[sdiufgxXcp@])"
    r"|%(?P<position>[1-9])(?![\d$]|[.,]\d)"  # %1
    r"|\{\{? *(?P<name>[\w.]*) *(?:[:!][^{}\s]*)?\}",  # {0}, ${name}, {{ name }}, {size:.2f}
    re.ASCII,
)
_PERCENTAGE = re.compile(r"(\d)\s?(?:%|per ?cent)")
_ICU_CHOICE = re.compile(r"\{ *\w+ *, *(?:plural|select|selectordinal) *,")
"""Such a message has translated text in braces, as in `{n, plural, one {file} other {files}}`."""


class WrongPlaceholders(Rule):
    description = "the sides have different placeholders"

    def score(self, pairs: Pairs) -> Vector:
        candidates = has_pair_match(pairs, r"%\S|\{")
        return confirm_candidates(candidates, _has_placeholder_mismatch, pairs.columns)


def _has_placeholder_mismatch(source: str, target: str) -> bool:
    """Compare the placeholders of `source` and `target`, ignoring order and repeated names."""
    if _ICU_CHOICE.search(source) and _ICU_CHOICE.search(target):
        return False
    return _count_placeholders(source, target) != _count_placeholders(target, source)


def _count_placeholders(text: str, other_text: str) -> Counter[str]:
    counts = Counter[str]()
    for match in PLACEHOLDER.finditer(text):
        if match["position"] and match["position"] in _PERCENTAGE.findall(other_text):
            continue  # Turkish and Basque write 5% as %5
        if group := match.lastgroup:
            name = f"{group} {match[group]}"
            counts[name] = counts[name] + 1 if group == "conversion" or not match[group] else 1
    return counts
