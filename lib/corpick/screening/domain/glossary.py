"""The rule of `domain.glossary`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np
import pyarrow as pa

from corpick.errors import InputError
from corpick.io.discovery.files import CorpusFile
from corpick.io.reading import read_pairs
from corpick.screening.base import Pairs, Rule, Vector
from corpick.screening.domain import terms
from corpick.screening.domain.terms import is_inflection_of
from corpick.screening.mismatch.placeholders import PLACEHOLDER
from corpick.screening.mismatch.urls import URL_OR_EMAIL


class Glossary(Rule):
    """Finds a source term whose translation the target lacks. A term may have several entries."""

    description = "the source has a term of the glossary, and the target lacks its translation"
    matched_description = "the term"

    def __init__(self, entries: Sequence[tuple[str, str]], languages: tuple[str, str]) -> None:
        self._languages = languages
        self._incomplete_entries = sorted({"".join(row) for row in entries if row.count("") == 1})
        self._translations: dict[str, list[str]] = defaultdict(list)
        for term, translation in sorted(set(filter(all, entries))):
            self._translations[term].append(translation)
        self._terms: dict[tuple[str, ...], dict[str, list[str]]] = defaultdict(dict)
        """For each sequence of stems, the terms that have it, each with its words."""
        for term in self._translations:
            words = terms.split_words(term)
            self._terms[self._stem_words(words)][term] = words
        self._stem_prefixes = {key[: end + 1] for key in self._terms for end in range(len(key))}
        self._matchers: dict[str, terms.TranslationMatcher] = {}

    def score(self, pairs: Pairs) -> Vector:
        return np.asarray(self.get_matched_texts(pairs, np.ones(len(pairs), np.bool_)).is_valid())

    def get_matched_texts(self, pairs: Pairs, failed: Vector) -> pa.Array:
        sources, targets = pairs.filter(failed).to_pydict().values()
        return pa.array(map(self._find_violation, sources, targets, strict=True), pa.string())

    def get_warnings(self) -> list[str]:
        return [
            f'domain.glossary has one side only of "{entry}", so that entry is not used. '
            f"Entries like it: {len(self._incomplete_entries):,}."
            for entry in self._incomplete_entries[:1]
        ]

    def _find_violation(self, source: str, target: str) -> str | None:
        """Return the first term whose translation `target` lacks, as "term → translation"."""
        for matches in self._find_terms(URL_OR_EMAIL.sub(" ", PLACEHOLDER.sub(" ", source))):
            variants = dict.fromkeys(text for term in matches for text in self._translations[term])
            if not any(self._get_matcher(text).is_in(target) for text in variants):
                return f"{matches[0]} → {' / '.join(variants)}"
        return None

    def _find_terms(self, source: str) -> Iterator[list[str]]:
        """Yield the terms at each position of `source`, except those inside a longer term."""
        language, words = self._languages[0], terms.split_words(source)
        stems, covered_end = self._stem_words(words), 0
        for start in range(len(words)):
            end, longest_matches = start + 1, None
            while end <= len(words) and stems[start:end] in self._stem_prefixes:
                matches = [
                    term
                    for term, term_words in self._terms.get(stems[start:end], {}).items()
                    if all(map(is_inflection_of, words[start:end], term_words, repeat(language)))
                ]
                if matches and end > covered_end:
                    longest_matches, covered_end = matches, end
                end += 1
            if longest_matches:
                yield longest_matches

    def _stem_words(self, words: list[str]) -> tuple[str, ...]:
        return tuple(terms.stem_word(word, self._languages[0]) for word in words)

    def _get_matcher(self, text: str) -> terms.TranslationMatcher:
        if text not in self._matchers:
            self._matchers[text] = terms.TranslationMatcher(text, self._languages[1])
        return self._matchers[text]


def read_glossary(files: list[CorpusFile], languages: tuple[str, str]) -> Glossary:
    """Return the rule for the `files` of `domain.glossary`. A malformed row is an `InputError`."""
    entries = []
    for file in files:
        for row in (row for rows in read_pairs(file, languages) for row in rows.to_pylist()):
            if row["reason"] not in (None, "empty_side"):
                raise InputError(
                    f"{file.paths[0]}:{row['line']}: {row['reason']}. A row of domain.glossary "
                    "is a term and one translation, so correct or delete this one."
                )
            entries.append(((row["source"] or "").strip(), (row["target"] or "").strip()))
    if not any(map(all, entries)):
        raise InputError(f"{files[0].paths[0]}: domain.glossary has no term with a translation.")
    return Glossary(entries, languages)
