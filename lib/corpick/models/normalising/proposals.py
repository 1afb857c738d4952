"""Proposing corrections for a word in lower case, without looking at its context."""

import math
import re
import tomllib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import NamedTuple

from corpick.models.normalising.lexicon import (
    Lexicon,
    WordStatistics,
    collapse_repeats,
    compute_delete_keys,
)
from corpick.native import _text
from corpick.settings.schema import NormaliseSettings
from corpick.text.language_codes import get_base_language

MAX_WORD_LENGTH = 30
CERTAIN_COST = float("-inf")
_MIN_CORRECTED_LENGTH, _MIN_SPLIT_LENGTH = 4, 5
_ELONGATION = re.compile(r"(?!iii$)(.)\1{2,}")  # not a Roman numeral
_UNSEEN = WordStatistics()
# Costs, chosen on the first half of RoCS-MT and on the tasks' dev sets.
_LIKELY_COST, _UNCERTAIN_COST, _AMBIGUOUS_COST = -1.5, 0.3, 1.0
_SPLIT_COST, _ELONGATION_COST, _MAX_EDIT_COST = 1.5, -3.0, 2.75


class Correction(NamedTuple):
    """A possible correction. The language model must favour it by more than `cost`, in log 10."""

    step: str
    text: str
    cost: float
    needs_margin: bool = False
    """Whether it must also be clearly better than the other proposals."""


def is_alphabetic(word: str) -> bool:
    """Return whether `word` has only letters and apostrophes, in a script with case."""
    return word.replace("'", "").isalpha() and word != word.upper()


class CorrectionProposer:
    def __init__(self, lexicon: Lexicon, language: str, settings: NormaliseSettings) -> None:
        self._lexicon, self._steps = lexicon, set(settings.steps)
        file = files("corpick.models.normalising") / f"{get_base_language(language)}.toml"
        built_in = tomllib.loads(file.read_text("utf-8")) if file.is_file() else {}
        self._abbreviations = built_in.get("always", {})
        self._ambiguous_abbreviations = built_in.get("in_context", {})
        self.user_abbreviations = {
            word.lower().replace("’", "'"): "" if expansion == word else expansion
            for word, expansion in settings.expand.items()
        }
        """The user's abbreviations. An empty expansion protects the word."""

    def propose_corrections(self, words: set[str]) -> dict[str, list[Correction]]:
        """Return the corrections that the enabled steps propose for each of `words`."""
        statistics = self._lexicon.look_up_words(words)
        unknown = (word for word in words if not statistics.get(word, _UNSEEN).is_known)
        keys = {word: compute_delete_keys(word) for word in self._find_suspect_words(unknown)}
        apostrophe_keys = {f"'{word}" for word in words}
        index = self._lexicon.find_candidates(apostrophe_keys.union(*keys.values()))
        related = {form for word in words for form in index.get(f"'{word}", ())}
        related.update(half for word in keys for halves in _list_splits(word) for half in halves)
        statistics |= self._lexicon.look_up_words(related)
        corrections = {}
        for word in words:
            proposals = self._expand_abbreviation(word)
            if proposals is None:
                forms = index.get(f"'{word}", [])
                proposals = list(_propose_apostrophes(word, forms, statistics))
                if word in keys:
                    candidates = {form for key in keys[word] for form in index.get(key, ())}
                    proposals += _propose_splits(word, statistics)
                    proposals += _propose_spellings(word, candidates, statistics.get(word, _UNSEEN))
            corrections[word] = [proposal for proposal in proposals if proposal.step in self._steps]
        return corrections

    def _expand_abbreviation(self, word: str) -> list[Correction] | None:
        """Return `word`'s expansions: [] if it is protected, None if not an abbreviation."""
        expansion = self.user_abbreviations.get(word, self._abbreviations.get(word))
        if expansion is not None:
            return [Correction("abbreviations", expansion, CERTAIN_COST)] if expansion else []
        options = self._ambiguous_abbreviations.get(word, ())
        return [Correction("abbreviations", text, _AMBIGUOUS_COST) for text in options] or None

    def _find_suspect_words(self, unknown: Iterable[str]) -> list[str]:
        """Return the `unknown` words that may be misspelt, excluding plurals of known words."""
        candidates = (word for word in unknown if len(word) <= MAX_WORD_LENGTH)
        words = [word for word in candidates if is_alphabetic(word) and "'" not in word]
        singulars = (word[:-1] for word in words if word[-1] == "s" != word[-2:-1])
        stems = self._lexicon.look_up_words(singulars)
        plurals = {f"{stem}s" for stem, entry in stems.items() if entry.is_known}
        return [word for word in words if word not in plurals]


def _propose_apostrophes(
    word: str, forms: list[str], statistics: dict[str, WordStatistics]
) -> Iterator[Correction]:
    """Yield corrections of `word` to `forms` with an apostrophe, such as "don't" for "dont".

    The cost is low if `word` is rare relative to the form, and higher if both are frequent.
    """
    word_count = statistics.get(word, _UNSEEN).total_count
    for form in (form for form in forms if "'" not in (form[0], form[-1])):
        if statistics[form].total_count > max(3, 20 * word_count):
            yield Correction("apostrophes", form, _LIKELY_COST)
        elif statistics[form].total_count > max(50, word_count / 20):
            # Cancels the language model's preference for the commoner form.
            log_ratio = max(0, math.log10(statistics[form].total_count / word_count))
            yield Correction("apostrophes", form, _UNCERTAIN_COST + log_ratio)


def _list_splits(word: str) -> list[tuple[str, str]]:
    indices = range(2, len(word) - 1) if len(word) >= _MIN_SPLIT_LENGTH else ()
    return [(word[:index], word[index:]) for index in indices]


def _propose_splits(word: str, statistics: dict[str, WordStatistics]) -> Iterator[Correction]:
    for halves in _list_splits(word):
        if all(statistics.get(half, _UNSEEN).total_count >= 10 for half in halves):
            yield Correction("split", " ".join(halves), _SPLIT_COST)


def _propose_spellings(word: str, forms: set[str], entry: WordStatistics) -> Iterator[Correction]:
    """Yield corrections of `word` to `forms`. The cost is higher if `word` is short or attested."""
    # An elongation such as "sooo" is not a typo, and may match a single or a double letter.
    if _ELONGATION.search(word):
        collapsed = collapse_repeats(word)
        for form in sorted(forms) if len(collapsed) > 1 else ():
            if collapse_repeats(form) == collapsed and len(form) < len(word):
                yield Correction("spelling", form, _ELONGATION_COST)
    elif len(word) >= _MIN_CORRECTED_LENGTH:
        base_cost = (max(0, 8 - len(word)) + entry.total_count - 1) / 2
        for form in sorted(forms - {word}):
            if (cost := _text.compute_typo_cost(word, form)) <= _MAX_EDIT_COST:
                yield Correction("spelling", form, base_cost + 2 * cost, needs_margin=True)
