"""Classifying out-of-vocabulary words into the kinds of Banerjee (2013), section 4.2.

A word is a token with a letter. It is unknown if the in-domain training pairs lack it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import pyarrow.compute as pc

from corpick.models.ngram.kneser_ney import find_frequent_words
from corpick.models.normalising.lexicon import WordStatistics
from corpick.models.normalising.line import EditableLine
from corpick.models.normalising.normaliser import Normaliser
from corpick.models.normalising.proposals import is_alphabetic
from corpick.native.strings import Column, from_texts
from corpick.settings.schema import NORMALISE_STEPS
from corpick.text.tokeniser import tokenise
from corpick.text.unicode import lowercase_text

OOV_KINDS = ("maskable", "fused", "misspelt", "valid", "untranslatable")
_PART = re.compile(r"(?<![^\W_]')[^\W_]+(?:'(?!s\b)[^\W_]+)*")
"""A part of a token, between hyphens and the like, and without a possessive ending."""
_KIND_PRIORITY = ("misspelt", "valid", "untranslatable")
_KIND_BY_STEP = {"mask": "maskable", "split": "fused"}


class OovAnalyser:
    """Classifies the words that `known`, the lines of training tokens, does not have."""

    def __init__(self, normaliser: Normaliser, known: Column) -> None:
        self._normaliser = normaliser
        self._vocabulary = set(find_frequent_words(known, 1).to_pylist())
        self._has_dictionary = pc.any(normaliser.lexicon.words["listed"]).as_py()

    def count_by_step(self, texts: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Yield OOV word counts by kind, for the raw `texts` and after each enabled step."""
        lines = self._normaliser.edit_lines(texts)
        steps = ["none", *(step for step in NORMALISE_STEPS if step in self._normaliser.steps)]
        words = [self._count_words(lines, steps[: index + 1]) for index in range(len(steps))]
        oov = [
            Counter({word: counts[word] for word in counts if word not in self._vocabulary})
            for counts in words
        ]
        kinds = self._classify_words(set().union(*oov), lines)
        for index, step in enumerate(steps):
            counts, remaining = dict.fromkeys(OOV_KINDS, 0), oov[index].copy()
            for later_step, later_oov in zip(steps[index + 1 :], oov[index + 1 :], strict=True):
                counts[_KIND_BY_STEP.get(later_step, "misspelt")] += (remaining - later_oov).total()
                remaining &= later_oov
            for word, count in remaining.items():
                counts[kinds[word]] += count
            yield {"step": step, "words": words[index].total()} | counts

    def find_valid_words(self, texts: Sequence[str]) -> list[str]:
        """Return the OOV words of kind "valid" that remain in `texts` after all steps."""
        lines = self._normaliser.edit_lines(texts)
        words = self._count_words(lines, NORMALISE_STEPS).keys() - self._vocabulary
        kinds = self._classify_words(words, lines)
        return sorted(word for word, kind in kinds.items() if kind == "valid")

    def _count_words(self, lines: list[EditableLine], steps: Sequence[str]) -> Counter[str]:
        texts = from_texts([line.apply_steps(steps).text for line in lines])
        tokens = " ".join(tokenise(texts, self._normaliser.language).to_pylist()).split()
        return Counter(token for token in tokens if any(map(str.isalpha, token)))

    def _classify_words(self, words: set[str], lines: list[EditableLine]) -> dict[str, str]:
        """Return the OOV kind of each of `words`: the highest `_KIND_PRIORITY` among its parts."""
        parts = {word: _PART.findall(word.replace("’", "'")) for word in words}
        statistics = self._normaliser.lexicon.look_up_words(chain.from_iterable(parts.values()))
        capitalised = (word for line in lines for word in line.parts[3::2] if not word.islower())
        names = {lowercase_text(word, self._normaliser.language) for word in capitalised}

        def classify_part(part: str) -> str:
            entry = statistics.get(part, WordStatistics())
            if entry.copied or any(map(str.isdigit, part)):
                return "untranslatable"
            if entry.is_known or not (self._has_dictionary and is_alphabetic(part)):
                return "valid"
            return "untranslatable" if part in names else "misspelt"

        return {
            word: min(map(classify_part, parts[word]), key=_KIND_PRIORITY.index, default="valid")
            for word in words
        }
