"""How a word's capitals affect its corrections. `is_first` is true if it starts a sentence."""

import re

from corpick.models.normalising.proposals import CERTAIN_COST, Correction
from corpick.text.unicode import capitalise_word

_CAPITAL_COST = 1.5
_PRONOUN = re.compile(r"i'(m|ve|d|ll)")


def filter_by_case(word: str, proposals: list[Correction], is_first: bool) -> list[Correction]:
    """Return the `proposals` that apply to `word`, which contains uppercase letters.

    A capital inside a sentence, or after a word's first letter, likely marks a name.
    """
    if is_first and word.istitle() and len(word) > 1:
        costs = {"spelling": _CAPITAL_COST, "split": _CAPITAL_COST}
        return [item._replace(cost=item.cost + costs.get(item.step, 0)) for item in proposals]
    if not (word.isupper() or word.istitle()):
        return []
    return [item for item in proposals if item.cost < 0 and _is_common_word(word, item)]


def _is_common_word(word: str, proposal: Correction) -> bool:
    if proposal.cost == CERTAIN_COST:  # an acronym, such as FYI
        return word.isupper() and " " in proposal.text
    return len(word) >= (5 if proposal.step == "spelling" else 2 if word.istitle() else 4)


def restore_case(proposal: Correction, word: str, is_first: bool, language: str) -> str:
    """Return the text of `proposal`, capitalised like the `word` that it replaces."""
    text, is_expansion = proposal.text, proposal.step == "abbreviations"
    if word.isupper() and not is_expansion:
        return "".join(capitalise_word(letter, language) for letter in text).upper()
    is_title = (word[0].isupper() and (is_first or not is_expansion)) or _PRONOUN.fullmatch(text)
    return capitalise_word(text, language) if is_title else text
